//! A person's terminal: a real PTY with seatmux in it, read through vt100.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::BorrowedFd;
use std::sync::{Arc, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::crew::{Crew, SEATMUX};
use super::eventually;

pub struct Tty {
    pub master: Box<dyn MasterPty + Send>,
    pub child: Box<dyn Child + Send + Sync>,
    keyboard: File,
    seen: Arc<Mutex<Seen>>,
}

struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}

impl Crew {
    /// Runs seatmux with these arguments on a terminal of this size.
    pub fn tty(&self, args: &[&str], cols: u16, rows: u16) -> Tty {
        self.tty_running(SEATMUX, args, cols, rows)
    }

    pub fn tty_running(&self, program: &str, args: &[&str], cols: u16, rows: u16) -> Tty {
        let pair = portable_pty::native_pty_system().openpty(PtySize { cols, rows, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&self.repo);
        command.env_clear();
        self.env.iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        let seen =
            Arc::new(Mutex::new(Seen { parser: vt100::Parser::new(cells(rows), cells(cols), 0), bytes: Vec::new() }));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut chunk) {
                let mut seen = shared.lock().unwrap();
                seen.parser.process(&chunk[..count]);
                seen.bytes.extend(&chunk[..count]);
            }
        });
        // SAFETY: `pair.master` owns the descriptor, and outlives this borrow.
        let keyboard =
            unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) }.try_clone_to_owned().unwrap().into();
        Tty { master: pair.master, child, keyboard, seen }
    }
}

impl Tty {
    /// Raw bytes: `\0` is the prefix, and `\r` is Enter.
    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        self.seen.lock().unwrap().parser.set_size(cells(rows), cells(cols));
        self.master.resize(PtySize { cols, rows, ..PtySize::default() }).unwrap();
    }

    /// The terminal reads nothing until this is dropped.
    pub fn freeze(&self) -> impl Sized {
        self.seen.lock().unwrap()
    }

    pub fn screen(&self) -> vt100::Screen {
        self.seen.lock().unwrap().parser.screen().clone()
    }

    /// One line a row.
    pub fn text(&self) -> String {
        let screen = self.screen();
        screen.rows(0, screen.size().1.get()).collect::<Vec<_>>().join("\n")
    }

    /// All that was ever sent to the terminal.
    pub fn bytes(&self) -> Vec<u8> {
        self.seen.lock().unwrap().bytes.clone()
    }

    /// Returns the screen's text, once `holds` is true of it.
    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&str) -> bool) -> String {
        eventually(|| Some(self.text()).filter(|text| holds(text)).ok_or_else(|| format!("\n{}", self.text())))
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(|screen| screen.contains(text))
    }

    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        eventually(|| self.child.try_wait().unwrap().ok_or_else(|| format!("still running:\n{}", self.text())))
            .exit_code()
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}
