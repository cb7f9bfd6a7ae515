//! The reference of verbs and keys, made from the table of verbs: as a man page, and as Markdown.

use roff::{Roff, bold, italic, roman};

use crate::config::keys::Keys;
use crate::verb::{self, Kind, Param, Run, Shape, Verb, Who};
use crate::wire::VERSION;

const ABOUT: &str = "a terminal in which one person runs a crew of coding agents";
const STATUSES: &str = "0 done, 1 refused or failed, 2 wrong usage, 3 needs someone, 124 timed out.";

fn verbs(on_screen: bool) -> impl Iterator<Item = &'static Verb> {
    verb::listed().filter(move |verb| matches!(verb.run, Run::Screen(_)) == on_screen)
}

fn written(param: &Param) -> String {
    let value = match param.kind {
        Kind::Choice(choices) => choices.join("|"),
        _ => param.name.to_uppercase(),
    };
    let more = if param.many { "…" } else { "" };
    match param.shape {
        _ if param.kind == Kind::Flag => format!("--{}", param.name),
        Shape::Named => format!("--{} {value}{more}", param.name),
        Shape::Positional => format!("{value}{more}"),
        Shape::Trailing => format!("-- {value}{more}"),
    }
}

fn usage(verb: &Verb) -> String {
    let part = |param: &Param| if param.required { written(param) } else { format!("[{}]", written(param)) };
    verb.params.iter().fold(verb.name.into(), |usage, param| format!("{usage} {}", part(param)))
}

/// The default keys that run the verb after the prefix.
fn keys_of(keys: &Keys, verb: &Verb) -> Vec<String> {
    let runs_it = |command: &str| verb::Command::parse(command).is_ok_and(|command| command.verb.name == verb.name);
    keys.after_prefix.iter().filter(|(_, bound)| runs_it(bound.get_ref())).map(|(key, _)| key.to_string()).collect()
}

fn who(verb: &Verb) -> String {
    match verb.who {
        Who::Anyone | Who::Plumbing => "anyone".into(),
        Who::Leads => "leads".into(),
        Who::Workers => "leads, builder".into(),
        Who::Only(role) => role.to_string(),
        Who::Person => "person".into(),
    }
}

pub fn man_page() -> String {
    let (mut page, keys) = (Roff::new(), Keys::default());
    page.control("TH", ["SEATMUX", "1", "", &format!("seatmux {VERSION}")]);
    page.control("SH", ["NAME"]).text([roman(format!("seatmux - {ABOUT}"))]);
    page.control("SH", ["SYNOPSIS"]).text([bold("seatmux"), roman(" ["), italic("VERB"), roman(" …] [--json]")]);
    page.control("SH", ["DESCRIPTION"]).text([roman(format!(
        "With no verb it opens the canvas. There, {} and then p opens the palette, which has every verb.",
        keys.prefix
    ))]);
    for (section, on_screen) in [("VERBS", false), ("ON THE SCREEN", true)] {
        page.control("SH", [section]);
        for verb in verbs(on_screen) {
            let keys = Some(keys_of(&keys, verb))
                .filter(|keys| !keys.is_empty())
                .map(|keys| format!(" Keys: {}", keys.join(" ")));
            page.control("TP", []).text([bold(verb.name)]).text([roman(format!(
                "{}.{}",
                verb.help,
                keys.unwrap_or_default()
            ))]);
            page.control("RS", []);
            verb.params
                .iter()
                .for_each(|param| _ = page.control("TP", []).text([italic(written(param))]).text([roman(param.help)]));
            page.control("RE", []);
        }
    }
    page.control("SH", ["EXIT STATUS"]).text([roman(STATUSES)]);
    page.control("SH", ["FILES"]).text([roman("seatmux config prints every setting, and says where its file is.")]);
    page.render()
}

pub fn markdown() -> String {
    let keys = Keys::default();
    let cell = |text: String| text.replace('|', "\\|");
    let rows = |on_screen| {
        let row = |verb| {
            let keys = keys_of(&keys, verb).iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(" ");
            let who = if on_screen { String::new() } else { format!(" {} |", who(verb)) };
            format!("| `{}` | {} |{who} {} |\n", cell(usage(verb)), verb.help, cell(keys))
        };
        verbs(on_screen).map(row).collect::<String>()
    };
    format!(
        "# Verbs\n\nThis page is the output of `seatmux man --markdown`. `seatmux VERB --help` explains each option.\n\n\
         Every verb takes `--json`. Exit status: {STATUSES}\n\
         The person may use all; \"leads\" are chiefs, planners and orchestrators. Keys follow the prefix, {}.\n\n\
         | verb | what it does | who | keys |\n|---|---|---|---|\n{}\n## On the screen only\n\n| verb | what it does | keys |\n|---|---|---|\n{}",
        keys.prefix,
        rows(false),
        rows(true).trim_end(),
    )
}
