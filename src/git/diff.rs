//! What a commit or a worktree changes, measured from where it parted from the target.

use std::rc::Rc;

use super::Git;
use crate::model::{Commit, Context, DiffSize, Result};

/// The user's own diff tools and colours are for their eyes, not for ours.
const PLAIN: [&str; 5] = ["-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-color"];

impl Git {
    async fn diff(&self, target: &Commit, commit: &Commit, flags: &[&str]) -> Result<String> {
        self.run(&[&PLAIN, flags, &[&format!("{}...{}", target.0, commit.0), "--"]].concat()).await
    }

    pub async fn patch(&self, target: &Commit, commit: &Commit) -> Result<String> {
        self.diff(target, commit, &["--src-prefix=a/", "--dst-prefix=b/"]).await
    }

    pub async fn changed_files(&self, target: &Commit, commit: &Commit) -> Result<Vec<String>> {
        let names = self.diff(target, commit, &["--name-only", "--no-renames", "-z"]).await?;
        Ok(names.split_terminator('\0').map(String::from).collect())
    }

    pub async fn diff_size(&self, target: &Commit, commit: &Commit) -> Result<DiffSize> {
        Ok(self.diff(target, commit, &["--numstat"]).await?.lines().fold(DiffSize::default(), |size, line| {
            // A binary file has dashes for counts.
            let mut counts = line.split('\t').map(|count| count.parse::<u32>().unwrap_or_default());
            let (added, removed) = (counts.next().unwrap_or_default(), counts.next().unwrap_or_default());
            DiffSize { files: size.files + 1, added: size.added + added, removed: size.removed + removed }
        }))
    }

    /// All that this worktree has changed, committed or not.
    pub async fn touched_files(&self, target: &Commit) -> Result<Vec<String>> {
        let mut files =
            self.names(&["diff", "--name-only", "--no-renames", "-z", "--merge-base", &target.0, "--"]).await?;
        files.extend(self.names(&["ls-files", "-z", "--others", "--exclude-standard"]).await?);
        Ok(files)
    }

    /// A commit of the files as they are now. No branch, index or file changes.
    pub async fn snapshot(&self) -> Result<Commit> {
        let scratch = tempfile::tempdir().cannot("make a scratch folder")?;
        let git = Git { index: Some(Rc::from(scratch.path().join("index"))), ..self.clone() };
        git.run(&["read-tree", "HEAD"]).await?;
        git.run(&["add", "--all"]).await?;
        git.run(&["commit-tree", &git.run(&["write-tree"]).await?, "-p", "HEAD", "-m", "Uncommitted work"])
            .await
            .map(Commit)
    }
}
