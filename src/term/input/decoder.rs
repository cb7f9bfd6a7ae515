//! Turns what the outer terminal sends into keys, mouse events, pastes and replies.
//!
//! terminput reads one whole sequence. This finds where each ends, and reads those that terminput does not know.

use std::ops::ControlFlow::{self, Break, Continue};

use terminput::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::{PASTE_END, PASTE_START, normalized};
use crate::term::Rgb;
use crate::term::params::{Params, fields};

const ESCAPE: u8 = 0x1b;
/// An unfinished sequence of this length is dropped.
const SEQUENCE_BYTES: usize = 256;
/// A longer paste is delivered in several.
const PASTE_BYTES: usize = 8 << 20;
/// Nobody types this much between two reads, so an `ESC` at its end is the start of a sequence that was cut.
const BURST_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Event(Event),
    Foreground(Rgb),
    Background(Rgb),
    Palette(u8, Rgb),
    /// Whether the terminal is light, when asked and when that changes.
    Light(bool),
    /// The answer to DA1, which every terminal gives, and so ends a round of questions.
    Attributes,
    KittyFlags(u8),
}

#[derive(Default)]
pub struct Decoder {
    held: Vec<u8>,
    /// While in a paste, how much of what is held cannot be its end.
    pasted: Option<usize>,
}

impl Decoder {
    /// Takes the bytes of one read.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let mut held = std::mem::take(&mut self.held);
        held.extend_from_slice(bytes);
        let mut rest = held.as_slice();
        let mut inputs = Vec::new();
        while !rest.is_empty() {
            let step = match self.pasted {
                Some(searched) => self.paste(rest, searched),
                None if rest.starts_with(PASTE_START.as_bytes()) => {
                    self.pasted = Some(0);
                    Continue((PASTE_START.len(), None))
                }
                None => match length(rest) {
                    Some(length) => Continue((length, read(&rest[..length]))),
                    None if rest == [ESCAPE] && bytes.len() < BURST_BYTES => Continue((1, read(rest))),
                    // Alt with a key that also opens a sequence comes in a read of its own.
                    None if matches!(rest, [ESCAPE, ..0x80]) && bytes == rest => Continue((2, with_alt(&rest[1..]))),
                    None if rest.len() >= SEQUENCE_BYTES => Continue((rest.len(), None)),
                    None => Break(()),
                },
            };
            let Continue((length, input)) = step else { break };
            inputs.extend(input);
            rest = &rest[length..];
        }
        self.held = if rest.len() == held.len() { held } else { rest.to_vec() };
        inputs
    }

    fn paste(&mut self, bytes: &[u8], searched: usize) -> ControlFlow<(), (usize, Option<Input>)> {
        let paste = |text| Some(Input::Event(Event::Paste(String::from_utf8_lossy(text).into_owned())));
        if let Some(found) = memchr::memmem::find(&bytes[searched..], PASTE_END.as_bytes()) {
            self.pasted = None;
            return Continue((searched + found + PASTE_END.len(), paste(&bytes[..searched + found])));
        }
        let searched = bytes.len().saturating_sub(PASTE_END.len());
        if searched < PASTE_BYTES {
            self.pasted = Some(searched);
            return Break(());
        }
        self.pasted = Some(0);
        let cut = (searched - 3..=searched).rfind(|&index| bytes[index] & 0xc0 != 0x80).unwrap_or(searched);
        Continue((cut, paste(&bytes[..cut])))
    }
}

/// The length of the first key or sequence, if all of it has come.
fn length(bytes: &[u8]) -> Option<usize> {
    let whole = |length: usize| (length <= bytes.len()).then_some(length);
    match *bytes {
        [] | [ESCAPE] | [ESCAPE, b']' | b'P'] => None,
        [ESCAPE, b'[', b'M', ..] => whole(6),
        [ESCAPE, b'[', b'[', ..] => whole(4),
        [ESCAPE, b'[', ref rest @ ..] => {
            let end = rest.iter().position(|byte| !matches!(byte, b' '..=b'?'))?;
            Some(2 + end + usize::from(rest[end].is_ascii_graphic()))
        }
        [ESCAPE, b'O', ..] => whole(3),
        [ESCAPE, b']', b'0'..=b'9', ref rest @ ..] | [ESCAPE, b'P', b'>' | b'0' | b'1', ref rest @ ..] => {
            let end = rest.iter().position(u8::is_ascii_control)?;
            match rest[end..] {
                [ESCAPE] => None,
                [ESCAPE, b'\\', ..] => Some(3 + end + 2),
                [0x07, ..] => Some(3 + end + 1),
                _ => Some(3 + end),
            }
        }
        [ESCAPE, ESCAPE, b'[' | b'O', b'A'..=b'D', ..] => Some(4),
        [ESCAPE, ESCAPE, ..] => Some(1),
        [ESCAPE, ref key @ ..] => Some(1 + length(key)?),
        [first, ref rest @ ..] => {
            let wanted = (first.leading_ones() as usize).clamp(1, 4);
            let broken = rest.iter().take(wanted - 1).position(|byte| byte & 0xc0 != 0x80);
            whole(broken.map_or(wanted, |index| 1 + index))
        }
    }
}

fn read(bytes: &[u8]) -> Option<Input> {
    match bytes {
        [ESCAPE, b'[', b'?', params @ .., letter] => match (letter, Params(params).get(0)) {
            (b'c', _) => Some(Input::Attributes),
            (b'u', flags) => Some(Input::KittyFlags(flags.try_into().ok()?)),
            (b'n', 997) => Some(Input::Light(Params(params).get(1) == 2)),
            _ => None,
        },
        [ESCAPE, b']', body @ .., 0x07] | [ESCAPE, b']', body @ .., ESCAPE, b'\\'] => {
            match str::from_utf8(body).ok()?.split(';').collect::<Vec<_>>()[..] {
                ["10", color] => Some(Input::Foreground(Rgb::parse(color)?)),
                ["11", color] => Some(Input::Background(Rgb::parse(color)?)),
                ["4", index, color] => Some(Input::Palette(index.parse().ok()?, Rgb::parse(color)?)),
                _ => None,
            }
        }
        [ESCAPE, b']' | b'P', _, ..] => None,
        [ESCAPE, b'[' | b'O', ..] | [ESCAPE] => event(bytes).map(Input::Event),
        [ESCAPE, key @ ..] => with_alt(key),
        _ => event(bytes).map(Input::Event),
    }
}

fn with_alt(bytes: &[u8]) -> Option<Input> {
    let key = event(bytes)?.as_key()?;
    Some(Input::Event(key.modifiers(key.modifiers | KeyModifiers::ALT).into()))
}

fn event(bytes: &[u8]) -> Option<Event> {
    let parse = |bytes: &[u8]| Event::parse_from(bytes).ok().flatten();
    let key = match *bytes {
        // terminput takes these for Ctrl with 4 to 7, which is not how people name them.
        [byte @ 0x1c..=0x1f] => KeyEvent::new(KeyCode::Char(char::from(byte + 0x40))).modifiers(KeyModifiers::CTRL),
        // modifyOtherKeys sends the character that Shift has made already.
        [ESCAPE, b'[', b'2', b'7', b';', ref params @ .., b'~'] => {
            let (modifiers, code) = str::from_utf8(params).ok()?.split_once(';')?;
            let mut key = parse(format!("\x1b[{code};{modifiers}u").as_bytes())?.as_key()?;
            if matches!(key.code, KeyCode::Char(c) if c != ' ' && !c.is_alphabetic()) {
                key.modifiers.remove(KeyModifiers::SHIFT);
            }
            key
        }
        // On a layout that is not Latin, a shortcut goes by the key's place, which kitty sends third.
        [ESCAPE, b'[', ref params @ .., b'u'] => {
            let mut key = parse(bytes)?.as_key()?;
            let place = fields(Params(params).parts().next()?).nth(2).and_then(char::from_u32);
            if let (Some(place), KeyCode::Char('\u{80}'..)) = (place, key.code)
                && key.modifiers.contains(KeyModifiers::CTRL)
            {
                key.code = KeyCode::Char(place);
            }
            key
        }
        // terminput would count back from column or row 0.
        [ESCAPE, b'[', b'<' | b'0'..=b'9', ref params @ .., b'M' | b'm']
            if Params(params).numbers().skip(1).any(|n| n == 0) =>
        {
            return None;
        }
        _ => match parse(bytes)? {
            Event::Key(key) => key,
            other => return Some(other),
        },
    };
    Some(normalized(key).into())
}
