//! Changing a target: the result is made and checked in the lane's gate, and only then does the target move to it.

use super::Engine;
use super::lane::Job;
use crate::git::Merged;
use crate::model::*;

/// How often it starts over because someone else moved the target meanwhile.
pub(super) const TRIES: usize = 5;

impl Engine {
    pub(super) async fn merge_lane(self, id: TaskId, commit: Commit) {
        let job = self.job(id).await;
        let Some(landing) = job.task.lane.landing.as_ref().filter(|landing| landing.commit == commit) else { return };
        let outcome = match job.charter.github() {
            Some(_) => self.merge_pull(&job, landing).await,
            None => self.merge(&job, landing).await,
        };
        self.change(|model| model.merge_ended(id, outcome));
    }

    async fn merge(&self, job: &Job, landing: &Landing) -> Result<MergeOutcome> {
        let (Task { id, lane, .. }, git, source) = (&job.task, &job.git, &landing.commit);
        for _ in 0..TRIES {
            let tip = git.tip(&job.charter.target).await?;
            let by_hand = Landed { commit: source.clone(), source: source.clone(), onto: None };
            for landed in landing.result.iter().chain([&by_hand]) {
                if git.contains(&tip, &landed.commit).await? {
                    return Ok(MergeOutcome::Landed(landed.clone()));
                }
            }
            if git.tip(&lane.branch).await? != *source {
                return Ok(MergeOutcome::Outdated);
            }
            let commit = match job.try_merge(&tip, source, landing.method, landing.forced).await? {
                Ok(commit) => commit,
                Err(failure) => return Ok(failure),
            };
            let landed = Landed { commit, source: source.clone(), onto: Some(tip.clone()) };
            self.change(|model| model.about_to_land(*id, landed.clone()));
            self.saved().await;
            if job.advance(&tip, &landed.commit).await? {
                return Ok(MergeOutcome::Landed(landed));
            }
        }
        Err(job.outrun())
    }

    /// Returns the commit that undoes the lane.
    pub async fn revert_lane(self, id: TaskId) -> Result<Commit> {
        let job = self.job(id).await;
        let reverted = job.revert().await;
        reverted.iter().for_each(|commit| self.change(|model| model.reverted(id, commit)));
        if job.task.archived {
            job.git.remove_worktree(&job.task.lane.gate).await?;
        }
        reverted
    }
}

impl Job {
    /// Makes the merged result in the gate, and checks it unless it is forced.
    pub async fn try_merge(
        &self,
        tip: &Commit,
        source: &Commit,
        method: Method,
        forced: bool,
    ) -> Result<Result<Commit, MergeOutcome>> {
        let title = format!("{}: {}", self.task.name, self.task.contract.title);
        let body = if forced { "Forced past the gate." } else { "" };
        let commit = match self.check_out(tip).await?.merge(source, method, &title, body).await? {
            Merged::As(commit) => commit,
            Merged::Conflict { files } => return Ok(Err(MergeOutcome::Conflict { files })),
        };
        if !forced && let Checks::Failed { command, output } = self.check().await? {
            return Ok(Err(MergeOutcome::ChecksFailed { command, output }));
        }
        Ok(Ok(commit))
    }

    async fn revert(&self) -> Result<Commit> {
        let (Task { name, contract, lane, stage, .. }, target) = (&self.task, &self.charter.target);
        let refused = |why: String| ErrorKind::Refused.because(format!("{name} was not reverted: {why}"));
        if let Some(url) = lane.proposal.as_ref().and_then(|proposal| proposal.url.as_ref()) {
            return Err(refused("it has a pull request".into()).hint(format!("use Revert at {url}")));
        }
        let (Some(Landed { commit: landed, onto: Some(onto), .. }), Stage::Merged) = (&lane.landed, stage) else {
            return Err(refused("seatmux did not merge it".into()).hint("use `git revert`"));
        };
        for _ in 0..TRIES {
            let tip = self.git.tip(target).await?;
            let message = format!("Revert {name}: {}\n\nIt landed as {}.", contract.title, landed.0);
            let commit = match self.check_out(&tip).await?.revert(onto, landed, &message).await? {
                Merged::As(commit) => commit,
                Merged::Conflict { files } => {
                    return Err(refused(format!("later commits changed {}", brief::some_files(&files))));
                }
            };
            if let Checks::Failed { command, .. } = self.check().await? {
                return Err(
                    refused(format!("`{command}` fails without it")).hint(format!("see `seatmux task log {name}`"))
                );
            }
            if self.advance(&tip, &commit).await? {
                return Ok(commit);
            }
        }
        Err(self.outrun())
    }

    async fn advance(&self, from: &Commit, to: &Commit) -> Result<bool> {
        let target = &self.charter.target;
        self.git
            .advance(target, from, to)
            .await
            .map_err(|why| ErrorKind::Refused.because(format!("{target} would not take it: {why}")))
    }

    pub fn outrun(&self) -> Error {
        ErrorKind::Failed.because(format!("{} moved each time while the checks ran", self.charter.target))
    }
}
