//! The gate: a builder hands in a commit, the checks run on it, and a verifier rules on it.

use super::*;

/// A verifier that gives no usable verdict is replaced once.
const MOST_VERIFIERS: u8 = 2;

impl Model {
    pub fn check_may_hand_in(&self, id: TaskId) -> Result<()> {
        let task = &self.tasks[id];
        match task.stage {
            Stage::Merging | Stage::Merged | Stage::Reported | Stage::Cancelled => {}
            _ if task.lane.base.is_some() => return Ok(()),
            _ => {}
        }
        Err(ErrorKind::Refused.because(format!("{} is {}, so nothing can be handed in", task.name, task.stage)))
    }

    /// A new commit voids all that was said of the last one.
    pub fn hand_in(&mut self, id: TaskId, commit: Commit, summary: String, diff: DiffSize) -> Result<()> {
        self.check_may_hand_in(id)?;
        let task = &self.tasks[id];
        if task.lane.handed_in.as_ref().is_some_and(|last| last.commit == commit) {
            let error = ErrorKind::Refused.because(format!("{} was handed in already", commit.short()));
            return Err(error.hint(match task.stage {
                Stage::Building | Stage::Blocked | Stage::Paused => "commit a fix first",
                _ => "end your turn: you will get a message if anything is wrong",
            }));
        }
        self.submit(id, commit, summary, diff);
        Ok(())
    }

    pub(super) fn submit(&mut self, id: TaskId, commit: Commit, summary: String, diff: DiffSize) {
        self.set_stage(id, Stage::Checking, None);
        self.record_task(id, "handed-in", format!("{} {summary}", commit.short()));
        self.effects.push(Effect::Check { task: id, commit: commit.clone() });
        let Some(task) = self.tasks.edit(id) else { return };
        task.lane.round += 1;
        task.lane.handed_in = Some(HandIn {
            commit,
            summary,
            diff,
            exhibit: Exhibit::default(),
            checks: None,
            ruling: None,
            verifiers: 0,
        });
        if let Some(verifier) = task.lane.verifier.take() {
            self.close(verifier, Ending::Everything);
        }
    }

    /// The checks have run on `commit`, or could not.
    pub fn checked(&mut self, id: TaskId, commit: &Commit, checks: Result<(Checks, Exhibit)>) {
        if !self.tasks[id].is_at(Stage::Checking, commit) {
            return;
        }
        let (checks, exhibit) = match checks {
            Ok(checks) => checks,
            Err(error) => return self.block(id, error.message),
        };
        if let Some(handed_in) = self.hand_in_mut(id) {
            (handed_in.checks, handed_in.exhibit) = (Some(checks.clone()), exhibit);
        }
        match checks {
            Checks::Failed { command, output } => self.send_back(id, &format!("`{command}` failed"), &output),
            _ if self.charter(&self.tasks[id]).is_local => self.done_in_place(id),
            Checks::Absent | Checks::Passed => self.review_or_verify(id),
        }
    }

    /// A person has mended a project's commands, and its open lanes take them. Returns those lanes.
    pub fn mend_commands(&mut self, repo: &std::path::Path, new: &Rules) -> Vec<TaskId> {
        // The commands were trusted to run in the sandbox that came with them.
        let is_stale = |task: &&Task| {
            let charter = self.charter(task);
            charter.repo == repo && charter.rules.sandbox == new.sandbox && !charter.rules.runs_as(new)
        };
        let open = self.tasks.in_play().filter(|task| task.has_lane() && !task.has_ended()).filter(is_stale);
        let failed_wrongly = |task: &Task| match task.checks() {
            Some(Checks::Failed { command, .. }) => self.charter(task).rules.runs(command) && !new.runs(command),
            _ => false,
        };
        let lanes: Vec<_> = open.map(|task| (task.id, task.wave, failed_wrongly(task))).collect();
        for &(id, wave, failed_wrongly) in &lanes {
            self.waves.update(wave, |wave| wave.charter.rules.run_as(new));
            self.record_task(id, "rules", "it takes the set-up and checks that were just trusted");
            if failed_wrongly {
                self.check_again(id);
            }
        }
        lanes.into_iter().map(|(id, ..)| id).collect()
    }

    /// The failure was not the builder's, so it costs no round.
    fn check_again(&mut self, id: TaskId) {
        let Some(Task { stage, lane: Lane { handed_in: Some(last), round, on_resuming, .. }, .. }) =
            self.tasks.edit(id)
        else {
            return;
        };
        (last.checks, *round, *on_resuming) = (None, round.saturating_sub(1), None);
        match (*stage, last.clone()) {
            (Stage::Building, last) => self.submit(id, last.commit, last.summary, last.diff),
            (Stage::Blocked, _) => _ = self.retry(id, None),
            _ => {}
        }
    }

    /// A local project's task has no commit to verify or merge.
    fn done_in_place(&mut self, id: TaskId) {
        let summary = self.hand_in_mut(id).map(|handed_in| handed_in.summary.clone());
        self.tasks.update(id, |task| task.lane.report = summary);
        self.set_stage(id, Stage::Reported, None);
    }

    pub(super) fn seat_verifier(&mut self, id: TaskId) {
        self.set_stage(id, Stage::Verifying, None);
        if let Some(handed_in) = self.hand_in_mut(id) {
            (handed_in.verifiers, handed_in.ruling) = (handed_in.verifiers + 1, None);
        }
        let task = &self.tasks[id];
        let stem = format!("{}-v", task.seat_stem());
        let is_taken =
            |name: &str| self.seats_in(task.workspace).chain(self.seats_of(id)).any(|seat| seat.name == name);
        let (name, lane) = (free_name(&stem, is_taken), &task.lane);
        let verifier = NewSeat {
            parent: lane.builder.filter(|&builder| self.seats.get(builder).is_some()),
            task: Some(id),
            prompt: Some(brief::verifier(task, self.charter(task))),
            ..NewSeat::hired(lane.verifier_agent.clone(), Role::Verifier, name, task.workspace, lane.gate.clone())
        };
        match self.add_seat(verifier) {
            Ok(seat) => self.tasks.update(id, |task| task.lane.verifier = Some(seat)),
            Err(error) => self.block(id, error.message),
        }
    }

    /// Only the seat that was given the commit may rule on it, and only once.
    pub fn rule(&mut self, seat: SeatId, ruling: Ruling) -> Result<TaskId> {
        let task = self.seats.get(seat).and_then(|seat| self.tasks.get(seat.task?));
        let Some(task) = task.filter(|task| task.stage == Stage::Verifying && task.lane.verifier == Some(seat)) else {
            return Err(ErrorKind::Refused.because("this seat has no commit to rule on").hint("end your turn"));
        };
        let (id, findings) = (task.id, brief::findings(task, &ruling));
        check_ticks(task, &ruling)?;
        self.record_seat(seat, "verdict", format!("{}: {}", ruling.verdict, ruling.reason));
        if let Some(handed_in) = self.hand_in_mut(id) {
            handed_in.ruling = Some(ruling.clone());
            if ruling.verdict != Verdict::NotVerified {
                handed_in.exhibit.patch = String::new();
            }
        }
        self.owe_verdict(id, &ruling);
        if let Some(Task { card, contract, .. }) = self.tasks.edit(id) {
            let met = ruling.ticks.iter().filter(|tick| tick.is_met).map(|tick| tick.criterion);
            card.ticked = if ruling.verdict == Verdict::Cosigned {
                (1..=contract.criteria.len()).collect()
            } else {
                met.collect()
            };
        }
        match ruling.verdict {
            Verdict::Cosigned => self.cosigned(id),
            Verdict::NotVerified => self.verify_again(id, &ruling.reason),
            verdict => self.send_back(id, &format!("the verifier ruled {verdict}"), &findings),
        }
        Ok(id)
    }

    fn verify_again(&mut self, id: TaskId, why: &str) {
        match &self.tasks[id].lane.handed_in {
            Some(handed_in) if handed_in.verifiers < MOST_VERIFIERS => self.seat_verifier(id),
            _ => self.block(id, format!("not verified: {why}")),
        }
    }

    /// Notices a builder or verifier that has stopped short, and sends away a verifier whose work is over.
    pub(super) fn watch_lane(&mut self, id: SeatId) {
        let Some((seat, task)) = self.any_seat(id).and_then(|seat| Some((seat, &self.tasks[seat.task?]))) else {
            return;
        };
        let is_judging = task.stage == Stage::Verifying && task.lane.verifier == Some(id);
        match (seat.role, &seat.exit) {
            // Its lane stands as it is until a person resumes it.
            (_, Some(Exit::CutOff)) if !task.has_ended() => {}
            (Role::Planner, _) => self.watch_planner(task.id, id),
            (Role::Builder, _) if task.lane.builder == Some(id) => self.watch_builder(task.id, id),
            (Role::Verifier, Some(exit)) if is_judging => {
                self.verify_again(task.id, &format!("the verifier ended without a verdict ({exit})"));
            }
            (Role::Verifier, None)
                if is_judging && seat.status() == Status::Idle && seat.is_done() && seat.speaks_for_itself() =>
            {
                let why = seat.trouble().unwrap_or_else(|| "the verifier ended its turn without a verdict".into());
                self.verify_again(task.id, &why);
            }
            // One that failed stays, so that a person can read why.
            (Role::Verifier, _)
                if !is_judging && seat.is_done() && seat.trouble().is_none() && self.seats.get(id).is_some() =>
            {
                self.close(id, Ending::Everything);
            }
            _ => {}
        }
    }

    pub(super) fn block(&mut self, id: TaskId, why: String) {
        self.set_stage(id, Stage::Blocked, Some(why));
    }

    pub(super) fn hand_in_mut(&mut self, id: TaskId) -> Option<&mut HandIn> {
        self.tasks.edit(id)?.lane.handed_in.as_mut()
    }
}

fn check_ticks(task: &Task, ruling: &Ruling) -> Result<()> {
    let count = task.contract.criteria.len();
    if let Some(tick) = ruling.ticks.iter().find(|tick| !(1..=count).contains(&tick.criterion)) {
        return Err(
            ErrorKind::Usage.because(format!("there is no criterion {}: {} has {count}", tick.criterion, task.name))
        );
    }
    match ruling.ticks.iter().find(|tick| !tick.is_met && ruling.verdict == Verdict::Cosigned) {
        Some(tick) => {
            Err(ErrorKind::Refused
                .because(format!("criterion {} is unmet, so this cannot be cosigned", tick.criterion)))
        }
        None => Ok(()),
    }
}
