//! The events with which the loopback model answers, in each API's own shape.

use seatmux::model::Tokens;
use serde_json::{Value, json};

use super::model_server::Step;

pub fn anthropic(step: &Step, serial: u64, model: &Value, tokens: Tokens) -> Vec<Value> {
    let call = match step {
        Step::Run(command) => Some(("Bash".to_owned(), json!({"command": command}))),
        Step::Escalate(command) => {
            Some(("Bash".to_owned(), json!({"command": command, "dangerouslyDisableSandbox": true})))
        }
        Step::Background(command) => Some(("Bash".to_owned(), json!({"command": command, "run_in_background": true}))),
        Step::Verb(verb, arguments) => Some((format!("mcp__seatmux__{verb}"), arguments.clone())),
        Step::Delegate(prompt) => Some(("Agent".to_owned(), json!({"description": "Help", "prompt": prompt}))),
        Step::Tool(name, input) => Some((name.to_string(), input.clone())),
        Step::Say(_) | Step::Hang | Step::RateLimit => None,
    };
    let stop_reason = if call.is_some() { "tool_use" } else { "end_turn" };
    // A call comes after some text, so that the transcript has two records with the same usage.
    let said = if let Step::Say(reply) = step { reply } else { "One moment." };
    let mut blocks = vec![(json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": said}))];
    blocks.extend(call.map(|(name, input)| {
        let block = json!({"type": "tool_use", "id": format!("toolu_{serial}"), "name": name, "input": {}});
        (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}))
    }));

    let usage = json!({
        "input_tokens": tokens.input,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "output_tokens": tokens.output.min(1),
    });
    let id = format!("msg_{serial}");
    let message =
        json!({"id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let usage = json!({"output_tokens": tokens.output});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

pub fn responses(step: &Step, serial: u64, tokens: Tokens) -> Vec<Value> {
    // Codex's tools are called from JavaScript. Left alone, a slow call would return before it has ended.
    const PATIENCE_MS: u32 = 600_000;
    let call_id = format!("call_{serial}");
    let script = |tool: &str, arguments: &Value, result: &str| {
        let input =
            format!("// @exec: {{\"yield_time_ms\": {PATIENCE_MS}}}\ntext((await tools.{tool}({arguments})){result})");
        json!({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": input})
    };
    let item = match step {
        Step::Run(command) => script("exec_command", &json!({"cmd": command, "yield_time_ms": PATIENCE_MS}), ".output"),
        Step::Escalate(command) => {
            let arguments =
                json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "May I?"});
            script("exec_command", &arguments, ".output")
        }
        Step::Background(command) => script("exec_command", &json!({"cmd": command, "yield_time_ms": 250}), ".output"),
        Step::Verb(verb, arguments) => script(&format!("mcp__seatmux__{verb}"), arguments, ".content[0].text"),
        Step::Delegate(prompt) => json!({
            "type": "function_call", "call_id": call_id, "namespace": "collaboration", "name": "spawn_agent",
            "arguments": json!({"task_name": "help", "message": prompt, "fork_turns": "none"}).to_string(),
        }),
        Step::Say(reply) => json!({
            "type": "message", "id": format!("msg_{serial}"), "role": "assistant",
            "content": [{"type": "output_text", "text": reply}],
        }),
        Step::Tool(..) | Step::Hang | Step::RateLimit => Value::Null,
    };
    let usage = json!({
        "input_tokens": tokens.total() - tokens.output,
        "input_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.output / 2},
        "total_tokens": tokens.total(),
    });
    let id = format!("resp_{serial}");
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

/// For pi and opencode, which get the verbs as commands.
pub fn chat(step: &Step, serial: u64, tokens: Tokens) -> Vec<Value> {
    let call = |name: &str, arguments: Value| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let call = json!({"index": 0, "id": format!("call_{serial}"), "type": "function", "function": function});
        (json!({"tool_calls": [call]}), "tool_calls")
    };
    let (delta, finish) = match step {
        Step::Run(command) | Step::Escalate(command) => call("bash", json!({"command": command, "description": "Run"})),
        Step::Delegate(prompt) => {
            call("task", json!({"description": "Help", "prompt": prompt, "subagent_type": "general"}))
        }
        Step::Say(reply) => (json!({"content": reply}), "stop"),
        Step::Background(_) | Step::Verb(..) | Step::Tool(..) | Step::Hang | Step::RateLimit => (Value::Null, "stop"),
    };
    let chunk = |delta: Value, finish: Option<&str>| json!({"id": format!("chat_{serial}"), "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]});
    let mut last = chunk(json!({}), Some(finish));
    last["usage"] = json!({
        "prompt_tokens": tokens.input + tokens.cache_read,
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        "completion_tokens": tokens.output,
        "completion_tokens_details": {"reasoning_tokens": tokens.output / 2},
        "total_tokens": tokens.total(),
    });
    vec![chunk(json!({"role": "assistant"}), None), chunk(delta, None), last]
}

/// A reply comes in two chunks. A sub-agent, which has the tool `complete_task`, must reply through it.
pub fn google(step: &Step, request: &Value, tokens: Tokens) -> Vec<Value> {
    let call = |name: &str, args: Value| json!({"functionCall": {"name": name, "args": args}});
    let (first, last) = match step {
        Step::Run(command) | Step::Escalate(command) => {
            ("One moment.", call("run_shell_command", json!({"command": command})))
        }
        Step::Delegate(prompt) => {
            ("One moment.", call("invoke_agent", json!({"agent_name": "generalist", "prompt": prompt})))
        }
        Step::Background(command) => {
            ("One moment.", call("run_shell_command", json!({"command": command, "is_background": true})))
        }
        Step::Say(reply) if request["tools"].to_string().contains("\"complete_task\"") => {
            ("Done.", call("complete_task", json!({"result": {"response": reply}})))
        }
        Step::Say(reply) => {
            let (first, rest) = reply.split_at(reply.floor_char_boundary(3));
            (first, json!({"text": rest}))
        }
        Step::Verb(..) | Step::Tool(..) | Step::Hang | Step::RateLimit => ("One moment.", Value::Null),
    };
    let chunk = |part: Value| json!({"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]});
    let mut last = chunk(last);
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] = json!({
        "promptTokenCount": tokens.input + tokens.cache_read,
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.output - tokens.output / 2,
        "thoughtsTokenCount": tokens.output / 2,
        "totalTokenCount": tokens.total(),
    });
    vec![chunk(json!({"text": first})), last]
}
