//! Gemini CLI: the extension that `seatmux setup` adds, its policy for one launch, its hook events and its chats.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml::toml;

use super::hook::{failed, text};
use super::transcript::{Entry, Used, children};
use super::{Dialect, Invocation, Launch, Setup};
use crate::model::{Fill, HookEvent, Result, Tokens};

const EXTENSION: &[(&str, &str)] = &[
    ("gemini-extension.json", include_str!("../../assets/agents/gemini/gemini-extension.json")),
    ("hooks/hooks.json", include_str!("../../assets/agents/gemini/hooks/hooks.json")),
    ("hook.sh", include_str!("../../assets/agents/gemini/hook.sh")),
];
/// Gemini CLI reckons with this context window for every Gemini model.
const WINDOW: u64 = 1 << 20;
/// How far from the end of a chat its last reply is looked for, in bytes.
const TAIL: u64 = 512 << 10;
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/gemini-cli", "/Library/Application Support/GeminiCli"];

pub struct Gemini;

impl Dialect for Gemini {
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation> {
        let role = json!({"hookSpecificOutput": {"additionalContext": launch.instructions}});
        let env = [("SEATMUX_GEMINI_HOOK", launch.hook_command(agent)?), ("SEATMUX_GEMINI_ROLE", role.to_string())];
        let policies = policies(launch)?.into_iter().map(|path| format!("--policy={}", path.display()));
        Ok(Invocation {
            argv: launch.typed.iter().cloned().chain(policies).collect(),
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
        })
    }

    fn setup(&self, env: &BTreeMap<String, String>) -> Option<Setup> {
        Some(Setup { folder: home(env)?.join("extensions/seatmux"), files: EXTENSION })
    }

    fn event(&self, name: &str, payload: &Value) -> Option<HookEvent> {
        let details = &payload["details"];
        Some(match name {
            "BeforeAgent" => HookEvent::Prompted { text: text(&payload["prompt"]) },
            "Notification" if payload["notification_type"] == "ToolPermission" => HookEvent::Asked {
                request: details["command"].as_str().map_or_else(|| text(&details["title"]), str::to_owned),
            },
            "AfterAgent" if payload["prompt_response"] == "[no response text]" => {
                failed("its turn ended with no reply".into())
            }
            // The hook's own text has parts of the reply twice.
            "AfterAgent" => HookEvent::Stopped {
                reply: last_reply(&text(&payload["transcript_path"]))
                    .unwrap_or_else(|| text(&payload["prompt_response"])),
            },
            _ => return None,
        })
    }

    /// At the start of a resume it names a file that it never writes.
    fn names_conversation(&self, payload: &Value) -> bool {
        payload["source"] != "resume"
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        memmem::find(line, b"\"type\":\"gemini\"")?;
        let Record { id, timestamp, model, tokens, content } = serde_json::from_slice(line).ok()?;
        let used = tokens.map(|usage| Used { id, model, at: timestamp, tokens: usage.into(), cached_for_an_hour: 0 });
        let reply = content.as_str().filter(|reply| !reply.is_empty()).map(str::to_owned);
        Some(Entry { used, reply, fill: Fill { used: None, window: Some(WINDOW) }, ..Entry::default() })
    }

    /// A chat's name ends with the start of its id, and its sub-agents' are in a folder named after the whole id.
    fn neighbours(&self, transcript: &Path) -> Vec<PathBuf> {
        let stem = transcript.file_stem().unwrap_or_default().to_string_lossy();
        let start = stem.rsplit('-').next().unwrap_or_default();
        let is_own =
            |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start));
        transcript.parent().into_iter().flat_map(children).filter(is_own).flat_map(|own| children(&own)).collect()
    }
}

fn home(env: &BTreeMap<String, String>) -> Option<PathBuf> {
    Some(Path::new(env.get("GEMINI_CLI_HOME").or(env.get("HOME"))?).join(".gemini"))
}

/// A policy that allows the role's verbs. The flag replaces the user's policies, so their folder is named again. If
/// their settings name other policies, there is no flag, and Gemini asks about the verbs too.
fn policies(launch: &Launch) -> Result<Vec<PathBuf>> {
    let Some(home) = home(&launch.env) else { return Ok(Vec::new()) };
    let project = launch.env.get("PWD").map(|folder| Path::new(folder).join(".gemini"));
    let folders = SYSTEM_FOLDERS.map(PathBuf::from).into_iter().chain([home.clone()]).chain(project);
    let usual = folders.flat_map(|folder| ["settings.json", "system-defaults.json"].map(|name| folder.join(name)));
    let moved = ["GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"];
    let mut settings = usual.chain(moved.into_iter().filter_map(|name| launch.env.get(name)).map(PathBuf::from));
    let names_others = |file| fs::read_to_string(file).is_ok_and(|text| text.contains("\"policyPaths\""));
    let typed_others = launch.typed.iter().any(|argument| argument.starts_with("--policy"));
    if launch.verbs.is_empty() || typed_others || settings.any(names_others) {
        return Ok(Vec::new());
    }
    let commands: Vec<_> = launch.verbs.iter().map(|verb| format!("seatmux {verb}")).collect();
    let policy = toml! {
        [[rule]]
        toolName = "run_shell_command"
        commandPrefix = commands
        decision = "allow"
        priority = 0
    };
    let (policy, digest) = (policy.to_string(), Sha256::digest(launch.verbs.join(",")));
    let name = format!("gemini-{:08x}.toml", u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]));
    Ok(vec![home.join("policies"), launch.put(&name, &policy)?])
}

fn last_reply(transcript: &str) -> Option<String> {
    let (mut file, mut tail) = (File::open(transcript).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL))).ok()?;
    file.take(TAIL).read_to_end(&mut tail).ok()?;
    tail.rsplit(|&byte| byte == b'\n').find_map(|line| Gemini.entry(line))?.reply
}

#[derive(Deserialize)]
struct Record {
    id: String,
    timestamp: Option<String>,
    model: Option<String>,
    tokens: Option<Usage>,
    #[serde(default)]
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: u64,
    output: u64,
    cached: u64,
    thoughts: u64,
    tool: u64,
}

impl From<Usage> for Tokens {
    /// Gemini counts what was read from the cache as input too, and its thoughts apart from its output.
    fn from(Usage { input, output, cached, thoughts, tool }: Usage) -> Self {
        let (input, output) = (input.saturating_sub(cached).saturating_add(tool), output.saturating_add(thoughts));
        Self { input, output, cache_read: cached, cache_write: 0 }
    }
}
