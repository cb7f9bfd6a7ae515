//! Text that was written past all else in its row. Most rows get nothing more, and so never need cells.

use std::ops::Range;

use crate::term::pen::Pen;

#[derive(Clone)]
struct Run {
    cols: Range<u16>,
    bytes: Range<usize>,
    pen: Pen,
}

/// Each of its characters is a glyph.
#[derive(Clone, Default)]
pub struct Tail {
    text: String,
    runs: Vec<Run>,
}

impl Tail {
    pub fn end(&self) -> Option<u16> {
        self.runs.last().map(|run| run.cols.end)
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn runs(&self) -> impl Iterator<Item = (Range<u16>, &str, Pen)> {
        self.runs.iter().map(|run| (run.cols.clone(), &self.text[run.bytes.clone()], run.pen))
    }

    pub fn push(&mut self, cols: Range<u16>, text: &str, pen: Pen) {
        let bytes = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        match self.runs.last_mut().filter(|last| last.cols.end == cols.start && last.pen == pen) {
            Some(last) => (last.cols.end, last.bytes.end) = (cols.end, bytes.end),
            None => self.runs.push(Run { cols, bytes, pen }),
        }
    }

    /// Drops the runs that begin at `col` or later.
    pub fn cut(&mut self, col: u16) {
        self.runs.truncate(self.runs.partition_point(|run| run.cols.start < col));
        self.text.truncate(self.runs.last().map_or(0, |run| run.bytes.end));
    }
}
