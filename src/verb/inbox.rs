//! The inbox: asking, seeing what needs a decision, and answering.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;

use super::call::TIMEOUT;
use super::format::table;
use super::*;
use crate::config::decisions;
use crate::engine::REACTION_TIME;
use crate::model::*;

const ITEM: Param = Param::positional("id", Kind::InboxItem, "The item's id");
const SNOOZE: Duration = Duration::from_secs(3600);
const LONGEST_SNOOZE: Duration = Duration::from_secs(366 * 24 * 3600);

pub const VERBS: &[Verb] = &[
    Verb::server("inbox", "List all that needs a decision, most urgent first", Who::Anyone, |call| {
        Box::pin(inbox(call))
    })
    .with(&[Param::flag("all", "Also what is snoozed, or still with a parent")]),
    Verb::server("ask", "Put a question in the inbox, and wait for its answer", Who::Anyone, |call| {
        Box::pin(ask(call))
    })
    .with(&[
        Param::positional("question", Kind::LongText, "The question"),
        Param::named("option", Kind::Text, "An answer to offer; may be repeated").many(),
        Param::flag("anyway", "Ask even if an earlier decision seems to settle it"),
        TIMEOUT,
    ]),
    Verb::server("answer", "Answer an item of the inbox", Who::Leads, |call| Box::pin(answer(call))).with(&[
        ITEM,
        Param::positional("text", Kind::LongText, "One of its options, or for a question any text"),
        Param::flag("keep", "Add it to the log of decisions"),
        chief::GLOBAL,
    ]),
    Verb::server("pass", "Hand a child's question on to the person", Who::Leads, |call| Box::pin(pass(call)))
        .with(&[ITEM]),
    Verb::server("snooze", "Hide an item of the inbox for a while", Who::Person, |call| Box::pin(snooze(call)))
        .with(&[ITEM, Param::named("for", Kind::Text, "How long; 1h by default")]),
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
    for item in if call.args.flag("all") || call.actor != Actor::Person { model.all_items() } else { model.inbox() } {
        let screen = call.engine.screen_behind(&item);
        let Item { id, kind, seat, task, text, options, .. } = item;

        let (seat, task) =
            (seat.and_then(|seat| Some(&model.any_seat(seat)?.name)), task.map(|task| &model.tasks[task].name));
        json.push(json!({ "id": id, "kind": kind, "seat": seat, "task": task, "text": text, "options": options, "screen": screen }));
        let text = brief::paragraphs([text].into_iter().chain(screen));
        let options =
            if options.is_empty() { String::new() } else { format!(" [{}]", headline(&options.join(" / "), 200)) };
        // All of it, on one line: a person must see the whole of what they allow.
        let text = if matches!(kind, Need::Spec | Need::Plan | Need::Wave) {
            headline(&text, 200)
        } else {
            headline(
                &text.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ⏎ "),
                usize::MAX,
            )
        };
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
    let decided =
        call.engine.decisions_for(seat.and_then(|seat| call.engine.model().seats.get(seat).cloned()).as_ref());
    let bearing: String =
        decisions::matching(&decided, call.args.text("question")).iter().map(|entry| format!("\n- {entry}")).collect();
    if !bearing.is_empty() && !call.args.flag("anyway") {
        let error =
            ErrorKind::Refused.because(format!("nobody was asked, since this may be decided already:{bearing}"));
        return Err(error.hint("follow that, or ask again with --anyway"));
    }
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
    let (item, text) = (call.engine.model().item(id)?, call.args.text("text"));
    let decision = call.args.flag("keep").then(|| format!("{} {text}", headline(&item.text, 300)));
    decision.as_deref().map_or(Ok(()), decisions::check)?;
    let of_seat = item.seat.and_then(|seat| call.engine.repo_of(call.engine.model().any_seat(seat)?));
    let repo =
        item.task.map(|task| call.engine.model().charter(&call.engine.model().tasks[task]).repo.clone()).or(of_seat);
    let order = call.engine.change(|model| model.answer(id, text, call.actor))?;
    decision.map(|decision| chief::keep(&call, repo.as_deref(), &decision)).transpose()?;
    if let Some(order) = order {
        return wave_finish::carry_out(&call, order).await;
    }
    let closed = call.engine.until(|model| dialog(model).is_none().then_some(()));
    if timeout(REACTION_TIME, closed).await.is_err() {
        asking.into_iter().for_each(|seat| call.engine.change(|model| model.distrust_dialog(seat)));
        asking.and_then(|seat| call.engine.look_now(seat));
        return Err(ErrorKind::NeedsSomeone
            .because("the dialog is still open")
            .hint("see `seatmux inbox`, or its pane"));
    }
    let merging = item
        .task
        .filter(|_| item.kind == Need::Merge)
        .map(|task| format!("merging {}", call.engine.model().tasks[task].name));
    Ok(Reply::new(json!({ "id": id }), merging.unwrap_or("answered".into())))
}

async fn delegate(call: Call) -> Result<Reply> {
    let (seat, what) = (call.seat(call.args.text("seat"))?, call.args.text("what"));
    let delegation =
        Delegation { permissions: matches!(what, "permissions" | "all"), commands: matches!(what, "commands" | "all") };
    call.engine.change(|model| model.delegate(seat.id, delegation))?;
    Ok(Reply::new(json!({ "name": seat.name, "delegated": delegation }), format!("delegated to {}: {what}", seat.name)))
}

async fn pass(call: Call) -> Result<Reply> {
    let id = call.args.parsed("id")?.unwrap_or_default();
    call.engine.change(|model| model.pass(id, call.actor))?;
    Ok(Reply::new(json!({ "id": id }), "it is with the person"))
}

async fn snooze(call: Call) -> Result<Reply> {
    let (id, span) = (call.args.parsed("id")?.unwrap_or_default(), call.args.duration("for")?.unwrap_or(SNOOZE));
    call.engine.change(|model| model.snooze(id, span.min(LONGEST_SNOOZE)))?;
    Ok(Reply::new(json!({ "id": id }), format!("snoozed for {}", call.args.get("for").unwrap_or("1h"))))
}
