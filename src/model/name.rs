//! Names of seats, tasks and workspaces. They become folders, branches and arguments, so they are kept plain.

use super::{ErrorKind, Result};

pub const LONGEST_NAME: usize = 48;

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_' | '.')
}

pub fn check_name(what: &str, name: &str) -> Result<()> {
    let well_formed = name.starts_with(char::is_alphanumeric)
        && name.chars().all(is_plain)
        && name.chars().count() <= LONGEST_NAME
        // git refuses these in a branch name.
        && !(name.contains("..") || name.ends_with('.') || name.ends_with(".lock"));
    if well_formed {
        return Ok(());
    }
    let shown: String = name.chars().take(2 * LONGEST_NAME).collect();
    Err(ErrorKind::Usage
        .because(format!("{shown:?} cannot name a {what}"))
        .hint(format!("use up to {LONGEST_NAME} letters, digits, '-', '_' and '.', starting with a letter or digit, and as git allows in a branch")))
}

/// A name made from free text, with room left for a suffix. Empty if the text has no letter or digit.
pub fn slug(text: &str) -> String {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    let joined: String =
        words.join("-").to_lowercase().chars().filter(|&c| is_plain(c)).take(LONGEST_NAME - 8).collect();
    joined.trim_matches(['-', '_']).to_owned()
}

/// `stem`, or else the first of `stem-2`, `stem-3`, … that is not taken.
pub fn free_name(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = stem.to_owned();
    for number in 2.. {
        if !is_taken(&name) {
            break;
        }
        name = format!("{stem}-{number}");
    }
    name
}

/// The first line of `text`, free of control characters and at most `width` characters long.
pub fn headline(text: &str, width: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let mut chars = line.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(width).collect();
    if chars.next().is_some() {
        shown.pop();
        shown.push('…');
    }
    shown
}
