//! The part of one pane's terminal that is on screen, which can be brought up to date without a whole frame.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position as Cell, Rect};
use ratatui::style::Style;
use regex::Regex;

use crate::config::theme::Tone;
use crate::model::SeatId;
use crate::model::canvas::Xy;
use crate::term::{Position, Span, Terminal, View};
use crate::ui::paint::Caret;
use crate::ui::sheet::{Sheet, row, xy};
use crate::ui::stream::Veil;

/// How a client reads a pane when it is not simply following its output.
#[derive(Default)]
pub struct Reading {
    /// The first row shown, if it is scrolled back.
    pub top: Option<Position>,
    pub selection: Option<Span>,
    pub search: Option<Regex>,
}

impl Reading {
    pub fn is_in_use(&self) -> bool {
        self.top.is_some() || self.selection.is_some() || self.search.is_some()
    }
}

#[derive(Clone)]
pub struct Window {
    pub seat: SeatId,
    pub area: Rect,
    pub view: View,
    version: u64,
    /// Parts of it that something else lies over.
    covers: Vec<Rect>,
}

impl Window {
    pub fn draw(
        sheet: &mut Sheet,
        seat: SeatId,
        terminal: &Terminal,
        area: Rect,
        view: View,
        reading: Option<&Reading>,
    ) -> Window {
        terminal.draw(&mut sheet.buffer, area, view);
        let mut window = Window { seat, area, view, version: terminal.version(), covers: Vec::new() };
        sheet.veil.cover(&mut sheet.buffer, terminal, &window, area);
        if let Some(Reading { selection, search, .. }) = reading {
            let found = Style::reset().patch(sheet.theme.base()).patch(sheet.theme.ink(Tone::Attention)).reversed();
            for span in search.iter().flat_map(|search| terminal.matches(search, terminal.shown(view.top))) {
                if !sheet.veil.touches_secret(terminal, &span) {
                    window.highlight(sheet, terminal, span, found);
                }
            }
            if let Some(span) = selection.clone() {
                let selected = sheet.theme.ink(Tone::Text).not_reversed().patch(sheet.theme.selection());
                window.highlight(sheet, terminal, span, selected);
            }
            window.cover(area);
        }
        window
    }

    pub fn highlight(&self, sheet: &mut Sheet, terminal: &Terminal, span: Span, style: Style) {
        let cells = terminal.rects(self.view.top, span).into_iter().flat_map(|rect| rect.positions());
        for at in cells.filter_map(|cell| self.on_screen(cell.x, cell.y)) {
            sheet.buffer[at].set_style(style);
        }
    }

    pub fn cover(&mut self, area: Rect) {
        // One column more, since a wide character there would reach under the cover.
        let area = Rect { x: area.x.saturating_sub(1), width: area.width + area.x.min(1), ..area };
        if area.intersects(self.area) {
            self.covers.push(area);
        }
    }

    /// The rows of the screen that no longer show what the terminal has. If that is most of them, all.
    pub fn stale(&self, terminal: &Terminal) -> Vec<Rect> {
        let line = |y: u16| Some(row(self.area, y.checked_sub(self.view.row)?.into())).filter(|line| !line.is_empty());
        let lines: Vec<Rect> = terminal.changed_rows(self.version).into_iter().filter_map(line).collect();
        if lines.len() > usize::from(self.area.height / 2) { vec![self.area] } else { lines }
    }

    /// Draws those rows. False if only a whole frame can show them.
    pub fn refresh(&mut self, buffer: &mut Buffer, veil: &Veil, terminal: &Terminal, stale: &[Rect]) -> bool {
        self.version = terminal.version();
        stale.iter().all(|area| {
            terminal.draw(buffer, *area, View { row: self.view.row + area.y - self.area.y, ..self.view });
            veil.cover(buffer, terminal, self, *area) && !self.covers.iter().any(|cover| cover.intersects(*area))
        })
    }

    pub fn caret(&self, terminal: &Terminal) -> Option<Caret> {
        let cursor = terminal.cursor();
        let at = self.on_screen(cursor.col, cursor.row).filter(|_| cursor.visible && self.view.top.is_none())?;
        Some(Caret { at, shape: cursor.shape })
    }

    pub fn is_covered(&self, at: Cell) -> bool {
        self.covers.iter().any(|cover| cover.contains(at))
    }

    /// Where a cell of the pane is, if it is in the window.
    pub fn on_screen(&self, col: u16, row: u16) -> Option<Cell> {
        let at =
            Cell::new(self.area.x + col.checked_sub(self.view.col)?, self.area.y + row.checked_sub(self.view.row)?);
        self.area.contains(at).then_some(at)
    }

    /// Where a run of the pane's cells is, as far as it is in the window.
    pub fn shown(&self, cells: Rect) -> Rect {
        let start = cells.x.max(self.view.col);
        let run = |at: Cell| Rect::new(at.x, at.y, cells.right().saturating_sub(start), 1).intersection(self.area);
        self.on_screen(start, cells.y).map_or(Rect::ZERO, run)
    }

    /// The pane's column and row that are nearest to a cell of the screen.
    pub fn in_pane(&self, at: Cell) -> (u16, u16) {
        let last = Xy::new(i32::from(self.area.width) - 1, i32::from(self.area.height) - 1);
        let Xy { x, y } = (xy(at) - xy(self.area.as_position())).min(last).max(Xy::default());
        (x as u16 + self.view.col, y as u16 + self.view.row)
    }

    pub fn position_at(&self, terminal: &Terminal, top: Option<Position>, at: Cell) -> Position {
        let (col, row) = self.in_pane(at);
        terminal.position_at(top, col, row)
    }
}

impl Sheet {
    pub fn window(&self, seat: SeatId) -> Option<&Window> {
        self.windows.iter().find(|window| window.seat == seat)
    }
}
