//! The variables that a seat, a check or git is started with.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::keeper::Memo;
use super::{Engine, Inheritance};
use crate::agent;
use crate::git::Git;
use crate::model::*;
use crate::wire::{self, Env};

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
