//! Moving a position through the text, and the extents around one: all that copy mode and selection need.

use super::{Position, Span, span};
use crate::term::Terminal;
use crate::term::line::{Glyph, Line};

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Blank,
    Word,
    Other,
}

/// A word is what one would want from a double click, so a path or an address is one.
fn class(line: &Line, glyph: &Glyph) -> Class {
    match line.text_of(glyph).chars().next() {
        Some(c) if c.is_alphanumeric() || "_-./~:@#%+=?&".contains(c) => Class::Word,
        Some(c) if !c.is_whitespace() => Class::Other,
        _ => Class::Blank,
    }
}

/// The runs of glyphs of one class.
fn runs(line: &Line) -> impl DoubleEndedIterator<Item = &[Glyph]> {
    line.glyphs.chunk_by(|one, other| class(line, one) == class(line, other))
}

fn words(line: &Line) -> impl DoubleEndedIterator<Item = &[Glyph]> {
    runs(line).filter(|run| class(line, &run[0]) != Class::Blank)
}

impl Terminal {
    /// The position `rows` rows further down, or up if negative, in the same column of the screen.
    pub fn step(&self, from: Position, rows: isize) -> Position {
        let emulator = self.look();
        let (first, last) = emulator.numbers().into_inner();
        let Position { line: mut number, col } = emulator.kept(from);
        let mut line = emulator.line(number);
        let indent = col - line.row(line.row_of(col)).start;
        let mut row = (line.row_of(col) as isize).saturating_add(rows);
        while row < 0 && number > first {
            number -= 1;
            line = emulator.line(number);
            row += line.height() as isize;
        }
        while row >= line.height() as isize && number < last {
            row -= line.height() as isize;
            number += 1;
            line = emulator.line(number);
        }
        let cols = emulator.row_cols(&line, row.clamp(0, line.height() as isize - 1) as usize);
        Position { line: number, col: cols.start.saturating_add(indent).min(cols.end - 1) }
    }

    /// The next character, or the start of the next line.
    pub fn next(&self, from: Position) -> Position {
        self.forward(from, |line| line.glyphs.iter().map(|glyph| glyph.col).chain([0]).collect())
    }

    pub fn previous(&self, from: Position) -> Position {
        self.back(self.char_at(from).start, |line| line.glyphs.iter().map(|glyph| glyph.col).chain([0]).collect())
    }

    pub fn next_word(&self, from: Position) -> Position {
        self.forward(from, |line| words(line).map(|word| word[0].col).collect())
    }

    pub fn previous_word(&self, from: Position) -> Position {
        self.back(from, |line| words(line).map(|word| word[0].col).collect())
    }

    /// The last character of this word or the next.
    pub fn word_end(&self, from: Position) -> Position {
        self.forward(from, |line| words(line).map(|word| word[word.len() - 1].col).collect())
    }

    /// The nearest of the `stops` after `from`, or else `from`.
    fn forward(&self, from: Position, stops: impl Fn(&Line) -> Vec<usize>) -> Position {
        let emulator = self.look();
        let from = emulator.kept(from);
        let nearest = |line| {
            stops(&emulator.line(line)).into_iter().map(|col| Position { line, col }).filter(|&stop| stop > from).min()
        };
        (from.line..=*emulator.numbers().end()).find_map(nearest).unwrap_or(from)
    }

    fn back(&self, from: Position, stops: impl Fn(&Line) -> Vec<usize>) -> Position {
        let emulator = self.look();
        let from = emulator.kept(from);
        let nearest = |line| {
            stops(&emulator.line(line)).into_iter().map(|col| Position { line, col }).filter(|&stop| stop < from).max()
        };
        (*emulator.numbers().start()..=from.line).rev().find_map(nearest).unwrap_or(from)
    }

    pub fn char_at(&self, at: Position) -> Span {
        let line = self.look().line(at.line);
        let glyph = line.glyphs.get(line.index_of(at.col));
        span(at.line, glyph.map_or(at.col..at.col.saturating_add(1), |glyph| glyph.col..glyph.end()))
    }

    pub fn word_at(&self, at: Position) -> Span {
        let line = self.look().line(at.line);
        let cols = runs(&line).map(|run| run[0].col..run[run.len() - 1].end()).find(|cols| cols.contains(&at.col));
        cols.map_or_else(|| self.char_at(at), |cols| span(at.line, cols))
    }

    /// The text in the same row of the screen.
    pub fn row_at(&self, at: Position) -> Span {
        let line = self.look().line(at.line);
        let cols = line.row(line.row_of(at.col));
        span(at.line, cols.start..line.width().clamp(cols.start, cols.end))
    }

    /// The whole logical line.
    pub fn line_at(&self, at: Position) -> Span {
        span(at.line, 0..self.look().line(at.line).width())
    }
}
