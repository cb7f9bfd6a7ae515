//! From words to a request, by the table of verbs.

use std::io::Read;

use clap::error::ErrorKind as ClapError;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;

use crate::model::{Context, ErrorKind, LONGEST_MESSAGE, Result};
use crate::verb::{self, Kind, Param, Run, Shape, Verb, Who};
use crate::wire::{Arguments, Request, VERSION};

const JSON: &str = "json";
/// clap lists its own `--help` at 999.
const AFTER_ALL: usize = 998;
const ABOUT: &str = "A terminal in which one person runs a crew of coding agents.\nWith no verb, it opens the canvas.";
const FIRST_STEPS: &str =
    "To begin, run `seatmux demo`, or `seatmux` in a repo. `seatmux VERB --help` explains a verb.";

pub fn wants_json(words: &[String]) -> bool {
    words.iter().take_while(|word| *word != "--").any(|word| word == "--json")
}

pub fn parse(words: &[String]) -> Result<(&'static Verb, Request)> {
    let (all, words) = (verbs(), &super::slip::in_our_words(words));
    let is_named = |verb: &&Verb| verb.name.split(' ').next() == words.first().map(String::as_str);
    // Building every verb's parser would take longer than most verbs do.
    let root = if all.clone().any(|verb| is_named(&verb)) { command(all.filter(is_named)) } else { whole_command() };
    let matches = root.try_get_matches_from(words).map_err(|error| usage_error(error, words))?;
    let (mut name, mut matches) = (Vec::new(), &matches);
    while let Some((word, below)) = matches.subcommand() {
        name.push(word);
        matches = below;
    }
    let (verb, mut args) =
        (verb::find(&if name.is_empty() { "attach".into() } else { name.join(" ") })?, Arguments::new());
    for param in verb.params.iter().filter(|_| !name.is_empty()) {
        args.insert(param.name.into(), value(param, matches)?);
    }
    args.retain(|_, value| !value.is_null());
    Ok((verb, Request { json: matches.get_flag(JSON), ..Request::new(verb.name, args) }))
}

fn verbs() -> impl Iterator<Item = &'static Verb> + Clone {
    verb::table().filter(|verb| !matches!(verb.run, Run::Screen(_)))
}

pub fn whole_command() -> Command {
    command(verbs())
}

fn command(verbs: impl Iterator<Item = &'static Verb>) -> Command {
    let json =
        Arg::new(JSON).long(JSON).help("Print JSON").action(ArgAction::SetTrue).global(true).display_order(AFTER_ALL);
    let root = Command::new("seatmux").bin_name("seatmux").version(VERSION).no_binary_name(true).arg(json);
    let root = root.about(ABOUT).after_help(FIRST_STEPS).subcommand_value_name("VERB").subcommand_help_heading("Verbs");
    verbs.fold(root, |root, verb| match verb.name.split_once(' ') {
        None => root.subcommand(subcommand(verb.name, verb).aliases(verb.alias)),
        Some((family, name)) => {
            let members = verb::table().filter_map(|other| other.name.strip_prefix(family)?.strip_prefix(' '));
            let group = || Command::new(family).about(members.collect::<Vec<_>>().join(", ")).subcommand_required(true);
            let root = if root.find_subcommand(family).is_some() { root } else { root.subcommand(group()) };
            root.mut_subcommand(family, |group| group.subcommand(subcommand(name, verb)))
        }
    })
}

fn subcommand(name: &'static str, verb: &Verb) -> Command {
    let last_positional = verb.params.iter().rposition(|param| param.shape == Shape::Positional);
    let args = verb.params.iter().enumerate().map(|(at, param)| arg(param, Some(at) == last_positional));
    Command::new(name).about(verb.help).hide(verb.who == Who::Plumbing).args(args)
}

fn arg(param: &Param, is_last_positional: bool) -> Arg {
    let help = match param.kind {
        Kind::Choice(choices) => format!("{} [{}]", param.help, choices.join(", ")),
        Kind::LongText => format!("{}; `-` reads standard input", param.help),
        _ => param.help.into(),
    };
    let arg = Arg::new(param.name).help(help).required(param.required);
    if param.kind == Kind::Flag {
        return arg.long(param.name).action(ArgAction::SetTrue);
    }
    let arg = super::complete::with_candidates(arg, param)
        .value_name(param.name.to_uppercase())
        .allow_hyphen_values(param.kind == Kind::LongText);
    match param.shape {
        Shape::Named => arg.long(param.name).action(if param.many { ArgAction::Append } else { ArgAction::Set }),
        Shape::Trailing => arg.num_args(1..).last(true),
        Shape::Positional if param.many && is_last_positional => arg.num_args(1..),
        Shape::Positional => arg,
    }
}

fn value(param: &Param, matches: &ArgMatches) -> Result<Value> {
    if param.kind == Kind::Flag {
        return Ok(matches.get_flag(param.name).into());
    }
    let Some(mut given) = matches.get_many::<String>(param.name).map(|given| given.map(String::as_str)) else {
        return Ok(Value::Null);
    };
    if param.many {
        return Ok(given.collect());
    }
    match given.next() {
        Some("-") if param.kind == Kind::LongText => {
            // One byte over the limit is enough for the server to refuse it.
            let mut bytes = Vec::new();
            std::io::stdin().take(LONGEST_MESSAGE as u64 + 1).read_to_end(&mut bytes).cannot("read standard input")?;
            let text = String::from_utf8_lossy(&bytes);
            Ok(if bytes.len() > LONGEST_MESSAGE { &text } else { text.trim_end_matches(['\r', '\n']) }.into())
        }
        text => Ok(text.into()),
    }
}

fn usage_error(error: clap::Error, words: &[String]) -> crate::Error {
    match error.kind() {
        ClapError::DisplayHelp | ClapError::DisplayVersion => error.exit(),
        ClapError::InvalidSubcommand | ClapError::MissingSubcommand => return super::slip::no_such_verb(words),
        _ => {}
    }
    let said = error.to_string();
    let (message, rest) = said.trim_start_matches("error: ").split_once("\n\n").unwrap_or((&said, ""));
    let advice = rest.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let hint = match advice.strip_prefix("Usage: ") {
        Some(usage) => format!("write `{usage}`; --help says more"),
        None => advice.trim_start_matches("tip: ").into(),
    };
    ErrorKind::Usage.because(message.split_whitespace().collect::<Vec<_>>().join(" ")).hint(hint)
}
