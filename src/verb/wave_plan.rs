//! Reading a plan against what has run: `wave plan` shows its waves, and the next one is picked here.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use serde_json::json;

use super::call::WORKSPACE;
use super::format::table;
use super::tracker::{self, Listing};
use super::*;
use crate::model::*;
use crate::plan::{Placed, Plan, PlannedTask, Wait};

pub(super) const FILE: Param =
    Param::positional("file", Kind::Path, "A plan, folder or tracker; default: the last, or plan.md").optional();

pub(super) const ACCEPT: Param =
    Param::named("accept", Kind::Text, "Let in this task, which a stranger wrote; may be repeated").many();

pub const VERBS: &[Verb] =
    &[Verb::server("wave plan", "Show the waves of a plan, and why each task waits", Who::Anyone, |call| {
        Box::pin(plan(call))
    })
    .with(&[FILE, ACCEPT, WORKSPACE])];

const PLANNERS_FILE: &str = "plan.md";

pub(super) async fn load_plan(call: &Call) -> Result<(Plan, Option<Listing>)> {
    let last = || call.engine.model().last_plan(call.home()?)?.plan.clone();
    let missing = || {
        ErrorKind::Usage
            .because("no wave has run here and there is no plan.md, so name a plan")
            .hint("`seatmux plan \"an idea\"` has one written")
    };
    let planned = || call.path(PLANNERS_FILE).is_file().then(|| PLANNERS_FILE.into());
    let name = call.args.owned("file").or_else(|| Some(last()?.to_string_lossy().into()));
    let name = name.or_else(planned).ok_or_else(missing)?;
    match tracker::source_named(call, &name)? {
        Some(source) => tracker::plan_of(call, source).await.map(|(plan, listing)| (plan, Some(listing))),
        None => Plan::load(&call.path(&name)).map(|plan| (plan, None)),
    }
}

/// How far this very task has come. One with its id but another title is left from an earlier plan.
fn stages<'a>(model: &'a Model, home: Option<WorkspaceId>) -> impl Fn(&PlannedTask) -> Option<Stage> + 'a {
    let at_home = model
        .tasks
        .iter()
        .filter(|task| Some(task.workspace) == home && task.stage != Stage::Cancelled && !task.awaits_start());
    let known: HashMap<_, _> = at_home.map(|task| (task.planned_name().clone(), task)).collect();
    move |planned| {
        let task =
            known.get(&planned.name).filter(|task| task.contract.title == planned.contract.title || !task.has_ended());
        task.map(|task| task.stage)
    }
}

async fn plan(call: Call) -> Result<Reply> {
    let (plan, listing) = load_plan(&call).await?;
    let (reply, waves) = describe(&call, &plan, listing)?;
    if let Actor::Seat(planner, Role::Planner) = call.actor {
        let checked = upcoming(&call, &plan).map(|next| CheckedPlan { next, waves });
        call.engine.change(|model| model.tie(planner, |seat| seat.ties.plan = checked));
    }
    Ok(reply)
}

/// The reply, and its table of waves.
fn describe(call: &Call, plan: &Plan, listing: Option<Listing>) -> Result<(Reply, String)> {
    let model = call.engine.model();
    let held: Vec<_> = listing
        .iter()
        .flat_map(|listing| &listing.held)
        .map(|(task, why)| json!({ "task": task, "why": why }))
        .collect();
    let shown_held = listing.as_ref().map(Listing::describe_held).unwrap_or_default();
    let stage = stages(&model, call.home());
    let waves = plan.waves(|task| stage(task).is_some_and(Stage::is_success));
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
    let names: Vec<Vec<_>> = waves.iter().map(|wave| wave.iter().map(|placed| &placed.task.name).collect()).collect();
    if waves.is_empty() {
        let text = if held.is_empty() { "Every task is merged." } else { &shown_held };
        return Ok((Reply::new(json!({ "waves": names, "held": held }), text), String::new()));
    }
    let shown = brief::paragraphs([table([">WAVE", "TASK", "TITLE", "NOTE"], rows), shown_held]);
    let hand_off = write_hand_off(call, plan, &waves, &shown)?;
    let text = format!("{shown}\n\nThe orchestrator's hand-off, with each lane's prompt: {}", hand_off.display());
    Ok((Reply::new(json!({ "waves": names, "held": held, "handoff": hand_off }), text), shown))
}

fn write_hand_off(call: &Call, plan: &Plan, waves: &[Vec<Placed>], shown: &str) -> Result<PathBuf> {
    let rules = super::plan::known_rules(call);
    let charter = Charter { context: plan.context.clone(), rules, ..Charter::default() };
    let hand_off = include_str!("../../assets/handoff.md")
        .replace("{plan}", &plan.file.to_string_lossy())
        .replace("{waves}", shown);
    let prompts = waves.iter().flatten().map(|Placed { task: PlannedTask { name, contract, .. }, .. }| {
        let lane = Lane { branch: format!("seatmux/{name}"), worktree: name.into(), ..Lane::default() };
        let task = NewTask { name: name.clone(), contract: contract.clone(), lane }.queued(
            TaskId(0),
            WorkspaceId(0),
            WaveId(0),
        );
        format!("---\n\n{}", brief::builder(&task, &charter))
    });
    let file = call.engine.paths.hand_off(&plan.file);
    let written = std::fs::create_dir_all(file.parent().unwrap_or(&file))
        .and_then(|()| std::fs::write(&file, brief::paragraphs(std::iter::once(hand_off).chain(prompts)) + "\n"));
    written.cannot(format!("write {}", file.display())).map(|()| file)
}

/// The tasks of the next wave that are not at work already; or those named; or with `--all`, every one.
pub(super) fn admit<'a>(call: &Call, plan: &'a Plan) -> Result<Vec<&'a PlannedTask>> {
    let (model, named) = (call.engine.model(), call.args.list("task"));
    if let Some(stray) = named.iter().find(|name| plan.tasks.iter().all(|task| task.name != **name)) {
        return Err(Error::unknown("task", stray, plan.tasks.iter().map(|task| task.name.as_str())));
    }
    let stage = stages(&model, call.home());
    let waves = plan.waves(|task| stage(task).is_some_and(Stage::is_success));
    let wanted = waves.iter().take(if call.args.flag("all") || !named.is_empty() { waves.len() } else { 1 }).flatten();
    let wanted = wanted.map(|placed| placed.task).filter(|task| named.is_empty() || named.contains(&task.name));
    match wanted.filter(|task| stage(task).is_none()).collect::<Vec<_>>() {
        _ if waves.is_empty() => Err(ErrorKind::Refused.because("every task of the plan is merged")),
        none if none.is_empty() => Err(ErrorKind::Refused
            .because("every task that is ready has a lane already")
            .hint("see `seatmux wave status`")),
        admitted => {
            let started = plan.tasks.iter().filter(|task| stage(task).is_some());
            let coming: HashSet<_> = admitted.iter().copied().chain(started).map(|task| &task.name).collect();
            match admitted
                .iter()
                .find_map(|task| Some((task, task.contract.after.iter().find(|name| !coming.contains(name))?)))
            {
                Some((task, earlier)) => Err(ErrorKind::Refused
                    .because(format!("{} comes after {earlier}, which has not started", task.name))
                    .hint(format!("add --task {earlier}"))),
                None => Ok(admitted),
            }
        }
    }
}

pub(super) fn upcoming(call: &Call, plan: &Plan) -> Option<Upcoming> {
    let tasks = admit(call, plan).ok()?.iter().map(|task| task.name.clone()).collect();
    Some(Upcoming { plan: plan.file.clone(), tasks })
}

/// The tasks that can start once `admitted`, and all that has a lane, is merged.
pub(super) fn after(call: &Call, plan: &Plan, admitted: &[&PlannedTask]) -> Vec<String> {
    let (model, admitted): (_, HashSet<_>) = (call.engine.model(), admitted.iter().map(|task| &task.name).collect());
    let stage = stages(&model, call.home());
    let waves = plan.waves(|task| admitted.contains(&task.name) || stage(task).is_some());
    waves.iter().take(1).flatten().map(|placed| placed.task.name.clone()).collect()
}
