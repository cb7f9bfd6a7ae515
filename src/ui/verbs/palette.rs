//! The palette, which finds any verb or seat, and the list of bound keys.

use super::choices::choices;
use crate::ui::desk::Desk;
use crate::ui::dialog::{Choice, Picker};
use crate::verb::{self, Command, Kind, Param, Run, Verb};

pub fn palette() -> Picker {
    Picker::new("palette", entries, run)
}

pub fn help(desk: &Desk) -> Picker {
    let prefix = desk.engine.settings().config.keys.prefix;
    Picker::new(format!("keys · press {prefix} first, or twice to send it"), bound_keys, run)
}

fn run(desk: &mut Desk, picked: Vec<String>) {
    desk.command(&picked.concat());
}

fn entries(desk: &Desk, typed: &str) -> Vec<Choice> {
    let entry = |verb: &Verb, argument: &str| {
        let with_argument = |name: &str| format!("{name} {argument}").trim_end().to_owned();
        let command = with_argument(verb.name);
        let key = desk.chord_of(&command).or_else(|| desk.chord_of(&format!("{command} {}", super::FOCUSED)));
        Choice { label: with_argument(verb.label()), key: key.unwrap_or_default(), ..Choice::new(command, verb.help) }
    };
    let mut verbs: Vec<&Verb> = verb::listed().filter(|verb| !matches!(verb.run, Run::Local(_))).collect();
    verbs.retain(|verb| desk.check_verb(verb).is_ok());
    verbs.sort_by_key(|verb| {
        (verb.alias.is_none(), desk.chord_of(verb.name).is_none() && matches!(verb.run, Run::Server(_)))
    });
    let mut entries: Vec<Choice> = Vec::new();
    for verb in verbs {
        match (verb.run, verb.params) {
            (Run::Screen(_), [Param { kind: Kind::Choice(words), .. }]) => {
                entries.extend(words.iter().map(|word| entry(verb, word)))
            }
            _ => entries.push(entry(verb, "")),
        }
    }
    // A whole command line runs as typed.
    let typed = typed.trim();
    if let Some(command) = Command::parse(typed).ok().filter(|command| !command.args.is_empty())
        && !entries.iter().any(|entry| entry.label.starts_with(typed))
    {
        entries.push(Choice::new(typed, command.verb.help));
    }
    let meant = verb::for_habit(typed).filter(|&command| command != "attach" && desk.offers(command));
    entries.extend(meant.map(|command| Choice {
        label: typed.into(),
        key: desk.chord_of(command).unwrap_or_default(),
        ..Choice::new(command, format!("tmux's word for `{command}`"))
    }));
    let seats = choices(desk, Kind::Seat).into_iter();
    entries.extend(seats.map(|seat| Choice { value: format!("go-to {}", seat.value), ..seat }));
    entries
}

fn bound_keys(desk: &Desk, _: &str) -> Vec<Choice> {
    let keys = &desk.engine.settings().config.keys;
    let direct = keys.direct.iter().map(|(key, binding)| (format!("{key} alone"), binding));
    let mut bound: Vec<_> =
        keys.after_prefix.iter().map(|(key, binding)| (key.to_string(), binding)).chain(direct).collect();
    bound.retain(|(_, binding)| desk.offers(binding.get_ref()));
    bound.sort_by_key(|(_, binding)| binding.span().start);
    let mut rows: Vec<Choice> = Vec::new();
    for (key, binding) in bound {
        match (rows.iter_mut().find(|row| row.value == *binding.get_ref()), Command::parse(binding.get_ref())) {
            (Some(row), _) => row.key = format!("{} or {key}", row.key),
            (None, command) => rows.push(Choice {
                key,
                ..Choice::new(
                    binding.get_ref(),
                    command.map_or_else(|error| error.message, |command| command.verb.help.into()),
                )
            }),
        }
    }
    rows
}
