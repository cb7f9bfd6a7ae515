//! The rows of one screen. Each is some [`Cells`] and then [`Runs`], which become cells for what runs cannot do:
//! joining glyphs, cutting a wide one, and shifting text sideways.

use std::ops::Range;

use super::cells::{Cell, Cells};
use super::runs::Runs;
use crate::term::Size;
use crate::term::line::Line;
use crate::term::packed::{Packer, Row};
use crate::term::pen::{Color, Pen};

/// Room for the sequences that set a row's pens.
const USUAL_STYLE_BYTES: usize = 64;

#[derive(Clone, Default)]
struct RowState {
    /// If the line goes on in the next row, how many cells it has in this one. A wide glyph can leave one over.
    wraps_at: Option<u16>,
    /// Its cells are blank from this column on.
    celled: u16,
    runs: Runs,
    /// The row is as it was in the last picture.
    pictured: bool,
}

impl RowState {
    /// No column from this one on has been written.
    fn used(&self) -> u16 {
        self.runs.end().unwrap_or(self.celled)
    }

    /// Says whether its runs could take the change.
    fn replace(&mut self, cols: Range<u16>, text: &str, pen: Pen) -> bool {
        self.pictured = false;
        cols.start >= self.celled && self.runs.replace(cols, text, pen).is_some()
    }
}

pub struct Grid {
    pub size: Size,
    cells: Option<Cells>,
    rows: Vec<RowState>,
}

impl Grid {
    pub fn new(size: Size) -> Self {
        Self { size, cells: None, rows: vec![RowState::default(); size.rows.into()] }
    }

    /// A grid with as much of these rows as fits.
    pub fn with_rows(size: Size, rows: &[Row]) -> Self {
        let mut grid = Self::new(size);
        for (row, packed) in (0..size.rows).zip(rows) {
            let line = Line::unpack(packed.packed.as_bytes());
            for glyph in line.glyphs.iter().take_while(|glyph| glyph.end() <= usize::from(size.cols)) {
                let text = line.text_of(glyph);
                let write = if text.chars().nth(1).is_none() { Self::write } else { Self::write_glyph };
                write(&mut grid, row, glyph.col as u16, text, glyph.width, glyph.pen);
            }
            grid.set_wrap(row, packed.wrapped.then_some(line.width().min(size.cols.into()) as u16));
        }
        grid
    }

    /// Writes text that fits in the row, and in which each character is a glyph.
    pub fn write(&mut self, row: u16, col: u16, text: &str, width: u16, pen: Pen) {
        if !self.rows[usize::from(row)].replace(col..col + width, text, pen) {
            self.edit(row, col + width).write(row, col, text, pen);
        }
    }

    pub fn write_glyph(&mut self, row: u16, col: u16, glyph: &str, width: u16, pen: Pen) {
        self.edit(row, col + width).write_glyph(row, col, glyph, pen);
    }

    pub fn erase(&mut self, row: u16, cols: Range<u16>, pen: Pen) {
        let (state, colored) = (&mut self.rows[usize::from(row)], pen.bg != Color::Default);
        let erased = cols.start..cols.end.min(if colored { self.size.cols } else { state.used() });
        let blanks = if colored { " ".repeat(erased.len()) } else { String::new() };
        if !erased.is_empty() && !state.replace(erased.clone(), &blanks, pen.eraser()) {
            self.edit(row, erased.end).erase(row, erased, pen);
        }
        if cols.end >= self.size.cols && cols.start < self.size.cols {
            self.set_wrap(row, None);
            if !colored {
                let state = &mut self.rows[usize::from(row)];
                state.celled = state.celled.min(cols.start);
            }
        }
    }

    pub fn insert(&mut self, row: u16, col: u16, count: u16, pen: Pen) {
        let count = count.min(self.size.cols - col);
        self.shift(row, col, count.into());
        self.fill(row, col..col + count, pen);
    }

    pub fn delete(&mut self, row: u16, col: u16, count: u16, pen: Pen) {
        let count = count.min(self.size.cols - col);
        self.shift(row, col, -i32::from(count));
        self.fill(row, self.size.cols - count..self.size.cols, pen);
    }

    fn shift(&mut self, row: u16, col: u16, count: i32) {
        // The cell that a wide glyph left over is no longer the last.
        self.set_wrap(row, self.rows[usize::from(row)].wraps_at.and(Some(self.size.cols)));
        self.edit(row, self.size.cols).shift(row, col, count);
    }

    /// Moves `rows` up by `count`, or down if it is negative.
    pub fn scroll(&mut self, rows: Range<u16>, count: i32, pen: Pen) {
        let distance = count.unsigned_abs().min(rows.len() as u32) as u16;
        if usize::from(distance) == rows.len() {
            return rows.for_each(|row| self.erase(row, 0..self.size.cols, pen));
        }
        let states = &mut self.rows[rows.start.into()..rows.end.into()];
        if let Some(cells) = self.cells.as_mut().filter(|_| states.iter().any(|state| state.celled > 0)) {
            cells.scroll(rows.clone(), distance, count > 0);
        }
        states.iter_mut().for_each(|state| state.pictured = false);
        let fresh = if count > 0 {
            states.rotate_left(distance.into());
            rows.end - distance..rows.end
        } else {
            states.rotate_right(distance.into());
            self.set_wrap(rows.end - 1, None);
            rows.start..rows.start + distance
        };
        for row in fresh {
            let state = &mut self.rows[usize::from(row)];
            (state.wraps_at, state.celled) = (None, 0);
            state.runs.clear();
            self.fill(row, 0..self.size.cols, pen);
        }
    }

    /// Gives new cells the pen's background, which vt100 does not.
    fn fill(&mut self, row: u16, cols: Range<u16>, pen: Pen) {
        if pen.bg != Color::Default {
            self.erase(row, cols, pen);
        }
    }

    pub fn set_wrap(&mut self, row: u16, col: Option<u16>) {
        let state = &mut self.rows[usize::from(row)];
        state.pictured &= state.wraps_at == col;
        state.wraps_at = col;
    }

    /// Turns the row's runs into cells, for a change that stops short of column `end`.
    pub(super) fn edit(&mut self, row: u16, end: u16) -> &mut Cells {
        let cells = self.cells.get_or_insert_with(|| Cells::new(self.size));
        let state = &mut self.rows[usize::from(row)];
        (state.celled, state.pictured) = (state.used().max(end), false);
        state.runs.iter().for_each(|(cols, text, pen)| cells.write(row, cols.start, text, pen));
        state.runs.clear();
        cells
    }

    pub fn cell(&mut self, row: u16, col: u16) -> Option<Cell<'_>> {
        self.edit(row, 0).get(row, col)
    }

    pub fn row(&self, row: u16) -> Row {
        let RowState { wraps_at, celled, runs, .. } = &self.rows[usize::from(row)];
        let cell = |col| self.cells.as_ref()?.get(row, col);
        let is_written =
            |&col: &u16| cell(col).is_some_and(|cell| !cell.glyph.is_empty() || cell.pen != Pen::default());
        let celled = (0..*celled).rfind(is_written).map_or(0, |col| col + 1);
        let (mut packer, mut col) = (Packer::with_capacity(usize::from(celled) + runs.bytes() + USUAL_STYLE_BYTES), 0);
        while let Some(cell) = (col < celled).then(|| cell(col)).flatten() {
            packer.push_glyph(if cell.glyph.is_empty() { " " } else { &cell.glyph }, cell.pen);
            col += cell.width;
        }
        for (cols, text, pen) in runs.iter() {
            packer.push_blanks(cols.start.saturating_sub(col).into());
            packer.push_glyphs(text, pen);
            col = cols.end;
        }
        packer.push_blanks(wraps_at.unwrap_or(0).saturating_sub(col).into());
        packer.finish(wraps_at.is_some())
    }

    pub fn rows(&self) -> Vec<Row> {
        (0..self.size.rows).map(|row| self.row(row)).collect()
    }

    /// How many rows there are down to the last with anything in it.
    pub fn used_rows(&self) -> u16 {
        (0..self.size.rows).rfind(|&row| !self.row(row).packed.is_empty()).map_or(0, |row| row + 1)
    }

    pub fn touch_all(&mut self) {
        self.rows.iter_mut().for_each(|state| state.pictured = false);
    }

    /// The rows that may have changed since this was last asked.
    pub fn take_touched_rows(&mut self) -> impl Iterator<Item = (usize, Row)> {
        (0..self.rows.len()).filter_map(|row| {
            let pictured = std::mem::replace(&mut self.rows[row].pictured, true);
            (!pictured).then(|| (row, self.row(row as u16)))
        })
    }
}
