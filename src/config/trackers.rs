//! The user's `[trackers]`: each service's token and address, and what its statuses are called.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::Deserialize;

use super::Token;
use crate::model::{Service, TicketStatus};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Trackers {
    poll_seconds: Option<NonZeroU32>,
    files: Account,
    github: Account,
    linear: Account,
    notion: Account,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Account {
    pub token: Option<Token>,
    /// Linear's or Notion's API, where it is reached through a gateway.
    pub url: Option<String>,
    /// Authors who are no strangers, though the service does not count them as members.
    pub trusted: Vec<String>,
    pub statuses: BTreeMap<TicketStatus, String>,
    pub properties: Properties,
}

/// The names of a Notion database's properties.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Properties {
    pub status: Option<String>,
    pub priority: Option<String>,
    pub due: Option<String>,
    pub after: Option<String>,
    pub labels: Option<String>,
}

impl Trackers {
    pub fn poll(&self) -> Duration {
        Duration::from_secs(self.poll_seconds.map_or(60, NonZeroU32::get).into())
    }

    pub fn account(&self, service: Service) -> &Account {
        match service {
            Service::Files => &self.files,
            Service::GitHub => &self.github,
            Service::Linear => &self.linear,
            Service::Notion => &self.notion,
        }
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        [&self.github, &self.linear, &self.notion].into_iter().filter_map(|account| account.token.as_ref())
    }
}
