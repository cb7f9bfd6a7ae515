//! Messages that wait: seeing them, changing them and taking them back.

use serde_json::json;

use super::format::table;
use super::*;
use crate::model::*;

const MESSAGE: Param = Param::positional("message", Kind::Message, "Its id, from `queue list`");

pub const VERBS: &[Verb] = &[
    Verb::server("queue list", "Show the messages that have not gone in yet", Who::Anyone, |call| Box::pin(list(call)))
        .with(&[Param::positional("seat", Kind::Seat, "Only this seat's").optional()]),
    Verb::server("queue edit", "Change a message that waits", Who::Anyone, |call| Box::pin(edit(call)))
        .with(&[MESSAGE, Param::positional("text", Kind::LongText, "Its new text")]),
    Verb::server("queue withdraw", "Take back a message that waits", Who::Anyone, |call| Box::pin(withdraw(call)))
        .with(&[MESSAGE]),
];

fn message(call: &Call) -> Result<TurnId> {
    Ok(TurnId(call.args.parsed("message")?.unwrap_or_default()))
}

async fn list(call: Call) -> Result<Reply> {
    let only = call.args.get("seat").map(|name| call.seat(name)).transpose()?;
    let (model, mut json, mut rows) = (call.engine.model(), Vec::new(), Vec::new());
    for turn in model.waiting().filter(|turn| only.as_ref().is_none_or(|seat| seat.id == turn.seat)) {
        let (seat, from) = (&model.seats[turn.seat].name, model.sender_name(turn.from));
        json.push(json!({ "id": turn.id, "seat": seat, "from": from, "text": turn.text }));
        rows.push([turn.id.to_string(), seat.clone(), from.into(), headline(&turn.text, 100)]);
    }
    let text = if rows.is_empty() { "No message waits.".into() } else { table([">ID", "TO", "FROM", "TEXT"], rows) };
    Ok(Reply::new(json, text))
}

async fn edit(call: Call) -> Result<Reply> {
    let (id, text) = (message(&call)?, call.args.text("text"));
    let seat = call.engine.model().changeable(id, call.actor)?.seat;
    let seat = call.engine.model().seats[seat].clone();
    super::turn::approve_typing(&call, &seat, text).await?;
    call.engine.change(|model| model.edit_message(id, text, call.actor))?;
    Ok(Reply::new(json!({ "id": id }), "edited"))
}

async fn withdraw(call: Call) -> Result<Reply> {
    let id = message(&call)?;
    call.engine.change(|model| model.withdraw(id, call.actor))?;
    Ok(Reply::new(json!({ "id": id }), "withdrawn"))
}
