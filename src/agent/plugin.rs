//! The script that pi or opencode loads for one launch, and what it is told.

use std::path::PathBuf;

use serde_json::json;

use super::{Invocation, Launch};
use crate::model::{Permissions, Result};

const BRIDGE: &str = include_str!("../../assets/agents/plugins/bridge.mjs");

/// Writes the script and what it imports, and returns its path.
pub fn install(launch: &Launch, name: &str, script: &str) -> Result<PathBuf> {
    launch.put("bridge.mjs", BRIDGE)?;
    launch.put(name, script)
}

/// The arguments, with the variable that bridge.mjs reads.
pub fn invocation(launch: &Launch, agent: &str, argv: Vec<String>) -> Invocation {
    let told = json!({
        "seatmux": launch.seatmux.to_string_lossy(),
        "agent": agent,
        "instructions": launch.instructions,
        "verbs": launch.verbs,
        "edits": launch.permissions != Permissions::Ask,
        "model": launch.model,
        "effort": launch.effort,
        "resume": launch.resume,
        "transcripts": launch.support.join("transcripts").to_string_lossy(),
    });
    Invocation { argv, env: vec![("SEATMUX_LAUNCH".into(), told.to_string())] }
}
