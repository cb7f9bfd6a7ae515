//! Following a wave.

use serde_json::{Value, json};

use super::call::{TIMEOUT, WORKSPACE};
use super::format::{UNKNOWN, table};
use super::*;
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("wave status", "Show each lane's stage, checks and verdict", Who::Anyone, |call| {
        Box::pin(status(call))
    })
    .with(&[WORKSPACE]),
    Verb::server("wave wait", "Wait until no lane can move by itself", Who::Anyone, |call| Box::pin(wait(call)))
        .with(&[TIMEOUT, WORKSPACE]),
];

pub(super) fn workspace_with_wave(call: &Call) -> Result<WorkspaceId> {
    let none =
        ErrorKind::NotFound.because("no wave has started in this workspace").hint("run `seatmux wave start PLAN`");
    call.home().filter(|&home| call.engine.model().last_wave(home).is_some()).ok_or(none)
}

pub(super) fn lane_json(model: &Model, task: &Task) -> Value {
    let (lane, name) = (&task.lane, |seat: Option<SeatId>| Some(&model.any_seat(seat?)?.name));
    let handed_in = lane.handed_in.as_ref();
    json!({
        "task": task.name,
        "stage": task.stage,
        "seat": name(lane.builder),
        "verifier": name(lane.verifier),
        "worktree": lane.base.as_ref().map(|_| &lane.worktree),
        "host": lane.host,
        "branch": lane.branch,
        "pull_request": lane.proposal.as_ref().and_then(|proposal| proposal.url.as_ref()),
        "round": lane.round,
        "commit": handed_in.map(|handed_in| &handed_in.commit),
        "diff": handed_in.map(|handed_in| handed_in.diff),
        "checks": task.checks().map(Checks::word),
        "verdict": task.verdict(),
        "reason": handed_in.and_then(|handed_in| Some(&handed_in.ruling.as_ref()?.reason)),
        "one_vendor": task.has_one_vendor(),
        "note": task.note,
        "landed": lane.landed.as_ref().map(|landed| &landed.commit),
        "ticks": task.ruling().map(|ruling| &ruling.ticks),
        "route": task.contract.route,
        "report": lane.report,
        "port": lane.base.as_ref().map(|_| lane.port),
    })
}

pub(super) fn status_reply(model: &Model, workspace: WorkspaceId) -> Reply {
    let inbox = model.inbox();
    let rows = model.lanes(workspace).map(|task| {
        let diff = task.lane.handed_in.as_ref().map(|handed_in| handed_in.diff.to_string());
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
        Ok(workspace) => {
            call.engine.review_cosigned(workspace).await;
            status_reply(&call.engine.model(), workspace)
        }
        Err(_) => {
            Reply::new(json!({ "wave": null, "lanes": [] }), "No wave has started here. Run `seatmux wave start PLAN`.")
        }
    })
}

async fn wait(call: Call) -> Result<Reply> {
    let workspace = workspace_with_wave(&call)?;
    call.engine.review_cosigned(workspace).await;
    let _awaiting = call.awaiting(vec![Topic::Wave(workspace)]);
    let at_rest = call.engine.until(|model| {
        if let Some(Question { id, text, .. }) = call.actor.seat().and_then(|lead| model.questions_for(lead).next()) {
            let status = status_reply(model, workspace).needs_someone_if(true);
            let text = format!(
                "{}\n\nQuestion {id} is yours to `answer`, or to `pass` to the person: {}",
                status.text,
                headline(text, 500)
            );
            return Some(Reply { text, ..status });
        }
        if !model.wave_rests(workspace) {
            return None;
        }
        let mut lanes = model.lanes(workspace);
        let is_stuck = lanes
            .any(|task| matches!(task.stage, Stage::Planning | Stage::Building | Stage::Verifying | Stage::Blocked));
        Some(status_reply(model, workspace).needs_someone_if(is_stuck))
    });
    call.within_timeout(at_rest, "the lanes go on").await.inspect(|_| call.learned(Topic::Wave(workspace)))
}
