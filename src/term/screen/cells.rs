//! Cells that can be edited in place. They are held by vt100, which is only ever told what it does right: it never
//! wraps or scrolls unasked.

use std::borrow::Cow;
use std::num::NonZeroU16;
use std::ops::Range;

use super::marks;
use crate::term::Size;
use crate::term::glyph::MARKS;
use crate::term::params::push_number;
use crate::term::pen::{Color, Pen};

pub struct Cell<'a> {
    pub glyph: Cow<'a, str>,
    pub col: u16,
    pub width: u16,
    pub pen: Pen,
}

/// They take 32 bytes each.
pub struct Cells {
    parser: vt100::Parser,
    /// What vt100 was last told, and what it is about to be.
    pen: Pen,
    region: Range<u16>,
    commands: String,
}

impl Cells {
    pub fn new(size: Size) -> Self {
        let [rows, cols] = [size.rows, size.cols].map(|n| NonZeroU16::new(n).unwrap_or(NonZeroU16::MIN));
        let parser = vt100::Parser::new(rows, cols, 0);
        Self { parser, pen: Pen::default(), region: 0..size.rows, commands: String::new() }
    }

    /// Writes text in which each character is a glyph.
    pub fn write(&mut self, row: u16, col: u16, text: &str, pen: Pen) {
        self.aim(row, col, pen);
        if pen.link == 0 && marks::unknown_attributes(pen) == 0 && (text.is_ascii() || !text.contains('\u{fffd}')) {
            self.commands.push_str(text);
        } else {
            text.matches(|_| true).for_each(|glyph| marks::encode(glyph, pen, &mut self.commands));
        }
        self.send();
    }

    pub fn write_glyph(&mut self, row: u16, col: u16, glyph: &str, pen: Pen) {
        self.aim(row, col, pen);
        marks::encode(glyph, pen, &mut self.commands);
        self.send();
    }

    pub fn erase(&mut self, row: u16, cols: Range<u16>, pen: Pen) {
        self.aim(row, cols.start, pen.eraser());
        self.command(&[cols.end - cols.start], 'X');
        self.send();
    }

    /// Moves the row from `col` on to the right by `count`, or to the left if it is negative.
    pub fn shift(&mut self, row: u16, col: u16, count: i32) {
        self.aim(row, col, self.pen);
        self.command(&[count.unsigned_abs() as u16], if count > 0 { '@' } else { 'P' });
        self.send();
    }

    pub fn scroll(&mut self, rows: Range<u16>, distance: u16, is_up: bool) {
        if self.region != rows {
            self.command(&[rows.start + 1, rows.end], 'r');
            self.region = rows;
        }
        self.command(&[distance], if is_up { 'S' } else { 'T' });
        self.send();
    }

    fn aim(&mut self, row: u16, col: u16, pen: Pen) {
        if self.parser.screen().cursor_position() != (row, col) {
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
        self.parser.process(self.commands.as_bytes());
        self.commands.clear();
    }

    /// The glyph that covers a column. An empty cell's is empty.
    pub fn get(&self, row: u16, col: u16) -> Option<Cell<'_>> {
        let cell = self.parser.screen().cell(row, col)?;
        if cell.is_wide_continuation() {
            return self.get(row, col.checked_sub(1)?);
        }
        let color = |color| match color {
            vt100::Color::Default => Color::Default,
            vt100::Color::Idx(index) => Color::Indexed(index),
            vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
        };
        let mut pen = Pen { bg: color(cell.bgcolor()), ..Pen::default() };
        if !cell.has_contents() {
            return Some(Cell { glyph: Cow::Borrowed(""), col, width: 1, pen });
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
}
