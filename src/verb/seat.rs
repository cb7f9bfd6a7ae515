//! Verbs that act on one seat: its keys, its size, its name, its end and its return.

use serde_json::json;

use super::call::SEAT;
use super::*;
use crate::engine::{keys_of, keys_typing};
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("stop", "End a seat and all its processes", Who::Leads, |call| Box::pin(stop(call)))
        .with(&[SEAT, Param::flag("archive", "Then have its agent archive the conversation")]),
    Verb::server("park", "End an idle agent's process until its next message", Who::Leads, |call| Box::pin(park(call)))
        .with(&[SEAT]),
    Verb::server("resume", "Bring back a seat that has ended, with its conversation", Who::Leads, |call| {
        Box::pin(resume(call))
    })
    .with(&[SEAT.optional(), Param::flag("all", "Every agent that a reboot has cut off")]),
    Verb::server("rename", "Give a seat another name", Who::Leads, |call| Box::pin(rename(call)))
        .with(&[SEAT, Param::positional("name", Kind::Text, "The new name")]),
    Verb::server("keys", "Press keys in a seat", Who::Leads, |call| Box::pin(keys(call))).with(&[
        SEAT,
        Param::positional("key", Kind::Text, "tmux's names, such as Enter or C-c; any other word is typed").many(),
        Param::flag("literal", "Type every word, even one that names a key"),
    ]),
    Verb::server("resize", "Set a pane's size, which takes it out of the grid", Who::Leads, |call| {
        Box::pin(resize(call))
    })
    .with(&[SEAT, Param::positional("size", Kind::Text, "COLSxROWS")]),
];

async fn stop(call: Call) -> Result<Reply> {
    let seat = call.directed_seat()?;
    let archive = call.args.flag("archive").then(|| archive_command(&call, &seat)).transpose()?;
    call.engine.change(|model| model.close(seat.id, Ending::Everything));
    call.engine.ended(&[seat.id]).await;
    if let Some(argv) = archive {
        call.engine.archive(&seat, &argv).await?;
    }
    Ok(Reply::new(json!({ "name": seat.name }), format!("stopped {}", seat.name)))
}

fn archive_command(call: &Call, seat: &Seat) -> Result<Vec<String>> {
    let command = || call.engine.agent_of(seat)?.archive(&seat.conversation.as_ref()?.id);
    command()
        .ok_or_else(|| ErrorKind::Refused.because(format!("{} has no conversation that can be archived", seat.name)))
}

async fn park(call: Call) -> Result<Reply> {
    let seat = call.directed_seat()?;
    let has_draft = call.engine.look_now(seat.id).is_some_and(|pane| pane.has_unsent_keys());
    let would_forget = |agent: crate::agent::Agent| !agent.resumes();
    if has_draft || call.engine.agent_of(&seat).is_some_and(would_forget) {
        let loss = if has_draft { "what was typed into it" } else { "its conversation, which its agent cannot resume" };
        return Err(ErrorKind::Refused.because(format!("parking {} would lose {loss}", seat.name)));
    }
    call.engine.change(|model| model.park(seat.id))?;
    call.engine.until(|model| (!model.seats.get(seat.id).is_some_and(Seat::is_parking)).then_some(())).await;
    Ok(Reply::new(json!({ "name": seat.name }), format!("parked {}", seat.name)))
}

async fn resume_all(call: Call) -> Result<Reply> {
    let is_ours = |seat: &&Seat| seat.is_cut_off() && call.engine.model().check_directs(call.actor, seat).is_ok();
    let seats: Vec<_> = call.engine.model().seats.iter().filter(is_ours).cloned().collect();
    for seat in &seats {
        call.engine.set_seat_environment(seat.id, call.caller.origin.env.clone());
        if call.actor == Actor::Person {
            call.engine.set_environment(seat.workspace, call.caller.origin.env.clone());
        }
        call.engine.change(|model| model.resume(seat.id, None))?;
    }
    let names: Vec<_> = seats.iter().map(|seat| seat.name.as_str()).collect();
    let text = if names.is_empty() { "no agent was cut off".into() } else { format!("resumed {}", names.join(", ")) };
    Ok(Reply::new(json!({ "resumed": names }), text))
}

async fn resume(call: Call) -> Result<Reply> {
    match (call.args.flag("all"), call.args.get("seat")) {
        (true, None) => return resume_all(call).await,
        (false, Some(_)) => {}
        _ => return Err(ErrorKind::Usage.because("`resume` takes either a seat or --all")),
    }
    let seat = call.any_seat(call.args.text("seat"))?;
    call.engine.model().check_directs(call.actor, &seat)?;
    if seat.agent.is_none() {
        call.approve(&format!("run the command of {} again", seat.name)).await?;
    }
    call.engine.ended(&[seat.id]).await;
    call.engine.change(|model| model.resume(seat.id, None))?;
    call.engine.set_seat_environment(seat.id, call.caller.origin.env.clone());
    super::spawn::started(&call, seat.id).await
}

async fn rename(call: Call) -> Result<Reply> {
    let (seat, name) = (call.directed_seat()?, call.args.text("name"));
    call.engine.change(|model| model.rename(seat.id, name))?;
    let agent = call.engine.agent_of(&seat).filter(|_| seat.exit.is_none() && seat.name != name);
    if let Some(command) = agent.and_then(|agent| agent.controls.rename(name)) {
        call.engine.change(|model| model.send_as(seat.id, command, Sender::Engine, Manner::Command))?;
    }
    Ok(Reply::new(json!({ "name": name }), format!("{} is now {name}", seat.name)))
}

async fn keys(call: Call) -> Result<Reply> {
    let (seat, words) = (call.directed_seat()?, call.args.list("key"));
    if let Some(exit) = &seat.exit {
        return Err(ErrorKind::Refused.because(format!("{} has exited ({exit})", seat.name)));
    }
    call.engine.catch_up(seat.id);
    let action = format!("press keys in {}: {}", seat.name, words.join(" "));
    let would_answer = |model: &Model| {
        model.seats.get(seat.id).is_some_and(|seat| seat.dialog().is_some())
            && !model.delegated_to(call.actor).permissions
    };
    let is_for_person = would_answer(&call.engine.model());
    if is_for_person {
        call.ask_person(&action).await?
    } else {
        call.approve(&action).await?
    }
    call.engine.catch_up(seat.id);
    let keys = if call.args.flag("literal") { keys_typing } else { keys_of };
    words.iter().flat_map(|word| keys(word)).for_each(|key| call.engine.press(seat.id, &key));
    Ok(Reply::new(json!({ "name": seat.name }), ""))
}

async fn resize(call: Call) -> Result<Reply> {
    let (seat, size) = (call.directed_seat()?, call.args.size("size")?.unwrap_or_default());
    call.engine.change(|model| model.canvas_mut(seat.workspace).map(|canvas| canvas.set_pty_size(seat.id, size)));
    Ok(Reply::new(json!({ "name": seat.name, "cols": size.0, "rows": size.1 }), ""))
}
