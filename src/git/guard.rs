//! Keeping git from running a confined lane's code as the person.
//!
//! A checkout can hold hooks, and repos of its own with their config. So git runs in the lane's sandbox whenever it
//! works on the lane's files, and with no hooks anywhere else.

use std::path::PathBuf;
use std::rc::Rc;

use super::Git;
use crate::sandbox;

const HARMLESS: [&str; 3] = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "submodule.recurse=false"];
/// They need the person's credentials, and read none of the checkout's files.
const OVER_THE_NETWORK: [&str; 3] = ["fetch", "ls-remote", "push"];

pub(super) struct Guard {
    wrapper: Vec<String>,
    checkouts: Vec<PathBuf>,
}

impl Git {
    pub fn guarded(self, wrapper: Vec<String>, checkouts: Vec<PathBuf>) -> Self {
        Self { guard: Some(Rc::new(Guard { wrapper, checkouts })), ..self }
    }

    pub(super) fn program(&self, args: &[&str]) -> tokio::process::Command {
        let Some(Guard { wrapper, checkouts }) = self.guard.as_deref() else { return sandbox::command(&[], "git") };
        let is_inside = !wrapper.is_empty() && checkouts.contains(&self.folder) && !OVER_THE_NETWORK.contains(&args[0]);
        let mut git = sandbox::command(if is_inside { wrapper } else { &[] }, "git");
        if is_inside {
            git.current_dir(&self.folder);
        } else {
            git.args(HARMLESS.iter().flat_map(|setting| ["-c", setting]));
            git.args(["-c", "fetch.recurseSubmodules=no", "-c", "push.recurseSubmodules=no"]);
        }
        git
    }
}
