//! From a plan to lanes: `wave plan` shows the waves, `wave start` lets the next one in, and `wave add` one more lane.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::json;

use super::call::{WORKSPACE, YES};
use super::charter::{AGENT, CRITERION, Draft, EFFORT, MODEL, TEXT};
use super::format::table;
use super::tracker::{self, Listing};
use super::*;
use crate::model::*;
use crate::plan::{Placed, Plan, PlannedTask, Wait};

const FILE: Param = Param::positional(
    "file",
    Kind::Path,
    "The plan, a folder with a file for each task, or a tracker such as linear:ENG@label; default: the last one",
)
.optional();

const ACCEPT: Param =
    Param::named("accept", Kind::Text, "Let in this task, which a stranger wrote; may be repeated").many();

pub const VERBS: &[Verb] = &[
    Verb::server("wave plan", "Show the waves of a plan, and why each task waits", Who::Anyone, |call| {
        Box::pin(plan(call))
    })
    .with(&[FILE, ACCEPT, WORKSPACE]),
    Verb::server("wave start", "Give each ready task a branch, a worktree and a builder", Who::Leads, |call| {
        Box::pin(start(call))
    })
    .with(&[
        FILE,
        Param::flag("all", "Let later tasks in too, as they become ready").in_form(),
        Param::named("task", Kind::Text, "Start only this task; may be repeated").many(),
        ACCEPT,
        Param::named(
            "copies",
            Kind::Text,
            "Run each task on several builders: a number, or a list such as claude:opus,codex",
        ),
        WORKSPACE,
        YES,
    ]),
    Verb::server("wave add", "Add one lane, with no plan", Who::Leads, |call| Box::pin(add(call))).with(&[
        Param::positional("title", Kind::Text, "What to do, in a line"),
        TEXT,
        CRITERION,
        Param::named("name", Kind::Text, "Default: made from the title"),
        Param::named("paths", Kind::Text, "A path that it will touch; may be repeated").many(),
        Param::named("after", Kind::Task, "A task that must be merged first; may be repeated").many(),
        Param::named("route", Kind::Choice(Route::PLANNED), "Default: fix"),
        AGENT.in_form(),
        MODEL,
        EFFORT,
        WORKSPACE,
        YES,
    ]),
];

const PLANNERS_FILE: &str = "plan.md";

pub(super) async fn load_plan(call: &Call) -> Result<(Plan, Option<Listing>)> {
    let last = || call.engine.model().last_plan(call.home()?)?.plan.clone();
    let missing = || {
        ErrorKind::Usage
            .because("no wave has run here, so name a plan")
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
    let ((plan, listing), model) = (load_plan(&call).await?, call.engine.model());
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
        return Ok(Reply::new(
            json!({ "waves": names, "held": held }),
            if held.is_empty() { "Every task is merged." } else { &shown_held },
        ));
    }
    let shown = brief::paragraphs([table([">WAVE", "TASK", "TITLE", "NOTE"], rows), shown_held]);
    let hand_off = write_hand_off(&call, &plan, &waves, &shown)?;
    let text = format!("{shown}\n\nThe orchestrator's hand-off, with each lane's prompt: {}", hand_off.display());
    Ok(Reply::new(json!({ "waves": names, "held": held, "handoff": hand_off }), text))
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

pub(super) async fn start(call: Call) -> Result<Reply> {
    let (plan, listing) = load_plan(&call).await?;
    listing.iter().try_for_each(|listing| listing.check_not_held(&call.args.list("task"), &plan))?;
    let admitted = admit(&call, &plan)?;
    let mut draft = Draft::new(&call, &call.caller.origin.cwd, None).await?;
    draft.charter = Charter {
        plan: Some(plan.file.clone()),
        context: plan.context.clone(),
        is_whole_plan: call.args.flag("all"),
        ..draft.charter
    };
    let (mut tasks, copies) = (Vec::new(), copies(&call)?);
    let mut berths = std::collections::HashMap::new();
    for planned in admitted {
        let first = tasks.len();
        let PlannedTask { name, contract, agent, model, effort, .. } = planned;
        let wish = Wish { agent: agent.clone(), model: model.clone(), effort: effort.clone() };
        if copies.is_empty() {
            let in_plan = |error: Error| if agent.is_some() { planned.error_at("agent", error) } else { error };
            tasks.push(draft.task(name, contract.clone(), wish).map_err(in_plan)?);
        }
        for (wish, number) in copies.iter().zip(1..) {
            let mut copy = draft.task(&format!("{name}.{number}"), contract.clone(), wish.clone())?;
            copy.lane.copy_of = Some(name.clone());
            tasks.push(copy);
        }
        for (task, wanted) in tasks[first..].iter_mut().zip(planned.host.iter().cycle()) {
            let needs = (wanted, task.contract.route == Route::Full, task.lane.builder_agent.name.clone());
            if !berths.contains_key(&needs) {
                let fit = host::for_lane(&call, &draft.charter, task, wanted).await;
                berths.insert(needs.clone(), fit.map_err(|error| planned.error_at("host", error))?);
            }
            task.lane.berths.clone_from(&berths[&needs]);
        }
    }
    begin(&call, draft, tasks, listing).await
}

async fn begin(call: &Call, draft: Draft<'_>, tasks: Vec<NewTask>, listing: Option<Listing>) -> Result<Reply> {
    draft.confirm(&tasks).await?;
    let shown = if call.can_prompt() { String::new() } else { draft.preview(&tasks) + "\n" };
    draft.begin(tasks, |model, lanes| {
        listing.iter().for_each(|listing| model.link_lanes(lanes, &listing.source, &listing.tickets));
        Ok(())
    })?;
    let started = wave::status_reply(&call.engine.model(), wave::workspace_with_wave(call)?);
    Ok(Reply {
        text: format!("{shown}Wave {} is under way. Follow it with `seatmux wave wait`.", started.json["wave"]),
        ..started
    })
}

/// A builder for each copy. A bare number goes round the agents that are installed.
fn copies(call: &Call) -> Result<Vec<Wish>> {
    let Some(asked) = call.args.get("copies") else { return Ok(Vec::new()) };
    let (settings, origin) = (call.engine.settings(), &call.caller.origin);
    let installed: Vec<_> =
        installed_agents(&settings.agents, &origin.env, &origin.cwd).map(|agent| agent.name.as_str()).collect();
    let builders: Vec<_> = match asked.parse::<usize>() {
        Ok(count) => installed.into_iter().cycle().take(count.min(SLOTS + 1)).collect(),
        Err(_) => asked.split(',').collect(),
    };
    if !(2..=SLOTS).contains(&builders.len()) {
        return Err(ErrorKind::Usage.because(format!("--copies takes from 2 to {SLOTS} builders")));
    }
    let wish = |builder: &str| {
        let mut parts = builder.trim().splitn(3, ':').map(|part| Some(part.to_owned()).filter(|part| !part.is_empty()));
        Wish { agent: parts.next().flatten(), model: parts.next().flatten(), effort: parts.next().flatten() }
    };
    Ok(builders.into_iter().map(wish).collect())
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
            let coming: std::collections::HashSet<_> =
                admitted.iter().copied().chain(started).map(|task| &task.name).collect();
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

async fn add(call: Call) -> Result<Reply> {
    let args = &call.args;
    let after =
        args.list("after").iter().map(|name| Ok(call.task(name)?.planned_name().clone())).collect::<Result<_>>()?;
    let (title, text, route) =
        (args.text("title").into(), args.text("text").into(), args.parsed("route")?.unwrap_or_default());
    let contract = Contract { title, text, criteria: args.list("criterion"), paths: args.list("paths"), after, route };
    let running = call
        .home()
        .and_then(|home| call.engine.model().lanes(home).last().map(|task| call.engine.model().charter(task).clone()));
    let mut draft =
        Draft::new(&call, &call.caller.origin.cwd, running.as_ref().map(|wave| wave.target.clone())).await?;
    draft.charter.context = running.map(|wave| wave.context).unwrap_or_default();
    let task = draft.task(&args.owned("name").unwrap_or_else(|| slug(&contract.title)), contract, Wish::of(args))?;
    begin(&call, draft, vec![task], None).await
}
