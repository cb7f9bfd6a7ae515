//! `.worktreeinclude`: ignored files, such as `.env`, that each new worktree gets a copy of.

use std::collections::HashSet;
use std::path::Path;

use super::Git;
use crate::model::{Context, Result};

const LIST: &str = ".worktreeinclude";

impl Git {
    /// The ignored files in `checkout` that this repo's list names, and any at its top whose name fits `also`.
    async fn included_in(&self, checkout: &Path, also: Option<&str>) -> Result<Vec<String>> {
        let list = self.folder.join(LIST);
        let patterns = list.exists().then(|| format!("--exclude-from={}", list.display()));
        let patterns: Vec<_> = patterns.into_iter().chain(also.map(|name| format!("--exclude=/{name}"))).collect();
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.at(checkout);
        let mut named = vec!["ls-files", "-z", "--others", "--ignored"];
        named.extend(patterns.iter().map(String::as_str));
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
        let (files, from, to) = (self.included_in(&self.folder, None).await?, self.folder.clone(), worktree.to_owned());
        let copy = move |file: String| {
            let copy = to.join(&file);
            let folder = copy.parent().unwrap_or(&to);
            std::fs::create_dir_all(folder)?;
            // The lane's own commit could have put a link here, to have the copy written elsewhere.
            if copy.is_symlink() || !folder.canonicalize()?.starts_with(to.canonicalize()?) {
                return Err(std::io::Error::other(format!("{file} leads out of the worktree")));
            }
            std::fs::copy(from.join(&file), copy).map(drop)
        };
        let copying = tokio::task::spawn_blocking(move || files.into_iter().try_for_each(copy));
        copying.await.cannot("copy files")?.cannot(format!("copy the files in {LIST}"))
    }

    /// An included file or `.env` that is not as in this checkout. git would not miss it, but its owner would.
    pub async fn edited_included(&self, worktree: &Path) -> Result<Option<String>> {
        let differs =
            |file: &String| std::fs::read(worktree.join(file)).ok() != std::fs::read(self.folder.join(file)).ok();
        Ok(self.included_in(worktree, Some(".env*")).await?.into_iter().find(differs))
    }
}
