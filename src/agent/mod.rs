//! The kinds of program that can sit in a seat: how each is launched, what it signals, and what it has spent.

mod channel;
mod claude;
mod codex;
mod definition;
mod dialogue;
mod gemini;
mod hook;
mod launch;
mod limits;
mod opencode;
mod pi;
mod plugin;
mod price;
mod rate_limit;
mod setup;
pub mod shell;
mod signs;
#[cfg(test)]
mod tests;
mod transcript;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

pub use channel::Controls;
use definition::Definition;
pub use definition::Override;
pub use dialogue::Dialogue;
pub use launch::{Invocation, Launch};
pub use limits::limits_in_status_line;
pub use price::{Price, Prices};
pub use setup::Setup;
pub use signs::Signs;
use transcript::Entry;
pub use transcript::{News, Transcript};

use crate::model::{Error, Hook, HookEvent, Result};

/// What must be code about one agent. What can be data is in its `Definition`.
trait Dialect: Sync {
    /// What adds our hooks, verbs and instructions to one launch of `agent`, with the person's own arguments.
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation>;

    /// What it needs in its own folder before it runs our hooks.
    fn setup(&self, _env: &BTreeMap<String, String>) -> Option<Setup> {
        None
    }

    /// The meaning of a hook event that only this agent has, or that it means differently.
    fn event(&self, _name: &str, _payload: &Value) -> Option<HookEvent> {
        None
    }

    /// Whether the conversation that a hook names is to be believed.
    fn names_conversation(&self, _payload: &Value) -> bool {
        true
    }

    /// What one line of a transcript says, if it is anything we count.
    fn entry(&self, line: &[u8]) -> Option<Entry>;

    /// The other files in which the conversation of `transcript` may have spent tokens.
    fn neighbours(&self, _transcript: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The id of the sub-agent whose transcript is the neighbour with this name, less its extension.
    fn sub_agent<'a>(&self, stem: &'a str) -> Option<&'a str> {
        Some(stem)
    }

    /// Whether a neighbour is part of that conversation, or `None` while it is too short to tell.
    fn belongs(&self, _neighbour: &Path, _transcript: &Path) -> Option<bool> {
        Some(true)
    }
}

/// How long an agent may work with no sign of progress before it counts as stalled.
const STALL_AFTER: Duration = Duration::from_secs(10 * 60);

const BUILT_IN: [(&str, &str, Option<&dyn Dialect>); 6] = [
    ("claude", include_str!("../../assets/agents/claude.toml"), Some(&claude::Claude)),
    ("codex", include_str!("../../assets/agents/codex.toml"), Some(&codex::Codex)),
    ("gemini", include_str!("../../assets/agents/gemini.toml"), Some(&gemini::Gemini)),
    ("opencode", include_str!("../../assets/agents/opencode.toml"), Some(&opencode::Opencode)),
    ("pi", include_str!("../../assets/agents/pi.toml"), Some(&pi::Pi)),
    ("grok", include_str!("../../assets/agents/grok.toml"), None),
];

#[derive(Clone)]
pub struct Agent {
    pub name: String,
    pub vendor: String,
    /// Suggestions only: any model or effort is passed on.
    pub models: Vec<String>,
    pub efforts: Vec<String>,
    pub controls: Controls,
    pub signs: Signs,
    definition: Definition,
    /// Grok has none, nor has a CLI from the user's config.
    dialect: Option<&'static dyn Dialect>,
}

impl Agent {
    fn new(name: &str, definition: Definition, dialect: Option<&'static dyn Dialect>) -> Result<Self> {
        Ok(Self {
            signs: Signs::new(name, &definition)?,
            name: name.to_owned(),
            vendor: definition.vendor.clone().unwrap_or_else(|| name.to_owned()),
            models: definition.models.clone(),
            efforts: definition.efforts.clone(),
            controls: Controls::new(name, &definition)?,
            definition,
            dialect,
        })
    }

    pub fn program(&self) -> &str {
        &self.definition.command[0]
    }

    pub fn tested_version(&self) -> Option<&str> {
        self.definition.tested.as_deref()
    }

    /// Whether it tells us its status, so that its silence means nothing.
    pub fn reports(&self) -> bool {
        self.dialect.is_some()
    }

    pub fn hook(&self, payload: &Value) -> Option<Hook> {
        hook::read(self.dialect?, payload)
    }

    /// `text` as it must be pasted so that it starts no command and opens no completion.
    pub fn message(&self, text: &str) -> String {
        let completes = text.rsplit(char::is_whitespace).next().is_some_and(|word| word.starts_with(['@', '$', '/']));
        let trail = if self.reports() && (completes || text.ends_with('\\')) { " " } else { "" };
        format!("{}{text}{trail}", self.label(text))
    }

    /// What goes before a text that the agent would obey as its own command. A space is not enough for Claude Code.
    fn label(&self, text: &str) -> &'static str {
        let text = text.trim();
        let quits = self.definition.quits.iter().any(|word| word == text);
        if quits || self.reports() && text.starts_with(['!', '/']) { "Message: " } else { "" }
    }

    /// Whether the `rows` from the cursor down are its prompt with nothing typed. `solid` is them without a placeholder.
    pub fn shows_empty_prompt(&self, rows: &str, solid: &str) -> bool {
        let is_leaving = self.definition.leaving.as_ref().is_some_and(|sign| rows.contains(sign));
        !is_leaving && self.signs.empty_prompt(solid)
    }

    /// Whether it would take an Enter that comes with a paste for a part of it.
    pub fn needs_pause(&self) -> bool {
        self.definition.slow_paste || !self.reports()
    }

    pub fn awaits_channel(&self) -> bool {
        self.definition.awaits_channel
    }

    pub fn stall_after(&self) -> Duration {
        self.definition.stall_seconds.map_or(STALL_AFTER, |seconds| Duration::from_secs(seconds.into()))
    }

    pub fn setup(&self, env: &BTreeMap<String, String>) -> Option<Setup> {
        self.dialect?.setup(env)
    }

    pub fn transcript(&self, path: &Path) -> Transcript {
        Transcript::new(self.dialect, path)
    }
}

/// The built-in agents, then the user's own.
#[derive(Clone)]
pub struct Agents(Vec<Agent>);

impl Agents {
    pub fn new(overrides: &BTreeMap<String, Override>) -> Result<Self> {
        let mut agents = Vec::new();
        for ((name, _, dialect), definition) in BUILT_IN.into_iter().zip(definition::built_ins()) {
            let definition = definition.clone().overridden(name, overrides.get(name))?;
            agents.push(Agent::new(name, definition, dialect)?);
        }
        for (name, keys) in overrides.iter().filter(|(name, _)| BUILT_IN.iter().all(|(known, ..)| known != name)) {
            let own = Definition::default().overridden(name, Some(keys))?;
            let Some(like) = &own.like else {
                agents.push(Agent::new(name, own, None)?);
                continue;
            };
            let known = BUILT_IN.map(|(known, ..)| known);
            let at = known
                .iter()
                .position(|known| known == like)
                .ok_or_else(|| Error::unknown("built-in agent", like, known))?;
            let definition = definition::built_ins()[at].clone().overridden(name, Some(keys))?;
            agents.push(Agent::new(name, definition, BUILT_IN[at].2)?);
        }
        Ok(Self(agents))
    }

    pub fn get(&self, name: &str) -> Result<&Agent> {
        let names = self.iter().map(|agent| agent.name.as_str());
        self.iter()
            .find(|agent| agent.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::unknown("agent", name, names))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Agent> {
        self.0.iter()
    }

    /// The agent that calls itself `app` in OSC 7501.
    pub fn by_app(&self, app: &str) -> Option<&Agent> {
        self.iter().find(|agent| agent.definition.app.as_deref() == Some(app))
    }
}

/// Removes what an agent puts in the environment of its commands, so that a seat never takes itself for one of them.
pub fn scrub(env: &mut BTreeMap<String, String>) {
    for Definition { nesting, imposed, .. } in definition::built_ins() {
        if nesting.iter().any(|name| env.contains_key(name)) {
            env.retain(|name, value| !nesting.contains(name) && imposed.get(name) != Some(value));
        }
    }
}
