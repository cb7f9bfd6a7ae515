//! The command in which a project wraps all that its lanes run.

use crate::model::{Charter, Rules};

/// As the first word of a project's `sandbox`, it names the recipe that is built in.
const BUBBLEWRAP: &str = "bubblewrap";
const RECIPE: &str = include_str!("../assets/sandbox/bubblewrap.sh");

/// The seat's agent, by its name.
pub const AGENT_VARIABLE: &str = "SEATMUX_AGENT";
/// The folder of files that an agent loads at launch. Its `transcripts` are written from inside.
pub const SUPPORT_VARIABLE: &str = "SEATMUX_SUPPORT";

/// The words that go before a command. Without a sandbox there are none.
pub fn wrapper(charter: &Charter) -> Vec<String> {
    let Some((program, options)) = charter.rules.sandbox.split_first() else { return Vec::new() };
    let options = options.iter().map(String::as_str);
    if program == BUBBLEWRAP {
        // In privileged mode, bash reads no startup file.
        return ["bash", "-pc", RECIPE, BUBBLEWRAP]
            .into_iter()
            .chain(options)
            .chain(["--"])
            .map(String::from)
            .collect();
    }
    // A script in the repo is the person's copy, and never the one that the lane can edit.
    let program =
        if program.contains('/') { charter.repo.join(program).display().to_string() } else { program.clone() };
    std::iter::once(program).chain(options.map(String::from)).collect()
}

/// The program without which there can be no sandbox.
pub fn needs(rules: &Rules) -> Option<&str> {
    rules.sandbox.first().map(|program| if program == BUBBLEWRAP { "bwrap" } else { program })
}

pub fn command(wrapper: &[String], program: &str) -> tokio::process::Command {
    let mut words = wrapper.iter().map(String::as_str).chain([program]);
    let mut command = tokio::process::Command::new(words.next().unwrap_or(program));
    command.args(words);
    command
}
