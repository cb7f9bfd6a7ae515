//! A model on loopback that speaks Anthropic's and OpenAI's streaming APIs. A test's closure does its thinking.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use seatmux::model::Tokens;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Vendor {
    Anthropic,
    OpenAi,
}

/// Where a conversation stands when the model is asked.
#[derive(Debug, Clone)]
pub struct Turn {
    pub vendor: Vendor,
    /// The id of the conversation. A sub-agent has its parent's.
    pub conversation: String,
    /// Everything but the dialogue: the system prompt, the role's instructions, the agent's reminders.
    pub instructions: String,
    /// The newest message.
    pub prompt: String,
    /// What each tool has returned since that message.
    pub outputs: Vec<String>,
}

/// What the model does next.
#[derive(Debug, Clone)]
pub enum Step {
    Say(String),
    Run(String),
    /// Runs a command outside the sandbox, which takes the person's permission.
    Escalate(String),
    /// Calls a verb by its MCP name.
    Verb(&'static str, Value),
    /// Gives a prompt to one of the agent's own sub-agents.
    Delegate(&'static str),
    /// Calls one of Claude Code's own tools.
    Tool(&'static str, Value),
    /// Starts to answer, and goes no further.
    Hang,
    /// Answers 429.
    RateLimit,
}

impl Turn {
    /// Takes the next of `steps`, and after the last replies with what it returned.
    pub fn follow(&self, steps: impl IntoIterator<Item = Step>) -> Step {
        let next = steps.into_iter().nth(self.outputs.len());
        next.unwrap_or_else(|| Step::Say(self.outputs.last().cloned().unwrap_or_default()))
    }
}

/// One request, and the usage that its answer reported. Requests for a title are left out: no agent records them.
#[derive(Debug, Clone)]
pub struct Served {
    pub turn: Turn,
    pub tokens: Tokens,
}

type Log = Mutex<Vec<Served>>;

pub struct ModelServer {
    pub port: u16,
    log: Arc<Log>,
}

impl ModelServer {
    pub fn start(think: impl Fn(&Turn) -> Step + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let shared = Arc::new((think, server.log.clone()));
        thread::spawn(move || {
            for (stream, serial) in listener.incoming().flatten().zip(1..) {
                let shared = shared.clone();
                // An error means that the agent hung up, as it does on Esc.
                thread::spawn(move || serve(stream, serial, &shared.0, &shared.1).ok());
            }
        });
        server
    }

    pub fn served(&self) -> Vec<Served> {
        self.log.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, serial: u64, think: &impl Fn(&Turn) -> Step, log: &Log) -> io::Result<()> {
    let (head, body) = receive(&stream)?;
    let (vendor, items, session) = match head[0].split([' ', '?']).nth(1) {
        Some("/v1/messages") => (Vendor::Anthropic, &body["messages"], "x-claude-code-session-id"),
        Some("/v1/responses") => (Vendor::OpenAi, &body["input"], "session-id"),
        _ => return begin(&mut stream, "404 Not Found", serial),
    };
    let conversation = header(&head, session).unwrap_or_default().to_owned();
    let mut turn =
        Turn { vendor, conversation, instructions: text(&body["system"]), prompt: String::new(), outputs: vec![] };
    list(items).iter().for_each(|item| turn.absorb(item));

    let wants_title =
        ["output_config", "text"].iter().any(|key| body[key]["format"]["schema"]["properties"]["title"].is_object());
    let step = if wants_title { Step::Say(json!({"title": "A test"}).to_string()) } else { think(&turn) };
    // No two requests have the same counts, so that one counted twice cannot make up for one that is lost.
    let tokens = match step {
        Step::Hang | Step::RateLimit => Tokens::default(),
        _ => Tokens {
            input: 100 + serial * serial,
            output: 10 + serial,
            cache_read: 2000 + 37 * serial,
            cache_write: 5 * serial,
        },
    };
    if !wants_title {
        log.lock().unwrap().push(Served { turn, tokens });
    }
    if let Step::RateLimit = step {
        begin(&mut stream, "429 Too Many Requests", serial)?;
        return write!(
            stream,
            "{}",
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down."}})
        );
    }
    let events = match vendor {
        Vendor::Anthropic => anthropic(&step, serial, &body["model"], tokens),
        Vendor::OpenAi => openai(&step, serial, tokens),
    };
    begin(&mut stream, "200 OK", serial)?;
    for event in events {
        write!(stream, "event: {}\ndata: {event}\n\n", text(&event["type"]))?;
        if let Step::Hang = step {
            return stream.read_to_end(&mut Vec::new()).map(drop);
        }
    }
    Ok(())
}

fn receive(stream: &TcpStream) -> io::Result<(Vec<String>, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if head.is_empty() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut body = vec![0; header(&head, "content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body).unwrap_or_default()))
}

fn header<'a>(head: &'a [String], name: &str) -> Option<&'a str> {
    head.iter()
        .filter_map(|line| line.split_once(": "))
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

fn begin(stream: &mut TcpStream, status: &str, serial: u64) -> io::Result<()> {
    let kind = if status == "200 OK" { "text/event-stream" } else { "application/json" };
    let headers =
        format!("content-type: {kind}\r\nrequest-id: req_{serial}\r\nx-should-retry: false\r\nconnection: close");
    write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n")
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The text of a string, a block or a list of blocks.
fn text(content: &Value) -> String {
    let parts = list(content).iter().flat_map(|part| [part, &part["text"], &part["encrypted_content"]]);
    parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
}

impl Turn {
    fn absorb(&mut self, item: &Value) {
        if !item["output"].is_null() {
            return self.outputs.push(text(&item["output"]));
        }
        let is_message = item["role"] == "user" || item["type"] == "agent_message";
        for block in list(&item["content"]).iter().filter(|_| item["role"] != "assistant") {
            let said = text(block);
            let is_aside = said.starts_with('<') && !said.starts_with("<pasted_content");
            if block["type"] == "tool_result" {
                self.outputs.push(text(&block["content"]));
            } else if is_message && !is_aside {
                (self.prompt, self.outputs) = (said.trim().to_owned(), Vec::new());
            } else {
                self.instructions += &said;
            }
        }
    }
}

fn anthropic(step: &Step, serial: u64, model: &Value, tokens: Tokens) -> Vec<Value> {
    let call = match step {
        Step::Run(command) => Some(("Bash".to_owned(), json!({"command": command}))),
        Step::Escalate(command) => {
            Some(("Bash".to_owned(), json!({"command": command, "dangerouslyDisableSandbox": true})))
        }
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

fn openai(step: &Step, serial: u64, tokens: Tokens) -> Vec<Value> {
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
