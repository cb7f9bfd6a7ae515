//! `tmux`: the commands of tmux that agents' scripts use. What they change, they change through the other verbs.

mod open;
mod panes;
mod words;

use serde_json::{Value, json};

use self::panes::Pane;
use self::words::Words;
use super::*;
use crate::model::*;
use crate::term::Position;

/// It is not allowed in advance, so an agent's own checks treat it as they would the real tmux.
pub const VERBS: &[Verb] =
    &[Verb::server("tmux", "Run a command of tmux, with seats for panes", Who::Anyone, |call| Box::pin(tmux(call)))
        .with(&[Param::trailing("words", "The command, as tmux takes it")])
        .unoffered()];

/// The version of tmux whose commands these follow.
const VERSION: &str = "3.6";

/// Each command, its short name, and its options.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("new-session", "new", "dPc:e:F:n:s:x:y:"),
    ("new-window", "neww", "dPc:e:F:n:t:"),
    ("split-window", "splitw", "bdfhvPc:e:F:l:p:t:"),
    ("respawn-pane", "respawnp", "kc:e:t:"),
    ("send-keys", "send", "lt:"),
    ("capture-pane", "capturep", "pJE:S:t:"),
    ("wait-for", "wait", "S"),
    ("list-panes", "lsp", "asF:t:"),
    ("has-session", "has", "t:"),
    ("display-message", "display", "pt:"),
    ("kill-pane", "killp", "t:"),
    ("kill-window", "killw", "t:"),
    ("kill-session", "kill-session", "t:"),
    ("select-pane", "selectp", "P:T:t:"),
    // The look and the layout are the person's, so these change nothing.
    ("select-layout", "selectl", "t:"),
    ("resize-pane", "resizep", "t:x:y:"),
    ("set-option", "set", "agpqsuwt:"),
    ("show-options", "show", "Agpqsvwt:"),
];

async fn tmux(call: Call) -> Result<Reply> {
    // There is one server, whichever socket is named.
    let general = Words::parse("tmux", "2uVf:L:S:", &call.args.list("words"))?;
    let mut printed = Vec::from_iter(general.has('V').then(|| format!("tmux {VERSION}")));
    if general.rest.is_empty() && printed.is_empty() {
        return Err(ErrorKind::Usage.because("`tmux` needs a command").hint(understood()));
    }
    for command in words::commands(general.rest) {
        let known = COMMANDS.iter().find(|(name, short, _)| [*name, *short].contains(&command[0].as_str()));
        let refusal = || ErrorKind::Refused.because(format!("seatmux has no tmux command `{}`", command[0]));
        let (name, _, letters) = known.ok_or_else(|| refusal().hint(understood()))?;
        printed.push(run(&call, name, &Words::parse(name, letters, &command[1..])?).await?);
    }
    printed.retain(|text| !text.is_empty());
    Ok(Reply::new(json!({ "text": printed.join("\n") }), printed.join("\n")))
}

fn understood() -> String {
    format!("it has: {}", COMMANDS.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", "))
}

async fn through(call: &Call, verb: &str, args: Value) -> Result<String> {
    let Command { verb, args } = Command::new(verb, args)?;
    Ok(super::call(&call.engine, verb, args, call.caller.clone()).await?.text)
}

async fn run(call: &Call, command: &str, words: &Words) -> Result<String> {
    let target = || panes::find(call, words.get('t'));
    let with_target = |is_with: fn(&Place, &Place) -> bool| {
        let place = target()?.place;
        Ok::<Vec<Pane>, Error>(panes::all(call).into_iter().filter(|pane| is_with(&pane.place, &place)).collect())
    };
    let window = || with_target(|a, b| a.window.id == b.window.id);
    let session = || with_target(|a, b| a.session == b.session);
    match command {
        "new-session" => return open::new_session(call, words).await,
        "new-window" => return open::new_window(call, words).await,
        "split-window" => return open::split_window(call, words).await,
        "respawn-pane" => return open::respawn_pane(call, words).await,
        "capture-pane" => return capture(call, &target()?, words),
        "display-message" if words.has('p') => return Ok(target()?.describe(call, &words.rest.join(" "))),
        "list-panes" => {
            let listed = if words.has('a') {
                panes::all(call)
            } else if words.has('s') {
                session()?
            } else {
                window()?
            };
            let format = words.get('F').unwrap_or("#{pane_index}: [#{pane_width}x#{pane_height}] #{pane_id}");
            return Ok(listed.iter().map(|pane| pane.describe(call, format)).collect::<Vec<_>>().join("\n"));
        }
        "send-keys" => {
            let keys = json!({ "seat": target()?.seat.name, "key": words.rest, "literal": words.has('l') });
            through(call, "keys", keys).await?;
        }
        "wait-for" => match (&words.rest[..], words.has('S')) {
            ([channel], true) => call.engine.signals.send(channel)?,
            ([channel], false) => call.engine.signals.wait(channel)?.await,
            _ => return Err(ErrorKind::Usage.because("`wait-for` needs one channel")),
        },
        "has-session" => drop(target()?),
        "kill-pane" => kill(call, vec![target()?]).await?,
        "kill-window" => kill(call, window()?).await?,
        "kill-session" => kill(call, session()?).await?,
        "select-pane" => {
            let seat = target()?.seat;
            if let Some(title) = words.get('T').map(slug).filter(|title| !title.is_empty() && *title != seat.name) {
                let name = call.engine.model().free_seat_name(seat.workspace, &title);
                through(call, "rename", json!({ "seat": seat.name, "name": name })).await?;
            }
        }
        _ => {}
    }
    Ok(String::new())
}

/// The caller's own pane goes last, since the caller goes with it.
async fn kill(call: &Call, mut panes: Vec<Pane>) -> Result<()> {
    panes.sort_by_key(|pane| Some(pane.seat.id) == call.caller.origin.seat);
    for pane in panes {
        through(call, "stop", json!({ "seat": pane.seat.name })).await?;
    }
    Ok(())
}

/// Line 0 is the top of the screen, and history lies before it. Its wrapped lines are always joined.
fn capture(call: &Call, pane: &Pane, words: &Words) -> Result<String> {
    if !words.has('p') {
        return Err(ErrorKind::Refused.because("seatmux has no tmux buffers").hint("add -p to print the pane"));
    }
    call.engine.catch_up(pane.seat.id);
    let pane = call.engine.pane(pane.seat.id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))?;
    let bound = |letter, unset, whole| match words.get(letter) {
        None => Ok(unset),
        Some("-") => Ok(whole),
        Some(line) => line.parse().map_err(|_| ErrorKind::Usage.because(format!("{line:?} is no line number"))),
    };
    let (first, last): (i32, i32) = (bound('S', 0, i32::MIN)?, bound('E', i32::MAX, i32::MAX)?);
    let terminal = pane.terminal();
    let (extent, shown) = (terminal.extent(), terminal.shown(None));
    let start = Position { line: shown.start.line.saturating_add_signed(first.into()), col: 0 }.max(extent.start);
    let history = if first < 0 && start < shown.start { terminal.text(start..shown.start) } else { String::new() };
    let screen = if words.has('J') { terminal.text(shown) } else { terminal.screen_text() };
    let numbered = history.lines().chain(screen.lines()).zip(-(history.lines().count() as i32)..);
    Ok(numbered.filter(|(_, at)| (first..=last).contains(at)).map(|(line, _)| line).collect::<Vec<_>>().join("\n"))
}
