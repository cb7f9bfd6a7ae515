//! The inbox: asking, seeing what needs a decision, and answering.

use serde_json::json;
use tokio::time::timeout;

use super::call::TIMEOUT;
use super::format::table;
use super::*;
use crate::engine::REACTION_TIME;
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
    Verb::server("delegate", "Let an agent decide what would come to you", Who::Person, |call| {
        Box::pin(delegate(call))
    })
    .with(&[
        Param::positional("seat", Kind::Seat, "A chief, planner or orchestrator"),
        Param::positional(
            "what",
            Kind::Choice(&["permissions", "commands", "all", "none"]),
            "The permission dialogs of the seats under it, or its own raw commands and keys",
        ),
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
    let dialog = |model: &Model| model.dialog_seat(id).and_then(|seat| seat.post.dialog.clone());
    let asking = call.engine.model().dialog_seat(id).map(|seat| seat.id);
    if asking.and_then(|seat| call.engine.look_now(seat)).is_some() {
        // An agent reports a dialog before it draws it.
        let is_drawn = |model: &Model| dialog(model).is_none_or(|dialog| dialog.shown.is_some()).then_some(());
        _ = timeout(REACTION_TIME / 2, call.engine.until(is_drawn)).await;
    }
    call.engine.change(|model| model.answer(id, call.args.text("text"), call.actor))?;
    let closed = call.engine.until(|model| dialog(model).is_none().then_some(()));
    if timeout(REACTION_TIME, closed).await.is_err() {
        asking.into_iter().for_each(|seat| call.engine.change(|model| model.distrust_dialog(seat)));
        asking.and_then(|seat| call.engine.look_now(seat));
        return Err(ErrorKind::NeedsSomeone
            .because("the dialog is still open")
            .hint("see `seatmux inbox`, or its pane"));
    }
    Ok(Reply::new(json!({ "id": id }), "answered"))
}

async fn delegate(call: Call) -> Result<Reply> {
    let (seat, what) = (call.seat(call.args.text("seat"))?, call.args.text("what"));
    let delegation =
        Delegation { permissions: matches!(what, "permissions" | "all"), commands: matches!(what, "commands" | "all") };
    call.engine.change(|model| model.delegate(seat.id, delegation))?;
    Ok(Reply::new(json!({ "name": seat.name, "delegated": delegation }), format!("delegated to {}: {what}", seat.name)))
}
