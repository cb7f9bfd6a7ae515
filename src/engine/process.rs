//! Seats' processes: having the keeper start them, taking over their PTYs, and ending them.

use std::io;
use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Instant;

use tokio::task::{spawn_blocking, spawn_local};

use super::Engine;
use super::pane::Process;
use crate::keeper::{News, Order};
use crate::model::{Ending, Exit, Seat, SeatId};
use crate::system;
use crate::tty::Tty;

impl Engine {
    pub(super) fn hear(&self, news: News, pty: Option<OwnedFd>) {
        match news {
            News::Held { seat, pid } => match self.hold(seat, pid, pty) {
                Ok(()) => self.change(|model| model.started(seat, pid)),
                Err(cause) => {
                    self.release(pid);
                    self.not_started(seat, format!("cannot take over its terminal: {cause}"));
                }
            },
            News::NotStarted { seat, cause } => self.not_started(seat, cause),
            News::Exited { seat, pid, exit } => self.exited(seat, pid, exit),
            News::Hello(_) | News::Socket | News::Slate | News::Remembered { .. } | News::Ready => {}
        }
    }

    pub(super) fn start_seat(&self, id: SeatId) {
        let (Some(seat), Some(pane)) = (self.model().seats.get(id).cloned(), self.pane(id)) else { return };
        pane.terminal.borrow_mut().start_over();
        pane.journal.borrow_mut().give_up();
        pane.begin_turn("");
        let size = pane.terminal().size();
        match self.start_order(&seat, size) {
            Ok((start, has_turn)) => {
                if has_turn {
                    self.change(|model| model.passed_as_argument(id));
                }
                _ = self.keeper.send(Order::Start(self.confine(&seat, start)));
            }
            Err(error) => self.not_started(id, error.message),
        }
    }

    fn not_started(&self, seat: SeatId, cause: String) {
        self.change(|model| model.exited(seat, Exit::Lost(cause)));
    }

    fn hold(&self, seat: SeatId, pid: u32, pty: Option<OwnedFd>) -> io::Result<()> {
        let Some(pane) = self.pane(seat) else { return Ok(()) };
        let pty = pty.ok_or(io::Error::other("too many files are open"))?;
        let pty = Rc::new(Tty::new(pty)?);
        let pump = spawn_local(self.clone().pump(seat, pane.clone(), pty.clone())).abort_handle();
        pane.process.replace(Some(Process { pid, pty, pump }));
        pane.host.replace(self.host_of(seat));
        pane.tell_size();
        pane.last_output.set(Instant::now());
        let typed =
            |seat: &Seat| Some(seat.agent.as_ref()?.typed.as_ref()?.replaced_the_shell && seat.has_typed_agent());
        pane.shell_is_replaced.set(self.model().seats.get(seat).and_then(typed).unwrap_or(false));
        pane.draft.forget();
        self.pulse.stir(seat);
        Ok(())
    }

    fn exited(&self, seat: SeatId, pid: u32, exit: Exit) {
        if let Some(pane) = self.pane(seat).filter(|pane| pane.pid() == Some(pid)) {
            self.catch_up(seat);
            pane.terminal.borrow_mut().release();
            pane.process.take();
            self.count_soon(seat);
            drop(self.end_far_run(seat, Some(&pane), Some(pid)));
            self.change(|model| model.exited(seat, exit));
        }
        let engine = self.clone();
        spawn_local(async move {
            engine.saved().await;
            engine.release(pid);
        });
    }

    fn release(&self, pid: u32) {
        _ = self.keeper.send(Order::Release { pid });
    }

    pub(super) fn end_seat(&self, seat: SeatId, pid: Option<u32>, how: Ending) {
        let (last_turn, last_count) = (self.count(seat), self.count(seat));
        let pane = self.panes.borrow_mut().remove(&seat);
        self.store.forget_pane(seat);
        if self.model().any_seat(seat).is_none() {
            self.forget_environment(seat);
        }
        self.endings.borrow_mut().insert(seat);
        let (engine, marks) = (self.clone(), self.marks(seat).map(|(name, value)| format!("{name}={value}")));
        spawn_local(async move {
            // Ended the instant that it reports a turn done, Claude Code may not record that turn.
            last_turn.await;
            engine.end_far_run(seat, pane.as_deref(), pid).await;
            // The pump goes on meanwhile, so that a program's last words never block its exit.
            if how == Ending::Everything {
                _ = spawn_blocking(move || system::end_processes(pid, &marks)).await;
            }
            // Closing the PTY hangs it up.
            pane.and_then(|pane| pane.process.take());
            pid.into_iter().for_each(|pid| engine.release(pid));
            last_count.await;
            engine.endings.borrow_mut().remove(&seat);
            engine.changed.notify_waiters();
        });
    }
}
