//! What an agent's hooks tell us, in words that are the same for every agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    pub transcript: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    pub conversation: Option<Conversation>,
    pub model: Option<String>,
    /// The size of the context window, in tokens.
    pub window: Option<u64>,
    /// Whether a job of the agent's own runs on in the background.
    pub leaves_job: Option<bool>,
    pub event: HookEvent,
}

impl From<HookEvent> for Hook {
    fn from(event: HookEvent) -> Self {
        Self { conversation: None, model: None, window: None, leaves_job: None, event }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum HookEvent {
    /// The agent took a prompt: the receipt for a message.
    Prompted {
        text: String,
    },
    /// A permission dialog opens, for this command or tool.
    Asked {
        request: String,
    },
    /// That dialog has closed.
    Answered,
    Stopped {
        reply: String,
    },
    Failed {
        reason: String,
        rate_limited: bool,
        /// When the limit will be lifted.
        resets: Option<Time>,
    },
    Interrupted,
    SubAgentStarted {
        id: String,
        name: String,
    },
    SubAgentStopped {
        id: String,
    },
    /// Nothing about the turn, but the transcript may have grown.
    Progress,
}
