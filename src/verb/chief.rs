//! The chief of staff, the briefing that it and the person get, and the log of decisions.

use serde_json::json;

use super::board::PROJECT;
use super::charter::{EFFORT, MODEL, crew_for};
use super::*;
use crate::config::decisions;
use crate::model::*;

pub const GLOBAL: Param = Param::flag("global", "For all projects, not only this one");

pub const VERBS: &[Verb] = &[
    Verb::server("chief", "Seat the chief of staff, above all projects", Who::Person, |call| Box::pin(chief(call)))
        .with(&[
            Param::named("agent", Kind::Agent, "Default: the first installed").in_form(),
            MODEL.in_form(),
            EFFORT.in_form(),
        ]),
    Verb::server("status", "Say in a few lines where everything stands", Who::Anyone, |call| Box::pin(status(call))),
    Verb::server("decide", "Add to the log of decisions, which new seats are given", Who::Anyone, |call| {
        Box::pin(decide(call))
    })
    .with(&[Param::positional("decision", Kind::LongText, "In a sentence or two"), GLOBAL.in_form(), PROJECT]),
];

async fn chief(call: Call) -> Result<Reply> {
    let seated = call.engine.model().chief().map(|chief| chief.id);
    let seat = seated.map_or_else(|| seat_chief(&call), Ok)?;
    let started = spawn::started(&call, seat).await?;
    Ok(Reply { text: format!("{} is seated.{}", started.text, plan::way_to(&call, &started.text)), ..started })
}

/// It gets an empty folder of its own: it builds nothing, and an agent asks less of a folder than of a home.
fn seat_chief(call: &Call) -> Result<SeatId> {
    let (agent, _) = crew_for(call, &call.engine.current_settings()?.agents, &Rules::default(), Wish::of(&call.args))?;
    let cwd = call.engine.paths.data.join("chief");
    crate::paths::make_private(&cwd)?;
    let seat = call.engine.change(|model| {
        let workspace = model.open_workspace(None, &cwd)?;
        model.add_seat(NewSeat::hired(agent, Role::Chief, model.free_seat_name(workspace, "chief"), workspace, cwd))
    })?;
    call.engine.set_seat_environment(seat, call.caller.origin.env.clone());
    Ok(seat)
}

async fn status(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let (text, board) = (model.briefing(), model.board());
    let count =
        |column: &Column| (column.to_string(), board.iter().filter(|task| task.column() == *column).count().into());
    let tasks: serde_json::Map<_, _> = Column::ON_BOARD.iter().map(count).collect();
    Ok(Reply::new(json!({ "text": text, "inbox": model.inbox().len(), "tasks": tasks }), text))
}

async fn decide(call: Call) -> Result<Reply> {
    let project = projects::named_or_here(&call)?.map(|project| call.engine.model().projects[project].repo.clone());
    let repo = project.or_else(|| Some(crate::git::checkout_of(&call.caller.origin.cwd)?.into()));
    let log = keep(&call, repo.as_deref(), call.args.text("decision"))?;
    Ok(Reply::new(json!({ "file": log }), format!("kept in {}", log.display())))
}

/// Adds to the project's log, or with `--global` or no project to the other one, and says which file that was.
pub(super) fn keep(call: &Call, repo: Option<&std::path::Path>, decision: &str) -> Result<std::path::PathBuf> {
    decisions::check(decision)?;
    let log = repo
        .filter(|_| !call.args.flag("global"))
        .map_or_else(|| decisions::global(&call.engine.paths.config), decisions::of_project);
    decisions::add(&log, &day(crate::engine::now()), call.engine.model().actor_name(call.actor), decision).map(|()| log)
}
