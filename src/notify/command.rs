//! The user's own command. It gets the message in variables, so no shell ever reads an agent's words as code.

use std::process::Stdio;
use std::time::Duration;

use super::Message;
use crate::model::{Context, Result};
use crate::wire::Env;

const PATIENCE: Duration = Duration::from_secs(30);

pub async fn run(command: &str, message: &Message, env: &Env) -> Result<()> {
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", command]).env_clear().envs(env).kill_on_drop(true);
    shell.env("SEATMUX_TITLE", &message.title).env("SEATMUX_TEXT", &message.text);
    shell.env("SEATMUX_OPTIONS", message.options.join("\n"));
    shell.envs(message.about.as_ref().map(|(item, _)| ("SEATMUX_ITEM", item.to_string())));
    shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let action = "run the command that notifies";
    let status = tokio::time::timeout(PATIENCE, shell.status()).await.cannot(action)?.cannot(action)?;
    if status.success() { Ok(()) } else { Err(status).cannot(action) }
}
