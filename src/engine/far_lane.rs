//! A lane's work on its host. Its two checkouts at home follow the ones there, so the gate treats it like any other.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::Engine;
use crate::git::Git;
use crate::host::{Bytes, Errand, Host, Purpose, Site, Step};
use crate::model::*;
use crate::sandbox;
use crate::wire::Env;

/// How often git is tried though the host answers: two lanes may be sending the same branch.
const TRIES: usize = 4;

pub struct FarLane {
    host: Host,
    site: Site,
    git: Git,
    lane: Lane,
    charter: Charter,
}

impl Engine {
    /// `None` for a lane at home.
    pub fn far_lane(&self, task: &Task) -> Result<Option<FarLane>> {
        let (lane, charter) = (task.lane.clone(), self.model().charter(task).clone());
        let Some(name) = &lane.host else { return Ok(None) };
        let (worktree, gate) = (far_folder(&lane.worktree), far_folder(&lane.gate));
        let repo = worktree.parent().unwrap_or(&worktree).with_added_extension("git");
        let site = Site { repo, worktree, gate, branch: lane.branch.clone(), wrapper: sandbox::wrapper(&charter) };
        let (host, git) = (self.host(name, &self.environment(task.workspace))?, self.lane_git(task, &charter.repo));
        Ok(Some(FarLane { host, site, git, lane, charter }))
    }
}

impl FarLane {
    async fn ask<T: DeserializeOwned>(&self, step: Step) -> Result<T> {
        self.host.ask_patiently(&Errand::Lane(self.site.clone(), step)).await
    }

    async fn over_the_link(&self, purpose: Purpose, transfer: impl AsyncFn(&[String]) -> Result<()>) -> Result<()> {
        let argv = self.host.argv(purpose)?;
        for _ in 1..TRIES {
            if transfer(&argv).await.is_ok() {
                return Ok(());
            }
            self.host
                .ask_patiently::<()>(&Errand::Greet { programs: vec!["git".into()], folder: PathBuf::new() })
                .await?;
        }
        transfer(&argv).await
    }

    /// Sends the commit, and the target with it, which the builder may have to merge.
    pub(super) async fn send(&self, commit: &Commit) -> Result<()> {
        let mainline = self.git.mainline(&self.charter).await?;
        let refs = [
            (format!("refs/heads/{}", self.charter.mainline()), &mainline),
            (format!("refs/seatmux-sent/{}", self.lane.branch), commit),
        ];
        let push = Purpose::Push { repo: self.site.repo.clone() };
        self.over_the_link(push, async |argv| self.git.send_through(argv, &refs).await).await
    }

    /// Makes the host's twin of this checkout.
    pub(super) async fn check_out(&self, checkout: &Path) -> Result<()> {
        let commit = self.git.at(checkout).head().await?;
        self.send(&commit).await?;
        let read = |file: &PathBuf| Some((file.clone(), Bytes(std::fs::read(checkout.join(file)).ok()?)));
        let files = self.host.config.files.iter().filter_map(read).collect();
        let (in_gate, identity) = (checkout == self.lane.gate, self.git.identity().await);
        self.ask(Step::CheckOut { in_gate, commit, files, identity }).await
    }

    /// `None` if the command passed, else the end of its output.
    pub(super) async fn run(
        &self,
        command: &str,
        checkout: &Path,
        mut env: Env,
        limit: Duration,
    ) -> Result<Option<String>> {
        env.extend(self.host.named_env());
        let step = Step::Run { in_gate: checkout == self.lane.gate, command: command.into(), env, limit };
        let (Bytes(output), failure) = self.ask(step).await?;
        let log = std::fs::File::options().append(true).create(true).open(self.lane.log());
        log.and_then(|mut log| log.write_all(&output)).map(|()| failure).cannot("write the lane's log")
    }

    /// Brings the builder's commits to the lane's branch at home.
    pub async fn bring_home(&self, commit_as: Option<&str>) -> Result<()> {
        let Commit(tip) = self.ask(Step::HandIn { commit_as: commit_as.map(String::from) }).await?;
        let fetch = Purpose::Fetch { repo: self.site.repo.clone() };
        self.over_the_link(fetch, async |argv| self.git.fetch_through(argv, &self.lane.branch).await).await?;
        self.git.at(&self.lane.worktree).follow(&tip).await
    }

    /// Removes its folders there, or says why they stay.
    pub(super) async fn prune(&self, tip: &Commit) -> Option<String> {
        let errand = Errand::Lane(self.site.clone(), Step::Prune { tip: tip.clone() });
        match self.host.ask::<Option<String>>(&errand).await {
            Ok(unsaved) => unsaved.map(|what| format!("it has {} on {}", headline(&what, 80), self.host.name)),
            Err(error) => Some(error.message),
        }
    }
}
