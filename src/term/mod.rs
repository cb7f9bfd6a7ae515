//! One terminal: its screen, its history, its replies to queries and the encoding of its input.
//!
//! Output flows one way. The [`backlog`] queues plain lines, the [`emulator`] obeys everything else and edits the
//! [`screen`], and all that [`read`]s the terminal sees only the [`picture`] and the [`history`].

mod backlog;
mod colors;
mod emulator;
mod event;
mod glyph;
mod history;
mod input;
mod line;
mod modes;
mod packed;
mod params;
mod pen;
mod picture;
mod read;
mod screen;
mod snapshot;
#[cfg(test)]
mod tests;

use std::cell::{Ref, RefCell};

use serde::{Deserialize, Serialize};

pub use colors::{Colors, Rgb};
use emulator::Emulator;
pub use event::{Event, Report};
pub use history::HistoryLimit;
pub use input::{Decoder, Input, key_name, key_named};
use modes::Mode;
pub use picture::Cursor;
pub use read::{Direction, Link, Position, Span, Target, View};

/// A terminal's size in cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    pub cols: u16,
    pub rows: u16,
}

impl Size {
    /// A wide character needs two columns, and a scroll region two rows.
    const LEAST: u16 = 2;
    const MOST: u16 = 1000;

    fn clamped(self) -> Self {
        Self { cols: self.cols.clamp(Self::LEAST, Self::MOST), rows: self.rows.clamp(Self::LEAST, Self::MOST) }
    }
}

/// What a program in a PTY takes for its terminal. It does no I/O and reads no clock.
pub struct Terminal {
    /// In a cell because output is played only when somebody looks.
    emulator: RefCell<Emulator>,
}

impl Terminal {
    pub fn new(size: Size, limit: HistoryLimit) -> Self {
        Self { emulator: RefCell::new(Emulator::new(size.clamped(), limit)) }
    }

    /// Takes the program's output, which may be cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.emulator.get_mut().guarded(|emulator| emulator.feed(bytes));
    }

    /// Changes the size, and wraps the primary screen's lines anew.
    pub fn resize(&mut self, size: Size) {
        self.emulator.get_mut().guarded(|emulator| emulator.resize(size.clamped()));
    }

    pub fn size(&self) -> Size {
        self.emulator.borrow().screen.size()
    }

    /// Sets what colour queries are answered with. A program that asked to hear of a change gets a reply.
    pub fn set_colors(&mut self, colors: Colors) {
        self.emulator.get_mut().set_colors(colors);
    }

    /// Answers to the program's queries, to be written to its PTY.
    pub fn take_replies(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.emulator.get_mut().replies)
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.emulator.get_mut().events)
    }

    /// Whether an unfinished synchronized frame is being kept from view.
    pub fn holding(&self) -> bool {
        self.held_frame().is_some()
    }

    /// Tells one held frame from the next, since a single read can end a frame and begin another.
    pub fn held_frame(&self) -> Option<u64> {
        self.emulator.borrow().held_frame
    }

    /// Shows a frame that its program has failed to finish.
    pub fn release(&mut self) {
        self.emulator.get_mut().end_frame();
    }

    /// Makes ready for a new program: its text stays, and nothing that the last one set does.
    pub fn start_over(&mut self) {
        self.emulator.get_mut().guarded(Emulator::start_over);
    }

    pub fn title(&self) -> String {
        self.emulator.borrow().title.clone()
    }

    pub fn alternate_screen(&self) -> bool {
        self.emulator.borrow().screen.is_alternate()
    }

    pub fn bracketed_paste(&self) -> bool {
        self.emulator.borrow().modes.has(Mode::BracketedPaste)
    }

    pub fn wants_mouse(&self) -> bool {
        self.emulator.borrow().modes.tracking().is_some()
    }

    /// Grows whenever what is shown may have changed. Asking costs nothing.
    pub fn version(&self) -> u64 {
        self.emulator.borrow().version
    }

    /// Brings the picture up to date.
    fn look(&self) -> Ref<'_, Emulator> {
        if self.emulator.borrow().picture_is_stale() {
            self.emulator.borrow_mut().guarded(Emulator::take_picture);
        }
        self.emulator.borrow()
    }
}
