//! What every way of opening lanes must settle first: the repo, the target, the rules, and each lane's agents and folders.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::format::{counted, table};
use super::project::{self, Agreement};
use super::spawn::usable_agent;
use super::*;
use crate::agent::Agents;
use crate::config::Settings;
use crate::engine::{hire, is_installed};
use crate::git::Git;
use crate::model::*;

pub const AGENT: Param = Param::named("agent", Kind::Agent, "Its builder; default: the project's");
pub const MODEL: Param = Param::named("model", Kind::Model, "Default: the agent's own");
pub const EFFORT: Param = Param::named("effort", Kind::Effort, "Default: the agent's own");
pub const TEXT: Param = Param::named("text", Kind::LongText, "The contract").in_form();
pub const CRITERION: Param = Param::named("criterion", Kind::Text, "An acceptance criterion; may be repeated").many();
pub const TITLE: Param = Param::positional("title", Kind::Text, "What to do, in a line");
pub const NAME: Param = Param::named("name", Kind::Text, "Default: made from the title");
pub const PATHS: Param = Param::named("paths", Kind::Text, "A path that it will touch; may be repeated").many();
pub const AFTER: Param = Param::named("after", Kind::Task, "A task that must be done first; may be repeated").many();
pub const ROUTE: Param = Param::named("route", Kind::Choice(Route::PLANNED), "Default: fix");

impl Wish {
    pub fn of(args: &Args) -> Self {
        Self { agent: args.owned("agent"), model: args.owned("model"), effort: args.owned("effort") }
    }
}

/// A charter that changes nothing before [`Draft::begin`].
pub struct Draft<'a> {
    call: &'a Call,
    pub git: Git,
    pub charter: Charter,
    agreement: Agreement,
    settings: Rc<Settings>,
    branches: Vec<String>,
}

impl<'a> Draft<'a> {
    /// For the repo that `folder` is in. The target is the `target` argument, the project's, or else `usual`'s.
    pub async fn new(call: &'a Call, folder: &Path, usual: Option<String>) -> Result<Self> {
        let settings = call.engine.current_settings()?;
        let local = call
            .engine
            .model()
            .project_around(folder)
            .filter(|project| project.policy.is_local)
            .map(|project| project.repo.clone());
        let local = local.filter(|local| crate::git::checkout_of(folder).is_none_or(|repo| local.starts_with(repo)));
        let repo = match &local {
            Some(folder) => folder.clone(),
            None => call.git(folder).top_level().await?,
        };
        let git = call.git(&repo);
        let (rules, agreement) = project::rules(call, &repo).await?;
        if local.is_some() {
            let charter = Charter { repo, rules, is_local: true, ..Charter::default() };
            return Ok(Self { call, git, charter, agreement, settings, branches: Vec::new() });
        }
        if let Some(other) = call
            .args
            .get("target")
            .filter(|asked| rules.target.as_ref().or(usual.as_ref()).is_none_or(|usual| usual != asked))
        {
            call.approve(&format!("aim a lane at the branch {other}")).await?;
        }
        let target = call.args.owned("target").or(rules.target.clone()).or(usual).or(git.current_branch().await?);
        let detached = ErrorKind::Refused.because("no branch is checked out to merge into");
        let target = target.ok_or(detached.hint("check one out, or set `target` in .seatmux/project.toml"))?;
        git.tip(&target).await.map_err(|missing| missing.hint("lanes start from a commit, so make one first"))?;
        let mut branches = git.branches().await?;
        branches.extend(
            call.engine
                .model()
                .tasks
                .iter()
                .filter(|task| !task.archived && task.has_lane())
                .map(|task| task.lane.branch.clone()),
        );
        Ok(Self {
            call,
            git,
            charter: Charter { repo, target, rules, ..Charter::default() },
            agreement,
            settings,
            branches,
        })
    }

    pub fn task(&mut self, name: &str, contract: Contract, wish: Wish) -> Result<NewTask> {
        check_name("task", name)?;
        let (builder_agent, verifier_agent) = crew_for(self.call, &self.settings.agents, &self.charter.rules, wish)?;
        let (branch, worktree) = free_lane(self.call, &self.charter.repo, &self.branches, name);
        self.branches.push(branch.clone());
        // No name holds a `+`, so this is never another lane's worktree.
        let gate = PathBuf::from(format!("{}+gate", worktree.display()));
        let is_borrowed = self.charter.is_local;
        let worktree = if is_borrowed { self.charter.repo.clone() } else { worktree };
        Ok(NewTask {
            name: name.into(),
            contract,
            lane: Lane { branch, worktree, gate, is_borrowed, builder_agent, verifier_agent, ..Lane::default() },
        })
    }

    pub fn preview(&self, tasks: &[NewTask]) -> String {
        let rows = tasks.iter().map(|NewTask { name, contract, lane }| {
            let same_vendor =
                if lane.builder_agent.vendor == lane.verifier_agent.vendor { " (same vendor)" } else { "" };
            let verifier = format!("{}{same_vendor}", lane.verifier_agent.name);
            [name.clone(), describe_agent(&lane.builder_agent), verifier, headline(&contract.title, 50)]
        });
        let Charter { target, rules, .. } = &self.charter;
        format!(
            "{}\n\ntarget       {target}\n{}",
            table(["TASK", "BUILDER", "VERIFIER", "TITLE"], rows),
            project::describe(rules)
        )
    }

    pub async fn confirm(&self, tasks: &[NewTask]) -> Result<()> {
        if self.call.can_prompt() { self.insist_on_a_yes(tasks).await } else { Ok(()) }
    }

    pub async fn insist_on_a_yes(&self, tasks: &[NewTask]) -> Result<()> {
        self.call.confirm(self.preview(tasks), &format!("Start {}?", counted(tasks.len(), "lane")), "yes").await
    }

    /// Keeps what the person has said of the rules, and starts nothing.
    pub fn agree(self) -> Result<()> {
        self.agreement.keep(self.call, &self.charter.repo, &self.charter.rules)
    }

    /// Lets the tasks in. `then` runs in the same step, before the scheduler sees them.
    pub fn begin(
        self,
        tasks: Vec<NewTask>,
        then: impl FnOnce(&mut Model, &[TaskId]) -> Result<()>,
    ) -> Result<Vec<TaskId>> {
        let Self { call, charter, agreement, .. } = self;
        if tasks.iter().any(|task| task.lane.berths.is_empty()) {
            check_sandbox(call, &charter.repo, &charter.rules)?;
        }
        agreement.keep(call, &charter.repo, &charter.rules)?;
        let workspace = call.open_home()?;
        call.engine.set_environment(workspace, call.caller.origin.env.clone());
        call.engine.change(|model| {
            let ids = model.start_wave(workspace, call.caller.origin.seat, charter, tasks)?;
            then(model, &ids).map(|()| ids)
        })
    }
}

fn check_sandbox(call: &Call, repo: &Path, rules: &Rules) -> Result<()> {
    match crate::sandbox::needs(rules).filter(|program| !is_installed(program, &call.caller.origin.env, repo)) {
        Some(program) => Err(ErrorKind::NotFound.because(format!("the sandbox needs {program}, which is not on PATH"))),
        None => Ok(()),
    }
}

pub fn describe_agent(Hire { name, model, effort, .. }: &Hire) -> String {
    std::iter::once(name).chain(model).chain(effort).map(String::as_str).collect::<Vec<_>>().join(" ")
}

/// A builder, and a verifier of another vendor if one is installed.
pub fn crew_for(call: &Call, agents: &Agents, rules: &Rules, wish: Wish) -> Result<(Hire, Hire)> {
    let (env, cwd) = (&call.caller.origin.env, &call.caller.origin.cwd);
    let named =
        |name: &Option<String>| name.as_deref().map(|name| usable_agent(agents, Some(name), env, cwd)).transpose();
    let builder = usable_agent(agents, wish.agent.as_deref().or(rules.builder.as_deref()), env, cwd)?;
    let preferred = named(&rules.verifier)?;
    let mut candidates =
        preferred.into_iter().chain(named(&rules.builder).ok().flatten()).chain(installed_agents(agents, env, cwd));
    let verifier = candidates.find(|agent| agent.vendor != builder.vendor).or(preferred).unwrap_or(builder);
    let (Wish { model, effort, .. }, permissions) = (wish, rules.permissions);
    Ok((Hire { model, effort, permissions, ..hire(builder) }, Hire { permissions, ..hire(verifier) }))
}

/// A branch and a folder for `name` that nothing uses yet.
pub fn free_lane(call: &Call, repo: &Path, branches: &[String], name: &str) -> (String, PathBuf) {
    let folder = call.engine.paths.worktrees(repo);
    // git cannot have both a branch `seatmux` and branches under it.
    let prefix = if branches.iter().any(|branch| branch == "seatmux") { "seatmux-" } else { "seatmux/" };
    let is_taken = |name: &str| {
        branches.iter().any(|branch| branch.strip_prefix(prefix) == Some(name)) || folder.join(name).exists()
    };
    let name = free_name(name, is_taken);
    (format!("{prefix}{name}"), folder.join(name))
}
