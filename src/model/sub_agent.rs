//! The helpers that an agent starts inside itself. They have no seat, and their tokens are part of its own.

use serde::{Deserialize, Serialize};

use super::*;

/// How many that have finished a seat goes on showing, and how many in all.
const MOST_FINISHED: usize = 5;
const MOST_SUB_AGENTS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SubAgent {
    pub id: String,
    pub name: String,
    pub is_working: bool,
    pub spend: Option<Spend>,
}

impl Seat {
    /// Each of its sub-agents, with its status.
    pub fn sub_agents(&self) -> impl ExactSizeIterator<Item = (&SubAgent, Status)> {
        let is_working = |one: &SubAgent| one.is_working && self.exit.is_none();
        self.evidence
            .sub_agents
            .iter()
            .map(move |one| (one, if is_working(one) { Status::Working } else { Status::Exited }))
    }

    pub(super) fn sub_agent_started(&mut self, id: &str, name: &str) {
        if let Some(one) = self.sub_agent(id) {
            one.is_working = true;
            if !name.is_empty() {
                one.name = headline(name, 40);
            }
        }
    }

    pub(super) fn sub_agent_stopped(&mut self, id: &str) {
        self.evidence.sub_agents.iter_mut().filter(|one| one.id == id).for_each(|one| one.is_working = false);
    }

    fn sub_agent(&mut self, id: &str) -> Option<&mut SubAgent> {
        let all = &mut self.evidence.sub_agents;
        if all.iter().all(|one| one.id != id) {
            let mut finished = all.iter().filter(|one| !one.is_working).count();
            all.retain(|one| {
                let goes = !one.is_working && finished >= MOST_FINISHED;
                finished -= usize::from(goes);
                !goes
            });
            all.push(SubAgent { id: id.into(), name: "sub-agent".into(), is_working: false, spend: None });
            all.truncate(MOST_SUB_AGENTS);
        }
        all.iter_mut().find(|one| one.id == id)
    }
}

impl Model {
    /// All that each of these sub-agents has spent.
    pub fn counted_sub_agents(&mut self, id: SeatId, spends: Vec<(String, Spend)>) {
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.agent.is_some()) else { return };
        for (id, spend) in spends {
            seat.sub_agent(&id).into_iter().for_each(|one| one.spend = Some(spend));
        }
    }
}
