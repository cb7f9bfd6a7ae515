//! Who is calling, and which seats they may direct. Roles guard against mistakes, not against attack.

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Person,
    Seat(SeatId, Role),
}

impl Actor {
    pub fn seat(self) -> Option<SeatId> {
        match self {
            Self::Person => None,
            Self::Seat(seat, _) => Some(seat),
        }
    }
}

impl Role {
    pub fn leads(self) -> bool {
        matches!(self, Self::Chief | Self::Planner | Self::Orchestrator)
    }
}

impl Model {
    /// A verb run under an agent acts as that seat. From a shell, in a seat or outside, it acts as the person.
    pub fn actor(&self, from: Option<SeatId>) -> Result<Actor> {
        match from.and_then(|seat| self.any_seat(seat)).filter(|seat| seat.role != Role::Shell) {
            None => Ok(Actor::Person),
            Some(seat) if self.seats.get(seat.id).is_some() => Ok(Actor::Seat(seat.id, seat.role)),
            Some(seat) => Err(ErrorKind::Refused.because(format!("this runs in {}, which was stopped", seat.name))),
        }
    }

    pub fn actor_name(&self, actor: Actor) -> &str {
        actor.seat().and_then(|seat| self.any_seat(seat)).map_or("the person", |seat| &seat.name)
    }

    /// A person directs every seat, and a leading role its descendants.
    pub fn check_directs(&self, actor: Actor, seat: &Seat) -> Result<()> {
        match actor {
            Actor::Seat(id, role) if !(role.leads() && self.ancestors(seat).any(|above| above.id == id)) => {
                let message = format!("{} was not spawned by {} or its seats", seat.name, self.actor_name(actor));
                Err(ErrorKind::Refused.because(message).hint("ask the person with `seatmux ask`"))
            }
            _ => Ok(()),
        }
    }

    /// Any seat may also write to its parent.
    pub fn check_may_send(&self, actor: Actor, to: &Seat) -> Result<()> {
        let parent = actor.seat().and_then(|seat| self.seats.get(seat)?.parent);
        if parent == Some(to.id) { Ok(()) } else { self.check_directs(actor, to) }
    }
}
