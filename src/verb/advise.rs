//! `advise`: a question for a stronger model, whose seat stays, and is given only what is new each time.

use serde_json::json;

use super::call::TIMEOUT;
use super::spawn::usable_agent;
use super::transfer::work_since;
use super::*;
use crate::engine::hire;
use crate::model::*;

const EFFORT: &str = "high";

pub const VERBS: &[Verb] =
    &[Verb::server("advise", "Ask a stronger model, which is shown your work so far", Who::Workers, |call| {
        Box::pin(advise(call))
    })
    .with(&[Param::positional("question", Kind::LongText, "The question"), TIMEOUT])];

async fn advise(call: Call) -> Result<Reply> {
    let (engine, question) = (&call.engine, call.args.text("question"));
    check_message(question)?;
    call.args.duration("timeout")?;
    let (asker, workspace) = (call.actor.seat(), call.open_home()?);
    let standing = |model: &Model| {
        model.advisor_of(asker, workspace).filter(|seat| seat.exit.is_none() || seat.is_parked()).cloned()
    };
    let seat = asker.and_then(|asker| engine.model().seats.get(asker).cloned());
    // An answer is told from the one before it only by the end of its turn, so questions go one at a time.
    let free = |model: &Model| Some(standing(model)).filter(|advisor| advisor.as_ref().is_none_or(Seat::is_done));
    let (advisor, work, bookmark) = loop {
        let advisor = call.within_timeout(engine.until(free), "the advisor is still at the last question").await?;
        let mut bookmark = advisor.and_then(|seat| seat.ties.advising).unwrap_or_default().bookmark;
        let work = if let Some(seat) = &seat { work_since(engine, seat, &mut bookmark).await? } else { String::new() };
        if let Some(advisor) = free(&engine.model()) {
            break (advisor, work, bookmark);
        }
    };
    let name = engine.model().actor_name(call.actor).to_owned();
    let span = if advisor.is_some() { "since you last answered" } else { "so far" };
    let work = if work.is_empty() { work } else { format!("The work of {name} {span}:\n\n{work}") };
    let message = brief::paragraphs([work, format!("The question of {name}: {question}")]);
    let id = match advisor {
        Some(advisor) => engine.change(|model| model.send(advisor.id, message, call.actor)).map(|_| advisor.id)?,
        None => seat_advisor(&call, seat.as_ref(), workspace, message)?,
    };

    let advisor = call.within_timeout(answered(&call, id), "`seatmux result` on the advisor will have it").await??;
    engine.change(|model| model.tie(id, |seat| seat.ties.advising = Some(Advising { asker, bookmark })));
    let advice = engine.reply(id).unwrap_or_default();
    Ok(Reply::new(json!({ "advisor": advisor.name, "advice": advice }), advice.trim_end()))
}

fn seat_advisor(call: &Call, asker: Option<&Seat>, workspace: WorkspaceId, prompt: String) -> Result<SeatId> {
    let (settings, origin) = (call.engine.current_settings()?, &call.caller.origin);
    let wish = &settings.config.advisor;
    let own = asker.and_then(|asker| Some(asker.agent.as_ref()?.name.as_str()));
    let agent = usable_agent(&settings.agents, wish.agent.as_deref().or(own), &origin.env, &origin.cwd)?;
    let model = wish.model.clone().or(agent.models.first().cloned());
    let effort = wish.effort.clone().or(agent.efforts.iter().find(|effort| *effort == EFFORT).cloned());
    let agent = Hire { model, effort, ..hire(agent) };
    let id = call.engine.change(|model| {
        let parent = asker.map(|asker| asker.id);
        if let Some(exited) = model.advisor_of(parent, workspace).map(|seat| seat.id) {
            model.close(exited, Ending::Everything);
        }
        let stem = asker.map_or("advisor".into(), |asker| slug(&format!("advisor-{}", asker.name)));
        let (name, cwd) = (model.free_seat_name(workspace, &stem), asker.map_or(&origin.cwd, |asker| &asker.cwd));
        let advisor = NewSeat::hired(agent, Role::Advisor, name, workspace, cwd.clone());
        let id = model.add_seat(NewSeat {
            parent,
            task: asker.and_then(|asker| asker.task),
            prompt: Some(prompt),
            ..advisor
        })?;
        model.tie(id, |seat| seat.ties.advising = Some(Advising { asker: parent, ..Advising::default() }));
        Ok::<_, Error>(id)
    })?;
    call.engine.set_seat_environment(id, origin.env.clone());
    Ok(id)
}

/// A dialog or a spent budget is for the person, and is waited out.
async fn answered(call: &Call, id: SeatId) -> Result<Seat> {
    let ended = |model: &Model| model.any_seat(id).filter(|seat| seat.is_done()).cloned();
    let advisor = call.engine.until(ended).await;
    match advisor.trouble() {
        Some(trouble) => Err(ErrorKind::Failed.because(format!("{} gave no answer: {trouble}", advisor.name))),
        None => Ok(advisor),
    }
}
