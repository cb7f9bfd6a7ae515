//! Steering a lane by hand in mid-wave: pausing, retrying, reassigning, cancelling, and adopting work begun elsewhere.

use super::*;

impl Model {
    fn check_can_be(&self, id: TaskId, steered: &str) -> Result<()> {
        let task = &self.tasks[id];
        if task.has_ended() || task.stage == Stage::Merging {
            return Err(ErrorKind::Refused.because(format!("{} is {}, and cannot be {steered}", task.name, task.stage)));
        }
        Ok(())
    }

    /// Its branch and worktree stay until `wave finish`.
    pub fn cancel(&mut self, id: TaskId) -> Result<()> {
        self.check_can_be(id, "cancelled")?;
        self.set_stage(id, Stage::Cancelled, None);
        self.tasks.update(id, |task| task.archived = !task.has_lane());
        self.dismiss_seats(id);
        Ok(())
    }

    /// Stops its seats, which keep their conversations, and frees its slot.
    pub fn pause(&mut self, id: TaskId) -> Result<()> {
        self.check_can_be(id, "paused")?;
        self.set_stage(id, Stage::Paused, None);
        self.dismiss_seats(id);
        Ok(())
    }

    /// A seat that was adopted from someone's own shell or folder is theirs to close.
    pub fn dismiss_seats(&mut self, id: TaskId) {
        let task = &self.tasks[id];
        let adopted = task.lane.builder.zip(task.lane.borrowed_role).filter(|_| task.has_ended());
        if let Some((seat, role)) = adopted.and_then(|(seat, role)| Some((self.seats.edit(seat)?, role))) {
            (seat.task, seat.role) = (None, if seat.agent.is_some() { role } else { Role::Shell });
        }
        let is_ours = |seat: &Seat| {
            seat.task == Some(id)
                && !(task.lane.is_borrowed && seat.started < task.lane.began || seat.program == Program::Shell)
        };
        for seat in self.seats.ids(is_ours) {
            self.close(seat, Ending::Everything);
        }
    }

    /// Lets a blocked or paused lane go on from where it stopped.
    pub fn retry(&mut self, id: TaskId, advice: Option<&str>) -> Result<()> {
        let task = &self.tasks[id];
        if !matches!(task.stage, Stage::Blocked | Stage::Paused) {
            let error = ErrorKind::Refused.because(format!("{} is {}, not blocked or paused", task.name, task.stage));
            return Err(error.hint("`task tell` sends its builder a message"));
        }
        let has_failed = matches!(task.checks(), Some(Checks::Failed { .. }));
        match (task.lane.handed_in.clone().filter(|_| advice.is_none() && !has_failed), task.verdict()) {
            _ if !task.has_lane() => self.shelve(id, task.card.plan, task.card.is_wanted),
            _ if task.lane.base.is_none() => self.set_stage(id, Stage::Queued, None),
            (Some(_), Some(Verdict::Cosigned)) => self.cosigned(id),
            (last, verdict) => {
                let is_unjudged = last.is_some() && matches!(verdict, None | Some(Verdict::NotVerified));
                let news = (!is_unjudged).then(|| brief::another_go(task, advice));
                self.tasks.update(id, |task| task.lane.on_resuming = news);
                self.set_stage(id, Stage::Queued, None);
            }
        }
        Ok(())
    }

    /// A retried lane has a slot and its paths again.
    pub(super) fn go_on(&mut self, id: TaskId) {
        let Some(Task { lane, .. }) = self.tasks.edit(id) else { return };
        match (lane.on_resuming.take(), lane.handed_in.clone()) {
            (None, Some(last)) => self.submit(id, last.commit, last.summary, last.diff),
            (news, _) => {
                self.back_to_work(id);
                self.tell_builder(id, news.unwrap_or_default());
            }
        }
    }

    fn back_to_work(&mut self, id: TaskId) {
        if let Some(task) = self.tasks.edit(id).filter(|task| task.lane.spec == Spec::InAudit) {
            task.lane.spec = Spec::Unwritten;
        }
        self.set_stage(id, self.tasks[id].work_stage(), None);
    }

    /// Another agent or model carries on in the same worktree, with a fresh count of rounds.
    pub fn reassign(&mut self, id: TaskId, builder: Hire, verifier: Hire, handoff: &str) -> Result<()> {
        if !self.tasks[id].has_lane() {
            return Err(ErrorKind::Refused.because("it has no lane yet").hint("use `seatmux task set --agent`"));
        }
        self.pause(id)?;
        self.record_task(id, "reassigned", &builder.name);
        let news = brief::paragraphs([brief::takeover(&self.tasks[id]), handoff.into()]);
        let Some(Task { lane, .. }) = self.tasks.edit(id) else { return Ok(()) };
        (lane.builder_agent, lane.verifier_agent, lane.builder, lane.handed_in) = (builder, verifier, None, None);
        (lane.round, lane.was_revived, lane.borrowed_role) = (0, false, None);
        lane.on_resuming = lane.base.is_some().then_some(news);
        self.set_stage(id, Stage::Queued, None);
        Ok(())
    }

    /// A word for the lane's builder, such as a comment on a line of its change.
    pub fn tell(&mut self, id: TaskId, text: String) -> Result<()> {
        self.check_can_be(id, "told anything")?;
        check_message(&text)?;
        match &self.tasks[id] {
            task if matches!(task.stage, Stage::Blocked | Stage::Paused) => return self.retry(id, Some(&text)),
            task if task.lane.base.is_none() => {
                return Err(ErrorKind::Refused.because(format!("{} has no builder yet", task.name)));
            }
            _ => self.tell_builder(id, text),
        }
        Ok(())
    }

    /// Opens a lane whose worktree is there already. With `work` it goes straight to the gate.
    pub fn adopt(
        &mut self,
        id: TaskId,
        base: Commit,
        builder: Option<SeatId>,
        work: Option<(Commit, DiffSize)>,
    ) -> Result<()> {
        self.open_lane(id);
        self.tasks.update(id, |task| (task.lane.base, task.lane.builder) = (Some(base), builder));
        if let Some(seat) = builder.and_then(|builder| self.seats.edit(builder)) {
            seat.task = Some(id);
            let role = std::mem::replace(&mut seat.role, Role::Builder);
            self.tasks.update(id, |task| task.lane.borrowed_role = Some(role));
        }
        match work {
            Some((commit, diff)) => self.hand_in(id, commit, self.tasks[id].contract.title.clone(), diff)?,
            None => self.tell_builder(id, brief::builder(&self.tasks[id], self.charter(&self.tasks[id]))),
        }
        Ok(())
    }
}
