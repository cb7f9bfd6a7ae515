//! The cells of one screen, held by vt100, which is only ever told what it does right: it never wraps or scrolls unasked.

use std::borrow::Cow;
use std::num::NonZeroU16;
use std::ops::Range;

use super::marks;
use crate::term::Size;
use crate::term::glyph::MARKS;
use crate::term::line::Line;
use crate::term::packed::{Packer, Row};
use crate::term::params::push_number;
use crate::term::pen::{Color, Pen};

#[derive(Clone, Copy, Default)]
struct RowState {
    /// If the line goes on in the next row, how many cells it has in this one. A wide glyph can leave one over.
    wraps_at: Option<u16>,
    /// No cell from this column on has been written.
    used: u16,
    /// The row is as it was in the last picture.
    pictured: bool,
}

pub struct Cell<'a> {
    pub glyph: Cow<'a, str>,
    pub col: u16,
    pub width: u16,
    pub pen: Pen,
}

pub struct Grid {
    pub size: Size,
    /// Made at the first write, since it takes 32 bytes a cell.
    parser: Option<vt100::Parser>,
    rows: Vec<RowState>,
    /// What vt100 was last told, and what it is about to be.
    pen: Pen,
    region: Range<u16>,
    commands: String,
}

impl Grid {
    pub fn new(size: Size) -> Self {
        Self {
            size,
            parser: None,
            rows: vec![RowState::default(); size.rows.into()],
            pen: Pen::default(),
            region: 0..size.rows,
            commands: String::new(),
        }
    }

    /// A grid with as much of these rows as fits.
    pub fn with_rows(size: Size, rows: &[Row]) -> Self {
        let mut grid = Self::new(size);
        for (row, packed) in (0..size.rows).zip(rows) {
            let line = Line::unpack(packed.packed.as_bytes());
            for glyph in line.glyphs.iter().take_while(|glyph| glyph.end() <= usize::from(size.cols)) {
                grid.write_glyph(row, glyph.col as u16, line.text_of(glyph), glyph.width, glyph.pen);
            }
            grid.set_wrap(row, packed.wrapped.then_some(line.width().min(size.cols.into()) as u16));
        }
        grid
    }

    /// Writes text that fits in the row, and in which each character is a glyph.
    pub fn write(&mut self, row: u16, col: u16, text: &str, width: u16, pen: Pen) {
        self.aim(row, col, col + width, pen);
        if pen.link == 0 && marks::unknown_attributes(pen) == 0 && (text.is_ascii() || !text.contains('\u{fffd}')) {
            self.commands.push_str(text);
        } else {
            text.matches(|_| true).for_each(|glyph| marks::encode(glyph, pen, &mut self.commands));
        }
        self.send();
    }

    pub fn write_glyph(&mut self, row: u16, col: u16, glyph: &str, width: u16, pen: Pen) {
        self.aim(row, col, col + width, pen);
        marks::encode(glyph, pen, &mut self.commands);
        self.send();
    }

    pub fn erase(&mut self, row: u16, cols: Range<u16>, pen: Pen) {
        let (used, colored) = (self.rows[usize::from(row)].used, pen.bg != Color::Default);
        let end = cols.end.min(if colored { self.size.cols } else { used });
        if cols.start < end {
            self.aim(row, cols.start, end, pen.eraser());
            self.command(&[end - cols.start], 'X');
            self.send();
        }
        if cols.end >= self.size.cols && cols.start < self.size.cols {
            self.set_wrap(row, None);
            if !colored {
                self.rows[usize::from(row)].used = used.min(cols.start);
            }
        }
    }

    pub fn insert(&mut self, row: u16, col: u16, count: u16, pen: Pen) {
        let count = count.min(self.size.cols - col);
        self.edit_row(row, col, count, '@');
        self.fill(row, col..col + count, pen);
    }

    pub fn delete(&mut self, row: u16, col: u16, count: u16, pen: Pen) {
        let count = count.min(self.size.cols - col);
        self.edit_row(row, col, count, 'P');
        self.fill(row, self.size.cols - count..self.size.cols, pen);
    }

    fn edit_row(&mut self, row: u16, col: u16, count: u16, letter: char) {
        self.aim(row, col, self.size.cols, self.pen);
        // The cell that a wide glyph left over is no longer the last.
        self.set_wrap(row, self.rows[usize::from(row)].wraps_at.and(Some(self.size.cols)));
        self.command(&[count], letter);
        self.send();
    }

    /// Moves `rows` up by `count`, or down if it is negative.
    pub fn scroll(&mut self, rows: Range<u16>, count: i32, pen: Pen) {
        let distance = count.unsigned_abs().min(rows.len() as u32) as u16;
        if usize::from(distance) == rows.len() {
            return rows.for_each(|row| self.erase(row, 0..self.size.cols, pen));
        }
        if self.region != rows {
            self.command(&[rows.start + 1, rows.end], 'r');
            self.region = rows.clone();
        }
        self.command(&[distance], if count > 0 { 'S' } else { 'T' });
        self.send();

        let states = &mut self.rows[rows.start.into()..rows.end.into()];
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
            self.rows[usize::from(row)] = RowState::default();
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

    /// Makes ready to change the cells from `col` to `end`.
    fn aim(&mut self, row: u16, col: u16, end: u16, pen: Pen) {
        let state = &mut self.rows[usize::from(row)];
        (state.used, state.pictured) = (state.used.max(end), false);
        if self.parser.as_ref().is_none_or(|parser| parser.screen().cursor_position() != (row, col)) {
            self.command(&[row + 1, col + 1], 'H');
        }
        if pen != self.pen {
            Pen { attributes: pen.attributes & !marks::unknown_attributes(pen), ..pen }.write(&mut self.commands);
            self.pen = pen;
        }
    }

    fn command(&mut self, numbers: &[u16], letter: char) {
        self.commands.push('\x1b');
        for (index, &number) in numbers.iter().enumerate() {
            self.commands.push(if index == 0 { '[' } else { ';' });
            push_number(&mut self.commands, number.into());
        }
        self.commands.push(letter);
    }

    fn send(&mut self) {
        let [rows, cols] = [self.size.rows, self.size.cols].map(|n| NonZeroU16::new(n).unwrap_or(NonZeroU16::MIN));
        self.parser.get_or_insert_with(|| vt100::Parser::new(rows, cols, 0)).process(self.commands.as_bytes());
        self.commands.clear();
    }

    /// The glyph that covers a column. An empty cell's is empty.
    pub fn cell(&self, row: u16, col: u16) -> Option<Cell<'_>> {
        let empty = |pen| Some(Cell { glyph: Cow::Borrowed(""), col, width: 1, pen });
        let Some(parser) = &self.parser else { return empty(Pen::default()) };
        let cell = parser.screen().cell(row, col)?;
        if cell.is_wide_continuation() {
            return self.cell(row, col.checked_sub(1)?);
        }
        let color = |color| match color {
            vt100::Color::Default => Color::Default,
            vt100::Color::Idx(index) => Color::Indexed(index),
            vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
        };
        let mut pen = Pen { bg: color(cell.bgcolor()), ..Pen::default() };
        if !cell.has_contents() {
            return empty(pen);
        }
        pen.fg = color(cell.fgcolor());
        pen.attributes = (u8::from(cell.bold()) * Pen::BOLD)
            | (u8::from(cell.dim()) * Pen::DIM)
            | (u8::from(cell.italic()) * Pen::ITALIC)
            | (u8::from(cell.underline()) * Pen::UNDERLINE)
            | (u8::from(cell.inverse()) * Pen::INVERSE);
        let text = cell.contents();
        let marked = text.len() > 4 && text.contains(|c| MARKS.contains(&c));
        let glyph = if marked { Cow::Owned(marks::decode(text, &mut pen)) } else { Cow::Borrowed(text) };
        Some(Cell { glyph, col, width: 1 + u16::from(cell.is_wide()), pen })
    }

    pub fn row(&self, row: u16) -> Row {
        let RowState { wraps_at, used, .. } = self.rows[usize::from(row)];
        let is_empty = |col| self.cell(row, col).is_none_or(|cell| cell.glyph.is_empty() && cell.pen == Pen::default());
        let used = (0..used).rfind(|&col| !is_empty(col)).map_or(0, |col| col + 1).max(wraps_at.unwrap_or(0));
        let mut packer = Packer::with_capacity(used.into());
        let mut col = 0;
        while let Some(cell) = self.cell(row, col).filter(|_| col < used) {
            packer.push_glyph(if cell.glyph.is_empty() { " " } else { &cell.glyph }, cell.pen);
            col += cell.width;
        }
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
