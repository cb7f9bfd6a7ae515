//! The processes that stand between the server and a seat in a sandbox.

mod porter;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use crate::engine::PORTER_ARGUMENT;
use crate::model::{Context, Result};

pub fn is_entry(word: &str) -> bool {
    word == PORTER_ARGUMENT
}

/// Returns the process's exit status.
pub fn run(_entry: &str, words: &[String]) -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start")?;
    let outcome = tokio::task::LocalSet::new().block_on(&runtime, porter::run(words));
    runtime.shutdown_background();
    outcome
}

/// As a shell gives it.
fn exit_status(status: ExitStatus) -> u8 {
    status.code().unwrap_or(128 + status.signal().unwrap_or_default()) as u8
}
