//! The processes that stand between the server and a seat in a sandbox or on another machine.
//!
//! ```text
//! server ── porter ── sandbox ── agent
//! server ── relay ── ssh ── visit ── holder ── agent
//! ```

mod errand;
mod holder;
mod message;
mod porter;
mod relay;
mod seating;
mod spool;
mod transcripts;
mod visit;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::engine::{PORTER_ARGUMENT, RELAY_ARGUMENT};
use crate::host::FAR_ARGUMENT;
use crate::model::{Context, Result};

const HOLDER_ARGUMENT: &str = "--holder";

pub fn is_entry(word: &str) -> bool {
    [PORTER_ARGUMENT, RELAY_ARGUMENT, FAR_ARGUMENT, HOLDER_ARGUMENT].contains(&word)
}

/// Returns the process's exit status.
pub fn run(entry: &str, words: &[String]) -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start")?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, async {
        match entry {
            PORTER_ARGUMENT => porter::run(words).await,
            RELAY_ARGUMENT => relay::run(words).await,
            HOLDER_ARGUMENT => holder::run(words).await,
            _ => Ok(visit::run(words).await),
        }
    });
    runtime.shutdown_background();
    outcome
}

/// As a shell gives it.
fn exit_status(status: ExitStatus) -> u8 {
    status.code().unwrap_or(128 + status.signal().unwrap_or_default()) as u8
}
