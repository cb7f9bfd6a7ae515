//! Keeping each pane on disk, at most a second behind, and reporting what cannot be saved.
//!
//! Output is appended as it came, which costs a copy. Only when much has piled up is the whole terminal written anew.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use tokio::sync::Notify;

use super::{Engine, Pane};
use crate::log;
use crate::model::{Error, Program, Result, SeatId};
use crate::store::Update;
use crate::term::{HistoryLimit, Terminal};

const SAVE_EVERY: Duration = Duration::from_secs(1);
const RETRY_EVERY: Duration = Duration::from_secs(3);
/// The most output that follows a snapshot, and so the most that a new server must play again.
const LONGEST_JOURNAL: usize = 64 << 10;
const MOST_HURRIED_SAVES: u8 = 4;

/// What a pane's file lacks.
#[derive(Default)]
pub struct Journal {
    output: Vec<u8>,
    /// How much more may follow the file's snapshot. `None` if it needs a new one.
    room: Option<usize>,
    /// The job that had the terminal when the shell's folder was last looked up.
    job: Option<u32>,
    modes: [bool; 3],
    hurried_saves: u8,
}

impl Journal {
    pub fn add(&mut self, output: &[u8]) {
        match self.room.and_then(|room| room.checked_sub(output.len())) {
            None => self.give_up(),
            room => {
                self.room = room;
                self.output.extend_from_slice(output);
            }
        }
    }

    /// The terminal has changed by other means than output.
    pub fn give_up(&mut self) {
        (self.output, self.room) = (Vec::new(), None);
    }
}

#[derive(Default)]
pub struct Saving {
    unsaved: RefCell<BTreeSet<SeatId>>,
    wanted: Notify,
    pub failure: RefCell<Option<Error>>,
}

impl Saving {
    pub fn touch(&self, seat: SeatId) {
        let mut unsaved = self.unsaved.borrow_mut();
        if unsaved.insert(seat) && unsaved.len() == 1 {
            self.wanted.notify_one();
        }
    }
}

impl Pane {
    fn take_update(&self) -> Update {
        let mut journal = self.journal.borrow_mut();
        if journal.room.is_some() {
            return Update::Output(std::mem::take(&mut journal.output));
        }
        journal.room = Some(LONGEST_JOURNAL);
        Update::Snapshot(self.terminal().snapshot())
    }
}

impl Engine {
    /// The pane has printed. A program sets its modes only once, so a change of those does not wait for the next round.
    pub(super) fn save_soon(&self, seat: SeatId, pane: &Pane) {
        self.saving.touch(seat);
        let (terminal, mut journal) = (pane.terminal(), pane.journal.borrow_mut());
        let modes = [terminal.bracketed_paste(), terminal.alternate_screen(), terminal.wants_mouse()];
        if std::mem::replace(&mut journal.modes, modes) != modes && journal.hurried_saves < MOST_HURRIED_SAVES {
            journal.hurried_saves += 1;
            let engine = self.clone();
            tokio::task::spawn_local(async move { engine.save_pane(seat).await });
        }
    }

    async fn save_pane(&self, seat: SeatId) -> Result<()> {
        let Some(pane) = self.pane(seat) else { return Ok(()) };
        self.store.save_pane(seat, pane.take_update()).await.inspect_err(|_| {
            pane.journal.borrow_mut().give_up();
            self.saving.touch(seat);
        })
    }

    pub(super) async fn keep_saving(self) {
        loop {
            self.saving.wanted.notified().await;
            let is_failing = self.saving.failure.borrow().is_some();
            tokio::time::sleep(if is_failing { RETRY_EVERY } else { SAVE_EVERY }).await;
            let unsaved = self.saving.unsaved.borrow().clone();
            unsaved.into_iter().for_each(|seat| self.follow_folder(seat));
            match self.save_all().await {
                Err(error) => self.save_failed(error),
                Ok(()) if self.saving.failure.take().is_some() => self.look_at_machine(),
                Ok(()) => {}
            }
        }
    }

    /// Brings every pane's file up to date, and the database too. It steps no model.
    pub async fn save_all(&self) -> Result<()> {
        let mut outcome = Ok(());
        let round = self.saving.unsaved.borrow().clone();
        // One at a time, so that a key never waits for more than one pane.
        for seat in round {
            self.saving.unsaved.borrow_mut().remove(&seat);
            let Some(pane) = self.pane(seat) else { continue };
            pane.journal.borrow_mut().hurried_saves = 0;
            outcome = self.save_pane(seat).await;
            if outcome.is_err() {
                break;
            }
        }
        if !self.saving.unsaved.borrow().is_empty() {
            self.saving.wanted.notify_one();
        }
        self.store.commit(Vec::new(), Vec::new()).await.and(outcome)
    }

    /// On a full disk the crew must still be able to go on, and to stop.
    pub(super) fn save_failed(&self, error: Error) {
        self.saving.wanted.notify_one();
        if self.saving.failure.replace(Some(error.clone())).is_none() {
            log!("{error}");
            self.look_at_machine();
        }
    }

    /// After a reboot, a shell starts where it was.
    fn follow_folder(&self, id: SeatId) {
        let is_shell = self.model().seats.get(id).is_some_and(|seat| seat.program == Program::Shell);
        let Some(pane) = self.pane(id).filter(|_| is_shell) else { return };
        let job = pane.foreground().filter(|_| pane.has_job());
        if std::mem::replace(&mut pane.journal.borrow_mut().job, job) != job || job.is_none() {
            pane.folder().into_iter().for_each(|folder| self.change(|model| model.moved_to(id, folder)));
        }
    }

    pub(super) fn saved_terminal(&self, seat: SeatId, limit: HistoryLimit) -> Option<Terminal> {
        let (snapshot, output) = self.store.panes.read(seat)?;
        let mut terminal = Terminal::restore(&snapshot, limit)?;
        terminal.feed(&output);
        // The last server has seen to these.
        drop((terminal.take_replies(), terminal.take_events()));
        terminal.release();
        Some(terminal)
    }
}
