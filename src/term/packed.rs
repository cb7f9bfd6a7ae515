//! Styled text as it is kept.
//!
//! Packed text is UTF-8 with SGR sequences, `CSI n L` where link `n` begins, and a control character between glyphs
//! that would otherwise join. It starts in the default pen. So a plain line of a program's output is packed already.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::glyph::{self, JOINER, SKIN_TONES};
use super::params::{Params, number, push_number};
use super::pen::Pen;

const SEPARATOR: char = '\x1f';

/// One row of a screen, packed. It ends in the default pen, so that wrapped rows can be laid end to end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub packed: String,
    /// The line goes on in the next row.
    pub wrapped: bool,
}

#[derive(Default)]
pub struct Packer {
    packed: String,
    pen: Pen,
}

impl Packer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { packed: String::with_capacity(bytes), pen: Pen::default() }
    }

    /// Where to append text that is in `pen`.
    pub fn in_pen(&mut self, pen: Pen) -> &mut String {
        if pen.link != self.pen.link {
            self.packed.push_str("\x1b[");
            push_number(&mut self.packed, pen.link);
            self.packed.push('L');
            self.pen.link = pen.link;
        }
        if pen != self.pen {
            pen.write(&mut self.packed);
            self.pen = pen;
        }
        &mut self.packed
    }

    /// Appends a glyph that stays one of its own, whatever is beside it.
    pub fn push_glyph(&mut self, glyph: &str, pen: Pen) {
        let packed = self.in_pen(pen);
        if glyph.len() == 1 {
            return packed.push_str(glyph);
        }
        packed.extend(glyph.starts_with(|c| SKIN_TONES.contains(&c)).then_some(SEPARATOR));
        packed.push_str(glyph);
        packed.extend(glyph.ends_with(JOINER).then_some(SEPARATOR));
    }

    /// Appends text in which each character is such a glyph.
    pub fn push_glyphs(&mut self, text: &str, pen: Pen) {
        // Only an emoji of four bytes can join what is before it.
        match memchr::memchr(0xf0, text.as_bytes()) {
            None => self.in_pen(pen).push_str(text),
            Some(_) => text.matches(|_| true).for_each(|glyph| self.push_glyph(glyph, pen)),
        }
    }

    pub fn push_blanks(&mut self, count: usize) {
        if count > 0 {
            self.in_pen(Pen::default()).extend(std::iter::repeat_n(' ', count));
        }
    }

    pub fn finish(mut self, wrapped: bool) -> Row {
        self.in_pen(Pen::default());
        Row { packed: self.packed, wrapped }
    }
}

pub enum Piece<'a> {
    Text(&'a str),
    Control(u8),
    /// The parameters of a sequence, and its last letter.
    Sequence(&'a [u8], u8),
}

impl Piece<'_> {
    pub fn apply_to(&self, pen: &mut Pen) {
        match *self {
            Self::Sequence(link, b'L') => pen.link = number(link),
            Self::Sequence(params, b'm') => pen.apply(Params(params)),
            _ => {}
        }
    }
}

/// Takes packed text apart.
pub struct Pieces<'a>(pub &'a str);

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    // A search of all history spends most of its time here.
    #[inline(always)]
    fn next(&mut self) -> Option<Piece<'a>> {
        let (piece, length) = match self.0.as_bytes() {
            [] => return None,
            [0x1b, b'[', sequence @ ..] => {
                // Letters have this bit, and parameters do not.
                let end = length_before(sequence, |word| word & (ONES * 0x40));
                (Piece::Sequence(&sequence[..end], *sequence.get(end)?), 2 + end + 1)
            }
            [control, ..] if control.is_ascii_control() => (Piece::Control(*control), 1),
            bytes => {
                let length = text_length(bytes);
                (Piece::Text(&self.0[..length]), length)
            }
        };
        self.0 = self.0.get(length..)?;
        Some(piece)
    }
}

/// One in each byte of a word.
const ONES: u64 = u64::MAX / 255;

/// How many bytes come before the first in which `test` sets a bit. It is given eight at a time.
#[inline]
fn length_before(bytes: &[u8], test: impl Fn(u64) -> u64) -> usize {
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let found = test(u64::from_le_bytes(*word));
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| test(byte.into()) as u8 == 0).count()
}

/// How many bytes come before the first control character.
#[inline]
pub fn text_length(bytes: &[u8]) -> usize {
    // A subtraction borrows where a byte is below a space, or is DEL.
    length_before(bytes, |word| {
        (word.wrapping_sub(ONES * 0x20) | (word ^ (ONES * 0x7f)).wrapping_sub(ONES)) & !word & (ONES * 0x80)
    })
}

/// As `String::from_utf8_lossy`, which is slow on text that is valid.
pub fn utf8(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Appends the characters of packed text, without trailing blanks.
pub fn push_plain(packed: &[u8], out: &mut String) {
    let (start, ascii) = (out.len(), packed.is_ascii());
    for piece in Pieces(&utf8(packed)) {
        match piece {
            Piece::Text(text) if ascii || text.is_ascii() => out.push_str(text),
            Piece::Text(text) => {
                for c in text.chars() {
                    if glyph::width(c).is_some_and(|width| width > 0 || out.len() > start) {
                        out.push(c);
                    }
                }
            }
            _ => {}
        }
    }
    out.truncate(start + out[start..].trim_end_matches(' ').len());
}
