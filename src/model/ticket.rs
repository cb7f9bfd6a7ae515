//! A ticket: a task as a tracker holds it, in words that are the same for every tracker.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::*;

/// Which tickets are meant: `SERVICE:PROJECT@LABEL`. A repo's own file may hold one, so it can name no address.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct TicketSource {
    pub service: String,
    pub project: String,
    pub label: Option<String>,
}

impl TicketSource {
    /// The service that needs no set-up.
    pub const FILES: &str = "files";

    pub fn is_files(&self) -> bool {
        self.service == Self::FILES
    }
}

impl Default for TicketSource {
    fn default() -> Self {
        Self::FILES.to_owned().into()
    }
}

/// Whether there is such a service, and whether the rest suits it, is for the table of trackers to say.
impl From<String> for TicketSource {
    fn from(text: String) -> Self {
        let (service, rest) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let (project, label) = rest.split_once('@').map_or((rest, None), |(project, label)| (project, Some(label)));
        Self { service: service.to_lowercase(), project: project.into(), label: label.map(String::from) }
    }
}

impl fmt::Display for TicketSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.service, self.project)?;
        self.label.iter().try_for_each(|label| write!(f, "@{label}"))
    }
}

impl From<TicketSource> for String {
    fn from(source: TicketSource) -> String {
        source.to_string()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ticket {
    /// What its tracker finds it by.
    pub key: String,
    /// The name of its task.
    pub name: String,
    /// It comes `after` the tickets that block it and are still open.
    pub contract: Contract,
    pub wish: Wish,
    pub priority: Priority,
    pub due: Option<Time>,
    pub marks: Marks,
    pub is_strangers: bool,
    /// Why it cannot be read as a task.
    pub flaw: Option<String>,
}

/// The part of a ticket that both sides change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub status: Column,
    /// Each criterion, and whether it is ticked.
    pub boxes: Vec<(String, bool)>,
}

impl Marks {
    pub fn is_ticked(&self, criterion: &str) -> Option<bool> {
        self.boxes.iter().find(|(text, _)| text == criterion).map(|&(_, is_ticked)| is_ticked)
    }
}

/// One change to a ticket.
#[derive(Debug, Clone, PartialEq)]
pub enum Write {
    Status(Column),
    Tick { criterion: String, is_met: bool },
    Comment(Bulletin),
}

/// A progress comment. Its time is part of its text, and tells it from every other on the ticket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bulletin {
    pub at: Time,
    pub text: String,
}
