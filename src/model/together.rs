//! What ties one seat to another beyond its parent: a fork, an advisor, a successor, and a place among tmux's panes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::canvas::Edit;
use super::*;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ties {
    /// The conversation that it starts as a copy of.
    pub forked_from: Option<Conversation>,
    pub advising: Option<Advising>,
    /// It has our `tmux` on its PATH, and this is where that shows it.
    pub place: Option<Place>,
    /// The person gave it `--tmux`, so its agent may open teammates unasked.
    pub leads_a_team: bool,
    /// It was spawned on a host. A lane's seats are wherever their lane is.
    pub far: Option<Far>,
    /// What a planner has written, until a wave starts.
    pub plan: Option<CheckedPlan>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Advising {
    /// `None` is the person.
    pub asker: Option<SeatId>,
    /// How much of the asker's work it has been given.
    pub bookmark: Bookmark,
}

/// So many bytes into a transcript, or without one, so many lines into a pane's text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub transcript: Option<PathBuf>,
    pub at: u64,
}

/// A seat as a pane of tmux. A pane keeps its id when `respawn-pane` puts another seat in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub pane: u32,
    pub session: String,
    pub window: Window,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub id: u32,
    pub index: u32,
    pub name: String,
}

impl Seat {
    /// A seat that tmux did not make is a session of its own, with one window.
    pub fn place(&self) -> Place {
        let window = Window { id: self.id.0, index: 0, name: self.name.clone() };
        self.ties.place.clone().unwrap_or(Place { pane: self.id.0, session: self.name.clone(), window })
    }
}

impl Model {
    pub fn tie(&mut self, id: SeatId, edit: impl FnOnce(&mut Seat)) {
        self.seats.update(id, edit);
    }

    pub fn advisor_of(&self, asker: Option<SeatId>, workspace: WorkspaceId) -> Option<&Seat> {
        self.seats_in(workspace)
            .find(|seat| seat.ties.advising.as_ref().is_some_and(|advising| advising.asker == asker))
    }

    pub(super) fn dismiss_advisor(&mut self, asker: &Seat) {
        if let Some(advisor) = self.advisor_of(Some(asker.id), asker.workspace) {
            self.close(advisor.id, Ending::Everything);
        }
    }

    /// Seats `agent` in place of another seat, with its name, pane, children, waves, budget and waiting messages.
    pub fn succeed(&mut self, id: SeatId, agent: Hire, handoff: String) -> Result<SeatId> {
        let old = self.present_seat(id)?.clone();
        let heir = self.add_seat(NewSeat {
            name: None,
            workspace: old.workspace,
            parent: old.parent,
            role: Some(old.role),
            program: Program::Agent,
            agent: Some(agent),
            cwd: old.cwd,
            task: old.task,
            prompt: Some(handoff),
        })?;
        self.record_seat(id, "transferred", self.seats[heir].name.clone());
        let (waiting, begun): (Vec<TurnId>, Vec<_>) =
            old.queue.iter().partition(|&&turn| self.turns[turn].progress == Progress::Queued);
        waiting.iter().for_each(|&turn| self.turns.update(turn, |turn| turn.seat = heir));
        self.tie(heir, |seat| {
            (seat.briefed, seat.queue) = (old.briefed, [seat.queue[0]].into_iter().chain(waiting).collect())
        });
        // Under its heir, what it spent stays in the subtree and in the budget.
        self.tie(id, |seat| (seat.parent, seat.queue) = (Some(heir), begun.into()));
        self.canvas_mut(old.workspace).into_iter().for_each(|canvas| canvas.apply(&[Edit::Swap(id, heir)]));
        for wave in self.waves.ids(|wave| wave.lead == Some(id)) {
            self.waves.update(wave, |wave| wave.lead = Some(heir));
        }
        if let Some(budget) = self.budget_of(Scope::Seat(id)).map(|budget| budget.id) {
            self.budgets.update(budget, |budget| budget.scope = Scope::Seat(heir));
        }
        self.close(id, Ending::Everything);
        self.tie(heir, |seat| seat.name = old.name);
        Ok(heir)
    }
}
