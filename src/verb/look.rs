//! Verbs that only look: at the seats, their screens and the ledger.

use serde_json::{Value, json};

use super::call::SEAT;
use super::format::{UNKNOWN, table};
use super::*;
use crate::engine::{local, now};
use crate::model::*;
use crate::store::LedgerFilter;

pub const VERBS: &[Verb] = &[
    Verb::server("list", "List the seats, with status and tokens", Who::Anyone, |call| Box::pin(list(call))),
    Verb::server("read", "Print a seat's screen as plain text", Who::Anyone, |call| Box::pin(read(call)))
        .with(&[SEAT, Param::flag("history", "Its history too, with wrapped lines joined")]),
    Verb::server("ledger", "Show the record of what happened", Who::Anyone, |call| Box::pin(ledger(call))).with(&[
        Param::named("task", Kind::Task, "Only this task's entries"),
        Param::named("seat", Kind::Seat, "Only this seat's entries"),
        Param::named("workspace", Kind::Workspace, "Only this workspace's entries"),
        Param::named("kind", Kind::Text, "Only entries of this kind, such as verdict, merged or forced"),
        Param::named("since", Kind::Text, "Only entries younger than this, such as 2h"),
        Param::named("last", Kind::Text, "How many of the newest entries; 100 by default"),
    ]),
];

pub(super) fn seat_json(engine: &Engine, model: &Model, seat: &Seat) -> Value {
    let (size, agent) = (engine.pane(seat.id).map(|pane| pane.terminal().size()), seat.agent.as_ref());
    json!({
        "name": seat.name,
        "workspace": model.workspaces[seat.workspace].name,
        "parent": model.ancestors(seat).next().map(|parent| &parent.name),
        "role": seat.role,
        "agent": agent.map(|agent| &agent.name),
        "model": agent.and_then(|agent| agent.model.as_ref()),
        "conversation": seat.conversation.as_ref().map(|conversation| &conversation.id),
        "task": seat.task.map(|task| &model.tasks[task].name),
        "status": seat.status(),
        "reason": seat.trouble(),
        "limit_resets": seat.evidence.limit_resets().and_then(|at| jiff::Timestamp::from_millisecond(at.0).ok().map(|at| at.to_string())),
        "background_job": seat.has_background_job(),
        "sub_agents": seat.sub_agents().map(sub_agent_json).collect::<Vec<_>>(),
        "parked": seat.is_parked(),
        "delegated": seat.post.delegated,
        "queued": seat.waiting_messages(),
        "pid": seat.pid,
        "cwd": seat.ties.far.as_ref().map_or(&seat.cwd, |far| &far.folder),
        "host": model.far(seat).map(|far| far.host),
        "outage": seat.evidence.outage.as_ref().filter(|_| seat.exit.is_none()),
        "cols": size.map(|size| size.cols),
        "rows": size.map(|size| size.rows),
        "tokens": seat.spend.map(|spend| spend.tokens),
        "cost": seat.spend.and_then(Spend::cost),
        "context_percent": seat.fill.percent(),
        "warm_seconds": seat.warm_for(now()).map(|left| left.as_secs()),
    })
}

fn sub_agent_json((one, status): (&SubAgent, Status)) -> Value {
    let (tokens, cost) = (one.spend.map(|spend| spend.tokens), one.spend.and_then(Spend::cost));
    json!({ "name": one.name, "status": status, "tokens": tokens, "cost": cost })
}

async fn list(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let tree: Vec<_> = model.open_workspaces().flat_map(|workspace| model.tree(workspace.id)).collect();
    let json: Vec<_> = tree.iter().map(|branch| seat_json(&call.engine, &model, branch.seat)).collect();
    let rows = tree.iter().flat_map(|&Branch { seat, depth, .. }| {
        let known = |figure: Option<String>| figure.unwrap_or_else(|| UNKNOWN.into());
        let own = [
            format!("{}{}", "  ".repeat(depth), seat.name),
            model.workspaces[seat.workspace].name.clone(),
            seat.role.to_string(),
            known(seat.agent.as_ref().map(|agent| agent.name.clone())),
            if seat.is_parked() { "parked".into() } else { seat.status().to_string() },
            known(seat.spend.map(|spend| tokens(spend.tokens.total()))),
            known(seat.fill.percent().map(|percent| format!("{percent}%"))),
            known(seat.warm_for(now()).map(warmth)),
            known(seat.spend.map(dollars)),
        ];
        // In brackets, since they are part of the seat's own figures.
        let sub_agents = seat.sub_agents().map(move |(one, status)| {
            let mut row = std::array::from_fn(|_| String::new());
            (row[0], row[2]) = (format!("{}{}", "  ".repeat(depth + 1), one.name), "sub-agent".into());
            (row[4], row[5]) =
                (status.to_string(), known(one.spend.map(|spend| format!("({})", tokens(spend.tokens.total())))));
            row
        });
        std::iter::once(own).chain(sub_agents)
    });
    let text =
        table(["SEAT", "WORKSPACE", "ROLE", "AGENT", "STATUS", ">TOKENS", ">CONTEXT", ">WARM", ">LIST PRICE"], rows);
    Ok(Reply::new(json, if tree.is_empty() { "No seats. Run `seatmux`, or `seatmux spawn`." } else { &text }))
}

fn warmth(left: std::time::Duration) -> String {
    match left.as_secs() {
        0 => "cold".into(),
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m", seconds / 60),
    }
}

async fn read(call: Call) -> Result<Reply> {
    let seat = call.seat(call.args.text("seat"))?;
    call.engine.catch_up(seat.id);
    let pane = call.engine.pane(seat.id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))?;
    let text = if call.args.flag("history") { pane.terminal().full_text() } else { pane.terminal().screen_text() };
    Ok(Reply::new(json!({ "name": seat.name, "text": text }), text))
}

async fn ledger(call: Call) -> Result<Reply> {
    let [workspace, task, seat, kind] = ["workspace", "task", "seat", "kind"].map(|name| call.args.owned(name));
    let since = call
        .args
        .duration("since")?
        .map(|age| Time(now().0.saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX))));
    let (since, most) = (since.unwrap_or_default(), call.args.parsed("last")?.unwrap_or(100));
    let entries = call.engine.store.ledger(LedgerFilter { workspace, task, seat, kind, since, most }).await?;
    let rows = entries.iter().map(|entry| {
        let subject = entry.seat.as_ref().or(entry.task.as_ref()).map_or("", String::as_str);
        [
            local(entry.at).strftime("%F %T").to_string(),
            format!("{}/{subject}", entry.workspace),
            entry.kind.clone(),
            headline(&entry.text, 100),
        ]
    });
    let text = if entries.is_empty() { "No such entry.".into() } else { table(["WHEN", "WHO", "WHAT", ""], rows) };
    Ok(Reply::new(&entries, text))
}
