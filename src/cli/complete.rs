//! Completions for bash, zsh and fish. The shell asks this binary each time, so names of seats and tasks are live.

use clap::Arg;
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use serde_json::Value;

use crate::config::Settings;
use crate::config::layout::LAYOUTS;
use crate::keeper;
use crate::model::{Context, Error, Result};
use crate::paths::Paths;
use crate::verb::{Kind, Param};
use crate::wire::{Arguments, Request};

const VARIABLE: &str = "SEATMUX_COMPLETE";

/// If a shell is asking, this answers and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(|| super::parse::whole_command().no_binary_name(false)).var(VARIABLE).complete();
}

pub fn script(shell: &str) -> Result<String> {
    let (shells, mut script) = (Shells::builtins(), Vec::new());
    let completer = shells.completer(shell).ok_or_else(|| Error::unknown("shell", shell, shells.names()))?;
    completer.write_registration(VARIABLE, "seatmux", "seatmux", "seatmux", &mut script).cannot("write the script")?;
    Ok(String::from_utf8_lossy(&script).trim().into())
}

pub fn with_candidates(arg: Arg, param: &Param) -> Arg {
    let kind = param.kind;
    match kind {
        Kind::Path => arg.value_hint(clap::ValueHint::AnyPath),
        _ => arg.add(ArgValueCandidates::new(move || names(kind).into_iter().map(CompletionCandidate::new).collect())),
    }
}

fn names(kind: Kind) -> Vec<String> {
    let of_agents = |names: fn(&crate::agent::Agent) -> Vec<String>| {
        let settings = Paths::find().and_then(|paths| Settings::load(&paths.config_file()));
        settings.iter().flat_map(|settings| settings.agents.iter()).flat_map(names).collect()
    };
    let names: Vec<String> = match kind {
        Kind::Choice(choices) => return choices.iter().map(|&choice| choice.into()).collect(),
        Kind::Seat => listed("list", "name"),
        Kind::Workspace => listed("list", "workspace"),
        Kind::Task => listed("task list", "task"),
        Kind::InboxItem => listed("inbox", "id"),
        Kind::Message => listed("queue list", "id"),
        Kind::Guest => listed("share list", "name"),
        Kind::Layout => Paths::find().map(|paths| LAYOUTS.names(&paths.config)).unwrap_or_default(),
        Kind::Agent => of_agents(|agent| vec![agent.name.clone()]),
        Kind::Model => of_agents(|agent| agent.models.clone()),
        Kind::Effort => of_agents(|agent| agent.efforts.clone()),
        _ => Vec::new(),
    };
    names.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// One field of each entry that a verb lists. A press of Tab starts no server.
fn listed(verb: &str, field: &str) -> Vec<String> {
    let request = Request { json: true, ..Request::new(verb, Arguments::new()) };
    let reply = keeper::connect().ok().flatten().and_then(|link| super::exchange(link, &request).ok());
    let entries: Vec<Value> = reply.and_then(|reply| serde_json::from_str(&reply.text).ok()).unwrap_or_default();
    entries.iter().map(|entry| entry[field].as_str().map_or_else(|| entry[field].to_string(), String::from)).collect()
}
