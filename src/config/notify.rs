//! The `[notify]` table: how a person who is not looking is told.

use std::time::Duration;

use serde::Deserialize;

use crate::token::Token;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotifyConfig {
    pub desktop: Desktop,
    pub bell: bool,
    after_seconds: Option<u32>,
    pub ntfy: Option<NtfyConfig>,
    pub slack: Option<SlackConfig>,
    pub command: Option<String>,
}

/// The sequence that makes the person's terminal show a notification.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Desktop {
    #[default]
    Auto,
    Osc9,
    Osc99,
    Osc777,
    Off,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NtfyConfig {
    pub url: Topic,
    pub token: Option<Token>,
    #[serde(default)]
    pub replies: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Topic {
    pub server: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlackConfig {
    /// Whoever has the address can post, so it is a token.
    pub webhook: Token,
}

impl NotifyConfig {
    /// How long an item waits for someone at the desk, before it leaves the machine.
    pub fn delay(&self) -> Duration {
        Duration::from_secs(self.after_seconds.unwrap_or(20).into())
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.ntfy.iter().flat_map(|ntfy| &ntfy.token).chain(self.slack.iter().map(|slack| &slack.webhook))
    }
}

impl TryFrom<String> for Topic {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        let (server, name) = url.trim().trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        let is_name = name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_server =
            ["https://", "http://"].iter().any(|scheme| server.starts_with(scheme)) && !server.contains('@');
        let topic = (is_name && is_server).then(|| Topic { server: server.into(), name: name.into() });
        topic.ok_or("write https://SERVER/TOPIC, with a topic of up to 64 letters, digits, '-' and '_'")
    }
}
