//! Merging: who may ask for it, that it happens one lane at a time, and what each outcome means for the lane.

use serde::{Deserialize, Serialize};

use super::*;

/// A merge that was asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub commit: Commit,
    pub method: Method,
    /// A person set the verdict and the checks aside.
    pub forced: bool,
    pub begun: bool,
    /// The stage to go back to if the target will not take it.
    pub from: Stage,
    /// Stored before the target moves, so that after a crash it can be looked for there.
    pub result: Option<Landed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Landed {
    /// The commit that it landed as.
    pub commit: Commit,
    /// The lane's own commit.
    pub source: Commit,
    /// The target just before. `None` if someone else merged it.
    pub onto: Option<Commit>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum MergeOutcome {
    Landed(Landed),
    /// The lane's branch no longer ends at the commit.
    Outdated,
    Objected(Objection),
    Conflict {
        files: Vec<String>,
    },
    ChecksFailed {
        command: String,
        output: String,
    },
}

impl Model {
    pub(super) fn cosigned(&mut self, id: TaskId) {
        self.tasks.update(id, |task| task.lane.ready = Some(self.now));
        if self.tasks[id].contract.route == Route::Verify {
            return self.set_stage(id, Stage::Reported, None);
        }
        self.set_stage(id, Stage::Cosigned, None);
        let task = &self.tasks[id];
        // Among copies, someone must pick.
        if self.charter(task).rules.merge == Merger::Auto
            && self.why_only_a_person(task).is_none()
            && task.lane.copy_of.is_none()
        {
            self.land_cosigned(id, None);
        }
    }

    pub(super) fn why_only_a_person(&self, task: &Task) -> Option<&'static str> {
        match task.checks() {
            _ if self.charter(task).rules.merge == Merger::Person => Some("in this project a person merges"),
            Some(Checks::Absent) => Some("the project has no checks, so a person merges"),
            _ if task.has_one_vendor() => Some("builder and verifier are of one vendor, so a person merges"),
            _ => None,
        }
    }

    /// Its orchestrator may merge it, and is at work, so the person need not be asked.
    pub(super) fn lead_will_merge(&self, task: &Task) -> bool {
        let lead = || self.seats.get(self.waves[task.wave].lead?);
        task.stage == Stage::Cosigned
            && task.note.is_none()
            && self.why_only_a_person(task).is_none()
            && lead().is_some_and(|lead| lead.role.leads() && lead.status() == Status::Working)
    }

    pub fn merge(&mut self, id: TaskId, actor: Actor, method: Option<Method>) -> Result<()> {
        self.check_no_copy_is_merging(id)?;
        let task = &self.tasks[id];
        let name = &task.name;
        match (task.stage, self.why_only_a_person(task)) {
            (Stage::Merging, _) => Ok(()),
            (Stage::Cosigned, Some(why)) if actor != Actor::Person => {
                Err(ErrorKind::Refused.because(why).hint(format!("{name} is in their inbox")))
            }
            (Stage::Cosigned, _) => {
                self.land_cosigned(id, method);
                Ok(())
            }
            (Stage::Merged, _) => Err(ErrorKind::Refused.because(format!("{name} is merged already"))),
            (stage, _) => {
                let error = ErrorKind::Refused.because(format!("{name} is {stage}, and only a cosigned commit merges"));
                let first = if task.column() == Column::Blocked {
                    format!("run `seatmux task retry {name}`")
                } else {
                    "wait for its verdict".into()
                };
                Err(error.hint(format!("{first}, or as a person run `seatmux merge {name} --force`")))
            }
        }
    }

    fn check_no_copy_is_merging(&self, id: TaskId) -> Result<()> {
        match self.tasks.iter().find(|other| other.stage == Stage::Merging && other.is_copy_with(&self.tasks[id])) {
            Some(other) => Err(ErrorKind::Refused.because(format!("{} was picked, and is merging", other.name))),
            None => Ok(()),
        }
    }

    fn land_cosigned(&mut self, id: TaskId, method: Option<Method>) {
        if let Some(handed_in) = &self.tasks[id].lane.handed_in {
            self.land(id, handed_in.commit.clone(), method, false);
        }
    }

    pub fn force_merge(&mut self, id: TaskId, commit: Commit, method: Option<Method>) -> Result<()> {
        self.check_may_hand_in(id)?;
        self.check_no_copy_is_merging(id)?;
        self.record_task(id, "forced", commit.short());
        self.land(id, commit, method, true);
        // The merge needs the checkout that it sits in.
        self.tasks[id].lane.verifier.into_iter().for_each(|verifier| self.close(verifier, Ending::Everything));
        Ok(())
    }

    fn land(&mut self, id: TaskId, commit: Commit, method: Option<Method>, forced: bool) {
        let method = method.unwrap_or(self.charter(&self.tasks[id]).rules.method);
        let Some(task) = self.tasks.edit(id) else { return };
        task.lane.landing = Some(Landing { commit, method, forced, begun: false, from: task.stage, result: None });
        self.set_stage(id, Stage::Merging, None);
    }

    /// Begins the oldest waiting merge in each repo that has none under way.
    pub(super) fn start_merges(&mut self) {
        let merging = self.tasks.in_play().filter(|task| task.stage == Stage::Merging);
        let (begun, waiting): (Vec<_>, Vec<_>) =
            merging.partition(|task| task.lane.landing.as_ref().is_some_and(|l| l.begun));
        let mut busy: std::collections::HashSet<_> = begun.iter().map(|task| &self.charter(task).repo).collect();
        let next: Vec<_> =
            waiting.iter().filter(|task| busy.insert(&self.charter(task).repo)).map(|task| task.id).collect();
        for task in next {
            if let Some(landing) = self.tasks.edit(task).and_then(|task| task.lane.landing.as_mut()) {
                landing.begun = true;
                self.effects.push(Effect::Merge { task, commit: landing.commit.clone() });
            }
        }
    }

    pub fn about_to_land(&mut self, id: TaskId, result: Landed) {
        if let Some(landing) = self.tasks.edit(id).and_then(|task| task.lane.landing.as_mut()) {
            landing.result = Some(result);
        }
    }

    /// Something has happened to a cosigned commit outside seatmux. A builder still at work will hand in by itself.
    pub fn overtaken(&mut self, id: TaskId, commit: &Commit, outcome: MergeOutcome) {
        let task = &self.tasks[id];
        let is_at_work =
            task.lane.builder.and_then(|builder| self.seats.get(builder)).is_some_and(|builder| !builder.is_done());
        if task.is_at(Stage::Cosigned, commit) && !(outcome == MergeOutcome::Outdated && is_at_work) {
            self.conclude(id, outcome, Some("by hand"));
        }
    }

    /// Its plan counts it as not done again.
    pub fn reverted(&mut self, id: TaskId, commit: &Commit) {
        self.set_stage(id, Stage::Cancelled, Some(format!("reverted by {}", commit.short())));
    }

    pub fn merge_ended(&mut self, id: TaskId, outcome: Result<MergeOutcome>) {
        let Some(task) = self.tasks.edit(id).filter(|task| task.stage == Stage::Merging) else { return };
        let Some(Landing { from, forced, .. }) = task.lane.landing.take() else { return };
        match outcome {
            Ok(outcome) => self.conclude(id, outcome, forced.then_some("forced")),
            Err(error) if matches!(from, Stage::Cosigned | Stage::Building) => {
                self.set_stage(id, from, Some(error.message))
            }
            Err(error) => self.block(id, error.message),
        }
    }

    /// `how` it was merged, if not in the usual way.
    pub(super) fn conclude(&mut self, id: TaskId, outcome: MergeOutcome, how: Option<&str>) {
        let Some(task) = self.tasks.edit(id) else { return };
        let target = self.waves[task.wave].charter.mainline();
        match outcome {
            MergeOutcome::Landed(landed) => {
                let entry = format!("{} in {target}", landed.commit.0);
                task.lane.landed = Some(landed);
                let lag = task.lane.proposal.as_mut().and_then(|proposal| proposal.lag.take());
                let note = how.map(String::from).into_iter().chain(lag).reduce(|how, lag| format!("{how}; {lag}"));
                self.record_task(id, "landed", entry);
                self.set_stage(id, Stage::Merged, note);
                for other in self.tasks.ids(|other| other.is_copy_with(&self.tasks[id])) {
                    _ = self.cancel(other);
                }
            }
            MergeOutcome::Outdated => {
                task.lane.handed_in = None;
                self.send_back(id, "a new commit voided the verdict", "Hand in the branch as it is now.");
            }
            MergeOutcome::Conflict { files } => {
                let detail = format!("Merge {target} into your branch, and resolve:\n{}", files.join("\n"));
                self.void_verdict(id, &format!("it conflicts with {target}"), &detail);
            }
            MergeOutcome::ChecksFailed { command, output } => {
                let detail = format!("Merge {target} into your branch to see it.\n\n{output}");
                self.void_verdict(id, &format!("`{command}` fails once it is merged with {target}"), &detail);
            }
            MergeOutcome::Objected(objection) => self.objected(id, objection),
        }
    }

    fn void_verdict(&mut self, id: TaskId, cause: &str, detail: &str) {
        if let Some(handed_in) = self.hand_in_mut(id) {
            handed_in.checks = Some(Checks::Failed { command: "merge".into(), output: cause.into() });
            handed_in.ruling = None;
        }
        self.send_back(id, cause, detail);
    }
}
