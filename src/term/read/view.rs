//! A screenful of rows, live or scrolled back, and the way between its cells and positions.
//!
//! A view is named by its `top`: a position in its first row, or `None` for the live screen.

use std::ops::Range;
use std::rc::Rc;

use ratatui::layout::Rect;

use super::{Position, Span, cols_in, span};
use crate::term::Terminal;
use crate::term::emulator::Emulator;
use crate::term::line::Line;

pub struct ShownRow {
    pub number: u64,
    pub line: Rc<Line>,
    /// The columns of the line that it shows.
    pub cols: Range<usize>,
}

impl Emulator {
    fn live_top(&self) -> Position {
        let line = self.picture.first_line;
        Position { line, col: self.read(line, |above, _| Line::unpack(above).width()) }
    }

    /// The columns of one of a line's rows, up to the screen's edge.
    pub(super) fn row_cols(&self, line: &Line, row: usize) -> Range<usize> {
        let cols = line.row(row);
        cols.start..cols.end.min(cols.start + usize::from(self.picture.cols))
    }

    /// Never empty.
    pub(super) fn shown_rows(&self, top: Option<Position>) -> Vec<ShownRow> {
        let live = self.live_top();
        let top = top.map_or(live, |top| self.kept(top).min(live));
        let rows = (top.line..=*self.numbers().end()).flat_map(|number| {
            let line = Rc::new(self.line(number));
            let first = if number == top.line { line.row_of(top.col) } else { 0 };
            (first..line.height()).map(move |row| ShownRow {
                number,
                cols: self.row_cols(&line, row),
                line: line.clone(),
            })
        });
        rows.take(self.picture.rows.len()).collect()
    }
}

impl Terminal {
    /// The view that is `rows` further down, or back in history if negative.
    pub fn scroll(&self, top: Option<Position>, rows: isize) -> Option<Position> {
        let live = self.look().live_top();
        let from = top.map_or(live, |top| self.row_at(top).start);
        Some(self.step(from, rows)).filter(|&top| top < live)
    }

    /// All that a view shows.
    pub fn shown(&self, top: Option<Position>) -> Span {
        let rows = self.look().shown_rows(top);
        let [first, last] = [0, rows.len() - 1].map(|index| span(rows[index].number, rows[index].cols.clone()));
        first.start..last.end
    }

    /// The position in a view's cell, or in the nearest one.
    pub fn position_at(&self, top: Option<Position>, col: u16, row: u16) -> Position {
        let rows = self.look().shown_rows(top);
        let ShownRow { number, cols, .. } = &rows[usize::from(row).min(rows.len() - 1)];
        Position { line: *number, col: (cols.start + usize::from(col)).min(cols.end - 1) }
    }

    /// The column and row at which a view shows a position.
    pub fn locate(&self, top: Option<Position>, position: Position) -> Option<(u16, u16)> {
        (0..).zip(self.look().shown_rows(top)).find_map(|(index, ShownRow { number, line, cols })| {
            let here = number == position.line && line.row_of(position.col) == line.row_of(cols.start);
            here.then(|| ((position.col.min(cols.end - 1) - cols.start) as u16, index))
        })
    }

    /// The cells in which a view shows a span, one rectangle a row.
    pub fn rects(&self, top: Option<Position>, span: Span) -> Vec<Rect> {
        self.rects_of(top, &[span]).concat()
    }

    /// As [`Terminal::rects`], for each of many spans.
    pub fn rects_of(&self, top: Option<Position>, spans: &[Span]) -> Vec<Vec<Rect>> {
        let rows = if spans.is_empty() { Vec::new() } else { self.look().shown_rows(top) };
        let rect = |span: &Span, index: u16, row: &ShownRow| {
            let cols = cols_in(span, row.number);
            let (start, end) = (cols.start.max(row.cols.start), cols.end.min(row.cols.end));
            (start < end).then(|| Rect::new((start - row.cols.start) as u16, index, (end - start) as u16, 1))
        };
        spans.iter().map(|span| (0..).zip(&rows).filter_map(|(index, row)| rect(span, index, row)).collect()).collect()
    }
}
