//! The primary and the alternate screen, the cursor that writes on them, and the history that rows scroll into.

mod cells;
mod grid;
mod marks;
mod print;
mod reflow;
mod runs;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Size;
use super::history::History;
use super::packed::Row;
use super::pen::Pen;
use grid::Grid;
pub use marks::LINK_NUMBERS;

pub const TAB_WIDTH: usize = 8;

/// The cursor, and all that is saved and restored with it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Head {
    pub row: u16,
    /// One past the last column while a wrap is pending.
    pub col: u16,
    pub pen: Pen,
    /// Rows count from the top of the scroll region.
    pub origin: bool,
    /// Whether G0 and G1 are the line-drawing set, and whether G1 is in use.
    pub line_drawing: [bool; 2],
    pub shifted: bool,
}

/// All of a screen but its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub head: Head,
    /// For the primary and the alternate screen.
    saved: [Head; 2],
    pub region: Range<u16>,
    /// Where they are not at every eighth column.
    tab_stops: Option<Vec<u16>>,
    pub autowrap: bool,
    pub insert: bool,
    /// A line feed also returns the carriage.
    pub newline: bool,
}

impl Settings {
    fn new(size: Size) -> Self {
        let head = Head::default();
        Self {
            head,
            saved: [head; 2],
            region: 0..size.rows,
            tab_stops: None,
            autowrap: true,
            insert: false,
            newline: false,
        }
    }
}

/// A screen as a snapshot holds it.
#[derive(Serialize, Deserialize)]
pub struct SavedScreen {
    size: Size,
    settings: Settings,
    primary: Vec<Row>,
    alternate: Option<Vec<Row>>,
}

pub struct Screen {
    /// The grid that is shown, and the primary one while that is the alternate.
    grid: Grid,
    behind: Option<Grid>,
    pub settings: Settings,
    pub history: History,
}

impl Screen {
    pub fn new(size: Size, history: History) -> Self {
        Self { grid: Grid::new(size), behind: None, settings: Settings::new(size), history }
    }

    pub fn save(&self) -> SavedScreen {
        SavedScreen {
            size: self.size(),
            settings: self.settings.clone(),
            primary: self.behind.as_ref().unwrap_or(&self.grid).rows(),
            alternate: self.is_alternate().then(|| self.grid.rows()),
        }
    }

    pub fn load(saved: SavedScreen, history: History) -> Self {
        let mut grid = Grid::with_rows(saved.size, &saved.primary);
        let behind = saved.alternate.map(|rows| std::mem::replace(&mut grid, Grid::with_rows(saved.size, &rows)));
        Self { grid, behind, settings: saved.settings, history }
    }

    pub fn size(&self) -> Size {
        self.grid.size
    }

    pub fn is_alternate(&self) -> bool {
        self.behind.is_some()
    }

    pub fn take_touched_rows(&mut self) -> impl Iterator<Item = (usize, Row)> {
        self.grid.take_touched_rows()
    }

    pub fn use_alternate(&mut self, on: bool) {
        if on && !self.is_alternate() {
            let alternate = Grid::new(self.size());
            self.behind = Some(std::mem::replace(&mut self.grid, alternate));
            self.erase_rows(0..self.size().rows);
        } else if let Some(primary) = self.behind.take_if(|_| !on) {
            self.grid = primary;
            self.grid.touch_all();
        }
    }

    /// Forgets all settings, but leaves the cursor and the text where they are.
    pub fn reset_settings(&mut self) {
        let Head { row, col, .. } = self.settings.head;
        self.settings = Settings { head: Head { row, col, ..Head::default() }, ..Settings::new(self.size()) };
    }

    /// Puts the cursor at the start of a row below all text.
    pub fn leave_text(&mut self) {
        if let Some(last) = self.grid.used_rows().checked_sub(1) {
            self.move_to(last, 0);
            self.line_feed();
        }
    }

    pub fn save_cursor(&mut self) {
        self.settings.saved[usize::from(self.is_alternate())] = self.settings.head;
    }

    pub fn restore_cursor(&mut self) {
        self.settings.head = self.settings.saved[usize::from(self.is_alternate())];
    }

    /// The cursor's row and column, which is the last one while a wrap is pending.
    pub fn cursor(&self) -> (u16, u16) {
        (self.settings.head.row, self.settings.head.col.min(self.size().cols - 1))
    }

    pub fn move_to(&mut self, row: u16, col: u16) {
        let Size { cols, rows } = self.size();
        (self.settings.head.row, self.settings.head.col) = (row.min(rows - 1), col.min(cols - 1));
    }

    /// The rows that a program can address: in origin mode, only the scroll region.
    pub fn addressable(&self) -> Range<u16> {
        if self.settings.head.origin { self.settings.region.clone() } else { 0..self.size().rows }
    }

    pub fn address(&mut self, row: u16, col: u16) {
        let rows = self.addressable();
        self.move_to(rows.start.saturating_add(row).min(rows.end - 1), col);
    }

    pub fn move_up(&mut self, count: u16) {
        let ((row, col), top) = (self.cursor(), self.settings.region.start);
        self.move_to(row.saturating_sub(count).max(if row >= top { top } else { 0 }), col);
    }

    pub fn move_down(&mut self, count: u16) {
        let ((row, col), end) = (self.cursor(), self.settings.region.end);
        self.move_to(row.saturating_add(count).min(if row < end { end - 1 } else { u16::MAX }), col);
    }

    fn tab_stops(&self) -> impl DoubleEndedIterator<Item = u16> {
        (0..self.size().cols).filter(|&col| match &self.settings.tab_stops {
            Some(stops) => stops.binary_search(&col).is_ok(),
            None => usize::from(col).is_multiple_of(TAB_WIDTH),
        })
    }

    pub fn tab_forward(&mut self, count: u16) {
        let col = self.settings.head.col;
        let stop = self.tab_stops().filter(|&stop| stop > col).nth(usize::from(count) - 1);
        self.settings.head.col = stop.unwrap_or(col.max(self.size().cols - 1));
    }

    pub fn tab_back(&mut self, count: u16) {
        let col = self.cursor().1;
        let stop = self.tab_stops().rev().filter(|&stop| stop < col).nth(usize::from(count) - 1);
        self.settings.head.col = stop.unwrap_or(0);
    }

    pub fn set_tab_stop(&mut self, on: bool) {
        let col = self.cursor().1;
        let mut stops: Vec<u16> = self.tab_stops().filter(|&stop| stop != col).chain(on.then_some(col)).collect();
        stops.sort_unstable();
        self.settings.tab_stops = Some(stops);
    }

    pub fn clear_tab_stops(&mut self) {
        self.settings.tab_stops = Some(Vec::new());
    }

    pub fn set_region(&mut self, rows: Range<u16>) {
        let rows = rows.start..rows.end.min(self.size().rows);
        if rows.len() >= 2 {
            self.settings.region = rows;
            self.address(0, 0);
        }
    }

    /// Whether a plain line would do here just what it does on a new terminal.
    pub fn is_plain(&self) -> bool {
        let Settings { head, region, tab_stops, autowrap, insert, .. } = &self.settings;
        !self.is_alternate()
            && *region == (0..self.size().rows)
            && tab_stops.is_none()
            && *autowrap
            && !insert
            && !head.line_drawing[usize::from(head.shifted)]
            && head.pen.link == 0
    }

    /// Moves down a row, and says whether that scrolled.
    pub fn line_feed(&mut self) -> bool {
        let (row, col) = self.cursor();
        let scrolls = row + 1 == self.settings.region.end;
        if scrolls {
            // Under ordinary output a new row stays blank, or a colour that spans lines would smear to the edge.
            let ordinary = !self.is_alternate() && self.settings.region.len() == usize::from(self.size().rows);
            let pen = if ordinary { Pen::default() } else { self.settings.head.pen };
            self.scroll_out(self.settings.region.clone(), 1, pen);
        }
        self.move_to(row + u16::from(!scrolls), col);
        scrolls
    }

    pub fn reverse_line_feed(&mut self) {
        let (row, col) = self.cursor();
        let scrolls = row == self.settings.region.start;
        if scrolls {
            self.scroll_down(1);
        }
        self.move_to(row.saturating_sub(u16::from(!scrolls)), col);
    }

    pub fn scroll_up(&mut self, count: u16) {
        self.scroll_out(self.settings.region.clone(), count, self.settings.head.pen);
    }

    pub fn scroll_down(&mut self, count: u16) {
        self.shift(self.settings.region.clone(), -i32::from(count), self.settings.head.pen);
    }

    /// Deletes rows at the cursor, or inserts them if `count` is negative.
    pub fn delete_rows(&mut self, count: i32) {
        let Head { row, pen, .. } = self.settings.head;
        if self.settings.region.contains(&row) {
            self.shift(row..self.settings.region.end, count, pen);
        }
    }

    /// Sends the rows above the cursor to history.
    pub fn retire_rows_above(&mut self) {
        let row = std::mem::take(&mut self.settings.head.row);
        if row > 0 {
            self.scroll_out(0..self.size().rows, row, Pen::default());
        }
    }

    /// Does without the shortcut of runs, to show that they change nothing.
    #[cfg(test)]
    pub fn make_cells(&mut self) {
        (0..self.size().rows).for_each(|row| _ = self.grid.edit(row, 0));
    }

    /// Blanks the screen, and gives back the memory of its cells.
    pub fn drop_cells(&mut self) {
        self.grid = Grid::new(self.size());
    }

    /// Scrolls up. What leaves by the primary screen's top is kept, even if the rows end before its bottom.
    fn scroll_out(&mut self, rows: Range<u16>, count: u16, pen: Pen) {
        if rows.start > 0 || self.is_alternate() {
            return self.shift(rows, count.into(), pen);
        }
        for row in 0..count.min(rows.end) {
            self.history.push_row(&self.grid.row(row));
        }
        self.grid.scroll(rows, count.into(), pen);
    }

    fn shift(&mut self, rows: Range<u16>, count: i32, pen: Pen) {
        self.end_line_above(rows.start);
        self.grid.scroll(rows, count, pen);
    }

    fn end_line_above(&mut self, row: u16) {
        match row.checked_sub(1) {
            Some(above) => self.grid.set_wrap(above, None),
            None if self.is_alternate() => {}
            None => self.history.close(),
        }
    }

    /// Erases columns of the cursor's row.
    pub fn erase(&mut self, cols: Range<u16>) {
        self.grid.erase(self.settings.head.row, cols, self.settings.head.pen);
    }

    pub fn erase_rows(&mut self, rows: Range<u16>) {
        rows.for_each(|row| self.grid.erase(row, 0..u16::MAX, self.settings.head.pen));
    }

    /// Erases everything. The primary screen's text goes to history.
    pub fn clear(&mut self) {
        if !self.is_alternate() {
            (0..self.grid.used_rows()).for_each(|row| self.history.push_row(&self.grid.row(row)));
            self.history.close();
        }
        self.erase_rows(0..self.size().rows);
    }

    pub fn insert_cells(&mut self, count: u16) {
        let (row, col) = self.cursor();
        self.grid.insert(row, col, count, self.settings.head.pen);
    }

    pub fn delete_cells(&mut self, count: u16) {
        let (row, col) = self.cursor();
        self.grid.delete(row, col, count, self.settings.head.pen);
    }
}
