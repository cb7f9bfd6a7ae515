//! A lane's work in git and in the project's commands. Each job first looks whether it has already happened.

use std::path::{Path, PathBuf};

use std::time::Duration;

use regex::regex;
use tokio::sync::OwnedMutexGuard;

use super::far_lane::FarLane;
use super::{Engine, script};
use crate::git::Git;
use crate::model::*;
use crate::plan::Plan;
use crate::wire::{self, Env};

/// A longer change is left for the verifier to read in its checkout.
const LONGEST_PATCH: usize = 32 << 10;

/// Tests, scripts, CI files, and the files that say how a project is built and tested.
fn is_delicate(file: &str) -> bool {
    let folders = regex!(r"(^|/)(tests?|__tests__|specs?|scripts?|\.github|\.ci|\.circleci|\.husky)/");
    let names = regex!(r"(^|[/._-])(tests?|spec|conftest)[._-][^/]*$|Tests?\.\w+$|\.(sh|snap)$");
    let builds = regex!(
        r"(^|/)(Makefile|justfile|package\.json|Cargo\.toml|pyproject\.toml|\.gitlab-ci\.yml|greptile\.json|project\.toml)$"
    );
    [folders, names, builds].iter().any(|pattern| pattern.is_match(file)) && !file.starts_with(".seatmux/specs/")
}

/// One job at a time has a lane's folders.
pub(super) struct Job {
    pub task: Task,
    pub charter: Charter,
    pub git: Git,
    env: std::rc::Rc<Env>,
    /// An error if its host has left the config.
    far: Result<Option<FarLane>>,
    socket: String,
    _turn: OwnedMutexGuard<()>,
}

/// What a program in one of the lane's two checkouts is told.
pub(super) fn variables(task: &Task, checkout: &Path) -> [(&'static str, String); 3] {
    let first = task.lane.port + if checkout == task.lane.gate { PORTS_EACH } else { 0 };
    let ports = format!("{first}-{}", first + PORTS_EACH - 1);
    [(wire::TASK_VARIABLE, task.name.clone()), ("PORT", first.to_string()), ("SEATMUX_PORTS", ports)]
}

impl Lane {
    /// The output of its set-up and checks.
    pub fn log(&self) -> PathBuf {
        self.gate.with_added_extension("log")
    }
}

impl Engine {
    pub(super) async fn job(&self, id: TaskId) -> Job {
        self.clear_up_after_last_server().await;
        let lock = self.lanes.borrow_mut().entry(id).or_default().clone();
        let _turn = lock.lock_owned().await;
        let task = self.model().tasks[id].clone();
        let charter = self.model().charter(&task).clone();
        Job {
            git: self.lane_git(&task, &charter.repo),
            env: self.environment(task.workspace),
            far: self.far_lane(&task),
            socket: self.socket.to_string_lossy().into(),
            task,
            charter,
            _turn,
        }
    }

    pub(super) async fn prepare_lane(self, id: TaskId) {
        let job = self.job(id).await;
        let base = match async {
            self.fetch_mainline(&job).await?;
            job.prepare().await
        }
        .await
        {
            Err(error) => Err(error),
            Ok(base) => tokio::select! {
                set_up = job.set_up() => set_up.map(|()| base),
                () = self.until(|model| (!model.tasks[id].is_with_builder()).then_some(())) => return,
            },
        };
        self.change(|model| model.prepared(id, base, job.latest_contract()));
    }

    pub(super) async fn check_lane(self, id: TaskId, commit: Commit) {
        while self.model().tasks[id].is_at(Stage::Checking, &commit) {
            let job = self.job(id).await;
            let is_stale = |model: &Model| {
                let task = &model.tasks[id];
                !task.is_at(Stage::Checking, &commit) || !model.charter(task).rules.runs_as(&job.charter.rules)
            };
            // Only the checks are cut short by a newer commit or newer rules: git, cut short, leaves locks behind.
            let outcome = match job.bring_to_gate(&commit).await {
                Err(error) => Err(error),
                Ok(exhibit) => tokio::select! {
                    checks = job.check() => checks.map(|checks| (checks, exhibit)),
                    () = self.until(|model| is_stale(model).then_some(())) => continue,
                },
            };
            // A check may have rewritten files, and the verifier must read the commit.
            let outcome = match outcome {
                Ok(_) if !job.charter.is_local => {
                    job.git.at(&job.task.lane.gate).undo_edits(&commit).await.and(outcome)
                }
                outcome => outcome,
            };
            if !is_stale(&self.model()) {
                return self.change(|model| model.checked(id, &commit, outcome));
            }
        }
    }

    /// What the lane has committed, or what it landed as, and the commit that this ends at.
    pub async fn patch_of(&self, id: TaskId) -> Result<(Commit, String)> {
        let task = self.model().tasks[id].clone();
        let charter = self.model().charter(&task).clone();
        let git = self.git(task.workspace, &charter.repo);
        let (from, to) = match (task.lane.landed, task.lane.base) {
            (Some(Landed { onto: Some(onto), commit, .. }), _) => (onto, commit),
            (Some(Landed { source, .. }), Some(base)) => (base, source),
            (_, Some(_)) => (git.mainline(&charter).await?, git.tip(&task.lane.branch).await?),
            (_, None) => {
                return Err(
                    ErrorKind::Refused.because(format!("{} is {}, and has no change yet", task.name, task.stage))
                );
            }
        };
        git.patch(&from, &to).await.map(|patch| (to, patch))
    }
}

impl Job {
    /// The plan may have been edited while the task waited.
    fn latest_contract(&self) -> Option<Contract> {
        let tasks = Plan::load(self.charter.plan.as_ref()?).ok()?.tasks;
        let planned = tasks.into_iter().find(|planned| planned.name == *self.task.planned_name())?;
        Some(planned.contract).filter(|contract| contract.title == self.task.contract.title)
    }

    async fn prepare(&self) -> Result<Commit> {
        let lane = &self.task.lane;
        if self.charter.is_local {
            std::fs::create_dir_all(lane.gate.parent().unwrap_or(&lane.gate)).cannot("make a folder for the log")?;
            return Ok(Commit::in_place(0));
        }
        self.git.add_worktree(&lane.worktree, &lane.branch, &self.git.mainline(&self.charter).await?).await?;
        self.git.copy_included(&lane.worktree).await?;
        self.git.tip(&lane.branch).await
    }

    pub fn far(&self) -> Result<Option<&FarLane>> {
        self.far.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    async fn set_up(&self) -> Result<()> {
        if let Some(far) = self.far()? {
            far.check_out(&self.task.lane.worktree).await?;
        }
        let Some(setup) = &self.charter.rules.setup else { return Ok(()) };
        match self.run(setup, &self.task.lane.worktree).await? {
            None => Ok(()),
            Some(_) => {
                Err(ErrorKind::Failed.because(format!("`{setup}` failed; see `seatmux task log {}`", self.task.name)))
            }
        }
    }

    /// Puts exactly this commit in the gate.
    pub async fn check_out(&self, commit: &Commit) -> Result<Git> {
        let gate = self.git.scratch_checkout(&self.task.lane.gate, commit).await?;
        self.git.copy_included(&self.task.lane.gate).await.map(|()| gate)
    }

    async fn bring_to_gate(&self, commit: &Commit) -> Result<Exhibit> {
        if self.charter.is_local {
            return Ok(Exhibit::default());
        }
        self.check_out(commit).await?;
        let from = match (self.task.contract.route, &self.task.lane.base) {
            (Route::Verify, Some(base)) => base.clone(),
            _ => self.git.mainline(&self.charter).await?,
        };
        let is_named_by_a_check = |file: &String| self.charter.rules.checks.iter().any(|check| check.contains(file));
        let mut delicate = self.git.changed_files(&from, commit).await?;
        delicate.retain(|file| is_delicate(file) || is_named_by_a_check(file));
        let patch = Some(self.git.patch(&from, commit).await?).filter(|patch| patch.len() <= LONGEST_PATCH);
        Ok(Exhibit { patch: patch.unwrap_or_default(), delicate })
    }

    /// Runs set-up and checks on whatever the gate has checked out.
    pub async fn check(&self) -> Result<Checks> {
        let rules = &self.charter.rules;
        let checkout = if self.charter.is_local { &self.task.lane.worktree } else { &self.task.lane.gate };
        if let Some(far) = self.far()? {
            far.check_out(checkout).await?;
        }
        for command in rules.commands() {
            if let Some(output) = self.run(command, checkout).await? {
                return Ok(Checks::Failed { command: command.clone(), output });
            }
        }
        Ok(if rules.checks.is_empty() { Checks::Absent } else { Checks::Passed })
    }

    async fn run(&self, command: &str, checkout: &Path) -> Result<Option<String>> {
        let ours = variables(&self.task, checkout).map(|(name, value)| (name.into(), value));
        let limit = Duration::from_secs(60 * u64::from(self.charter.rules.check_minutes));
        if let Some(far) = self.far()? {
            return far.run(command, checkout, ours.into(), limit).await;
        }
        let mut env: Env = Env::clone(&self.env).into_iter().chain(ours).collect();
        env.insert(wire::CHECK_VARIABLE.into(), self.socket.clone());
        script::run(&crate::sandbox::wrapper(&self.charter), command, checkout, &env, limit, &self.task.lane.log())
            .await
    }
}
