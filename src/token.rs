//! Where a token comes from. The config names its source, and never holds it.

use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;

use crate::model::{Context, ErrorKind, Result};
use crate::wire::Env;

/// A password manager may wait to be unlocked.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"write { variable = "NAME" } or { command = "…" } here"#)]
pub enum Token {
    Variable { variable: String },
    Command { command: String },
}

impl Token {
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Variable { variable } => Some(variable),
            Self::Command { .. } => None,
        }
    }

    /// No error quotes what the source holds or prints.
    pub async fn read(&self, env: &Env) -> Result<String> {
        let (source, text) = match self {
            Self::Variable { variable } => (format!("${variable}"), env.get(variable).cloned().unwrap_or_default()),
            Self::Command { command } => (format!("`{command}`"), printed(command, env).await?),
        };
        match text.trim_start_matches('\u{feff}').trim().lines().next().map(str::trim) {
            Some(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(token.into()),
            Some(_) => Err(ErrorKind::Invalid.because(format!("{source} gives more than a token"))),
            None => Err(ErrorKind::NotFound
                .because(format!("{source} gives no token"))
                .hint("a variable must be set in the terminal from which you attach")),
        }
    }
}

async fn printed(command: &str, env: &Env) -> Result<String> {
    let action = format!("get a token from `{command}`");
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", command]).env_clear().envs(env).stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, shell.output()).await.cannot(&action)?.cannot(&action)?;
    if output.status.success() {
        String::from_utf8(output.stdout).cannot(action)
    } else {
        Err(output.status).cannot(action)
    }
}
