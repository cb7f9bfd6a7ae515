//! Verbs that act on one seat: its keys, its size, its name, its end and its return.

use serde_json::json;

use super::*;
use crate::model::*;
use crate::term::key_named;

const SEAT: Param = Param::positional("seat", Kind::Seat, "The seat");

pub const VERBS: &[Verb] = &[
    Verb::server("stop", "End a seat and all its processes", Who::Leads, |call| Box::pin(stop(call))).with(&[SEAT]),
    Verb::server("resume", "Bring back a seat that has ended, with its conversation", Who::Leads, |call| {
        Box::pin(resume(call))
    })
    .with(&[SEAT]),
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
    call.engine.change(|model| model.close(seat.id, Ending::Everything));
    call.engine.ended(&[seat.id]).await;
    Ok(Reply::new(json!({ "name": seat.name }), format!("stopped {}", seat.name)))
}

async fn resume(call: Call) -> Result<Reply> {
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
    Ok(Reply::new(json!({ "name": name }), format!("{} is now {name}", seat.name)))
}

async fn keys(call: Call) -> Result<Reply> {
    let (seat, words) = (call.directed_seat()?, call.args.list("key"));
    if let Some(exit) = &seat.exit {
        return Err(ErrorKind::Refused.because(format!("{} has exited ({exit})", seat.name)));
    }
    call.approve(&format!("press keys in {}: {}", seat.name, words.join(" "))).await?;
    call.engine.catch_up(seat.id);
    for word in &words {
        let typed =
            || word.chars().map(|c| terminput::KeyEvent::new(terminput::KeyCode::Char(c)).normalize_case()).collect();
        for key in key_named(word).filter(|_| !call.args.flag("literal")).map_or_else(typed, |key| vec![key]) {
            call.engine.press(seat.id, &terminput::Event::Key(key));
        }
    }
    Ok(Reply::new(json!({ "name": seat.name }), ""))
}

async fn resize(call: Call) -> Result<Reply> {
    let (seat, size) = (call.directed_seat()?, call.args.size("size")?.unwrap_or_default());
    call.engine.change(|model| model.canvas_mut(seat.workspace).map(|canvas| canvas.set_pty_size(seat.id, size)));
    Ok(Reply::new(json!({ "name": seat.name, "cols": size.0, "rows": size.1 }), ""))
}
