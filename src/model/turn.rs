//! Each seat's queue of turns. A message goes in only at the prompt: typed into a dialog, it would answer it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

pub const LONGEST_MESSAGE: usize = 1 << 20;
pub const MOST_QUEUED: usize = 1000;
/// How long a typed message may go untaken before Enter is pressed again, and how often that is tried.
const RECEIPT_WAIT: Duration = Duration::from_secs(4);
const ENTER_RETRIES: u8 = 3;
const FIRST_PROMPT_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub text: String,
    pub progress: Progress,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    Queued,
    /// It was an argument of the program, which has not taken it up yet.
    Passed {
        at: Time,
    },
    Typed {
        at: Time,
        retries: u8,
    },
    Running,
}

pub fn check_message(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(ErrorKind::Usage.because("the message is empty"));
    }
    if text.len() > LONGEST_MESSAGE {
        let error = ErrorKind::Refused.because(format!("the message is over the limit of {LONGEST_MESSAGE} bytes"));
        return Err(error.hint("put it in a file, and send the file's path"));
    }
    Ok(())
}

impl Seat {
    /// Whether typing into it now would reach its prompt, and nothing else.
    pub fn is_at_prompt(&self) -> bool {
        match self.activity() {
            // A bare command has no prompt to wait for.
            Status::Working => {
                matches!(self.program, Program::Command(_)) && self.agent.is_none() && !self.speaks_for_itself()
            }
            status => status == Status::Idle && !self.evidence.sight.draft,
        }
    }

    pub fn check_takes(&self, message: &str) -> Result<()> {
        let name = &self.name;
        if let Some(exit) = &self.exit {
            let error = ErrorKind::Refused.because(format!("{name} has exited ({exit})"));
            return Err(error.hint(format!("bring it back with `seatmux resume {name}`")));
        }
        if self.queue.len() >= MOST_QUEUED {
            return Err(
                ErrorKind::Refused.because(format!("{name} has {MOST_QUEUED} messages waiting, which is the limit"))
            );
        }
        check_message(message)
    }

    /// How many messages have not gone in yet.
    pub fn waiting_messages(&self) -> usize {
        self.queue.len() - usize::from(self.evidence.turn_under_way)
    }
}

impl Model {
    pub fn send(&mut self, id: SeatId, text: String, from: Actor) -> Result<TurnId> {
        self.seats.get(id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))?.check_takes(&text)?;
        self.record_seat(id, "sent", format!("from {}: {}", self.actor_name(from), headline(&text, 120)));
        Ok(self.queue_turn(id, text))
    }

    pub(super) fn queue_turn(&mut self, seat: SeatId, text: String) -> TurnId {
        let id = TurnId(self.next_id());
        self.turns.insert(id, Turn { id, text, progress: Progress::Queued });
        self.seats.edit(seat).into_iter().for_each(|seat| seat.queue.push_back(id));
        id
    }

    pub fn first_turn(&self, seat: SeatId) -> Option<&Turn> {
        self.turns.get(*self.seats.get(seat)?.queue.front()?)
    }

    /// The first turn goes to the program as an argument.
    pub fn passed_as_argument(&mut self, seat: SeatId) {
        self.set_progress(seat, Progress::Passed { at: self.now });
    }

    /// The engine found the seat away from its prompt, and typed nothing.
    pub fn not_delivered(&mut self, seat: SeatId, turn: TurnId) {
        if self.first_turn(seat).is_some_and(|first| first.id == turn) {
            self.set_progress(seat, Progress::Queued);
        }
    }

    /// The seat's first word about itself outranks our guess that its output was work on the turn.
    pub(super) fn doubt_receipt(&mut self, seat: SeatId) {
        if self.first_turn(seat).is_some_and(|turn| turn.progress == Progress::Running) {
            self.passed_as_argument(seat);
        }
    }

    pub fn wake(&mut self, seat: SeatId) {
        self.seats.unsettle(seat);
    }

    pub(super) fn drive_turns(&mut self, id: SeatId) {
        let (Some(seat), Some(turn)) = (self.seats.get(id), self.first_turn(id)) else { return };
        let (activity, turn, progress) = (seat.activity(), turn.id, turn.progress);
        let is_overdue = activity == Status::Idle && self.receipt_due(id).is_some_and(|due| due <= self.now);
        let is_bare = seat.agent.is_none() && !seat.speaks_for_itself();
        match progress {
            Progress::Queued if seat.is_at_prompt() && !seat.meter.held => {
                self.set_progress(id, Progress::Typed { at: self.now, retries: 0 });
                self.effects.push(Effect::Deliver { seat: id, turn });
            }
            Progress::Passed { .. } if activity == Status::Working => self.set_progress(id, Progress::Running),
            // A program that cannot speak for itself is taken to have the message once it is typed: see `delivered`.
            Progress::Typed { .. } if activity == Status::Working && seat.speaks_for_itself() => {
                self.set_progress(id, Progress::Running);
            }
            Progress::Typed { retries, .. } if is_overdue && retries < ENTER_RETRIES => {
                self.set_progress(id, Progress::Typed { at: self.now, retries: retries + 1 });
                self.effects.push(Effect::PressEnter { seat: id, turn });
            }
            Progress::Passed { .. } | Progress::Typed { .. } if is_overdue => {
                let reason = format!("a message may not have arrived: {}", headline(&self.turns[turn].text, 60));
                self.end_turn(id, Some(Failure { reason, rate_limited: false }));
            }
            Progress::Running if activity == Status::Idle || is_bare && seat.program != Program::Shell => {
                self.end_turn(id, None);
            }
            _ => {}
        }
    }

    /// The engine has typed the message and its Enter.
    pub fn delivered(&mut self, id: SeatId, turn: TurnId) {
        if self.first_turn(id).is_some_and(|first| first.id == turn) && !self.seats[id].speaks_for_itself() {
            self.seats.edit(id).into_iter().for_each(|seat| seat.evidence.sight.busy = true);
            self.set_progress(id, Progress::Running);
        }
    }

    fn receipt_due(&self, id: SeatId) -> Option<Time> {
        let reported = self.seats.get(id)?.evidence.reported;
        match self.first_turn(id)?.progress {
            Progress::Passed { at } => Some(at.max(reported).plus(FIRST_PROMPT_WAIT)),
            Progress::Typed { at, .. } => Some(at.max(reported).plus(RECEIPT_WAIT)),
            Progress::Queued | Progress::Running => None,
        }
    }

    pub(super) fn rearm_turn(&mut self, seat: SeatId) {
        self.effects.extend(self.receipt_due(seat).map(|at| Effect::Wake { seat, at }));
        self.wake(seat);
    }

    fn set_progress(&mut self, id: SeatId, progress: Progress) {
        let Some(seat) = self.seats.edit(id) else { return };
        let Some(turn) = seat.queue.front().and_then(|&turn| self.turns.edit(turn)) else { return };
        turn.progress = progress;
        seat.evidence.turn_under_way = progress != Progress::Queued;
        self.rearm_turn(id);
    }

    fn end_turn(&mut self, id: SeatId, failure: Option<Failure>) {
        let Some(seat) = self.seats.edit(id) else { return };
        seat.evidence.turn_under_way = false;
        seat.evidence.failure = failure.or(seat.evidence.failure.take());
        seat.unseen |= seat.agent.is_some();
        seat.queue.pop_front().and_then(|turn| self.turns.remove(turn));
    }

    /// The program that they were meant for is gone. The ledger keeps each that never went in.
    pub(super) fn drop_turns(&mut self, id: SeatId) {
        let Some(seat) = self.seats.edit(id) else { return };
        seat.evidence.turn_under_way = false;
        for turn in std::mem::take(&mut seat.queue) {
            if let Some(turn) = self.turns.remove(turn).filter(|turn| turn.progress == Progress::Queued) {
                self.record_seat(id, "undelivered", turn.text);
            }
        }
    }
}
