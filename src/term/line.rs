//! Styled text: packed as rows for keeping, and unpacked into a line of glyphs for reading.
//!
//! Packed text is UTF-8 with SGR sequences, and `CSI n L` where link `n` begins. It starts in the default pen. A plain
//! line of a program's output is therefore packed already.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::glyph;
use super::params::{Params, number, push_number};
use super::pen::Pen;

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

    pub fn finish(mut self, wrapped: bool) -> Row {
        self.in_pen(Pen::default());
        Row { packed: self.packed, wrapped }
    }
}

pub enum Piece<'a> {
    Text(&'a [u8]),
    /// The parameters of a sequence, and its last letter.
    Sequence(&'a [u8], u8),
}

impl Piece<'_> {
    pub fn apply_to(&self, pen: &mut Pen) {
        match *self {
            Self::Text(_) => {}
            Self::Sequence(link, b'L') => pen.link = number(link),
            Self::Sequence(params, _) => pen.apply(Params(params)),
        }
    }
}

/// Takes packed text apart.
pub fn pieces(mut packed: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if let Some(sequence) = packed.strip_prefix(b"\x1b") {
            let sequence = sequence.get(1..)?;
            let end = sequence.iter().position(|&byte| byte >= b'@')?;
            packed = &sequence[end + 1..];
            return Some(Piece::Sequence(&sequence[..end], sequence[end]));
        }
        let text = packed.split_off(..memchr::memchr(0x1b, packed).unwrap_or(packed.len()))?;
        (!text.is_empty()).then_some(Piece::Text(text))
    })
}

/// Appends the characters of packed text, without trailing blanks.
pub fn push_plain(packed: &[u8], out: &mut String) {
    let start = out.len();
    for piece in pieces(packed) {
        match piece {
            Piece::Text(text) => match str::from_utf8(text) {
                Ok(text) if text.is_ascii() => out.push_str(text),
                _ => out.extend(String::from_utf8_lossy(text).chars().filter(|&c| glyph::width(c).is_some())),
            },
            Piece::Sequence(..) => {}
        }
    }
    out.truncate(start + out[start..].trim_end_matches(' ').len());
}

#[derive(Clone, Debug)]
pub struct Glyph {
    /// Where in the line's text it is.
    pub bytes: Range<usize>,
    pub col: usize,
    pub width: u16,
    pub pen: Pen,
}

impl Glyph {
    pub fn end(&self) -> usize {
        self.col + usize::from(self.width)
    }
}

/// A logical line. Its columns count on from row to row.
#[derive(Debug, Default)]
pub struct Line {
    pub text: String,
    pub glyphs: Vec<Glyph>,
    /// The columns at which its rows begin, after the first.
    pub breaks: Vec<usize>,
}

impl Line {
    pub fn unpack(packed: &[u8]) -> Self {
        let mut line = Self::default();
        line.extend(packed);
        line
    }

    pub fn extend(&mut self, packed: &[u8]) {
        self.text.reserve(packed.len());
        self.glyphs.reserve(packed.len());
        let mut pen = Pen::default();
        for piece in pieces(packed) {
            match piece {
                Piece::Text(text) => String::from_utf8_lossy(text).chars().for_each(|c| self.push(c, pen)),
                Piece::Sequence(..) => piece.apply_to(&mut pen),
            }
        }
    }

    pub fn push(&mut self, c: char, pen: Pen) {
        let Some(width) = glyph::width(c) else { return };
        if !c.is_ascii()
            && let Some(last) = self.glyphs.last_mut()
            && let Some(joined) = glyph::joined_width(&self.text[last.bytes.clone()], last.width, c)
        {
            self.text.push(c);
            (last.bytes.end, last.width) = (self.text.len(), joined);
        } else if width > 0 {
            let start = self.text.len();
            self.text.push(c);
            self.glyphs.push(Glyph { bytes: start..self.text.len(), col: self.width(), width, pen });
        }
    }

    /// Drops the spaces at its end that cannot be seen.
    pub fn trim(&mut self) {
        while let Some(last) =
            self.glyphs.pop_if(|last| &self.text[last.bytes.clone()] == " " && !last.pen.shows_on_space())
        {
            self.text.truncate(last.bytes.start);
        }
    }

    /// Breaks it into rows of at most `cols` columns.
    pub fn wrap(&mut self, cols: u16) {
        self.breaks.clear();
        for glyph in &self.glyphs {
            if glyph.end() > self.breaks.last().unwrap_or(&0) + usize::from(cols) {
                self.breaks.push(glyph.col);
            }
        }
    }

    pub fn width(&self) -> usize {
        self.glyphs.last().map_or(0, Glyph::end)
    }

    pub fn height(&self) -> usize {
        self.breaks.len() + 1
    }

    pub fn row_of(&self, col: usize) -> usize {
        self.breaks.partition_point(|&start| start <= col)
    }

    /// The columns of a row. The last row's have no end.
    pub fn row(&self, row: usize) -> Range<usize> {
        let start = row.checked_sub(1).map_or(0, |before| self.breaks[before]);
        start..self.breaks.get(row).copied().unwrap_or(usize::MAX)
    }

    /// The index of the glyph that covers a column, which past the line's end is one past the last.
    pub fn index_of(&self, col: usize) -> usize {
        self.glyphs.partition_point(|glyph| glyph.end() <= col)
    }

    /// The glyphs that touch these columns.
    pub fn within(&self, cols: Range<usize>) -> &[Glyph] {
        let rest = &self.glyphs[self.index_of(cols.start)..];
        &rest[..rest.partition_point(|glyph| glyph.col < cols.end)]
    }

    pub fn text_of(&self, glyph: &Glyph) -> &str {
        &self.text[glyph.bytes.clone()]
    }

    /// The columns that these bytes of its text take.
    pub fn cols_of(&self, bytes: Range<usize>) -> Range<usize> {
        let col = |index: usize| self.glyphs.get(index).map_or(self.width(), |glyph| glyph.col);
        col(self.glyphs.partition_point(|glyph| glyph.bytes.end <= bytes.start))
            ..col(self.glyphs.partition_point(|glyph| glyph.bytes.start < bytes.end))
    }

    pub fn pack_rows(&self) -> impl Iterator<Item = Row> {
        (0..self.height()).map(|row| {
            let mut packer = Packer::default();
            for glyph in self.within(self.row(row)) {
                packer.in_pen(glyph.pen).push_str(self.text_of(glyph));
            }
            packer.finish(row < self.breaks.len())
        })
    }
}
