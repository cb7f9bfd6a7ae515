//! The screen as it was last fit to be seen, and when each of its rows changed.

use super::packed::Row;
use super::screen::Screen;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    pub col: u16,
    pub row: u16,
    pub visible: bool,
    /// As in DECSCUSR: 0 is the user's own, then block, underline and bar, each blinking and then steady.
    pub shape: u8,
}

#[derive(Default)]
pub struct Picture {
    /// The terminal's version when this was taken.
    pub version: u64,
    pub cols: u16,
    pub rows: Vec<Row>,
    /// The version at which each row became what it is.
    pub changed: Vec<u64>,
    pub cursor: Cursor,
    /// The number of the line in the first row, and how many bytes of that line are in history.
    pub first_line: u64,
    pub bytes_above: usize,
}

impl Picture {
    pub fn update(&mut self, screen: &mut Screen, cursor: Cursor, version: u64) {
        let size = screen.size();
        if (self.cols, self.rows.len()) != (size.cols, size.rows.into()) {
            self.cols = size.cols;
            self.rows = vec![Row::default(); size.rows.into()];
            self.changed = vec![version; size.rows.into()];
        }
        for (index, row) in screen.take_touched_rows() {
            if self.rows[index] != row {
                (self.rows[index], self.changed[index]) = (row, version);
            }
        }
        // The alternate screen does not go on with a line that the primary one began.
        let above = screen.history.open().len();
        let apart = screen.is_alternate() && above > 0;
        self.first_line = screen.history.end() + u64::from(apart);
        self.bytes_above = if apart { 0 } else { above };
        (self.cursor, self.version) = (cursor, version);
    }

    /// The rows of each logical line.
    pub fn lines(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.split_inclusive(|row| !row.wrapped)
    }
}
