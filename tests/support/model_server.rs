//! A model on loopback that speaks Anthropic's, OpenAI's and Google's streaming APIs. A test's closure does its thinking.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use seatmux::model::Tokens;
use serde_json::{Value, json};

use super::model_wire;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Vendor {
    Anthropic,
    OpenAi,
    Google,
}

#[derive(Clone, Copy, PartialEq)]
enum Api {
    Messages,
    Responses,
    Chat,
    Google,
}

/// Where a conversation stands when the model is asked.
#[derive(Debug, Clone)]
pub struct Turn {
    pub vendor: Vendor,
    /// The id of the conversation. A sub-agent has its parent's. Gemini and pi tell none, and have their own name.
    pub conversation: String,
    /// Everything but the dialogue: the system prompt, the role's instructions, the agent's reminders.
    pub instructions: String,
    /// The messages before the newest.
    pub earlier: Vec<String>,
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
    /// Starts a command, and does not wait for it.
    Background(&'static str),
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
    let named = |names: &[&str]| names.iter().find_map(|name| header(&head, name));
    let (api, vendor, items, conversation) = match head[0].split([' ', '?']).nth(1).unwrap_or_default() {
        "/v1/messages" => (Api::Messages, Vendor::Anthropic, "messages", named(&["x-claude-code-session-id"])),
        "/v1/responses" => (Api::Responses, Vendor::OpenAi, "input", named(&["session-id"])),
        "/v1/chat/completions" => {
            (Api::Chat, Vendor::OpenAi, "messages", named(&["x-parent-session-id", "x-session-id"]).or(Some("pi")))
        }
        path if path.ends_with(":streamGenerateContent") => (Api::Google, Vendor::Google, "contents", Some("gemini")),
        _ => return begin(&mut stream, "404 Not Found", serial),
    };
    let mut turn = Turn {
        vendor,
        conversation: conversation.unwrap_or_default().to_owned(),
        instructions: text(&body["system"]) + &text(&body["systemInstruction"]["parts"]),
        earlier: Vec::new(),
        prompt: String::new(),
        outputs: Vec::new(),
    };
    list(&body[items]).iter().for_each(|item| turn.absorb(item));

    let has_title = |key: &&str| body[key]["format"]["schema"]["properties"]["title"].is_object();
    let wants_title = ["output_config", "text"].iter().any(has_title) || turn.instructions.contains("title generator");
    let step = if wants_title { Step::Say(json!({"title": "A test"}).to_string()) } else { think(&turn) };
    // No two requests have the same counts, so that one counted twice cannot make up for one that is lost.
    let tokens = match step {
        Step::Hang | Step::RateLimit => Tokens::default(),
        _ => Tokens {
            input: 100 + serial * serial,
            output: 10 + serial,
            cache_read: 2000 + 37 * serial,
            cache_write: if matches!(api, Api::Chat | Api::Google) { 0 } else { 5 * serial },
        },
    };
    if !wants_title {
        log.lock().unwrap().push(Served { turn, tokens });
    }
    if let Step::RateLimit = step {
        let wait = if api == Api::Chat { "\r\nretry-after: 3600" } else { "" };
        begin(&mut stream, &format!("429 Too Many Requests{wait}"), serial)?;
        let mut error = json!({"type": "rate_limit_error", "code": 429, "message": "Slow down."});
        if api == Api::Google {
            error["details"] = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"}]);
        }
        return write!(stream, "{}", json!({"type": "error", "error": error}));
    }
    let events = match api {
        Api::Messages => model_wire::anthropic(&step, serial, &body["model"], tokens),
        Api::Responses => model_wire::responses(&step, serial, tokens),
        Api::Chat => model_wire::chat(&step, serial, tokens),
        Api::Google => model_wire::google(&step, &body, tokens),
    };
    begin(&mut stream, "200 OK", serial)?;
    for event in events {
        let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        write!(stream, "{name}data: {event}\n\n")?;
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
        if item["role"] == "tool" {
            return self.outputs.push(text(&item["content"]));
        }
        let is_message = item["role"] == "user" || item["type"] == "agent_message";
        let blocks = list(item.get("parts").unwrap_or(&item["content"]));
        for block in blocks.iter().filter(|_| item["role"] != "assistant" && item["role"] != "model") {
            let said = text(block);
            let is_aside = said.starts_with('<') && !said.starts_with("<pasted_content");
            if block["type"] == "tool_result" {
                self.outputs.push(text(&block["content"]));
            } else if let Some(response) = block["functionResponse"].get("response") {
                self.outputs.push(text(&response["output"]));
            } else if is_message && !is_aside {
                self.earlier.push(std::mem::take(&mut self.prompt));
                (self.prompt, self.outputs) = (said.trim().to_owned(), Vec::new());
            } else {
                self.instructions += &said;
            }
        }
    }
}
