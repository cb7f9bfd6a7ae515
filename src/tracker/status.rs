//! What statuses are called: as the config says, or else as people commonly call them.

use super::Choice;
use crate::model::Column::{self, *};
use crate::model::{Error, Result};
use crate::tracker::Account;

/// In order of preference.
const USUAL: &[(Column, &[&str])] = &[
    (Backlog, &["todo", "to do", "not started", "backlog", "ready", "open"]),
    (NeedsPlan, &["needs plan"]),
    (AwaitsApproval, &["awaits approval"]),
    (InProgress, &["in progress", "doing", "started", "in review"]),
    (Blocked, &["blocked", "on hold"]),
    (Done, &["done", "complete", "completed", "closed", "merged"]),
    (Cancelled, &["cancelled", "canceled", "archived", "duplicate"]),
];

fn plain(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', '_'], " ")
}

fn usual(status: Column) -> &'static [&'static str] {
    USUAL.iter().find(|(other, _)| *other == status).map_or(&[], |(_, names)| names)
}

pub fn meaning(account: &Account, name: &str) -> Option<Column> {
    let name = plain(name);
    let configured = account.statuses.iter().find(|(_, other)| plain(other) == name).map(|(status, _)| *status);
    configured.or_else(|| USUAL.iter().find(|(_, names)| names.contains(&&*name)).map(|(status, _)| *status))
}

/// For a tracker that takes any name.
pub fn name(account: &Account, status: Column) -> &str {
    account.statuses.get(&status).map(String::as_str).or(usual(status).first().copied()).unwrap_or_default()
}

/// For a tracker with a fixed set of `choices`, each of which `means` something.
pub fn choose<'a>(
    account: &Account,
    status: Column,
    choices: &'a [Choice],
    means: impl Fn(&Choice) -> Column,
) -> Result<Option<&'a Choice>> {
    let called = |name: &str| choices.iter().find(|choice| plain(&choice.name) == plain(name));
    if let Some(name) = account.statuses.get(&status) {
        let unknown = || Error::unknown("status", name, choices.iter().map(|choice| choice.name.as_str()));
        return called(name).map(Some).ok_or_else(unknown);
    }
    Ok(usual(status).iter().filter_map(|name| called(name)).chain(choices).find(|choice| means(choice) == status))
}
