//! The processes and PTYs that the keeper holds.

use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use portable_pty::{CommandBuilder, PtySize};
use rustix::process::WaitStatus;

use super::{News, Start};
use crate::model::{Exit, SeatId};
use crate::wire::AsyncLink;

/// By process id.
#[derive(Default)]
pub struct Seats(BTreeMap<u32, Held>);

struct Held {
    seat: SeatId,
    pty: OwnedFd,
    /// Kept until the server releases the process, which it does once it has stored this.
    exit: Option<Exit>,
}

impl Seats {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub async fn start(&mut self, start: &Start, link: &mut AsyncLink) -> io::Result<()> {
        match spawn(start) {
            Ok((pid, pty)) => {
                self.0.insert(pid, Held { seat: start.seat, pty, exit: None });
                link.send(&News::Held { seat: start.seat, pid }, Some(self.0[&pid].pty.as_fd())).await
            }
            Err(cause) => link.send(&News::NotStarted { seat: start.seat, cause: cause.to_string() }, None).await,
        }
    }

    pub fn release(&mut self, pid: u32) {
        self.0.remove(&pid);
    }

    pub async fn lend_all(&self, link: &mut AsyncLink) -> io::Result<()> {
        for (&pid, Held { seat, pty, exit }) in &self.0 {
            link.send(&News::Held { seat: *seat, pid }, Some(pty.as_fd())).await?;
            if let Some(exit) = exit.clone() {
                link.send(&News::Exited { seat: *seat, pid, exit }, None).await?;
            }
        }
        Ok(())
    }

    pub fn exited(&mut self, pid: u32, exit: Exit) -> Option<News> {
        let held = self.0.get_mut(&pid)?;
        Some(News::Exited { seat: held.seat, pid, exit: held.exit.insert(exit).clone() })
    }
}

pub fn exit_of(status: WaitStatus) -> Exit {
    status.exit_status().map_or_else(|| Exit::Signal(status.terminating_signal().unwrap_or_default()), Exit::Code)
}

pub fn spawn(start: &Start) -> Result<(u32, OwnedFd), Box<dyn Error>> {
    // portable-pty would start in the home folder instead, without a word.
    if !start.cwd.is_dir() {
        return Err(format!("the folder {} is missing", start.cwd.display()).into());
    }
    let mut command = CommandBuilder::from_argv(start.argv.iter().map(Into::into).collect());
    command.cwd(&start.cwd);
    command.env_clear();
    start.env.iter().for_each(|(name, value)| command.env(name, value));
    let size = PtySize { cols: start.cols, rows: start.rows, ..PtySize::default() };
    let pair = portable_pty::native_pty_system().openpty(size)?;
    let master = pair.master.as_raw_fd().ok_or("the PTY has no descriptor")?;
    // SAFETY: `pair.master` owns the descriptor, and lives until this function returns.
    let pty = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
    let pid = pair.slave.spawn_command(command)?.process_id().ok_or("the process has no id")?;
    Ok((pid, pty))
}
