//! Draws one frame: all the layers, or only the rows that panes have changed.

use ratatui::layout::Rect;
use tokio::time::Instant;

use super::desk::Notice;
use super::pace::{Beat, Due};
use super::screen::{BOTTOM_LAYERS, Screen};
use super::{bars, figures};
use crate::model::SeatId;

impl Screen {
    /// Appends a frame to `out` if one is due, and says when to call again if more is pending.
    pub fn frame(&mut self, out: &mut Vec<u8>) -> Option<Instant> {
        let now = Instant::now();
        if self.desk.notice.take_if(|notice| notice.until <= now).is_some() {
            self.pace.hurry();
        }
        if self.sheet.expires.take_if(|expires| *expires <= now).is_some() {
            self.pace.hurry();
        }
        if let Some(due) = self.pace.take_due(now) {
            let rows = if let Due::Output(seats) = due { self.draw_output(seats) } else { None };
            let changed = rows.unwrap_or_else(|| self.draw_layers());
            if std::mem::take(&mut self.desk.outside.redraw) {
                self.painter.forget();
            }
            self.painter.paint(&self.sheet.buffer, &changed, self.sheet.caret, out);
            self.desk.flush_outside(out);
        }
        self.pace
            .next(now)
            .into_iter()
            .chain(self.desk.notice.as_ref().map(|notice| notice.until))
            .chain(self.sheet.expires)
            .min()
    }

    /// Draws what these seats have printed, and gives the rows touched. `None` if that takes a whole frame.
    fn draw_output(&mut self, seats: Vec<(SeatId, Beat)>) -> Option<Vec<Rect>> {
        let (sheet, mut changed) = (&mut self.sheet, Vec::new());
        for (seat, beat) in seats {
            let window = sheet.windows.iter_mut().find(|window| window.seat == seat)?;
            let pane = self.desk.engine.pane(seat)?;
            let terminal = pane.terminal();
            let stale = window.stale(&terminal);
            if beat == Beat::Usual && stale == [window.area] {
                self.pace.printed(seat, Beat::Bulk);
                continue;
            }
            window.refresh(&mut sheet.buffer, &terminal, &stale).then_some(())?;
            changed.extend(stale);
            if self.layers.len() == BOTTOM_LAYERS && self.desk.focused() == Some(seat) {
                sheet.caret = window.caret(&terminal).filter(|caret| !window.is_covered(caret.at));
            }
        }
        Some(changed)
    }

    fn draw_layers(&mut self) -> Vec<Rect> {
        self.follow_model();
        self.pace.drew_everything();
        let (desk, sheet) = (&mut self.desk, &mut self.sheet);
        sheet.begin(desk.screen, desk.looks.theme.clone());
        self.layers.iter_mut().for_each(|layer| layer.draw(sheet, desk));
        if desk.prefixed {
            bars::prefix_hints(sheet, desk);
        }
        if let Some(Notice { said: Err(error), .. }) = &desk.notice {
            bars::error(sheet, desk, error);
        }
        self.watcher.show(sheet.windows.iter().map(|window| window.seat).chain(sheet.quoted.iter().copied()));
        let workspace = desk.engine.model().workspaces[desk.workspace].name.clone();
        let title = figures::joined([desk.focused().map(|seat| desk.seat_name(seat)), Some(workspace)]);
        desk.outside.set_title(&title);
        vec![desk.screen]
    }
}
