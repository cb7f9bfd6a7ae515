//! The board: every project's tasks in one order, and a task's way from the backlog, through a plan, to a lane.

use std::collections::HashMap;

use super::*;

const MOST_COMMENTS: usize = 200;
const LONGEST_COMMENT: usize = 10_000;

/// What the engine is to do next for the board. Each needs git or the machine, so the model only names it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Chore {
    Start(TaskId),
    PutAway(TaskId),
}

/// Lower comes first.
pub type Rank = (u8, Priority, Time, TaskId);

impl Model {
    /// A task's and its project's priority count alike, so an urgent task in a lesser project is not starved.
    pub fn ranking(&self) -> impl Fn(&Task) -> Rank {
        let of_workspace: HashMap<_, _> =
            self.projects.iter().map(|project| (project.workspace, project.policy.priority)).collect();
        move |task| {
            let project = of_workspace.get(&task.workspace).copied().unwrap_or_default();
            (project.0 + task.card.priority.0, project, task.card.due.unwrap_or(Time(i64::MAX)), task.id)
        }
    }

    /// Open tasks by rank, and then those that are done, the latest first.
    pub fn board(&self) -> Vec<&Task> {
        let is_shown = |task: &&Task| task.stage != Stage::Cancelled && task.contract.route != Route::Verify;
        let (mut done, mut open): (Vec<_>, Vec<_>) =
            self.tasks.iter().filter(is_shown).partition(|task| task.has_ended());
        let rank = self.ranking();
        open.sort_by_cached_key(|task| rank(task));
        done.sort_by_key(|task| std::cmp::Reverse(task.card.moved));
        open.extend(done);
        open
    }

    /// `name` must be free among the project's open tasks: see [`Model::free_task_name`].
    pub fn add_task(&mut self, project: ProjectId, name: String, contract: Contract, card: Card) -> TaskId {
        let (id, Project { workspace, backlog, .. }) = (TaskId(self.next_id()), &self.projects[project]);
        let task = NewTask { name, contract, lane: Lane::default() }.queued(id, *workspace, *backlog);
        self.tasks.insert(id, Task { stage: Stage::Backlog, card: Card { moved: self.now, ..card }, ..task });
        self.record_task(id, "added", self.tasks[id].contract.title.clone());
        id
    }

    pub fn free_task_name(&self, workspace: WorkspaceId, stem: &str) -> String {
        let tasks = self.tasks.iter().filter(|task| task.workspace == workspace && task.name.starts_with(stem));
        let taken: std::collections::HashSet<_> = tasks.map(|task| task.name.as_str()).collect();
        free_name(stem, |name| taken.contains(name))
    }

    /// The contract is frozen once the task has a lane.
    pub fn edit_task(&mut self, id: TaskId, contract: Contract, card: Card) -> Result<()> {
        let task = &self.tasks[id];
        if task.has_lane() && contract != task.contract {
            let error = ErrorKind::Refused
                .because(format!("the contract of {} is frozen, since its lane has started", task.name));
            return Err(error.hint(format!("use `seatmux task tell {}`, or cancel it", task.name)));
        }
        if let Some(stray) = card.ticked.iter().find(|number| !(1..=contract.criteria.len()).contains(*number)) {
            return Err(ErrorKind::Usage.because(format!("{} has no criterion {stray}", task.name)));
        }
        let moved = if card.ticked == task.card.ticked { task.card.moved } else { self.now };
        self.tasks.update(id, |task| (task.contract, task.card) = (contract, Card { moved, ..card }));
        Ok(())
    }

    pub fn comment(&mut self, id: TaskId, author: String, text: String) -> Result<()> {
        check_message(&text)?;
        if text.len() > LONGEST_COMMENT {
            return Err(ErrorKind::Refused.because(format!("a comment has {LONGEST_COMMENT} bytes at most")));
        }
        self.record_task(id, "comment", format!("{author}: {text}"));
        let Some(Task { card, .. }) = self.tasks.edit(id) else { return Ok(()) };
        card.comments.push(Comment { at: self.now, author, text });
        // The ledger keeps them all.
        card.comments.drain(..card.comments.len().saturating_sub(MOST_COMMENTS));
        card.moved = self.now;
        Ok(())
    }

    /// Moves a card by hand. Work that has a lane ends only by its gate, or by `task cancel`.
    pub fn move_task(&mut self, id: TaskId, to: Column) -> Result<()> {
        let task = &self.tasks[id];
        match to {
            _ if task.column() == to => {}
            Column::Blocked => self.pause(id)?,
            Column::Cancelled => self.cancel(id)?,
            Column::InProgress if task.has_lane() && !task.has_ended() => self.retry(id, None)?,
            Column::InProgress if !task.has_lane() => self.approve(id),
            _ if task.has_lane() => {
                let error = ErrorKind::Refused
                    .because(format!("{} is {}, so it cannot be moved to {to}", task.name, task.stage));
                return Err(error.hint("a lane ends by `seatmux merge` or `seatmux task cancel`"));
            }
            Column::Done => self.set_stage(id, Stage::Reported, Some("done by hand".into())),
            Column::AwaitsApproval => self.set_stage(id, Stage::AwaitingApproval, None),
            _ => self.shelve(id, if to == Column::NeedsPlan { PlanState::Needed } else { PlanState::Unsaid }, false),
        }
        Ok(())
    }

    pub(super) fn shelve(&mut self, id: TaskId, plan: PlanState, is_wanted: bool) {
        if let Some(task) = self.tasks.edit(id) {
            (task.card.plan, task.card.is_wanted, task.archived) = (plan, is_wanted, false);
        }
        self.set_stage(id, Stage::Backlog, None);
    }

    /// It gets a lane when its turn comes.
    pub fn approve(&mut self, id: TaskId) {
        self.record_task(id, "approved", "");
        self.shelve(id, PlanState::Approved, true);
    }

    /// Back to a planner, with the reason.
    pub(super) fn ask_for_changes(&mut self, id: TaskId, changes: &str) -> Result<()> {
        self.comment(id, "the person".into(), changes.into())?;
        self.shelve(id, PlanState::Needed, true);
        Ok(())
    }

    pub fn accept(&mut self, id: TaskId) {
        self.record_task(id, "accepted", "");
        self.tasks.update(id, |task| task.card.is_unaccepted = false);
    }

    /// It starts as soon as the scheduler lets it.
    pub fn want(&mut self, id: TaskId) -> Result<()> {
        let task = &self.tasks[id];
        if task.card.is_unaccepted {
            let error = ErrorKind::Refused
                .because(format!("a stranger wrote {}, so a person must read and accept it first", task.name));
            return Err(error.hint(format!("see `seatmux task show {}`, then `seatmux answer {id} accept`", task.name)));
        }
        if task.stage != Stage::Backlog {
            return Err(ErrorKind::Refused.because(format!("{} is {}, not in the backlog", task.name, task.stage)));
        }
        self.tasks.update(id, |task| task.card.is_wanted = true);
        Ok(())
    }

    pub fn seat_planner(&mut self, id: TaskId, agent: Hire) -> Result<()> {
        let task = &self.tasks[id];
        let name = self.free_seat_name(task.workspace, &format!("{}-plan", task.seat_stem()));
        let planner = self.add_seat(NewSeat {
            parent: self.chief().map(|chief| chief.id),
            task: Some(id),
            prompt: Some(brief::planner(task)),
            ..NewSeat::hired(agent, Role::Planner, name, task.workspace, self.charter(task).repo.clone())
        })?;
        self.tasks.update(id, |task| task.lane.planner = Some(planner));
        self.set_stage(id, Stage::Planning, None);
        Ok(())
    }

    pub(super) fn watch_planner(&mut self, id: TaskId, planner: SeatId) {
        let (task, Some(seat)) = (&self.tasks[id], self.any_seat(planner)) else { return };
        let is_relieved = !task.is_with_planner() || task.lane.planner != Some(planner);
        match &seat.exit {
            _ if is_relieved && seat.is_done() && self.seats.get(planner).is_some() => {
                self.close(planner, Ending::Everything)
            }
            Some(exit) if !is_relieved => self.block(id, format!("its planner ended without a spec ({exit})")),
            _ => {}
        }
    }

    /// A task of the backlog gets a wave of its own, and so the scheduler's attention.
    pub fn give_lane(&mut self, id: TaskId, charter: Charter, lane: Lane) {
        if self.tasks[id].stage == Stage::Backlog {
            let wave = self.add_wave(self.tasks[id].workspace, self.chief().map(|chief| chief.id), charter);
            self.tasks.update(id, |task| (task.wave, task.lane) = (wave, lane));
            self.set_stage(id, Stage::Queued, None);
        }
    }

    pub fn not_started(&mut self, id: TaskId, why: Error) {
        if self.tasks[id].stage == Stage::Backlog {
            self.block(id, why.in_a_line());
        }
    }

    pub fn chief(&self) -> Option<&Seat> {
        self.seats.iter().rfind(|seat| seat.role == Role::Chief && seat.exit.is_none())
    }

    pub fn next_chore(&self) -> Option<Chore> {
        self.chore
    }

    pub(super) fn find_chore(&self) -> Option<Chore> {
        let is_over = |task: &&Task| {
            let has_builder = || task.lane.builder.is_some_and(|builder| self.seats.get(builder).is_some());
            task.has_ended() && !task.archived && self.charter(task).is_from_board && !has_builder()
        };
        let put_away = self.tasks.in_play().find(is_over).map(|task| Chore::PutAway(task.id));
        put_away.or_else(|| self.next_from_backlog().map(Chore::Start))
    }
}
