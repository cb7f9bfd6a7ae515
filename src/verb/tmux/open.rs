//! The commands of tmux that start a program. Each is a `spawn`.

use std::path::Path;

use serde_json::json;

use super::panes::{self, Pane};
use super::words::Words;
use crate::model::*;
use crate::verb::{Call, admit, find, spawn};

/// What Claude Code runs in a teammate's pane until the teammate replaces it.
const PLACEHOLDER: &str = "cat";
const SHELL: &str = "/bin/sh";

pub async fn new_session(call: &Call, words: &Words) -> Result<String> {
    let name = words.get('s');
    if let Some(taken) = name.filter(|name| panes::all(call).iter().any(|pane| pane.place.session == *name)) {
        return Err(ErrorKind::Refused.because(format!("duplicate session: {taken}")));
    }
    open(call, words, name, |own| Place {
        session: name.map_or(own.session, String::from),
        window: Window { name: words.get('n').map_or(own.window.name, String::from), ..own.window },
        ..own
    })
    .await
}

pub async fn new_window(call: &Call, words: &Words) -> Result<String> {
    let target = words.get('t').map(|target| target.split_once(':').unwrap_or((target, "")));
    let session = panes::find(call, target.map(|(session, _)| session))?.place.session;
    let taken = panes::all(call).into_iter().filter(|pane| pane.place.session == session);
    let taken: Vec<_> = taken.map(|pane| pane.place.window.index).collect();
    let index = match target.and_then(|(_, index)| index.parse().ok()) {
        Some(index) if taken.contains(&index) => {
            return Err(ErrorKind::Refused.because(format!("index {index} in use")));
        }
        wanted => wanted.or_else(|| (0..).find(|index| !taken.contains(index))).unwrap_or_default(),
    };
    open(call, words, words.get('n'), |own| Place {
        session,
        window: Window { index, name: words.get('n').map_or(own.window.name, String::from), ..own.window },
        ..own
    })
    .await
}

pub async fn split_window(call: &Call, words: &Words) -> Result<String> {
    let beside = panes::find(call, words.get('t'))?.place;
    open(call, words, None, |own| Place { pane: own.pane, ..beside }).await
}

/// The old program ends only once the new one is allowed and has started.
pub async fn respawn_pane(call: &Call, words: &Words) -> Result<String> {
    let Pane { seat, place, .. } = panes::find(call, words.get('t'))?;
    call.engine.model().check_directs(call.actor, &seat)?;
    if seat.exit.is_none() && !words.has('k') {
        return Err(ErrorKind::Refused.because(format!("pane %{} is still active", place.pane)).hint("add -k"));
    }
    if words.rest.is_empty() {
        return Err(ErrorKind::Usage.because("seatmux's `respawn-pane` needs the command"));
    }
    // An agent names itself as it starts, so the new seat needs the name first.
    let aside = call.engine.model().free_seat_name(seat.workspace, "respawned");
    call.engine.change(|model| model.tie(seat.id, |old| old.name = aside));
    let opened = open(call, words, Some(&seat.name), |_| place).await;
    call.engine.change(|model| match opened {
        Ok(_) => model.close(seat.id, Ending::Everything),
        Err(_) => model.tie(seat.id, |old| old.name = seat.name.clone()),
    });
    opened
}

async fn open(call: &Call, words: &Words, name: Option<&str>, place: impl FnOnce(Place) -> Place) -> Result<String> {
    let mut caller = call.caller.clone();
    let set: Vec<_> = words.all('e').filter_map(|pair| pair.split_once('=')).collect();
    if !set.is_empty() {
        // A variable can make even a shell run a command.
        call.approve(&format!("set for a new pane: {}", words.all('e').collect::<Vec<_>>().join(" "))).await?;
    }
    caller.origin.env.extend(set.into_iter().map(|(name, value)| (name.into(), value.into())));
    let teammate = team_member(call, &argv(&words.rest));
    let (cwd, command) = teammate.clone().unwrap_or_else(|| (words.get('c').map(String::from), argv(&words.rest)));
    let (workspace, stem) = (call.open_home()?, name.map(slug).filter(|stem| !stem.is_empty()));
    let args = json!({
        "name": stem.map(|stem| call.engine.model().free_seat_name(workspace, &stem)),
        "cwd": cwd,
        "command": command,
        "role": teammate.as_ref().map(|_| Role::Builder),
        "size": words.get('x').zip(words.get('y')).map(|(cols, rows)| format!("{cols}x{rows}")),
    });
    let spawning = admit(&call.engine, find("spawn")?, serde_json::from_value(args).unwrap_or_default(), caller)?;
    let mut id = 0;
    spawn::seat(&spawning, teammate.is_some(), |seat| id = seat.ties.place.insert(place(seat.place())).pane).await?;
    let format = words.get('F').unwrap_or("#{session_name}:#{window_index}.#{pane_index}");
    match words.has('P') {
        true => Ok(panes::find(call, Some(&format!("%{id}")))?.describe(call, format)),
        false => Ok(String::new()),
    }
}

/// As in tmux, one word is a line for the shell, and several are a program and its arguments.
fn argv(words: &[String]) -> Vec<String> {
    match words {
        [line] => vec![SHELL.into(), "-c".into(), line.clone()],
        _ => words.to_vec(),
    }
}

/// The folder and arguments of a teammate, if the person let the caller lead a team and the command is no more than
/// `cd FOLDER && exec env VARIABLES… AGENT --agent-id …`, with the caller's own agent. No shell ever sees that line.
fn team_member(call: &Call, command: &[String]) -> Option<(Option<String>, Vec<String>)> {
    let (model, origin, settings) = (call.engine.model(), &call.caller.origin, call.engine.settings());
    let lead = model.seats.get(call.actor.seat()?).filter(|lead| lead.ties.leads_a_team)?;
    let words = match command {
        [shell, flag, line] if shell == SHELL && flag == "-c" => shlex::split(line)?,
        _ => return None,
    };
    if words == [PLACEHOLDER] {
        return Some((None, words));
    }
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let ["cd", folder, "&&", "exec", "env", rest @ ..] = &words[..] else { return None };
    let variables: Vec<_> = rest.iter().map_while(|word| word.split_once('=')).collect();
    let (program, flags) = rest[variables.len()..].split_first()?;
    let real = |program| which::which_in(program, origin.env.get("PATH"), &origin.cwd).ok()?.canonicalize().ok();
    let is_passed_on = |&(name, value): &(&str, &str)| {
        name == "CLAUDECODE" || value.is_empty() || origin.env.get(name).is_some_and(|own| own == value)
    };
    let skips_checks = |flag: &&str| flag.contains("skip-permissions") || flag.contains("bypassPermissions");
    let is_teammate = real(*program)? == real(settings.agents.get(&lead.agent.as_ref()?.name).ok()?.program())?
        && Path::new(folder).is_absolute()
        && variables.iter().all(is_passed_on)
        && flags.first() == Some(&"--agent-id")
        && !flags.iter().any(skips_checks);
    is_teammate.then(|| (Some(folder.to_string()), words[4..].iter().map(|word| word.to_string()).collect()))
}
