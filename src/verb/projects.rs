//! The person's list of projects.

use serde_json::{Value, json};

use super::format::table;
use super::*;
use crate::git::checkout_of;
use crate::model::*;

const SWITCH: Kind = Kind::Choice(&["on", "off"]);

pub const VERBS: &[Verb] = &[
    Verb::server("project add", "Add a project to the board, or change how it is run", Who::Person, |call| {
        Box::pin(add(call))
    })
    .with(&[
        Param::positional("folder", Kind::Path, "Default: the current repo").optional(),
        Param::named("priority", Kind::Text, "From 1, the most urgent, to 9; 3 by default").in_form(),
        Param::named("auto", SWITCH, "Whether the engine starts its tasks as slots come free; off by default")
            .in_form(),
        Param::flag("local", "Do its tasks in its own folder, one at a time, with no branch or merge").in_form(),
        Param::flag("worktrees", "Give each task a branch and a worktree; the default in a repo"),
        Param::named("rules", Kind::LongText, "What every agent in it is told, or `none`").in_form(),
        Param::named("name", Kind::Text, "For a new one; default: the folder's"),
    ]),
    Verb::server("project list", "List the projects", Who::Anyone, |call| Box::pin(list(call))),
    Verb::server(
        "project remove",
        "Take a project and its backlog off the board; no file is touched",
        Who::Person,
        |call| Box::pin(remove(call)),
    )
    .with(&[Param::positional("name", Kind::Workspace, "The project")]),
];

pub(super) fn named_or_here(call: &Call) -> Result<Option<ProjectId>> {
    let model = call.engine.model();
    let of_seat = || model.project_of_seat(model.seats.get(call.actor.seat()?)?);
    let cwd = &call.caller.origin.cwd;
    // A repo inside a project's folder is a project of its own.
    let here =
        model.project_around(cwd).filter(|project| checkout_of(cwd).is_none_or(|repo| project.repo.starts_with(repo)));
    match call.args.get("project") {
        Some(name) => Ok(Some(model.project_named(name)?.id)),
        None => Ok(here.or_else(of_seat).map(|project| project.id)),
    }
}

/// A repo becomes a project as soon as it has a task.
pub(super) fn open_here(call: &Call) -> Result<ProjectId> {
    let cwd = &call.caller.origin.cwd;
    let nowhere = || {
        ErrorKind::NotFound
            .because(format!("{} is in no project", cwd.display()))
            .hint("add --project, or run `seatmux project add`")
    };
    let open = || call.engine.change(|model| model.open_project(checkout_of(cwd).ok_or_else(nowhere)?, None));
    named_or_here(call)?.map_or_else(open, Ok)
}

fn project_json(model: &Model, project: &Project) -> Value {
    let Policy { priority, instructions, is_local, is_automatic } = &project.policy;
    let open = model.tasks.iter().filter(|task| task.workspace == project.workspace && !task.has_ended()).count();
    let name = model.project_name(project);
    json!({ "name": name, "folder": project.repo, "priority": priority, "auto": is_automatic, "local": is_local, "rules": instructions, "open": open })
}

async fn add(call: Call) -> Result<Reply> {
    let args = &call.args;
    let asked = call.path(args.get("folder").unwrap_or("."));
    let folder = asked.canonicalize().ok().filter(|folder| folder.is_dir() && folder.to_str().is_some());
    let folder =
        folder.ok_or_else(|| ErrorKind::NotFound.because(format!("there is no folder {}", asked.display())))?;
    let repo = checkout_of(&folder);
    if args.flag("worktrees") && (args.flag("local") || repo.is_none()) {
        return Err(ErrorKind::Usage.because("--worktrees needs a git repo, and does not go with --local"));
    }
    let folder = repo.unwrap_or(&folder);
    let old = call.engine.model().project_at(folder).map(|project| project.policy.clone()).unwrap_or_default();
    let policy = Policy {
        priority: args.parsed("priority")?.unwrap_or(old.priority),
        instructions: args
            .get("rules")
            .map_or(old.instructions, |rules| if rules == "none" { String::new() } else { rules.into() }),
        is_local: repo.is_none() || args.flag("local") || old.is_local && !args.flag("worktrees"),
        is_automatic: args.get("auto").map_or(old.is_automatic, |switch| switch == "on"),
    };
    let id = call.engine.change(|model| model.open_project(folder, args.get("name")))?;
    call.engine.set_environment(call.engine.model().projects[id].workspace, call.caller.origin.env.clone());
    if policy.is_automatic {
        // Nobody will be there to ask later.
        let (rules, agreement) = project::rules(&call, folder).await?;
        agreement.keep(&call, folder, &rules)?;
    }
    call.engine.change(|model| model.set_policy(id, policy));
    let model = call.engine.model();
    Ok(Reply::new(project_json(&model, &model.projects[id]), shown(&model, [&model.projects[id]])))
}

fn shown<'a>(model: &Model, projects: impl IntoIterator<Item = &'a Project>) -> String {
    let rows = projects.into_iter().map(|project| {
        let (policy, open) = (&project.policy, project_json(model, project)["open"].to_string());
        let words =
            [if policy.is_automatic { "on" } else { "off" }, if policy.is_local { "local" } else { "worktrees" }];
        let [auto, work] = words.map(String::from);
        [
            model.project_name(project).into(),
            policy.priority.to_string(),
            auto,
            work,
            open,
            project.repo.display().to_string(),
        ]
    });
    table(["PROJECT", "PRIORITY", "AUTO", "WORK", ">OPEN", "FOLDER"], rows)
}

async fn list(call: Call) -> Result<Reply> {
    let model = call.engine.model();
    let mut projects: Vec<_> = model.projects.iter().collect();
    projects.sort_by_key(|project| project.policy.priority);
    let json: Vec<_> = projects.iter().map(|project| project_json(&model, project)).collect();
    Ok(Reply::new(
        json,
        if projects.is_empty() {
            "No projects. Run `seatmux project add` in one.".into()
        } else {
            shown(&model, projects)
        },
    ))
}

async fn remove(call: Call) -> Result<Reply> {
    let name = call.args.text("name");
    call.engine.change(|model| model.remove_project(model.project_named(name)?.id))?;
    Ok(Reply::new(json!({ "name": name }), format!("removed {name}")))
}
