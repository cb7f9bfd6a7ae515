//! Themes: the few colours of seatmux's own chrome, each theme laid over the one that it inherits.

use std::collections::BTreeMap;
use std::path::Path;

use ratatui::style::{Color, Style};
use serde::Deserialize;
use strum::{EnumCount, VariantArray};

use super::shelf::{Shelf, shelf};
use crate::model::{ErrorKind, Result};
use crate::term::Rgb;

pub const THEMES: Shelf =
    shelf!("theme": "dusk", "dawn", "tide", "moss", "ember", "paper", "contrast", "contrast-light", "terminal");
pub const DEFAULT_THEME: &str = "dusk";
/// The theme that needs only the terminal's own 16 colours.
pub const TERMINAL_THEME: &str = "terminal";

/// What a colour is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, EnumCount, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Background,
    Surface,
    Selection,
    Text,
    Muted,
    Border,
    Accent,
    Good,
    Attention,
    Bad,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    pub name: String,
    /// Its counterpart for a terminal that is light where this is dark, or the reverse.
    pub twin: Option<String>,
    /// Whether it replaces the terminal's own background and text colours.
    pub paint: bool,
    colors: [Color; Tone::COUNT],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    inherits: Option<String>,
    twin: Option<String>,
    paint: Option<bool>,
    #[serde(default)]
    colors: BTreeMap<Tone, Paint>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Paint(Color);

impl TryFrom<String> for Paint {
    type Error = String;

    fn try_from(text: String) -> Result<Paint, String> {
        let wrong = |_| format!("{text:?} is no colour: write \"#rrggbb\", a name like \"cyan\", or \"0\" to \"255\"");
        text.parse().map(Paint).map_err(wrong)
    }
}

impl Default for Theme {
    fn default() -> Theme {
        let blank = Theme { name: String::new(), twin: None, paint: false, colors: [Color::Reset; Tone::COUNT] };
        blank.under(DEFAULT_THEME, THEMES.read_built_in(DEFAULT_THEME).expect("the default theme is built in"))
    }
}

impl Theme {
    pub fn load(config: &Path, name: &str) -> Result<Theme> {
        let mut chain: Vec<(String, ThemeFile)> = Vec::new();
        let mut next = Some(name.to_owned());
        while let Some(name) = next {
            // The user's own `tide` may inherit the built-in `tide`.
            let file: ThemeFile = if chain.iter().any(|(seen, _)| *seen == name) {
                let cycle = || ErrorKind::Invalid.because(format!("the theme {name} inherits from itself"));
                THEMES.read_built_in(&name).ok_or_else(cycle)?
            } else {
                THEMES.read(config, &name)?
            };
            next = file.inherits.clone();
            chain.push((name, file));
        }
        Ok(chain.into_iter().rfold(Theme::default(), |base, (name, file)| base.under(&name, file)))
    }

    fn under(mut self, name: &str, file: ThemeFile) -> Theme {
        file.colors.into_iter().for_each(|(tone, Paint(color))| self.colors[tone as usize] = color);
        Theme { name: name.into(), twin: file.twin.or(self.twin), paint: file.paint.unwrap_or(self.paint), ..self }
    }

    pub fn color(&self, tone: Tone) -> Color {
        self.colors[tone as usize]
    }

    pub fn rgb(&self, tone: Tone) -> Option<Rgb> {
        if let Color::Rgb(r, g, b) = self.color(tone) { Some(Rgb(r, g, b)) } else { None }
    }

    /// Whether it is made for a terminal that is `light`, or else dark.
    pub fn suits(&self, light: bool) -> bool {
        self.rgb(Tone::Background).is_none_or(|background| background.is_light() == light)
    }

    /// What lies under everything, and what a pane's default colours become.
    pub fn base(&self) -> Style {
        if self.paint { self.ink(Tone::Text).bg(self.color(Tone::Background)) } else { Style::new() }
    }

    pub fn ink(&self, tone: Tone) -> Style {
        match self.color(tone) {
            Color::Reset if tone == Tone::Muted => Style::new().fg(Color::Reset).dim(),
            color => Style::new().fg(color).not_dim(),
        }
    }

    pub fn surface(&self) -> Style {
        Style::reset().patch(self.ink(Tone::Text)).bg(self.color(Tone::Surface))
    }

    pub fn selection(&self) -> Style {
        match self.color(Tone::Selection) {
            Color::Reset => Style::new().fg(Color::Reset).not_dim().reversed(),
            color => Style::new().bg(color),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As WCAG 2 defines it.
    fn contrast(a: Rgb, b: Rgb) -> f64 {
        let linear = |channel: u8| match f64::from(channel) / 255.0 {
            low @ ..=0.04045 => low / 12.92,
            high => ((high + 0.055) / 1.055).powf(2.4),
        };
        let [a, b] = [a, b].map(|Rgb(r, g, b)| 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn every_theme_is_readable_on_each_of_its_grounds() {
        let config = tempfile::tempdir().unwrap();
        for (name, _) in THEMES.built_in.iter().filter(|(name, _)| *name != TERMINAL_THEME) {
            let theme = Theme::load(config.path(), name).unwrap();
            let (grounds, inks) = Tone::VARIANTS.split_at(Tone::Text as usize);
            for (&ground, &ink) in grounds.iter().flat_map(|ground| inks.iter().map(move |ink| (ground, ink))) {
                let least = match (ink, ground) {
                    (Tone::Border, Tone::Selection) => continue,
                    (Tone::Border, _) => 1.5,
                    _ if name.starts_with("contrast") => 7.0,
                    (Tone::Text, _) => 7.0,
                    (_, Tone::Selection) => 4.0,
                    _ => 4.5,
                };
                let ratio = contrast(theme.rgb(ink).unwrap(), theme.rgb(ground).unwrap());
                assert!(ratio >= least, "{name}: {ink:?} on {ground:?} is {ratio:.2}");
            }
            let twin = Theme::load(config.path(), theme.twin.as_ref().unwrap()).unwrap();
            assert_ne!(theme.suits(true), twin.suits(true), "{name}");
        }
    }

    #[test]
    fn a_theme_inherits_what_it_does_not_name_and_a_cycle_is_refused() {
        let config = tempfile::tempdir().unwrap();
        std::fs::create_dir(THEMES.folder(config.path())).unwrap();
        let write = |name, text| std::fs::write(THEMES.path(config.path(), name), text).unwrap();
        write("paper", "inherits = 'paper'\ncolors.accent = 'red'");
        write("round", "inherits = 'round'");
        let theme = Theme::load(config.path(), "paper").unwrap();
        assert_eq!(theme.color(Tone::Accent), Color::Red);
        assert!(theme.paint && theme.suits(true));
        assert!(Theme::load(config.path(), "round").unwrap_err().message.contains("inherits from itself"));
    }
}
