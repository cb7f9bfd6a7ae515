//! A line unpacked into glyphs, for reading.

use std::ops::Range;

use super::glyph;
use super::packed::{Packer, Piece, Pieces, Row, utf8};
use super::pen::Pen;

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
        let (mut pen, mut apart) = (Pen::default(), false);
        for piece in Pieces(&utf8(packed)) {
            match piece {
                Piece::Text(text) => text.chars().for_each(|c| self.push(c, pen, std::mem::take(&mut apart))),
                Piece::Control(_) => apart = true,
                Piece::Sequence(..) => piece.apply_to(&mut pen),
            }
        }
    }

    fn push(&mut self, c: char, pen: Pen, apart: bool) {
        let Some(width) = glyph::width(c) else { return };
        if !(c.is_ascii() || apart)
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
                packer.push_glyph(self.text_of(glyph), glyph.pen);
            }
            packer.finish(row < self.breaks.len())
        })
    }
}
