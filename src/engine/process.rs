//! Seats' processes: having the keeper start them, taking over their PTYs, and ending them.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::rc::Rc;
use std::time::Instant;

use tokio::io::unix::AsyncFd;
use tokio::sync::mpsc;
use tokio::task::{spawn_blocking, spawn_local};

use super::Engine;
use super::pane::Process;
use crate::keeper::{News, Order};
use crate::model::{Ending, Exit, Seat, SeatId};
use crate::wire::AsyncLink;
use crate::{log, system};

/// All that the keeper hands to a new server.
pub struct Inheritance {
    pub listener: UnixListener,
    pub(super) seats: Vec<(News, Option<OwnedFd>)>,
    pub(super) link: AsyncLink,
}

impl Inheritance {
    pub async fn receive(mut link: AsyncLink) -> io::Result<Self> {
        let (mut listener, mut seats) = (None, Vec::new());
        loop {
            match receive(&mut link).await? {
                (News::Socket, socket) => listener = socket.map(UnixListener::from),
                (News::Ready, _) => break,
                seat => seats.push(seat),
            }
        }
        Ok(Self { listener: listener.ok_or(io::Error::other("the keeper sent no socket"))?, seats, link })
    }

    pub fn has_seats(&self) -> bool {
        !self.seats.is_empty()
    }
}

async fn receive(link: &mut AsyncLink) -> io::Result<(News, Option<OwnedFd>)> {
    let news = link.receive().await?;
    let descriptor = matches!(news, News::Socket | News::Held { .. }).then(|| link.take_descriptor()).flatten();
    Ok((news, descriptor))
}

impl Engine {
    pub(super) fn take_over(&self, seats: Vec<(News, Option<OwnedFd>)>) {
        let workspaces: Vec<_> = self.model().workspaces.iter().map(|workspace| workspace.id).collect();
        workspaces.into_iter().for_each(|workspace| self.fit_panes(workspace));
        let is_held =
            |(news, _): &(News, _)| if let News::Held { seat, pid } = *news { Some((seat, pid)) } else { None };
        let held: Vec<_> = seats.iter().filter_map(is_held).collect();
        self.change(|model| model.recover(&held));
        seats.into_iter().for_each(|(news, pty)| self.hear(news, pty));
        // An agent asks for bracketed pastes only as it starts. Without them, each line would be a message.
        let is_built_in = |seat: &&Seat| seat.agent.as_ref().is_some_and(|agent| agent.reports) && seat.pid.is_some();
        for pane in self.model().seats.iter().filter(is_built_in).filter_map(|seat| self.pane(seat.id)) {
            pane.terminal.borrow_mut().feed(b"\x1b[?2004h");
        }
    }

    pub(super) async fn serve_keeper(self, mut link: AsyncLink, mut orders: mpsc::UnboundedReceiver<Order>) {
        let cause = loop {
            let step = tokio::select! {
                // News first: the keeper takes no order while it waits to be heard.
                biased;
                heard = receive(&mut link) => heard.map(|(news, pty)| self.hear(news, pty)),
                Some(order) = orders.recv() => link.send(&order, None).await,
            };
            if let Err(cause) = step {
                break cause;
            }
        };
        log!("the keeper is gone: {cause}");
        self.stop();
    }

    fn hear(&self, news: News, pty: Option<OwnedFd>) {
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
            News::Socket | News::Ready => {}
        }
    }

    pub(super) fn start_seat(&self, id: SeatId) {
        let (Some(seat), Some(pane)) = (self.model().seats.get(id).cloned(), self.pane(id)) else { return };
        pane.terminal.borrow_mut().start_over();
        pane.begin_turn("");
        let size = pane.terminal().size();
        match self.start_order(&seat, size) {
            Ok((start, has_turn)) => {
                if has_turn {
                    self.change(|model| model.passed_as_argument(id));
                }
                _ = self.keeper.send(Order::Start(start));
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
        rustix::io::ioctl_fionbio(&pty, true)?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
        let pty = Rc::new(unsafe { AsyncFd::register(pty) }?);
        let pump = spawn_local(self.clone().pump(seat, pane.clone(), pty.clone())).abort_handle();
        pane.process.replace(Some(Process { pid, pty, pump }));
        pane.tell_size();
        pane.last_output.set(Instant::now());
        pane.shell_is_replaced.set(false);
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
        if self.model().any_seat(seat).is_none() {
            self.forget_environment(seat);
        }
        self.endings.borrow_mut().insert(seat);
        let (engine, marks) = (self.clone(), self.marks(seat).map(|(name, value)| format!("{name}={value}")));
        spawn_local(async move {
            // Ended the instant that it reports a turn done, Claude Code may not record that turn.
            last_turn.await;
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
