//! Claude Code: its settings for one launch, its own hook events and its transcripts.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::hook::text;
use super::launch::LONGEST_CALL_SECONDS;
use super::transcript::{Entry, Used, children};
use super::{Dialect, Invocation, Launch};
use crate::model::{Context, ErrorKind, Fill, HookEvent, Result, Tokens};

const EVENTS: [&str; 10] = [
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "Stop",
    "StopFailure",
    "SubagentStart",
    "SubagentStop",
    "PostCompact",
    "SessionEnd",
];

pub struct Claude;

impl Dialect for Claude {
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation> {
        let (mut settings, typed) = take_settings(launch)?;
        super::limits::overhear_status_line(&mut settings, launch);
        let settings = with_hooks(settings, &launch.hook_command(agent)?)
            .ok_or_else(|| ErrorKind::Invalid.because("--settings must be a JSON object, with a list for each hook"))?;
        let server = json!({
            "command": launch.seatmux.to_string_lossy(),
            "args": ["mcp"],
            "timeout": LONGEST_CALL_SECONDS * 1000,
        });
        // Joined by `=`, a flag that takes a list does not swallow what follows it.
        let mut arguments = vec![
            format!("--settings={settings}"),
            format!("--mcp-config={}", json!({"mcpServers": {"seatmux": server}})),
        ];
        if !launch.verbs.is_empty() {
            let commands = launch.verbs.iter().map(|verb| format!("Bash(seatmux {verb}:*)"));
            let allowed: Vec<_> = commands.chain(launch.tools().map(|tool| format!("mcp__seatmux__{tool}"))).collect();
            arguments.push(format!("--allowedTools={}", allowed.join(",")));
        }
        if !launch.instructions.is_empty() {
            arguments.push(format!("--append-system-prompt={}", launch.instructions));
        }
        arguments.extend(typed);
        Ok(Invocation { argv: arguments, env: Vec::new() })
    }

    fn event(&self, name: &str, payload: &Value) -> Option<HookEvent> {
        match name {
            "UserPromptSubmit" if text(&payload["prompt"]).starts_with("<task-notification>") => {
                Some(HookEvent::Progress)
            }
            // It stops again, with the real reply, once its sub-agents have reported.
            "Stop" if payload["background_tasks"].as_array()?.iter().any(|task| task["type"] == "subagent") => {
                Some(HookEvent::Progress)
            }
            _ => None,
        }
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"usage\":"));
        static COMPACTED: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"postTokens\":"));
        USAGE.find(line).or_else(|| COMPACTED.find(line))?;
        let record: Record = serde_json::from_slice(line).ok()?;
        if let Some(compacted) = record.compact_metadata {
            return Some(Entry { fill: Fill { used: compacted.post_tokens, window: None }, ..Entry::default() });
        }
        let message = record.message.or(record.attachment.and_then(|attachment| attachment.came))?;
        let Message { id, request_id, model, usage, content } = message;
        if model.as_deref() == Some("<synthetic>") {
            return None;
        }
        let used = Used {
            id: id.or(request_id)?,
            model,
            at: record.timestamp,
            tokens: Tokens {
                input: usage.input_tokens,
                output: usage.output_tokens,
                cache_read: usage.cache_read_input_tokens.unwrap_or(0),
                cache_write: usage.cache_creation_input_tokens.unwrap_or(0),
            },
            cached_for_an_hour: usage.cache_creation.map_or(0, |cache| cache.ephemeral_1h_input_tokens),
        };
        Some(Entry { used: Some(used), reply: content.and_then(reply), ..Entry::default() })
    }

    fn neighbours(&self, transcript: &Path) -> Vec<PathBuf> {
        let mut found = Vec::new();
        let mut unseen = children(&transcript.with_extension("").join("subagents"));
        while let Some(path) = unseen.pop() {
            if path.extension().is_some_and(|extension| extension == "jsonl" || extension == "record") {
                found.push(path);
            } else if !path.is_symlink() {
                unseen.extend(children(&path));
            }
        }
        found
    }

    fn sub_agent<'a>(&self, stem: &'a str) -> Option<&'a str> {
        stem.strip_prefix("agent-")
    }
}

/// Parts the person's `--settings` from their other arguments. Claude Code heeds only the last, so ours joins theirs.
fn take_settings(launch: &Launch) -> Result<(Value, Vec<String>)> {
    let (mut given, mut rest) = (None, Vec::new());
    let mut typed = launch.typed.iter();
    while let Some(argument) = typed.next() {
        match argument.strip_prefix("--settings=") {
            Some(value) => given = Some(value),
            None if argument == "--settings" && typed.len() > 0 => given = typed.next().map(String::as_str),
            None => rest.push(argument.clone()),
        }
    }
    let json = match given.unwrap_or("{}") {
        inline if inline.trim_start().starts_with('{') => inline.to_owned(),
        file => {
            let folder = Path::new(launch.env.get("PWD").map_or("", String::as_str));
            fs::read_to_string(folder.join(file)).cannot(format_args!("read the settings in {file}"))?
        }
    };
    Ok((serde_json::from_str(json.trim_start_matches('\u{feff}')).cannot("read --settings")?, rest))
}

fn with_hooks(mut settings: Value, command: &str) -> Option<Value> {
    let hooks = settings.as_object_mut()?.entry("hooks").or_insert(json!({})).as_object_mut()?;
    for event in EVENTS {
        let groups = hooks.entry(event).or_insert(json!([])).as_array_mut()?;
        groups.push(json!({"hooks": [{"type": "command", "command": command}]}));
    }
    Some(settings)
}

fn reply(content: &RawValue) -> Option<String> {
    #[derive(Deserialize)]
    struct Block {
        text: Option<String>,
    }
    serde_json::from_str::<Vec<Block>>(content.get()).ok()?.into_iter().rev().find_map(|block| block.text)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    compact_metadata: Option<Compacted>,
    timestamp: Option<String>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compacted {
    post_tokens: Option<u64>,
}

/// A request outside any turn, such as a compaction.
#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(borrow)]
    came: Option<Message<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<String>,
    request_id: Option<String>,
    model: Option<String>,
    usage: Usage,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
}

#[derive(Deserialize)]
struct CacheCreation {
    #[serde(default)]
    ephemeral_1h_input_tokens: u64,
}
