//! How much of a subscription is used. Codex records that in its transcript; Claude Code tells only its status line.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Launch;
use crate::model::{Limit, Time};

fn limit(minutes: u64, percent: &Value, resets: &Value) -> Option<Limit> {
    let resets = resets.as_i64().map(|seconds| Time(seconds.saturating_mul(1000)));
    Some(Limit { minutes, used_percent: percent.as_f64()?, resets })
}

/// A limit with another id is that of one model, not of the account.
pub(super) fn in_rollout(limits: &Value) -> Vec<Limit> {
    let read =
        |window: &Value| limit(window["window_minutes"].as_u64()?, &window["used_percent"], &window["resets_at"]);
    let is_general = limits["limit_id"].as_str().is_none_or(|id| id == "codex");
    ["primary", "secondary"].iter().filter(|_| is_general).filter_map(|name| read(&limits[name])).collect()
}

pub fn limits_in_status_line(payload: &Value) -> Vec<Limit> {
    let windows = [("five_hour", 5 * 60), ("seven_day", 7 * 24 * 60)];
    let windows = windows.into_iter().map(|(name, minutes)| (&payload["rate_limits"][name], minutes));
    windows.filter_map(|(window, minutes)| limit(minutes, &window["used_percentage"], &window["resets_at"])).collect()
}

/// Has the user's own status line, if they have one, show its input to us first. What it prints is unchanged.
pub(super) fn overhear_status_line(settings: &mut Value, launch: &Launch) -> Option<()> {
    let reads_other_files = launch.typed.iter().any(|argument| argument.starts_with("--setting-sources"));
    let mut line = settings.get("statusLine").cloned().or_else(|| own_status_line(launch))?;
    let own = line["command"].as_str().filter(|_| !reads_other_files)?;
    let seatmux = shlex::try_quote(launch.seatmux.to_str()?).ok()?;
    let input = "printf '%s\\n' \"$seatmux_input\"";
    line["command"] = json!(format!("seatmux_input=$(cat); {input} | {seatmux} status-line; {input} | {{\n{own}\n}}"));
    settings.as_object_mut().map(|settings| drop(settings.insert("statusLine".into(), line)))
}

/// Only the user's own file is followed: a project's status line is for Claude Code to trust, and outranks theirs.
fn own_status_line(launch: &Launch) -> Option<Value> {
    let in_file = |file: PathBuf| {
        let settings: Value =
            serde_json::from_str(fs::read_to_string(file).ok()?.trim_start_matches('\u{feff}')).ok()?;
        settings.get("statusLine").cloned()
    };
    let home = launch.env.get("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let own = home.or_else(|| Some(Path::new(launch.env.get("HOME")?).join(".claude")))?.join("settings.json");
    let folders = Path::new(launch.env.get("PWD")?).ancestors().map(|folder| folder.join(".claude"));
    let mut projects =
        folders.flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)));
    if projects.any(|file| file != own && in_file(file).is_some()) { None } else { in_file(own) }
}
