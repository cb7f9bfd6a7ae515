//! Draws one frame: all the layers, or only the rows that panes have changed.

use ratatui::layout::Rect;
use tokio::time::Instant;

use super::desk::Notice;
use super::pace::{Beat, Due};
use super::screen::{BOTTOM_LAYERS, Screen};
use super::{bars, figures, stream};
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
            let veil = self.desk.veil();
            let is_veiled_alike = std::mem::replace(&mut self.sheet.veil, veil) == self.sheet.veil;
            let rows = match due {
                Due::Output(seats) if is_veiled_alike => self.draw_output(seats),
                _ => None,
            };
            let changed = rows.unwrap_or_else(|| self.draw_layers());
            if std::mem::take(&mut self.desk.outside.redraw) {
                self.painter.forget();
            }
            let start = out.len();
            self.painter.paint(&self.sheet.buffer, &changed, self.sheet.caret, out);
            if self.recorder.as_ref().is_some_and(|file| !file.record(self.desk.screen.as_size(), &out[start..])) {
                self.desk.farewell = Some("the recording has stopped".into());
            }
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
            let pane = self.desk.pane(seat)?;
            let terminal = pane.terminal();
            let stale = window.stale(&terminal);
            if beat == Beat::Usual && stale == [window.area] {
                self.pace.printed(seat, Beat::Bulk);
                continue;
            }
            window.refresh(&mut sheet.buffer, &sheet.veil, &terminal, &stale).then_some(())?;
            changed.extend(stale);
            if self.layers.len() == BOTTOM_LAYERS && self.desk.focused() == Some(seat) {
                sheet.caret = window.caret(&terminal).filter(|caret| !window.is_covered(caret.at));
            }
        }
        Some(changed)
    }

    fn draw_layers(&mut self) -> Vec<Rect> {
        let next_cut = self.desk.direct();
        self.follow_model();
        let curtain = self.desk.curtain();
        if std::mem::replace(&mut self.curtain, curtain) != curtain {
            self.close_layers(BOTTOM_LAYERS);
        }
        let lowest = self.lowest_layer();
        self.pace.drew_everything();
        let (desk, sheet) = (&mut self.desk, &mut self.sheet);
        sheet.begin(desk.screen, desk.looks.theme.clone());
        curtain.into_iter().for_each(|why| stream::curtain(sheet, desk, why));
        self.layers[lowest..].iter_mut().for_each(|layer| layer.draw(sheet, desk));
        next_cut.into_iter().for_each(|at| sheet.expire_by(at));
        stream::shortcut(sheet, desk);
        if desk.prefixed && curtain.is_none() {
            bars::prefix_hints(sheet, desk);
        }
        if let Some(Notice { said: Err(error), .. }) = &desk.notice {
            bars::error(sheet, desk, error);
        }
        sheet.veil.sweep(&mut sheet.buffer, &sheet.windows, sheet.theme.base());
        desk.look_at(sheet.windows.iter().map(|window| window.seat));
        desk.alert_to_news();
        self.watcher.show(sheet.windows.iter().map(|window| window.seat).chain(sheet.quoted.iter().copied()));
        let workspace = desk.engine.model().workspaces[desk.workspace].name.clone();
        let title = figures::joined([desk.focused().map(|seat| desk.seat_name(seat)), Some(workspace)]);
        desk.outside.set_title(&sheet.veil.hide(if curtain.is_some() { "seatmux" } else { &title }));
        vec![desk.screen]
    }
}
