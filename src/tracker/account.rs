//! The user's `[trackers]`: each service's token and address, and what its statuses are called.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::SERVICES;
use crate::model::Column;
use crate::token::Token;

const POLL_KEY: &str = "poll_seconds";

#[derive(Debug, Clone, Default)]
pub struct Trackers {
    poll_seconds: Option<NonZeroU32>,
    accounts: BTreeMap<String, Account>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Account {
    pub token: Option<Token>,
    /// Linear's or Notion's API, where it is reached through a gateway.
    pub url: Option<String>,
    /// Authors who are no strangers, though the service does not count them as members.
    pub trusted: Vec<String>,
    pub statuses: BTreeMap<Column, String>,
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

    pub fn account(&self, service: &str) -> Account {
        self.accounts.get(service).cloned().unwrap_or_default()
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.accounts.values().filter_map(|account| account.token.as_ref())
    }
}

/// A key of `[trackers]`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Key(String);

impl TryFrom<String> for Key {
    type Error = String;

    /// An unknown one is worded as serde would, so that a slip gets its hint.
    fn try_from(key: String) -> Result<Self, String> {
        let known: Vec<_> = SERVICES.iter().map(|service| service.name).chain([POLL_KEY]).collect();
        let unknown = format!("unknown field `{key}`, expected one of `{}`", known.join("`, `"));
        known.contains(&key.as_str()).then_some(Self(key)).ok_or(unknown)
    }
}

/// `#[serde(flatten)]` would do, but loses the line of an error.
impl<'de> Deserialize<'de> for Trackers {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Trackers {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut table: A) -> Result<Self, A::Error> {
        while let Some(Key(key)) = table.next_key()? {
            match key.as_str() {
                POLL_KEY => self.poll_seconds = table.next_value()?,
                _ => _ = self.accounts.insert(key, table.next_value()?),
            }
        }
        Ok(self)
    }
}
