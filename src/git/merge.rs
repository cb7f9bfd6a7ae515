//! Merging in a scratch checkout, and then moving the target to the result.

use std::path::Path;

use super::{Git, branch_ref};
use crate::model::{Commit, Result};

pub enum Merged {
    As(Commit),
    Conflict { files: Vec<String> },
}

impl Git {
    pub async fn merge(&self, commit: &Commit, message: &str) -> Result<Merged> {
        let message = format!("--message={message}");
        let Err(failure) =
            self.run(&["merge", "--no-ff", "--no-edit", "--commit", "--no-squash", &message, &commit.0]).await
        else {
            return self.head().await.map(Merged::As);
        };
        let conflicted = self.run(&["diff", "--name-only", "-z", "--diff-filter=U"]).await?;
        let files: Vec<_> = conflicted.split_terminator('\0').map(String::from).collect();
        if files.is_empty() { Err(failure) } else { Ok(Merged::Conflict { files }) }
    }

    /// Moves `branch` from `old` to `new`, and says whether it was still at `old`.
    /// Where it is checked out the files follow, and git refuses rather than touch an uncommitted change.
    pub async fn advance(&self, branch: &str, old: &Commit, new: &Commit) -> Result<bool> {
        let reference = branch_ref(branch);
        let checkout = self.run(&["for-each-ref", "--format=%(worktreepath)", &reference]).await?;
        if self.tip(branch).await? != *old {
            return Ok(false);
        }
        let moved = match checkout.as_str() {
            "" => self.run(&["update-ref", "-m", "seatmux: merge", &reference, &new.0, &old.0]).await,
            checkout => {
                let fast_forward =
                    ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", &new.0];
                self.at(Path::new(checkout)).run(&fast_forward).await
            }
        };
        let tip = self.tip(branch).await?;
        match moved {
            Err(refusal) if tip == *old => Err(refusal),
            _ => self.contains(&tip, new).await,
        }
    }
}
