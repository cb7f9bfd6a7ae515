//! Why a seat has its status: each piece of evidence, and the one that decided.

use serde_json::json;

use super::call::SEAT;
use super::format::{clock, table};
use super::*;
use crate::model::*;

pub const VERBS: &[Verb] =
    &[Verb::server("explain", "Show why a seat has its status", Who::Anyone, |call| Box::pin(explain(call)))
        .with(&[SEAT])];

async fn explain(call: Call) -> Result<Reply> {
    let id = call.seat(call.args.text("seat"))?.id;
    let title = call.engine.look_now(id).map(|pane| pane.terminal().title()).unwrap_or_default();
    let seat = call.seat(call.args.text("seat"))?;
    let (status, decider) = seat.judged();
    let pieces = [
        (Source::Process, process(&seat)),
        (Source::Report, report(&seat.evidence)),
        (Source::Hooks, hooks(&seat.evidence)),
        (Source::Screen, screen(&seat.evidence.sight, title.trim())),
        (Source::Silence, silence(&seat)),
        (Source::Queue, queue(&seat)),
    ];
    let rows = pieces.iter().map(|(source, says)| {
        [format!("{} {source}", if *source == decider { "▸" } else { " " }), headline(says, 200)]
    });
    let mut text = format!("{} is {status}.\n{}", seat.name, table(["  EVIDENCE", "SAYS"], rows));
    let (settings, env) = (call.engine.settings(), &call.caller.origin.env);
    let agent = seat.agent.as_ref().and_then(|hired| settings.agents.get(&hired.name).ok());
    if let Some(agent) = agent.filter(|agent| agent.setup(env).is_some_and(|setup| !setup.is_done())) {
        text += &format!("\nIt has no hooks, and so no tokens or resume, until `seatmux setup {}`.", agent.name);
    }
    let evidence: serde_json::Map<_, _> =
        pieces.into_iter().map(|(from, says)| (from.to_string(), says.into())).collect();
    Ok(Reply::new(json!({ "name": seat.name, "status": status, "decided_by": decider, "evidence": evidence }), text))
}

fn joined<const N: usize>(facts: [Option<String>; N]) -> String {
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    if facts.is_empty() { "nothing".into() } else { facts.join("; ") }
}

fn process(seat: &Seat) -> String {
    match (&seat.exit, seat.pid) {
        (Some(exit), _) => exit.to_string(),
        (_, Some(pid)) => format!("runs as {pid}"),
        (None, None) => "not started yet".into(),
    }
}

fn report(evidence: &Evidence) -> String {
    let state = evidence.report.as_ref().map(|report| match report {
        Report::AtRest => "at rest".into(),
        Report::Working => "working".into(),
        Report::Blocked(reason) => format!("blocked: {reason}"),
        Report::Failed(reason) => format!("failed: {reason}"),
    });
    joined([state.map(|state| format!("{state} (OSC 7501, {})", clock(evidence.reported)))])
}

fn hooks(evidence: &Evidence) -> String {
    joined([
        evidence.in_turn.map(|in_turn| if in_turn { "in a turn" } else { "the turn has ended" }.into()),
        evidence.request.as_ref().map(|request| format!("asks: {request}")),
        evidence.failure.as_ref().map(|failure| format!("failed: {}", failure.reason)),
        evidence.limit_resets().map(|at| format!("the limit resets {}", clock(at))),
        evidence.left_job.then(|| "a background job still runs".into()),
    ])
}

fn screen(sight: &Sight, title: &str) -> String {
    joined([
        sight.shown.map(|shown| shown.to_string()),
        sight.dialog.as_ref().map(|dialog| format!("a dialog: {dialog}")),
        sight.throttle.map(|_| "a rate limit".into()),
        sight.draft.then(|| "no empty prompt".into()),
        sight.background.then(|| "a background job still runs".into()),
        (!title.is_empty()).then(|| format!("its title is {title:?}")),
    ])
}

fn silence(seat: &Seat) -> String {
    match &seat.evidence.sight {
        sight if sight.is_stuck => "no sign of progress for long",
        _ if seat.speaks_for_itself() => "nothing",
        sight if sight.busy => "it prints, or runs a job",
        _ => "it is quiet",
    }
    .into()
}

fn queue(seat: &Seat) -> String {
    let waiting = seat.waiting_messages();
    joined([
        seat.evidence.turn_under_way.then(|| "a message is under way".into()),
        (waiting > 0).then(|| format!("{waiting} waiting")),
    ])
}
