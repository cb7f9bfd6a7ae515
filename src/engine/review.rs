//! Following a lane's pull request, and merging it: visit after visit, with the waits between them.

use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::Engine;
use super::landing::TRIES;
use super::lane::Job;
use super::pull::{Halt, Visit, must_merge, refused};
use crate::model::*;

/// A cosigned lane may wait for days, and an outage may last for hours. Each is looked at this much less often.
const SLOWEST: u32 = 4;

#[derive(Default)]
struct Pace {
    waited: Duration,
    setbacks: u32,
}

struct Wait {
    note: String,
    pause: Duration,
}

impl Pace {
    fn after(&mut self, halt: Halt, rules: &GitHubRules) -> ControlFlow<Result<MergeOutcome>, Wait> {
        match halt {
            Halt::Waits(what) => {
                *self = Self { waited: self.waited + rules.poll(), setbacks: 0 };
                Continue(Wait { note: format!("waits for {what}"), pause: rules.poll() })
            }
            Halt::Setback(Setback::Passing { why, pause }) => Continue(self.back_off(&why, pause, rules)),
            Halt::Setback(Setback::Lasting(error)) => Break(Err(error)),
            Halt::Ends(outcome) => Break(Ok(outcome)),
        }
    }

    fn back_off(&mut self, why: &str, asked: Duration, rules: &GitHubRules) -> Wait {
        self.setbacks = SLOWEST.min(self.setbacks + 1);
        Wait { note: format!("will try again: {why}"), pause: asked.max(rules.poll() * self.setbacks) }
    }
}

/// How far one merge has come.
#[derive(Default)]
struct Progress {
    /// The target's tips on which the merged result passed the checks.
    tried_on: Vec<Commit>,
    /// GitHub's answer to the request to merge.
    answer: Option<Result<()>>,
}

impl Engine {
    async fn sit_out(&self, id: TaskId, stage: Stage, Wait { note, pause }: Wait) {
        self.change(|model| model.note_wait(id, stage, Some(note)));
        tokio::time::sleep(pause).await;
    }

    /// Fetches the remote's target, for a lane to start from.
    pub(super) async fn fetch_mainline(&self, job: &Job) -> Result<()> {
        let Some(rules) = job.charter.github() else { return Ok(()) };
        let (mut pace, Task { id, stage, .. }) = (Pace::default(), &job.task);
        while let Err(setback) = job.git.fetch(&rules.remote, &job.charter.target).await {
            let is_wanted = self.model().tasks[*id].is_with_builder();
            let (Setback::Passing { why, pause }, true) = (&setback, is_wanted) else { return Err(setback.into()) };
            self.sit_out(*id, *stage, pace.back_off(why, *pause, rules)).await;
        }
        self.change(|model| model.note_wait(*id, *stage, None));
        Ok(())
    }

    /// Runs until the lane's stage changes. Between visits, other jobs may have the lane.
    pub(super) async fn follow_pull(self, id: TaskId, ticket: u32) {
        let mut pace = Pace::default();
        let outcome = loop {
            let job = self.job(id).await;
            let (stage, rules) = (job.task.stage, &job.charter.rules.github);
            let is_current = self.model().is_following(id, ticket);
            let Some(HandIn { commit, .. }) = job.task.lane.handed_in.as_ref().filter(|_| is_current) else { return };
            let visit = async { Visit::begin(&self, &job, commit, &mut pace.waited).await?.follow().await };
            let mut wait = match visit.await.map_err(|halt| pace.after(halt, rules)) {
                Ok(Some(outcome)) => break Ok(outcome),
                Err(Break(ending)) if matches!(stage, Stage::Reviewing | Stage::Cosigned) => {
                    break ending.map(ReviewOutcome::Ended);
                }
                // Only notices were owed. Any that is left is tried again at the next stage.
                Ok(None) | Err(Break(_)) => return,
                Err(Continue(wait)) => wait,
            };
            if stage == Stage::Cosigned {
                wait.pause = wait.pause.max(rules.poll() * SLOWEST);
            }
            drop(job);
            self.sit_out(id, stage, wait).await;
        };
        self.change(|model| model.followed(id, ticket, outcome));
    }

    pub(super) async fn merge_pull(&self, job: &Job, landing: &Landing) -> Result<MergeOutcome> {
        let (id, rules) = (job.task.id, &job.charter.rules.github);
        let (mut pace, mut progress) = (Pace { waited: rules.settle(), setbacks: 0 }, Progress::default());
        self.change(|model| model.begin_pull_merge(id, landing));
        loop {
            let visit = async {
                Visit::begin(self, job, &landing.commit, &mut pace.waited).await?.merge(landing, &mut progress).await
            };
            let Err(halt) = visit.await;
            match pace.after(halt, rules) {
                Continue(wait) => self.sit_out(id, Stage::Merging, wait).await,
                Break(outcome) => return outcome,
            }
        }
    }
}

impl Visit<'_> {
    async fn follow(mut self) -> Result<Option<ReviewOutcome>, Halt> {
        self.post_notices().await?;
        match (self.job.task.stage, self.proposal()) {
            (Stage::Reviewing, _) => {
                let (pull, readiness) = self.publish().await?;
                // GitHub starts no workflow on a pull request that conflicts.
                if readiness == Readiness::Conflicts {
                    self.try_merge(&self.fetch_mainline().await?, Method::Merge, true).await?;
                }
                self.pass_review(pull.number).await.map(|()| Some(ReviewOutcome::Passed))
            }
            (Stage::Cosigned, Proposal { number: Some(number), held, .. }) => {
                match self.readiness(&self.github.read(number).await?).await? {
                    Readiness::Held(_) | Readiness::Unknown => {}
                    _ if held.is_some() => return Ok(Some(ReviewOutcome::Released)),
                    _ => {}
                }
                Err(Halt::Waits("its merge".into()))
            }
            _ => Ok(None),
        }
    }

    async fn fetch_mainline(&self) -> Attempt<Commit> {
        self.job.git.fetch(&self.rules.remote, &self.job.charter.target).await
    }

    async fn try_merge(&self, tip: &Commit, method: Method, skips_checks: bool) -> Result<(), Halt> {
        self.job.try_merge(tip, self.commit, method, skips_checks).await?.map(drop).map_err(Halt::Ends)
    }

    /// Only reading the pull request ends this well, whatever the request to merge answered.
    async fn merge(mut self, landing: &Landing, progress: &mut Progress) -> Result<Infallible, Halt> {
        loop {
            let (pull, readiness) = self.publish().await?;
            let number = pull.number;
            if readiness == Readiness::Queued {
                progress.answer = Some(Ok(()));
                return Err(Halt::Waits(format!("#{number} to pass the merge queue")));
            }
            match progress.answer.clone() {
                Some(Err(refusal)) => return Err(refusal.into()),
                Some(Ok(())) if pull.has_queue => {
                    return Err(refused(format!("#{number} left the merge queue unmerged")));
                }
                Some(Ok(())) => return Err(self.waits(format!("#{number} to show as merged"))),
                None => self.clear_for_merge(number, readiness, landing).await?,
            }
            let tip = self.fetch_mainline().await?;
            // The checks take long, so all of the above is looked at again after them.
            if progress.tried_on.last() != Some(&tip) {
                if progress.tried_on.len() == TRIES {
                    return Err(self.job.outrun().into());
                }
                self.engine.change(|model| model.note_wait(self.job.task.id, Stage::Merging, None));
                self.try_merge(&tip, landing.method, landing.forced).await?;
                progress.tried_on.push(tip);
                continue;
            }
            progress.answer = match self.github.merge(&pull, landing.method).await {
                Ok(()) => Some(Ok(())),
                Err(Setback::Lasting(refusal)) => Some(Err(refusal)),
                Err(passing) => return Err(passing.into()),
            };
        }
    }

    async fn clear_for_merge(&mut self, number: u32, readiness: Readiness, landing: &Landing) -> Result<(), Halt> {
        if self.job.git.tip(&self.job.task.lane.branch).await? != *self.commit {
            return Err(Halt::Ends(MergeOutcome::Outdated));
        }
        self.post_notices().await?;
        if !landing.forced {
            self.pass_review(number).await?;
        }
        match readiness {
            // Trying the merge here names the files that conflict.
            Readiness::Ready | Readiness::Conflicts | Readiness::Queued => Ok(()),
            Readiness::Unknown => Err(self.waits(format!("GitHub to say whether #{number} can merge"))),
            Readiness::Behind => {
                self.fetch_mainline().await?;
                Err(must_merge("GitHub merges only a branch that is up to date", &self.job.charter.mainline()))
            }
            Readiness::Held(why) if landing.forced => Err(refused(format!("#{number} {why}"))),
            Readiness::Held(why) => {
                self.remember(|proposal| proposal.held = Some(landing.method)).await;
                Err(refused(format!("#{number} {why}, and will merge once GitHub allows it")))
            }
        }
    }
}
