//! Answers to a program's questions. None repeats text that a program chose, which it could have typed for it.

use super::Emulator;
use crate::term::modes::Mode;
use crate::term::params::Params;
use crate::term::{Colors, Size};

/// A pane has no pixels, but programs that size pictures want a cell's shape.
const CELL_PIXELS: Size = Size { cols: 8, rows: 16 };
const EARLIER_TITLES: usize = 16;
const CAPABILITIES: [(&str, &str); 6] = [
    ("TN", "xterm-256color"),
    ("Co", "256"),
    ("colors", "256"),
    ("RGB", "8/8/8"),
    ("Tc", ""),
    ("Ms", "\x1b]52;%p1%s;%p2%s\x07"),
];

impl Emulator {
    pub(super) fn reply(&mut self, reply: impl AsRef<[u8]>) {
        self.replies.extend_from_slice(reply.as_ref());
    }

    pub(super) fn query(&mut self, letter: u8, params: Params) {
        let Size { cols, rows } = self.screen.size();
        match (letter, params.get(0)) {
            // A VT220 with colour and a clipboard.
            (b'c', 0) => self.reply("\x1b[?62;22;52c"),
            (b'n', 5) => self.reply("\x1b[0n"),
            (b'n', 6) => self.report_cursor(""),
            (b't', 14) => self.reply(format!("\x1b[4;{};{}t", rows * CELL_PIXELS.rows, cols * CELL_PIXELS.cols)),
            (b't', 16) => self.reply(format!("\x1b[6;{};{}t", CELL_PIXELS.rows, CELL_PIXELS.cols)),
            (b't', 18) => self.reply(format!("\x1b[8;{rows};{cols}t")),
            (b't', 22) if params.get(1) != 1 && self.earlier_titles.len() < EARLIER_TITLES => {
                self.earlier_titles.push(self.title.clone());
            }
            (b't', 23) if params.get(1) != 1 => {
                self.earlier_titles.pop().into_iter().for_each(|title| self.set_title(title))
            }
            _ => {}
        }
    }

    pub(super) fn private_query(&mut self, prefix: &[u8], suffix: &[u8], letter: u8, params: Params) {
        match (prefix, suffix, letter, params.get(0)) {
            (b">", b"", b'c', 0) => self.reply("\x1b[>1;10;0c"),
            (b">", b"", b'q', 0) => self.reply(concat!("\x1bP>|seatmux ", env!("CARGO_PKG_VERSION"), "\x1b\\")),
            (b"?", b"", b'n', 6) => self.report_cursor("?"),
            (b"?", b"", b'n', 996) => self.report_lightness(),
            (b"?", b"", b'm', 4) => self.reply(format!("\x1b[>4;{}m", self.modes.modify_other_keys)),
            (b"?", b"", b'u', _) => {
                let flags = self.kitty().flags;
                self.reply(format!("\x1b[?{flags}u"));
            }
            (b"" | b"?", b"$", b'p', mode) => self.report_mode(if prefix.is_empty() { "" } else { "?" }, mode),
            _ => {}
        }
    }

    fn report_cursor(&mut self, prefix: &str) {
        let (row, col) = self.screen.cursor();
        let row = row.saturating_sub(self.screen.addressable().start);
        self.reply(format!("\x1b[{prefix}{};{}R", row + 1, col + 1));
    }

    fn report_mode(&mut self, prefix: &str, mode: u16) {
        let settings = &self.screen.settings;
        let on = match (prefix, mode) {
            ("", 4) => Some(settings.insert),
            ("", 20) => Some(settings.newline),
            ("", _) => None,
            (_, 6) => Some(settings.head.origin),
            (_, 7) => Some(settings.autowrap),
            (_, 47 | 1047 | 1049) => Some(self.screen.is_alternate()),
            (_, 2026) => Some(self.in_frame),
            // Emoji sequences are always one glyph.
            (_, 2027) => Some(true),
            _ => Mode::from_repr(mode).map(|mode| self.modes.has(mode)),
        };
        self.reply(format!("\x1b[{prefix}{mode};{}$y", on.map_or(0, |on| if on { 1 } else { 2 })));
    }

    fn report_lightness(&mut self) {
        self.reply(if self.colors.light { "\x1b[?997;2n" } else { "\x1b[?997;1n" });
    }

    pub fn set_colors(&mut self, colors: Colors) {
        if std::mem::replace(&mut self.colors, colors) != self.colors && self.modes.has(Mode::ColorChanges) {
            self.report_lightness();
        }
    }

    pub(super) fn dcs(&mut self, body: &[u8]) {
        match body {
            [b'+', b'q', names @ ..] => Params(names).parts().for_each(|name| self.report_capability(name)),
            b"$qm" => {
                let mut sgr = String::new();
                self.screen.settings.head.pen.write(&mut sgr);
                self.reply(sgr.replace("\x1b[", "\x1bP1$r0") + "\x1b\\");
            }
            b"$q q" => self.reply(format!("\x1bP1$r{} q\x1b\\", self.modes.cursor_shape)),
            [b'$', b'q', ..] => self.reply("\x1bP0$r\x1b\\"),
            _ => {}
        }
    }

    fn report_capability(&mut self, hex_name: &[u8]) {
        let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02X}")).collect::<String>();
        match CAPABILITIES.iter().find(|(name, _)| hex(name).as_bytes().eq_ignore_ascii_case(hex_name)) {
            Some((name, "")) => self.reply(format!("\x1bP1+r{}\x1b\\", hex(name))),
            Some((name, value)) => self.reply(format!("\x1bP1+r{}={}\x1b\\", hex(name), hex(value))),
            None => self.reply("\x1bP0+r\x1b\\"),
        }
    }
}
