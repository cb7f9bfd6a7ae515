//! Carrying a seat's work on elsewhere: in another agent or a fresh context, or in a copy of its conversation.

use tokio::task::spawn_blocking;

use super::call::SEAT;
use super::charter::{EFFORT, MODEL, crew_for};
use super::spawn::{beyond_the_callers_role, started, usable_agent};
use super::*;
use crate::agent::Dialogue;
use crate::engine::hire;
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("transfer", "Carry a seat's work on in another agent, or in a fresh context", Who::Leads, |call| {
        Box::pin(transfer(call))
    })
    .with(&[
        SEAT,
        Param::named("agent", Kind::Agent, "Default: the same, with a fresh context").in_form(),
        MODEL.in_form(),
        EFFORT.in_form(),
        Param::named("note", Kind::LongText, "A word to add to the hand-off").in_form(),
    ]),
    Verb::server("fork", "Start a new seat on a copy of a seat's conversation", Who::Leads, |call| {
        Box::pin(fork(call))
    })
    .with(&[
        SEAT,
        Param::named("prompt", Kind::LongText, "Its first message").in_form(),
        Param::named("name", Kind::Text, "Default: that seat's, with a number"),
    ]),
];

/// What the seat has said and done since the bookmark, which moves to the end. It takes no tokens.
pub(super) async fn work_since(engine: &Engine, seat: &Seat, bookmark: &mut Bookmark) -> Result<String> {
    let transcript = seat.conversation.as_ref().map(|conversation| conversation.transcript.clone());
    let mut at = if transcript == bookmark.transcript { bookmark.at } else { 0 };
    let mut dialogue = Dialogue::default();
    if let Some(path) = transcript.clone() {
        let reading = spawn_blocking(move || Dialogue::read(&path, &mut at).map(|dialogue| (dialogue, at)));
        (dialogue, at) = reading.await.cannot("read a transcript")?.cannot("read a transcript")?;
    } else if let Some(pane) = engine.pane(seat.id) {
        engine.catch_up(seat.id);
        for line in pane.terminal().full_text().trim_end().lines().skip(at as usize) {
            dialogue.push(headline(line, 1000));
            at += 1;
        }
    }
    *bookmark = Bookmark { transcript, at };
    Ok(dialogue.into_text())
}

/// The seat that is named, which is the caller's own or one that they direct, and its agent.
fn agents_seat(call: &Call) -> Result<(Seat, Hire)> {
    let seat = call.seat(call.args.text("seat"))?;
    if call.actor.seat() != Some(seat.id) {
        call.engine.model().check_directs(call.actor, &seat)?;
    }
    if let Some(Far { host, .. }) = call.engine.model().far(&seat) {
        let error = ErrorKind::Refused.because(format!("the conversation of {} is on {host}", seat.name));
        return Err(error.hint("`seatmux task reassign` gives a lane another builder"));
    }
    let agent = seat.agent.clone().ok_or_else(|| ErrorKind::Refused.because(format!("{} has no agent", seat.name)))?;
    Ok((seat, agent))
}

/// It is made from the record, since the usual cause of a transfer is that the agent can no longer answer.
async fn handoff(call: &Call, seat: &Seat) -> Result<String> {
    call.engine.count(seat.id).await;
    let work = work_since(&call.engine, seat, &mut Bookmark::default()).await?;
    let whole = seat.conversation.as_ref().map(|past| format!("The whole record is {}.", past.transcript.display()));
    Ok(brief::paragraphs([
        format!("You take over the work of {} from an agent that has stopped. This is what it did:", seat.name),
        work,
        whole.unwrap_or_default(),
        call.args.owned("note").unwrap_or_default(),
        "Look at the files as they are now, and go on with what is left. If nothing is, say so and wait.".into(),
    ]))
}

async fn transfer(call: Call) -> Result<Reply> {
    let ((seat, old), origin) = (agents_seat(&call)?, &call.caller.origin);
    let mut wish = Wish::of(&call.args);
    if *wish.agent.get_or_insert(old.name.clone()) == old.name {
        (wish.model, wish.effort) = (wish.model.or(old.model), wish.effort.or(old.effort));
    }
    let (settings, handoff) = (call.engine.current_settings()?, handoff(&call, &seat).await?);
    let task = seat.task.map(|task| call.engine.model().tasks[task].clone()).filter(|task| !task.has_ended());
    let heir = match task {
        Some(task) if task.lane.builder == Some(seat.id) => {
            let rules = call.engine.model().charter(&task).rules.clone();
            let (builder, verifier) = crew_for(&call, &settings.agents, &rules, wish)?;
            call.engine.change(|model| model.reassign(task.id, builder, verifier, &handoff))?;
            let heir = call.engine.model().tasks[task.id].lane.builder;
            heir.ok_or_else(|| ErrorKind::Failed.because(format!("{} got no new builder", task.name)))?
        }
        Some(task) => {
            let error = ErrorKind::Refused.because(format!("{} works for the lane {}", seat.name, task.name));
            return Err(error.hint("of a lane's seats, only the builder can be transferred"));
        }
        None => {
            let agent = hire(usable_agent(&settings.agents, wish.agent.as_deref(), &origin.env, &seat.cwd)?);
            let agent = Hire { model: wish.model, effort: wish.effort, permissions: old.permissions, ..agent };
            let heir = call.engine.change(|model| model.succeed(seat.id, agent, handoff))?;
            call.engine.set_seat_environment(heir, origin.env.clone());
            heir
        }
    };
    started(&call, heir).await
}

async fn fork(call: Call) -> Result<Reply> {
    let ((seat, agent), origin) = (agents_seat(&call)?, &call.caller.origin);
    if !usable_agent(&call.engine.current_settings()?.agents, Some(&agent.name), &origin.env, &seat.cwd)?.forks() {
        let error = ErrorKind::Refused.because(format!("the agent {} cannot fork a conversation", agent.name));
        return Err(error.hint(format!("`seatmux transfer {}` carries its work on in a fresh one", seat.name)));
    }
    // Its requests must be its own before the fork shows copies of them.
    call.engine.count(seat.id).await;
    let Some(conversation) = seat.conversation.filter(|conversation| conversation.transcript.exists()) else {
        return Err(ErrorKind::Refused.because(format!("{} has no conversation yet", seat.name)));
    };
    if let Some(action) = beyond_the_callers_role(&call, &Program::Agent, Some(&agent), Some(seat.role)) {
        call.approve(&action).await?;
    }
    let id = call.engine.change(|model| {
        let id = model.add_seat(NewSeat {
            name: Some(call.args.owned("name").unwrap_or_else(|| model.free_seat_name(seat.workspace, &seat.name))),
            workspace: seat.workspace,
            parent: call.actor.seat().or(seat.parent),
            role: Some(seat.role),
            program: Program::Agent,
            agent: Some(agent),
            cwd: seat.cwd,
            task: None,
            prompt: call.args.owned("prompt"),
        })?;
        model.tie(id, |fork| (fork.briefed, fork.ties.forked_from) = (seat.briefed, Some(conversation)));
        Ok::<_, Error>(id)
    })?;
    call.engine.set_seat_environment(id, origin.env.clone());
    started(&call, id).await
}
