//! Desktop notifications: of what begins to need the person, or has finished, while they look elsewhere.

use std::collections::HashSet;

use super::desk::Desk;
use crate::model::{Need, Seat, SeatId};
use crate::notify::{Message, desktop};

/// An item and its kind, or a seat whose turn has ended unseen.
type Waiting = (u32, Option<Need>);

#[derive(Default)]
pub struct Alerts {
    /// The desk's revision, and what was waiting then.
    known: Option<(u64, HashSet<Waiting>)>,
    sent: u64,
}

/// A seat with a parent or a task reports to them.
fn has_finished(seat: &&Seat) -> bool {
    seat.unseen && seat.agent.is_some() && seat.parent.is_none() && seat.task.is_none()
}

impl Desk {
    /// What already waited when the client attached is on its screen, and no news.
    pub fn alert_to_news(&mut self) {
        let before = self.alerts.known.take_if(|(revision, _)| *revision != self.revision);
        if self.alerts.known.is_some() {
            return;
        }
        let (model, items) = (self.engine.model(), self.inbox());
        let is_new = |key| before.as_ref().is_some_and(|(_, known)| !known.contains(&key));
        let finished = || model.seats.iter().filter(has_finished);
        let needs = items.iter().filter(|item| is_new((item.id, Some(item.kind))));
        let ends =
            finished().filter(|seat| is_new((seat.id.0, None)) && items.iter().all(|item| item.seat != Some(seat.id)));
        let news: Vec<_> = (needs.map(|item| (item.seat, Message::of(&model, item))))
            .chain(
                ends.map(|seat| (Some(seat.id), Message::new(&seat.name, seat.reply.as_deref().unwrap_or("finished")))),
            )
            .collect();
        let known = items.iter().map(|item| (item.id, Some(item.kind))).chain(finished().map(|seat| (seat.id.0, None)));
        self.alerts.known = Some((self.revision, known.collect()));
        drop(model);
        self.alert(news);
    }

    /// Several at once make one notification.
    pub fn alert(&mut self, mut news: Vec<(Option<SeatId>, Message)>) {
        news.retain(|(seat, _)| !self.is_looked_at(*seat) && !seat.is_some_and(|seat| self.hides(seat)));
        let count = news.len();
        let Some((_, mut message)) = news.into_iter().next().filter(|_| !self.watching && self.guest.is_none()) else {
            return;
        };
        let more = if count > 1 { format!(" (and {} more)", count - 1) } else { String::new() };
        (message.title, message.text) = (self.veil().hide(&message.title) + &more, self.veil().hide(&message.text));
        self.alerts.sent += 1;
        let sequence =
            desktop::sequence(&self.engine.settings().config.notify, &self.origin.env, &message, self.alerts.sent);
        self.outside.notification = sequence;
    }
}
