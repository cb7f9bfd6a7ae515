//! Which items of the inbox are the person's now: not those that a parent is deciding, nor those that they have snoozed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

/// How long a parent that keeps working may sit on its child's question.
const PARENTS_TIME: Duration = Duration::from_secs(120);

/// An item that is kept from the person for a while.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hold {
    item: ItemId,
    /// If the item comes to say something else, it is shown.
    text: String,
    until: Time,
    /// The agent that has the first say. Without one, the person has snoozed it.
    parent: Option<SeatId>,
}

impl Model {
    /// What needs the person, the most urgent first.
    pub fn inbox(&self) -> Vec<Item> {
        let is_held = |item: &Item| self.holds.get(ItemId(item.id)).is_some_and(|hold| hold.text == item.text);
        // Where nothing starts by itself, a stranger's task is in nobody's way.
        let is_moot = |item: &Item| {
            let project = || self.project_of(&self.tasks[item.task?]);
            item.kind == Need::Accept && project().is_none_or(|project| !project.policy.is_automatic)
        };
        self.all_items().into_iter().filter(|item| !is_held(item) && !is_moot(item)).collect()
    }

    pub fn item(&self, id: u32) -> Result<Item> {
        let missing = || ErrorKind::NotFound.because(format!("the inbox has no item {id}")).hint("see `seatmux inbox`");
        self.all_items().into_iter().find(|item| item.id == id).ok_or_else(missing)
    }

    pub fn snooze(&mut self, id: u32, span: Duration) -> Result<()> {
        let text = self.item(id)?.text;
        self.hold(Hold { item: ItemId(id), text, until: self.now.plus(span), parent: None });
        Ok(())
    }

    fn hold(&mut self, hold: Hold) {
        self.patrol_at(hold.until);
        self.holds.insert(hold.item, hold);
    }

    /// A child's question goes to its parent first.
    pub(super) fn refer_to_parent(&mut self, id: QuestionId) {
        let Question { seat, text, .. } = self.questions[id].clone();
        let child = seat.and_then(|seat| self.seats.get(seat)).filter(|child| child.agent.is_some());
        let can_decide = |parent: &&Seat| {
            parent.role.leads() && parent.agent.is_some() && (parent.exit.is_none() || parent.is_parked())
        };
        let Some((child, parent)) =
            child.and_then(|child| Some((child.id, self.ancestors(child).next().filter(can_decide)?.id)))
        else {
            return;
        };
        self.hold(Hold { item: ItemId(id.0), text, until: self.now.plus(PARENTS_TIME), parent: Some(parent) });
        self.tell_of(parent, child);
    }

    /// The open questions on which this seat has the first say.
    pub fn questions_for(&self, parent: SeatId) -> impl Iterator<Item = &Question> {
        let held = self.holds.iter().filter(move |hold| hold.parent == Some(parent));
        held.filter_map(|hold| self.questions.get(QuestionId(hold.item.0))).filter(|question| question.answer.is_none())
    }

    /// Hands a question on to the person.
    pub fn pass(&mut self, id: u32, actor: Actor) -> Result<()> {
        self.item(id)?;
        match self.holds.get(ItemId(id)) {
            Some(hold) if actor != Actor::Person && hold.parent != actor.seat() => {
                Err(ErrorKind::Refused.because("that question is not with you"))
            }
            _ => {
                self.holds.remove(ItemId(id));
                Ok(())
            }
        }
    }

    /// A parent that has heard of a question and ended its turn has stayed silent.
    pub(super) fn pass_on_if_silent(&mut self, parent: SeatId) {
        let is_silent =
            |seat: &Seat| seat.is_done() && (seat.post.news.is_empty() || seat.exit.is_some() && !seat.is_parked());
        if self.holds.iter().len() > 0 && self.seats.get(parent).is_none_or(is_silent) {
            self.holds.retain(|hold| hold.parent != Some(parent));
        }
    }

    pub(super) fn release_held_items(&mut self) {
        self.holds.retain(|hold| hold.until > self.now);
        self.holds.iter().map(|hold| hold.until).min().into_iter().for_each(|next| self.patrol_at(next));
    }
}
