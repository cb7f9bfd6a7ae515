//! Director mode: the camera goes to a seat that needs someone, else to one that has begun or ended work, else round
//! those that work.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::model::{SeatId, Status};
use crate::ui::desk::Desk;
use crate::ui::figures;
use crate::verb::stream::Switch;

const SHORTEST_SHOT: Duration = Duration::from_secs(4);
const USUAL_SHOT: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Director {
    /// Each seat's status, and whether it needed someone, when it was last shown or first seen.
    seen: HashMap<SeatId, (Status, bool)>,
    /// The camera stays where it is for `SHORTEST_SHOT` from then.
    cut: Option<Instant>,
}

impl Desk {
    /// The person's next key must go where their last one went.
    pub fn hold_director(&mut self) {
        if self.stream.has(Switch::Director) {
            self.stream.director.cut = Some(Instant::now() + USUAL_SHOT);
        }
    }

    /// Moves the camera if it is time to, and says when to call again.
    pub fn direct(&mut self) -> Option<Instant> {
        if !self.stream.has(Switch::Director) {
            self.stream.director = Director::default();
            return None;
        }
        let (now, focused, model) = (Instant::now(), self.focused(), self.engine.model());
        let shown = model.seats_in(self.workspace).filter(|seat| !self.hides(seat.id));
        let seats: Vec<_> =
            shown.map(|seat| (seat.id, (seat.status(), figures::needs_someone(&model, seat)))).collect();
        drop(model);
        let Director { seen, cut } = &mut self.stream.director;
        let is_first_look = seen.is_empty();
        seen.extend(
            seats.iter().filter(|(seat, (_, needs))| Some(*seat) == focused || is_first_look && !needs).copied(),
        );
        let others = || seats.iter().filter(|(seat, _)| Some(*seat) != focused);
        let news = others().filter(|(seat, state)| seen.get(seat) != Some(state)).max_by_key(|(_, (_, needs))| *needs);
        let working = others().filter(|(_, (status, _))| *status == Status::Working);
        let next = || working.min_by_key(|(seat, _)| (Some(*seat) < focused, *seat));
        let ((seat, _), shot) = news.map(|news| (news, SHORTEST_SHOT)).or_else(|| Some((next()?, USUAL_SHOT)))?;
        if let Some(due) = cut.map(|cut| cut + shot).filter(|due| *due > now) {
            return Some(due);
        }
        *cut = Some(now);
        self.jump(*seat);
        Some(now + SHORTEST_SHOT)
    }
}
