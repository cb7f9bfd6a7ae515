//! Input: read from the outer terminal in whatever it speaks, and written to a program in what that asked for.

mod decoder;
mod key;
mod mouse;
mod name;

use terminput::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind, ScrollDirection};

use super::Terminal;
use super::modes::Mode;
pub use decoder::{Decoder, Input};
pub use name::{key_name, key_named};

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";
const ARROWS_PER_NOTCH: usize = 3;

impl Terminal {
    /// The bytes that tell the program of an event, or none if it does not want to know.
    pub fn encode(&self, event: &Event) -> Vec<u8> {
        let emulator = self.emulator.borrow();
        let (modes, alternate) = (&emulator.modes, emulator.screen.is_alternate());
        let press = |key| key::encode(normalized(key), modes, modes.kitty[usize::from(alternate)].flags).into_bytes();
        match event {
            Event::Key(key) => press(*key),
            Event::Paste(text) => self.paste(text),
            Event::FocusGained if modes.has(Mode::Focus) => b"\x1b[I".into(),
            Event::FocusLost if modes.has(Mode::Focus) => b"\x1b[O".into(),
            Event::Mouse(event) if modes.tracking().is_some() => mouse::encode(event, modes).unwrap_or_default(),
            Event::Mouse(MouseEvent { kind: MouseEventKind::Scroll(direction), .. })
                if alternate && modes.has(Mode::WheelAsArrows) =>
            {
                match direction {
                    ScrollDirection::Up => press(KeyCode::Up.into()).repeat(ARROWS_PER_NOTCH),
                    ScrollDirection::Down => press(KeyCode::Down.into()).repeat(ARROWS_PER_NOTCH),
                    ScrollDirection::Left | ScrollDirection::Right => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// Text as a paste. Of the control characters only tabs and line ends pass, so it can press no key.
    pub fn paste(&self, text: &str) -> Vec<u8> {
        let mut text = text.replace(PASTE_END, "");
        text.retain(|c| !c.is_control() || matches!(c, '\t' | '\n' | '\r'));
        if self.bracketed_paste() {
            format!("{PASTE_START}{}{PASTE_END}", text.replace("\r\n", "\n")).into_bytes()
        } else {
            text.replace("\r\n", "\r").replace('\n', "\r").into_bytes()
        }
    }
}

/// The one form of a key: a letter is a capital just when Shift is held.
fn normalized(mut key: KeyEvent) -> KeyEvent {
    if let KeyCode::Char(c) = key.code {
        if c.is_uppercase() {
            key.modifiers |= KeyModifiers::SHIFT;
        } else if key.modifiers.contains(KeyModifiers::SHIFT) {
            key.code = KeyCode::Char(only(c.to_uppercase()).unwrap_or(c));
        }
    }
    key
}

fn only(mut chars: impl Iterator<Item = char>) -> Option<char> {
    chars.next().filter(|_| chars.next().is_none())
}
