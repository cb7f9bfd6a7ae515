//! git, through the user's own binary, so that their config and credentials apply.

mod carry;
mod diff;
mod guard;
mod include;
mod merge;
mod remote;
mod worktree;

use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::rc::Rc;

pub use self::include::place_for;
pub use self::merge::{Merged, Wording};
use crate::model::{Commit, Context, ErrorKind, Result, brief};
use crate::wire::Env;

/// git sets these for its hooks, and they would send every command to that one repo.
const LOCATION_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

/// These name a branch that git will move or return to, though the head is detached meanwhile.
const BRANCH_IN_USE: [&str; 3] = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

/// git, as run in one folder.
#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    env: Rc<Env>,
    /// An index other than the checkout's own.
    index: Option<Rc<Path>>,
    guard: Option<Rc<guard::Guard>>,
}

/// The checkout that holds `folder`, found without running git.
pub fn checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

impl Git {
    pub fn new(folder: &Path, env: Rc<Env>) -> Self {
        Self { folder: folder.into(), env, index: None, guard: None }
    }

    pub fn at(&self, folder: &Path) -> Self {
        Self { guard: self.guard.clone(), ..Self::new(folder, self.env.clone()) }
    }

    fn command(&self, args: &[&str]) -> tokio::process::Command {
        let mut git = self.program(args);
        git.env_clear().envs(self.env.iter().filter(|(name, _)| !LOCATION_VARIABLES.contains(&name.as_str())));
        // Looking at a worktree must not take the lock that its builder needs.
        git.env("GIT_OPTIONAL_LOCKS", "0").envs(self.index.as_deref().map(|index| ("GIT_INDEX_FILE", index)));
        git.arg("-C").arg(&self.folder).args(args).stdin(Stdio::null());
        git
    }

    async fn output(&self, args: &[&str]) -> Result<Output> {
        self.command(args).output().await.cannot("run git")
    }

    async fn run(&self, args: &[&str]) -> Result<String> {
        Self::printed(args, self.output(args).await?)
    }

    /// Without the last line end.
    fn printed(args: &[&str], output: Output) -> Result<String> {
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned());
        }
        let said = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        let said =
            said.trim_start_matches("fatal: ").trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>();
        Err(ErrorKind::Failed.because(format!(
            "git {} failed: {}",
            args[if args[0] == "-c" { 2 } else { 0 }],
            said.join(" ")
        )))
    }

    /// For a command that ends each name with a NUL.
    async fn names(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(args).await?.split_terminator('\0').map(String::from).collect())
    }

    pub async fn top_level(&self) -> Result<PathBuf> {
        if checkout_of(&self.folder).is_none() {
            let error = ErrorKind::Refused.because(format!("{} is not in a git repo", self.folder.display()));
            return Err(error.hint("go to your project's folder, or run `git init` and commit"));
        }
        Ok(self.run(&["rev-parse", "--show-toplevel"]).await?.into())
    }

    /// The checkout that all other worktrees belong to, or this one if the repo is bare.
    pub async fn main_checkout(&self) -> Result<PathBuf> {
        let listed = self.run(&["worktree", "list", "--porcelain"]).await?;
        let mut first = listed.lines().take_while(|line| !line.is_empty());
        match first.next().and_then(|line| line.strip_prefix("worktree ")).filter(|_| !first.any(|line| line == "bare"))
        {
            Some(path) => Ok(path.into()),
            None => self.top_level().await,
        }
    }

    pub async fn subject(&self, commit: &Commit) -> Result<String> {
        self.run(&["log", "-1", "--no-show-signature", "--format=%s", &commit.0, "--"]).await
    }

    /// `None` on a detached head.
    pub async fn current_branch(&self) -> Result<Option<String>> {
        Ok(Some(self.run(&["branch", "--show-current"]).await?).filter(|branch| !branch.is_empty()))
    }

    pub async fn branches(&self) -> Result<Vec<String>> {
        let listed = self.run(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]).await?;
        Ok(listed.lines().map(String::from).collect())
    }

    pub async fn head(&self) -> Result<Commit> {
        self.run(&["rev-parse", "--verify", "HEAD"]).await.map(Commit)
    }

    pub async fn tip(&self, branch: &str) -> Result<Commit> {
        let output = self.output(&["show-ref", "--verify", "--hash", &branch_ref(branch)]).await?;
        let missing = || {
            ErrorKind::NotFound
                .because(format!("there is no branch {branch} with a commit in {}", self.folder.display()))
        };
        output
            .status
            .success()
            .then(|| Commit(String::from_utf8_lossy(&output.stdout).trim().into()))
            .ok_or_else(missing)
    }

    /// The commit that a branch, tag or other revision names.
    pub async fn resolve(&self, revision: &str) -> Result<Commit> {
        let found = self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).await;
        found
            .map(Commit)
            .map_err(|_| ErrorKind::NotFound.because(format!("there is no branch or commit named {revision:?}")))
    }

    /// The worktree in which the branch is checked out. It is an error if one is rebasing or bisecting it.
    pub async fn checkout_with(&self, branch: &str) -> Result<Option<PathBuf>> {
        let common = self.folder.join(self.run(&["rev-parse", "--git-common-dir"]).await?);
        let linked =
            std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten().map(|entry| entry.path());
        let marks = linked.chain([common]).flat_map(|folder| BRANCH_IN_USE.map(|mark| folder.join(mark)));
        if marks.flat_map(std::fs::read_to_string).any(|name| [branch, &branch_ref(branch)].contains(&name.trim())) {
            return Err(ErrorKind::Refused.because(format!("a rebase or bisect of {branch} is under way")));
        }
        let path = self.run(&["for-each-ref", "--format=%(worktreepath)", &branch_ref(branch)]).await?;
        Ok((!path.is_empty()).then(|| path.into()))
    }

    /// Whether `commit` is `tip` or in its history.
    pub async fn contains(&self, tip: &Commit, commit: &Commit) -> Result<bool> {
        Ok(self.run(&["rev-list", "-1", &commit.0, "--not", &tip.0, "--"]).await?.is_empty())
    }

    /// Files that differ from the head or are untracked, but not ignored ones.
    pub async fn uncommitted(&self) -> Result<Vec<String>> {
        let status = self.run(&["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"]).await?;
        Ok(status.split('\0').filter_map(|entry| entry.get(3..)).map(String::from).collect())
    }

    /// Makes sure that all the work here is committed on `branch`. With a message, it commits what is not.
    pub async fn settle_on(&self, branch: &str, message: Option<&str>) -> Result<()> {
        if self.current_branch().await?.as_deref() != Some(branch) {
            let error = ErrorKind::Refused.because(format!("the worktree is not on the lane's branch, {branch}"));
            return Err(error.hint("bring your work onto that branch"));
        }
        match (self.uncommitted().await?, message) {
            (files, _) if files.is_empty() => Ok(()),
            (_, Some(message)) => self.commit_all(message).await,
            (files, None) => Err(ErrorKind::Refused
                .because(format!("these changes are not committed: {}", brief::some_files(&files)))
                .hint("commit them, or add --commit")),
        }
    }

    pub async fn commit_all(&self, message: &str) -> Result<()> {
        let has_markers = |file: &String| {
            std::fs::read(self.folder.join(file))
                .is_ok_and(|bytes| bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")))
        };
        if let Some(file) =
            self.names(&["diff", "--name-only", "-z", "--diff-filter=U"]).await?.into_iter().find(has_markers)
        {
            return Err(ErrorKind::Refused
                .because(format!("{file} still has conflict markers"))
                .hint("resolve it first"));
        }
        self.run(&["add", "--all"]).await?;
        self.run(&["commit", "--quiet", &format!("--message={message}")]).await.map(drop)
    }
}
