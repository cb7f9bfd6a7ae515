//! How an agent is steered from outside its pane: the keys and commands that stop it, answer it and name its work.

use regex::Regex;

use super::{Agent, Definition};
use crate::model::{ErrorKind, Result};

/// Keys have tmux's names.
#[derive(Clone, Default)]
pub struct Controls {
    pub interrupt: Vec<String>,
    pub clear: Vec<String>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub steers: bool,
    permission: Option<Regex>,
    rename: Option<String>,
}

impl Controls {
    pub(super) fn new(name: &str, definition: &Definition) -> Result<Self> {
        let Definition { interrupt, clear, allow, deny, steers, permission, rename, .. } = definition.clone();
        let wrong = |cause| ErrorKind::Invalid.because(format!("[agents.{name}] has a wrong permission: {cause}"));
        let permission = permission.as_deref().map(Regex::new).transpose().map_err(wrong)?;
        let permission = permission.filter(|_| !allow.is_empty() && !deny.is_empty());
        Ok(Self { interrupt, clear, allow, deny, steers, permission, rename })
    }

    /// What the screen asks, if it shows a dialog that the keys for `allow` and `deny` answer.
    pub fn permission(&self, screen: &str) -> Option<String> {
        let found = self.permission.as_ref()?.captures_iter(screen).last()?;
        let rows = found.get(1).or(found.get(0))?.as_str().lines();
        let is_frame = |c: char| c.is_whitespace() || ('─'..='╿').contains(&c);
        Some(rows.map(|row| row.trim_matches(is_frame)).filter(|row| !row.is_empty()).collect::<Vec<_>>().join("\n"))
    }

    pub fn rename(&self, name: &str) -> Option<String> {
        Some(self.rename.as_ref()?.replace("{name}", name))
    }
}

impl Agent {
    pub fn resumes(&self) -> bool {
        !self.definition.resume.is_empty()
    }

    /// The command line that archives a conversation.
    pub fn archive(&self, conversation: &str) -> Option<Vec<String>> {
        let Definition { command, archive, .. } = &self.definition;
        let argv = command.iter().chain(archive).map(|argument| argument.replace("{conversation}", conversation));
        (!archive.is_empty()).then(|| argv.collect())
    }
}
