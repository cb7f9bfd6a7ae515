//! How characters form glyphs, and how wide those are. The screen and history share these rules.

use std::ops::RangeInclusive;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub const JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';
pub const SYMBOLS: RangeInclusive<char> = '\u{2600}'..='\u{27bf}';
pub const PICTOGRAPHS: RangeInclusive<char> = '\u{1f300}'..='\u{1faff}';
pub const SKIN_TONES: RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';
/// Unassigned characters of no width, which the grid keeps for its own use.
pub const MARKS: RangeInclusive<char> = '\u{e0200}'..='\u{e0fff}';

/// The columns that a character takes by itself, or `None` for one that is never drawn.
pub fn width(c: char) -> Option<u16> {
    match c {
        ' '..='~' => Some(1),
        _ if MARKS.contains(&c) => None,
        _ => c.width().map(|width| width.min(2) as u16),
    }
}

/// The length and width of the start of `text` that fits in `room` columns. It stops before a character of no width,
/// and before one beyond ASCII that is not `admitted`.
pub fn fitting(text: &str, room: u16, admitted: impl Fn(char) -> bool) -> (usize, u16) {
    let ascii = text.len().min(room.into());
    if text.as_bytes()[..ascii].is_ascii() {
        return (ascii, ascii as u16);
    }
    let mut used = 0;
    for (index, c) in text.char_indices() {
        match width(c) {
            Some(width @ 1..) if used + width <= room && admitted(c) => used += width,
            _ => return (index, used),
        }
    }
    (text.len(), used)
}

pub fn is_emoji(c: char) -> bool {
    SYMBOLS.contains(&c) || PICTOGRAPHS.contains(&c)
}

/// The width of `glyph` with `next` added, if `next` belongs to it.
pub fn joined_width(glyph: &str, glyph_width: u16, next: char) -> Option<u16> {
    if next == EMOJI_STYLE && format!("{glyph}{next}").width() > 1 {
        return Some(2);
    }
    let continues_emoji = || {
        glyph_width == 2
            && glyph.starts_with(is_emoji)
            && (SKIN_TONES.contains(&next) || glyph.ends_with(JOINER) && is_emoji(next))
    };
    (width(next) == Some(0) || continues_emoji()).then_some(glyph_width)
}

/// A character as the DEC line-drawing set shows it.
pub fn line_drawing(c: char) -> char {
    const FROM_UNDERSCORE: [char; 32] = [
        ' ', '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├',
        '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
    ];
    (c as usize).checked_sub(usize::from(b'_')).and_then(|index| FROM_UNDERSCORE.get(index)).copied().unwrap_or(c)
}
