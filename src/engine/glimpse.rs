//! What a pane shows, for an item of the inbox that its own words do not explain.

use super::Engine;
use crate::model::{Item, Need};

pub const GLIMPSE_LINES: usize = 12;

impl Engine {
    /// The end of the screen, for a dialog that has no answer here and for a builder whose replies are not known. For a
    /// permission that names only a file, as much of the change as its dialog shows.
    pub fn screen_behind(&self, item: &Item) -> Option<String> {
        let model = self.model();
        let seat = model.seats.get(item.seat?)?;
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        match item.kind {
            Need::Permission if !item.options.is_empty() => {
                let names_a_file = item.text.split_once(' ').is_some_and(|(_, target)| target.starts_with('/'));
                let says_more = |shown: &String| names_a_file && !letters(shown).contains(&letters(&item.text));
                seat.post.dialog.as_ref()?.shown.clone().filter(says_more)
            }
            Need::Idle if seat.has_hooks() => None,
            Need::Permission | Need::Idle => {
                let mut lines = self.pane(seat.id)?.terminal().last_lines(GLIMPSE_LINES);
                lines.retain(|line| !letters(line).is_empty());
                Some(lines.join("\n")).filter(|text| !text.is_empty())
            }
            _ => None,
        }
    }
}
