//! A row as runs of text, each in one pen. That is all that most rows ever need, and far cheaper than cells.

use std::ops::Range;

use crate::term::glyph;
use crate::term::pen::Pen;

#[derive(Clone)]
struct Run {
    cols: Range<u16>,
    /// How much of the row's text is its own.
    bytes: usize,
    pen: Pen,
}

/// Each character is a glyph. Nothing has been written between two runs.
#[derive(Clone, Default)]
pub struct Runs {
    text: String,
    runs: Vec<Run>,
}

impl Runs {
    pub fn end(&self) -> Option<u16> {
        self.runs.last().map(|run| run.cols.end)
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<u16>, &str, Pen)> {
        self.runs.iter().scan(self.text.as_str(), |rest, run| {
            let text;
            (text, *rest) = rest.split_at(run.bytes);
            Some((run.cols.clone(), text, run.pen))
        })
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.runs.clear();
    }

    /// Puts text in these columns, or empties them if it is empty. `None` if that would cut a wide glyph in two.
    pub fn replace(&mut self, cols: Range<u16>, text: &str, pen: Pen) -> Option<()> {
        let ((first, start), (last, end)) = (self.split(cols.start)?, self.split(cols.end)?);
        self.text.drain(start..end);
        self.text.insert_str(start, text);
        self.runs.drain(first..last);
        match self.runs[..first].last_mut().filter(|before| before.cols.end == cols.start && before.pen == pen) {
            _ if text.is_empty() => {}
            Some(before) => (before.cols.end, before.bytes) = (cols.end, before.bytes + text.len()),
            None => self.runs.insert(first, Run { cols, bytes: text.len(), pen }),
        }
        Some(())
    }

    /// Ends any run that crosses `col` there, and says how many runs and bytes come before it.
    fn split(&mut self, col: u16) -> Option<(usize, usize)> {
        if self.end().is_none_or(|end| end <= col) {
            return Some((self.runs.len(), self.text.len()));
        }
        let index = self.runs.partition_point(|run| run.cols.end <= col);
        let start = self.runs[..index].iter().map(|run| run.bytes).sum();
        let run = &mut self.runs[index];
        if col <= run.cols.start {
            return Some((index, start));
        }
        let (text, width) = (&self.text[start..start + run.bytes], col - run.cols.start);
        let (bytes, _) = Some(glyph::fitting(text, width, |_| true)).filter(|(_, fitted)| *fitted == width)?;
        let rest = Run { cols: col..run.cols.end, bytes: run.bytes - bytes, pen: run.pen };
        (run.cols.end, run.bytes) = (col, bytes);
        self.runs.insert(index + 1, rest);
        Some((index + 1, start + bytes))
    }
}
