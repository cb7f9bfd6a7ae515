//! What an agent's title and screen say of it.

use regex::Regex;

use super::{Definition, rate_limit};
use crate::model::{ErrorKind, Result, Shown, Throttle};

#[derive(Clone)]
pub struct Signs {
    dialogs: Vec<(String, String)>,
    empty_prompt: Option<Regex>,
    placeholder: Option<Regex>,
    working: Option<Regex>,
    resting: Option<Regex>,
    resuming: Option<Regex>,
    limited: Option<Regex>,
    background: Option<Regex>,
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

impl Signs {
    pub(super) fn new(name: &str, definition: &Definition) -> Result<Self> {
        let read = |key: &str, pattern: &Option<String>| {
            let wrong = |cause| ErrorKind::Invalid.because(format!("[agents.{name}] has a wrong {key}: {cause}"));
            pattern.as_deref().map(Regex::new).transpose().map_err(wrong)
        };
        Ok(Self {
            dialogs: definition.dialogs.clone().into_iter().collect(),
            empty_prompt: read("empty_prompt", &definition.empty_prompt)?,
            placeholder: read("placeholder", &definition.placeholder)?,
            working: read("working", &definition.working)?,
            resting: read("resting", &definition.resting)?,
            resuming: read("resuming", &definition.resuming)?,
            limited: read("limited", &definition.limited)?,
            background: read("background", &definition.background)?,
        })
    }

    /// Whether these rows, from the cursor down and without their faint text, are its prompt with nothing typed.
    pub(super) fn empty_prompt(&self, rows: &str) -> bool {
        matches(&self.empty_prompt, rows)
    }

    /// What the agent is asking, if `view` shows a dialog that it does not report. A view is the title and the screen.
    pub fn dialog(&self, view: &str) -> Option<String> {
        self.dialogs.iter().find(|(sign, _)| view.contains(sign)).map(|(_, question)| question.clone())
    }

    pub fn placeholder(&self, view: &str) -> bool {
        matches(&self.placeholder, view)
    }

    pub fn shown(&self, view: &str) -> Option<Shown> {
        let working = matches(&self.working, view).then_some(Shown::Working);
        working.or_else(|| matches(&self.resting, view).then_some(Shown::Resting))
    }

    /// `None` for an agent that shows its prompt only once it has its conversation.
    pub fn resuming(&self, view: &str) -> Option<bool> {
        self.resuming.as_ref().map(|pattern| pattern.is_match(view))
    }

    pub fn throttle(&self, view: &str) -> Option<Throttle> {
        Some(Throttle { resets: rate_limit::reset_time(self.limited.as_ref()?.find(view)?.as_str()) })
    }

    pub fn background(&self, view: &str) -> bool {
        matches(&self.background, view)
    }
}
