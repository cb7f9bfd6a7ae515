//! `.worktreeinclude`: ignored files, such as `.env`, that each new worktree gets a copy of.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Git;
use crate::model::{Context, Result};

const LIST: &str = ".worktreeinclude";

/// Makes room for a file in a worktree.
pub fn place_for(worktree: &Path, file: &Path) -> std::io::Result<PathBuf> {
    let place = worktree.join(file);
    let folder = place.parent().unwrap_or(worktree);
    std::fs::create_dir_all(folder)?;
    // The lane's own commit could have put a link here, to have the file written elsewhere.
    if place.is_symlink() || !folder.canonicalize()?.starts_with(worktree.canonicalize()?) {
        return Err(std::io::Error::other(format!("{} leads out of the worktree", file.display())));
    }
    Ok(place)
}

impl Git {
    /// The ignored files in `checkout` that this repo's list names.
    async fn included_in(&self, checkout: &Path) -> Result<Vec<String>> {
        let (list, git) = (self.folder.join(LIST), self.at(checkout));
        if !list.exists() {
            return Ok(Vec::new());
        }
        let named = ["ls-files", "-z", "--others", "--ignored", &format!("--exclude-from={}", list.display())];
        // A file that git does not ignore could end up in the lane's commit.
        let exposed: HashSet<_> =
            git.names(&["ls-files", "-z", "--others", "--exclude-standard"]).await?.into_iter().collect();
        Ok(git
            .names(&named)
            .await?
            .into_iter()
            .filter(|file| !exposed.contains(file) && checkout.join(file).is_file())
            .collect())
    }

    pub async fn copy_included(&self, worktree: &Path) -> Result<()> {
        let (files, from, to) = (self.included_in(&self.folder).await?, self.folder.clone(), worktree.to_owned());
        let copy = move |file: String| std::fs::copy(from.join(&file), place_for(&to, file.as_ref())?).map(drop);
        let copying = tokio::task::spawn_blocking(move || files.into_iter().try_for_each(copy));
        copying.await.cannot("copy files")?.cannot(format!("copy the files in {LIST}"))
    }

    /// An included file or `.env` that is not as in this checkout. git would not miss it, but its owner would.
    pub async fn edited_included(&self, worktree: &Path) -> Result<Option<String>> {
        let differs =
            |file: &String| std::fs::read(worktree.join(file)).ok() != std::fs::read(self.folder.join(file)).ok();
        // A folder that is ignored whole, such as node_modules, is listed as one entry.
        let status = self
            .at(worktree)
            .names(&["status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal"])
            .await?;
        let is_env = |file: &&str| file.rsplit('/').next().is_some_and(|name| name.starts_with(".env"));
        let envs = status.iter().filter_map(|entry| entry.strip_prefix("!! ")).filter(is_env).map(String::from);
        Ok(self.included_in(worktree).await?.into_iter().chain(envs).find(differs))
    }
}
