//! From a plan to lanes: `wave plan` shows the waves, and `wave start` lets the next one in.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::call::{WORKSPACE, YES};
use super::format::{counted, table};
use super::spawn::usable_agent;
use super::*;
use crate::agent::Agents;
use crate::config::file::error_at;
use crate::engine::hire;
use crate::model::*;
use crate::plan::{Placed, Plan, PlannedTask, Wait};

const FILE: Param = Param::positional("file", Kind::Path, "The plan; default: that of the last wave").optional();

pub const VERBS: &[Verb] = &[
    Verb::server("wave plan", "Show the waves of a plan, and why each task waits", Who::Anyone, |call| {
        Box::pin(plan(call))
    })
    .with(&[FILE, WORKSPACE]),
    Verb::server("wave start", "Give each ready task a branch, a worktree and a builder", Who::Leads, |call| {
        Box::pin(start(call))
    })
    .with(&[FILE, Param::flag("all", "Let later tasks in too, as they become ready").in_form(), WORKSPACE, YES]),
];

fn load_plan(call: &Call) -> Result<Plan> {
    let last = || Some(call.engine.model().last_wave(call.home()?)?.charter.plan.clone());
    let missing = || {
        ErrorKind::Usage.because("no wave has run here, so name a plan").hint("`seatmux guide` shows how to write one")
    };
    Plan::load(&call.args.get("file").map(|file| call.path(file)).or_else(last).ok_or_else(missing)?)
}

/// How far this very task has come. One with its id but another title is left from an earlier plan.
fn stages<'a>(model: &'a Model, home: Option<WorkspaceId>) -> impl Fn(&PlannedTask) -> Option<Stage> + 'a {
    let at_home = model.tasks.iter().filter(|task| Some(task.workspace) == home);
    let known: std::collections::HashMap<_, _> = at_home.map(|task| (task.name.clone(), task)).collect();
    move |planned| {
        let task =
            known.get(&planned.name).filter(|task| task.contract.title == planned.contract.title || !task.has_ended());
        task.map(|task| task.stage).filter(|stage| *stage != Stage::Cancelled)
    }
}

async fn plan(call: Call) -> Result<Reply> {
    let (plan, model) = (load_plan(&call)?, call.engine.model());
    let stage = stages(&model, call.home());
    let waves = plan.waves(|task| stage(task) == Some(Stage::Merged));
    let row = |wave: usize, at: usize, placed: &Placed| {
        let wait = placed.wait.map(|wait| match wait {
            Wait::After(other) => format!("after {other}"),
            Wait::SharesPaths(other) => format!("shares paths with {other}"),
            Wait::NoSlot => format!("{SLOTS} lanes at a time"),
        });
        let no_paths = placed.task.contract.paths.is_empty().then(|| "no paths: taken to touch nothing".to_owned());
        let notes: Vec<_> =
            stage(placed.task).map(|stage| stage.to_string()).into_iter().chain(wait).chain(no_paths).collect();
        let wave = if at == 0 { (wave + 1).to_string() } else { String::new() };
        [wave, placed.task.name.clone(), headline(&placed.task.contract.title, 50), notes.join("; ")]
    };
    let rows = waves
        .iter()
        .enumerate()
        .flat_map(|(wave, tasks)| tasks.iter().enumerate().map(move |(at, placed)| row(wave, at, placed)));
    let text =
        if waves.is_empty() { "Every task is merged.".into() } else { table([">WAVE", "TASK", "TITLE", "NOTE"], rows) };
    let names: Vec<Vec<_>> = waves.iter().map(|wave| wave.iter().map(|placed| &placed.task.name).collect()).collect();
    Ok(Reply::new(json!({ "waves": names }), text))
}

async fn start(call: Call) -> Result<Reply> {
    let (plan, settings) = (load_plan(&call)?, call.engine.current_settings()?);
    let git = call.git(&call.caller.origin.cwd);
    let repo = git.top_level().await?;
    let admitted = admit(&call, &plan)?;
    let (rules, agreement) = project::rules(&call, &repo).await?;
    let detached = || {
        ErrorKind::Refused
            .because("no branch is checked out to merge into")
            .hint("check one out, or set `target` in .seatmux/project.toml")
    };
    let target = rules.target.clone().or(git.current_branch().await?).ok_or_else(detached)?;
    git.tip(&target).await.map_err(|missing| missing.hint("lanes start from a commit, so make one first"))?;
    let mut branches = git.branches().await?;
    branches
        .extend(call.engine.model().tasks.iter().filter(|task| !task.archived).map(|task| task.lane.branch.clone()));
    let mut tasks = Vec::new();
    for planned in admitted {
        let (builder_agent, verifier_agent) = crew_for(&call, &settings.agents, &rules, &plan, planned)?;
        let (branch, worktree) = free_lane(&call, &repo, &branches, &planned.name);
        branches.push(branch.clone());
        // No name holds a `+`, so this is never another lane's worktree.
        let gate = PathBuf::from(format!("{}+gate", worktree.display()));
        let lane = Lane { branch, worktree, gate, builder_agent, verifier_agent, ..Lane::default() };
        tasks.push(NewTask { name: planned.name.clone(), contract: planned.contract.clone(), lane });
    }
    let preview = preview(&tasks, &target, &rules);
    if call.can_prompt() {
        call.confirm(preview.clone(), &format!("Start {}?", counted(tasks.len(), "lane")), "yes").await?;
    }
    agreement.keep(&call, &repo, &rules)?;
    let workspace = call.open_home()?;
    call.engine.set_environment(workspace, call.caller.origin.env.clone());
    let charter = Charter { plan: plan.file.clone(), context: plan.context.clone(), repo, target, rules };
    let wave = call.engine.change(|model| model.start_wave(workspace, call.caller.origin.seat, charter, tasks))?;
    let started = wave::status_reply(&call.engine.model(), workspace);
    let shown = if call.can_prompt() { String::new() } else { preview + "\n" };
    let number = call.engine.model().waves[wave].number;
    Ok(Reply { text: format!("{shown}Wave {number} has started. Follow it with `seatmux wave wait`."), ..started })
}

/// The tasks of the next wave that are not at work already, or with `--all` those of every wave.
pub(super) fn admit<'a>(call: &Call, plan: &'a Plan) -> Result<Vec<&'a PlannedTask>> {
    let model = call.engine.model();
    let stage = stages(&model, call.home());
    let waves = plan.waves(|task| stage(task) == Some(Stage::Merged));
    let wanted =
        waves.iter().take(if call.args.flag("all") { waves.len() } else { 1 }).flatten().map(|placed| placed.task);
    match wanted.filter(|task| stage(task).is_none()).collect::<Vec<_>>() {
        _ if waves.is_empty() => Err(ErrorKind::Refused.because("every task of the plan is merged")),
        none if none.is_empty() => Err(ErrorKind::Refused
            .because("every task that is ready has a lane already")
            .hint("see `seatmux wave status`")),
        admitted => Ok(admitted),
    }
}

/// A task's builder, and a verifier of another vendor if one is installed.
fn crew_for(call: &Call, agents: &Agents, rules: &Rules, plan: &Plan, task: &PlannedTask) -> Result<(Hire, Hire)> {
    let (env, cwd) = (&call.caller.origin.env, &call.caller.origin.cwd);
    let named =
        |name: &Option<String>| name.as_deref().map(|name| usable_agent(agents, Some(name), env, cwd)).transpose();
    let in_plan =
        |error: Error| Error { hint: error.hint, ..error_at(&plan.file, task.line_of("agent"), error.message) };
    let builder = match named(&task.agent).map_err(in_plan)? {
        Some(builder) => builder,
        None => usable_agent(agents, rules.builder.as_deref(), env, cwd)?,
    };
    let preferred = named(&rules.verifier)?;
    let mut candidates =
        preferred.into_iter().chain(named(&rules.builder).ok().flatten()).chain(installed_agents(agents, env, cwd));
    let verifier = candidates.find(|agent| agent.vendor != builder.vendor).or(preferred).unwrap_or(builder);
    let (model, effort, permissions) = (task.model.clone(), task.effort.clone(), rules.permissions);
    Ok((Hire { model, effort, permissions, ..hire(builder) }, Hire { permissions, ..hire(verifier) }))
}

/// A branch and a folder for `name` that nothing uses yet.
pub(super) fn free_lane(call: &Call, repo: &Path, branches: &[String], name: &str) -> (String, PathBuf) {
    let folder = call.engine.paths.worktrees(repo);
    // git cannot have both a branch `seatmux` and branches under it.
    let prefix = if branches.iter().any(|branch| branch == "seatmux") { "seatmux-" } else { "seatmux/" };
    let name = free_name(name, |name| {
        branches.iter().any(|branch| branch.strip_prefix(prefix) == Some(name)) || folder.join(name).exists()
    });
    (format!("{prefix}{name}"), folder.join(name))
}

fn preview(tasks: &[NewTask], target: &str, rules: &Rules) -> String {
    let rows = tasks.iter().map(|NewTask { name, contract, lane }| {
        let Hire { name: builder, model, effort, vendor, .. } = &lane.builder_agent;
        let builder =
            std::iter::once(builder).chain(model).chain(effort).map(String::as_str).collect::<Vec<_>>().join(" ");
        let same_vendor = if *vendor == lane.verifier_agent.vendor { " (same vendor)" } else { "" };
        [name.clone(), builder, format!("{}{same_vendor}", lane.verifier_agent.name), headline(&contract.title, 50)]
    });
    format!(
        "{}\n\ntarget       {target}\n{}",
        table(["TASK", "BUILDER", "VERIFIER", "TITLE"], rows),
        project::describe(rules)
    )
}
