//! A field of text, on one line or many, with the usual editing keys.

use std::borrow::Cow;

use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::Widget;
use terminput::{ALT, CTRL, Event, KeyCode, SHIFT};
use tui_textarea::{CursorMove, Input, Key, TextArea, WrapMode};

use crate::config::theme::Tone;
use crate::ui::paint::Caret;
use crate::ui::sheet::Sheet;

/// A steady bar, as DECSCUSR numbers it.
const BAR: u8 = 6;

pub struct Editor {
    area: TextArea<'static>,
    many_lines: bool,
}

impl Editor {
    pub fn line(placeholder: &str) -> Editor {
        let mut area = TextArea::default();
        area.set_placeholder_text(placeholder);
        area.set_cursor_line_style(Style::new());
        area.set_cursor_style(Style::new());
        Editor { area, many_lines: false }
    }

    pub fn page(placeholder: &str) -> Editor {
        let mut editor = Editor { many_lines: true, ..Editor::line(placeholder) };
        editor.area.set_wrap_mode(WrapMode::WordOrGlyph);
        editor
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    pub fn is_empty(&self) -> bool {
        self.area.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.area.clear();
        self.area.insert_str(text);
    }

    /// Moves up or down a row. False at the first or last.
    pub fn climb(&mut self, up: bool) -> bool {
        let before = self.area.cursor();
        self.area.move_cursor(if up { CursorMove::Up } else { CursorMove::Down });
        self.area.cursor() != before
    }

    pub fn new_line(&mut self) {
        if self.many_lines {
            self.area.insert_newline();
        }
    }

    /// Says whether the text changed.
    pub fn handle(&mut self, event: &Event) -> bool {
        let key = match event {
            Event::Key(key) => key,
            Event::Paste(text) => {
                let lines = text.replace("\r\n", "\n").replace('\r', "\n");
                let text = if self.many_lines { lines } else { lines.trim_matches('\n').replace('\n', " ") };
                return self.area.insert_str(text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), ""));
            }
            _ => return false,
        };
        let [ctrl, alt, shift] = [CTRL, ALT, SHIFT].map(|modifier| key.modifiers.contains(modifier));
        let key = match key.code {
            // As in a shell. The editor's own Ctrl+U is undo, and its Ctrl+M a new line.
            KeyCode::Char('u') if ctrl => return self.area.delete_line_by_head(),
            KeyCode::Char('z') if ctrl => return self.area.undo(),
            KeyCode::Char('m') if ctrl => return false,
            KeyCode::Char(c) => Key::Char(c),
            KeyCode::Backspace => Key::Backspace,
            KeyCode::Delete => Key::Delete,
            KeyCode::Left => Key::Left,
            KeyCode::Right => Key::Right,
            KeyCode::Home => Key::Home,
            KeyCode::End => Key::End,
            _ => return false,
        };
        self.area.input(Input { key, ctrl, alt, shift })
    }

    pub fn draw(&mut self, sheet: &mut Sheet, area: Rect, focused: bool) {
        if area.is_empty() {
            return;
        }
        let mut at = area.as_position();
        if self.is_empty() {
            let placeholder = self.area.placeholder_text().to_owned();
            sheet.left(area, sheet.span(Tone::Muted, placeholder));
        } else {
            self.area.set_selection_style(sheet.theme.selection());
            (&self.area).render(area, &mut sheet.buffer);
            // The edge may have cut off what marks a secret, so a masked copy is drawn over it.
            if let Cow::Owned(dotted) = sheet.veil.dot(&self.text()) {
                let (mut masked, cursor) = (self.area.clone(), self.area.cursor());
                masked.clear();
                masked.insert_str(dotted);
                masked.move_cursor(CursorMove::Jump(cursor.0 as u16, cursor.1 as u16));
                area.positions().for_each(|at| _ = sheet.buffer[at].set_char(' '));
                (&masked).render(area, &mut sheet.buffer);
            }
            let (cursor, (top, left)) = (self.area.screen_cursor(), self.area.scroll_offset());
            let offset = |cell: usize, first: u16, length: u16| (cell as u16).saturating_sub(first).min(length - 1);
            at =
                Position::new(at.x + offset(cursor.col, left, area.width), at.y + offset(cursor.row, top, area.height));
        }
        if focused {
            sheet.caret = Some(Caret { at, shape: BAR });
        }
    }
}
