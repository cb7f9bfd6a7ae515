//! A lane's work in git and in the project's commands. Each job first looks whether it has already happened.

use std::path::Path;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;

use super::{Engine, script};
use crate::git::{Git, Merged};
use crate::model::*;
use crate::wire::{self, Env};

/// How often a merge starts over because someone else moved the target meanwhile.
const MERGE_TRIES: usize = 5;

/// One job at a time has a lane's folders.
struct Job {
    task: Task,
    charter: Charter,
    git: Git,
    env: Env,
    _turn: OwnedMutexGuard<()>,
}

impl Engine {
    async fn job(&self, id: TaskId) -> Job {
        let lock = self.lanes.borrow_mut().entry(id).or_default().clone();
        let _turn = lock.lock_owned().await;
        let task = self.model().tasks[id].clone();
        let charter = self.model().charter(&task).clone();
        let mut env = Env::clone(&self.environment(task.workspace));
        env.insert(wire::TASK_VARIABLE.into(), task.name.clone());
        Job { git: self.git(task.workspace, &charter.repo), task, charter, env, _turn }
    }

    pub(super) async fn prepare_lane(self, id: TaskId) {
        let base = self.job(id).await.prepare().await;
        self.change(|model| model.prepared(id, base));
    }

    pub(super) async fn check_lane(self, id: TaskId, commit: Commit) {
        let job = self.job(id).await;
        let checks = match job.git.scratch_checkout(&job.task.lane.gate, &commit).await {
            Err(error) => Err(error),
            Ok(_) => tokio::select! {
                checks = job.check() => checks,
                () = self.until(|model| (!model.tasks[id].is_at(Stage::Checking, &commit)).then_some(())) => return,
            },
        };
        self.change(|model| model.checked(id, &commit, checks));
    }

    pub(super) async fn merge_lane(self, id: TaskId, commit: Commit) {
        let outcome = self.job(id).await.merge(&commit).await;
        self.change(|model| model.merge_ended(id, outcome));
    }

    /// Removes an ended lane's folders and branch. If that would lose work it keeps them, and says why.
    pub async fn prune_lane(&self, id: TaskId) -> Result<Option<String>> {
        self.job(id).await.prune().await
    }
}

impl Job {
    async fn prepare(&self) -> Result<Commit> {
        let lane = &self.task.lane;
        self.git.add_worktree(&lane.worktree, &lane.branch, &self.git.tip(&self.charter.target).await?).await?;
        let base = self.git.tip(&lane.branch).await?;
        let Some(setup) = &self.charter.rules.setup else { return Ok(base) };
        match self.run(setup, &lane.worktree).await? {
            None => Ok(base),
            Some(_) => Err(ErrorKind::Failed.because(format!("`{setup}` failed; see {}", self.log().display()))),
        }
    }

    /// Runs set-up and checks on whatever the gate has checked out.
    async fn check(&self) -> Result<Checks> {
        let Rules { setup, checks, .. } = &self.charter.rules;
        for command in setup.iter().chain(checks) {
            if let Some(output) = self.run(command, &self.task.lane.gate).await? {
                return Ok(Checks::Failed { command: command.clone(), output });
            }
        }
        Ok(if checks.is_empty() { Checks::Absent } else { Checks::Passed })
    }

    async fn run(&self, command: &str, folder: &Path) -> Result<Option<String>> {
        let limit = Duration::from_secs(60 * u64::from(self.charter.rules.check_minutes));
        script::run(command, folder, &self.env, limit, &self.log()).await
    }

    fn log(&self) -> std::path::PathBuf {
        self.task.lane.gate.with_added_extension("log")
    }

    async fn merge(&self, commit: &Commit) -> Result<MergeOutcome> {
        let (Task { name, contract, lane, .. }, target) = (&self.task, &self.charter.target);
        let is_forced = lane.landing.as_ref().is_some_and(|landing| landing.forced);
        let message =
            format!("Merge {name}: {}{}", contract.title, if is_forced { "\n\nForced past the gate." } else { "" });
        for _ in 0..MERGE_TRIES {
            let tip = self.git.tip(target).await?;
            if self.git.contains(&tip, commit).await? {
                return Ok(MergeOutcome::Landed(tip));
            }
            if self.git.tip(&lane.branch).await? != *commit {
                return Ok(MergeOutcome::Outdated);
            }
            let merged = match self.git.scratch_checkout(&lane.gate, &tip).await?.merge(commit, &message).await? {
                Merged::As(merged) => merged,
                Merged::Conflict { files } => return Ok(MergeOutcome::Conflict { files }),
            };
            if !is_forced && let Checks::Failed { command, output } = self.check().await? {
                return Ok(MergeOutcome::ChecksFailed { command, output });
            }
            let refused = |refusal: Error| ErrorKind::Refused.because(format!("{target} would not take it: {refusal}"));
            if self.git.advance(target, &tip, &merged).await.map_err(refused)? {
                return Ok(MergeOutcome::Landed(merged));
            }
        }
        Err(ErrorKind::Failed.because(format!("{target} moved each time while the checks ran")))
    }

    async fn prune(&self) -> Result<Option<String>> {
        let (lane, target) = (&self.task.lane, &self.charter.target);
        self.git.remove_worktree(&lane.gate).await?;
        _ = std::fs::remove_file(self.log());
        let Ok(tip) = self.git.tip(&lane.branch).await else { return Ok(None) };
        let mut heads = vec![tip.clone()];
        if lane.worktree.exists() {
            let worktree = self.git.at(&lane.worktree);
            if let [first, ..] = worktree.uncommitted().await?.as_slice() {
                return Ok(Some(format!("it has uncommitted files, such as {first}")));
            }
            heads.push(worktree.head().await?);
        }
        for head in heads {
            if !self.git.contains(&self.git.tip(target).await?, &head).await? {
                return Ok(Some(format!("it has commits that are not in {target}")));
            }
        }
        self.git.remove_worktree(&lane.worktree).await?;
        self.git.retire_branch(&lane.branch, &tip).await?;
        Ok(None)
    }
}
