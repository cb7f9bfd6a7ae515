//! The command line and the environment with which a seat's program starts.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::keeper::Memo;
use super::{Engine, Inheritance};
use crate::agent::{self, Agent, Invocation, Launch};
use crate::config::decisions;
use crate::git::Git;
use crate::keeper::Start;
use crate::log;
use crate::model::*;
use crate::wire::{self, Env};

/// Linux takes 128 kB in one argument. A longer first prompt is typed instead.
const LONGEST_ARGUMENT: usize = 96 << 10;

/// They describe the terminal or the folder that the caller was in, which is not the seat's.
const OUTER_VARIABLES: &[&str] = &[
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "ZELLIJ_PANE_ID",
    "ZELLIJ_SESSION_NAME",
    "KITTY_WINDOW_ID",
    "WEZTERM_PANE",
    "ITERM_SESSION_ID",
    "VTE_VERSION",
    "LC_TERMINAL",
    "COLUMNS",
    "LINES",
    "OLDPWD",
];

/// They live only in memory, ours and the keeper's, since they hold secrets.
pub struct Environments {
    of_seats: HashMap<SeatId, Rc<Env>>,
    of_workspaces: HashMap<WorkspaceId, Rc<Env>>,
    of_server: Rc<Env>,
}

impl Default for Environments {
    fn default() -> Self {
        Self { of_seats: HashMap::new(), of_workspaces: HashMap::new(), of_server: cleaned(wire::own_env()) }
    }
}

fn cleaned(mut env: Env) -> Rc<Env> {
    agent::scrub(&mut env);
    env.retain(|name, _| !OUTER_VARIABLES.iter().chain(&wire::SEAT_VARIABLES).any(|outer| outer == name));
    env.into()
}

pub fn hire(agent: &Agent) -> Hire {
    Hire { name: agent.name.clone(), vendor: agent.vendor.clone(), reports: agent.reports(), ..Hire::default() }
}

pub fn is_installed(program: &str, env: &Env, cwd: &Path) -> bool {
    which::which_in(program, env.get("PATH"), cwd).is_ok()
}

fn role_prompt(seat: &Seat) -> &'static str {
    match seat.role {
        _ if !seat.briefed => include_str!("../../assets/roles/none.md"),
        Role::Chief => include_str!("../../assets/roles/chief.md"),
        Role::Orchestrator => include_str!("../../assets/roles/orchestrator.md"),
        Role::Planner => include_str!("../../assets/roles/planner.md"),
        Role::Builder => include_str!("../../assets/roles/builder.md"),
        Role::Verifier => include_str!("../../assets/roles/verifier.md"),
        Role::Advisor => include_str!("../../assets/roles/advisor.md"),
        Role::Shell => "",
    }
}

impl Engine {
    /// What the engine starts in this workspace gets this environment.
    pub fn set_environment(&self, workspace: WorkspaceId, env: Env) {
        self.learn_secrets(&env);
        let env = cleaned(env);
        self.remember(Memo::WorkspaceEnvironment, workspace.0, Some(&*env));
        self.environments.borrow_mut().of_workspaces.insert(workspace, env);
    }

    pub fn set_seat_environment(&self, seat: SeatId, env: Env) {
        self.learn_secrets(&env);
        let env = cleaned(env);
        self.remember(Memo::SeatEnvironment, seat.0, Some(&*env));
        self.environments.borrow_mut().of_seats.insert(seat, env);
    }

    pub(super) fn recall_environments(&self, inheritance: &Inheritance) {
        for (id, env) in inheritance.recall(Memo::WorkspaceEnvironment) {
            self.set_environment(WorkspaceId(id), env);
        }
        for (id, env) in inheritance.recall(Memo::SeatEnvironment) {
            self.set_seat_environment(SeatId(id), env);
        }
    }

    pub fn environment(&self, workspace: WorkspaceId) -> Rc<Env> {
        let environments = self.environments.borrow();
        self.without_tokens(environments.of_workspaces.get(&workspace).unwrap_or(&environments.of_server).clone())
    }

    /// An environment of the person's, tokens and all: if there is one, one that sets `variable`.
    pub(super) fn environment_with(&self, variable: Option<&str>) -> Rc<Env> {
        let Environments { of_seats, of_workspaces, of_server } = &*self.environments.borrow();
        let sets_it = |env: &&Rc<Env>| variable.is_some_and(|variable| env.contains_key(variable));
        of_workspaces.values().chain(of_seats.values()).find(sets_it).unwrap_or(of_server).clone()
    }

    pub fn git(&self, workspace: WorkspaceId, folder: &Path) -> Git {
        Git::new(folder, self.environment(workspace))
    }

    pub(super) fn forget_environment(&self, seat: SeatId) {
        self.remember(Memo::SeatEnvironment, seat.0, None::<Env>);
        self.environments.borrow_mut().of_seats.remove(&seat);
    }

    pub(super) fn prepare_shells(&self) {
        let prepared = agent::shell::prepare(&self.paths.shell_support(), &self.binary, &self.settings().agents);
        prepared.unwrap_or_else(|error| log!("{error}"));
    }

    /// What the keeper needs to start the seat, and whether that includes its first turn.
    pub(super) fn start_order(&self, seat: &Seat, size: crate::term::Size) -> Result<(Start, bool)> {
        let (settings, mut env) = (self.settings(), self.seat_environment(seat));
        self.learn_secrets(&env);
        let (mut has_turn, far) = (false, self.model().far(seat));
        let invocation = match (&seat.program, &seat.agent) {
            (Program::Command(_) | Program::Shell, _) if let Some(far) = far.clone() => {
                return Ok((self.relay_order(seat, far, None, size)?, false));
            }
            (Program::Command(argv), _) => Invocation { argv: argv.clone(), env: Vec::new() },
            (Program::Agent, Some(hired)) => {
                let agent = settings.agents.get(&hired.name)?;
                let own = seat.conversation.as_ref().filter(|past| past.transcript.exists());
                let resume = own.or(seat.ties.forked_from.as_ref()).map(|past| past.id.clone());
                let prompt = self.model().first_prompt(seat.id);
                let prompt = prompt.filter(|text| {
                    agent.takes_prompt(resume.is_some()) && text.len() < LONGEST_ARGUMENT && !text.contains('\0')
                });
                has_turn = prompt.is_some();
                let calls_skill =
                    resume.is_none() && prompt.as_ref().is_some_and(|prompt| self.model().is_own_prompt(seat, prompt));
                let launch = Launch {
                    name: seat.name.clone(),
                    prompt,
                    resume,
                    forks: own.is_none(),
                    calls_skill,
                    ..self.launch(seat, hired, env.clone())
                };
                if let Some(far) = far {
                    return Ok((self.relay_order(seat, far, Some(launch), size)?, has_turn));
                }
                agent.launch(&launch)?
            }
            _ => {
                let shell = settings.config.shell.as_ref().or(env.get("SHELL")).filter(|shell| !shell.is_empty());
                agent::shell::invocation(&self.paths.shell_support(), shell.map_or("/bin/sh", String::as_str), &env)
            }
        };
        env.extend(invocation.env);
        Ok((
            Start {
                seat: seat.id,
                argv: invocation.argv,
                env,
                cwd: seat.cwd.clone(),
                cols: size.cols,
                rows: size.rows,
            },
            has_turn,
        ))
    }

    /// A person has typed an agent's command into the seat's shell, as process `pid`. This is what to run instead.
    pub fn launch_typed(&self, id: SeatId, pid: u32, agent: &str, typed: Vec<String>, env: Env) -> Result<Invocation> {
        let settings = self.settings();
        let agent = settings.agents.get(agent)?;
        let pane = self.pane(id).filter(|_| agent.converses(&typed));
        let pane = pane.ok_or_else(|| ErrorKind::Refused.because("this starts no conversation in a seat"))?;
        self.learn_secrets(&env);
        let how = Typed { flags: agent.lasting_flags(&typed), replaced_the_shell: pane.pid() == Some(pid) };
        pane.shell_is_replaced.set(how.replaced_the_shell);
        pane.draft.forget();
        self.catch_up(id);
        self.change(|model| {
            model.agent_left(id);
            model.agent_arrived(id, Hire { typed: Some(how), ..hire(agent) });
            pane.folder().into_iter().for_each(|folder| model.moved_to(id, folder));
        });
        let model = self.model();
        let seat = model.seats.get(id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))?;
        agent.launch(&Launch { typed, ..self.launch(seat, &hire(agent), env) })
    }

    fn launch(&self, seat: &Seat, hired: &Hire, env: Env) -> Launch {
        Launch {
            // Unlike the binary's own path, this one outlasts an upgrade.
            seatmux: self.paths.seatmux(),
            support: self.paths.agent_support(),
            // What a typed agent is known to use came from its flags or its own config, and so does again.
            model: hired.model.clone().filter(|_| hired.typed.is_none()),
            typed: hired.typed.iter().flat_map(|typed| typed.flags.clone()).collect(),
            effort: hired.effort.clone(),
            permissions: hired.permissions,
            instructions: self.instructions(seat),
            leads_a_team: seat.ties.leads_a_team,
            verbs: (self.verbs_of)(seat.role),
            env,
            ..Launch::default()
        }
    }

    /// Its role, its project's rules for agents, and the decisions so far.
    fn instructions(&self, seat: &Seat) -> String {
        let rules = self.model().project_of_seat(seat).map(|project| project.policy.instructions.clone());
        brief::paragraphs([
            role_prompt(seat).trim_end().into(),
            rules.unwrap_or_default(),
            decisions::for_a_new_seat(&self.decisions_for(Some(seat))),
        ])
    }

    pub fn decisions_for(&self, seat: Option<&Seat>) -> Vec<String> {
        decisions::entries(&self.paths.config, seat.and_then(|seat| self.repo_of(seat)).as_deref())
    }

    /// Its project's folder, or else the repo that it started in.
    pub fn repo_of(&self, seat: &Seat) -> Option<std::path::PathBuf> {
        self.model()
            .project_of_seat(seat)
            .map(|project| project.repo.clone())
            .or_else(|| Some(crate::git::checkout_of(&seat.cwd)?.into()))
    }

    pub(super) fn seat_environment(&self, seat: &Seat) -> Env {
        let own = self.environments.borrow().of_seats.get(&seat.id).map(|own| self.without_tokens(own.clone()));
        let mut env = Env::clone(&own.unwrap_or_else(|| self.environment(seat.workspace)));
        let ours = self.paths.shell_support().join("bin").to_string_lossy().into_owned();
        let theirs = env.get("PATH").map_or("/usr/local/bin:/usr/bin:/bin", String::as_str);
        let path = std::iter::once(ours.as_str())
            .chain(theirs.split(':').filter(|folder| *folder != ours))
            .collect::<Vec<_>>();
        let set = [
            ("PATH", path.join(":")),
            ("PWD", seat.cwd.to_string_lossy().into()),
            ("TERM", "xterm-256color".into()),
            ("COLORTERM", "truecolor".into()),
            ("TERM_PROGRAM", "seatmux".into()),
            ("TERM_PROGRAM_VERSION", wire::VERSION.into()),
            (wire::SEAT_VARIABLE, seat.name.clone()),
        ];
        let task = seat.task.into_iter().flat_map(|task| super::lane::variables(&self.model().tasks[task], &seat.cwd));
        env.extend(set.into_iter().chain(self.marks(seat.id)).chain(task).map(|(name, value)| (name.into(), value)));
        self.offer_tmux(seat, &mut env);
        env
    }

    /// A seat has our `tmux` only if it was given it, whatever the one that spawned it had.
    fn offer_tmux(&self, seat: &Seat, env: &mut Env) {
        let ours = self.paths.shell_support().join("tmux").to_string_lossy().into_owned();
        let others = env["PATH"].split(':').filter(|folder| *folder != ours);
        let path: Vec<_> = seat.ties.place.iter().map(|_| ours.as_str()).chain(others).collect();
        env.insert("PATH".into(), path.join(":"));
        if let Some(place) = &seat.ties.place {
            env.insert("TMUX".into(), format!("{},{},0", self.socket.display(), std::process::id()));
            env.insert("TMUX_PANE".into(), format!("%{}", place.pane));
        }
        if seat.ties.leads_a_team {
            env.entry("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS".into()).or_insert("1".into());
        }
    }

    /// The variables by which any process can be traced to the seat that started it.
    pub(super) fn marks(&self, seat: SeatId) -> [(&'static str, String); 2] {
        [(wire::SOCKET_VARIABLE, self.socket.to_string_lossy().into()), (wire::SEAT_ID_VARIABLE, seat.to_string())]
    }
}
