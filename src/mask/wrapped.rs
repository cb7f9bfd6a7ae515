//! Secrets that a program has broken over lines itself, as agents do to fit their text to the screen.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::words::{is_margin, is_words};
use super::{Found, Mask, place_in, tidy};

/// A program may leave this many columns at the right, for a box or a scroll bar.
const SLACK: usize = 8;

fn columns(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// What lies between two lines, if the second may go on with the first: nothing, or the blank at which it was broken.
fn joint(line: &str, next: &str, width: usize) -> Option<&'static str> {
    let word = next.trim_start_matches(is_margin).split(' ').next().filter(|word| !word.is_empty())?;
    let used = columns(line.trim_end_matches(is_margin)).checked_sub(1)? % width.max(1) + 1;
    let room = width.saturating_sub(used + SLACK.min(width / 2));
    if room == 0 { Some("") } else { (columns(word) >= room).then_some(" ") }
}

/// Whether `next` may go on with `line`, on a screen of this width.
pub fn runs_on(line: &str, next: &str, width: usize) -> bool {
    joint(line, next, width).is_some()
}

impl Mask {
    /// As [`Mask::find`], in the lines of a screen of this width.
    pub fn find_wrapped(&self, text: &str, width: usize) -> Found {
        let (mut found, mut lines) = (self.find(text), text.split('\n').peekable());
        // A paragraph made whole, and where each line of it is, there and in `text`.
        let (mut whole, mut places) = (String::new(), Vec::new());
        while let Some(line) = lines.next() {
            let (joint, words) = (lines.peek().and_then(|next| joint(line, next, width)), line.trim_matches(is_margin));
            if joint.is_none() && places.is_empty() {
                continue;
            }
            places.push((whole.len()..whole.len() + words.len(), place_in(text, words).start));
            whole.extend([words, joint.unwrap_or_default()]);
            if joint.is_some() {
                continue;
            }
            for secret in self.find(&whole) {
                let touched = &places[places.partition_point(|(line, _)| line.end <= secret.start)..];
                for (line, start) in touched.iter().take_while(|(line, _)| line.start < secret.end) {
                    let [from, to] = [secret.start, secret.end].map(|at| at.clamp(line.start, line.end) - line.start);
                    found.push(start + from..start + to);
                }
            }
            whole.clear();
            places.clear();
        }
        tidy(text, found)
    }
}

/// Where a secret ends its line, what starts the next lines and is no word. This needs no width.
pub fn tails<'t>(text: &'t str, mut end: usize, found: &'t Found) -> impl Iterator<Item = Range<usize>> + 't {
    std::iter::from_fn(move || {
        let next = text[end..].trim_start_matches(is_margin).strip_prefix('\n')?.trim_start_matches(is_margin);
        let tail = next.split(|c: char| !c.is_ascii_alphanumeric() && !"+/_-.".contains(c)).next()?;
        let is_hash = tail.bytes().all(|byte| byte.is_ascii_hexdigit());
        let place = Some(place_in(text, tail)).filter(|_| !is_hash && !is_words(tail))?;
        end = place.end;
        found.binary_search_by_key(&place.start, |secret| secret.start).is_err().then_some(place)
    })
}
