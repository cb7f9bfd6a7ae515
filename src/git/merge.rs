//! Merging in a scratch checkout, and then moving the target to the result.

use super::{Git, branch_ref};
use crate::model::{Commit, Method, Result};

pub enum Merged {
    As(Commit),
    Conflict { files: Vec<String> },
}

/// The message of the new commit, for each method that makes one.
pub struct Wording {
    pub merge: String,
    pub squash: String,
}

impl Git {
    /// Brings `commit` onto the head of this scratch checkout. A rebase would drop what a merge commit in it holds,
    /// such as a resolved conflict, so such a lane is squashed instead.
    pub async fn merge(&self, commit: &Commit, method: Method, wording: &Wording) -> Result<Merged> {
        let onto = self.head().await?;
        let holds_merge = async || self.run(&["rev-list", "-1", "--merges", &commit.0, "--not", &onto.0, "--"]).await;
        let method = if method == Method::Rebase && !holds_merge().await?.is_empty() { Method::Squash } else { method };
        let merge = |flags: [&'static str; 3]| async move {
            self.run(&[&["merge"], &flags[..], &[&format!("--message={}", wording.merge), &commit.0]].concat()).await
        };
        let attempt = async {
            match method {
                Method::Merge => merge(["--no-ff", "--commit", "--no-squash"]).await,
                Method::Squash => {
                    merge(["--ff", "--no-commit", "--squash"]).await?;
                    self.run(&["commit", "--quiet", "--allow-empty", &format!("--message={}", wording.squash)]).await
                }
                Method::Rebase => {
                    self.run(&["checkout", "--quiet", "--detach", &commit.0, "--"]).await?;
                    // With this set, a user's git would move the lane's branch too.
                    self.run(&["-c", "rebase.updateRefs=false", "rebase", "--quiet", "--no-autostash", &onto.0]).await
                }
            }
        };
        self.settle(attempt.await, "rebase").await
    }

    /// Adds one commit that undoes all that changed from `before` to `after`.
    pub async fn revert(&self, before: &Commit, after: &Commit, message: &str) -> Result<Merged> {
        let whole =
            self.run(&["commit-tree", &format!("{}^{{tree}}", after.0), "-p", &before.0, "-m", message]).await?;
        let attempt = async {
            self.run(&["revert", "--no-commit", &whole]).await?;
            self.run(&["commit", "--quiet", "--allow-empty", &format!("--message={message}")]).await
        };
        self.settle(attempt.await, "revert").await
    }

    /// `command` is the one that git may have left half done.
    async fn settle(&self, attempt: Result<String>, command: &str) -> Result<Merged> {
        let Err(failure) = attempt else { return self.head().await.map(Merged::As) };
        let files = self.names(&["diff", "--name-only", "-z", "--diff-filter=U"]).await?;
        _ = self.run(&[command, "--quit"]).await;
        if files.is_empty() { Err(failure) } else { Ok(Merged::Conflict { files }) }
    }

    /// Moves `branch` from `old` to `new`, and says whether it was still at `old`.
    /// Where it is checked out the files follow, and git refuses rather than touch an uncommitted change.
    pub async fn advance(&self, branch: &str, old: &Commit, new: &Commit) -> Result<bool> {
        let reference = branch_ref(branch);
        let checkout = self.checkout_with(branch).await?;
        if self.tip(branch).await? != *old {
            return Ok(false);
        }
        let moved = match checkout {
            None => self.run(&["update-ref", "-m", "seatmux: merge", &reference, &new.0, &old.0]).await,
            Some(checkout) => {
                let fast_forward =
                    ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", &new.0];
                self.at(&checkout).run(&fast_forward).await
            }
        };
        let tip = self.tip(branch).await?;
        match moved {
            Err(refusal) if tip == *old => Err(refusal),
            _ => self.contains(&tip, new).await,
        }
    }
}
