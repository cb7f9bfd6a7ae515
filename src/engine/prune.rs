//! Removing what an ended lane has left, unless that would lose work.

use super::Engine;
use super::lane::Job;
use crate::model::*;

impl Engine {
    /// Removes an ended lane's folders and branch. If that would lose work it keeps them, and says why.
    pub async fn prune_lane(&self, id: TaskId) -> Result<Option<String>> {
        self.job(id).await.prune().await
    }
}

impl Job {
    async fn prune(&self) -> Result<Option<String>> {
        let lane = &self.task.lane;
        self.git.remove_worktree(&lane.gate).await?;
        _ = std::fs::remove_file(lane.log());
        if lane.is_borrowed || lane.base.is_none() && !lane.worktree.exists() {
            return Ok(None);
        }
        let tip = self.git.tip(&lane.branch).await.ok().filter(|_| !lane.is_adopted);
        let mut unsaved = self.unsaved_work(tip.as_ref()).await?;
        if let (None, Some(tip), Ok(Some(far))) = (&unsaved, &tip, self.far()) {
            unsaved = far.prune(tip).await;
        }
        if unsaved.is_none() {
            self.git.remove_worktree(&lane.worktree).await?;
            if let Some(tip) = tip {
                self.git.retire_branch(&lane.branch, &tip).await?;
            }
        }
        Ok(unsaved)
    }

    /// `tip` is that of the branch, if it is to go too.
    async fn unsaved_work(&self, tip: Option<&Commit>) -> Result<Option<String>> {
        let (lane, target) = (&self.task.lane, self.charter.mainline());
        let mut heads = Vec::from_iter(tip.cloned());
        if lane.worktree.exists() {
            let worktree = self.git.at(&lane.worktree);
            if let [first, ..] = worktree.uncommitted().await?.as_slice() {
                return Ok(Some(format!("it has uncommitted files, such as {first}")));
            }
            if let Some(file) = self.git.edited_included(&lane.worktree).await? {
                return Ok(Some(format!("its {file} differs from yours")));
            }
            heads.push(worktree.head().await?);
        }
        for head in &heads {
            // A squashed or rebased commit is in the target under another name.
            let landed =
                lane.landed.as_ref().filter(|landed| landed.source == *head).map_or(head, |landed| &landed.commit);
            if !self.git.contains(&self.git.mainline(&self.charter).await?, landed).await? {
                return Ok(Some(format!("it has commits that are not in {target}")));
            }
        }
        Ok(None)
    }
}
