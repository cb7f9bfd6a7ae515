//! One question of a form: text to type, or a row of options to choose among.

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use terminput::{Event, KeyCode};
use unicode_width::UnicodeWidthStr;

use super::Editor;
use crate::config::theme::Tone;
use crate::ui::layer::plain_key;
use crate::ui::sheet::{Sheet, after};

pub struct Field {
    pub label: String,
    pub help: String,
    pub editor: Editor,
    pub rows: usize,
    pub required: bool,
    /// What is typed stands as it is, even if an option starts with it.
    pub takes_any_text: bool,
    /// An empty option is the default, whatever that is.
    options: Vec<String>,
    pub chosen: usize,
}

impl Field {
    pub fn line(label: &str, help: &str) -> Field {
        let (label, help, editor) = (label.into(), help.into(), Editor::line(""));
        Field { label, help, editor, rows: 1, required: false, takes_any_text: false, options: Vec::new(), chosen: 0 }
    }

    /// Shows what an empty answer will mean, until something is typed.
    pub fn suggesting(label: &str, suggestion: &str) -> Field {
        Field { editor: Editor::line(suggestion), ..Field::line(label, "") }
    }

    pub fn page(label: &str, help: &str) -> Field {
        Field { editor: Editor::page(""), rows: 6, ..Field::line(label, help) }
    }

    pub fn offer(&mut self, options: Vec<String>) {
        if options != self.options {
            (self.options, self.chosen) = (options, 0);
        }
    }

    pub fn set(&mut self, value: &str) {
        match self.options.iter().position(|option| option == value) {
            Some(index) => self.chosen = index,
            None => self.editor.set(value),
        }
    }

    pub fn choose(&mut self, index: usize) {
        self.editor.set("");
        self.chosen = index;
    }

    /// The option that is meant: by what was typed, or else by the arrows.
    pub fn option(&self) -> Option<usize> {
        let typed = self.editor.text().to_lowercase();
        if typed.is_empty() {
            return (self.chosen < self.options.len()).then_some(self.chosen);
        }
        let find = |test: &dyn Fn(&str) -> bool| self.options.iter().position(|option| test(&option.to_lowercase()));
        find(&|option| option == typed).or_else(|| find(&|option| !self.takes_any_text && option.starts_with(&typed)))
    }

    pub fn value(&self) -> String {
        self.option().map_or_else(|| self.editor.text(), |index| self.options[index].clone())
    }

    pub fn handle(&mut self, event: &Event) {
        let count = self.options.len();
        match (plain_key(event), self.option()) {
            (Some(KeyCode::Right | KeyCode::Char(' ')), Some(index)) => self.choose((index + 1) % count),
            (Some(KeyCode::Left), Some(index)) => self.choose((index + count - 1) % count),
            _ => _ = self.editor.handle(event),
        }
    }

    /// Gives the place of each option that shows.
    pub fn draw(&mut self, sheet: &mut Sheet, mut area: Rect, focused: bool) -> Vec<(Rect, usize)> {
        let Some(current) = self.option() else {
            self.editor.draw(sheet, after(area, 1), focused);
            return Vec::new();
        };
        let words: Vec<_> = self
            .options
            .iter()
            .map(|option| format!(" {} ", if option.is_empty() { "default" } else { option }))
            .collect();
        // The next option shows too, so that the mouse can reach them all.
        let fits = |first: &usize| {
            words[*first..words.len().min(current + 2)].iter().map(|word| word.width()).sum::<usize>()
                < usize::from(area.width)
        };
        let first = (0..current).find(fits).unwrap_or(current);
        let mut places = Vec::new();
        for (index, word) in words.into_iter().enumerate().skip(first) {
            let used = match index == current {
                true => sheet.left(area, sheet.span(if focused { Tone::Accent } else { Tone::Text }, word).bold()),
                false => sheet.left(area, sheet.span(Tone::Muted, word)),
            };
            if index == current {
                sheet.select(used);
            }
            places.push((used, index));
            area = after(area, used.width);
        }
        places
    }
}
