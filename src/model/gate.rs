//! The gate: a builder hands in a commit, the checks run on it, and a verifier rules on it.

use super::*;

/// A verifier that gives no usable verdict is replaced once.
const MOST_VERIFIERS: u8 = 2;

impl Model {
    /// The lane's worktree is ready at this commit, or could not be made.
    pub fn prepared(&mut self, id: TaskId, base: Result<Commit>) {
        let Some(task) =
            self.tasks.edit(id).filter(|task| task.stage == Stage::Building && task.lane.builder.is_none())
        else {
            return;
        };
        match base {
            Ok(base) => {
                task.lane.base = Some(base);
                self.seat_builder(id, None);
            }
            Err(error) => self.block(id, error.message),
        }
    }

    fn seat_builder(&mut self, id: TaskId, news: Option<&str>) {
        let task = &self.tasks[id];
        let prompt =
            brief::builder(task, self.charter(task)) + &news.map(|news| format!("\n\n{news}")).unwrap_or_default();
        let builder = NewSeat {
            name: Some(self.free_seat_name(task.workspace, &stem(task))),
            workspace: task.workspace,
            parent: self.waves[task.wave].lead.filter(|&lead| self.seats.get(lead).is_some()),
            role: Some(Role::Builder),
            program: Program::Agent,
            agent: Some(task.lane.builder_agent.clone()),
            cwd: task.lane.worktree.clone(),
            task: Some(id),
            prompt: Some(prompt),
        };
        match self.add_seat(builder) {
            Ok(seat) => self.tasks.edit(id).into_iter().for_each(|task| task.lane.builder = Some(seat)),
            Err(error) => self.block(id, error.message),
        }
    }

    pub fn check_may_hand_in(&self, id: TaskId) -> Result<()> {
        let task = &self.tasks[id];
        match task.stage {
            Stage::Merging | Stage::Merged | Stage::Cancelled => {}
            _ if task.lane.base.is_some() => return Ok(()),
            _ => {}
        }
        Err(ErrorKind::Refused.because(format!("{} is {}, so nothing can be handed in", task.name, task.stage)))
    }

    /// A new commit voids all that was said of the last one.
    pub fn hand_in(&mut self, id: TaskId, commit: Commit, summary: String, diff: DiffSize) -> Result<()> {
        self.check_may_hand_in(id)?;
        let task = &self.tasks[id];
        if task.lane.handed_in.as_ref().is_some_and(|last| last.commit == commit) && task.stage != Stage::Blocked {
            let error = ErrorKind::Refused.because(format!("{} was handed in already", commit.short()));
            return Err(error.hint(match task.stage {
                Stage::Building => "commit a fix first",
                _ => "end your turn: you will get a message if anything is wrong",
            }));
        }
        self.set_stage(id, Stage::Checking, None);
        self.record_task(id, "handed-in", format!("{} {summary}", commit.short()));
        self.effects.push(Effect::Check { task: id, commit: commit.clone() });
        let Some(task) = self.tasks.edit(id) else { return Ok(()) };
        task.lane.round += 1;
        task.lane.handed_in = Some(HandIn { commit, summary, diff, checks: None, ruling: None, verifiers: 0 });
        if let Some(verifier) = task.lane.verifier.take() {
            self.close(verifier, Ending::Everything);
        }
        Ok(())
    }

    /// The checks have run on `commit`, or could not.
    pub fn checked(&mut self, id: TaskId, commit: &Commit, checks: Result<Checks>) {
        if !self.tasks[id].is_at(Stage::Checking, commit) {
            return;
        }
        let checks = match checks {
            Ok(checks) => checks,
            Err(error) => return self.block(id, error.message),
        };
        self.hand_in_mut(id).into_iter().for_each(|handed_in| handed_in.checks = Some(checks.clone()));
        match checks {
            Checks::Failed { command, output } => self.send_back(id, &format!("`{command}` failed"), &output),
            Checks::Absent | Checks::Passed => self.seat_verifier(id),
        }
    }

    fn seat_verifier(&mut self, id: TaskId) {
        self.set_stage(id, Stage::Verifying, None);
        if let Some(handed_in) = self.hand_in_mut(id) {
            (handed_in.verifiers, handed_in.ruling) = (handed_in.verifiers + 1, None);
        }
        let task = &self.tasks[id];
        let stem = format!("{}-v", stem(task));
        let is_taken =
            |name: &str| self.seats_in(task.workspace).chain(self.seats_of(id)).any(|seat| seat.name == name);
        let verifier = NewSeat {
            name: Some(free_name(&stem, is_taken)),
            workspace: task.workspace,
            parent: task.lane.builder.filter(|&builder| self.seats.get(builder).is_some()),
            role: Some(Role::Verifier),
            program: Program::Agent,
            agent: Some(task.lane.verifier_agent.clone()),
            cwd: task.lane.gate.clone(),
            task: Some(id),
            prompt: Some(brief::verifier(task, self.charter(task))),
        };
        match self.add_seat(verifier) {
            Ok(seat) => self.tasks.edit(id).into_iter().for_each(|task| task.lane.verifier = Some(seat)),
            Err(error) => self.block(id, error.message),
        }
    }

    /// Only the seat that was given the commit may rule on it, and only once.
    pub fn rule(&mut self, seat: SeatId, ruling: Ruling) -> Result<TaskId> {
        let task = self.seats.get(seat).and_then(|seat| self.tasks.get(seat.task?));
        let Some(task) = task.filter(|task| task.stage == Stage::Verifying && task.lane.verifier == Some(seat)) else {
            return Err(ErrorKind::Refused.because("this seat has no commit to rule on").hint("end your turn"));
        };
        let id = task.id;
        self.record_seat(seat, "verdict", format!("{}: {}", ruling.verdict, ruling.reason));
        self.hand_in_mut(id).into_iter().for_each(|handed_in| handed_in.ruling = Some(ruling.clone()));
        match ruling.verdict {
            Verdict::Cosigned => self.cosigned(id),
            Verdict::NotVerified => self.verify_again(id, &ruling.reason),
            verdict => self.send_back(id, &format!("the verifier ruled {verdict}"), &ruling.reason),
        }
        Ok(id)
    }

    fn verify_again(&mut self, id: TaskId, why: &str) {
        match &self.tasks[id].lane.handed_in {
            Some(handed_in) if handed_in.verifiers < MOST_VERIFIERS => self.seat_verifier(id),
            _ => self.block(id, format!("not verified: {why}")),
        }
    }

    /// A failure goes to the same builder, whose cache is warm, until the rounds run out.
    pub(super) fn send_back(&mut self, id: TaskId, cause: &str, detail: &str) {
        let task = &self.tasks[id];
        let (wave, round) = (&self.waves[task.wave], task.lane.round);
        if round >= wave.charter.rules.max_rounds {
            return self.block(id, format!("{cause} in round {round}, the last: {}", headline(detail, 200)));
        }
        let lead =
            wave.lead.and_then(|lead| self.seats.get(lead)).filter(|lead| lead.role.leads() && lead.exit.is_none());
        match lead.filter(|_| wave.charter.rules.on_fail == OnFail::Orchestrator) {
            Some(lead) => _ = self.queue_turn(lead.id, brief::failure_for_lead(task, cause, detail)),
            None => self.tell_builder(id, brief::failure(task, cause, detail)),
        }
        if self.tasks[id].stage != Stage::Blocked {
            self.set_stage(id, Stage::Building, Some(cause.into()));
        }
    }

    /// A builder that has exited is brought back for it.
    fn tell_builder(&mut self, id: TaskId, news: String) {
        let task = &self.tasks[id];
        let Some(builder) = task.lane.builder.and_then(|builder| self.any_seat(builder)) else {
            return self.seat_builder(id, Some(&news));
        };
        if builder.exit.is_none() {
            self.queue_turn(builder.id, news);
            return;
        }
        let remembers = builder.conversation.is_some();
        let prompt = if remembers { news } else { format!("{}\n\n{news}", brief::builder(task, self.charter(task))) };
        if let Err(error) = self.resume(builder.id, Some(prompt)) {
            self.block(id, error.message);
        }
    }

    /// Gives a blocked lane another go from where it stopped.
    pub fn retry(&mut self, id: TaskId, advice: Option<&str>) -> Result<()> {
        let task = &self.tasks[id];
        if task.stage != Stage::Blocked {
            return Err(ErrorKind::Refused.because(format!("{} is {}, not blocked", task.name, task.stage)));
        }
        let is_unjudged = !matches!(task.checks(), Some(Checks::Failed { .. }))
            && matches!(task.verdict(), None | Some(Verdict::NotVerified));
        match (&task.lane.base, task.lane.handed_in.clone()) {
            (None, _) => self.set_stage(id, Stage::Queued, None),
            (_, Some(last)) if is_unjudged => self.hand_in(id, last.commit, last.summary, last.diff)?,
            _ => {
                let news = brief::another_go(task, advice);
                self.set_stage(id, Stage::Building, None);
                self.tell_builder(id, news);
            }
        }
        Ok(())
    }

    pub(super) fn builder_returned(&mut self, seat: SeatId) {
        let Some(task) = self.seats.get(seat).and_then(|seat| self.tasks.get(seat.task?)) else { return };
        if task.stage == Stage::Blocked && task.lane.builder == Some(seat) {
            self.set_stage(task.id, Stage::Building, None);
        }
    }

    /// Notices a builder or verifier that has stopped short, and sends away a verifier whose work is over.
    pub(super) fn watch_lane(&mut self, id: SeatId) {
        let Some((seat, task)) = self.any_seat(id).and_then(|seat| Some((seat, &self.tasks[seat.task?]))) else {
            return;
        };
        let is_judging = task.stage == Stage::Verifying && task.lane.verifier == Some(id);
        match (seat.role, &seat.exit) {
            (Role::Builder, Some(exit)) if task.stage == Stage::Building && task.lane.builder == Some(id) => {
                self.block(task.id, format!("its builder ended before handing in ({exit})"));
            }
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

/// The task's name, short enough to take the suffixes of its seats' names.
fn stem(task: &Task) -> String {
    task.name.chars().take(LONGEST_NAME - 8).collect::<String>().trim_end_matches('.').to_owned()
}
