//! Carrying out on a host what home asks: a lane's checkouts, commands and hand-in.

use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};

use crate::engine::{is_installed, run_script};
use crate::git::Git;
use crate::host::{Bytes, Errand, Site, Step};
use crate::model::{Commit, Context, ErrorKind, Result};
use crate::wire;

/// The most of a command's output that goes home.
const LONGEST_LOG: usize = 4 << 20;

pub fn is_a_command(errand: &Errand) -> bool {
    matches!(errand, Errand::Lane(_, Step::Run { .. }))
}

/// Each errand is a process of its own, so they take turns at a folder by a file beside it.
pub fn lock(folder: &Path) -> Result<File> {
    let file = File::create(folder.with_added_extension("lock"));
    file.and_then(|file| file.lock().map(|()| file)).cannot(format!("lock {}", folder.display()))
}

pub async fn carry_out(root: &Path, errand: Errand) -> Result<Value> {
    match errand {
        Errand::Greet { programs, folder } => greet(&programs, &root.join(folder))?,
        Errand::End(run) => super::visit::end(&run),
        Errand::Lane(site, step) => return Lane::at(root, site).take(step).await,
    }
    Ok(Value::Null)
}

fn greet(programs: &[String], folder: &Path) -> Result<()> {
    match programs.iter().find(|program| !is_installed(program, &wire::own_env(), folder)) {
        _ if !folder.is_dir() => Err(ErrorKind::NotFound.because(format!("there is no folder {}", folder.display()))),
        Some(program) => Err(ErrorKind::NotFound
            .because(format!("there is no program {program:?} on PATH"))
            .hint("that is the PATH of a command, and not of a login")),
        None => Ok(()),
    }
}

struct Lane {
    site: Site,
    git: Git,
}

impl Lane {
    fn at(root: &Path, site: Site) -> Self {
        let [repo, worktree, gate] = [&site.repo, &site.worktree, &site.gate].map(|folder| root.join(folder));
        let mut git = Git::new(&repo, wire::own_env().into());
        if !site.wrapper.is_empty() {
            git = git.guarded(site.wrapper.clone(), vec![worktree.clone(), gate.clone()]);
        }
        Self { site: Site { repo, worktree, gate, ..site }, git }
    }

    async fn turn_at(folder: &Path) -> Result<File> {
        let folder = folder.to_owned();
        tokio::task::spawn_blocking(move || lock(&folder)).await.cannot("take a lock")?
    }

    async fn take(&self, step: Step) -> Result<Value> {
        let (Site { repo, worktree, gate, branch, wrapper }, git) = (&self.site, &self.git);
        let checkout = |in_gate| if in_gate { gate } else { worktree };
        let _turn = if matches!(step, Step::Run { .. }) { None } else { Some(Self::turn_at(repo).await?) };
        match step {
            Step::CheckOut { in_gate, commit, files, identity } => {
                for (key, value) in identity {
                    git.configure(&key, &value).await?;
                }
                match in_gate {
                    true => drop(git.scratch_checkout(gate, &commit).await?),
                    false => git.add_worktree(worktree, branch, &commit).await?,
                }
                for (file, Bytes(bytes)) in files {
                    let place = crate::git::place_for(checkout(in_gate), &file);
                    place.and_then(|place| std::fs::write(place, bytes)).cannot(format!("copy {}", file.display()))?;
                }
                Ok(Value::Null)
            }
            Step::Run { in_gate, command, env, limit } => {
                let log = tempfile::NamedTempFile::new().cannot("make a log")?;
                let env = wire::own_env().into_iter().chain(env).collect();
                let failure = run_script(wrapper, &command, checkout(in_gate), &env, limit, log.path()).await?;
                let output = std::fs::read(log.path()).cannot("read the log")?;
                Ok(json!((Bytes(output[output.len().saturating_sub(LONGEST_LOG)..].into()), failure)))
            }
            Step::HandIn { commit_as } => {
                git.at(worktree).settle_on(branch, commit_as.as_deref()).await?;
                Ok(json!(git.tip(branch).await?))
            }
            Step::Prune { tip } => Ok(json!(self.prune(&tip).await?)),
        }
    }

    async fn prune(&self, tip: &Commit) -> Result<Option<&str>> {
        let (Site { worktree, gate, branch, .. }, git) = (&self.site, &self.git);
        git.remove_worktree(gate).await?;
        if !worktree.exists() {
            return Ok(None);
        }
        if !git.at(worktree).uncommitted().await?.is_empty() {
            return Ok(Some("uncommitted files"));
        }
        if git.at(worktree).head().await? != *tip || git.tip(branch).await? != *tip {
            return Ok(Some("commits that were not handed in"));
        }
        git.remove_worktree(worktree).await?;
        git.retire_branch(branch, tip).await.map(|()| None)
    }
}
