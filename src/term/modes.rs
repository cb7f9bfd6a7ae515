//! The modes that a program has set, apart from those that move with its cursor.

use serde::{Deserialize, Serialize};
use strum::FromRepr;

/// The private modes that are mere switches, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, Serialize, Deserialize)]
#[repr(u16)]
pub enum Mode {
    ApplicationCursor = 1,
    MousePresses = 9,
    CursorVisible = 25,
    ApplicationKeypad = 66,
    MouseClicks = 1000,
    MouseDrags = 1002,
    MouseMoves = 1003,
    Focus = 1004,
    MouseUtf8 = 1005,
    MouseSgr = 1006,
    WheelAsArrows = 1007,
    BracketedPaste = 2004,
    ColorChanges = 2031,
}

const TRACKING: [Mode; 4] = [Mode::MousePresses, Mode::MouseClicks, Mode::MouseDrags, Mode::MouseMoves];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Modes {
    set: Vec<Mode>,
    /// DECSCUSR's number.
    pub cursor_shape: u8,
    pub modify_other_keys: u16,
    /// For the primary and the alternate screen.
    pub kitty: [KittyStack; 2],
}

impl Default for Modes {
    fn default() -> Self {
        let set = vec![Mode::CursorVisible, Mode::WheelAsArrows];
        Self { set, cursor_shape: 0, modify_other_keys: 0, kitty: Default::default() }
    }
}

impl Modes {
    pub fn has(&self, mode: Mode) -> bool {
        self.set.contains(&mode)
    }

    pub fn switch(&mut self, mode: Mode, on: bool) {
        // As in xterm, the kinds of mouse tracking are one setting: to reset any is to reset all.
        let rivals: &[Mode] = if TRACKING.contains(&mode) { &TRACKING } else { &[mode] };
        self.set.retain(|set| !rivals.contains(set));
        self.set.extend(on.then_some(mode));
    }

    /// Which mouse events the program wants, if any.
    pub fn tracking(&self) -> Option<Mode> {
        TRACKING.into_iter().find(|&mode| self.has(mode))
    }
}

/// The flags of kitty's keyboard protocol, and those that were in force before.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KittyStack {
    pub flags: u8,
    earlier: Vec<u8>,
}

impl KittyStack {
    const DEPTH: usize = 16;
    const KNOWN: u16 = 0b11111;

    pub fn push(&mut self, flags: u16) {
        if self.earlier.len() >= Self::DEPTH {
            self.earlier.remove(0);
        }
        self.earlier.push(self.flags);
        self.change(flags, 1);
    }

    pub fn pop(&mut self, count: u16) {
        for _ in 0..usize::from(count).min(Self::DEPTH + 1) {
            self.flags = self.earlier.pop().unwrap_or(0);
        }
    }

    pub fn change(&mut self, flags: u16, how: u16) {
        let flags = (flags & Self::KNOWN) as u8;
        self.flags = match how {
            2 => self.flags | flags,
            3 => self.flags & !flags,
            _ => flags,
        };
    }
}
