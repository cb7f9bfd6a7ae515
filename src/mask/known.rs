//! Values that are known to be secret, found by any piece of them, so that it does not matter how one is cut.

use std::collections::HashMap;

use super::Found;
use super::words::is_unfinished;

/// This many bytes of a value are a secret wherever they stand.
const PIECE: usize = 8;
/// A shorter value would mask ordinary words.
const SHORTEST_VALUE: usize = 6;
/// At the end of a line, this many of a value's first bytes are enough.
const SHORTEST_START: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Counts {
    Anywhere,
    WhileTyped,
}

#[derive(Default)]
pub struct Known {
    pieces: HashMap<Box<[u8]>, Counts>,
    /// By the hash of three bytes, whether any piece starts so. It spares nearly all lookups.
    starts: Vec<bool>,
}

fn hash(start: &[u8]) -> usize {
    (u32::from_le_bytes([start[0], start[1], start[2], 0]).wrapping_mul(0x9e37_79b1) >> 16) as usize
}

impl Known {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Known {
        let mut known = Known::default();
        let lines = values.into_iter().flat_map(str::lines).map(|line| line.trim().as_bytes());
        for value in lines.filter(|value| value.len() >= SHORTEST_VALUE && !value.starts_with(b"-----")) {
            let piece = PIECE.min(value.len());
            (SHORTEST_START..piece).for_each(|length| known.add(&value[..length], Counts::WhileTyped));
            value.windows(piece).for_each(|piece| known.add(piece, Counts::Anywhere));
        }
        known
    }

    fn add(&mut self, piece: &[u8], counts: Counts) {
        self.starts.resize(1 << 16, false);
        self.starts[hash(piece)] = true;
        let kept = self.pieces.entry(piece.into()).or_insert(counts);
        if counts == Counts::Anywhere {
            *kept = counts;
        }
    }

    pub fn find(&self, text: &str, found: &mut Found) {
        if self.pieces.is_empty() {
            return;
        }
        let bytes = text.as_bytes();
        for (at, _) in bytes.windows(SHORTEST_START).enumerate().filter(|(_, start)| self.starts[hash(start)]) {
            let counts = |end: &usize| match self.pieces.get(&bytes[at..*end]) {
                Some(Counts::WhileTyped) => {
                    !bytes[..at].last().is_some_and(u8::is_ascii_alphanumeric)
                        && text.get(*end..).is_some_and(is_unfinished)
                }
                counts => counts.is_some(),
            };
            let end = (at + SHORTEST_START..=bytes.len().min(at + PIECE)).rfind(counts);
            found.extend(end.map(|end| text.floor_char_boundary(at)..text.ceil_char_boundary(end)));
        }
    }
}
