//! Reads the JSON that a hook is given, as far as agents agree on it.

use serde_json::Value;

use super::{Dialect, rate_limit};
use crate::model::{Conversation, Hook, HookEvent, Time};

pub fn read(dialect: &dyn Dialect, payload: &Value) -> Option<Hook> {
    let name = payload["hook_event_name"].as_str()?;
    let event = dialect.event(name, payload).unwrap_or_else(|| match name {
        "UserPromptSubmit" => HookEvent::Prompted { text: text(&payload["prompt"]) },
        "PermissionRequest" => HookEvent::Asked { request: request(payload) },
        "PermissionAnswer" => HookEvent::Answered,
        "Interrupt" => HookEvent::Interrupted,
        "StopFailure" => stop_failure(payload),
        "Stop" => HookEvent::Stopped { reply: text(&payload["last_assistant_message"]) },
        _ => HookEvent::Progress,
    });
    if let Some(id) = payload["agent_id"].as_str().map(str::to_owned) {
        // A sub-agent's dialog is on the seat's screen, but its turn, model and transcript are its own.
        return Some(Hook::from(match name {
            "PermissionRequest" => event,
            "SubagentStart" => HookEvent::SubAgentStarted { id, name: text(&payload["agent_type"]) },
            "SubagentStop" => HookEvent::SubAgentStopped { id },
            _ => HookEvent::Progress,
        }));
    }
    let conversation = payload["session_id"].as_str().zip(payload["transcript_path"].as_str());
    let conversation = conversation.filter(|_| dialect.names_conversation(payload));
    Some(Hook {
        conversation: conversation.map(|(id, path)| Conversation { id: id.to_owned(), transcript: path.into() }),
        model: payload["model"].as_str().map(str::to_owned),
        window: payload["context_window"]["context_window_size"].as_u64(),
        leaves_job: match event {
            HookEvent::Stopped { .. } => Some(payload["background_tasks"][0].is_object()),
            _ => (name == "UserPromptSubmit").then_some(false),
        },
        event,
    })
}

/// A turn has failed, and these are the agent's words for it.
pub fn failed(reason: String) -> HookEvent {
    HookEvent::Failed {
        rate_limited: rate_limit::is_rate_limit(&reason),
        resets: rate_limit::reset_time(&reason),
        reason,
    }
}

fn stop_failure(payload: &Value) -> HookEvent {
    let error = text(&payload["error"]);
    let reason = payload["last_assistant_message"].as_str().unwrap_or(&error).to_owned();
    HookEvent::Failed {
        rate_limited: payload["status"] == 429 || rate_limit::is_rate_limit(&error),
        resets: rate_limit::reset_time(&reason).or(payload["resets_at"].as_i64().map(Time)),
        reason,
    }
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
