//! What a pane shows, for an item of the inbox that its own words do not explain.

use super::Engine;
use crate::model::{Item, Need};

const LINES: usize = 12;

impl Engine {
    /// The end of the screen, for a dialog that has no answer here, and for a builder whose replies are not known.
    pub fn screen_behind(&self, item: &Item) -> Option<String> {
        let is_unclear = match item.kind {
            Need::Permission => item.options.is_empty(),
            Need::Idle => !self.model().seats.get(item.seat?)?.has_hooks(),
            _ => false,
        };
        let lines = self.pane(item.seat.filter(|_| is_unclear)?)?.terminal().last_lines(LINES);
        let has_words = |line: &&String| line.contains(char::is_alphanumeric);
        Some(lines.iter().filter(has_words).cloned().collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
    }
}
