//! Which theme a client wears, given the config, the person's choice and what their terminal says of itself.

use std::rc::Rc;

use super::paint::Depth;
use crate::config::theme::{DEFAULT_THEME, TERMINAL_THEME, Theme, Tone};
use crate::engine::Engine;
use crate::model::Result;
use crate::term::Colors;

pub struct Looks {
    pub depth: Depth,
    pub terminal: Colors,
    /// Picked on this screen, over the config's.
    pub chosen: Option<String>,
    pub theme: Rc<Theme>,
}

impl Looks {
    pub fn new(depth: Depth) -> Looks {
        Looks { depth, terminal: Colors::default(), chosen: None, theme: Rc::default() }
    }

    /// On an error the theme stays as it was.
    pub fn refresh(&mut self, engine: &Engine) -> Result<()> {
        let (settings, light) = (engine.settings(), self.terminal.light);
        let load = |name: &str| Theme::load(&engine.paths.config, name);
        let for_light = settings.config.light_theme.as_ref().filter(|_| light);
        let mut theme = match self.chosen.as_ref().or(for_light) {
            _ if self.depth <= Depth::Sixteen => load(TERMINAL_THEME)?,
            Some(name) => load(name)?,
            None => {
                let theme = load(settings.config.theme.as_deref().unwrap_or(DEFAULT_THEME))?;
                // A theme that brings its own ground was chosen for it, unless that would be dark on a light desktop.
                let follows = !theme.suits(light) && (light || !theme.paint);
                theme.twin.as_deref().filter(|_| follows).map(load).unwrap_or(Ok(theme))?
            }
        };
        theme.paint |= !theme.suits(light);
        self.theme = Rc::new(theme);
        Ok(())
    }

    /// The colours that a program in a pane is really shown on.
    pub fn of_panes(&self) -> Colors {
        match (self.theme.rgb(Tone::Text), self.theme.rgb(Tone::Background)) {
            (Some(fg), Some(bg)) if self.theme.paint => {
                Colors { fg, bg, light: bg.is_light(), ..self.terminal.clone() }
            }
            _ => self.terminal.clone(),
        }
    }
}
