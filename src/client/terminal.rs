//! The person's terminal while seatmux has it. However the client ends, it is given back as it was found.

use std::io::{Write, stdin, stdout};

use crate::model::{Context, Result};

/// Saves the title, and asks for: the alternate screen; keys in kitty's way, or else xterm's; bracketed paste;
/// focus; mouse buttons and drags; and word of a change between light and dark.
const ENTER: &str = "\x1b[22;0t\x1b[?1049h\x1b[>4;2m\x1b[>5u\x1b[?2004h\x1b[?1004h\x1b[?1002h\x1b[?1006h\x1b[?2031h";
/// Undoes that, and whatever a frame that was cut short may have left.
pub const LEAVE: &str = "\x1b[?2026l\x1b[?2031l\x1b[?1006l\x1b[?1003l\x1b[?1002l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[>4m\
                         \x1b[r\x1b[m\x1b[0 q\x1b[?25h\x1b[?1049l\x1b[23;0t";

pub struct Borrowed(());

impl Borrowed {
    pub fn take() -> Result<Borrowed> {
        crossterm::terminal::enable_raw_mode().cannot("set up the terminal")?;
        // A panic's message would be lost with the alternate screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let borrowed = Borrowed(());
        stdout().write_all(ENTER.as_bytes()).and_then(|()| stdout().flush()).cannot("set up the terminal")?;
        Ok(borrowed)
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
        // The server made it non-blocking, which the shell shares and does not expect.
        _ = rustix::io::ioctl_fionbio(stdin(), false);
        _ = stdout().write_all(LEAVE.as_bytes()).and_then(|()| stdout().flush());
        _ = crossterm::terminal::disable_raw_mode();
    }
}
