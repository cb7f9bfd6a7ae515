//! Changing a target: the result is made and checked in the lane's gate, and only then does the target move to it.

use super::Engine;
use super::lane::Job;
use crate::git::{Merged, Wording};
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

    /// Notices what git alone knows of the workspace's cosigned lanes: a new commit, or a merge by hand.
    pub async fn review_cosigned(&self, workspace: WorkspaceId) {
        let is_local = |task: &&Task| task.stage == Stage::Cosigned && task.lane.proposal.is_none();
        let cosigned: Vec<_> = self.model().lanes(workspace).filter(is_local).cloned().collect();
        for task in cosigned {
            let (Charter { repo, target, .. }, Some(HandIn { commit, .. })) =
                (self.model().charter(&task).clone(), task.lane.handed_in)
            else {
                continue;
            };
            let git = self.git(workspace, &repo);
            let outcome = match async { git.contains(&git.tip(&target).await?, &commit).await }.await {
                Ok(true) => MergeOutcome::Landed(Landed { commit: commit.clone(), source: commit.clone(), onto: None }),
                _ if git.tip(&task.lane.branch).await.is_ok_and(|tip| tip != commit) => MergeOutcome::Outdated,
                _ => continue,
            };
            self.change(|model| model.overtaken(task.id, &commit, outcome));
        }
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
        let (Task { contract, lane, .. }, body) = (&self.task, if forced { "\n\nForced past the gate." } else { "" });
        // Hooks that lint messages let git's own wording of a merge through, and expect the builder's in other commits.
        let summary =
            lane.handed_in.as_ref().filter(|handed_in| handed_in.commit == *source).map(|handed_in| &handed_in.summary);
        let merge = format!("Merge branch '{}': {}{body}", lane.branch, contract.title);
        let wording = Wording { merge, squash: format!("{}{body}", summary.unwrap_or(&contract.title)) };
        let commit = match self.check_out(tip).await?.merge(source, method, &wording).await? {
            Merged::As(commit) => commit,
            Merged::Conflict { files } => {
                // Its builder will need the target as it is now.
                if let Some(far) = self.far()? {
                    far.send(tip).await?;
                }
                return Ok(Err(MergeOutcome::Conflict { files }));
            }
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
