//! Input for a seat: a person's keys, and messages, which go by the agent's channel or are typed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use terminput::{Event, KeyCode, KeyEventKind, MouseEventKind};
use tokio::sync::mpsc;
use tokio::task::spawn_local;

use super::{Engine, Pane};
use crate::agent::Agent;
use crate::model::*;
use crate::term::Position;

/// Some agents take an Enter that comes with a paste for a part of it.
const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(150);
/// How long an agent may take to read what was typed.
pub(super) const READING_TIME: Duration = Duration::from_millis(1500);

/// So many of a message's first characters fit on one row of any pane.
const ECHO_LENGTH: usize = 20;

/// What a pane remembers of the input that it was given.
#[derive(Default)]
pub struct Deliveries {
    channel: RefCell<Option<mpsc::UnboundedSender<serde_json::Value>>>,
    pub(super) typed: Cell<Option<Instant>>,
    /// Since when a permission dialog has been on its screen.
    pub(super) asked: Cell<Option<Instant>>,
    /// When a person last pressed a key or a button in it.
    pub(super) touched: Cell<Option<Instant>>,
    /// Where the last turn began on screen, and its message.
    began: RefCell<(Position, String)>,
    /// How often that message stood on the screen before it was typed.
    echoes: Cell<usize>,
}

impl Engine {
    pub fn press(&self, id: SeatId, event: &Event) {
        let Some(pane) = self.pane(id) else { return };
        if is_deliberate(event) {
            self.note_touch(id, &pane, event);
        }
        pane.last_key.set(Some(Instant::now()));
        let bytes = pane.terminal().encode(event);
        pane.write(&bytes);
        self.pulse.stir(id);
    }

    fn note_touch(&self, id: SeatId, pane: &Rc<Pane>, event: &Event) {
        pane.deliveries.touched.set(Some(Instant::now()));
        let Some(is_asking) = self.model().seats.get(id).map(|seat| seat.dialog().is_some()) else { return };
        if is_asking {
            self.change(|model| model.distrust_dialog(id));
        }
        if matches!(event, Event::Key(key) if key.code == KeyCode::Esc) {
            self.expect_put_back(id, pane, super::control::TIME_TO_EDIT);
        } else if is_asking {
            // The dialog may have closed already, so this key may be the start of a draft.
            pane.draft.cut.set(None);
        } else if !(self.model().seats[id].is_plain_shell() && pane.has_job()) {
            pane.draft.press(event);
        }
    }

    /// The seat's messages come out of this, until it is dropped or a later one takes its place.
    pub fn open_channel(&self, id: SeatId) -> Result<Channel> {
        let pane = self.pane(id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))?;
        let (sender, messages) = mpsc::unbounded_channel();
        pane.deliveries.channel.replace(Some(sender));
        self.change(|model| model.set_channel(id, true));
        self.pulse.stir(id);
        Ok(Channel { engine: self.clone(), seat: id, messages })
    }

    pub(super) fn deliver(&self, id: SeatId, turn: TurnId) {
        let is_ready = |model: &Model| model.seats[id].is_ready_for(&model.turns[turn]);
        let Some(pane) = self.pane_in_turn(id, turn).filter(|_| is_ready(&self.model())) else {
            return self.change(|model| model.not_delivered(id, turn));
        };
        let model = self.model();
        let (seat, manner) = (&model.seats[id], model.turns[turn].manner);
        let (text, agent) = (signed(&model, seat, &model.turns[turn], &pane), self.agent_of(seat));
        let by_channel = seat.post.has_channel && manner != Manner::Command;
        let needs_pause = agent.as_ref().is_some_and(Agent::needs_pause);
        pane.deliveries.echoes.set(pane.echoes(seat, &model.turns[turn]));
        drop(model);
        self.slate.borrow_mut().set_untyped(turn, false);
        pane.begin_turn(&text);
        self.pulse.stir(id);
        if by_channel {
            let message = serde_json::json!({ "text": text, "now": manner == Manner::Steer });
            pane.deliveries.channel.borrow().iter().for_each(|channel| _ = channel.send(message.clone()));
            return self.change(|model| model.delivered(id, turn));
        }
        let disarmed = agent.filter(|_| manner != Manner::Command).map(|agent| agent.message(&text));
        let mut typed = pane.terminal().paste(disarmed.as_ref().unwrap_or(&text));
        pane.deliveries.typed.set(Some(Instant::now()));
        if manner == Manner::Command {
            // As after a person's Enter, a menu may be about to open.
            self.hold_messages(id, &pane);
        }
        if !needs_pause {
            typed.extend(enter(&pane));
            pane.write(&typed);
            return self.change(|model| model.delivered(id, turn));
        }
        pane.write(&typed);
        let (engine, errand) = (self.clone(), self.errand());
        spawn_local(async move {
            tokio::time::sleep(PAUSE_BEFORE_ENTER).await;
            engine.press_enter(id, turn);
            drop(errand);
        });
    }

    /// Only the Enter is ever repeated, so a message cannot go in twice.
    pub(super) fn press_enter(&self, id: SeatId, turn: TurnId) {
        let Some(pane) = self.pane_in_turn(id, turn) else { return };
        if self.was_taken_unseen(id, turn, &pane) {
            return self.change(|model| model.seen_taken(id));
        }
        let is_in_the_way = |seat: &Seat| {
            let has_moved_on = seat.evidence.sight.draft && pane.deliveries.touched.get() > pane.deliveries.typed.get();
            seat.dialog().is_some() || seat.post.has_channel || pane.draft.has_keys() || has_moved_on
        };
        if !is_in_the_way(&self.model().seats[id]) {
            pane.write(&enter(&pane));
            pane.last_output.set(Instant::now());
            self.pulse.stir(id);
            self.change(|model| model.delivered(id, turn));
        }
    }

    /// A turn can be over between two looks at the screen. Its message then stands above an empty prompt.
    fn was_taken_unseen(&self, id: SeatId, turn: TurnId, pane: &Pane) -> bool {
        let model = self.model();
        let seat = &model.seats[id];
        matches!(model.turns[turn].progress, Progress::Typed { is_entered: true, .. })
            && pane.echoes(seat, &model.turns[turn]) > pane.deliveries.echoes.get()
            && self.agent_of(seat).is_some_and(|agent| agent.signs.placeholder(&pane.terminal().screen_text()))
    }

    /// The model chose this turn a moment ago. This looks again, at the last instant.
    fn pane_in_turn(&self, seat: SeatId, turn: TurnId) -> Option<Rc<Pane>> {
        let pane = self.look_now(seat)?;
        self.model().first_turn(seat).is_some_and(|first| first.id == turn && first.awaits_receipt()).then_some(pane)
    }

    /// Codex opens a permission dialog once its hook returns. A message still on its way in would answer it.
    pub async fn let_typing_land(&self, id: SeatId) {
        let is_asked = self.model().seats.get(id).is_some_and(|seat| seat.evidence.request.is_some());
        let typed = self.pane(id).and_then(|pane| pane.deliveries.typed.get()).filter(|_| is_asked);
        let Some(typed) = typed else { return };
        let landed = self.until(|model| (!model.first_turn(id).is_some_and(Turn::awaits_receipt)).then_some(()));
        _ = tokio::time::timeout_at((typed + READING_TIME).into(), landed).await;
    }

    /// The seat's last reply. For a program without hooks, that is what it printed in its last turn.
    pub fn reply(&self, id: SeatId) -> Option<String> {
        self.catch_up(id);
        let model = self.model();
        let seat = model.any_seat(id)?;
        match seat.has_hooks() {
            true => seat.reply.clone(),
            // It draws its reply above the place where the message was typed.
            false if seat.evidence.sight.shown.is_some() => Some(self.pane(id)?.terminal().screen_text()),
            false => Some(self.pane(id)?.printed_in_turn()),
        }
    }
}

pub struct Channel {
    engine: Engine,
    seat: SeatId,
    pub messages: mpsc::UnboundedReceiver<serde_json::Value>,
}

impl Drop for Channel {
    fn drop(&mut self) {
        // Closed, it has been replaced.
        if !self.messages.is_closed() {
            self.engine.change(|model| model.set_channel(self.seat, false));
        }
    }
}

impl Pane {
    pub(super) fn begin_turn(&self, message: &str) {
        self.deliveries.began.replace((self.cursor_position(), message.into()));
        self.last_output.set(Instant::now());
        self.draft.cut.set(None);
    }

    /// Counted only where the screen is all that tells of a turn.
    fn echoes(&self, seat: &Seat, turn: &Turn) -> usize {
        let is_read = seat.evidence.sight.shown.is_some() && seat.conversation.is_none();
        let first_line = turn.text.trim().lines().next().filter(|_| is_read);
        let start = first_line.map(|line| String::from_iter(line.chars().take(ECHO_LENGTH)));
        start.map_or(0, |start| self.terminal().screen_text().matches(&start).count())
    }

    fn cursor_position(&self) -> Position {
        let terminal = self.terminal();
        terminal.position_at(None, terminal.cursor().col, terminal.cursor().row)
    }

    /// Without the echo of the message, and without the prompt that followed.
    fn printed_in_turn(&self) -> String {
        let ((start, message), terminal) = (&*self.deliveries.began.borrow(), self.terminal());
        if terminal.alternate_screen() {
            return terminal.screen_text();
        }
        let printed = terminal.text(*start..terminal.extent().end);
        let prompt = terminal.text(Position { col: 0, ..*start }..*start);
        let mut lines: Vec<&str> = printed.trim_end().lines().collect();
        lines.pop_if(|last| !prompt.trim().is_empty() && last.trim() == prompt.trim());
        let is_echo = |(line, sent): &(&&str, &str)| line.ends_with(sent.trim_end());
        let echoed = lines.iter().zip(message.lines()).take_while(is_echo).count();
        let is_whole = echoed == message.lines().count();
        lines[if is_whole { echoed } else { 0 }..].join("\n").trim_matches('\n').into()
    }
}

/// A shell would run the sender's name, and an agent takes what has none for the person's word.
fn signed(model: &Model, seat: &Seat, turn: &Turn, pane: &Pane) -> String {
    if seat.agent.is_none() || turn.from == Sender::Person || matches!(turn.manner, Manner::Opening | Manner::Command) {
        return turn.text.clone();
    }
    let gap = if pane.terminal().bracketed_paste() { '\n' } else { ' ' };
    format!("From {}:{gap}{}", model.sender_name(turn.from), turn.text)
}

fn is_deliberate(event: &Event) -> bool {
    match event {
        Event::Key(key) => key.kind != KeyEventKind::Release,
        Event::Mouse(mouse) => matches!(mouse.kind, MouseEventKind::Down(_)),
        event => matches!(event, Event::Paste(_)),
    }
}

fn enter(pane: &Pane) -> Vec<u8> {
    pane.terminal().encode(&Event::Key(KeyCode::Enter.into()))
}
