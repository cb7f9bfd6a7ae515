//! How text looks, and the SGR sequences that say so.

use serde::{Deserialize, Serialize};

use super::params::{Params, fields, number, push_number};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Color {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

impl Color {
    /// Reads what follows a 38, 48 or 58.
    fn read(mut numbers: impl Iterator<Item = u32>) -> Option<Self> {
        let mut next = || u8::try_from(numbers.next()?).ok();
        match next()? {
            2 => Some(Self::Rgb(next()?, next()?, next()?)),
            5 => Some(Self::Indexed(next()?)),
            _ => None,
        }
    }

    /// `base` is 30 for the foreground, and 40 for the background.
    fn write(self, base: u8, out: &mut String) {
        let numbers: &[u8] = match self {
            Self::Default => &[],
            Self::Indexed(index @ 0..8) => &[base + index],
            Self::Indexed(index) => &[base + 8, 5, index],
            Self::Rgb(red, green, blue) => &[base + 8, 2, red, green, blue],
        };
        for &number in numbers {
            out.push(';');
            push_number(out, number.into());
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pen {
    pub fg: Color,
    pub bg: Color,
    pub attributes: u8,
    /// The number of an OSC 8 link, or 0.
    pub link: u32,
}

impl Pen {
    pub const BOLD: u8 = 1;
    pub const DIM: u8 = 1 << 1;
    pub const ITALIC: u8 = 1 << 2;
    pub const UNDERLINE: u8 = 1 << 3;
    pub const BLINK: u8 = 1 << 4;
    pub const INVERSE: u8 = 1 << 5;
    pub const HIDDEN: u8 = 1 << 6;
    pub const STRUCK: u8 = 1 << 7;
    /// The SGR number that sets each attribute, from the lowest bit up.
    const NUMBERS: [u32; 8] = [1, 2, 3, 4, 5, 7, 8, 9];

    /// What erasing with this pen leaves behind.
    pub fn eraser(self) -> Self {
        Self { bg: self.bg, ..Self::default() }
    }

    /// Whether a space in this pen can be told from an empty cell.
    pub fn shows_on_space(self) -> bool {
        self.bg != Color::Default || self.attributes & (Self::UNDERLINE | Self::INVERSE | Self::STRUCK) != 0
    }

    /// Obeys the parameters of an SGR sequence.
    pub fn apply(&mut self, params: Params) {
        let mut parts = params.parts();
        while let Some(part) = parts.next() {
            match number(part) {
                0 => *self = Self { link: self.link, ..Self::default() },
                4 if fields(part).nth(1) == Some(0) => self.attributes &= !Self::UNDERLINE,
                6 => self.attributes |= Self::BLINK,
                21 => self.attributes |= Self::UNDERLINE,
                22 => self.attributes &= !(Self::BOLD | Self::DIM),
                set @ 1..=9 => self.attributes |= Self::attribute(set),
                unset @ 23..=29 => self.attributes &= !Self::attribute(unset - 20),
                n @ 30..=37 => self.fg = Color::Indexed(n as u8 - 30),
                n @ 40..=47 => self.bg = Color::Indexed(n as u8 - 40),
                n @ 90..=97 => self.fg = Color::Indexed(n as u8 - 82),
                n @ 100..=107 => self.bg = Color::Indexed(n as u8 - 92),
                39 => self.fg = Color::Default,
                49 => self.bg = Color::Default,
                layer @ (38 | 48 | 58) => {
                    let color = if part.contains(&b':') {
                        // The long form has a colour space, which nobody uses, before red, green and blue.
                        let skipped = if fields(part).count() > 5 { 2 } else { 1 };
                        Color::read(fields(part).skip(1).take(1).chain(fields(part).skip(1 + skipped)))
                    } else {
                        Color::read(parts.by_ref().map(number))
                    };
                    match (layer, color) {
                        (38, Some(color)) => self.fg = color,
                        (48, Some(color)) => self.bg = color,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn attribute(number: u32) -> u8 {
        Self::NUMBERS.iter().position(|&known| known == number).map_or(0, |bit| 1 << bit)
    }

    /// Appends the SGR sequence that gives this look, whatever came before.
    pub fn write(self, out: &mut String) {
        out.push_str("\x1b[");
        for (bit, number) in Self::NUMBERS.into_iter().enumerate() {
            if self.attributes & (1 << bit) != 0 {
                out.push(';');
                push_number(out, number);
            }
        }
        self.fg.write(30, out);
        self.bg.write(40, out);
        out.push('m');
    }
}
