//! Carrying commits to and from a host, over any command that runs git's other end there.

use super::{Git, branch_ref};
use crate::model::{Commit, Context, Result};

/// git wants a path, and hands it to the command, which knows its repo already.
const THERE: &str = "/far";

fn program(flag: &str, argv: &[String]) -> Result<String> {
    Ok(format!("{flag}={}", shlex::try_join(argv.iter().map(String::as_str)).cannot("quote the host's command")?))
}

impl Git {
    /// Sets each of these refs there to its commit.
    pub async fn send_through(&self, argv: &[String], refs: &[(String, &Commit)]) -> Result<()> {
        let program = program("--receive-pack", argv)?;
        let refspecs: Vec<_> = refs.iter().map(|(name, commit)| format!("+{}:{name}", commit.0)).collect();
        let mut args = vec!["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", &program, THERE];
        args.extend(refspecs.iter().map(String::as_str));
        Ok(self.over_network(&args).await.map(drop)?)
    }

    /// Brings the commits of the branch there, and moves no ref.
    pub async fn fetch_through(&self, argv: &[String], branch: &str) -> Result<()> {
        let (program, branch) = (program("--upload-pack", argv)?, branch_ref(branch));
        let fetch = ["-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head"];
        Ok(self.over_network(&[&fetch[..], &[&program, THERE, &branch]].concat()).await.map(drop)?)
    }

    /// Moves this worktree to a revision that the host has named, unless that would lose an edit made here.
    pub async fn follow(&self, revision: &str) -> Result<()> {
        self.run(&["reset", "--quiet", "--keep", &self.resolve(revision).await?.0, "--"]).await.map(drop)
    }

    /// The settings that name the author of commits here.
    pub async fn identity(&self) -> Vec<(String, String)> {
        let mut known = Vec::new();
        for key in ["user.name", "user.email"] {
            known.extend(self.run(&["config", "--get", key]).await.map(|value| (key.into(), value)));
        }
        known
    }

    pub async fn configure(&self, key: &str, value: &str) -> Result<()> {
        self.run(&["config", "--", key, value]).await.map(drop)
    }

    /// Makes this folder a bare repo, unless it is one.
    pub async fn make_bare(&self) -> Result<()> {
        if !self.folder.join("HEAD").exists() {
            std::fs::create_dir_all(&self.folder).cannot(format!("make {}", self.folder.display()))?;
            self.run(&["init", "--quiet", "--bare"]).await?;
            self.configure("receive.shallowUpdate", "true").await?;
        }
        Ok(())
    }
}
