//! When a frame is drawn, and how much of it. An echo is drawn at once and costs a row; other output waits its turn.

use std::time::Duration;

use ratatui::layout::Rect;
use tokio::time::Instant;

use super::bars;
use super::desk::{Desk, Notice};
use super::paint::{Depth, Painter};
use super::screen::Screen;
use super::sheet::Sheet;
use crate::model::SeatId;

/// The least time between frames: for the focused pane, for the others and the model, and for quoted output.
const FOCUSED_PACE: Duration = Duration::from_millis(16);
const USUAL_PACE: Duration = Duration::from_millis(33);
const QUOTED_PACE: Duration = Duration::from_millis(250);
/// A program may answer one key in several writes. This many are drawn without a wait.
const ECHO_FRAMES: u8 = 3;

pub struct Frames {
    pub sheet: Sheet,
    painter: Painter,
    /// Seats whose output is not on screen yet.
    printed: Vec<SeatId>,
    /// Something other than output has changed.
    outdated: bool,
    /// The person is waiting to see it.
    urgent: bool,
    echoes: u8,
    /// When all that was pending was last drawn.
    drawn: Instant,
}

impl Frames {
    pub fn new(depth: Depth) -> Frames {
        let (sheet, painter) = (Sheet::default(), Painter::new(depth));
        Frames { sheet, painter, printed: Vec::new(), outdated: true, urgent: true, echoes: 0, drawn: Instant::now() }
    }

    pub fn printed(&mut self, seats: Vec<SeatId>) {
        for seat in seats {
            if !self.printed.contains(&seat) {
                self.printed.push(seat);
            }
        }
    }

    pub fn outdate(&mut self) {
        self.outdated = true;
    }

    pub fn hurry(&mut self) {
        (self.outdated, self.urgent) = (true, true);
    }

    pub fn await_echo(&mut self) {
        self.echoes = ECHO_FRAMES;
    }

    /// When what is pending should be drawn.
    fn due(&self, desk: &Desk) -> Option<Instant> {
        let pace = |seat: &SeatId| match self.sheet.window(*seat) {
            Some(_) if desk.focused() == Some(*seat) => FOCUSED_PACE,
            Some(_) => USUAL_PACE,
            None => QUOTED_PACE,
        };
        let paces = self
            .printed
            .iter()
            .map(pace)
            .chain(self.outdated.then_some(USUAL_PACE))
            .chain(self.urgent.then_some(Duration::ZERO));
        paces
            .min()
            .map(|pace| self.drawn + pace)
            .into_iter()
            .chain(desk.notice.as_ref().map(|notice| notice.until))
            .min()
    }

    /// Draws what these seats have printed, and gives the rows touched. `None` if that takes a whole frame.
    fn refresh(&mut self, desk: &Desk, seats: &[SeatId], has_caret: bool) -> Option<Vec<Rect>> {
        let (sheet, mut changed) = (&mut self.sheet, Vec::new());
        for &seat in seats {
            let (window, pane) =
                (sheet.windows.iter_mut().find(|window| window.seat == seat)?, desk.engine.pane(seat)?);
            let terminal = pane.terminal();
            window.refresh(&mut sheet.buffer, &terminal, &mut changed).then_some(())?;
            if has_caret && desk.focused() == Some(seat) {
                sheet.caret = window.caret(&terminal).filter(|caret| !window.is_covered(caret.at));
            }
        }
        Some(changed)
    }
}

impl Screen {
    /// Appends a frame to `out` if one is due, and says when to call again if more is pending.
    pub fn frame(&mut self, out: &mut Vec<u8>) -> Option<Instant> {
        let (now, frames) = (Instant::now(), &mut self.frames);
        let echo =
            self.desk.focused().filter(|seat| frames.echoes > 0 && !frames.urgent && frames.printed.contains(seat));
        if let Some(seat) = echo {
            frames.echoes -= 1;
            frames.printed.retain(|other| *other != seat);
            self.draw(&[seat], false, out);
        } else if frames.due(&self.desk)? <= now {
            let expired = self.desk.notice.take_if(|notice| notice.until <= now).is_some();
            let (printed, whole) = (std::mem::take(&mut frames.printed), frames.outdated || expired);
            frames.drawn = now;
            self.draw(&printed, whole, out);
        }
        self.frames.due(&self.desk)
    }

    fn draw(&mut self, printed: &[SeatId], whole: bool, out: &mut Vec<u8>) {
        let has_caret = self.layers.len() == super::screen::BOTTOM_LAYERS;
        let partial = if whole { None } else { self.frames.refresh(&self.desk, printed, has_caret) };
        let changed = partial.unwrap_or_else(|| self.draw_layers());
        let Frames { sheet, painter, .. } = &mut self.frames;
        if std::mem::take(&mut self.desk.outside.redraw) {
            painter.forget();
        }
        painter.paint(&sheet.buffer, &changed, sheet.caret, out);
        self.desk.flush_outside(out);
    }

    fn draw_layers(&mut self) -> Vec<Rect> {
        self.follow_model();
        let (desk, frames) = (&mut self.desk, &mut self.frames);
        (frames.outdated, frames.urgent) = (false, false);
        let sheet = &mut frames.sheet;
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
        let title = super::figures::joined([desk.focused().map(|seat| desk.seat_name(seat)), Some(workspace)]);
        desk.outside.set_title(&title);
        vec![desk.screen]
    }
}
