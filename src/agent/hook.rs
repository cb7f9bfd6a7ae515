//! Reads the JSON that a hook is given, as far as agents agree on it.

use serde_json::Value;

use super::Dialect;
use crate::model::{Conversation, Hook, HookEvent};

pub fn read(dialect: &dyn Dialect, payload: &Value) -> Option<Hook> {
    let name = payload["hook_event_name"].as_str()?;
    let event = dialect.event(name, payload).unwrap_or_else(|| match name {
        "UserPromptSubmit" => HookEvent::Prompted { text: text(&payload["prompt"]) },
        "PermissionRequest" => HookEvent::Asked { request: request(payload) },
        "Stop" => HookEvent::Stopped { reply: text(&payload["last_assistant_message"]) },
        _ => HookEvent::Progress,
    });
    if payload["agent_id"].is_string() {
        // A sub-agent's dialog is on the seat's screen, but its turn, model and transcript are its own.
        let event = if matches!(event, HookEvent::Asked { .. }) { event } else { HookEvent::Progress };
        return Some(Hook { conversation: None, model: None, window: None, event });
    }
    let conversation = payload["session_id"].as_str().zip(payload["transcript_path"].as_str());
    Some(Hook {
        conversation: conversation.map(|(id, path)| Conversation { id: id.to_owned(), transcript: path.into() }),
        model: payload["model"].as_str().map(str::to_owned),
        window: payload["context_window"]["context_window_size"].as_u64(),
        event,
    })
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// What a dialog asks, in a line: the command or question itself, or else the tool and its file.
fn request(payload: &Value) -> String {
    let (tool, input) = (text(&payload["tool_name"]), &payload["tool_input"]);
    let whole = input["command"].as_str().or(input["questions"][0]["question"].as_str());
    match (whole, input["file_path"].as_str().or(input["url"].as_str())) {
        (Some(whole), _) => whole.to_owned(),
        (None, Some(target)) => format!("{tool} {target}"),
        (None, None) => tool,
    }
}
