//! Input for a seat: a person's keys, and messages typed for others.

use std::time::{Duration, Instant};

use terminput::{Event, KeyCode};
use tokio::task::spawn_local;

use super::{Engine, Pane};
use crate::agent::Agent;
use crate::model::{Seat, SeatId, TurnId};

/// Some agents take an Enter that comes with a paste for a part of it.
const PAUSE_BEFORE_ENTER: Duration = Duration::from_millis(150);

impl Engine {
    pub fn press(&self, id: SeatId, event: &Event) {
        let Some(pane) = self.pane(id) else { return };
        let is_prompting = |seat: &Seat| seat.dialog().is_none() && !(seat.is_plain_shell() && pane.has_job());
        if self.model().seats.get(id).is_some_and(is_prompting) {
            pane.draft.press(event);
        }
        pane.last_key.set(Some(Instant::now()));
        let bytes = pane.terminal().encode(event);
        pane.write(&bytes);
        self.pulse.stir(id);
    }

    pub(super) fn deliver(&self, seat: SeatId, turn: TurnId) {
        let Some(pane) = self.pane_at_prompt(seat, turn) else {
            return self.change(|model| model.not_delivered(seat, turn));
        };
        let model = self.model();
        let (text, hired) = (&model.turns[turn].text, model.seats[seat].agent.as_ref());
        let message = hired.and_then(|hired| Some(self.settings().agents.get(&hired.name).ok()?.message(text)));
        let mut typed = pane.terminal().paste(message.as_ref().unwrap_or(text));
        let needs_pause =
            hired.is_some_and(|hired| self.settings().agents.get(&hired.name).is_ok_and(Agent::needs_pause));
        drop(model);
        pane.last_output.set(Instant::now());
        self.pulse.stir(seat);
        if !needs_pause {
            typed.extend(enter(&pane));
            pane.write(&typed);
            return self.change(|model| model.delivered(seat, turn));
        }
        pane.write(&typed);
        let engine = self.clone();
        spawn_local(async move {
            tokio::time::sleep(PAUSE_BEFORE_ENTER).await;
            engine.press_enter(seat, turn);
        });
    }

    /// Only the Enter is ever repeated, so a message cannot go in twice.
    pub(super) fn press_enter(&self, seat: SeatId, turn: TurnId) {
        let Some(pane) = self.pane_in_turn(seat, turn) else { return };
        if self.model().seats[seat].dialog().is_none() && !pane.draft.has_keys() {
            pane.write(&enter(&pane));
            pane.last_output.set(Instant::now());
            self.pulse.stir(seat);
            self.change(|model| model.delivered(seat, turn));
        }
    }

    fn pane_at_prompt(&self, seat: SeatId, turn: TurnId) -> Option<std::rc::Rc<Pane>> {
        self.pane_in_turn(seat, turn).filter(|_| self.model().seats[seat].is_at_prompt())
    }

    /// The model chose this turn a moment ago. This looks again, at the last instant.
    fn pane_in_turn(&self, seat: SeatId, turn: TurnId) -> Option<std::rc::Rc<Pane>> {
        let pane = self.pane(seat)?;
        self.catch_up(seat);
        self.look_at(seat, &pane);
        self.model().first_turn(seat).is_some_and(|first| first.id == turn).then_some(pane)
    }
}

fn enter(pane: &Pane) -> Vec<u8> {
    pane.terminal().encode(&Event::Key(KeyCode::Enter.into()))
}
