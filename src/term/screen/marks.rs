//! What a vt100 cell has no field for, kept in its text as characters of no width.
//!
//! That is a link, the rarer attributes, the later emoji of a joined sequence, and U+FFFD, which vt100 drops.

use crate::term::glyph::{JOINER, MARKS, PICTOGRAPHS, SKIN_TONES, SYMBOLS};
use crate::term::pen::Pen;

const SYMBOL: u32 = *MARKS.start() as u32;
const PICTOGRAPH: u32 = SYMBOL + (*SYMBOLS.end() as u32 - *SYMBOLS.start() as u32) + 1;
const REPLACEMENT: u32 = PICTOGRAPH + (*PICTOGRAPHS.end() as u32 - *PICTOGRAPHS.start() as u32) + 1;
const ATTRIBUTES: u32 = REPLACEMENT + 1;
const LINK_DIGIT: u32 = ATTRIBUTES + 256;
const LINK_BASE: u32 = *MARKS.end() as u32 + 1 - LINK_DIGIT;
/// A link's number has two digits, and is less than this.
pub const LINK_NUMBERS: u32 = LINK_BASE * LINK_BASE;

/// The attributes that vt100 would lose. It takes bold and dim for opposites.
pub fn unknown_attributes(pen: Pen) -> u8 {
    let dim = if pen.attributes & Pen::BOLD != 0 { Pen::DIM } else { 0 };
    pen.attributes & (Pen::BLINK | Pen::HIDDEN | Pen::STRUCK | dim)
}

/// Appends the text that makes vt100 hold one glyph in one cell.
pub fn encode(glyph: &str, pen: Pen, out: &mut String) {
    let mark = char::from_u32;
    for (index, c) in glyph.char_indices() {
        let stand_in = [(SYMBOLS, SYMBOL), (PICTOGRAPHS, PICTOGRAPH)]
            .into_iter()
            .find(|(range, _)| index > 0 && range.contains(&c))
            .and_then(|(range, first)| mark(first + c as u32 - *range.start() as u32));
        if let Some(stand_in) = stand_in {
            // A cell has room for few bytes, so the stand-in implies its joiner.
            if !SKIN_TONES.contains(&c) {
                out.pop();
            }
            out.push(stand_in);
        } else if c == char::REPLACEMENT_CHARACTER {
            out.push('?');
            out.extend(mark(REPLACEMENT));
        } else {
            out.push(c);
        }
    }
    if unknown_attributes(pen) != 0 {
        out.extend(mark(ATTRIBUTES + u32::from(unknown_attributes(pen))));
    }
    if pen.link != 0 {
        out.extend(
            [pen.link / LINK_BASE, pen.link % LINK_BASE].into_iter().filter_map(|digit| mark(LINK_DIGIT + digit)),
        );
    }
}

/// The glyph in a cell's text. What the marks say of its look goes into `pen`.
pub fn decode(text: &str, pen: &mut Pen) -> String {
    let mut glyph = String::new();
    let mut high_digit = None;
    for c in text.chars() {
        let emoji = match c as u32 {
            mark @ SYMBOL..PICTOGRAPH => char::from_u32(mark - SYMBOL + *SYMBOLS.start() as u32),
            mark @ PICTOGRAPH..REPLACEMENT => char::from_u32(mark - PICTOGRAPH + *PICTOGRAPHS.start() as u32),
            _ => None,
        };
        match (emoji, c as u32) {
            (Some(tone), _) if SKIN_TONES.contains(&tone) => glyph.push(tone),
            (Some(emoji), _) => glyph.extend([JOINER, emoji]),
            (_, REPLACEMENT) => glyph = char::REPLACEMENT_CHARACTER.into(),
            (_, mark @ ATTRIBUTES..LINK_DIGIT) => pen.attributes |= (mark - ATTRIBUTES) as u8,
            (_, mark) if MARKS.contains(&c) => match high_digit {
                None => high_digit = Some(mark - LINK_DIGIT),
                Some(high) => pen.link = high * LINK_BASE + mark - LINK_DIGIT,
            },
            _ => glyph.push(c),
        }
    }
    glyph
}
