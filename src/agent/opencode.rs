//! opencode: our plugin for one launch, and the transcripts that the plugin writes.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::transcript::{Entry, Used, children};
use super::{Dialect, Invocation, Launch, plugin};
use crate::model::{Context, ErrorKind, Result, Tokens};

/// Config that opencode adds to the user's files.
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

pub struct Opencode;

impl Dialect for Opencode {
    fn invocation(&self, launch: &Launch, agent: &str) -> Result<Invocation> {
        let script = include_str!("../../assets/agents/plugins/opencode.mjs");
        let path = plugin::install(launch, "opencode.mjs", script)?;
        let own = launch.env.get(CONFIG_VARIABLE).filter(|own| !own.trim().is_empty()).map_or("{}", String::as_str);
        let config = with_plugin(serde_json::from_str(own).cannot(format_args!("read {CONFIG_VARIABLE}"))?, &path);
        let wrong =
            || ErrorKind::Invalid.because(format!("{CONFIG_VARIABLE} must be an object, with a list of plugins"));
        let mut invocation = plugin::invocation(launch, agent, launch.typed.clone());
        invocation.env.push((CONFIG_VARIABLE.into(), config.ok_or_else(wrong)?.to_string()));
        Ok(invocation)
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        let Record { id, model, at, tokens, role, content } = serde_json::from_slice(line).ok()?;
        let used =
            id.zip(tokens).map(|(id, usage)| Used { id, model, at, tokens: usage.into(), cached_for_an_hour: 0 });
        Some(Entry { used, reply: content.filter(|_| role.as_deref() == Some("assistant")), ..Entry::default() })
    }

    fn neighbours(&self, transcript: &Path) -> Vec<PathBuf> {
        children(&transcript.with_extension(""))
    }
}

/// A seat that opencode spawns inherits the variable, with our plugin in it already.
fn with_plugin(mut config: Value, path: &Path) -> Option<Value> {
    let plugins = config.as_object_mut()?.entry("plugin").or_insert(json!([])).as_array_mut()?;
    let ours = json!(path.to_string_lossy());
    if !plugins.contains(&ours) {
        plugins.push(ours);
    }
    Some(config)
}

#[derive(Deserialize)]
struct Record {
    id: Option<String>,
    model: Option<String>,
    at: Option<String>,
    tokens: Option<Usage>,
    role: Option<String>,
    content: Option<String>,
}

#[derive(Deserialize)]
struct Usage {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Deserialize)]
struct Cache {
    read: u64,
    write: u64,
}

impl From<Usage> for Tokens {
    fn from(Usage { input, output, reasoning, cache }: Usage) -> Self {
        Self { input, output: output.saturating_add(reasoning), cache_read: cache.read, cache_write: cache.write }
    }
}
