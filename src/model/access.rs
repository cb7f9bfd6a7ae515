//! Who is calling, and which seats they may direct. Roles guard against mistakes, not against attack.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Person,
    Seat(SeatId, Role),
}

/// What the person has left to an agent's own judgement.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Delegation {
    /// It answers the permission dialogs of the seats under it.
    pub permissions: bool,
    /// It runs raw commands, presses keys and widens a child's permissions unasked.
    pub commands: bool,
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

    /// A person and a chief direct every seat, and another leading role its descendants.
    pub fn check_directs(&self, actor: Actor, seat: &Seat) -> Result<()> {
        match actor {
            Actor::Seat(_, Role::Chief) => Ok(()),
            Actor::Seat(id, role) if !(role.leads() && self.ancestors(seat).any(|above| above.id == id)) => {
                let message = format!("{} was not spawned by {} or its seats", seat.name, self.actor_name(actor));
                Err(ErrorKind::Refused.because(message).hint("ask the person with `seatmux ask`"))
            }
            _ => Ok(()),
        }
    }

    pub fn delegate(&mut self, id: SeatId, delegation: Delegation) -> Result<()> {
        let leads = |seat: &&mut Seat| seat.role.leads() && seat.agent.is_some();
        let refusal = || ErrorKind::Refused.because("only a chief, planner or orchestrator can be delegated to");
        self.seats.edit(id).filter(leads).ok_or_else(refusal)?.post.delegated = delegation;
        let Delegation { permissions, commands } = delegation;
        self.record_seat(id, "delegated", format!("permissions: {permissions}, commands: {commands}"));
        Ok(())
    }

    pub fn delegated_to(&self, actor: Actor) -> Delegation {
        match actor {
            Actor::Person => Delegation { permissions: true, commands: true },
            Actor::Seat(id, _) => self.seats.get(id).map(|seat| seat.post.delegated).unwrap_or_default(),
        }
    }

    /// Any seat may also write to its parent.
    pub fn check_may_send(&self, actor: Actor, to: &Seat) -> Result<()> {
        let parent = actor.seat().and_then(|seat| self.seats.get(seat)?.parent);
        if parent == Some(to.id) { Ok(()) } else { self.check_directs(actor, to) }
    }
}
