//! From a plan to lanes: `wave start` lets the next wave in, and `wave add` one more lane.

use std::collections::HashMap;

use super::call::{WORKSPACE, YES};
use super::charter::{AFTER, AGENT, CRITERION, Draft, EFFORT, MODEL, NAME, PATHS, ROUTE, TEXT, TITLE};
use super::tracker::Listing;
use super::wave_plan::{ACCEPT, FILE, admit, after, load_plan};
use super::*;
use crate::model::*;
use crate::plan::PlannedTask;

pub const VERBS: &[Verb] = &[
    Verb::server("wave start", "Give each ready task a branch, a worktree and a builder", Who::Leads, |call| {
        Box::pin(async move { start(&call, &[]).await })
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
        TITLE,
        TEXT,
        CRITERION,
        NAME,
        PATHS,
        AFTER,
        ROUTE,
        AGENT.in_form(),
        MODEL,
        EFFORT,
        WORKSPACE,
        YES,
    ]),
];

/// `agreed` are the tasks that the person has said yes to. If the wave is any other, or would land on another
/// branch than the last, they are asked.
pub(super) async fn start(call: &Call, agreed: &[String]) -> Result<Reply> {
    let (plan, listing) = load_plan(call).await?;
    listing.iter().try_for_each(|listing| listing.check_not_held(&call.args.list("task"), &plan))?;
    let admitted = admit(call, &plan)?;
    let mut draft = Draft::new(call, &call.caller.origin.cwd, None).await?;
    draft.charter = Charter {
        plan: Some(plan.file.clone()),
        context: plan.context.clone(),
        next: after(call, &plan, &admitted),
        is_whole_plan: call.args.flag("all"),
        ..draft.charter
    };
    let (mut tasks, copies) = (Vec::new(), copies(call)?);
    let mut berths = HashMap::new();
    for planned in admitted {
        let first = tasks.len();
        let PlannedTask { name, contract, wish, .. } = planned;
        if copies.is_empty() {
            let in_plan = |error: Error| if wish.agent.is_some() { planned.error_at("agent", error) } else { error };
            tasks.push(draft.task(name, contract.clone(), wish.clone()).map_err(in_plan)?);
        }
        for (wish, number) in copies.iter().zip(1..) {
            let mut copy = draft.task(&format!("{name}.{number}"), contract.clone(), wish.clone())?;
            copy.lane.copy_of = Some(name.clone());
            tasks.push(copy);
        }
        for (task, wanted) in tasks[first..].iter_mut().zip(planned.host.iter().cycle()) {
            let needs = (wanted, task.contract.route == Route::Full, task.lane.builder_agent.name.clone());
            if !berths.contains_key(&needs) {
                let fit = host::for_lane(call, &draft.charter, task, wanted).await;
                berths.insert(needs.clone(), fit.map_err(|error| planned.error_at("host", error))?);
            }
            task.lane.berths.clone_from(&berths[&needs]);
        }
    }
    begin(call, draft, tasks, listing, agreed).await
}

async fn begin(
    call: &Call,
    draft: Draft<'_>,
    tasks: Vec<NewTask>,
    listing: Option<Listing>,
    agreed: &[String],
) -> Result<Reply> {
    let last_target = call.home().and_then(|home| Some(call.engine.model().last_plan(home)?.target.clone()));
    if agreed.is_empty() {
        draft.confirm(&tasks).await?;
    } else if tasks.iter().map(|task| &task.name).ne(agreed)
        || last_target.is_some_and(|last| last != draft.charter.target)
    {
        draft.insist_on_a_yes(&tasks).await?;
    }
    let shown = if call.can_prompt() { String::new() } else { draft.preview(&tasks) + "\n" };
    draft.begin(tasks, |model, lanes| {
        listing.iter().for_each(|listing| model.link_lanes(lanes, &listing.source, &listing.tickets));
        Ok(())
    })?;
    let started = wave::status_reply(&call.engine.model(), wave::workspace_with_wave(call)?);
    // On a screen, the sidebar follows it.
    let follow = if call.caller.workspace.is_some() { "" } else { " Follow it with `seatmux wave wait`." };
    Ok(Reply { text: format!("{shown}Wave {} is under way.{follow}", started.json["wave"]), ..started })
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
    begin(&call, draft, vec![task], None, &[]).await
}
