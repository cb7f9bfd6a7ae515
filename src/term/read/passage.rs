//! Some lines as plain text, and the way back from that text to positions.

use std::ops::{Range, RangeInclusive};

use super::{Position, Span, span};
use crate::term::Terminal;

impl Terminal {
    /// The numbers of the lines that these rows of a view show.
    pub fn lines_at(&self, top: Option<Position>, rows: Range<u16>) -> RangeInclusive<u64> {
        let emulator = self.look();
        let (picture, scrolled) = (&emulator.picture, top.map(|top| emulator.shown_rows(Some(top))));
        let line = |row: usize| match &scrolled {
            Some(rows) => rows[row.min(rows.len() - 1)].number,
            None => picture.first_line + picture.rows.iter().take(row).filter(|row| !row.wrapped).count() as u64,
        };
        line(rows.start.into())..=line(rows.end.saturating_sub(1).into())
    }

    /// `None` if no such line is kept.
    pub fn line_text(&self, number: u64) -> Option<String> {
        let (emulator, mut text) = (self.look(), String::new());
        emulator.numbers().contains(&number).then(|| emulator.push_text(number, &mut text))?;
        Some(text)
    }

    /// Where some bytes of `text` are, which is the lines from `first` on. They are in order, each within one line.
    pub fn spans_of<T>(&self, first: u64, text: &str, parts: Vec<(Range<usize>, T)>) -> Vec<(Span, T)> {
        let (mut parts, mut spans, mut start) = (parts.into_iter().peekable(), Vec::new(), 0);
        for (number, plain) in (first..).zip(text.split('\n')) {
            let (end, mut unpacked) = (start + plain.len(), None);
            while let Some((bytes, tag)) = parts.next_if(|(bytes, _)| bytes.start < end) {
                let (line, is_same) = unpacked.get_or_insert_with(|| {
                    let line = self.look().line(number);
                    let is_same = line.text.starts_with(plain);
                    (line, is_same)
                });
                // A character of no width may be in the text and in no glyph. Then only the line is certain.
                let cols =
                    if *is_same { line.cols_of(bytes.start - start..bytes.end - start) } else { 0..line.width() };
                spans.push((span(number, cols), tag));
            }
            start = end + 1;
        }
        spans
    }
}
