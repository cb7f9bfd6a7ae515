//! The rows of a Notion database, and what their properties mean.

use serde::Deserialize;
use serde_json::Value;

use crate::model::{Context, Error, ErrorKind, Result};
use crate::tracker::Account;
use crate::tracker::{Choice, is_same};

#[derive(Deserialize)]
pub struct Row {
    pub id: String,
    pub last_edited_time: String,
    pub created_by: Choice,
    pub last_edited_by: Choice,
    pub in_trash: bool,
    pub properties: Value,
}

/// Which of the database's properties holds what. One that it lacks has the empty name.
pub struct Layout {
    pub data_source: String,
    pub title: String,
    pub number: String,
    pub status: String,
    /// `status` or `select`.
    pub status_type: String,
    pub options: Vec<Choice>,
    pub priority: String,
    pub due: String,
    pub after: String,
    pub labels: String,
}

impl Layout {
    pub fn of(data_source: String, properties: &serde_json::Map<String, Value>, account: &Account) -> Result<Self> {
        let of_types = |types: &'static [&str]| {
            let fitting =
                properties.iter().filter(move |(_, property)| types.iter().any(|kind| property["type"] == *kind));
            fitting.map(|(name, _)| name.as_str())
        };
        let find = |configured: &Option<String>, types: &'static [&str], usual: &[&str]| match configured {
            Some(wanted) => (of_types(types).find(|name| is_same(name, wanted)).map(String::from))
                .ok_or_else(|| Error::unknown(&format!("{} property", types[0]), wanted, of_types(types))),
            None => Ok(of_types(types)
                .find(|name| usual.iter().any(|usual| is_same(name, usual)))
                .unwrap_or_default()
                .into()),
        };
        let (first, names) = (|types| of_types(types).next().unwrap_or_default().to_owned(), &account.properties);
        let status = Some(find(&names.status, &["status", "select"], &["status"])?).filter(|name| !name.is_empty());
        let status = status.unwrap_or_else(|| first(&["status"]));
        let missing = ErrorKind::Invalid
            .because("the Notion database has no status property")
            .hint("name it under [trackers.notion.properties]");
        let property = properties.get(&status).ok_or(missing)?;
        let status_type = property["type"].as_str().unwrap_or_default().to_owned();
        let mut options = Vec::<Choice>::deserialize(&property[&status_type]["options"]).cannot("read the statuses")?;
        // A status property has three groups: to do, in progress and complete.
        for (group, kind) in items(&property["status"]["groups"]).zip(["todo", "in progress", "done"]) {
            let members = options.iter_mut().filter(|option| items(&group["option_ids"]).any(|id| *id == option.id));
            members.for_each(|option| option.kind = kind.into());
        }
        let after = find(&names.after, &["relation"], &["blocked by", "depends on", "after"])?;
        if properties.get(&after).is_some_and(|after| after["relation"]["data_source_id"] != data_source) {
            return Err(ErrorKind::Invalid.because(format!("the relation {after:?} leads out of the Notion database")));
        }
        Ok(Self {
            title: first(&["title"]),
            number: first(&["unique_id"]),
            priority: find(&names.priority, &["select", "status", "number"], &["priority"])?,
            due: find(&names.due, &["date"], &["due", "due date", "deadline"])?,
            labels: find(&names.labels, &["multi_select", "select"], &["tags", "labels"])?,
            data_source,
            status,
            status_type,
            options,
            after,
        })
    }

    pub fn name(&self, row: &Row) -> String {
        let id = &row.properties[&self.number]["unique_id"];
        match (id["prefix"].as_str().unwrap_or("task"), id["number"].as_u64()) {
            (prefix, Some(number)) => format!("{prefix}-{number}"),
            _ => format!("page-{}", &row.id[row.id.floor_char_boundary(row.id.len().saturating_sub(10))..]),
        }
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A property keeps its value under the name of its type.
pub fn value(property: &Value) -> &Value {
    &property[property["type"].as_str().unwrap_or_default()]
}

pub fn words(rich_text: &Value) -> String {
    items(rich_text).filter_map(|part| part["plain_text"].as_str()).collect()
}
