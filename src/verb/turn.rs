//! Turns: sending a message, stopping it, waiting for its end, and reading the reply.

use serde_json::json;

use super::call::{SEAT, TIMEOUT};
use super::*;
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("send", "Queue a message, which goes in when the seat is at its prompt", Who::Anyone, |call| {
        Box::pin(send(call))
    })
    .alias("send-message")
    .with(&[
        Param::positional("seat", Kind::Seat, "One seat, or several joined by commas").many(),
        Param::positional("text", Kind::LongText, "The message"),
        Param::named("id", Kind::Text, "A key of your choice: a retry with the same key sends nothing more"),
        Param::flag("now", "Go before the others, and into a running turn where the agent allows"),
        Param::flag("command", "Let the agent run it as its own command, such as /compact; for a person only"),
    ]),
    Verb::server("interrupt", "Stop a seat's running turn", Who::Leads, |call| Box::pin(interrupt(call))).with(&[SEAT]),
    Verb::server("wait", "Wait until seats end their turns, need someone or fail", Who::Anyone, |call| {
        Box::pin(wait(call))
    })
    .with(&[
        Param::positional("seat", Kind::Seat, "The seats to wait for").many(),
        Param::flag("any", "Return when the first is done"),
        Param::flag("exit", "Wait until the program exits"),
        TIMEOUT,
    ]),
    Verb::server("result", "Print a seat's last reply", Who::Anyone, |call| Box::pin(result(call))).with(&[SEAT]),
];

async fn send(call: Call) -> Result<Reply> {
    let (text, key, from) = (call.args.text("text"), call.args.get("id"), Sender::from(call.actor));
    let mut seats =
        call.args.list("seat").join(",").split(',').map(|name| call.seat(name.trim())).collect::<Result<Vec<_>>>()?;
    seats.sort_by_key(|seat| seat.id);
    seats.dedup_by_key(|seat| seat.id);
    let earlier = |model: &Model, seat: &Seat| key.map_or(Ok(None), |key| model.already_sent(seat.id, from, key, text));
    let mut new = Vec::new();
    for seat in &seats {
        call.engine.model().check_may_send(call.actor, seat)?;
        if earlier(&call.engine.model(), seat)?.is_none() {
            seat.check_takes(text)?;
            new.push(seat);
        }
    }
    let manners = seats.iter().map(|seat| manner(&call, seat)).collect::<Result<Vec<_>>>()?;
    for seat in &new {
        approve_typing(&call, seat, text).await?;
        approve_more_talk(&call, seat).await?;
    }
    let sent = call.engine.change(|model| {
        let send = |(seat, manner): (&Seat, Manner)| {
            let repeated = earlier(model, seat)?;
            let turn = repeated.map_or_else(|| model.send_as(seat.id, text.into(), from, manner), Ok)?;
            key.filter(|_| repeated.is_none()).into_iter().for_each(|key| model.remember_key(turn, key));
            Ok(json!({ "seat": seat.name, "turn": turn, "repeated": repeated.is_some() }))
        };
        seats.iter().zip(manners).map(send).collect::<Result<Vec<_>>>()
    })?;
    let names: Vec<_> = seats.iter().map(|seat| seat.name.as_str()).collect();
    let said = if new.is_empty() { "already sent to" } else { "queued for" };
    Ok(Reply::new(json!({ "queued": sent }), format!("{said} {}", names.join(", "))))
}

fn manner(call: &Call, seat: &Seat) -> Result<Manner> {
    let steers = || seat.post.has_channel || call.engine.agent_of(seat).is_some_and(|agent| agent.controls.steers);
    match (call.args.flag("command"), call.args.flag("now")) {
        (true, _) if call.actor != Actor::Person => Err(ErrorKind::Refused.because("only a person may send a command")),
        (true, true) => Err(ErrorKind::Usage.because("a command waits for the prompt, so it cannot go with --now")),
        (true, false) => Ok(Manner::Command),
        (false, true) => Ok(if steers() { Manner::Steer } else { Manner::First }),
        (false, false) => Ok(Manner::InOrder),
    }
}

/// What is typed into anything but an agent runs unchecked.
pub(super) async fn approve_typing(call: &Call, seat: &Seat, text: &str) -> Result<()> {
    if seat.agent.is_some() { Ok(()) } else { call.approve(&format!("type into {}: {text}", seat.name)).await }
}

async fn approve_more_talk(call: &Call, to: &Seat) -> Result<()> {
    let from = call.actor.seat().filter(|_| call.engine.model().have_talked_enough(call.actor.into(), to.id));
    let Some(from) = from else { return Ok(()) };
    call.ask_person(&format!("go on talking with {}, after {MOST_EXCHANGES} messages between them", to.name)).await?;
    call.engine.change(|model| model.person_spoke_to(from));
    Ok(())
}

async fn interrupt(call: Call) -> Result<Reply> {
    let seat = call.directed_seat()?;
    let had_turn = call.engine.interrupt(seat.id).await;
    call.learned(Topic::Seat(seat.id));
    let status = call.engine.model().seats.get(seat.id).map_or(Status::Exited, Seat::status);
    let said = if had_turn { "was interrupted, and is" } else { "had no turn to stop, and is" };
    let json = json!({ "name": seat.name, "interrupted": had_turn, "status": status });
    Ok(Reply::new(json, format!("{} {said} {status}", seat.name)))
}

/// Where a wait for one seat stands.
enum Standing {
    Busy,
    Done,
    Needs(String),
}

fn standing(model: &Model, seat: SeatId, until_exit: bool) -> Standing {
    let Some(seat) = model.any_seat(seat) else { return Standing::Done };
    match model.need_of(seat) {
        Some(reason) => Standing::Needs(reason),
        None if seat.is_done() && (seat.exit.is_some() || !until_exit) => Standing::Done,
        None => Standing::Busy,
    }
}

async fn wait(call: Call) -> Result<Reply> {
    let seats = call.args.list("seat").iter().map(|name| call.any_seat(name)).collect::<Result<Vec<_>>>()?;
    let needed = if call.args.flag("any") { 1 } else { seats.len() };
    let _awaiting = call.awaiting(seats.iter().map(|seat| Topic::Seat(seat.id)).collect());
    let settled = call.engine.until(|model| {
        let settled = seats.iter().filter_map(|seat| {
            let status = model.any_seat(seat.id).map_or(Status::Exited, Seat::status);
            match standing(model, seat.id, call.args.flag("exit")) {
                Standing::Busy => None,
                Standing::Done => Some((seat, status, None)),
                Standing::Needs(reason) => Some((seat, status, Some(reason))),
            }
        });
        Some(settled.collect::<Vec<_>>())
            .filter(|settled| settled.len() >= needed || settled.iter().any(|(.., reason)| reason.is_some()))
    });
    let settled = call.within_timeout(settled, "the work goes on").await?;
    let (mut json, mut lines) = (Vec::new(), Vec::new());
    for (seat, status, reason) in &settled {
        call.learned(Topic::Seat(seat.id));
        call.engine.count(seat.id).await;
        json.push(json!({ "name": seat.name, "status": status, "reason": reason }));
        lines.push(format!(
            "{}: {status}{}",
            seat.name,
            reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
        ));
    }
    Ok(Reply::new(json, lines.join("\n")).needs_someone_if(settled.iter().any(|(.., reason)| reason.is_some())))
}

async fn result(call: Call) -> Result<Reply> {
    let seat = call.any_seat(call.args.text("seat"))?;
    call.learned(Topic::Seat(seat.id));
    if let Some(failure) = &seat.evidence.failure {
        return Err(ErrorKind::Failed.because(format!("the last turn of {} failed: {}", seat.name, failure.reason)));
    }
    let Some(reply) = call.engine.reply(seat.id) else {
        let error = ErrorKind::NotFound.because(format!("{} has not replied yet", seat.name));
        return Err(error.hint(format!("run `seatmux wait {}` first", seat.name)));
    };
    Ok(Reply::new(json!({ "name": seat.name, "status": seat.status(), "reply": reply }), &reply))
}
