//! A sign of life on the terminal while a verb takes its time.

use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(1);

/// Dropping it takes the sign away.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    /// Only a command of its own in the foreground shows it: none in a script, a pipe or the background.
    pub fn of(verb: &str) -> Progress {
        let is_watched =
            stdout().is_terminal() && rustix::termios::tcgetpgrp(stderr()) == Ok(rustix::process::getpid());
        Progress(is_watched.then(|| {
            let ((alive, dropped), sign) = (channel(), format!("{verb}…"));
            let show = move || {
                if dropped.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                    _ = write!(stderr(), "{sign}");
                    _ = dropped.recv();
                    _ = write!(stderr(), "\r\x1b[K");
                }
            };
            (alive, std::thread::spawn(show))
        }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((alive, showing)) = self.0.take() {
            drop(alive);
            _ = showing.join();
        }
    }
}
