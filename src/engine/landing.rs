//! Changing a target: the result is made and checked in the lane's gate, and only then does the target move to it.

use super::Engine;
use super::lane::Job;
use crate::git::Merged;
use crate::model::*;

/// How often it starts over because someone else moved the target meanwhile.
const TRIES: usize = 5;

impl Engine {
    pub(super) async fn merge_lane(self, id: TaskId, commit: Commit) {
        let job = self.job(id).await;
        let Some(landing) = job.task.lane.landing.as_ref().filter(|landing| landing.commit == commit) else { return };
        let outcome = self.merge(&job, landing).await;
        self.change(|model| model.merge_ended(id, outcome));
    }

    async fn merge(&self, job: &Job, landing: &Landing) -> Result<MergeOutcome> {
        let (Task { id, name, contract, lane, .. }, git, source) = (&job.task, &job.git, &landing.commit);
        let (title, body) =
            (format!("{name}: {}", contract.title), if landing.forced { "Forced past the gate." } else { "" });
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
            let commit = match job.check_out(&tip).await?.merge(source, landing.method, &title, body).await? {
                Merged::As(commit) => commit,
                Merged::Conflict { files } => return Ok(MergeOutcome::Conflict { files }),
            };
            if !landing.forced
                && let Checks::Failed { command, output } = job.check().await?
            {
                return Ok(MergeOutcome::ChecksFailed { command, output });
            }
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
    async fn revert(&self) -> Result<Commit> {
        let (Task { name, contract, lane, stage, .. }, target) = (&self.task, &self.charter.target);
        let refused = |why: String| ErrorKind::Refused.because(format!("{name} was not reverted: {why}"));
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

    fn outrun(&self) -> Error {
        ErrorKind::Failed.because(format!("{} moved each time while the checks ran", self.charter.target))
    }
}
