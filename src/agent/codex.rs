//! Codex: its config for one launch, its own hook events and its rollout files.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml::{Table, toml};

use super::hook::{failed, text};
use super::launch::LONGEST_CALL_SECONDS;
use super::transcript::{Entry, Used, children};
use super::{Dialect, Invocation, Launch};
use crate::model::{Fill, HookEvent, Result, Tokens};

/// Each event, its name in a trust record, and the timeout in seconds that Codex gives it.
const EVENTS: [(&str, &str, u32); 8] = [
    ("SessionStart", "session_start", 600),
    ("UserPromptSubmit", "user_prompt_submit", 600),
    ("PermissionRequest", "permission_request", 600),
    ("PostModelRequest", "post_model_request", 600),
    ("Stop", "stop", 600),
    ("SubagentStart", "subagent_start", 600),
    ("SubagentStop", "subagent_stop", 600),
    ("Interrupt", "interrupt", 1),
];

pub struct Codex;

impl Dialect for Codex {
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation> {
        let mut config = hooks(&launch.hook_command(agent)?);
        config.push(("mcp_servers.seatmux".to_owned(), mcp_server(launch).into()));
        if !launch.instructions.is_empty() {
            let own = own_instructions(launch).map(|own| own + "\n\n").unwrap_or_default();
            config.push(("developer_instructions".to_owned(), (own + &launch.instructions).into()));
        }
        let flags = config.into_iter().map(|(key, value)| format!("--config={key}={value}"));
        Ok(Invocation { argv: flags.chain(launch.typed.iter().cloned()).collect(), env: Vec::new() })
    }

    fn event(&self, name: &str, payload: &Value) -> Option<HookEvent> {
        (name == "PostModelRequest" && payload["status"] == "failed").then(|| failed(text(&payload["error"])))
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        // A record names its type early, and most are long and of no use here.
        let head = &line[..line.len().min(160)];
        let wanted = ["\"token_usage_record\"", "\"token_count\"", "\"task_complete\""];
        wanted.iter().find_map(|kind| memmem::find(head, kind.as_bytes()))?;
        let Record { timestamp, payload } = serde_json::from_slice(line).ok()?;
        let used = payload.response_id.zip(payload.usage).map(|(id, usage)| Used {
            id,
            model: payload.model,
            at: timestamp,
            tokens: usage.into(),
            cached_for_an_hour: 0,
        });
        let fill = Fill { used: None, window: payload.info.and_then(|info| info.model_context_window) };
        let limits = super::limits::in_rollout(&payload.rate_limits);
        Some(Entry { used, reply: payload.last_agent_message, fill, limits })
    }

    /// The rollouts of the same day and of later ones. They lie in `sessions/YEAR/MONTH/DAY/`.
    fn neighbours(&self, transcript: &Path) -> Vec<PathBuf> {
        let folders: Vec<&Path> = transcript.ancestors().skip(1).take(4).collect();
        let [day, month, year, sessions] = folders[..] else { return Vec::new() };
        let mut days = vec![sessions.to_owned()];
        for first in [year, month, day] {
            days = days.iter().flat_map(|folder| children(folder)).filter(|folder| folder >= first).collect();
        }
        days.iter().flat_map(|day| children(day)).collect()
    }

    /// A rollout's name ends with its thread's id, a UUID.
    fn sub_agent<'a>(&self, stem: &'a str) -> Option<&'a str> {
        stem.get(stem.len().checked_sub(36)?..)
    }

    fn belongs(&self, neighbour: &Path, transcript: &Path) -> Option<bool> {
        let mut head = [0; 512];
        File::open(neighbour).ok()?.read_exact(&mut head).ok()?;
        let head = String::from_utf8_lossy(&head);
        // A sub-agent has a thread of its own, in its parent's session.
        let session = head.split_once("\"session_id\":\"").and_then(|(_, rest)| rest.split('"').next());
        Some(session.is_some_and(|id| transcript.to_string_lossy().ends_with(&format!("-{id}.jsonl"))))
    }
}

/// Our hooks, and trust in exactly these. Without it Codex asks for a review, and saves the answer in the user's config.
fn hooks(command: &str) -> Vec<(String, toml::Value)> {
    let (mut config, mut trusted) = (Vec::new(), Table::new());
    for (event, key, timeout) in EVENTS {
        let group = toml! { hooks = [{ type = "command", command = command }] };
        config.push((format!("hooks.{event}"), vec![group].into()));
        let hook = json!({"async": false, "command": command, "timeout": timeout, "type": "command"});
        let digest = Sha256::digest(json!({"event_name": key, "hooks": [hook]}).to_string());
        let hash = digest.iter().fold("sha256:".to_owned(), |hash, byte| format!("{hash}{byte:02x}"));
        trusted.insert(format!("/<session-flags>/config.toml:{key}:0:0"), toml! { trusted_hash = hash }.into());
    }
    config.push(("hooks.state".to_owned(), trusted.into()));
    config
}

/// The sandbox keeps commands from our socket, but an MCP server runs outside it.
fn mcp_server(launch: &Launch) -> Table {
    let command = launch.seatmux.to_string_lossy().into_owned();
    let tools: Table = launch.tools().map(|tool| (tool, toml! { approval_mode = "approve" }.into())).collect();
    // Codex passes on only the variables that are named, and a seat that it spawns must get all of them.
    let variables: Vec<String> = launch.env.keys().cloned().collect();
    let timeout = LONGEST_CALL_SECONDS as i64;
    toml! {
        command = command
        args = ["mcp"]
        env_vars = variables
        tool_timeout_sec = timeout
        tools = tools
    }
}

/// The user's own `developer_instructions`, which ours would replace. Codex itself reports a config that does not read.
fn own_instructions(launch: &Launch) -> Option<String> {
    let home = launch.env.get("CODEX_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(Path::new(launch.env.get("HOME")?).join(".codex")))?;
    let config: Table = fs::read_to_string(home.join("config.toml")).ok()?.parse().ok()?;
    Some(config.get("developer_instructions")?.as_str()?.to_owned())
}

#[derive(Deserialize)]
struct Record {
    timestamp: Option<String>,
    payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    response_id: Option<String>,
    model: Option<String>,
    usage: Option<Usage>,
    info: Option<Info>,
    rate_limits: Value,
    last_agent_message: Option<String>,
}

#[derive(Deserialize)]
struct Info {
    model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

impl From<Usage> for Tokens {
    /// Codex counts what was read from the cache, and written to it, as input too.
    fn from(usage: Usage) -> Self {
        let (cache_read, cache_write) = (usage.cached_input_tokens, usage.cache_write_input_tokens);
        let input = usage.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
        Self { input, output: usage.output_tokens, cache_read, cache_write }
    }
}
