//! What each control character, escape sequence and CSI sequence does.

use super::Emulator;
use crate::term::modes::{KittyStack, Mode};
use crate::term::params::Params;
use crate::term::{Event, Size};

impl Emulator {
    /// Says whether the screen scrolled.
    pub(super) fn control(&mut self, byte: u8) -> bool {
        let screen = &mut self.screen;
        let (row, col) = screen.cursor();
        match byte {
            0x07 if !matches!(self.events.last(), Some(Event::Bell)) => self.events.push(Event::Bell),
            0x08 => screen.move_to(row, col.saturating_sub(1)),
            b'\t' => screen.tab_forward(1),
            b'\n' | 0x0b | 0x0c => {
                if screen.settings.newline {
                    screen.move_to(row, 0);
                }
                return screen.line_feed();
            }
            b'\r' => screen.move_to(row, 0),
            0x0e | 0x0f => screen.settings.head.shifted = byte == 0x0e,
            _ => {}
        }
        false
    }

    pub(super) fn escape(&mut self, sequence: &[u8]) {
        let screen = &mut self.screen;
        match *sequence {
            [b'7'] => screen.save_cursor(),
            [b'8'] => screen.restore_cursor(),
            [letter @ (b'D' | b'E')] => {
                if letter == b'E' {
                    screen.settings.head.col = 0;
                }
                screen.line_feed();
            }
            [b'H'] => screen.set_tab_stop(true),
            [b'M'] => screen.reverse_line_feed(),
            [b'Z'] => self.query(b'c', Params(b"")),
            [b'c'] => {
                screen.use_alternate(false);
                self.reset_modes();
                self.screen.clear();
                self.screen.move_to(0, 0);
            }
            [sign @ (b'=' | b'>')] => self.modes.switch(Mode::ApplicationKeypad, sign == b'='),
            [slot @ (b'(' | b')'), set] => screen.settings.head.line_drawing[usize::from(slot - b'(')] = set == b'0',
            [b'#', b'8'] => screen.fill_with_e(),
            _ => {}
        }
    }

    /// `ahead` is the output that has arrived after this sequence.
    pub(super) fn csi(&mut self, sequence: &[u8], last_printed: Option<char>, ahead: &[u8]) {
        let [body @ .., letter] = sequence else { return };
        let (prefix, body) = body.split_at(usize::from(matches!(body.first(), Some(b'<'..=b'?'))));
        let (params, suffix) = body.split_at(body.iter().take_while(|byte| matches!(byte, b'0'..=b';')).count());
        let params = Params(params);
        match (prefix, suffix, *letter) {
            (b"", b"", b'm') => self.screen.settings.head.pen.apply(params),
            (b"", b"", b'b') => {
                let repeated = std::iter::repeat_n(last_printed, params.count(0).min(Size::MOST).into());
                self.screen.print(&repeated.flatten().collect::<String>());
            }
            (b"", b"", b'c' | b'n' | b't') => self.query(*letter, params),
            (b"", b"", _) => self.edit(*letter, params),
            (b"?", b"", b'h' | b'l') => {
                params.numbers().for_each(|mode| self.set_private(mode, *letter == b'h', ahead))
            }
            (b"", b" ", b'q') if params.get(0) <= 6 => self.modes.cursor_shape = params.get(0) as u8,
            (b"", b"!", b'p') => {
                self.screen.reset_settings();
                self.modes.switch(Mode::CursorVisible, true);
                self.modes.switch(Mode::ApplicationCursor, false);
                self.modes.switch(Mode::ApplicationKeypad, false);
            }
            (b">", b"", b'm') if matches!(params.get(0), 0 | 4) => self.modes.modify_other_keys = params.get(1),
            (b">", b"", b'n') if params.get(0) == 4 => self.modes.modify_other_keys = 0,
            (b">", b"", b'u') => self.kitty().push(params.get(0)),
            (b"<", b"", b'u') => self.kitty().pop(params.count(0)),
            (b"=", b"", b'u') => self.kitty().change(params.get(0), params.get(1)),
            _ => self.private_query(prefix, suffix, *letter, params),
        }
    }

    pub(super) fn kitty(&mut self) -> &mut KittyStack {
        &mut self.modes.kitty[usize::from(self.screen.is_alternate())]
    }

    fn edit(&mut self, letter: u8, params: Params) {
        let screen = &mut self.screen;
        let ((row, col), first) = (screen.cursor(), params.get(0));
        let count = first.max(1);
        match (letter, first) {
            (b'A', _) => screen.move_up(count),
            (b'B' | b'e', _) => screen.move_down(count),
            (b'C' | b'a', _) => screen.move_to(row, col.saturating_add(count)),
            (b'D', _) => screen.move_to(row, col.saturating_sub(count)),
            (b'E', _) => {
                screen.move_to(row, 0);
                screen.move_down(count);
            }
            (b'F', _) => {
                screen.move_to(row, 0);
                screen.move_up(count);
            }
            (b'G' | b'`', _) => screen.move_to(row, count - 1),
            (b'H' | b'f', _) => screen.address(count - 1, params.count(1) - 1),
            (b'd', _) => screen.address(count - 1, col),
            (b'I', _) => screen.tab_forward(count),
            (b'Z', _) => screen.tab_back(count),
            (b'g', 0) => screen.set_tab_stop(false),
            (b'g', 3) => screen.clear_tab_stops(),
            (b'J', 0) => {
                screen.erase(col..Size::MOST);
                screen.erase_rows(row + 1..screen.size().rows);
            }
            (b'J', 1) => {
                screen.erase_rows(0..row);
                screen.erase(0..col + 1);
            }
            (b'J', 2) => screen.clear(),
            (b'J', 3) if !screen.is_alternate() => screen.history.clear(),
            // With a wrap pending this erases nothing, so that a row that was just filled keeps its last character.
            (b'K', 0) => screen.erase(screen.settings.head.col..Size::MOST),
            (b'K', 1) => screen.erase(0..col + 1),
            (b'K', 2) => screen.erase(0..Size::MOST),
            (b'X', _) => screen.erase(col..col.saturating_add(count)),
            (b'@', _) => screen.insert_cells(count),
            (b'P', _) => screen.delete_cells(count),
            (b'L', _) => screen.delete_rows(-i32::from(count)),
            (b'M', _) => screen.delete_rows(count.into()),
            (b'S', _) => screen.scroll_up(count),
            (b'T', _) => screen.scroll_down(count),
            (b'r', _) => screen.set_region(count - 1..Some(params.get(1)).filter(|&end| end > 0).unwrap_or(Size::MOST)),
            (b's', _) => screen.save_cursor(),
            (b'u', _) => screen.restore_cursor(),
            (b'h' | b'l', _) => params.numbers().for_each(|mode| match mode {
                4 => screen.settings.insert = letter == b'h',
                20 => screen.settings.newline = letter == b'h',
                _ => {}
            }),
            _ => {}
        }
    }

    fn set_private(&mut self, mode: u16, on: bool, ahead: &[u8]) {
        let screen = &mut self.screen;
        match mode {
            // A program cannot change its pane's width, but it counts on the side effects of trying.
            3 => {
                screen.set_region(0..Size::MOST);
                screen.clear();
            }
            6 => {
                screen.settings.head.origin = on;
                screen.address(0, 0);
            }
            7 => screen.settings.autowrap = on,
            47 | 1047 => screen.use_alternate(on),
            1048 if on => screen.save_cursor(),
            1048 => screen.restore_cursor(),
            1049 if on == screen.is_alternate() => {}
            1049 if on => {
                screen.save_cursor();
                screen.use_alternate(true);
            }
            1049 => {
                screen.use_alternate(false);
                screen.restore_cursor();
            }
            2026 if on => self.begin_frame(ahead),
            2026 => self.end_frame(),
            _ => Mode::from_repr(mode).into_iter().for_each(|mode| self.modes.switch(mode, on)),
        }
    }
}
