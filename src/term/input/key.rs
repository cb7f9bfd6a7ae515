//! A key as bytes: the legacy way, with xterm's modifyOtherKeys, or by kitty's protocol.
//!
//! terminput's encoder knows no application modes, and gets kitty's Enter, F3, page keys and non-ASCII keys wrong. So
//! it is asked only for the keys that nothing but kitty's protocol can name.

use terminput::{Encoding, Event, KeyCode, KeyEvent, KeyEventKind, KeyEventState, KeyModifiers, KittyFlags};

use super::only;
use crate::term::modes::{Mode, Modes};

const DISAMBIGUATE: u8 = 1;
const EVENT_TYPES: u8 = 2;
const ALTERNATES: u8 = 4;
const ALL_KEYS: u8 = 8;
const TEXT: u8 = 16;

pub fn encode(key: KeyEvent, modes: &Modes, kitty_flags: u8) -> String {
    if key.kind == KeyEventKind::Release && kitty_flags & EVENT_TYPES == 0 {
        return String::new();
    }
    let by_kitty = if kitty_flags & (DISAMBIGUATE | ALL_KEYS) == 0 { None } else { kitty(key, kitty_flags) };
    by_kitty.or_else(|| legacy(key, modes).filter(|_| key.kind != KeyEventKind::Release)).unwrap_or_default()
}

/// The character that a key stands for.
fn character(code: KeyCode) -> Option<char> {
    match code {
        KeyCode::Char(c) => Some(c),
        KeyCode::Enter => Some('\r'),
        KeyCode::Tab => Some('\t'),
        KeyCode::Backspace => Some('\x7f'),
        KeyCode::Esc => Some('\x1b'),
        _ => None,
    }
}

/// The number and the last letter of a key that is always a sequence.
fn function(code: KeyCode) -> Option<(u8, char)> {
    Some(match code {
        KeyCode::Up => (1, 'A'),
        KeyCode::Down => (1, 'B'),
        KeyCode::Right => (1, 'C'),
        KeyCode::Left => (1, 'D'),
        KeyCode::KeypadBegin => (1, 'E'),
        KeyCode::End => (1, 'F'),
        KeyCode::Home => (1, 'H'),
        KeyCode::Insert => (2, '~'),
        KeyCode::Delete => (3, '~'),
        KeyCode::PageUp => (5, '~'),
        KeyCode::PageDown => (6, '~'),
        KeyCode::F(number @ 1..=4) => (1, char::from(b'O' + number)),
        KeyCode::F(number @ 5..=12) => ([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number) - 5], '~'),
        _ => return None,
    })
}

/// `modifiers` is the second parameter, which is left out when it is `1`.
fn sequence(number: &str, modifiers: &str, letter: char) -> String {
    match (number, modifiers) {
        ("1", "1") => format!("\x1b[{letter}"),
        (_, "1") => format!("\x1b[{number}{letter}"),
        _ => format!("\x1b[{number};{modifiers}{letter}"),
    }
}

fn legacy(key: KeyEvent, modes: &Modes) -> Option<String> {
    let held = key.modifiers & (KeyModifiers::SHIFT | KeyModifiers::ALT | KeyModifiers::CTRL);
    if let KeyCode::F(number @ 13..=24) = key.code {
        return legacy(KeyEvent::new(KeyCode::F(number - 12)).modifiers(held | KeyModifiers::SHIFT), modes);
    }
    if let Some((number, letter)) = function(key.code) {
        let short = letter >= 'P' || modes.has(Mode::ApplicationCursor);
        if number == 1 && held.is_empty() && short {
            return Some(format!("\x1bO{letter}"));
        }
        return Some(sequence(&number.to_string(), &(held.bits() + 1).to_string(), letter));
    }
    // A shortcut with Super must not type its letter.
    let c = character(key.code).filter(|_| held == key.modifiers)?;
    let on_keypad = key.state & (KeyEventState::KEYPAD | KeyEventState::NUM_LOCK) == KeyEventState::KEYPAD;
    if on_keypad && held.is_empty() && modes.has(Mode::ApplicationKeypad) && matches!(c, '\r' | '*'..='9') {
        return Some(format!("\x1bO{}", char::from(c as u8 + 0x40)));
    }

    let (shift, ctrl) = (held.contains(KeyModifiers::SHIFT), held.contains(KeyModifiers::CTRL));
    let is_text = matches!(key.code, KeyCode::Char(_));
    let back_tab = key.code == KeyCode::Tab && shift;
    let spelled_out = match modes.modify_other_keys {
        0 => false,
        _ if held.is_empty() || held == KeyModifiers::SHIFT && (is_text || back_tab) => false,
        // The first level leaves alone what has a well-known meaning.
        1 if is_text => ctrl && control(c).is_none(),
        1 => (shift || ctrl) && matches!(key.code, KeyCode::Enter | KeyCode::Tab),
        _ => true,
    };
    if spelled_out {
        return Some(format!("\x1b[27;{};{}~", held.bits() + 1, u32::from(c)));
    }
    let alt = if held.contains(KeyModifiers::ALT) { "\x1b" } else { "" };
    Some(if back_tab { format!("{alt}\x1b[Z") } else { format!("{alt}{}", control(c).filter(|_| ctrl).unwrap_or(c)) })
}

/// What a character becomes with Ctrl.
fn control(c: char) -> Option<char> {
    match c {
        '@'..='~' => Some(char::from(c as u8 & 0x1f)),
        ' ' | '2' => Some('\0'),
        '3'..='7' => Some(char::from(c as u8 - b'3' + 0x1b)),
        '/' | '-' => Some('\x1f'),
        '8' | '?' => Some('\x7f'),
        '\x7f' => Some('\x08'),
        _ => None,
    }
}

/// `None` for a key that stays as it was in the legacy encoding.
fn kitty(key: KeyEvent, flags: u8) -> Option<String> {
    let typed = match key.code {
        KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => Some(c),
        _ => None,
    };
    let released = key.kind == KeyEventKind::Release;
    // These three stay so that `reset` can still be typed after a program has crashed.
    let for_shells = key.modifiers.is_empty() && matches!(key.code, KeyCode::Enter | KeyCode::Tab | KeyCode::Backspace);
    if flags & ALL_KEYS == 0
        && (typed.is_some() && !released || for_shells || matches!(key.code, KeyCode::Modifier(..)))
    {
        return None;
    }
    let (number, letter) = match (key.code, function(key.code), character(key.code)) {
        // `CSI R` would read as a cursor position.
        (KeyCode::F(3), ..) => ("13".into(), '~'),
        (_, Some((number, letter)), _) => (number.to_string(), letter),
        (_, _, Some(c)) => match only(c.to_lowercase()).unwrap_or(c) {
            base if base != c && flags & ALTERNATES != 0 => (format!("{}:{}", u32::from(base), u32::from(c)), 'u'),
            base => (u32::from(base).to_string(), 'u'),
        },
        _ => {
            let mut buffer = [0; 16];
            let length = Event::Key(key.code.into()).encode(&mut buffer, Encoding::Kitty(KittyFlags::all())).ok()?;
            (str::from_utf8(&buffer[..length]).ok()?.strip_prefix("\x1b[")?.strip_suffix('u')?.into(), 'u')
        }
    };
    let kind = match key.kind {
        KeyEventKind::Repeat if flags & EVENT_TYPES != 0 => ":2",
        KeyEventKind::Release => ":3",
        _ => "",
    };
    let text = typed.filter(|_| flags & TEXT != 0 && !released).map(|c| format!(";{}", u32::from(c)));
    Some(sequence(&number, &format!("{}{kind}{}", key.modifiers.bits() + 1, text.unwrap_or_default()), letter))
}
