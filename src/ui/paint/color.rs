//! How many colours a terminal has, and the nearest of them to any colour.

use ratatui::style::Color;

use crate::term::Rgb;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    Sixteen,
    Indexed,
    True,
}

/// A colour as an escape sequence can name it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Ink {
    #[default]
    Default,
    Indexed(u8),
    Rgb(Rgb),
}

const NAMED: [Color; 16] = {
    use Color::*;
    [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ]
};
const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

impl Depth {
    pub fn of<'a>(variable: impl Fn(&str) -> Option<&'a str>) -> Depth {
        // ssh passes TERM on, but seldom COLORTERM.
        const TRUE_COLOR: [&str; 6] = ["direct", "kitty", "ghostty", "alacritty", "wezterm", "foot"];
        let term = variable("TERM").unwrap_or_default();
        if variable("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            Depth::None
        } else if matches!(variable("COLORTERM"), Some("truecolor" | "24bit"))
            || TRUE_COLOR.iter().any(|name| term.contains(name))
        {
            Depth::True
        } else if term.contains("256") {
            Depth::Indexed
        } else {
            Depth::Sixteen
        }
    }

    pub fn ink(self, color: Color) -> Ink {
        let exact = match color {
            Color::Reset => Ink::Default,
            Color::Indexed(index) => Ink::Indexed(index),
            Color::Rgb(r, g, b) => Ink::Rgb(Rgb(r, g, b)),
            named => NAMED.iter().position(|name| *name == named).map_or(Ink::Default, |at| Ink::Indexed(at as u8)),
        };
        match (self, exact) {
            (Depth::None, _) => Ink::Default,
            (Depth::Indexed, Ink::Rgb(rgb)) => Ink::Indexed(nearest_of_256(rgb)),
            (Depth::Sixteen, Ink::Rgb(rgb)) => Ink::Indexed(nearest_of_16(rgb)),
            (Depth::Sixteen, Ink::Indexed(index @ 16..)) => Ink::Indexed(nearest_of_16(extended(index))),
            _ => exact,
        }
    }
}

/// Whether a background stands out on a dark screen, so that without colour it is best shown in reverse.
pub fn is_bright(color: Color) -> bool {
    matches!(Depth::Sixteen.ink(color), Ink::Indexed(2 | 3 | 6 | 7 | 9..))
}

/// One of the 240 colours that follow the first 16.
fn extended(index: u8) -> Rgb {
    if index >= 232 {
        let grey = 8 + 10 * (index - 232);
        return Rgb(grey, grey, grey);
    }
    let cube = usize::from(index - 16);
    Rgb(CUBE[cube / 36], CUBE[cube / 6 % 6], CUBE[cube % 6])
}

fn nearest_of_256(Rgb(r, g, b): Rgb) -> u8 {
    let step = |value: u8| CUBE.windows(2).filter(|pair| value > pair[0].midpoint(pair[1])).count() as u8;
    let cube = 16 + 36 * step(r) + 6 * step(g) + step(b);
    let mean = (u16::from(r) + u16::from(g) + u16::from(b)) / 3;
    let grey = 232 + (mean.saturating_sub(3) / 10).min(23) as u8;
    let distance = |index: u8| {
        let near = extended(index);
        [(r, near.0), (g, near.1), (b, near.2)].map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).iter().sum::<u32>()
    };
    if distance(grey) < distance(cube) { grey } else { cube }
}

/// By hue, since palettes agree on little else, and by distance every pastel would turn grey.
fn nearest_of_16(Rgb(r, g, b): Rgb) -> u8 {
    let (low, high) = (r.min(g).min(b), r.max(g).max(b));
    if high - low < 40 {
        return [0, 8, 7, 15][usize::from(high / 72)];
    }
    let lit = |value: u8| u8::from(value > low.midpoint(high));
    lit(r) | lit(g) << 1 | lit(b) << 2 | u8::from(high > 224) << 3
}
