//! Following a wave, and finishing it.

use serde_json::{Value, json};

use super::call::{TIMEOUT, WORKSPACE};
use super::format::{UNKNOWN, counted, table};
use super::*;
use crate::model::*;
use crate::plan::Plan;

pub const VERBS: &[Verb] = &[
    Verb::server("wave status", "Show each lane's stage, checks and verdict", Who::Anyone, |call| {
        Box::pin(status(call))
    })
    .with(&[WORKSPACE]),
    Verb::server("wave wait", "Wait until no lane can move by itself", Who::Anyone, |call| Box::pin(wait(call)))
        .with(&[TIMEOUT, WORKSPACE]),
    Verb::server("wave finish", "Sum up the wave, and prune the lanes that are merged", Who::Leads, |call| {
        Box::pin(finish(call))
    })
    .with(&[WORKSPACE]),
];

fn workspace_with_wave(call: &Call) -> Result<WorkspaceId> {
    let none =
        ErrorKind::NotFound.because("no wave has started in this workspace").hint("run `seatmux wave start PLAN`");
    call.home().filter(|&home| call.engine.model().last_wave(home).is_some()).ok_or(none)
}

fn lane_json(model: &Model, task: &Task) -> Value {
    let (lane, name) = (&task.lane, |seat: Option<SeatId>| Some(&model.any_seat(seat?)?.name));
    let handed_in = lane.handed_in.as_ref();
    json!({
        "task": task.name,
        "stage": task.stage,
        "seat": name(lane.builder),
        "verifier": name(lane.verifier),
        "worktree": lane.base.as_ref().map(|_| &lane.worktree),
        "branch": lane.branch,
        "round": lane.round,
        "commit": handed_in.map(|handed_in| &handed_in.commit),
        "diff": handed_in.map(|handed_in| handed_in.diff),
        "checks": task.checks().map(Checks::word),
        "verdict": task.verdict(),
        "reason": handed_in.and_then(|handed_in| Some(&handed_in.ruling.as_ref()?.reason)),
        "one_vendor": task.has_one_vendor(),
        "note": task.note,
        "landed": lane.landed,
    })
}

pub(super) fn status_reply(model: &Model, workspace: WorkspaceId) -> Reply {
    let inbox = model.inbox();
    let rows = model.lanes(workspace).map(|task| {
        let diff = task
            .lane
            .handed_in
            .as_ref()
            .map(|handed_in| format!("+{} -{}", handed_in.diff.added, handed_in.diff.removed));
        let one_vendor = if task.has_one_vendor() { " (one vendor)" } else { "" };
        let need =
            inbox.iter().find(|item| item.task == Some(task.id) && item.kind != Need::Merge).map(|item| &item.text);
        [
            task.name.clone(),
            task.stage.to_string(),
            task.lane.round.to_string(),
            task.checks().map_or(UNKNOWN, Checks::word).into(),
            task.verdict().map_or(UNKNOWN.into(), |verdict| format!("{verdict}{one_vendor}")),
            diff.unwrap_or(UNKNOWN.into()),
            headline(need.or(task.note.as_ref()).map_or("", String::as_str), 300),
        ]
    });
    let text = table(["TASK", "STAGE", ">ROUND", "CHECKS", "VERDICT", "DIFF", ""], rows);
    let lanes: Vec<_> = model.lanes(workspace).map(|task| lane_json(model, task)).collect();
    let text = if lanes.is_empty() { "The last wave is finished." } else { &text };
    Reply::new(json!({ "wave": model.last_wave(workspace).map(|wave| wave.number), "lanes": lanes }), text)
}

async fn status(call: Call) -> Result<Reply> {
    Ok(match workspace_with_wave(&call) {
        Ok(workspace) => status_reply(&call.engine.model(), workspace),
        Err(_) => {
            Reply::new(json!({ "wave": null, "lanes": [] }), "No wave has started here. Run `seatmux wave start PLAN`.")
        }
    })
}

async fn wait(call: Call) -> Result<Reply> {
    let workspace = workspace_with_wave(&call)?;
    let at_rest = call.engine.until(|model| {
        let mut lanes = model.lanes(workspace);
        // A queued task may be waiting for a slot that a lane in another workspace will free.
        let awaits_slot = || lanes.clone().any(|task| task.stage == Stage::Queued) && model.free_slots() == 0;
        let moves = |task: &Task| (task.workspace == workspace || awaits_slot()) && model.moves_by_itself(task);
        if model.tasks.iter().any(moves) {
            return None;
        }
        let is_stuck = lanes.any(|task| matches!(task.stage, Stage::Building | Stage::Verifying | Stage::Blocked));
        Some(status_reply(model, workspace).needs_someone_if(is_stuck))
    });
    call.within_timeout(at_rest, "the lanes go on").await
}

async fn finish(call: Call) -> Result<Reply> {
    let (engine, workspace) = (&call.engine, workspace_with_wave(&call)?);
    let (ended, open): (Vec<_>, Vec<_>) = engine.model().lanes(workspace).cloned().partition(Task::has_ended);
    let seats: Vec<_> = ended
        .iter()
        .flat_map(|task| engine.model().seats_of(task.id).map(|seat| seat.id).collect::<Vec<_>>())
        .collect();
    engine.change(|model| ended.iter().for_each(|task| model.dismiss_seats(task.id)));
    engine.ended(&seats).await;
    let (mut rows, mut json, mut total) = (Vec::new(), Vec::new(), Spend::default());
    for task in &ended {
        let kept = engine.prune_lane(task.id).await.unwrap_or_else(|error| Some(error.message));
        let outcome =
            kept.as_ref().map_or("pruned".into(), |why| format!("kept {}: {why}", task.lane.worktree.display()));
        engine.change(|model| model.archive(task.id, &outcome));
        let spend =
            engine.model().seats_of(task.id).filter_map(|seat| seat.spend).reduce(|a, b| [a, b].into_iter().sum());
        total += spend.unwrap_or_default();
        let stage =
            format!("{}{}", task.stage, task.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default());
        rows.push([
            task.name.clone(),
            stage,
            task.lane.round.to_string(),
            spend.map_or(UNKNOWN.into(), dollars),
            outcome,
        ]);
        json.push(json!({ "task": task.name, "stage": task.stage, "rounds": task.lane.round, "cost": spend.and_then(Spend::cost), "kept": kept }));
    }
    let still_open = |task: &Task| {
        [task.name.clone(), task.stage.to_string(), task.lane.round.to_string(), UNKNOWN.into(), "still open".into()]
    };
    rows.extend(open.iter().map(still_open));
    let merged = ended.iter().filter(|task| task.stage == Stage::Merged).count();
    let mut text = format!("{merged} of {} merged", counted(rows.len(), "task"));
    if total.tokens.total() > 0 {
        text += &format!(", for {} tokens and {} at list price", tokens(total.tokens.total()), dollars(total));
    }
    let next = next_wave(&call, workspace);
    if !rows.is_empty() {
        text = format!("{}\n\n{text}.", table(["TASK", "STAGE", ">ROUNDS", ">COST", "WORKTREE"], rows));
    }
    if !next.is_empty() {
        text += &format!("\nNext: {}. Run `seatmux wave start`.", next.join(", "));
    }
    let open: Vec<_> = open.iter().map(|task| &task.name).collect();
    Ok(Reply::new(
        json!({ "lanes": json, "open": open, "next": next, "tokens": total.tokens, "cost": total.cost() }),
        text,
    ))
}

/// Empty if the plan is done, or no longer reads: `wave start` will say which.
fn next_wave(call: &Call, workspace: WorkspaceId) -> Vec<String> {
    let plan = call.engine.model().last_wave(workspace).and_then(|wave| Plan::load(&wave.charter.plan).ok());
    plan.iter()
        .flat_map(|plan| wave_start::admit(call, plan).unwrap_or_default())
        .map(|task| task.name.clone())
        .collect()
}
