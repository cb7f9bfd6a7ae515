//! Making and removing worktrees. Each step is safe to run again.

use std::path::Path;

use tokio::sync::Mutex;

use super::{Git, branch_ref};
use crate::model::{Commit, Result};

/// git reads every worktree's files while it adds or removes one, and fails on one that is half made.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

impl Git {
    /// A worktree on `branch`, which begins at `start` unless it exists.
    pub async fn add_worktree(&self, path: &Path, branch: &str, start: &Commit) -> Result<()> {
        let _turn = ONE_AT_A_TIME.lock().await;
        if path.join(".git").exists() {
            return Ok(());
        }
        if self.tip(branch).await.is_err() {
            self.run(&["branch", "--no-track", "--", branch, &start.0]).await?;
        }
        self.run(&["worktree", "add", "--quiet", "--force", "--", &path.to_string_lossy(), branch]).await.map(drop)
    }

    /// Makes `path` a checkout of exactly `commit`. Ignored files go too: one that a verifier made could pass a check.
    pub async fn scratch_checkout(&self, path: &Path, commit: &Commit) -> Result<Git> {
        let scratch = self.at(path);
        if path.join(".git").exists() {
            // A crash may have left one half done.
            _ = scratch.run(&["rebase", "--quit"]).await;
            scratch.run(&["checkout", "--quiet", "--force", "--detach", &commit.0, "--"]).await?;
            scratch.run(&["clean", "-ffdxq"]).await?;
        } else {
            let _turn = ONE_AT_A_TIME.lock().await;
            self.run(&["worktree", "add", "--quiet", "--force", "--detach", "--", &path.to_string_lossy(), &commit.0])
                .await?;
        }
        Ok(scratch)
    }

    /// Undoes what was done to this scratch checkout's files, but for ignored ones.
    pub async fn undo_edits(&self, commit: &Commit) -> Result<()> {
        self.run(&["checkout", "--quiet", "--force", "--detach", &commit.0, "--"]).await?;
        self.run(&["clean", "-ffdq"]).await.map(drop)
    }

    /// Removes it whatever it holds.
    pub async fn remove_worktree(&self, path: &Path) -> Result<()> {
        let _turn = ONE_AT_A_TIME.lock().await;
        let removed = self.run(&["worktree", "remove", "--force", "--", &path.to_string_lossy()]).await;
        // One that was deleted by hand is still listed until now; one that never was is no error.
        if path.exists() { removed.map(drop) } else { Ok(()) }
    }

    /// Deletes the branch if it still ends at `tip`, which stays reachable under `refs/seatmux/`.
    pub async fn retire_branch(&self, branch: &str, tip: &Commit) -> Result<()> {
        let name = branch.rsplit('/').next().unwrap_or(branch);
        self.run(&["update-ref", &format!("refs/seatmux/{name}/{}", tip.short()), &tip.0]).await?;
        self.run(&["update-ref", "-d", &branch_ref(branch), &tip.0]).await.map(drop)
    }
}
