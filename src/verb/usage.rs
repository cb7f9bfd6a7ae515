//! `usage`: tokens and their list price, summed in any of several ways, and the subscriptions' limits.

use serde_json::{Value, json};
use strum::VariantNames;

use super::format::table;
use super::look::seat_json;
use super::*;
use crate::engine::{Estimate, Grouping, Share, local, midnight, now};
use crate::model::*;
use crate::store::Selection;

pub const VERBS: &[Verb] = &[
    Verb::server("usage", "Show tokens and their list price, of stopped seats too", Who::Anyone, |call| {
        Box::pin(usage(call))
    })
    .with(&[
        Param::named("by", Kind::Choice(Grouping::VARIANTS), "One row for each; seat by default"),
        Param::named("since", Kind::Text, "Only what was spent since: today, a date, or an age such as 2h or 7d"),
        Param::named("seat", Kind::Seat, "Only this seat's own"),
        Param::named("task", Kind::Task, "Only this task's"),
        Param::named("workspace", Kind::Workspace, "Only this workspace's"),
    ]),
    Verb::server("status-line", "Take what Claude Code gives its status line", Who::Plumbing, |call| {
        Box::pin(status_line(call))
    })
    .with(&[Param::named("payload", Kind::LongText, "Its JSON")]),
];

fn since(text: &str) -> Result<Time> {
    let today = local(now());
    let start = match (text.parse::<jiff::civil::Date>(), text.parse::<jiff::Span>()) {
        _ if text.eq_ignore_ascii_case("today") => return Ok(midnight(0)),
        (Ok(date), _) => date.to_zoned_datetime(today.time_zone().clone()),
        (_, age) => age.and_then(|age| today.checked_sub(age)),
    };
    let wrong = ErrorKind::Usage.because(format!("{text:?} is no time")).hint("write today, 2027-01-31, 2h or 7d");
    start.map(|start| Time(start.timestamp().as_millisecond())).or(Err(wrong))
}

fn selection(call: &Call) -> Result<Selection> {
    let workspace = |name| Ok::<_, Error>(call.engine.model().workspace_named(name)?.id);
    Ok(Selection {
        since: call.args.get("since").map(since).transpose()?.unwrap_or_default(),
        workspace: call.args.get("workspace").map(workspace).transpose()?,
        seat: call.args.get("seat").map(|name| call.any_seat(name)).transpose()?.map(|seat| seat.id),
        task: call.args.get("task").map(|name| call.task(name)).transpose()?.map(|task| task.id),
    })
}

async fn usage(call: Call) -> Result<Reply> {
    let (engine, selection, by) = (&call.engine, selection(&call)?, call.args.parsed("by")?.unwrap_or_default());
    let (shares, total) = tokio::try_join!(engine.spending(selection, by), engine.spent(selection))?;
    let (model, estimate) = (engine.model(), engine.estimate(total.tokens, selection.workspace));
    let rows = shares.iter().map(|share| {
        let name = match &share.turn {
            Some((number, text)) => format!("{} {number}: {}", share.name, headline(text, 32)),
            None => "  ".repeat(share.depth) + &share.name,
        };
        cells(name, share.workspace.map_or("", |id| &model.workspaces[id].name), share.spend)
    });
    let (heading, place) = (by.to_string().to_uppercase(), shares.iter().any(|share| share.workspace.is_some()));
    let place = if place { "WORKSPACE" } else { "" };
    let headings = [&heading, place, ">INPUT", ">OUTPUT", ">CACHE READ", ">CACHE WRITE", ">LIST PRICE"];
    let sums = table(headings, rows.chain([cells("total".into(), "", total)]));

    let limits = model.limits(now());
    let unpriced = format!(
        "{} no known price: see [prices] in docs/tokens.md.",
        match total.unpriced {
            1 => "1 request has".into(),
            many => format!("{many} requests have"),
        }
    );
    let notes = (total.unpriced > 0).then_some(unpriced).into_iter().chain(estimate.as_ref().map(describe_estimate));
    let notes: Vec<_> = notes.chain(limits.iter().map(|(agent, limit)| describe_limit(agent, limit))).collect();
    let limits = limits.iter().map(|(agent, limit)| {
        let resets = limit.resets.map(|at| local(at).timestamp().to_string());
        json!({ "agent": agent, "window_minutes": limit.minutes, "used_percent": limit.used_percent, "resets": resets })
    });
    let json = json!({
        format!("{by}s"): shares.iter().map(|share| share_json(engine, &model, share, by)).collect::<Vec<_>>(),
        "tokens": total.tokens,
        "cost": total.cost(),
        "estimate": estimate,
        "limits": limits.collect::<Vec<_>>(),
    });
    Ok(Reply::new(json, brief::paragraphs([sums, notes.join("\n")])))
}

fn cells(name: String, workspace: &str, spend: Spend) -> [String; 7] {
    let Tokens { input, output, cache_read, cache_write } = spend.tokens;
    let [input, output, cache_read, cache_write] = [input, output, cache_read, cache_write].map(|n| n.to_string());
    [name, workspace.into(), input, output, cache_read, cache_write, dollars(spend)]
}

fn share_json(engine: &Engine, model: &Model, share: &Share, by: Grouping) -> Value {
    let workspace = share.workspace.map(|id| &model.workspaces[id].name);
    let seat = share.seat.filter(|_| by == Grouping::Seat).and_then(|seat| model.any_seat(seat));
    let mut json = match (seat, &share.turn) {
        (Some(seat), _) => seat_json(engine, model, seat),
        (_, Some((number, text))) => {
            json!({ "name": share.name, "workspace": workspace, "turn": number, "text": text })
        }
        _ => json!({ "name": share.name, "workspace": workspace }),
    };
    (json["tokens"], json["cost"]) = (json!(share.spend.tokens), share.spend.cost().into());
    json
}

pub fn describe_estimate(Estimate { model, cost }: &Estimate) -> String {
    format!("Estimate: ${cost:.2} for the same tokens on the orchestrator's {model}")
}

pub fn describe_limit(agent: &str, limit: &Limit) -> String {
    let window = match limit.minutes {
        minutes if minutes % (24 * 60) == 0 => format!("{}-day", minutes / (24 * 60)),
        minutes if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
        minutes => format!("{minutes}-minute"),
    };
    let resets = limit.resets.map(|at| format!(", resets {}", local(at).strftime("%a %H:%M"))).unwrap_or_default();
    format!("{agent}: {:.0}% of the {window} limit{resets}", limit.used_percent)
}

async fn status_line(call: Call) -> Result<Reply> {
    let payload = serde_json::from_str(call.args.text("payload")).cannot("read the status line's input")?;
    let limits = crate::agent::limits_in_status_line(&payload);
    if let Some(seat) = call.caller.origin.seat {
        call.engine.change(|model| model.limited(seat, limits));
    }
    Ok(Reply::new((), ""))
}
