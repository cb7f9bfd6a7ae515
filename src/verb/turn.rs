//! Turns: sending a message, waiting for its end, and reading the reply.

use serde_json::json;

use super::call::TIMEOUT;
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
    ]),
    Verb::server("wait", "Wait until seats end their turns, need someone or fail", Who::Anyone, |call| {
        Box::pin(wait(call))
    })
    .with(&[
        Param::positional("seat", Kind::Seat, "The seats to wait for").many(),
        Param::flag("any", "Return when the first is done"),
        Param::flag("exit", "Wait until the program exits"),
        TIMEOUT,
    ]),
    Verb::server("result", "Print a seat's last reply", Who::Anyone, |call| Box::pin(result(call)))
        .with(&[Param::positional("seat", Kind::Seat, "The seat")]),
];

async fn send(call: Call) -> Result<Reply> {
    let text = call.args.text("text");
    let mut seats =
        call.args.list("seat").join(",").split(',').map(|name| call.seat(name.trim())).collect::<Result<Vec<_>>>()?;
    seats.sort_by_key(|seat| seat.id);
    seats.dedup_by_key(|seat| seat.id);
    for seat in &seats {
        call.engine.model().check_may_send(call.actor, seat)?;
        seat.check_takes(text)?;
    }
    for shell in seats.iter().filter(|seat| seat.agent.is_none()) {
        call.approve(&format!("type into {}: {text}", shell.name)).await?;
    }
    let sent = call.engine.change(|model| {
        let send =
            |seat: &Seat| Ok(json!({ "seat": seat.name, "turn": model.send(seat.id, text.into(), call.actor)? }));
        seats.iter().map(send).collect::<Result<Vec<_>>>()
    })?;
    let names: Vec<_> = seats.iter().map(|seat| seat.name.as_str()).collect();
    Ok(Reply::new(json!({ "queued": sent }), format!("queued for {}", names.join(", "))))
}

/// Where a wait for one seat stands.
enum Standing {
    Busy,
    Done,
    Needs(String),
}

fn standing(model: &Model, seat: SeatId, until_exit: bool) -> Standing {
    let Some(seat) = model.any_seat(seat) else { return Standing::Done };
    let is_open = |question: &&Question| question.seat == Some(seat.id) && question.answer.is_none();
    let asks = || model.questions.iter().find(is_open).map(|asked| format!("{} (inbox item {})", asked.text, asked.id));
    match seat.trouble().or_else(asks) {
        Some(reason) => Standing::Needs(reason),
        None if seat.is_done() && (seat.exit.is_some() || !until_exit) => Standing::Done,
        None => Standing::Busy,
    }
}

async fn wait(call: Call) -> Result<Reply> {
    let seats = call.args.list("seat").iter().map(|name| call.any_seat(name)).collect::<Result<Vec<_>>>()?;
    let needed = if call.args.flag("any") { 1 } else { seats.len() };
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
    if let Some(failure) = &seat.evidence.failure {
        return Err(ErrorKind::Failed.because(format!("the last turn of {} failed: {}", seat.name, failure.reason)));
    }
    // All that a program without hooks has said is on its screen.
    let on_screen = || Some(call.engine.pane(seat.id)?.terminal().screen_text().trim_end().to_owned());
    let has_hooks = seat.agent.as_ref().is_some_and(|agent| agent.reports);
    let Some(reply) = seat.reply.clone().filter(|_| has_hooks).or_else(|| (!has_hooks).then(on_screen)?) else {
        let error = ErrorKind::NotFound.because(format!("{} has not replied yet", seat.name));
        return Err(error.hint(format!("run `seatmux wait {}` first", seat.name)));
    };
    Ok(Reply::new(json!({ "name": seat.name, "status": seat.status(), "reply": reply }), &reply))
}
