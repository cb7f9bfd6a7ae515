//! The way from wave to wave, as items of the inbox: a plan that is ready, and a wave whose lanes have all ended.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::*;

const START: &str = "start";
const DISMISS: &str = "dismiss";
const FINISH: &str = "finish";
const GO_ON: &str = "finish, and start the next wave";

/// The wave of a plan that can start next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upcoming {
    pub plan: PathBuf,
    pub tasks: Vec<String>,
}

/// A plan as its planner last checked it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckedPlan {
    pub next: Upcoming,
    /// All its waves, in a table.
    pub waves: String,
}

/// An answer that takes git and the plan's file, so the model only names it.
#[derive(Debug, Clone, PartialEq)]
pub struct WaveOrder {
    pub workspace: WorkspaceId,
    pub folder: PathBuf,
    pub finishes: bool,
    pub starts: Option<Upcoming>,
}

impl Need {
    pub fn orders_a_wave(self) -> bool {
        matches!(self, Self::Plan | Self::Wave)
    }
}

impl CheckedPlan {
    pub(super) fn item(&self, planner: &Seat) -> Item {
        let file = self.next.plan.file_name().unwrap_or_default().to_string_lossy();
        let text = format!("{file} is ready. Next: {}\n\n{}", brief::some_files(&self.next.tasks), self.waves);
        Item::about(planner, Need::Plan, text).offering(&[START, DISMISS])
    }
}

impl Model {
    /// One for each workspace whose lanes have all ended, unless an agent that leads them will see to it.
    pub(super) fn wave_items(&self) -> impl Iterator<Item = Item> {
        let ended = self.tasks.in_play().filter(|task| task.has_ended() && !task.archived);
        let workspaces: BTreeSet<_> = ended.map(|task| task.workspace).collect();
        workspaces.into_iter().filter_map(|workspace| self.wave_item(workspace))
    }

    fn wave_item(&self, workspace: WorkspaceId) -> Option<Item> {
        let lanes: Vec<_> = self.lanes_to_finish(workspace).collect();
        let wave = &self.waves[lanes.last()?.wave];
        let will_finish =
            |lead: &Seat| lead.role.leads() && lead.exit.is_none() && !(lead.is_done() && lead.post.news.is_empty());
        if !lanes.iter().all(|task| task.has_ended())
            || wave.lead.and_then(|lead| self.seats.get(lead)).is_some_and(will_finish)
        {
            return None;
        }
        let next = self.upcoming(workspace);
        let outcome = if lanes.iter().all(|task| task.stage == Stage::Merged) { "is merged" } else { "has ended" };
        let named = next.as_ref().map(|next| format!(" Next: {}", brief::some_files(&next.tasks))).unwrap_or_default();
        let each: Vec<_> = lanes.iter().map(|task| format!("{} is {}", task.name, task.stage)).collect();
        let text = format!("wave {} {outcome}.{named}\n\n{}", wave.number, each.join("\n"));
        let item = Item::new(wave.id, Need::Wave, Some(workspace), text);
        Some(item.offering(if next.is_some() { &[GO_ON, FINISH] } else { &[FINISH] }))
    }

    /// The board and `verify` put their own lanes away.
    fn lanes_to_finish(&self, workspace: WorkspaceId) -> impl Iterator<Item = &Task> {
        self.lanes(workspace).filter(|task| !self.charter(task).is_from_board && task.contract.route != Route::Verify)
    }

    /// A task that was cancelled would start again with it, which is for `wave start` to show first.
    fn upcoming(&self, workspace: WorkspaceId) -> Option<Upcoming> {
        let planned: Vec<_> = self.lanes(workspace).filter(|task| self.charter(task).plan.is_some()).collect();
        let Charter { plan, next, .. } = self.charter(planned.last()?);
        let done: BTreeSet<_> =
            planned.iter().filter(|task| task.stage.is_success()).map(|task| task.planned_name()).collect();
        let is_clear = !next.is_empty() && planned.iter().all(|task| done.contains(task.planned_name()));
        Some(Upcoming { plan: plan.clone().filter(|_| is_clear)?, tasks: next.clone() })
    }

    pub(super) fn answer_plan(&mut self, planner: SeatId, option: &str) -> Option<WaveOrder> {
        if option == DISMISS {
            self.seats.update(planner, |seat| seat.ties.plan = None);
        }
        let Seat { workspace, cwd, ties, .. } = &self.seats[planner];
        let starts = Some(ties.plan.as_ref()?.next.clone());
        Some(WaveOrder { workspace: *workspace, folder: cwd.clone(), finishes: false, starts })
    }

    pub(super) fn answer_wave(&self, id: WaveId, option: &str) -> WaveOrder {
        let Wave { workspace, charter, .. } = &self.waves[id];
        let starts = self.upcoming(*workspace).filter(|_| option == GO_ON);
        WaveOrder { workspace: *workspace, folder: charter.repo.clone(), finishes: true, starts }
    }

    /// A planned wave has started, so no plan there waits any longer.
    pub(super) fn withdraw_plans(&mut self, workspace: WorkspaceId) {
        for planner in self.seats.ids(|seat| seat.workspace == workspace && seat.ties.plan.is_some()) {
            self.seats.update(planner, |seat| seat.ties.plan = None);
        }
    }
}
