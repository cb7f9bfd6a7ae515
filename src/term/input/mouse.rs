//! Mouse reports, for a program that asked for them.

use terminput::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind, ScrollDirection};

use crate::term::modes::{Mode, Modes};

const NO_BUTTON: u32 = 3;
const MOTION: u32 = 32;
const WHEEL: u32 = 64;

/// `None` for an event that the program does not track, or that its encoding cannot say.
pub fn encode(event: &MouseEvent, modes: &Modes) -> Option<Vec<u8>> {
    let (tracking, sgr) = (modes.tracking()?, modes.has(Mode::MouseSgr));
    let number = |button| match button {
        MouseButton::Left | MouseButton::Unknown => 0,
        MouseButton::Middle => 1,
        MouseButton::Right => 2,
    };
    let mut code = match (event.kind, tracking) {
        (MouseEventKind::Down(button), _) => number(button),
        (MouseEventKind::Scroll(ScrollDirection::Up), _) => WHEEL,
        (MouseEventKind::Scroll(ScrollDirection::Down), _) => WHEEL + 1,
        (MouseEventKind::Scroll(ScrollDirection::Left), _) => WHEEL + 2,
        (MouseEventKind::Scroll(ScrollDirection::Right), _) => WHEEL + 3,
        (_, Mode::MousePresses) => return None,
        (MouseEventKind::Up(button), _) if sgr => number(button),
        (MouseEventKind::Up(_), _) => NO_BUTTON,
        (MouseEventKind::Drag(button), Mode::MouseDrags | Mode::MouseMoves) => MOTION + number(button),
        (MouseEventKind::Moved, Mode::MouseMoves) => MOTION + NO_BUTTON,
        _ => return None,
    };
    if tracking != Mode::MousePresses {
        let held = event.modifiers & (KeyModifiers::SHIFT | KeyModifiers::ALT | KeyModifiers::CTRL);
        code += u32::from(held.bits()) << 2;
    }
    let (col, row) = (u32::from(event.column) + 1, u32::from(event.row) + 1);
    if sgr {
        let letter = if matches!(event.kind, MouseEventKind::Up(_)) { 'm' } else { 'M' };
        return Some(format!("\x1b[<{code};{col};{row}{letter}").into_bytes());
    }
    let mut report = b"\x1b[M".to_vec();
    for value in [code, col, row].map(|value| value + 32) {
        if modes.has(Mode::MouseUtf8) {
            report.extend(char::from_u32(value)?.to_string().bytes());
        } else {
            report.push(value.try_into().ok()?);
        }
    }
    Some(report)
}
