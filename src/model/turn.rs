//! A message's way into its seat. It is typed only at the prompt: typed into a dialog, it would answer it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

/// How long a typed message may go untaken before Enter is pressed again, and how often that is tried.
const RECEIPT_WAIT: Duration = Duration::from_secs(4);
const ENTER_RETRIES: u8 = 3;
const FIRST_PROMPT_WAIT: Duration = Duration::from_secs(60);
/// How many letters from one end of a message a receipt must repeat.
const RECEIPT_LETTERS: usize = 60;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    pub seat: SeatId,
    pub text: String,
    pub from: Sender,
    pub manner: Manner,
    pub progress: Progress,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Progress {
    Queued,
    /// It was an argument of the program, which has not taken it up yet.
    Passed {
        at: Time,
    },
    /// Saved before the first byte is written, so that no crash can double the message.
    Typed {
        at: Time,
        retries: u8,
        is_entered: bool,
    },
    Running,
    /// No receipt came. It has left the queue, and stands in the inbox.
    Doubted,
}

impl Turn {
    pub fn is_waiting(&self) -> bool {
        self.progress == Progress::Queued
    }

    pub fn awaits_receipt(&self) -> bool {
        matches!(self.progress, Progress::Passed { .. } | Progress::Typed { .. })
    }

    /// Agents wrap, trim and re-space a paste, and turn a path in it into an attachment.
    fn is_repeated_in(&self, prompt: &str) -> bool {
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<Vec<_>>();
        let (sent, heard) = (letters(&self.text), String::from_iter(letters(prompt)));
        let length = sent.len().min(RECEIPT_LETTERS);
        let ends = [&sent[..length], &sent[sent.len() - length..]];
        prompt.is_empty() || ends.iter().any(|&end| heard.contains(&String::from_iter(end)))
    }

    pub(super) fn doubt(&self) -> String {
        format!("a message may not have arrived: {}", headline(&self.text, 200))
    }
}

impl Seat {
    /// Whether a message would now reach its prompt, and nothing else.
    pub fn is_at_prompt(&self) -> bool {
        match self.activity() {
            // A bare command has no prompt to wait for.
            Status::Working => {
                matches!(self.program, Program::Command(_)) && self.agent.is_none() && !self.speaks_for_itself()
            }
            status => status == Status::Idle && (self.post.has_channel || !self.evidence.sight.draft),
        }
    }

    fn may_begin_turn(&self) -> bool {
        !self.post.is_parking && !self.meter.held
    }

    pub fn is_mid_turn(&self) -> bool {
        matches!(self.activity(), Status::Working | Status::NeedsInput)
    }

    pub fn is_ready_for(&self, turn: &Turn) -> bool {
        let Evidence { sight, request, .. } = &self.evidence;
        // A hook tells of a dialog before it opens.
        let is_clear = !sight.draft && request.is_none();
        match turn.manner {
            _ if self.evidence.outage.is_some() => false,
            Manner::Steer if self.activity() == Status::Working => self.post.has_channel || is_clear,
            Manner::Command => self.is_at_prompt() && !sight.draft,
            _ => self.is_at_prompt(),
        }
    }
}

impl Model {
    pub fn first_turn(&self, seat: SeatId) -> Option<&Turn> {
        self.turns.get(*self.seats.get(seat)?.queue.front()?)
    }

    /// What the seat's program is to be started with.
    pub fn first_prompt(&self, seat: SeatId) -> Option<String> {
        let is_due = |turn: &&Turn| turn.manner == Manner::Opening && self.seats[seat].may_begin_turn();
        self.first_turn(seat).filter(is_due).map(|turn| turn.text.clone())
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

    /// The engine has typed the message and its Enter, or put it on the agent's channel.
    pub fn delivered(&mut self, id: SeatId, turn: TurnId) {
        let first = self.first_turn(id).filter(|first| first.id == turn);
        let Some(&Turn { progress: Progress::Typed { at, retries, .. }, manner, .. }) = first else { return };
        if self.seats[id].speaks_for_itself() && manner != Manner::Command {
            return self.set_progress(id, Progress::Typed { at, retries, is_entered: true });
        }
        // There will be no receipt.
        self.seats.update(id, |seat| seat.evidence.sight.busy |= !seat.speaks_for_itself());
        self.set_progress(id, Progress::Running);
    }

    /// The screen is the receipt.
    pub fn seen_taken(&mut self, seat: SeatId) {
        self.set_progress(seat, Progress::Running);
    }

    pub fn interrupted(&mut self, id: SeatId) {
        let running = self.first_turn(id).filter(|turn| !turn.is_waiting());
        self.record_seat(id, "interrupted", running.map(|turn| turn.text.clone()).unwrap_or_default());
        self.distrust_dialog(id);
    }

    pub fn set_channel(&mut self, id: SeatId, is_open: bool) {
        self.seats.update(id, |seat| seat.post.has_channel = is_open);
    }

    /// What a hook means for the seat's messages.
    pub(super) fn heard(&mut self, id: SeatId, event: &HookEvent) {
        match event {
            HookEvent::Asked { .. } => self.seats.update(id, |seat| seat.post.open_requests += 1),
            HookEvent::Prompted { text } => {
                let is_meant = |turn: &&Turn| turn.is_repeated_in(text);
                if self.first_turn(id).filter(|turn| turn.awaits_receipt()).filter(is_meant).is_some() {
                    self.set_progress(id, Progress::Running);
                } else if let Some(late) = self.doubted(id).filter(is_meant).map(|turn| turn.id).last() {
                    self.turns.remove(late);
                } else if self.first_turn(id).is_none()
                    && self.seats.get(id).is_some_and(|seat| seat.evidence.sight.draft)
                {
                    self.person_spoke_to(id);
                }
            }
            _ => {}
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
        let (Some(seat), Some(first)) = (self.seats.get(id), self.first_turn(id)) else { return };
        let (activity, turn, may_begin) = (seat.activity(), first.id, seat.may_begin_turn());
        let is_overdue = activity == Status::Idle && self.receipt_due(id).is_some_and(|due| due <= self.now);
        let is_bare = seat.agent.is_none() && !seat.speaks_for_itself();
        let is_steer =
            |&next: &TurnId| self.turns[next].manner == Manner::Steer && seat.is_ready_for(&self.turns[next]);
        // Where no hook will repeat the message, the start of work is its receipt.
        let is_at_work = activity == Status::Working && seat.speaks_for_itself() && seat.conversation.is_none();
        match first.progress {
            Progress::Queued if may_begin && seat.is_parked() => _ = self.resume(id, None),
            Progress::Queued if may_begin && seat.is_ready_for(first) => {
                self.set_progress(id, Progress::Typed { at: self.now, retries: 0, is_entered: false });
                self.effects.push(Effect::Deliver { seat: id, turn });
            }
            Progress::Passed { .. } if activity == Status::Working => self.set_progress(id, Progress::Running),
            Progress::Typed { is_entered: true, .. } if is_at_work => self.set_progress(id, Progress::Running),
            Progress::Typed { retries, is_entered, .. } if is_overdue && retries < ENTER_RETRIES => {
                self.set_progress(id, Progress::Typed { at: self.now, retries: retries + 1, is_entered });
                self.effects.push(Effect::PressEnter { seat: id, turn });
            }
            Progress::Passed { .. } | Progress::Typed { .. } if is_overdue => self.give_up_on_receipt(id),
            Progress::Running if activity == Status::Idle || is_bare && seat.program != Program::Shell => {
                self.seats.update(id, |seat| seat.unseen |= seat.agent.is_some());
                self.end_turn(id);
            }
            // The message that steers it carries the turn on.
            Progress::Running if may_begin && seat.queue.get(1).is_some_and(is_steer) => self.end_turn(id),
            _ => {}
        }
    }

    fn receipt_due(&self, id: SeatId) -> Option<Time> {
        let seat = self.seats.get(id).filter(|seat| seat.evidence.outage.is_none())?;
        // Given up in an outage that nobody has noticed yet, a message would be sent again, and arrive twice.
        let last_wait = |usual| if self.far(seat).is_some() { usual + LONGEST_SILENCE } else { usual };
        let reported = seat.evidence.reported;
        match self.first_turn(id)?.progress {
            Progress::Passed { at } => Some(at.max(reported).plus(last_wait(FIRST_PROMPT_WAIT))),
            Progress::Typed { at, retries: ENTER_RETRIES, .. } => Some(at.max(reported).plus(last_wait(RECEIPT_WAIT))),
            Progress::Typed { at, .. } => Some(at.max(reported).plus(RECEIPT_WAIT)),
            Progress::Queued | Progress::Running | Progress::Doubted => None,
        }
    }

    pub(super) fn rearm_turn(&mut self, seat: SeatId) {
        self.effects.extend(self.receipt_due(seat).map(|at| Effect::Wake { seat, at }));
        self.wake(seat);
    }

    /// Nobody knows how much of a message the last server typed, so it is never typed again.
    pub(super) fn recover_turn(&mut self, id: SeatId) {
        if let Some(&Turn { id: turn, progress: Progress::Typed { retries, is_entered, .. }, .. }) = self.first_turn(id)
        {
            match self.seats[id].speaks_for_itself() {
                true => {
                    self.set_progress(id, Progress::Typed { at: self.now, retries, is_entered: true });
                    self.effects.extend((!is_entered).then_some(Effect::PressEnter { seat: id, turn }));
                }
                false => self.give_up_on_receipt(id),
            }
        }
        self.rearm_turn(id);
    }

    fn set_progress(&mut self, id: SeatId, progress: Progress) {
        let Some(seat) = self.seats.edit(id) else { return };
        let Some(turn) = seat.queue.front().and_then(|&turn| self.turns.edit(turn)) else { return };
        turn.progress = progress;
        seat.evidence.turn_under_way = progress != Progress::Queued;
        self.rearm_turn(id);
    }

    fn leave_queue(&mut self, id: SeatId) -> Option<TurnId> {
        let seat = self.seats.edit(id)?;
        seat.evidence.turn_under_way = false;
        seat.queue.pop_front()
    }

    fn end_turn(&mut self, id: SeatId) {
        self.leave_queue(id).and_then(|turn| self.turns.remove(turn));
    }

    fn give_up_on_receipt(&mut self, id: SeatId) {
        let Some(turn) = self.leave_queue(id).and_then(|turn| self.turns.edit(turn)) else { return };
        turn.progress = Progress::Doubted;
        let (reason, text) = (turn.doubt(), turn.text.clone());
        self.record_seat(id, "unconfirmed", text);
        let failure = Some(Failure { reason, rate_limited: false });
        self.seats.update(id, |seat| seat.evidence.failure = failure);
    }

    pub(super) fn doubted(&self, seat: SeatId) -> impl Iterator<Item = &Turn> {
        self.turns.iter().filter(move |turn| turn.seat == seat && turn.progress == Progress::Doubted)
    }

    /// Someone has decided about a message that may not have arrived.
    pub(super) fn settle_doubt(&mut self, id: TurnId, resend: bool) -> Result<()> {
        let turn = self.turns[id].clone();
        if resend {
            self.seats[turn.seat].check_takes(&turn.text)?;
            let manner = if turn.manner == Manner::Command { Manner::Command } else { Manner::First };
            self.enqueue(turn.seat, turn.text.clone(), turn.from, manner);
        }
        self.turns.remove(id);
        self.seats.update(turn.seat, |seat| {
            seat.evidence.failure.take_if(|failure| failure.reason == turn.doubt());
        });
        Ok(())
    }

    /// The program that they were meant for is gone. The ledger keeps each that it never took.
    pub(super) fn drop_turns(&mut self, id: SeatId) {
        self.turns.retain(|turn| turn.seat != id || turn.progress != Progress::Doubted);
        while let Some(turn) = self.leave_queue(id).and_then(|turn| self.turns.remove(turn)) {
            match turn.progress {
                Progress::Queued => self.record_seat(id, "undelivered", turn.text),
                Progress::Typed { .. } => self.record_seat(id, "unconfirmed", turn.text),
                _ => {}
            }
        }
        self.seats.update(id, |seat| {
            seat.post = Post { standing: seat.post.standing, ..Post::default() };
        });
    }
}
