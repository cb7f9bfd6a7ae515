//! Writing text at the cursor: wrapping it, and joining characters into glyphs.

use super::{Head, Screen};
use crate::term::glyph;
use crate::term::pen::Pen;

impl Screen {
    pub fn print(&mut self, text: &str) {
        let Head { line_drawing, shifted, .. } = self.settings.head;
        if line_drawing[usize::from(shifted)] {
            self.print_unicode(&text.chars().map(glyph::line_drawing).collect::<String>());
        } else {
            self.print_unicode(text);
        }
    }

    fn print_unicode(&mut self, mut text: &str) {
        while let Some(first) = text.chars().next() {
            let mut length = first.len_utf8();
            if let Some(width) = glyph::width(first)
                && !((width == 0 || glyph::is_emoji(first)) && self.join(first))
                && width > 0
            {
                self.make_room(width);
                let room = self.size().cols - self.settings.head.col - width;
                // An emoji may have to join the glyph before it.
                let (more, more_width) = glyph::fitting(&text[length..], room, |c| !glyph::is_emoji(c));
                length += more;
                self.put(&text[..length], width + more_width);
            }
            text = &text[length..];
        }
    }

    fn put(&mut self, text: &str, width: u16) {
        let Head { row, col, pen, .. } = self.settings.head;
        if self.settings.insert {
            self.grid.insert(row, col, width, Pen::default());
        }
        self.grid.write(row, col, text, width, pen);
        self.settings.head.col += width;
    }

    /// Moves the cursor to where a glyph of this width fits.
    fn make_room(&mut self, width: u16) {
        let (Head { row, col, .. }, cols) = (self.settings.head, self.size().cols);
        if col + width <= cols {
            return;
        }
        if self.settings.autowrap {
            self.grid.erase(row, col..cols, Pen::default());
            self.grid.set_wrap(row, Some(col));
            self.line_feed();
            self.settings.head.col = 0;
        } else {
            self.settings.head.col = cols - width;
        }
    }

    /// Adds a character to the glyph before the cursor, if it belongs there.
    fn join(&mut self, c: char) -> bool {
        let Head { row, col, .. } = self.settings.head;
        let Some(cell) = col.checked_sub(1).and_then(|before| self.grid.cell(row, before)) else { return false };
        let base = if cell.glyph.is_empty() { " " } else { &cell.glyph };
        let Some(width) = glyph::joined_width(base, cell.width, c) else { return false };
        let (joined, mut start, pen) = (format!("{base}{c}"), cell.col, cell.pen);
        if width > cell.width {
            self.settings.head.col = start;
            self.make_room(width);
            start = self.settings.head.col;
            self.settings.head.col += width;
        }
        self.grid.write_glyph(self.settings.head.row, start, &joined, width, pen);
        true
    }

    /// The screen alignment pattern.
    pub fn fill_with_e(&mut self) {
        let size = self.size();
        let text = "E".repeat(size.cols.into());
        for row in 0..size.rows {
            self.grid.write(row, 0, &text, size.cols, Pen::default());
            self.grid.set_wrap(row, None);
        }
    }
}
