use serde_json::json;

use super::*;

fn event(agent: &str, name: &str, mut payload: Value) -> HookEvent {
    payload["hook_event_name"] = name.into();
    built_in(agent).hook(&payload).unwrap().event
}

#[test]
fn a_sub_agents_hook_changes_neither_the_turn_nor_the_conversation() {
    let payload = json!({
        "hook_event_name": "PostModelRequest", "status": "failed", "error": "429",
        "agent_id": "sub", "session_id": "s", "transcript_path": "/sub.jsonl", "model": "small",
    });
    let expected = Hook::from(HookEvent::Progress);
    assert_eq!(built_in("codex").hook(&payload), Some(expected));
}

#[test]
fn a_turn_ends_with_a_background_command_but_not_with_a_sub_agent_at_work() {
    let stop =
        |kind| event("claude", "Stop", json!({"last_assistant_message": "hi", "background_tasks": [{"type": kind}]}));
    assert_eq!(stop("subagent"), HookEvent::Progress);
    assert_eq!(stop("shell"), HookEvent::Stopped { reply: "hi".into() });
}

#[test]
fn a_rate_limit_is_told_from_other_failures() {
    let limited = |event| matches!(event, HookEvent::Failed { rate_limited: true, .. });
    let codex = |error| event("codex", "PostModelRequest", json!({"status": "failed", "error": error}));
    assert!(limited(codex("You’ve hit your usage limit. Try again at 10:26 AM.")));
    assert!(!limited(codex("unexpected status 500, request id 84291")));
    assert!(limited(event("claude", "StopFailure", json!({"error": "rate_limit"}))));
    assert!(!limited(event("claude", "StopFailure", json!({"error": "unknown"}))));
}

#[test]
fn a_permission_request_names_its_command_or_file() {
    let cases =
        [(json!({"command": "rm -r x"}), "rm -r x"), (json!({"file_path": "/a"}), "Tool /a"), (json!(3), "Tool")];
    for (input, request) in cases {
        let asked = event("claude", "PermissionRequest", json!({"tool_name": "Tool", "tool_input": input}));
        assert_eq!(asked, HookEvent::Asked { request: request.into() });
    }
}
