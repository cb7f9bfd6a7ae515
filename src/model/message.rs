//! Messages before they go in: who sent them, in what order they wait, and how one is changed or sent only once.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::*;

pub const LONGEST_MESSAGE: usize = 1 << 20;
pub const MOST_QUEUED: usize = 1000;
/// How many messages two agents may exchange before the person is asked whether they should go on.
pub const MOST_EXCHANGES: u32 = 50;
const LONGEST_KEY: usize = 200;
const MOST_KEYS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sender {
    Person,
    Seat(SeatId),
    Engine,
}

impl From<Actor> for Sender {
    fn from(actor: Actor) -> Self {
        actor.seat().map_or(Self::Person, Self::Seat)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Manner {
    /// The first prompt of a program that is about to start.
    Opening,
    InOrder,
    /// Before those that wait.
    First,
    /// Before those that wait, and into a running turn.
    Steer,
    /// One of the agent's own commands, for which it gives no receipt.
    Command,
}

/// A message that was sent with a key.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sent {
    turn: TurnId,
    seat: SeatId,
    from: Sender,
    key: String,
    digest: u64,
}

/// All that a seat keeps for the messages to it and about it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Post {
    /// Its agent listens for messages, so none is typed.
    #[serde(skip)]
    pub has_channel: bool,
    /// Messages between it and the agents above it, since the person last spoke to either.
    pub(super) exchanges: u32,
    pub dialog: Option<Dialog>,
    /// How many of the permission requests in this turn have not closed a dialog.
    pub(super) open_requests: u32,
    pub delegated: Delegation,
    pub(super) is_parking: bool,
    pub(super) standing: Standing,
    pub(super) news: Untold,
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

fn digest(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

impl Seat {
    pub fn check_takes(&self, message: &str) -> Result<()> {
        let name = &self.name;
        if let Some(exit) = self.exit.as_ref().filter(|_| !self.is_parked()) {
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
    pub fn send(&mut self, id: SeatId, text: String, from: impl Into<Sender>) -> Result<TurnId> {
        self.send_as(id, text, from.into(), Manner::InOrder)
    }

    pub fn send_as(&mut self, id: SeatId, text: String, from: Sender, manner: Manner) -> Result<TurnId> {
        self.present_seat(id)?.check_takes(&text)?;
        if self.have_talked_enough(from, id) {
            let message = format!("you two have exchanged {MOST_EXCHANGES} messages with no word from the person");
            return Err(ErrorKind::NeedsSomeone.because(message).hint("`seatmux send` asks them whether to go on"));
        }
        match self.lower_of(from, id).and_then(|lower| self.seats.edit(lower)) {
            Some(lower) => lower.post.exchanges += 1,
            None if from == Sender::Person => self.person_spoke_to(id),
            None => {}
        }
        self.record_seat(id, "sent", format!("from {}: {}", self.sender_name(from), headline(&text, 120)));
        Ok(self.enqueue(id, text, from, manner))
    }

    /// A word from the engine itself.
    pub(super) fn queue_turn(&mut self, seat: SeatId, text: String) -> TurnId {
        self.enqueue(seat, text, Sender::Engine, Manner::InOrder)
    }

    pub(super) fn enqueue(&mut self, seat: SeatId, text: String, from: Sender, manner: Manner) -> TurnId {
        let id = TurnId(self.next_id());
        self.turns.insert(id, Turn { id, seat, text, from, manner, progress: Progress::Queued });
        let Some(seat) = self.seats.edit(seat) else { return id };
        let can_wait = |turn: &Turn| turn.is_waiting() && matches!(turn.manner, Manner::InOrder | Manner::Command);
        let is_urgent = matches!(manner, Manner::First | Manner::Steer);
        let place = seat.queue.iter().position(|&other| is_urgent && can_wait(&self.turns[other]));
        seat.queue.insert(place.unwrap_or(seat.queue.len()), id);
        id
    }

    pub fn sender_name(&self, from: Sender) -> &str {
        match from {
            Sender::Person => "the person",
            Sender::Seat(seat) => self.any_seat(seat).map_or("a seat that has gone", |seat| &seat.name),
            Sender::Engine => "seatmux",
        }
    }

    /// The turn that an earlier call with this key queued.
    pub fn already_sent(&self, seat: SeatId, from: Sender, key: &str, text: &str) -> Result<Option<TurnId>> {
        if key.len() > LONGEST_KEY {
            return Err(ErrorKind::Usage.because(format!("an id has {LONGEST_KEY} bytes at most")));
        }
        match self.sent.iter().find(|sent| (sent.seat, sent.from, &*sent.key) == (seat, from, key)) {
            Some(sent) if sent.digest != digest(text) => {
                let error = ErrorKind::Refused.because(format!("the id {key:?} was used for another message"));
                Err(error.hint("give each message an id of its own"))
            }
            sent => Ok(sent.map(|sent| sent.turn)),
        }
    }

    pub fn remember_key(&mut self, turn: TurnId, key: &str) {
        let &Turn { seat, from, ref text, .. } = &self.turns[turn];
        self.sent.insert(turn, Sent { turn, seat, from, key: key.into(), digest: digest(text) });
        let oldest = self.sent.iter().next().map(|sent| sent.turn).filter(|_| self.sent.iter().len() > MOST_KEYS);
        oldest.and_then(|oldest| self.sent.remove(oldest));
    }

    /// Each seat's waiting messages, in the order in which they will go in.
    pub fn waiting(&self) -> impl Iterator<Item = &Turn> {
        self.seats.iter().flat_map(|seat| &seat.queue).map(|&turn| &self.turns[turn]).filter(|turn| turn.is_waiting())
    }

    /// A waiting message that `actor` may change: an agent only its own.
    pub fn changeable(&self, id: TurnId, actor: Actor) -> Result<&Turn> {
        let gone = || ErrorKind::NotFound.because(format!("no message {id} waits; it may have gone in already"));
        let turn = self.waiting().find(|turn| turn.id == id).ok_or_else(|| gone().hint("see `seatmux queue list`"))?;
        if actor != Actor::Person && turn.from != actor.into() {
            return Err(ErrorKind::Refused.because(format!("message {id} is from {}", self.sender_name(turn.from))));
        }
        Ok(turn)
    }

    pub fn edit_message(&mut self, id: TurnId, text: &str, actor: Actor) -> Result<()> {
        check_message(text)?;
        let seat = self.changeable(id, actor)?.seat;
        self.record_seat(seat, "edited", format!("by {}: {}", self.actor_name(actor), headline(text, 120)));
        self.turns.update(id, |turn| turn.text = text.into());
        Ok(())
    }

    pub fn withdraw(&mut self, id: TurnId, actor: Actor) -> Result<()> {
        let turn = self.changeable(id, actor)?.clone();
        self.record_seat(turn.seat, "withdrawn", turn.text);
        self.seats.update(turn.seat, |seat| seat.queue.retain(|&other| other != id));
        self.turns.remove(id);
        Ok(())
    }

    /// Messages run only up and down the tree, so the lower seat of two keeps their count.
    fn lower_of(&self, from: Sender, to: SeatId) -> Option<SeatId> {
        let Sender::Seat(from) = from else { return None };
        // A question through `advise` gets one answer, and no message back.
        self.seats.get(to).filter(|seat| seat.ties.advising.is_none())?;
        Some(if self.seats.get(from)?.parent == Some(to) { from } else { to })
    }

    pub fn have_talked_enough(&self, from: Sender, to: SeatId) -> bool {
        let lower = self.lower_of(from, to).and_then(|lower| self.seats.get(lower));
        lower.is_some_and(|lower| lower.post.exchanges >= MOST_EXCHANGES)
    }

    /// It may go on talking with those above and below it.
    pub fn person_spoke_to(&mut self, id: SeatId) {
        let is_counted = |seat: &Seat| {
            seat.post.exchanges > 0 && (seat.id == id || self.ancestors(seat).any(|above| above.id == id))
        };
        for seat in self.seats.ids(is_counted) {
            self.seats.update(seat, |seat| seat.post.exchanges = 0);
        }
    }
}
