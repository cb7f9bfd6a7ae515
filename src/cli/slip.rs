//! Words that are no verb of the command line: tmux's, the screen's, and slips of the finger.

use crate::config::Settings;
use crate::model::{Error, ErrorKind};
use crate::paths::Paths;
use crate::verb::{self, Command, Run, for_habit, or_hint};

/// The words as our parser takes them. tmux's ways to attach and to list simply work.
pub fn in_our_words(words: &[String]) -> Vec<String> {
    let mut words = words.to_vec();
    let at = words.iter().take_while(|word| *word == "--json").count();
    let Some((first, rest)) = words[at..].split_first_mut() else { return words };
    if let Some(verb @ ("attach" | "list")) = for_habit(first) {
        *first = verb.into();
    }
    match first.as_str() {
        "attach" => {
            rest.iter_mut().filter(|word| *word == "-t" || *word == "-s").for_each(|word| *word = "--workspace".into())
        }
        // tmux's options are its own.
        "tmux" if rest.first().is_some_and(|word| word != "--help") => words.insert(at + 1, "--".into()),
        _ => {}
    }
    words
}

/// Why these words name no verb, and what to do instead.
pub fn no_such_verb(words: &[String]) -> Error {
    let mut words = words.iter().map(String::as_str).filter(|word| !word.starts_with('-') && *word != "help");
    let first = words.next().unwrap_or_default();
    let names = verb::listed().filter(|verb| !matches!(verb.run, Run::Screen(_))).map(|verb| verb.name);
    let members: Vec<_> = names.clone().filter_map(|name| name.strip_prefix(first)?.strip_prefix(' ')).collect();
    let of_family = || format!("choose from: {}", members.join(", "));
    let error = match (members.is_empty(), words.next()) {
        (false, None) => ErrorKind::Usage.because(format!("`{first}` needs one more word")).hint(of_family()),
        (false, Some(second)) => {
            or_hint(of_family())(Error::unknown(&format!("`{first}` verb"), second, members.clone()))
        }
        (true, _) if let Some(way) = way_to(for_habit(first).unwrap_or(first)) => {
            ErrorKind::Usage.because(format!("`{first}` is no verb of the command line")).hint(way)
        }
        (true, _) => {
            let error = Error::unknown("verb", first, names.filter_map(|name| name.split(' ').next()));
            or_hint("`seatmux --help` lists the verbs")(error)
        }
    };
    Error { kind: ErrorKind::Usage, ..error }
}

fn way_to(command: &str) -> Option<String> {
    let verb = Command::parse(command).ok()?.verb;
    let settings = Paths::find().and_then(|paths| Settings::load(&paths.config_file()));
    let keys = settings.map(|settings| settings.config.keys).unwrap_or_default();
    Some(match (verb.run, keys.chord_of(command)) {
        (_, Some(chord)) => format!("on the canvas, press {chord}"),
        (Run::Screen(_), None) => format!("on the canvas, press {} and type `{command}`", keys.chord_of("palette")?),
        (_, None) => format!("here it is `seatmux {command}`"),
    })
}
