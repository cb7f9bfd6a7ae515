//! The board's verbs: adding tasks, seeing them, changing them and starting them.

use serde_json::{Value, json};
use strum::VariantNames;

use super::charter::{AFTER, AGENT, CRITERION, Draft, EFFORT, MODEL, NAME, PATHS, ROUTE, TEXT, TITLE};
use super::format::{UNKNOWN, ago, day, table};
use super::*;
use crate::model::*;
use crate::plan::end_of_day;

const TASK: Param = Param::positional("task", Kind::Task, "The task");
pub(super) const PROJECT: Param = Param::named("project", Kind::Workspace, "Default: that of the current folder");
const PRIORITY: Param = Param::named("priority", Kind::Text, "From 1, the most urgent, to 9; 3 by default").in_form();
const DUE: Param = Param::named("due", Kind::Text, "A day, as 2027-03-01, or `none`").in_form();
const STATUS: Param =
    Param::named("status", Kind::Choice(Column::VARIANTS.split_at(Column::ON_BOARD.len()).0), "Its column");

pub const VERBS: &[Verb] = &[
    Verb::server("task add", "Add a task to a project's backlog", Who::Leads, |call| Box::pin(add(call))).with(&[
        TITLE,
        PRIORITY,
        DUE,
        Param::flag("needs-plan", "Have a planner write its spec first").in_form(),
        TEXT,
        CRITERION,
        NAME,
        PATHS,
        AFTER,
        ROUTE,
        AGENT,
        MODEL,
        EFFORT,
        PROJECT,
    ]),
    Verb::server("task list", "List the tasks of all projects, the most pressing first", Who::Anyone, |call| {
        Box::pin(list(call))
    })
    .with(&[Param::named("project", Kind::Workspace, "Only this project's"), STATUS]),
    Verb::server("task show", "Show a task's contract, ticks and comments", Who::Anyone, |call| Box::pin(show(call)))
        .with(&[TASK]),
    Verb::server("task set", "Change a task, or move it to another column", Who::Leads, |call| Box::pin(set(call)))
        .with(&[
            TASK,
            STATUS.in_form(),
            PRIORITY,
            DUE,
            Param::named("title", Kind::Text, "Its title"),
            Param { in_form: false, ..TEXT },
            CRITERION,
            Param::named("tick", Kind::Text, "The number of a criterion that is met; may be repeated").many(),
            Param::named("untick", Kind::Text, "The number of one that is not").many(),
            PATHS,
            AFTER,
            ROUTE,
            AGENT,
            MODEL,
            EFFORT,
        ]),
    Verb::server("task comment", "Comment on a task; a builder, on its own", Who::Anyone, |call| {
        Box::pin(comment(call))
    })
    .with(&[TASK, Param::positional("text", Kind::LongText, "The comment")]),
    Verb::server(
        "task start",
        "Give a task of the backlog a lane, or a planner if it needs a plan",
        Who::Leads,
        |call| Box::pin(start(call)),
    )
    .with(&[TASK]),
];

/// The task as the arguments change it.
fn edited(
    call: &Call,
    mut contract: Contract,
    mut card: Card,
    workspace: Option<WorkspaceId>,
) -> Result<(Contract, Card)> {
    let args = &call.args;
    let listed = |name| Some(args.list(name)).filter(|list| !list.is_empty());
    let earlier = |name: &String| Ok(call.engine.model().task_named(name, workspace)?.planned_name().clone());
    contract.title = args.get("title").map_or(contract.title, |title| headline(title, 300));
    contract.text = args.owned("text").unwrap_or(contract.text);
    contract.paths = listed("paths").unwrap_or(contract.paths);
    contract.after =
        listed("after").map_or(Ok(contract.after), |names| names.iter().map(earlier).collect::<Result<_>>())?;
    contract.route = args.parsed("route")?.unwrap_or(contract.route);
    if let Some(criteria) = listed("criterion") {
        (contract.criteria, card.ticked) = (criteria, Vec::new());
    }
    let numbers = |name| {
        args.list(name)
            .iter()
            .map(|number| number.parse().cannot(format!("{name} {number:?}")))
            .collect::<Result<Vec<usize>>>()
    };
    let unticked = numbers("untick")?;
    let ticked = card.ticked.into_iter().chain(numbers("tick")?).filter(|number| !unticked.contains(number));
    card.ticked = ticked.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    card.priority = args.parsed("priority")?.unwrap_or(card.priority);
    card.due =
        args.get("due").map_or(Ok(card.due), |due| if due == "none" { Ok(None) } else { end_of_day(due).map(Some) })?;
    let Wish { agent, model, effort } = card.wish;
    card.wish = Wish {
        agent: args.owned("agent").or(agent),
        model: args.owned("model").or(model),
        effort: args.owned("effort").or(effort),
    };
    args.get("agent").map(|agent| call.engine.settings().agents.get(agent).map(drop)).transpose()?;
    check_message(&format!("{}{}", contract.title, contract.text))?;
    Ok((contract, card))
}

async fn add(call: Call) -> Result<Reply> {
    let known = super::projects::named_or_here(&call)?.map(|project| call.engine.model().projects[project].workspace);
    let (contract, mut card) = edited(&call, Contract::default(), Card::default(), known)?;
    if call.args.flag("needs-plan") {
        card.plan = PlanState::Needed;
    }
    let stem = call.args.owned("name").unwrap_or_else(|| short_name(&contract.title));
    check_name("task", &stem)?;
    let project = super::projects::open_here(&call)?;
    let id = call.engine.change(|model| {
        let name = model.free_task_name(model.projects[project].workspace, &stem);
        if call.args.flag("name") && name != stem {
            return Err(ErrorKind::Refused.because(format!("there is already a task named {stem:?}")));
        }
        Ok(model.add_task(project, name, contract, card))
    })?;
    let model = call.engine.model();
    Ok(Reply::new(card_json(&model, &model.tasks[id]), &model.tasks[id].name))
}

/// The first few words, since it is typed often.
fn short_name(title: &str) -> String {
    Some(slug(title).split('-').take(4).collect::<Vec<_>>().join("-"))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "task".into())
}

fn card_json(model: &Model, task: &Task) -> Value {
    let (contract, card) = (&task.contract, &task.card);
    json!({
        "task": task.name,
        "project": model.workspaces[task.workspace].name,
        "title": contract.title,
        "status": task.column(),
        "stage": task.stage,
        "priority": card.priority,
        "due": card.due.map(day),
        "criteria": contract.criteria.len(),
        "ticked": card.ticked,
        "moved": card.moved,
        "note": task.note,
    })
}

pub fn ticks(task: &Task) -> Option<String> {
    (!task.contract.criteria.is_empty()).then(|| format!("{}/{}", task.card.ticked.len(), task.contract.criteria.len()))
}

async fn list(call: Call) -> Result<Reply> {
    let (model, column) = (call.engine.model(), call.args.parsed::<Column>("status")?);
    let workspace =
        call.args.get("project").map(|name| model.project_named(name).map(|project| project.workspace)).transpose()?;
    let mut tasks = model.board();
    tasks.retain(|task| {
        workspace.is_none_or(|only| task.workspace == only) && column.is_none_or(|only| task.column() == only)
    });
    let rows = tasks.iter().map(|task| {
        let (Card { priority, due, moved, .. }, project) = (&task.card, model.workspaces[task.workspace].name.clone());
        let [due, ticks] = [due.map(day), ticks(task)].map(|figure| figure.unwrap_or(UNKNOWN.into()));
        [
            task.name.clone(),
            project,
            task.column().to_string(),
            priority.to_string(),
            due,
            ticks,
            ago(*moved),
            headline(&task.contract.title, 60),
        ]
    });
    let shown = table(["TASK", "PROJECT", "STATUS", "PRIORITY", "DUE", "TICKS", ">MOVED", "TITLE"], rows);
    let json: Vec<_> = tasks.iter().map(|task| card_json(&model, task)).collect();
    Ok(Reply::new(json, if tasks.is_empty() { "No tasks. Add one with `seatmux task add TITLE`." } else { &shown }))
}

async fn show(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    let (Contract { title, text, criteria, paths, after, .. }, card) = (&task.contract, &task.card);
    let facts = [
        Some(task.stage.to_string()),
        Some(card.priority.to_string()),
        card.due.map(|due| format!("due {}", day(due))),
        Some(format!("moved {} ago", ago(card.moved))),
        (!after.is_empty()).then(|| format!("after {}", after.join(", "))),
        card.is_unaccepted.then(|| "written by a stranger, and not accepted".into()),
        task.note.clone(),
    ];
    let tick =
        |(criterion, number)| format!("- [{}] {criterion}\n", if card.ticked.contains(&number) { 'x' } else { ' ' });
    let comments =
        card.comments.iter().map(|Comment { at, author, text }| format!("{author}, {} ago: {text}", ago(*at)));
    let head = format!("{}: {title}\n{}", task.name, facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    let parts = [head, text.clone(), criteria.iter().zip(1..).map(tick).collect::<String>().trim_end().into()];
    let mut json = card_json(&call.engine.model(), &task);
    (json["text"], json["criteria"], json["comments"]) = (json!(text), json!(criteria), json!(card.comments));
    (json["paths"], json["after"], json["report"]) = (json!(paths), json!(after), json!(task.lane.report));
    Ok(Reply::new(json, brief::paragraphs(parts.into_iter().chain(task.lane.report.clone()).chain(comments))))
}

async fn set(call: Call) -> Result<Reply> {
    let (task, column) = (call.task(call.args.text("task"))?, call.args.parsed::<Column>("status")?);
    let (contract, card) = edited(&call, task.contract.clone(), task.card.clone(), Some(task.workspace))?;
    let skips_approval = column == Some(Column::InProgress) && !task.has_lane()
        || column.is_some_and(|to| to != Column::AwaitsApproval)
            && (task.stage == Stage::AwaitingApproval || task.is_with_planner());
    if skips_approval && !matches!(call.actor, Actor::Person | Actor::Seat(_, Role::Chief)) {
        let error = ErrorKind::Refused.because("only the person approves a spec, or does without one");
        return Err(error.hint("set its status to awaits-approval, or use `seatmux task start`"));
    }
    call.engine.change(|model| {
        model.check_no_cycle(&task, &contract.after)?;
        model.edit_task(task.id, contract, card)?;
        column.map_or(Ok(()), |column| model.move_task(task.id, column))
    })?;
    let model = call.engine.model();
    let task = &model.tasks[task.id];
    Ok(Reply::new(card_json(&model, task), format!("{} is in {}", task.name, task.column())))
}

async fn comment(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    if let Actor::Seat(seat, role) = call.actor
        && !role.leads()
        && !(role == Role::Builder && call.engine.model().seats[seat].task == Some(task.id))
    {
        return Err(ErrorKind::Refused.because(format!("{} is not this seat's task", task.name)));
    }
    call.engine
        .change(|model| model.comment(task.id, model.actor_name(call.actor).into(), call.args.text("text").into()))?;
    Ok(Reply::new(json!({ "task": task.name }), "noted"))
}

async fn start(call: Call) -> Result<Reply> {
    let Task { id, name, workspace, .. } = call.task(call.args.text("task"))?;
    let repo = call.engine.model().charter(&call.engine.model().tasks[id]).repo.clone();
    // The engine does the starting. This is where a person can be asked for the rules, and told what is wrong.
    Draft::new(&call, &repo, None).await?.agree()?;
    call.engine.set_environment(workspace, call.caller.origin.env.clone());
    call.engine.change(|model| model.want(id))?;
    let waits = |model: &Model| model.tasks[id].stage == Stage::Backlog && model.next_chore().is_some();
    let task = call.engine.until(|model| (!waits(model)).then(|| model.tasks[id].clone())).await;
    let said = match task.stage {
        Stage::Blocked => {
            return Err(ErrorKind::Failed.because(format!("{name} did not start: {}", task.note.unwrap_or_default())));
        }
        Stage::Backlog => format!("{name} starts when a slot and its paths are free, and what it comes after is done"),
        stage => format!("{name} is {stage}"),
    };
    Ok(Reply::new(card_json(&call.engine.model(), &task), said))
}
