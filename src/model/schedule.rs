//! The one scheduler: a task starts when what it comes after is merged, no lane holds its paths, and a slot is free.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::*;

/// How many lanes work at once, over all workspaces.
pub const SLOTS: usize = 5;
/// Below the ports that Linux and macOS hand out by themselves.
const PORTS: std::ops::Range<u16> = 21_000..32_000;

impl Stage {
    fn waits_for_a_person(self) -> bool {
        matches!(self, Self::Cosigned | Self::Blocked | Self::AwaitingApproval)
    }
}

impl Model {
    pub(super) fn schedule(&mut self) {
        self.start_merges();
        self.block_stranded();
        let is_at_home = |task: &&Task| task.lane.berths.is_empty();
        let retried = self.queued().filter(is_at_home).filter(|task| task.lane.base.is_some()).collect();
        let retried = self.first_that_fit(retried, SLOTS.saturating_sub(self.working(None)));
        retried.into_iter().for_each(|task| self.let_in(task));
        let new = self.queued().filter(is_at_home).filter(|task| task.lane.base.is_none()).collect();
        self.first_that_fit(new, self.free_slots()).into_iter().for_each(|task| self.let_in(task));
        while let Some((id, berth)) = self.startable_on_a_host() {
            self.tasks.update(id, |task| (task.lane.host, task.lane.berths) = (Some(berth.host.clone()), vec![berth]));
            self.let_in(id);
        }
        self.chore = self.find_chore();
    }

    fn let_in(&mut self, id: TaskId) {
        if self.tasks[id].lane.base.is_some() {
            return self.go_on(id);
        }
        self.open_lane(id);
        self.effects.push(Effect::Prepare(id));
    }

    /// A task that comes after a cancelled one would wait for ever.
    fn block_stranded(&mut self) {
        let queued: Vec<_> = self.queued().filter(|task| !task.contract.after.is_empty()).collect();
        let stages = LazyCell::new(|| self.stages());
        let cancelled = |task: &Task| {
            task.contract
                .after
                .iter()
                .find(|name| stages.get(&(task.workspace, name)).is_none_or(|stage| *stage == Stage::Cancelled))
                .cloned()
        };
        for (task, earlier) in queued.iter().filter_map(|task| Some((task.id, cancelled(task)?))).collect::<Vec<_>>() {
            self.block(task, format!("it comes after {earlier}, which was cancelled"));
        }
    }

    /// Each planned name's stage. A name that was used again means its latest task.
    fn stages(&self) -> HashMap<(WorkspaceId, &String), Stage> {
        let counts = |task: &&Task| task.lane.copy_of.is_none() || task.stage != Stage::Cancelled;
        self.tasks.iter().filter(counts).map(|task| ((task.workspace, task.planned_name()), task.stage)).collect()
    }

    fn startable_on_a_host(&self) -> Option<(TaskId, Berth)> {
        let has_room = |task: &&Task| self.roomiest(&task.lane.berths).is_some();
        let id = self.first_that_fit(self.queued().filter(has_room).collect(), 1).pop()?;
        Some((id, self.roomiest(&self.tasks[id].lane.berths)?.clone()))
    }

    pub(super) fn open_lane(&mut self, id: TaskId) {
        let taken: HashSet<u16> = self.open_lanes().filter(|task| task.id != id).map(|task| task.lane.port).collect();
        let port = PORTS.step_by(2 * usize::from(PORTS_EACH)).find(|port| !taken.contains(port)).unwrap_or(PORTS.start);
        self.tasks.update(id, |task| (task.lane.port, task.lane.began) = (port, self.now));
        self.set_stage(id, self.tasks[id].work_stage(), None);
    }

    fn open_lanes(&self) -> impl Iterator<Item = &Task> {
        self.tasks.in_play().filter(|task| !task.has_ended() && !matches!(task.stage, Stage::Queued | Stage::Backlog))
    }

    pub fn free_slots(&self) -> usize {
        self.slots_left_by_lanes(None, SLOTS)
    }

    /// A lane that waits for a person frees its slot, but such lanes must not pile up.
    pub(super) fn slots_left_by_lanes(&self, host: Option<&String>, slots: usize) -> usize {
        let waiting = self.lanes_at(host).filter(|task| task.stage.waits_for_a_person()).count();
        if waiting < slots { slots.saturating_sub(self.working(host)) } else { 0 }
    }

    /// `None` is home.
    fn lanes_at(&self, host: Option<&String>) -> impl Iterator<Item = &Task> {
        self.open_lanes().filter(move |task| task.lane.host.as_ref() == host)
    }

    fn working(&self, host: Option<&String>) -> usize {
        self.lanes_at(host).filter(|task| task.stage != Stage::Paused && !task.stage.waits_for_a_person()).count()
    }

    fn queued(&self) -> impl Iterator<Item = &Task> {
        self.tasks.in_play().filter(|task| task.stage == Stage::Queued)
    }

    pub(super) fn next_from_backlog(&self) -> Option<TaskId> {
        let automatic = self.projects.iter().filter(|project| project.policy.is_automatic);
        let automatic: HashSet<_> = automatic.map(|project| project.backlog).collect();
        let is_wanted =
            |task: &&Task| task.stage == Stage::Backlog && (task.card.is_wanted || automatic.contains(&task.wave));
        let count = self.free_slots().min(1);
        let mut wanted: Vec<_> = match automatic.is_empty() || count == 0 {
            true => self.tasks.in_play().filter(is_wanted).collect(),
            false => self.tasks.iter().filter(is_wanted).collect(),
        };
        wanted.retain(|task| !task.card.is_unaccepted);
        self.first_that_fit(wanted, count).pop()
    }

    /// The best `count` of `waiting` that can run beside the open lanes and each other.
    fn first_that_fit<'a>(&'a self, mut waiting: Vec<&'a Task>, count: usize) -> Vec<TaskId> {
        if count == 0 || waiting.is_empty() {
            return Vec::new();
        }
        // A lane that stands still holds no paths, so it holds up only what comes after it.
        let mut open: Vec<_> =
            self.open_lanes().filter(|task| task.has_lane() && task.column() != Column::Blocked).collect();
        let (stages, rank) = (LazyCell::new(|| self.stages()), self.ranking());
        waiting.sort_by_cached_key(|task| rank(task));
        let fits = |task: &&'a Task| {
            let is_done = |name| stages.get(&(task.workspace, name)).is_some_and(|stage| stage.is_success());
            let collides = |other: &&Task| {
                let (ours, theirs) = (self.charter(task), self.charter(other));
                let shares_files = || theirs.is_local || paths_overlap(&other.contract.paths, &task.contract.paths);
                ours.repo == theirs.repo && !task.is_copy_with(other) && shares_files()
            };
            let fits =
                task.contract.after.iter().all(is_done) && !self.budget_holds(task) && !open.iter().any(collides);
            open.extend(fits.then_some(*task));
            fits
        };
        waiting.into_iter().filter(fits).take(count).map(|task| task.id).collect()
    }

    /// Refuses to let `task` come after anything that comes after it.
    pub fn check_no_cycle(&self, task: &Task, after: &[String]) -> Result<()> {
        if after == task.contract.after {
            return Ok(());
        }
        let open = self.tasks.iter().filter(|other| other.workspace == task.workspace && !other.has_ended());
        let mut unvisited: HashMap<_, _> = open.map(|other| (&other.name, &other.contract.after)).collect();
        let mut earlier: Vec<_> = after.iter().collect();
        while let Some(name) = earlier.pop() {
            if *name == task.name {
                return Err(ErrorKind::Refused.because(format!("{name} would come after itself")));
            }
            earlier.extend(unvisited.remove(name).into_iter().flatten());
        }
        Ok(())
    }

    /// Runs again whatever a lane was waiting for when the server stopped.
    pub(super) fn resume_lanes(&mut self) {
        self.chore = self.find_chore();
        self.resume_following();
        for task in self.tasks.in_play() {
            let commit = task.lane.handed_in.as_ref().map(|handed_in| handed_in.commit.clone());
            self.effects.extend(match (task.stage, commit, &task.lane.landing) {
                _ if task.is_with_builder() && task.lane.builder.is_none() => Some(Effect::Prepare(task.id)),
                (Stage::Planning, ..) if task.lane.spec == Spec::InAudit => Some(Effect::Audit(task.id)),
                (Stage::Checking, Some(commit), _) => Some(Effect::Check { task: task.id, commit }),
                (Stage::Merging, _, Some(Landing { commit, begun: true, .. })) => {
                    Some(Effect::Merge { task: task.id, commit: commit.clone() })
                }
                _ => None,
            });
        }
    }
}
