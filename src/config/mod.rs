//! The user's `config.toml`, and all that is built from it.

pub mod decisions;
mod host;
pub mod keys;
pub mod layout;
mod mask;
pub mod notify;
pub mod project;
mod shelf;
pub mod theme;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

pub use self::host::HostConfig;
use crate::agent::{Agents, Override, Price, Prices};
use crate::file;
use crate::model::{Error, Result, Wish};
use crate::term::HistoryLimit;
use crate::token::Token;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub theme: Option<String>,
    /// On a light terminal. Without it, the twin of `theme`.
    pub light_theme: Option<String>,
    pub keys: keys::Keys,
    /// Without it, `$SHELL`.
    pub shell: Option<String>,
    /// Who answers `advise`. By default the asker's agent, with the first of its models, at high effort.
    pub advisor: Wish,
    pub mask: mask::MaskConfig,
    pub notify: notify::NotifyConfig,
    pub trackers: crate::tracker::Trackers,
    history_lines: Option<usize>,
    history_bytes: Option<usize>,
    pub agents: BTreeMap<String, Override>,
    pub hosts: BTreeMap<String, HostConfig>,
    prices: BTreeMap<String, Price>,
}

impl Config {
    /// Each token that it names. No seat inherits one, and the mask knows them.
    pub fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.notify.tokens().chain(self.trackers.tokens())
    }

    pub fn history_limit(&self) -> HistoryLimit {
        let usual = HistoryLimit::default();
        HistoryLimit {
            lines: self.history_lines.unwrap_or(usual.lines),
            bytes: self.history_bytes.unwrap_or(usual.bytes),
        }
    }
}

pub struct Settings {
    pub config: Config,
    pub agents: Agents,
    pub prices: std::sync::Arc<Prices>,
}

impl Settings {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &file::read_text(path)?.unwrap_or_default())
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let config: Config = file::parse_toml(path, text)?;
        let in_file = |error: Error| Error { message: format!("{}: {}", path.display(), error.message), ..error };
        let agents = Agents::new(&config.agents).map_err(in_file)?;
        Ok(Self { agents, prices: Prices::new(&config.prices).into(), config })
    }
}
