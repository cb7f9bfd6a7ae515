//! The outer terminal's cursor and style, and the shortest escape sequences that change them.

use std::io::Write;

use ratatui::buffer::Cell;
use ratatui::layout::Position;
use ratatui::style::Modifier;

use super::color::{Depth, Ink, is_bright};
use crate::term::Rgb;

/// Each attribute, with the parameters that turn it on and off.
const ATTRIBUTES: [(Modifier, u8, u8); 8] = [
    (Modifier::BOLD, 1, 22),
    (Modifier::DIM, 2, 22),
    (Modifier::ITALIC, 3, 23),
    (Modifier::UNDERLINED, 4, 24),
    (Modifier::SLOW_BLINK, 5, 25),
    (Modifier::REVERSED, 7, 27),
    (Modifier::HIDDEN, 8, 28),
    (Modifier::CROSSED_OUT, 9, 29),
];
const SHOWS_ON_A_SPACE: Modifier = Modifier::UNDERLINED.union(Modifier::REVERSED).union(Modifier::CROSSED_OUT);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Look {
    fg: Ink,
    bg: Ink,
    underline: Ink,
    attributes: Modifier,
}

impl Look {
    pub fn of(cell: &Cell, depth: Depth) -> Look {
        let mut attributes = cell.modifier;
        if depth == Depth::None && is_bright(cell.bg) {
            attributes.toggle(Modifier::REVERSED);
        }
        let underline = if depth == Depth::True { depth.ink(cell.underline_color) } else { Ink::Default };
        Look { fg: depth.ink(cell.fg), bg: depth.ink(cell.bg), underline, attributes }
    }

    /// Whether a space in this look is the same as an erased cell on any terminal.
    pub fn is_erased(self) -> bool {
        self.spaces_match(Look::default())
    }

    pub fn spaces_match(self, other: Look) -> bool {
        self.bg == other.bg && !(self.attributes | other.attributes).intersects(SHOWS_ON_A_SPACE)
    }
}

#[derive(Default)]
pub struct Pen {
    pub out: Vec<u8>,
    pub look: Look,
    /// Unknown after the last column, and after a character on whose width terminals disagree.
    pub at: Option<Position>,
}

impl Pen {
    pub fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// A control sequence with one count, which is left out when it is 1.
    pub fn counted(&mut self, count: u16, action: char) {
        _ = if count == 1 { write!(self.out, "\x1b[{action}") } else { write!(self.out, "\x1b[{count}{action}") };
    }

    pub fn go(&mut self, to: Position) {
        match self.at.replace(to) {
            // The terminal is raw, so a line feed keeps the column.
            Some(from) if (from.y..=from.y + 1).contains(&to.y) => {
                self.raw(if to.y > from.y { "\n" } else { "" });
                match i32::from(to.x) - i32::from(from.x) {
                    0 => {}
                    _ if to.x == 0 => self.raw("\r"),
                    back @ -3..0 => self.raw(&"\x08\x08\x08"[..-back as usize]),
                    back @ ..0 => self.counted(-back as u16, 'D'),
                    forward => self.counted(forward as u16, 'C'),
                }
            }
            _ => _ = write!(self.out, "\x1b[{};{}H", to.y + 1, to.x + 1),
        }
    }

    pub fn wear(&mut self, new: Look) {
        let old = std::mem::replace(&mut self.look, new);
        if new == old {
            return;
        }
        if new == Look::default() {
            return self.raw("\x1b[m");
        }
        self.raw("\x1b[");
        let mut kept = old.attributes;
        for (attribute, _, off) in ATTRIBUTES {
            if kept.difference(new.attributes).contains(attribute) {
                _ = write!(self.out, "{off};");
                ATTRIBUTES.iter().filter(|other| other.2 == off).for_each(|other| kept.remove(other.0));
            }
        }
        for (_, on, _) in ATTRIBUTES.iter().filter(|attribute| (new.attributes - kept).contains(attribute.0)) {
            _ = write!(self.out, "{on};");
        }
        for (base, old, new) in [(30, old.fg, new.fg), (40, old.bg, new.bg), (50, old.underline, new.underline)] {
            _ = match new {
                _ if new == old => continue,
                Ink::Default => write!(self.out, "{};", base + 9),
                Ink::Indexed(index @ 0..8) if base < 50 => write!(self.out, "{};", base + index),
                Ink::Indexed(index @ 8..16) if base < 50 => write!(self.out, "{};", base + 52 + index),
                Ink::Indexed(index) => write!(self.out, "{};5;{index};", base + 8),
                Ink::Rgb(Rgb(r, g, b)) => write!(self.out, "{};2;{r};{g};{b};", base + 8),
            };
        }
        self.out.pop_if(|last| *last == b';');
        self.raw("m");
    }
}
