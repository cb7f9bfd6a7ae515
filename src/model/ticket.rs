//! A ticket: a task as a tracker holds it, in words that are the same for every tracker.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::*;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Service {
    #[default]
    Files,
    GitHub,
    Linear,
    Notion,
}

/// Which tickets are meant: `SERVICE:PROJECT@LABEL`. A repo's own file may hold one, so it can name no address.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TicketSource {
    pub service: Service,
    pub project: String,
    pub label: Option<String>,
}

impl TicketSource {
    /// Whether `text` is meant as a source, and not as a path.
    pub fn is_meant(text: &str) -> bool {
        text.split_once(':').is_some_and(|(service, _)| service.parse::<Service>().is_ok())
    }
}

impl FromStr for TicketSource {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (service, rest) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let service =
            service.parse().map_err(|_| Error::unknown("tracker", service, Service::VARIANTS.iter().copied()))?;
        let (project, label) = rest.split_once('@').map_or((rest, None), |(project, label)| (project, Some(label)));
        let is_id = project.chars().all(|c| c.is_ascii_hexdigit() || c == '-') && project.replace('-', "").len() == 32;
        let (fits, form) = match service {
            Service::Files => (rest.is_empty(), "files:"),
            Service::GitHub => (project.is_empty() || project.split('/').count() == 2, "github:[OWNER/REPO][@LABEL]"),
            Service::Linear => (!project.is_empty(), "linear:TEAM[/PROJECT][@LABEL]"),
            Service::Notion => (is_id, "notion:DATABASE_ID[@LABEL]"),
        };
        if !fits || label == Some("") || text.contains(char::is_control) {
            return Err(ErrorKind::Usage.because(format!("{text:?} is not of the form {form}")));
        }
        Ok(Self { service, project: project.into(), label: label.map(String::from) })
    }
}

impl fmt::Display for TicketSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.service, self.project)?;
        self.label.iter().try_for_each(|label| write!(f, "@{label}"))
    }
}

impl TryFrom<String> for TicketSource {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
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
    pub status: TicketStatus,
    /// Each criterion, and whether it is ticked.
    pub boxes: Vec<(String, bool)>,
}

impl Marks {
    pub fn is_ticked(&self, criterion: &str) -> Option<bool> {
        self.boxes.iter().find(|(text, _)| text == criterion).map(|&(_, is_ticked)| is_ticked)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum TicketStatus {
    #[default]
    Backlog,
    NeedsPlan,
    AwaitsApproval,
    InProgress,
    Blocked,
    Done,
    Cancelled,
}

impl TicketStatus {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

/// One change to a ticket.
#[derive(Debug, Clone, PartialEq)]
pub enum Write {
    Status(TicketStatus),
    Tick { criterion: String, is_met: bool },
    Comment(Bulletin),
}

/// A progress comment. Its time is part of its text, and tells it from every other on the ticket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bulletin {
    pub at: Time,
    pub text: String,
}
