//! Output's way from a PTY into its terminal. Each pane reads one bounded share at a time, so a flood slows only its writer.

use std::rc::Rc;
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::{Engine, Pane};
use crate::model::SeatId;
use crate::term::Event;
use crate::tty::Tty;

/// A read this short has emptied the PTY, which saves asking again.
const SHORT_READ: usize = 512;
/// More than a PTY can hold, so that catching up ends even beside a flood.
const MOST_CAUGHT_UP: usize = 256 << 10;
/// A synchronized frame that never ends is shown after this long.
const FRAME_WAIT: Duration = Duration::from_millis(150);
/// Output this soon after a person's key is its echo, and no sign of work.
const ECHO_TIME: Duration = Duration::from_millis(200);

impl Engine {
    pub(super) async fn pump(self, seat: SeatId, pane: Rc<Pane>, pty: Rc<Tty>) {
        let mut held = None;
        let mut frame_due = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
        loop {
            tokio::select! {
                biased;
                room = pty.writable(), if !pane.backlog.borrow().is_empty() => match room {
                    Ok(()) => _ = pane.flush(),
                    Err(_) => drop(pane.backlog.take()),
                },
                () = &mut frame_due, if held.is_some() => {
                    pane.terminal.borrow_mut().release();
                    self.announce_output(seat);
                }
                Ok(mut readable) = pty.readable() => match self.read(seat, &pane, &pty) {
                    // The program has closed the terminal. The keeper will say how it ended.
                    None => return,
                    Some(..SHORT_READ) => readable.clear_ready(),
                    Some(_) => tokio::task::yield_now().await,
                },
                () = pane.backlog_grew.notified() => {}
            }
            let frame = pane.terminal().held_frame();
            if std::mem::replace(&mut held, frame) != frame && frame.is_some() {
                frame_due.as_mut().reset(tokio::time::Instant::now() + FRAME_WAIT);
            }
        }
    }

    /// Takes in all that the seat has printed so far, so that what comes by another way is seen after it.
    pub fn catch_up(&self, seat: SeatId) {
        let Some(pane) = self.pane(seat) else { return };
        let Some(pty) = pane.process.borrow().as_ref().map(|process| process.pty.clone()) else { return };
        let mut total = 0;
        while let Some(count @ 1..) = self.read(seat, &pane, &pty).filter(|_| total < MOST_CAUGHT_UP) {
            total += count;
        }
    }

    /// How many bytes it took in, or `None` once there can be no more.
    fn read(&self, seat: SeatId, pane: &Pane, pty: &Tty) -> Option<usize> {
        let mut slate = self.slate.borrow_mut();
        let buffer = slate.buffer_for(pane.pid()?);
        let count = match pty.read_into(buffer) {
            Ok(count) => count,
            Err(Errno::AGAIN) => return Some(0),
            Err(_) => return None,
        };
        pane.terminal.borrow_mut().feed(&buffer[..count]);
        pane.journal.borrow_mut().add(&buffer[..count]);
        let events = pane.terminal.borrow_mut().take_events();
        match events.iter().any(|event| matches!(event, Event::Report(_))) {
            true => slate.keep(),
            false => slate.wipe(count),
        }
        drop(slate);
        self.took_output(seat, pane, events);
        Some(count)
    }

    fn took_output(&self, seat: SeatId, pane: &Pane, events: Vec<Event>) {
        pane.send_replies();
        let now = Instant::now();
        if pane.last_key.get().is_none_or(|key| now - key > ECHO_TIME) {
            pane.last_output.set(now);
        }
        self.pulse.stir(seat);
        self.save_soon(seat, pane);
        self.announce_output(seat);
        for event in events {
            match event {
                Event::Report(report) => self.take_report(seat, report),
                Event::Folder(folder) => drop(pane.announced_folder.replace(Some(folder))),
                event => {
                    // A short turn can come and go between two beats.
                    if matches!(event, Event::Title(_)) {
                        self.look_at_title(seat, pane);
                    }
                    self.announce_event(seat, &event);
                }
            }
        }
    }
}
