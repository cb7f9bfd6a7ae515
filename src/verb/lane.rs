//! Steering one lane in mid-wave, and looking at its work.

use serde_json::json;

use super::charter::{AGENT, EFFORT, MODEL, crew_for, describe_agent};
use super::format::{UNKNOWN, table};
use super::*;
use crate::model::*;

const TASK: Param = Param::positional("task", Kind::Task, "The lane's task");
const LONGEST_LOG: u64 = 1 << 20;

pub const VERBS: &[Verb] = &[
    Verb::server("task pause", "Stop a lane's seats and free its slot, until it is retried", Who::Leads, |call| {
        Box::pin(pause(call))
    })
    .with(&[TASK]),
    Verb::server("task retry", "Let a blocked or paused lane go on", Who::Leads, |call| {
        Box::pin(async move { steer(&call, |model, task| model.retry(task, call.args.get("advice"))) })
    })
    .with(&[TASK, Param::positional("advice", Kind::LongText, "A word for its builder").optional()]),
    Verb::server("task reassign", "Give a lane, with its work so far, to another agent or model", Who::Leads, |call| {
        Box::pin(reassign(call))
    })
    .with(&[TASK, AGENT.in_form(), MODEL.in_form(), EFFORT.in_form()]),
    Verb::server("task cancel", "End a lane and its seats, and keep its work", Who::Leads, |call| {
        Box::pin(async move { steer(&call, Model::cancel) })
    })
    .with(&[TASK]),
    Verb::server(
        "task tell",
        "Send a message to a lane's builder, bringing it back if it has gone",
        Who::Leads,
        |call| Box::pin(tell(call)),
    )
    .with(&[TASK, Param::positional("text", Kind::LongText, "The message")]),
    Verb::server("task diff", "Print a lane's change", Who::Anyone, |call| Box::pin(diff(call))).with(&[TASK]),
    Verb::server("task log", "Print the output of a lane's set-up and checks", Who::Anyone, |call| Box::pin(log(call)))
        .with(&[TASK]),
    Verb::server("task watch", "Open a pane that follows a lane's checks", Who::Person, |call| Box::pin(watch(call)))
        .with(&[TASK]),
    Verb::server("task compare", "Show a task's copies side by side", Who::Anyone, |call| Box::pin(compare(call)))
        .with(&[Param::positional("task", Kind::Task, "The task, or any copy of it")]),
];

fn steer(call: &Call, change: impl FnOnce(&mut Model, TaskId) -> Result<()>) -> Result<Reply> {
    let id = call.task(call.args.text("task"))?.id;
    call.engine.change(|model| change(model, id))?;
    let model = call.engine.model();
    let task = &model.tasks[id];
    Ok(Reply::new(wave::lane_json(&model, task), format!("{} is {}", task.name, task.stage)))
}

/// It answers once the seats are gone, so that a retry cannot take their end for that of new ones.
async fn pause(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?.id;
    let seats: Vec<_> = call.engine.model().seats_of(task).map(|seat| seat.id).collect();
    let paused = steer(&call, Model::pause)?;
    call.engine.ended(&seats).await;
    Ok(paused)
}

async fn tell(call: Call) -> Result<Reply> {
    let told = steer(&call, |model, task| {
        let builder = model.tasks[task].lane.builder.and_then(|builder| model.any_seat(builder));
        builder.map_or(Ok(()), |builder| model.check_directs(call.actor, builder))?;
        model.tell(task, call.args.text("text").into())
    })?;
    Ok(Reply { text: format!("queued for its builder; {}", told.text), ..told })
}

async fn reassign(call: Call) -> Result<Reply> {
    let (task, mut wish) = (call.task(call.args.text("task"))?, Wish::of(&call.args));
    wish.agent.get_or_insert(task.lane.builder_agent.name.clone());
    let rules = call.engine.model().charter(&task).rules.clone();
    let (builder, verifier) = crew_for(&call, &call.engine.current_settings()?.agents, &rules, wish)?;
    steer(&call, |model, task| model.reassign(task, builder, verifier, ""))
}

async fn diff(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    let (to, patch) = call.engine.patch_of(task.id).await?;
    Ok(Reply::new(json!({ "task": task.name, "commit": to, "patch": patch }), patch))
}

async fn log(call: Call) -> Result<Reply> {
    use std::io::{Read, Seek, SeekFrom};
    let task = call.task(call.args.text("task"))?;
    let none = |_| ErrorKind::NotFound.because(format!("no set-up or check of {} is on record", task.name));
    let (mut file, mut bytes) = (std::fs::File::open(task.lane.log()).map_err(none)?, Vec::new());
    let start = file.metadata().cannot("read the log")?.len().saturating_sub(LONGEST_LOG);
    file.seek(SeekFrom::Start(start))
        .and_then(|_| file.take(LONGEST_LOG).read_to_end(&mut bytes))
        .cannot("read the log")?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(Reply::new(json!({ "task": task.name, "file": task.lane.log(), "text": text }), text.trim_end()))
}

async fn watch(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    let follow = ["tail", "-n", "200", "-F", &task.lane.log().to_string_lossy()].map(String::from).to_vec();
    let seat = call.engine.change(|model| {
        model.add_seat(NewSeat {
            name: Some(model.free_seat_name(task.workspace, &slug(&format!("checks-{}", task.name)))),
            workspace: task.workspace,
            parent: task.lane.builder.filter(|&builder| model.seats.get(builder).is_some()),
            role: None,
            program: Program::Command(follow),
            agent: None,
            cwd: model.charter(&task).repo.clone(),
            task: Some(task.id),
            prompt: None,
        })
    })?;
    spawn::started(&call, seat).await
}

async fn compare(call: Call) -> Result<Reply> {
    let name = call.args.text("task");
    let one = call.task(&format!("{name}.1")).or_else(|_| call.task(name))?;
    let model = call.engine.model();
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for task in model.tasks.iter().filter(|task| task.id == one.id || task.is_copy_with(&one)) {
        let (spend, lane) = (model.spend_on(task.id), &task.lane);
        let seconds = lane.ready.map(|ready| ready.since(lane.began).as_secs());
        let mut entry = wave::lane_json(&model, task);
        (entry["builder"], entry["seconds"], entry["cost"]) =
            (describe_agent(&lane.builder_agent).into(), seconds.into(), spend.and_then(Spend::cost).into());
        json.push(entry);
        let known = [
            task.checks().map(|checks| checks.word().into()),
            task.verdict().map(|verdict| verdict.to_string()),
            lane.handed_in.as_ref().map(|handed_in| handed_in.diff.to_string()),
            seconds.map(|seconds| format!("{}:{:02}", seconds / 60, seconds % 60)),
            spend.map(dollars),
        ];
        let [checks, verdict, diff, time, cost] = known.map(|figure| figure.unwrap_or(UNKNOWN.into()));
        rows.push([
            task.name.clone(),
            describe_agent(&lane.builder_agent),
            task.stage.to_string(),
            checks,
            verdict,
            diff,
            time,
            cost,
        ]);
    }
    let shown = table(["COPY", "BUILDER", "STAGE", "CHECKS", "VERDICT", "DIFF", ">TIME", ">COST"], rows);
    Ok(Reply::new(json, format!("{shown}\n\nPick one with `seatmux merge COPY`; the others are then cancelled.")))
}
