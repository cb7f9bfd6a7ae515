//! An agent's open dialog as an item of the inbox. Its id names that dialog as it was shown, and never a later one.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    pub id: u32,
    pub text: String,
    /// The permission that the screen asks for, if the agent's keys for `allow` and `deny` would answer it now.
    pub shown: Option<String>,
    is_answered: bool,
}

impl Dialog {
    pub fn takes_answer(&self) -> bool {
        self.shown.is_some() && !self.is_answered
    }
}

impl Model {
    pub fn dialog_seat(&self, id: u32) -> Option<&Seat> {
        self.seats.iter().find(|seat| seat.post.dialog.as_ref().is_some_and(|dialog| dialog.id == id))
    }

    pub(super) fn follow_dialog(&mut self, id: SeatId) {
        let Some(seat) = self.seats.get(id) else { return };
        let (was_open, requests) = (seat.post.dialog.is_some(), seat.post.open_requests);
        if seat.dialog().is_some() {
            return self.permission_shown(id, seat.post.dialog.as_ref().and_then(|dialog| dialog.shown.clone()));
        }
        let left = if seat.activity() == Status::Idle { 0 } else { requests.saturating_sub(was_open.into()) };
        if was_open || left != requests {
            self.seats.update(id, |seat| (seat.post.dialog, seat.post.open_requests) = (None, left));
        }
    }

    pub fn permission_shown(&mut self, id: SeatId, shown: Option<String>) {
        let Some((seat, asked)) = self.seats.get(id).and_then(|seat| Some((seat, seat.dialog()?))) else { return };
        // A hook has the whole command, but with several requests open only the screen says which one is up.
        let is_named = seat.post.open_requests == 1 && seat.evidence.request.is_some();
        let text = shown.as_deref().filter(|_| !is_named).unwrap_or(asked).to_owned();
        let is_same = |known: &&Dialog| match known.shown {
            // It leaves the screen before the agent reports that it has closed.
            Some(_) if known.is_answered && shown.is_none() => true,
            Some(_) => known.shown == shown && known.text.contains(&text),
            None => known.text.contains(&text),
        };
        let dialog = match seat.post.dialog.as_ref().filter(is_same) {
            Some(known) if known.is_answered || known.shown == shown && known.text == text => return,
            Some(known) => Dialog { text, shown, ..*known },
            None => Dialog { id: self.next_id(), text, shown, is_answered: false },
        };
        self.seats.update(id, |seat| seat.post.dialog = Some(dialog));
    }

    /// It may have been answered out of our sight, by a key or while no server ran.
    pub fn distrust_dialog(&mut self, id: SeatId) {
        if self.seats.get(id).is_some_and(|seat| seat.post.dialog.is_some()) {
            self.seats.update(id, |seat| seat.post.dialog = None);
        }
    }

    pub(super) fn answer_dialog(&mut self, id: SeatId, answer: &str, actor: Actor) {
        let Some(dialog) = self.seats.edit(id).and_then(|seat| seat.post.dialog.as_mut()) else { return };
        dialog.is_answered = true;
        let Dialog { id: dialog, text, .. } = dialog.clone();
        self.record_seat(id, "answered", format!("{answer}, by {}: {text}", self.actor_name(actor)));
        self.effects.push(Effect::Answer { seat: id, dialog, allows: answer == ALLOW });
    }
}
