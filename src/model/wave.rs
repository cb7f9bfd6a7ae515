//! Waves: the tasks that one `wave start` lets in, and the project's rules as they stood then.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wave {
    pub id: WaveId,
    pub workspace: WorkspaceId,
    /// Counted from 1 in each workspace. Tasks from no plan join the number of the last wave, and a backlog has 0.
    pub number: u32,
    /// The seat that started it. Its builders sit under this one.
    pub lead: Option<SeatId>,
    pub charter: Charter,
}

/// What all of a wave's lanes share.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Charter {
    /// `None` for tasks that came from no plan.
    pub plan: Option<PathBuf>,
    /// The plan's text outside its tasks.
    pub context: String,
    /// The tasks of the plan's next wave, as the plan stood.
    pub next: Vec<String>,
    pub repo: PathBuf,
    /// The branch that lanes merge into.
    pub target: String,
    pub rules: Rules,
    /// It runs a whole plan, so builders leave as their lanes end.
    pub is_whole_plan: bool,
    /// Its lane is pruned as it ends, with no `wave finish`.
    pub is_from_board: bool,
    /// See [`Policy::is_local`].
    pub is_local: bool,
}

#[derive(Debug, Clone)]
pub struct NewTask {
    pub name: String,
    pub contract: Contract,
    pub lane: Lane,
}

impl NewTask {
    pub fn queued(self, id: TaskId, workspace: WorkspaceId, wave: WaveId) -> Task {
        let Self { name, contract, lane } = self;
        Task {
            id,
            name,
            workspace,
            wave,
            contract,
            stage: Stage::Queued,
            note: None,
            lane,
            card: Card::default(),
            archived: false,
        }
    }
}

impl Model {
    pub fn start_wave(
        &mut self,
        workspace: WorkspaceId,
        lead: Option<SeatId>,
        charter: Charter,
        tasks: Vec<NewTask>,
    ) -> Result<Vec<TaskId>> {
        if let Some(twin) = self.tasks.iter().find(|task| {
            task.workspace == workspace
                && !task.has_ended()
                && !task.awaits_start()
                && tasks.iter().any(|new| new.name == task.name)
        }) {
            return Err(ErrorKind::Refused
                .because(format!("there is already a task named {}, which is {}", twin.name, twin.stage)));
        }
        if charter.plan.is_some() {
            self.withdraw_plans(workspace);
        }
        let names: HashSet<_> = tasks.iter().map(|new| new.lane.copy_of.as_ref().unwrap_or(&new.name)).collect();
        let is_restarted = |old: &&Task| old.stage == Stage::Cancelled && names.contains(old.planned_name());
        for old in self.lanes(workspace).filter(is_restarted).map(|old| old.id).collect::<Vec<_>>() {
            self.archive(old, "started afresh");
        }
        let (wave, mut ids) = (self.add_wave(workspace, lead, charter), Vec::new());
        for task in tasks {
            let is_same =
                |other: &&Task| other.workspace == workspace && other.awaits_start() && other.name == task.name;
            let on_board = self.tasks.iter().find(is_same).map(|other| (other.id, other.card.clone()));
            let (id, card) = on_board.unwrap_or_else(|| (TaskId(self.next_id()), Card::default()));
            self.tasks.insert(id, Task { card, ..task.queued(id, workspace, wave) });
            self.set_stage(id, Stage::Queued, None);
            ids.push(id);
        }
        Ok(ids)
    }

    pub(super) fn add_wave(&mut self, workspace: WorkspaceId, lead: Option<SeatId>, charter: Charter) -> WaveId {
        let number = (self.planned_waves(workspace) + u32::from(charter.plan.is_some())).max(1);
        let id = WaveId(self.next_id());
        self.waves.insert(id, Wave { id, workspace, number, lead, charter });
        id
    }

    pub fn planned_waves(&self, workspace: WorkspaceId) -> u32 {
        self.waves.iter().filter(|wave| wave.workspace == workspace && wave.charter.plan.is_some()).count() as u32
    }

    pub fn last_wave(&self, workspace: WorkspaceId) -> Option<&Wave> {
        self.waves.iter().rfind(|wave| wave.workspace == workspace && wave.number > 0)
    }

    /// The charter of the last wave that came from a plan.
    pub fn last_plan(&self, workspace: WorkspaceId) -> Option<&Charter> {
        self.waves
            .iter()
            .rfind(|wave| wave.workspace == workspace && wave.charter.plan.is_some())
            .map(|wave| &wave.charter)
    }

    /// The workspace's tasks that have left the backlog, and that no `wave finish` has put away.
    pub fn lanes(&self, workspace: WorkspaceId) -> impl Iterator<Item = &Task> + Clone {
        self.tasks.in_play().filter(move |task| task.workspace == workspace && !task.archived && task.has_lane())
    }

    pub fn charter(&self, task: &Task) -> &Charter {
        &self.waves[task.wave].charter
    }

    /// Every seat that has worked on the task, stopped ones too.
    pub fn seats_of(&self, task: TaskId) -> impl Iterator<Item = &Seat> {
        self.seats.iter().chain(self.former.iter()).filter(move |seat| seat.task == Some(task))
    }

    pub fn spend_on(&self, task: TaskId) -> Option<Spend> {
        let mut spends = self.seats_of(task).filter_map(|seat| seat.spend).peekable();
        spends.peek().is_some().then(|| spends.sum())
    }

    /// Whether the lane will get further with no word from a person or an orchestrator.
    pub fn moves_by_itself(&self, task: &Task) -> bool {
        let is_able = |seat: Option<SeatId>| {
            seat.and_then(|seat| self.seats.get(seat)).is_none_or(|seat| {
                let has_given_up = seat.is_done() && seat.speaks_for_itself();
                seat.trouble().is_none() && !has_given_up && !self.is_asking(seat.id)
            })
        };
        match task.stage {
            _ if task.is_with_builder() => is_able(task.lane.builder),
            Stage::Planning => self.seats_of(task.id).all(|seat| seat.dialog().is_none()),
            Stage::Verifying => is_able(task.lane.verifier),
            Stage::Checking | Stage::Reviewing | Stage::Merging => true,
            // The scheduler starts a queued task as soon as another lane lets it.
            _ => false,
        }
    }

    pub fn archive(&mut self, id: TaskId, outcome: &str) {
        self.tasks.update(id, |task| task.archived = true);
        self.record_task(id, "finished", outcome);
    }

    pub(super) fn set_stage(&mut self, id: TaskId, stage: Stage, note: Option<String>) {
        self.record_task(id, &stage.to_string(), note.clone().unwrap_or_default());
        let Some(task) = self.tasks.edit(id) else { return };
        (task.stage, task.note, task.card.moved) = (stage, note, self.now);
        // Any of them may no longer be needed.
        [task.lane.builder, task.lane.verifier, task.lane.planner]
            .into_iter()
            .flatten()
            .for_each(|seat| self.seats.unsettle(seat));
        self.lane_moved(id);
        self.follow_pull(id);
    }
}
