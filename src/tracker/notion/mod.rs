//! Notion: the pages of a database. A page's text takes a request of its own, so it is kept until the page is edited.

mod layout;

use std::cell::RefCell;
use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use self::layout::{Layout, Row, items, value, words};
use super::api::Api;
use super::*;

const URL: &str = "https://api.notion.com";
const VERSION: (&str, &str) = ("Notion-Version", "2026-03-11");
/// Notion rounds the time of an edit down to the minute, so a text read this soon after may change unseen.
const SETTLING_TIME: SignedDuration = SignedDuration::from_mins(2);

pub(super) const SERVICE: Service = Service {
    name: "notion",
    form: "DATABASE_ID[@LABEL]",
    fits: |source| is_id(&source.project),
    open: |opening| Box::pin(async { Ok(Rc::new(Notion::new(opening)?) as _) }),
};

struct Notion {
    api: Api,
    source: TicketSource,
    account: Account,
    layout: RefCell<Option<Rc<Layout>>>,
    /// By page, with the time of the edit that they show.
    texts: RefCell<HashMap<String, (String, Text)>>,
}

#[derive(Clone, Deserialize)]
struct Text {
    markdown: String,
    truncated: bool,
}

fn is_id(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_hexdigit() || c == '-') && text.replace('-', "").len() == 32
}

/// The least stretch of whole lines around the difference that is found only once in `old`, and what it becomes.
fn replacement(old: &str, new: &str) -> (String, String) {
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.split('\n').collect(), new.split('\n').collect());
    let differs = |at: &usize| old_lines.get(*at) != new_lines.get(*at);
    let mut start = (0..old_lines.len()).find(differs).unwrap_or_default();
    let mut end = (0..old_lines.len()).rfind(differs).unwrap_or_default() + 1;
    while old.matches(&old_lines[start..end].join("\n")).count() > 1 {
        (start, end) = (start.saturating_sub(1), old_lines.len().min(end + 1));
    }
    (old_lines[start..end].join("\n"), new_lines[start..end].join("\n"))
}

impl Notion {
    fn new(Opening { source, account, token, .. }: Opening) -> Result<Self> {
        let api = Api::new("Notion", URL, &account, token)?;
        Ok(Self { api, source, account, layout: RefCell::default(), texts: RefCell::default() })
    }

    /// `None` if Notion answers with the status `absent`.
    async fn try_send(&self, method: &str, path: &str, body: Value, absent: u16) -> Attempt<Option<Value>> {
        let answer = self.api.send((method, &format!("/v1/{path}")), "Bearer ", &[VERSION], &body).await?;
        match answer.status {
            200..300 => Ok(Some(answer.json)),
            status if status == absent => Ok(None),
            _ => Err(self.api.setback(&answer, answer.json["message"].as_str())),
        }
    }

    async fn send(&self, method: &str, path: &str, body: Value) -> Attempt<Value> {
        Ok(self.try_send(method, path, body, 0).await?.unwrap_or_default())
    }

    fn turned<T: serde::de::DeserializeOwned>(&self, list: &Value) -> Attempt<(Vec<T>, Option<String>)> {
        if list["request_status"]["type"] == "incomplete" {
            return Err(too_many().into());
        }
        Ok((self.api.read(&list["results"])?, list["next_cursor"].as_str().map(String::from)))
    }

    /// `path` ends where a parameter can follow.
    async fn get_all<T: serde::de::DeserializeOwned>(&self, path: &str) -> Attempt<Vec<T>> {
        all_pages(async |cursor| {
            let from = cursor.as_str().map(|cursor| format!("&start_cursor={cursor}")).unwrap_or_default();
            self.turned(&self.send("GET", &format!("{path}page_size=100{from}"), Value::Null).await?)
        })
        .await
    }

    async fn read_layout(&self) -> Attempt<Rc<Layout>> {
        let database = self.send("GET", &format!("databases/{}", self.source.project), Value::Null).await?;
        let id: String = self.api.read(&database["data_sources"][0]["id"])?;
        let properties =
            self.api.read(&self.send("GET", &format!("data_sources/{id}"), Value::Null).await?["properties"])?;
        Ok(self.layout.borrow_mut().insert(Layout::of(id, &properties, &self.account)?.into()).clone())
    }

    async fn layout(&self) -> Attempt<Rc<Layout>> {
        let known = self.layout.borrow().clone();
        if let Some(layout) = known { Ok(layout) } else { self.read_layout().await }
    }

    fn meaning(&self, option: &Choice) -> Column {
        [&option.name, &option.kind].iter().find_map(|name| status::meaning(&self.account, name)).unwrap_or_default()
    }

    fn status(&self, layout: &Layout, row: &Row) -> Column {
        let name = &value(&row.properties[&layout.status])["name"];
        layout.options.iter().find(|option| *name == option.name).map(|option| self.meaning(option)).unwrap_or_default()
    }

    async fn open_rows(&self, layout: &Layout) -> Attempt<Vec<Row>> {
        let closed = layout.options.iter().filter(|option| self.meaning(option).is_closed());
        let is_not = |option: &Choice| json!({ "property": layout.status, &layout.status_type: { "does_not_equal": option.name } });
        let oldest_first = json!([{ "timestamp": "created_time", "direction": "ascending" }]);
        let query = json!({ "filter": { "and": closed.map(is_not).collect::<Vec<_>>() }, "sorts": oldest_first, "page_size": 100 });
        all_pages(async |cursor| {
            let mut query = query.clone();
            query.as_object_mut().into_iter().for_each(|query| {
                query.extend(cursor.as_str().map(|cursor| ("start_cursor".into(), cursor.into())));
            });
            self.turned(&self.send("POST", &format!("data_sources/{}/query", layout.data_source), query).await?)
        })
        .await
    }

    /// The workspace's members and integrations. Guests are not listed, and nobody is to a token that may not ask.
    async fn users(&self) -> Attempt<Vec<Value>> {
        match self.get_all("users?").await {
            Err(Setback::Lasting(refusal)) if refusal.kind == ErrorKind::Refused => Ok(Vec::new()),
            users => users,
        }
    }

    async fn read_text(&self, row: &Row) -> Attempt<Text> {
        let is_settled = |edited: Timestamp| Timestamp::now().duration_since(edited) > SETTLING_TIME;
        let may_keep = row.last_edited_time.parse().is_ok_and(is_settled);
        let text: Text = self.api.read(&self.send("GET", &format!("pages/{}/markdown", row.id), Value::Null).await?)?;
        self.texts
            .borrow_mut()
            .extend(may_keep.then(|| (row.id.clone(), (row.last_edited_time.clone(), text.clone()))));
        Ok(text)
    }

    async fn ticket(&self, layout: &Layout, row: &Row) -> Attempt<Ticket> {
        let kept = self.texts.borrow().get(&row.id).filter(|(edited, _)| *edited == row.last_edited_time).cloned();
        let text = if let Some((_, text)) = kept { text } else { self.read_text(row).await? };
        let of = |name: &String| value(&row.properties[name]);
        let mut ticket = body::described(&row.id, layout.name(row), &words(of(&layout.title)), &text.markdown);
        ticket.marks.status = self.status(layout, row);
        let priority = of(&layout.priority);
        let priority = priority["name"].as_str().map_or_else(|| priority.to_string(), String::from);
        ticket.priority = body::priority(&priority).unwrap_or(ticket.priority);
        let date = of(&layout.due)["end"].as_str().or(of(&layout.due)["start"].as_str());
        ticket.due = date.and_then(body::due).or(ticket.due);
        ticket.flaw = ticket.flaw.or(text.truncated.then(|| "Notion gives only part of its text".into()));
        Ok(ticket)
    }

    /// A row holds only the first 25.
    async fn blockers(&self, layout: &Layout, row: &Row) -> Attempt<Vec<Value>> {
        let property = &row.properties[&layout.after];
        if property["has_more"] != true {
            return Ok(items(value(property)).cloned().collect());
        }
        let path = format!("pages/{}/properties/{}?", row.id, property["id"].as_str().unwrap_or_default());
        Ok(self.get_all::<Value>(&path).await?.iter().map(|item| value(item).clone()).collect())
    }

    async fn tickets(&self) -> Attempt<Vec<Ticket>> {
        let layout = self.read_layout().await?;
        if self.source.label.is_some() && layout.labels.is_empty() {
            let error = ErrorKind::Invalid.because("the Notion database has no property for labels");
            return Err(error.hint("name it under [trackers.notion.properties]").into());
        }
        let (rows, users) = (self.open_rows(&layout).await?, self.users().await?);
        let names: HashMap<_, _> = rows.iter().map(|row| (row.id.as_str(), layout.name(row))).collect();
        self.texts.borrow_mut().retain(|id, _| names.contains_key(id.as_str()));
        let ids = |kind: &str| -> HashSet<_> {
            users.iter().filter(|user| user["type"] == kind).filter_map(|user| user["id"].as_str()).collect()
        };
        let (members, bots) = (ids("person"), ids("bot"));
        let is_known = |user: &Choice| members.contains(&*user.id) || is_trusted(&self.account, &user.id);
        let has_label = |row: &&Row| {
            let labels = value(&row.properties[&layout.labels]);
            let mut names = items(labels).chain([labels]).filter_map(|label| label["name"].as_str());
            self.source.label.as_ref().is_none_or(|wanted| names.any(|name| is_same(name, wanted)))
        };
        let mut listed = Vec::new();
        for row in rows.iter().filter(has_label) {
            let editor_is_known = is_known(&row.last_edited_by) || bots.contains(&*row.last_edited_by.id);
            let is_strangers = !is_known(&row.created_by) || !editor_is_known;
            let blockers = self.blockers(&layout, row).await?;
            let open = blockers.iter().filter_map(|blocker| names.get(blocker["id"].as_str()?)).cloned().collect();
            listed.push((Ticket { is_strangers, ..self.ticket(&layout, row).await? }, open));
        }
        Ok(ordered(listed))
    }
}

impl Tracker for Notion {
    fn list(&self) -> Pending<'_, Vec<Ticket>> {
        Box::pin(self.tickets())
    }

    fn look<'a>(&'a self, key: &'a str) -> Pending<'a, Option<Page>> {
        Box::pin(async move {
            let found = self.try_send("GET", &format!("pages/{key}"), Value::Null, 404).await?;
            let found = found.map(|row| self.api.read::<Row>(&row)).transpose()?;
            let Some(row) = found.filter(|row| !row.in_trash) else { return Ok(None) };
            let (layout, body) = (self.layout().await?, self.read_text(&row).await?.markdown);
            Ok(Some(Page {
                key: key.into(),
                status: self.status(&layout, &row),
                body,
                choices: layout.options.clone(),
            }))
        })
    }

    fn set_status<'a>(&'a self, page: &'a Page, to: Column) -> Pending<'a, Column> {
        Box::pin(async move {
            let Some(option) = status::choose(&self.account, to, &page.choices, |option| self.meaning(option))? else {
                return Ok(page.status);
            };
            let layout = self.layout().await?;
            let change = json!({ "properties": { &layout.status: { &layout.status_type: { "name": option.name } } } });
            self.send("PATCH", &format!("pages/{}", page.key), change).await.map(|_| self.meaning(option))
        })
    }

    fn set_body<'a>(&'a self, page: &'a Page, body: String) -> Pending<'a, ()> {
        let (old, new) = replacement(&page.body, &body);
        let updates = json!({ "content_updates": [{ "old_str": old, "new_str": new }] });
        let change = json!({ "type": "update_content", "update_content": updates });
        self.texts.borrow_mut().remove(&page.key);
        Box::pin(async move { self.send("PATCH", &format!("pages/{}/markdown", page.key), change).await.map(drop) })
    }

    fn comments<'a>(&'a self, page: &'a Page) -> Pending<'a, Vec<String>> {
        Box::pin(async {
            let comments = self.get_all::<Value>(&format!("comments?block_id={}&", page.key)).await?;
            Ok(comments.iter().map(|comment| words(&comment["rich_text"])).collect())
        })
    }

    fn comment<'a>(&'a self, page: &'a Page, text: String) -> Pending<'a, ()> {
        let comment = json!({ "parent": { "page_id": page.key }, "rich_text": [{ "text": { "content": text } }] });
        Box::pin(async { self.send("POST", "comments", comment).await.map(drop) })
    }
}
