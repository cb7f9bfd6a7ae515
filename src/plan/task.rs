//! One task's lines as its contract, its keys and its prose.

use std::path::Path;

use super::PlannedTask;
use super::markdown::{KEYS, Line, continued, criterion_at, joined};
use crate::file::error_at;
use crate::model::{Error, Result, Route, check_name};

impl PlannedTask {
    pub fn headed(file: &Path, line: usize, name: String, title: &str) -> Self {
        let contract = crate::model::Contract { title: title.trim().into(), ..Default::default() };
        Self { name, file: file.into(), line, contract, ..Self::default() }
    }
}

pub(super) fn task(mut task: PlannedTask, body: &[Line], head: usize) -> Result<PlannedTask> {
    check_name("task", &task.name).map_err(|bad| task.error_at("id", bad))?;
    let (mut prose, mut at) = (Vec::new(), 0);
    while let Some(line) = body.get(at) {
        if let Some(criterion) = criterion_at(body, at) {
            task.contract.criteria.push(criterion);
        } else if let Some((key, value)) = line.key().filter(|_| at < head || line.item().is_some()) {
            set_key(
                &mut task,
                key,
                line.number,
                std::iter::once(value).chain(continued(body, at)).flat_map(values).collect(),
            )?;
        } else {
            check_spelling(&task.file, line, at < head)?;
            prose.push(line);
            at += 1;
            continue;
        }
        at += 1 + continued(body, at).count();
    }
    task.contract.text = joined(prose);
    Ok(task)
}

/// A misspelt key would silently become prose, and the task would start too early or collide.
fn check_spelling(file: &Path, line: &Line, is_in_head: bool) -> Result<()> {
    let Some((label, _)) = line.labelled().filter(|_| is_in_head) else { return Ok(()) };
    // "mode" and "alter" are words in their own right.
    let is_slip = |key: &str| {
        strsim::damerau_levenshtein(key, &label) == 1
            && !["mode", "alter", "models", "routes", "router", "cost", "post"].contains(&label.as_str())
    };
    match KEYS.iter().find(|(key, spellings)| is_slip(key) && !spellings.contains(&label.as_str())) {
        Some((key, _)) => {
            Err(error_at(file, line.number, format!("`{label}` is not a key")).hint(format!("did you mean `{key}`?")))
        }
        None => Ok(()),
    }
}

fn set_key(task: &mut PlannedTask, key: &'static str, line: usize, values: Vec<String>) -> Result<()> {
    task.key_lines.push((key, line));
    let first = values.first().cloned();
    match key {
        "paths" => task.contract.paths.extend(values.iter().flat_map(|path| path.split_whitespace().map(String::from))),
        "after" => task.contract.after.extend(values),
        "agent" => task.wish.agent = first.map(|agent| agent.to_lowercase()),
        "effort" => task.wish.effort = first.map(|effort| effort.to_lowercase()),
        "host" => task.host = first,
        "route" => {
            let word = first.unwrap_or_else(|| Route::default().to_string()).to_lowercase();
            let unknown = || task.error_at(key, Error::unknown("route", &word, Route::PLANNED.iter().copied()));
            task.contract.route = word.parse().ok().filter(|route| *route != Route::Verify).ok_or_else(unknown)?;
        }
        _ => task.wish.model = first,
    }
    Ok(())
}

/// Splits a list at its commas, except those inside a glob's braces.
fn values(list: &str) -> Vec<String> {
    let list = list.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        matches!(c, ',' | ';') && depth <= 0
    };
    let values = list.split(is_separator).map(|value| value.replace(['`', '"'], "").trim().to_owned());
    values.filter(|value| !["", "none", "nothing", "n/a", "-", "—"].contains(&value.to_lowercase().as_str())).collect()
}
