//! pi: our extension for one launch, and its session files.

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::transcript::{Entry, Used};
use super::{Dialect, Invocation, Launch, plugin};
use crate::model::{Result, Tokens};

pub struct Pi;

impl Dialect for Pi {
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation> {
        let extension = plugin::install(launch, "pi.mjs", include_str!("../../assets/agents/plugins/pi.mjs"))?;
        let ours = ["--extension".to_owned(), extension.to_string_lossy().into_owned()];
        Ok(plugin::invocation(launch, agent, ours.into_iter().chain(launch.typed.iter().cloned()).collect()))
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        memmem::find(line, b"\"usage\":")?;
        let Record { id, timestamp, message, outside } = serde_json::from_slice(line).ok()?;
        let Message { role, model, usage, content } = message.unwrap_or(outside);
        let Usage { input, output, cache_read, cache_write, cache_write_1h } = usage?;
        let tokens = Tokens { input, output, cache_read, cache_write };
        // An id is eight digits, and unique only in its file. A fork copies it with its time.
        let id = format!("pi-{id}-{timestamp}");
        let used = Used { id, model, at: Some(timestamp), tokens, cached_for_an_hour: cache_write_1h };
        let blocks = content.as_array().filter(|_| role == "assistant").into_iter().flatten();
        let reply = blocks.filter_map(|block| block["text"].as_str()).next_back().map(str::to_owned);
        Some(Entry { used: (tokens.total() > 0).then_some(used), reply, ..Entry::default() })
    }
}

#[derive(Deserialize)]
struct Record {
    id: String,
    timestamp: String,
    message: Option<Message>,
    /// A request outside any turn, such as a compaction.
    #[serde(flatten)]
    outside: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    model: Option<String>,
    usage: Option<Usage>,
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    cache_write_1h: u64,
}
