//! Resizing: the primary screen's lines are wrapped anew, and pass to and from history as they fit.

use super::{Grid, Head, Screen};
use crate::term::Size;
use crate::term::history::History;
use crate::term::line::Line;
use crate::term::packed::Row;

impl Screen {
    pub fn resize(&mut self, size: Size) {
        let settings = &mut self.settings;
        if let Some(primary) = &mut self.behind {
            *primary = reflow(primary, size, &mut settings.saved[0], &mut self.history);
            // A full-screen program draws itself again, so its screen is only cut.
            let above = (settings.head.row + 1).saturating_sub(size.rows);
            settings.head.row -= above;
            self.grid = Grid::with_rows(size, &self.grid.rows()[above.into()..]);
        } else {
            self.grid = reflow(&self.grid, size, &mut settings.head, &mut self.history);
        }
        for head in settings.saved.iter_mut().chain([&mut settings.head]) {
            (head.row, head.col) = (head.row.min(size.rows - 1), head.col.min(size.cols));
        }
        settings.region = 0..size.rows;
    }
}

/// The grid at a new size. The cursor stays on its character.
fn reflow(grid: &Grid, size: Size, head: &mut Head, history: &mut History) -> Grid {
    let used = grid.used_rows().max(head.row + 1);
    let mut rows: Vec<Row> = Vec::new();
    let mut line = Line::unpack(&history.take_open());
    let (mut cursor_in_line, mut cursor_row) = (None, 0);
    for index in 0..used {
        let row = grid.row(index);
        if index == head.row {
            cursor_in_line = Some(line.width() + usize::from(head.col));
        }
        line.extend(row.packed.as_bytes());
        if row.wrapped && index + 1 < used {
            continue;
        }
        line.trim();
        line.extend(&b" ".repeat(cursor_in_line.unwrap_or(0_usize).saturating_sub(line.width())));
        line.wrap(size.cols);
        if let Some(col) = cursor_in_line.take() {
            let row = line.row_of(col);
            (cursor_row, head.col) = (rows.len() + row, (col - line.row(row).start) as u16);
        }
        rows.extend(std::mem::take(&mut line).pack_rows());
    }

    // Only a full screen draws lines back from history: one that was cleared stays clear.
    while used == grid.size.rows
        && rows.len() < usize::from(size.rows)
        && let Some(packed) = history.pop()
    {
        let mut line = Line::unpack(&packed);
        line.trim();
        line.wrap(size.cols);
        cursor_row += line.height();
        rows.splice(..0, line.pack_rows());
    }

    let above = rows.len().saturating_sub(size.rows.into());
    rows[..above].iter().for_each(|row| history.push_row(row));
    head.row = cursor_row.saturating_sub(above) as u16;
    Grid::with_rows(size, &rows[above..])
}
