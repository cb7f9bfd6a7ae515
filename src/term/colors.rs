//! The colours that a program is told of when it asks.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    pub fn is_light(self) -> bool {
        299 * u32::from(self.0) + 587 * u32::from(self.1) + 114 * u32::from(self.2) > 128_000
    }

    /// Reads X11's `rgb:R/G/B`, with one to four hex digits each.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix("rgb:").or(text.strip_prefix("rgba:"))?.split('/').map(|digits| {
            let value = u16::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 4)?;
            let most = (1 << (4 * digits.len())) - 1;
            Some(((u32::from(value) * 255 + most / 2) / most) as u8)
        });
        Some(Self(parts.next()??, parts.next()??, parts.next()??))
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "rgb:{0:02x}{0:02x}/{1:02x}{1:02x}/{2:02x}{2:02x}", self.0, self.1, self.2)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Colors {
    pub fg: Rgb,
    pub bg: Rgb,
    pub palette: [Rgb; 16],
    pub light: bool,
}

impl Colors {
    /// One of the 256 colours: the palette, then xterm's cube and its greys.
    pub fn indexed(&self, index: u8) -> Rgb {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        match index {
            0..16 => self.palette[usize::from(index)],
            16..232 => Rgb(level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6)),
            232.. => {
                let grey = 8 + 10 * (index - 232);
                Rgb(grey, grey, grey)
            }
        }
    }
}

impl Default for Colors {
    /// xterm's palette, on black.
    fn default() -> Self {
        let palette = [
            0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000,
            0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
        ]
        .map(|hex: u32| Rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8));
        Self { fg: palette[7], bg: palette[0], palette, light: false }
    }
}
