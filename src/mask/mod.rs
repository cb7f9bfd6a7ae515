//! Finds the secrets in a text. It does no I/O, and imports nothing of ours.
//!
//! A text may end in the middle of a secret, as it does while one is typed. So no rule waits for a secret's end.

mod known;
mod label;
mod shape;
#[cfg(test)]
mod tests;
mod words;
mod wrapped;

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::BuildHasher;
use std::ops::Range;

use regex::Regex;

use self::known::Known;
pub use self::label::{assignments, names_a_secret};
pub use self::wrapped::runs_on;

/// What stands for each character of a secret.
pub const DOT: char = '•';

const MOST_HARMLESS: usize = 1500;

/// Bytes of a text.
pub type Found = Vec<Range<usize>>;

#[derive(Default)]
pub struct Mask {
    known: Known,
    patterns: Vec<Regex>,
    /// The hashes of lines that hold no secret. A screen shows most of its lines again in the next frame.
    harmless: RefCell<HashSet<u64>>,
}

impl Mask {
    /// Beside the secrets that have a shape or a label, it finds these values, and matches of these patterns.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>, patterns: Vec<Regex>) -> Mask {
        Mask { known: Known::new(values), patterns, ..Mask::default() }
    }

    /// In order and apart. None reaches over the end of a line.
    pub fn find(&self, text: &str) -> Found {
        let mut found = Found::new();
        for line in text.split('\n').filter(|line| !line.is_empty()) {
            let start = place_in(text, line).start;
            found.extend(self.find_in_line(line).into_iter().map(|secret| start + secret.start..start + secret.end));
        }
        shape::key_blocks(text, &mut found);
        for captures in self.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            found.push(captures.get(1).unwrap_or(captures.get_match()).range());
        }
        let mut found = tidy(text, found);
        let tails: Found = found.iter().flat_map(|secret| wrapped::tails(text, secret.end, &found)).collect();
        if !tails.is_empty() {
            found.extend(tails);
            found = tidy(text, found);
        }
        found
    }

    fn find_in_line(&self, line: &str) -> Found {
        let (mut found, mut harmless) = (Found::new(), self.harmless.borrow_mut());
        let hash = harmless.hasher().hash_one(line);
        if !harmless.contains(&hash) {
            self.known.find(line, &mut found);
            shape::find(line, &mut found);
            label::find(line, &mut found);
            if harmless.len() == MOST_HARMLESS {
                harmless.clear();
            }
            harmless.extend(found.is_empty().then_some(hash));
        }
        found
    }

    pub fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        dotted(text, &self.find(text))
    }
}

/// The text, with a dot for each character that was found.
pub fn dotted<'t>(text: &'t str, found: &[Range<usize>]) -> Cow<'t, str> {
    if found.is_empty() {
        return text.into();
    }
    let (mut hidden, mut end) = (String::new(), 0);
    for secret in found {
        hidden += &text[end..secret.start];
        hidden.extend(text[secret.clone()].chars().map(|_| DOT));
        end = secret.end;
    }
    (hidden + &text[end..]).into()
}

/// Joins what overlaps, and parts it into lines without the blanks around them.
pub fn tidy(text: &str, mut found: Found) -> Found {
    found.sort_by_key(|secret| secret.start);
    found.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    let lines = found.into_iter().flat_map(|secret| text[secret].split('\n')).map(str::trim);
    lines.filter(|line| !line.is_empty()).map(|line| place_in(text, line)).collect()
}

/// Where a slice of `text` lies in it.
fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("our own patterns are sound")
}
