//! Setting, lifting and listing budgets.

use serde_json::{Value, json};

use super::call::WORKSPACE;
use super::format::table;
use super::*;
use crate::model::*;

const SCOPE: Param = Param::positional("for", Kind::Text, "day, wave (this one, or else the next), or a seat's name");

pub const VERBS: &[Verb] = &[
    Verb::server("budget set", "Limit what a seat, a wave or each day may spend", Who::Person, |call| {
        Box::pin(set(call))
    })
    .with(&[
        SCOPE,
        Param::positional("amount", Kind::Text, "Dollars at list price, such as 20; or tokens, such as 500k or 5M"),
        WORKSPACE,
    ]),
    Verb::server("budget lift", "Remove a budget", Who::Person, |call| Box::pin(lift(call))).with(&[SCOPE, WORKSPACE]),
    Verb::server("budget list", "Show each budget, and how much of it is spent", Who::Leads, |call| {
        Box::pin(list(call))
    }),
];

fn scope(call: &Call) -> Result<Scope> {
    match call.args.text("for") {
        "day" => Ok(Scope::Day),
        "wave" => {
            let (home, model) = (call.open_home()?, call.engine.model());
            let open = model.lanes(home).filter(|task| !task.has_ended()).map(|task| model.waves[task.wave].number);
            Ok(Scope::Wave(home, open.max().unwrap_or(model.planned_waves(home) + 1)))
        }
        seat => Ok(Scope::Seat(call.any_seat(seat)?.id)),
    }
}

fn budget_json(model: &Model, budget: &Budget) -> Value {
    json!({
        "for": model.scope_name(budget.scope),
        "limit": budget.allowed(),
        "tokens": budget.spent.tokens,
        "cost": budget.spent.cost(),
        "percent": budget.percent(),
        "level": budget.level(),
    })
}

async fn set(call: Call) -> Result<Reply> {
    let (cap, scope) = (call.args.text("amount").parse()?, scope(&call)?);
    let id = call.engine.change(|model| model.set_budget(scope, cap));
    call.engine.count_today().await?;
    let model = call.engine.model();
    let budget = model.budgets.get(id).ok_or_else(|| ErrorKind::NotFound.because("the budget was lifted"))?;
    let text = format!("the budget for {} is {cap}, of which {}% is spent", model.scope_name(scope), budget.percent());
    Ok(Reply::new(budget_json(&model, budget), text))
}

async fn lift(call: Call) -> Result<Reply> {
    let scope = scope(&call)?;
    call.engine.change(|model| {
        let name = model.scope_name(scope);
        let none = ErrorKind::NotFound.because(format!("there is no budget for {name}"));
        model.lift_budget(model.budget_of(scope).ok_or(none.hint("see `seatmux budget list`"))?.id);
        Ok(Reply::new(json!({ "for": name }), format!("lifted the budget for {name}")))
    })
}

async fn list(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let json: Vec<_> = model.budgets_in_force().map(|budget| budget_json(&model, budget)).collect();
    let rows = model.budgets_in_force().map(|budget| {
        let (name, used) = (model.scope_name(budget.scope), tokens(budget.spent.tokens.total()));
        [name, budget.allowed().to_string(), used, dollars(budget.spent), format!("{}%", budget.percent())]
    });
    let text = table(["FOR", ">BUDGET", ">TOKENS", ">LIST PRICE", ">SPENT"], rows);
    Ok(Reply::new(&json, if json.is_empty() { "No budgets. Set one with `seatmux budget set day 20`." } else { &text }))
}
