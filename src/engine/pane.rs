//! One seat's terminal and PTY.

use std::cell::{Cell, Ref, RefCell};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Instant;

use rustix::termios::{LocalModes, Winsize, tcgetattr, tcgetpgrp, tcsetwinsize};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use super::count::Counter;
use super::deliver::Deliveries;
use super::draft::Draft;
use super::saving::Journal;
use super::sight::Lookout;
use crate::system;
use crate::term::{Colors, Size, Terminal};
use crate::tty::Tty;

/// Input for a program that never reads is dropped past this, so that it blocks nobody.
const MOST_UNREAD_INPUT: usize = 16 << 20;

pub struct Pane {
    pub(super) terminal: RefCell<Terminal>,
    pub(super) process: RefCell<Option<Process>>,
    /// Input that the PTY has not taken yet.
    pub(super) backlog: RefCell<VecDeque<u8>>,
    pub(super) backlog_grew: Notify,
    /// The last output that was no echo of a person's key.
    pub(super) last_output: Cell<Instant>,
    pub(super) last_key: Cell<Option<Instant>>,
    pub(super) draft: Draft,
    pub(super) deliveries: Deliveries,
    /// Its shell has given its own process to an agent, with `exec`.
    pub(super) shell_is_replaced: Cell<bool>,
    pub(super) announced_folder: RefCell<Option<PathBuf>>,
    /// The last job that was asked about, and its name.
    named_job: RefCell<Option<(u32, String)>>,
    pub(super) counter: Counter,
    pub(super) journal: RefCell<Journal>,
    pub(super) lookout: Lookout,
    /// Where its program really runs. The model may have forgotten the seat by the time that this is needed.
    pub(super) host: RefCell<Option<crate::host::Host>>,
}

pub(super) struct Process {
    pub pid: u32,
    pub pty: Rc<Tty>,
    pub pump: AbortHandle,
}

impl Drop for Process {
    fn drop(&mut self) {
        self.pump.abort();
    }
}

impl Pane {
    pub(super) fn new(mut terminal: Terminal, colors: Colors) -> Self {
        terminal.set_colors(colors);
        Self {
            terminal: terminal.into(),
            process: None.into(),
            backlog: Default::default(),
            backlog_grew: Notify::new(),
            last_output: Instant::now().into(),
            last_key: None.into(),
            draft: Draft::default(),
            deliveries: Deliveries::default(),
            shell_is_replaced: false.into(),
            announced_folder: None.into(),
            named_job: None.into(),
            counter: Counter::default(),
            journal: Default::default(),
            lookout: Lookout::default(),
            host: None.into(),
        }
    }

    pub fn terminal(&self) -> Ref<'_, Terminal> {
        self.terminal.borrow()
    }

    pub(super) fn pid(&self) -> Option<u32> {
        self.process.borrow().as_ref().map(|process| process.pid)
    }

    pub(super) fn foreground(&self) -> Option<u32> {
        let group = tcgetpgrp(&self.process.borrow().as_ref()?.pty).ok()?;
        Some(group.as_raw_pid().unsigned_abs())
    }

    /// Its shell has given the terminal to a job.
    pub fn has_job(&self) -> bool {
        self.shell_is_replaced.get() || self.foreground().is_some_and(|group| Some(group) != self.pid())
    }

    /// The program to which its shell has given the terminal.
    pub fn job(&self) -> Option<String> {
        let group = self.foreground().filter(|group| Some(*group) != self.pid())?;
        let mut named = self.named_job.borrow_mut();
        named.take_if(|(known, _)| *known != group);
        Some(named.get_or_insert_with(|| (group, system::name_of(group))).1.clone())
    }

    /// The folder that its program is in now.
    pub fn folder(&self) -> Option<PathBuf> {
        let of_process = self.foreground().into_iter().chain(self.pid()).find_map(system::folder_of);
        // The announced one keeps the user's symlinks, but may be stale or on another machine.
        let announced = self.announced_folder.borrow().clone();
        announced
            .filter(|folder| folder.canonicalize().is_ok_and(|real| of_process.as_ref().is_none_or(|at| *at == real)))
            .or(of_process)
    }

    /// Its program takes each key as it comes, and so most likely draws the screen itself.
    pub(super) fn reads_keys(&self) -> bool {
        let modes = self.process.borrow().as_ref().and_then(|process| tcgetattr(&*process.pty).ok());
        modes.is_some_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
    }

    /// Says whether that is another size.
    pub(super) fn resize(&self, size: Size) -> bool {
        let is_new = self.terminal().size() != size;
        if is_new {
            self.terminal.borrow_mut().resize(size);
            self.journal.borrow_mut().give_up();
            self.tell_size();
        }
        is_new
    }

    pub(super) fn tell_size(&self) {
        self.tell(self.terminal().size());
    }

    pub(super) fn tell(&self, Size { cols, rows }: Size) {
        if let Some(process) = &*self.process.borrow() {
            _ = tcsetwinsize(&*process.pty, Winsize { ws_row: rows, ws_col: cols, ws_xpixel: 0, ws_ypixel: 0 });
        }
    }

    pub(super) fn set_colors(&self, colors: Colors) {
        self.terminal.borrow_mut().set_colors(colors);
        self.send_replies();
    }

    pub(super) fn send_replies(&self) {
        let replies = self.terminal.borrow_mut().take_replies();
        self.write(&replies);
    }

    /// Never blocks: what the PTY will not take now, the pump writes later.
    pub(super) fn write(&self, bytes: &[u8]) {
        let queued = self.backlog.borrow().len();
        if bytes.is_empty() || queued > MOST_UNREAD_INPUT {
            return;
        }
        self.backlog.borrow_mut().extend(bytes);
        if queued == 0 && !self.flush() {
            self.backlog_grew.notify_one();
        }
    }

    /// Says whether the backlog is empty now.
    pub(super) fn flush(&self) -> bool {
        let (process, mut backlog) = (self.process.borrow(), self.backlog.borrow_mut());
        while !backlog.is_empty() {
            let first = backlog.as_slices().0;
            match process.as_ref().and_then(|process| process.pty.write_now(first).ok()) {
                Some(count) => {
                    let is_full = count < first.len();
                    backlog.drain(..count);
                    if is_full {
                        return false;
                    }
                }
                None => backlog.clear(),
            }
        }
        backlog.shrink_to(256);
        true
    }
}
