//! The names of keys: tmux's, and the kind that people write.

use terminput::{KeyCode, KeyEvent, KeyModifiers};

use super::{normalized, only};

/// The first name of each is the one that is shown.
const MODIFIERS: [(KeyModifiers, &[&str]); 4] = [
    (KeyModifiers::CTRL, &["Ctrl", "C", "Control"]),
    (KeyModifiers::ALT, &["Alt", "M", "Meta", "Option"]),
    (KeyModifiers::SUPER, &["Super", "Cmd"]),
    (KeyModifiers::SHIFT, &["Shift", "S"]),
];
const KEYS: [(KeyCode, &[&str]); 15] = [
    (KeyCode::Enter, &["Enter", "Return"]),
    (KeyCode::Tab, &["Tab"]),
    (KeyCode::Esc, &["Esc", "Escape"]),
    (KeyCode::Char(' '), &["Space"]),
    (KeyCode::Backspace, &["Backspace", "BSpace"]),
    (KeyCode::Up, &["Up"]),
    (KeyCode::Down, &["Down"]),
    (KeyCode::Left, &["Left"]),
    (KeyCode::Right, &["Right"]),
    (KeyCode::Home, &["Home"]),
    (KeyCode::End, &["End"]),
    (KeyCode::PageUp, &["PageUp", "PgUp", "PPage"]),
    (KeyCode::PageDown, &["PageDown", "PgDn", "NPage"]),
    (KeyCode::Insert, &["Insert", "IC"]),
    (KeyCode::Delete, &["Delete", "DC", "Del"]),
];

fn look_up<T: Copy>(table: &[(T, &[&str])], name: &str) -> Option<T> {
    table.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name))).map(|&(value, _)| value)
}

/// Reads a name such as `C-c`, `^c`, `Ctrl+C`, `M-x`, `S-Enter`, `F5` or `%`.
pub fn key_named(name: &str) -> Option<KeyEvent> {
    let (mut modifiers, mut name) = match name.strip_prefix('^') {
        Some(rest) if !rest.is_empty() => (KeyModifiers::CTRL, rest),
        _ => (KeyModifiers::NONE, name),
    };
    while let Some((modifier, rest)) = name.split_once(['-', '+']).filter(|(modifier, _)| !modifier.is_empty()) {
        modifiers |= look_up(&MODIFIERS, modifier)?;
        name = rest;
    }
    let code = if let Some(c) = only(name.chars()).filter(|c| !c.is_control()) {
        // Nobody means Shift by the capital in Ctrl+C.
        KeyCode::Char(if modifiers.contains(KeyModifiers::CTRL) { c.to_ascii_lowercase() } else { c })
    } else if name.eq_ignore_ascii_case("BTab") {
        modifiers |= KeyModifiers::SHIFT;
        KeyCode::Tab
    } else if let Some(Ok(number @ 1..=24)) = name.strip_prefix(['F', 'f']).map(str::parse) {
        KeyCode::F(number)
    } else {
        look_up(&KEYS, name)?
    };
    Some(normalized(KeyEvent::new(code).modifiers(modifiers)))
}

/// A name to show, which [`key_named`] reads back.
pub fn key_name(key: KeyEvent) -> String {
    let KeyEvent { code, mut modifiers, .. } = normalized(key);
    let name = match (KEYS.iter().find(|(known, _)| *known == code), code) {
        (Some((_, names)), _) => names[0].into(),
        (_, KeyCode::Char(c)) => {
            if c.is_uppercase() && !modifiers.contains(KeyModifiers::CTRL) {
                modifiers.remove(KeyModifiers::SHIFT);
            }
            c.into()
        }
        (_, KeyCode::F(number)) => format!("F{number}"),
        (_, other) => format!("{other:?}"),
    };
    let held = MODIFIERS.iter().filter(|(modifier, _)| modifiers.contains(*modifier));
    held.map(|(_, names)| names[0]).chain([name.as_str()]).collect::<Vec<_>>().join("+")
}
