//! What an agent's hooks tell us, in words that are the same for every agent.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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
    pub event: HookEvent,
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
    Stopped {
        reply: String,
    },
    Failed {
        reason: String,
        rate_limited: bool,
    },
    Interrupted,
    /// Nothing about the turn, but the transcript may have grown.
    Progress,
}
