//! Reading a terminal: history and screen as one run of numbered lines.

mod draw;
mod link;
mod motion;
mod passage;
mod search;
mod view;

use std::ops::{Range, RangeInclusive};

use super::emulator::Emulator;
use super::line::Line;
use super::packed::{Row, push_plain};
use super::{Cursor, Terminal};
pub use draw::View;
pub use link::{Link, Target};
pub use search::Direction;

/// A place in the text, which stays on its character while output goes on and when the size changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The number of a logical line.
    pub line: u64,
    /// A column of that line as if it were never wrapped.
    pub col: usize,
}

pub type Span = Range<Position>;

fn span(line: u64, cols: Range<usize>) -> Span {
    Position { line, col: cols.start }..Position { line, col: cols.end }
}

/// The columns of a line that lie in a span.
fn cols_in(span: &Span, line: u64) -> Range<usize> {
    let col = |edge: Position| match edge.line.cmp(&line) {
        std::cmp::Ordering::Less => 0,
        std::cmp::Ordering::Equal => edge.col,
        std::cmp::Ordering::Greater => usize::MAX,
    };
    col(span.start)..col(span.end)
}

fn overlap(one: &Span, other: &Span) -> bool {
    one.start < other.end && other.start < one.end
}

fn plain(row: &Row) -> String {
    let mut text = String::new();
    push_plain(row.packed.as_bytes(), &mut text);
    text
}

impl Emulator {
    fn numbers(&self) -> RangeInclusive<u64> {
        let first = self.picture.first_line;
        self.screen.history.first().min(first)..=first + self.picture.lines().count() as u64 - 1
    }

    /// The numbers of the lines that a span touches.
    fn numbers_in(&self, span: &Span) -> RangeInclusive<u64> {
        let kept = self.numbers();
        span.start.line.max(*kept.start())..=span.end.line.min(*kept.end())
    }

    /// The nearest position that is on a line which is kept.
    fn kept(&self, position: Position) -> Position {
        let kept = self.numbers();
        if position.line < *kept.start() {
            return Position { line: *kept.start(), col: 0 };
        }
        Position { line: position.line.min(*kept.end()), ..position }
    }

    /// Reads a line's two parts: what is in history, packed, and its rows on the screen.
    fn read<T>(&self, number: u64, reader: impl FnOnce(&[u8], &[Row]) -> T) -> T {
        let (picture, history) = (&self.picture, &self.screen.history);
        let Some(index) = number.checked_sub(picture.first_line) else {
            return history.read(number, |packed| reader(packed, &[]));
        };
        let rows = picture.lines().nth(index as usize).unwrap_or_default();
        if index > 0 {
            return reader(&[], rows);
        }
        history.read(number, |packed| reader(packed.get(..picture.bytes_above).unwrap_or_default(), rows))
    }

    /// A line, broken into the rows in which it is shown.
    fn line(&self, number: u64) -> Line {
        self.read(number, |packed, rows| {
            let mut line = Line::unpack(packed);
            if rows.is_empty() {
                line.trim();
            }
            line.wrap(self.picture.cols);
            for row in rows {
                if line.width() > 0 {
                    line.breaks.push(line.width());
                }
                line.extend(row.packed.as_bytes());
            }
            line.trim();
            line
        })
    }

    /// Appends a line's text, far faster than by way of its glyphs.
    fn push_text(&self, number: u64, out: &mut String) {
        self.read(number, |packed, rows| {
            if rows.is_empty() {
                return push_plain(packed, out);
            }
            let whole: Vec<u8> = packed.iter().copied().chain(rows.iter().flat_map(|row| row.packed.bytes())).collect();
            push_plain(&whole, out);
        });
    }
}

impl Terminal {
    pub fn cursor(&self) -> Cursor {
        self.look().picture.cursor
    }

    /// The rows of the live screen that have changed since the terminal had this version.
    pub fn changed_rows(&self, since: u64) -> Vec<u16> {
        let emulator = self.look();
        (0..).zip(&emulator.picture.changed).filter(|&(_, &version)| version > since).map(|(row, _)| row).collect()
    }

    /// The screen, one line a row, without trailing blanks.
    pub fn screen_text(&self) -> String {
        let rows: Vec<String> = self.look().picture.rows.iter().map(plain).collect();
        rows.join("\n").trim_end_matches('\n').into()
    }

    /// The last rows of the screen that are not blank, from the top down.
    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let emulator = self.look();
        let rows = emulator.picture.rows.iter().rev().map(plain);
        let mut lines: Vec<String> = rows.filter(|text| !text.is_empty()).take(count).collect();
        lines.reverse();
        lines
    }

    /// History and screen, with wrapped lines joined.
    pub fn full_text(&self) -> String {
        let mut text = self.text(self.extent());
        text.truncate(text.trim_end_matches('\n').len());
        text
    }

    /// From the oldest line that is kept to the end of the screen.
    pub fn extent(&self) -> Span {
        let emulator = self.look();
        let (first, last) = emulator.numbers().into_inner();
        Position { line: first, col: 0 }..Position { line: last, col: emulator.line(last).width() }
    }

    /// The text of a span, with wrapped lines joined and no blanks at the end of a line.
    pub fn text(&self, span: Span) -> String {
        let emulator = self.look();
        let numbers = emulator.numbers_in(&span);
        let mut text = String::new();
        for number in numbers.clone() {
            if number > *numbers.start() {
                text.push('\n');
            }
            let cols = cols_in(&span, number);
            if cols == (0..usize::MAX) {
                emulator.push_text(number, &mut text);
            } else {
                let line = emulator.line(number);
                let end = line.text.trim_end_matches(' ').len();
                let glyphs = line.within(cols).iter().filter(|glyph| glyph.bytes.start < end);
                text.extend(glyphs.map(|glyph| line.text_of(glyph)));
            }
        }
        text
    }
}
