//! What a project's rules say about its forge.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, de};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    GitHub,
}

/// A project's `[github]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubRules {
    pub remote: String,
    /// `[HOST/]OWNER/NAME`, where the remote's URL does not tell.
    pub repo: Option<String>,
    /// Checks that must report, however late they start.
    pub checks: Vec<String>,
    /// Apps whose review comments go to builders, besides `score_bot`.
    pub bots: Vec<String>,
    #[serde(deserialize_with = "score")]
    pub min_score: Option<u8>,
    pub score_bot: String,
    /// The comment that asks `score_bot` for a review.
    pub ask: String,
    #[serde(deserialize_with = "span")]
    pub poll_seconds: f64,
    #[serde(deserialize_with = "span")]
    pub settle_seconds: f64,
    #[serde(deserialize_with = "span")]
    pub wait_minutes: f64,
}

impl Default for GitHubRules {
    fn default() -> Self {
        Self {
            remote: "origin".into(),
            repo: None,
            checks: Vec::new(),
            bots: Vec::new(),
            min_score: None,
            score_bot: "greptile-apps".into(),
            ask: "@greptileai".into(),
            poll_seconds: 30.0,
            settle_seconds: 60.0,
            wait_minutes: 60.0,
        }
    }
}

impl GitHubRules {
    pub fn poll(&self) -> Duration {
        Duration::from_secs_f64(self.poll_seconds)
    }

    /// How long checks and bots get to show up after a push. Until then, silence proves nothing.
    pub fn settle(&self) -> Duration {
        Duration::from_secs_f64(self.settle_seconds)
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs_f64(self.wait_minutes * 60.0)
    }
}

fn span<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    match Deserialize::deserialize(from)? {
        span @ 0.001..=100_000.0 => Ok(span),
        _ => Err(de::Error::custom("expected a number above 0, and at most 100000")),
    }
}

fn score<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u8>, D::Error> {
    match Deserialize::deserialize(from)? {
        score @ (None | Some(0..=5)) => Ok(score),
        _ => Err(de::Error::custom("a score is at most 5")),
    }
}
