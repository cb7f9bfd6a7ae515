//! The inbox: asking, seeing what needs a decision, and answering.

use serde_json::json;

use super::call::TIMEOUT;
use super::format::table;
use super::*;
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("inbox", "List all that needs a decision, most urgent first", Who::Anyone, |call| {
        Box::pin(inbox(call))
    }),
    Verb::server("ask", "Put a question in the inbox, and wait for its answer", Who::Anyone, |call| {
        Box::pin(ask(call))
    })
    .with(&[
        Param::positional("question", Kind::LongText, "The question"),
        Param::named("option", Kind::Text, "An answer to offer; may be repeated").many(),
        TIMEOUT,
    ]),
    Verb::server("answer", "Answer an item of the inbox", Who::Leads, |call| Box::pin(answer(call))).with(&[
        Param::positional("id", Kind::InboxItem, "The item's id"),
        Param::positional("text", Kind::LongText, "One of its options, or for a question any text"),
    ]),
];

async fn inbox(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let (mut json, mut rows) = (Vec::new(), Vec::new());
    for Item { id, kind, seat, task, text, options, .. } in model.inbox() {
        let (seat, task) =
            (seat.and_then(|seat| Some(&model.any_seat(seat)?.name)), task.map(|task| &model.tasks[task].name));
        json.push(json!({ "id": id, "kind": kind, "seat": seat, "task": task, "text": text, "options": options }));
        let options =
            if options.is_empty() { String::new() } else { format!(" [{}]", headline(&options.join(" / "), 200)) };
        // All of it, on one line: a person must see the whole of what they allow.
        let text = headline(&text.replace('\n', " ⏎ "), usize::MAX);
        rows.push([id.to_string(), kind.to_string(), seat.or(task).cloned().unwrap_or_default(), text + &options]);
    }
    Ok(Reply::new(
        json,
        if rows.is_empty() { "Nothing needs you.".into() } else { table([">ID", "KIND", "FROM", "TEXT"], rows) },
    ))
}

async fn ask(call: Call) -> Result<Reply> {
    call.args.duration("timeout")?;
    let seat = call.caller.origin.seat.filter(|&seat| call.engine.model().seats.get(seat).is_some());
    let id =
        call.engine.change(|model| model.ask(seat, call.args.text("question").into(), call.args.list("option")))?;
    let meanwhile =
        if call.actor == Actor::Person { "the question is withdrawn" } else { "the answer will come as a message" };
    let answer = call.within_timeout(call.answer_to(id), meanwhile).await??;
    Ok(Reply::new(json!({ "id": id, "answer": answer }), &answer))
}

async fn answer(call: Call) -> Result<Reply> {
    let id = call.args.parsed("id")?.unwrap_or_default();
    call.engine.change(|model| model.answer(id, call.args.text("text"), call.actor))?;
    Ok(Reply::new(json!({ "id": id }), "answered"))
}
