//! What a person does with a screen: finds words on it, points at them, and reads the clipboard.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::tty::Tty;
use super::{Crew, eventually};

/// A column and a row, from 0.
pub type Spot = (u16, u16);

pub const LEFT: u8 = 0;
pub const RIGHT: u8 = 2;
pub const WHEEL_UP: u8 = 64;
pub const WHEEL_DOWN: u8 = 65;
const DRAGGED: u8 = 32;

/// Prints what it is sent, with each control character spelled out.
pub const SHOW_INPUT: &str = "stty raw -echo; printf 'listening '; exec cat -v";

impl Crew {
    pub fn script(&self, name: &str, script: &str) {
        self.ok(&["spawn", "--name", name, "--", "sh", "-c", script]);
    }

    /// Attaches, and waits for the first frame.
    pub fn screen(&self, cols: u16, rows: u16) -> Tty {
        let tty = self.tty(&[], cols, rows);
        tty.wait_for("palette");
        tty
    }

    pub fn size(&self, seat: &str) -> (u64, u64) {
        let seat = self.seat(seat);
        (seat["cols"].as_u64().unwrap_or(0), seat["rows"].as_u64().unwrap_or(0))
    }

    #[track_caller]
    pub fn wait_for_size(&self, seat: &str, size: (u64, u64)) {
        eventually(|| Some(()).filter(|()| self.size(seat) == size).ok_or_else(|| format!("{:?}", self.size(seat))));
    }
}

impl Tty {
    /// Where `text` first begins, once it shows. It counts one column for each character.
    #[track_caller]
    pub fn spot(&self, text: &str) -> Spot {
        let screen = self.wait_for(text);
        let before = &screen[..screen.find(text).unwrap()];
        (before.rsplit('\n').next().unwrap().chars().count() as u16, before.matches('\n').count() as u16)
    }

    pub fn mouse_down(&self, button: u8, at: Spot) {
        self.press(&report(button, at, 'M'));
    }

    pub fn mouse_to(&self, at: Spot) {
        self.press(&report(DRAGGED, at, 'M'));
    }

    pub fn mouse_up(&self, at: Spot) {
        self.press(&report(LEFT, at, 'm'));
    }

    pub fn clicks(&self, count: usize, at: Spot) {
        self.press(&(report(LEFT, at, 'M') + &report(LEFT, at, 'm')).repeat(count));
    }

    #[track_caller]
    pub fn click(&self, text: &str) {
        self.clicks(1, self.spot(text));
    }

    pub fn drag(&self, from: Spot, to: Spot) {
        self.mouse_down(LEFT, from);
        self.mouse_to(to);
        self.mouse_up(to);
    }

    /// All that was sent to the terminal, once `sequence` is in it.
    #[track_caller]
    pub fn wait_for_bytes(&self, sequence: &str) -> String {
        eventually(|| {
            let sent = String::from_utf8_lossy(&self.bytes()).into_owned();
            if sent.contains(sequence) { Ok(sent) } else { Err(format!("no {sequence:?} in {sent:?}")) }
        })
    }

    #[track_caller]
    pub fn wait_for_clipboard(&self, text: &str) {
        self.wait_for_bytes(&format!("\x1b]52;c;{}\x1b\\", BASE64_STANDARD.encode(text)));
    }

    #[track_caller]
    pub fn wait_until_gone(&self, text: &str) -> String {
        self.wait_until(|screen| !screen.contains(text))
    }
}

fn report(button: u8, (col, row): Spot, end: char) -> String {
    format!("\x1b[<{button};{};{}{end}", col + 1, row + 1)
}
