//! The way of what the outer terminal sends: the prefix and bound keys first, and then down through the layers.

use std::time::Duration;

use terminput::{Event, KeyCode, KeyEventKind, MouseEventKind};
use tokio::time::Instant;

use super::desk::Notice;
use super::layer::{Flow, plain_key, position};
use super::screen::{BOTTOM_LAYERS, Screen};
use super::sheet::Hit;
use crate::config::keys::Key;
use crate::term::Input;
use crate::verb::Command;

const REPEAT_TIME: Duration = Duration::from_millis(700);

impl Screen {
    /// Asks the terminal for its colours. Its answer to the last query, which every terminal gives, ends the list.
    pub fn ask_colors(&mut self) {
        let palette: String = (0..16).map(|index| format!("\x1b]4;{index};?\x1b\\")).collect();
        self.desk.outside.bytes.extend(format!("\x1b]10;?\x1b\\\x1b]11;?\x1b\\{palette}\x1b[c").bytes());
        self.pace.hurry();
    }

    pub fn take(&mut self, input: Input) {
        let colors = &mut self.desk.looks.terminal;
        match input {
            Input::Event(event) => {
                self.held.push_back(event);
                self.release_held();
            }
            Input::Foreground(color) => colors.fg = color,
            Input::Palette(index, color) => {
                colors.palette.get_mut(usize::from(index)).into_iter().for_each(|slot| *slot = color)
            }
            Input::Background(color) => {
                (colors.bg, colors.light) = (color, color.is_light());
                self.desk.refresh_looks();
                self.settle();
            }
            Input::Attributes => self.desk.share_colors(),
            Input::Light(_) => self.ask_colors(),
            Input::KittyFlags(_) => {}
        }
    }

    pub(super) fn release_held(&mut self) {
        while let Some(event) = self.held.pop_front_if(|_| !self.desk.holding_keys && self.desk.farewell.is_none()) {
            let is_deliberate =
                !matches!(&event, Event::Mouse(mouse) if !matches!(mouse.kind, MouseEventKind::Down(_)));
            let dismissed =
                self.desk.notice.take_if(|notice| is_deliberate && matches!(notice, Notice { said: Err(_), .. }));
            // The Esc that closes an error must not also interrupt an agent. One about the config came unasked.
            let was_answer = dismissed
                .as_ref()
                .is_some_and(|notice| notice.said.as_ref().err() != self.desk.config_problem.as_ref());
            if was_answer && plain_key(&event) == Some(KeyCode::Esc) && self.layers.len() == BOTTOM_LAYERS {
                self.desk.prefixed = false;
                self.settle();
            } else if self.route(&event) == Flow::Forwarded && dismissed.is_none() {
                self.pace.typed(self.desk.focused());
            } else {
                self.settle();
            }
        }
    }

    fn route(&mut self, event: &Event) -> Flow {
        match event {
            Event::FocusGained | Event::FocusLost => self.desk.outside.unfocused = *event == Event::FocusLost,
            Event::Key(key) if key.kind == KeyEventKind::Release || matches!(key.code, KeyCode::Modifier(..)) => {
                return Flow::Forwarded;
            }
            // On a stream, the key that blanks it must work in a dialog too.
            Event::Key(key) if self.desk.stream.masks() || !self.layers.iter().any(|layer| layer.is_dialog()) => {
                return self.on_key(Key::of(key), event);
            }
            Event::Mouse(mouse) if self.desk.prefixed && matches!(mouse.kind, MouseEventKind::Down(_)) => {
                self.desk.prefixed = false;
                if let Some(Hit::Button(deed)) = self.sheet.hit(position(mouse)).cloned() {
                    self.close_layers(BOTTOM_LAYERS);
                    deed(&mut self.desk);
                }
            }
            _ => return self.fall_through(event),
        }
        Flow::Taken
    }

    fn on_key(&mut self, key: Key, event: &Event) -> Flow {
        let keys = &self.desk.engine.settings().config.keys;
        let (prefixed, repeating) = (
            std::mem::take(&mut self.desk.prefixed),
            self.repeats_until.take().is_some_and(|until| Instant::now() < until),
        );
        let repeats = |words: &str| Command::parse(words).is_ok_and(|command| command.repeats());
        let after_prefix =
            keys.after_prefix.get(&key).filter(|binding| prefixed || repeating && repeats(binding.get_ref()));
        match after_prefix.or_else(|| keys.direct.get(&key)) {
            _ if key == keys.prefix && prefixed => _ = self.fall_through(event),
            _ if key == keys.prefix => self.desk.prefixed = true,
            Some(binding) if !self.desk.may_run(binding.get_ref()) => {}
            Some(binding) => {
                let prefix = after_prefix.map(|_| format!("{} ", keys.prefix)).unwrap_or_default();
                self.desk.show_shortcut(format!("{prefix}{key}"), binding.get_ref());
                self.repeats_until = repeats(binding.get_ref()).then(|| Instant::now() + REPEAT_TIME);
                self.close_layers(BOTTOM_LAYERS);
                self.desk.notice = None;
                self.desk.command(binding.get_ref());
            }
            None if !prefixed => match self.fall_through(event) {
                Flow::Forwarded if self.desk.watching && self.desk.notice.is_none() => {
                    self.desk.point_to("this screen only watches", "detach", "leaves")
                }
                flow => return flow,
            },
            None if key.0.code == KeyCode::Esc => {}
            None => self.desk.point_to(&format!("{} {key} does nothing", keys.prefix), "help", "lists the keys"),
        }
        Flow::Taken
    }

    fn fall_through(&mut self, event: &Event) -> Flow {
        let depth = self.layers.len();
        self.desk.hold_director();
        for index in (self.lowest_layer()..depth).rev() {
            match self.layers[index].handle(event, &self.sheet, &mut self.desk) {
                Flow::Passed => {}
                Flow::Dismissed => self.close_layers(index),
                Flow::Closed => {
                    self.close_layers(index);
                    break;
                }
                Flow::Forwarded if self.layers.len() == depth => return Flow::Forwarded,
                Flow::Forwarded | Flow::Taken => break,
            }
        }
        Flow::Taken
    }

    /// Behind the curtain, only a dialog shows and takes keys.
    pub(super) fn lowest_layer(&self) -> usize {
        if self.desk.curtain().is_some() { BOTTOM_LAYERS } else { 0 }
    }

    pub(super) fn close_layers(&mut self, keep: usize) {
        self.layers.drain(keep..).rev().for_each(|mut layer| layer.close(&mut self.desk));
    }
}
