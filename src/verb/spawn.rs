//! `spawn`: a new seat for an agent, a command or a shell.

use std::path::{Path, PathBuf};

use strum::VariantNames;

use super::call::WORKSPACE;
use super::look::seat_json;
use super::*;
use crate::agent::{Agent, Agents};
use crate::engine::{hire, is_installed};
use crate::model::*;
use crate::wire::Env;

/// As an agent's name, it asks for a plain shell.
pub const SHELL: &str = "shell";

pub const VERBS: &[Verb] =
    &[Verb::server("spawn", "Start an agent, a command or a shell in a new seat", Who::Leads, |call| {
        Box::pin(spawn(call))
    })
    .alias("spawn-seat")
    .with(&[
        Param::named(
            "agent",
            Kind::Agent,
            "Default: a shell, or with a prompt, model or role the first agent installed",
        )
        .in_form(),
        Param::named("model", Kind::Model, "Default: the agent's own").in_form(),
        Param::named("effort", Kind::Effort, "Default: the agent's own").in_form(),
        Param::named("role", Kind::Choice(Role::VARIANTS), "What the agent is told, and which verbs it may use")
            .in_form(),
        Param::flag("worktree", "Give it a branch and a worktree of its own").in_form(),
        Param::named("prompt", Kind::LongText, "Its first message").in_form(),
        Param::named("name", Kind::Text, "Default: the name of what runs in it"),
        Param::named(
            "permissions",
            Kind::Choice(Permissions::VARIANTS),
            "Default: ask, which is the agent's own settings",
        ),
        Param::named("cwd", Kind::Path, "Default: the caller's folder"),
        super::host::HOST,
        Param::named("size", Kind::Text, "COLSxROWS; takes its pane out of the grid"),
        Param::flag("tmux", "Put `seatmux tmux` on its PATH as tmux, so that its panes and teammates open as seats"),
        WORKSPACE,
        Param::trailing("command", "A program and its arguments, to run instead of an agent"),
    ])];

pub fn installed_agents<'a>(agents: &'a Agents, env: &'a Env, cwd: &'a Path) -> impl Iterator<Item = &'a Agent> {
    agents.iter().filter(move |agent| is_installed(agent.program(), env, cwd))
}

/// The agent of that name, or the first one installed.
pub(super) fn usable_agent<'a>(
    agents: &'a Agents,
    name: Option<&str>,
    env: &'a Env,
    cwd: &'a Path,
) -> Result<&'a Agent> {
    let Some(name) = name else {
        let none = ErrorKind::NotFound.because("no agent is installed");
        return installed_agents(agents, env, cwd)
            .next()
            .ok_or(none.hint("install claude or codex, or add yours under [agents] in config.toml"));
    };
    let agent = agents.get(name)?;
    if !is_installed(agent.program(), env, cwd) {
        let error = ErrorKind::NotFound
            .because(format!("the agent {name} needs the program {}, which is not on PATH", agent.program()));
        return Err(error.hint(format!("install it, or set `command` under [agents.{name}] in config.toml")));
    }
    Ok(agent)
}

async fn spawn(call: Call) -> Result<Reply> {
    let give_tmux = |seat: &mut Seat| {
        if call.args.flag("tmux") {
            (seat.ties.place, seat.ties.leads_a_team) = (Some(seat.place()), true);
        }
    };
    seat(&call, false, give_tmux).await
}

/// Does what a call of `spawn` asks. `is_allowed` says that the person has allowed this seat already.
pub(super) async fn seat(call: &Call, is_allowed: bool, tie: impl FnOnce(&mut Seat)) -> Result<Reply> {
    let (args, origin) = (&call.args, &call.caller.origin);
    let (size, role, prompt) = (args.size("size")?, args.parsed("role")?, args.owned("prompt"));
    let mut cwd = call.path(args.get("cwd").filter(|_| !args.flag("host")).unwrap_or("."));
    if !cwd.is_absolute() || !cwd.is_dir() {
        return Err(ErrorKind::NotFound.because(format!("there is no folder {}", cwd.display())));
    }
    let (program, agent) = choose_program(call, role, &cwd)?;
    let (name, home) = (args.owned("name"), call.home());
    name.iter().try_for_each(|name| call.engine.model().check_seat_name(home, name))?;
    prompt.as_deref().map_or(Ok(()), check_message)?;
    if let Some(action) = beyond_the_callers_role(call, &program, agent.as_ref(), role).filter(|_| !is_allowed) {
        call.approve(&action).await?;
    }
    if args.flag("tmux") {
        call.approve("start a seat that may open teammates through tmux").await?;
    }
    let far = super::host::for_seat(call, &program, agent.as_ref()).await?;
    if args.flag("worktree") {
        cwd = add_worktree(call, &cwd, name.as_deref().or(agent.as_ref().map(|agent| &*agent.name))).await?;
    }
    let prompt = match (prompt, role) {
        (Some(prompt), Some(role)) if agent.is_some() => {
            Some(brief::in_own_prompt(&super::plan::known_rules(call), role, prompt))
        }
        (prompt, _) => prompt,
    };
    let workspace = call.open_home()?;
    let parent = origin.seat.filter(|&parent| call.engine.model().seats.get(parent).is_some());
    let id = call.engine.change(|model| {
        let id = model.add_seat(NewSeat { name, workspace, parent, role, program, agent, cwd, task: None, prompt })?;
        size.zip(model.canvas_mut(workspace)).into_iter().for_each(|(size, canvas)| canvas.set_pty_size(id, size));
        model.tie(id, |seat| seat.ties.far = far);
        model.tie(id, tie);
        Ok::<_, Error>(id)
    })?;
    call.engine.set_seat_environment(id, origin.env.clone());
    started(call, id).await.inspect_err(|_| call.engine.change(|model| model.close(id, Ending::HangUp)))
}

/// Waits until the seat's program runs.
pub(super) async fn started(call: &Call, id: SeatId) -> Result<Reply> {
    let outcome = |model: &Model| match model.seats.get(id) {
        None => Some(Err(ErrorKind::Failed.because("the seat ended as it started"))),
        Some(Seat { exit: Some(Exit::Lost(cause)), name, .. }) => Some(Err(cause).cannot(format!("start {name}"))),
        Some(Seat { pid: None, exit: None, .. }) => None,
        Some(seat) => Some(Ok(Reply::new(seat_json(&call.engine, model, seat), &seat.name))),
    };
    call.engine.until(outcome).await
}

fn choose_program(call: &Call, role: Option<Role>, cwd: &Path) -> Result<(Program, Option<Hire>)> {
    let (args, env) = (&call.args, &call.caller.origin.env);
    let command = args.list("command");
    let agent_option = ["agent", "model", "effort", "permissions"].into_iter().find(|name| args.flag(name));
    let wants_agent = agent_option.is_some() || role.map_or(args.flag("prompt"), |role| role != Role::Shell);
    match (command.first(), agent_option) {
        (Some(_), Some(option)) => Err(ErrorKind::Usage.because(format!("--{option} does not go with a command"))),
        (Some(program), None) if args.flag("host") || is_installed(program, env, cwd) => {
            Ok((Program::Command(command), None))
        }
        (Some(program), None) => Err(ErrorKind::NotFound.because(format!("there is no program {program:?} on PATH"))),
        (None, _) if !wants_agent || args.get("agent") == Some(SHELL) => Ok((Program::Shell, None)),
        (None, _) if role == Some(Role::Shell) => Err(ErrorKind::Usage.because("an agent cannot have the role shell")),
        (None, _) => {
            let settings = call.engine.current_settings()?;
            let agent = hire(match args.get("agent") {
                Some(name) if args.flag("host") => settings.agents.get(name)?,
                name => usable_agent(&settings.agents, name, env, cwd)?,
            });
            let permissions = args.parsed("permissions")?.unwrap_or_default();
            Ok((
                Program::Agent,
                Some(Hire { model: args.owned("model"), effort: args.owned("effort"), permissions, ..agent }),
            ))
        }
    }
}

/// What the person must allow, if an agent asks for this seat.
pub(super) fn beyond_the_callers_role(
    call: &Call,
    program: &Program,
    agent: Option<&Hire>,
    role: Option<Role>,
) -> Option<String> {
    let model = call.engine.model();
    let own = model.seats.get(call.actor.seat()?)?.agent.as_ref().map(|own| own.permissions).unwrap_or_default();
    match (program, agent) {
        (Program::Command(argv), _) => {
            Some(format!("run: {}", shlex::try_join(argv.iter().map(String::as_str)).unwrap_or_default()))
        }
        (_, None) => call.args.get("prompt").map(|prompt| format!("run in a shell: {prompt}")),
        (_, Some(agent)) if agent.permissions > own => {
            Some(format!("start {} with the permissions {}", agent.name, agent.permissions))
        }
        (_, Some(agent)) => (role == Some(Role::Chief)).then(|| format!("start {} as a chief", agent.name)),
    }
}

async fn add_worktree(call: &Call, cwd: &Path, name: Option<&str>) -> Result<PathBuf> {
    let git = call.git(cwd);
    let (repo, head) = (git.top_level().await?, git.head().await?);
    let (branch, worktree) = super::charter::free_lane(call, &repo, &git.branches().await?, name.unwrap_or(SHELL));
    git.add_worktree(&worktree, &branch, &head).await?;
    git.at(&repo).copy_included(&worktree).await?;
    Ok(worktree)
}
