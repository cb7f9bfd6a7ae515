//! A lane's builder: seating it, sending work back to it, and noticing when it has gone.

use super::*;

impl Task {
    /// Its name, short enough to take the suffixes of its seats' names.
    pub(super) fn seat_stem(&self) -> String {
        self.name.chars().take(LONGEST_NAME - 8).collect::<String>().trim_end_matches('.').to_owned()
    }
}

impl Model {
    /// The lane's worktree is ready at this commit, or could not be made. Its contract is frozen now, as `latest`.
    pub fn prepared(&mut self, id: TaskId, base: Result<Commit>, latest: Option<Contract>) {
        let Some(task) = self.tasks.edit(id).filter(|task| task.is_with_builder() && task.lane.builder.is_none())
        else {
            return;
        };
        if let Some(Contract { text, criteria, .. }) = latest {
            (task.contract.text, task.contract.criteria) = (text, criteria);
        }
        match base {
            Ok(base) => {
                task.lane.base = Some(base);
                self.seat_builder(id, "");
            }
            Err(error) => self.block(id, error.message),
        }
    }

    /// The lane that a builder, verifier or advisor works for.
    pub fn lane_of(&self, seat: &Seat) -> Option<&Task> {
        self.tasks.get(seat.task?).filter(|task| task.has_lane() && !seat.role.leads())
    }

    /// All that a builder who knows nothing yet must be told.
    pub(super) fn opening(&self, task: &Task, news: &str) -> String {
        let is_earlier =
            |other: &&Task| other.workspace == task.workspace && task.contract.after.contains(other.planned_name());
        let reports = self.tasks.iter().filter(is_earlier).filter_map(brief::report);
        brief::paragraphs(std::iter::once(brief::builder(task, self.charter(task))).chain(reports).chain([news.into()]))
    }

    pub(super) fn seat_builder(&mut self, id: TaskId, news: &str) {
        let task = &self.tasks[id];
        let (name, lane) = (self.free_seat_name(task.workspace, &task.seat_stem()), &task.lane);
        let builder = NewSeat {
            parent: self.waves[task.wave].lead.filter(|&lead| self.seats.get(lead).is_some()),
            task: Some(id),
            prompt: Some(self.opening(task, news)),
            ..NewSeat::hired(lane.builder_agent.clone(), Role::Builder, name, task.workspace, lane.worktree.clone())
        };
        match self.add_seat(builder) {
            Ok(seat) => self.tasks.update(id, |task| task.lane.builder = Some(seat)),
            Err(error) => self.block(id, error.message),
        }
    }

    /// A failure goes to the same builder, whose cache is warm, until the rounds run out.
    pub(super) fn send_back(&mut self, id: TaskId, cause: &str, detail: &str) {
        let task = &self.tasks[id];
        let (wave, round) = (&self.waves[task.wave], task.lane.round);
        if task.contract.route == Route::Verify {
            return self.set_stage(id, Stage::Reported, Some(cause.into()));
        }
        if round >= wave.charter.rules.max_rounds {
            return self.block(id, format!("{cause} in round {round}, the last: {}", headline(detail, 200)));
        }
        // No agent is put to work in someone's own checkout unasked.
        if task.lane.is_borrowed && task.lane.builder.is_none() {
            return self.block(id, format!("{cause}: {}", headline(detail, 200)));
        }
        let is_there = |lead: &&Seat| lead.role.leads() && lead.exit.is_none() && task.lane.builder.is_some();
        let lead = wave.lead.and_then(|lead| self.seats.get(lead)).filter(is_there);
        match lead.filter(|_| wave.charter.rules.on_fail == OnFail::Orchestrator) {
            Some(lead) => _ = self.queue_turn(lead.id, brief::failure_for_lead(task, cause, detail)),
            None => self.tell_builder(id, brief::failure(task, cause, detail)),
        }
        if self.tasks[id].stage != Stage::Blocked {
            self.set_stage(id, Stage::Building, Some(cause.into()));
        }
    }

    /// A builder that has exited is brought back for it.
    pub(super) fn tell_builder(&mut self, id: TaskId, news: String) {
        let task = &self.tasks[id];
        // One that was typed into a shell, and has left it, is a builder no more.
        let builder =
            task.lane.builder.and_then(|builder| self.any_seat(builder)).filter(|builder| builder.agent.is_some());
        let Some(builder) = builder else { return self.seat_builder(id, &news) };
        if builder.exit.is_none() {
            self.queue_turn(builder.id, news);
            return;
        }
        let prompt = if builder.conversation.is_some() { news } else { self.opening(task, &news) };
        if let Err(error) = self.resume(builder.id, Some(prompt)) {
            self.block(id, error.message);
        }
    }

    pub(super) fn builder_returned(&mut self, seat: SeatId) {
        let Some(task) = self.seats.get(seat).and_then(|seat| self.tasks.get(seat.task?)) else { return };
        if matches!(task.stage, Stage::Blocked | Stage::Paused) && task.lane.builder == Some(seat) {
            _ = self.retry(task.id, None);
        }
    }

    pub(super) fn watch_builder(&mut self, id: TaskId, builder: SeatId) {
        let (task, Some(seat)) = (&self.tasks[id], self.any_seat(builder)) else { return };
        let has_crashed = |exit: &Exit| !exit.is_success() && !matches!(exit, Exit::Lost(_));
        match &seat.exit {
            Some(exit) if task.is_with_builder() && has_crashed(exit) && !task.lane.was_revived => {
                let news = format!(
                    "Your process ended ({exit}) before you handed in. Your work so far is in the worktree. Go on."
                );
                self.tasks.update(id, |task| task.lane.was_revived = true);
                self.tell_builder(id, news);
            }
            Some(exit) if task.is_with_builder() => {
                self.block(id, format!("its builder ended before handing in ({exit})"))
            }
            _ if task.has_ended()
                && self.charter(task).is_whole_plan
                && seat.is_done()
                && self.seats.get(builder).is_some() =>
            {
                self.close(builder, Ending::Everything);
            }
            _ if task.has_ended() && self.seats.get(builder).is_none() => self.tasks.unsettle(id),
            _ => {}
        }
    }

    pub fn hand_in_report(&mut self, id: TaskId, report: String) -> Result<()> {
        self.check_may_hand_in(id)?;
        check_message(&report)?;
        self.set_stage(id, Stage::Reported, None);
        self.record_task(id, "report", &report);
        self.tasks.update(id, |task| task.lane.report = Some(report));
        Ok(())
    }

    pub fn hand_in_spec(&mut self, id: TaskId) -> Result<()> {
        self.check_may_hand_in(id)?;
        let Some(task) = self.tasks.edit(id).filter(|task| task.lane.spec == Spec::Unwritten) else {
            return Err(ErrorKind::Refused
                .because("the spec is in its audit")
                .hint("answer the findings, and end your turn"));
        };
        task.lane.spec = Spec::InAudit;
        self.set_stage(id, Stage::Planning, Some("its spec is in audit".into()));
        self.effects.push(Effect::Audit(id));
        Ok(())
    }

    /// The audit of the lane's spec has ended, with these findings still open, or has failed.
    pub fn audited(&mut self, id: TaskId, open: Result<Vec<String>>) {
        let Some(task) = self.tasks.edit(id).filter(|task| task.lane.spec == Spec::InAudit) else { return };
        let is_current = task.stage == Stage::Planning;
        task.lane.spec = if is_current && open.is_ok() { Spec::Audited } else { Spec::Unwritten };
        match open {
            _ if !is_current => {}
            Ok(open) => {
                let news = brief::after_audit(task, &open);
                self.set_stage(id, Stage::Building, None);
                self.tell_builder(id, news);
            }
            Err(error) => self.block(id, format!("its audit failed: {error}")),
        }
    }

    /// These two lanes have changed the same files. Each is told once.
    pub fn lanes_overlap(&mut self, pair: [TaskId; 2], files: &[String]) {
        for [id, other] in [pair, [pair[1], pair[0]]] {
            let news = brief::overlap(&self.tasks[other], files);
            let Some(task) = self.tasks.edit(id).filter(|task| !task.lane.overlaps.contains(&other)) else { continue };
            task.lane.overlaps.push(other);
            let builder = task
                .lane
                .builder
                .filter(|&seat| self.seats.get(seat).is_some_and(|seat| seat.exit.is_none() && seat.agent.is_some()));
            self.record_task(id, "overlaps", &news);
            builder.map(|builder| self.queue_turn(builder, news));
        }
    }
}
