//! Fetching from a remote and pushing to it.

use std::time::Duration;

use tokio::sync::Mutex;

use super::{Git, branch_ref};
use crate::model::{Attempt, Charter, Commit, Context, ErrorKind, Result, Setback};

const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
const FETCH: [&str; 5] = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--"];

/// How curl, ssh and git say that the network or another git is in the way, and not the request.
const PASSING: [&str; 17] = [
    "could not resolve",
    "failed to connect",
    "couldn't connect",
    "connection refused",
    "connection reset",
    "timed out",
    "network is unreachable",
    "no route to host",
    "empty reply",
    "early eof",
    "kex_exchange_identification",
    "internal server error",
    "returned error: 5",
    "returned error: 429",
    "stale info",
    "but expected",
    "bad object worktrees/",
];

/// Two fetches of one branch would fight over its ref.
static ONE_FETCH_AT_A_TIME: Mutex<()> = Mutex::const_new(());

fn will_pass(said: &str) -> bool {
    // What a person's own hook prints may say anything.
    let is_hooks = said.contains("failed to push some refs") && !said.contains("rejected]");
    !is_hooks && PASSING.iter().any(|sign| said.contains(sign))
}

fn tracking_ref(remote: &str, branch: &str) -> String {
    format!("refs/remotes/{remote}/{branch}")
}

impl Git {
    /// As the person wrote it, before any `insteadOf`.
    pub async fn remote_url(&self, remote: &str) -> Result<String> {
        let missing = |_| ErrorKind::NotFound.because(format!("{} has no remote {remote}", self.folder.display()));
        self.run(&["config", "--get", &format!("remote.{remote}.url")]).await.map_err(missing)
    }

    pub(super) async fn over_network(&self, args: &[&str]) -> Attempt<String> {
        let output = self.command(args).env("GIT_TERMINAL_PROMPT", "0").kill_on_drop(true).output();
        let silence = |_| Setback::outage(format!("git {} got no answer", args[0]));
        let output = tokio::time::timeout(TIME_LIMIT, output).await.map_err(silence)?.cannot("run git")?;
        match Self::printed(args, output) {
            Err(error) if will_pass(&error.message.to_lowercase()) => Err(Setback::outage(error.message)),
            result => Ok(result?),
        }
    }

    /// The tip of the remote's branch, which is now here too.
    pub async fn fetch(&self, remote: &str, branch: &str) -> Attempt<Commit> {
        let _turn = ONE_FETCH_AT_A_TIME.lock().await;
        let refspec = format!("+{}:{}", branch_ref(branch), tracking_ref(remote, branch));
        self.over_network(&[&FETCH[..], &[remote, &refspec]].concat()).await?;
        Ok(self.resolve(&tracking_ref(remote, branch)).await?)
    }

    pub async fn fetch_if_there(&self, remote: &str, branch: &str) -> Attempt<Option<Commit>> {
        match self.over_network(&["ls-remote", "--", remote, &branch_ref(branch)]).await?.as_str() {
            "" => Ok(None),
            _ => self.fetch(remote, branch).await.map(Some),
        }
    }

    pub async fn fetch_commit(&self, remote: &str, commit: &Commit) -> Attempt<()> {
        self.over_network(&[&FETCH[..], &[remote, &commit.0]].concat()).await.map(drop)
    }

    /// The tip of [`Charter::mainline`], as last fetched.
    pub async fn mainline(&self, charter: &Charter) -> Result<Commit> {
        match charter.github() {
            Some(github) => self.resolve(&tracking_ref(&github.remote, &charter.target)).await,
            None => self.tip(&charter.target).await,
        }
    }

    /// Sets the remote's branch to `commit`, only if it is still at `old`.
    pub async fn push(&self, remote: &str, branch: &str, old: Option<&Commit>, commit: &Commit) -> Attempt<()> {
        let lease = format!("--force-with-lease={}:{}", branch_ref(branch), old.map_or("", |old| &old.0));
        let refspec = format!("{}:{}", commit.0, branch_ref(branch));
        self.over_network(&["push", "--quiet", "--no-follow-tags", &lease, "--", remote, &refspec]).await.map(drop)
    }

    /// Fast-forwards `branch` to `tip`, unless that would touch a person's work.
    pub async fn catch_up(&self, branch: &str, tip: &Commit) -> Result<()> {
        let old = self.tip(branch).await?;
        if self.contains(&old, tip).await? || self.contains(tip, &old).await? && self.advance(branch, &old, tip).await?
        {
            return Ok(());
        }
        Err(ErrorKind::Refused.because("it has commits that are not pushed"))
    }
}
