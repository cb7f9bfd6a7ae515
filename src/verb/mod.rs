//! The table of verbs. It feeds the command line, the palette and its forms, key bindings, help and MCP.
//!
//! Each family of verbs is one file, which holds its rows and the code that they run.

mod adopt;
mod advise;
mod board;
mod budget;
mod call;
mod charter;
mod chief;
mod chores;
mod command;
mod explain;
mod format;
mod gate;
mod habit;
mod host;
mod inbox;
mod lane;
mod layout;
mod look;
mod notify;
mod pane;
mod param;
mod plan;
mod project;
mod projects;
mod pull;
mod queue;
pub mod screen;
mod seat;
mod setup;
mod share;
mod spawn;
pub mod stream;
mod system;
mod tmux;
mod tracker;
mod transfer;
mod turn;
mod usage;
mod wave;
mod wave_finish;
mod wave_plan;
mod wave_start;

use std::pin::Pin;

pub use self::board::ticks;
pub use self::call::{Call, Caller, Prompter, Reply, cancelled, or_hint};
pub use self::chores::run_board;
pub use self::command::{Command, check_bindings};
pub use self::format::{ago, clock, counted, day, dollars, tokens};
pub use self::habit::for_habit;
pub use self::param::{Args, Kind, Param, Shape};
pub use self::project::load_rules;
pub use self::share::expire_guests;
pub use self::spawn::{SHELL, installed_agents};
pub use self::system::guide;
pub use self::usage::{describe_estimate, describe_limit};
use crate::engine::Engine;
use crate::model::{Actor, Error, ErrorKind, Result, Role};
use crate::wire::Arguments;

const FAMILIES: &[&[Verb]] = &[
    spawn::VERBS,
    turn::VERBS,
    queue::VERBS,
    look::VERBS,
    usage::VERBS,
    budget::VERBS,
    explain::VERBS,
    seat::VERBS,
    advise::VERBS,
    transfer::VERBS,
    tmux::VERBS,
    plan::VERBS,
    wave_plan::VERBS,
    wave_start::VERBS,
    wave::VERBS,
    wave_finish::VERBS,
    gate::VERBS,
    lane::VERBS,
    adopt::VERBS,
    board::VERBS,
    projects::VERBS,
    chief::VERBS,
    tracker::VERBS,
    inbox::VERBS,
    project::VERBS,
    notify::VERBS,
    pane::VERBS,
    screen::VERBS,
    stream::VERBS,
    layout::VERBS,
    host::VERBS,
    setup::VERBS,
    share::VERBS,
    system::VERBS,
];

#[derive(Clone, Copy)]
pub struct Verb {
    /// As on the command line: one word, or a family's word and another.
    pub name: &'static str,
    /// Its name in the palette, where that differs.
    pub alias: Option<&'static str>,
    pub help: &'static str,
    pub params: &'static [Param],
    pub who: Who,
    pub run: Run,
    /// It is an MCP tool, and allowed in advance, for the roles that may use it.
    is_offered: bool,
}

/// Which agents may use a verb. The person may use all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Who {
    Anyone,
    /// A chief, planner or orchestrator.
    Leads,
    /// Those, or a builder.
    Workers,
    Only(Role),
    Person,
    /// seatmux calls it from inside a seat. It is in no list.
    Plumbing,
}

pub type Handler = fn(Call) -> Pin<Box<dyn Future<Output = Result<Reply>>>>;

#[derive(Clone, Copy)]
pub enum Run {
    Server(Handler),
    /// In the calling process.
    Local(Local),
    /// In a client's screen, by a key or from the palette.
    Screen(screen::Action),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Local {
    Attach,
    Visit,
    Demo,
    Mcp,
    Events,
    Channel,
    Doctor,
    Config,
    Completions,
    Man,
}

impl Verb {
    pub const fn new(name: &'static str, help: &'static str, who: Who, run: Run) -> Self {
        Self { name, alias: None, help, params: &[], who, run, is_offered: true }
    }

    const fn server(name: &'static str, help: &'static str, who: Who, handler: Handler) -> Self {
        Self::new(name, help, who, Run::Server(handler))
    }

    pub const fn with(self, params: &'static [Param]) -> Self {
        Self { params, ..self }
    }

    const fn alias(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    const fn unoffered(self) -> Self {
        Self { is_offered: false, ..self }
    }

    /// What the palette calls it.
    pub fn label(&self) -> &'static str {
        self.alias.unwrap_or(self.name)
    }

    pub fn allows(&self, role: Role) -> bool {
        match self.who {
            Who::Anyone | Who::Plumbing => true,
            Who::Leads => role.leads(),
            Who::Workers => role.leads() || role == Role::Builder,
            Who::Only(only) => role == only,
            Who::Person => false,
        }
    }
}

pub fn table() -> impl Iterator<Item = &'static Verb> + Clone {
    FAMILIES.iter().copied().flatten()
}

/// Whether a call that a server did not live to answer can simply be made again: it only reads or waits, or it is
/// refused or harmless the second time.
pub fn is_repeatable(name: &str) -> bool {
    const READING: &[&str] =
        &["list", "read", "result", "explain", "usage", "inbox", "ledger", "wave status", "server status"];
    const WAITING: &[&str] = &["wait", "wave wait", "attach", "visit", "events", "channel"];
    const REPORTING: &[&str] = &["hook", "launch", "role", "done", "verdict"];
    [READING, WAITING, REPORTING].iter().any(|names| names.contains(&name))
}

/// By its name or its alias.
pub fn find(name: &str) -> Result<&'static Verb> {
    let found = table().find(|verb| verb.name == name || verb.alias == Some(name));
    found.ok_or_else(|| Error::unknown("verb", name, listed().map(|verb| verb.name)))
}

/// Those that a person may be shown.
pub fn listed() -> impl Iterator<Item = &'static Verb> + Clone {
    table().filter(|verb| verb.who != Who::Plumbing)
}

/// The verbs that an agent in `role` is offered, or without one, a person's own MCP client.
pub fn offered_to(role: Option<Role>) -> impl Iterator<Item = &'static Verb> {
    let is_offered = |verb: &&Verb| {
        verb.is_offered && matches!(verb.run, Run::Server(_)) && !matches!(verb.who, Who::Plumbing | Who::Person)
    };
    table().filter(is_offered).filter(move |verb| role.is_none_or(|role| verb.allows(role)))
}

/// Checks the arguments and the caller's role, runs the verb, and returns once all that it changed is saved.
pub async fn call(engine: &Engine, verb: &'static Verb, args: Arguments, caller: Caller) -> Result<Reply> {
    let Run::Server(handler) = verb.run else {
        return Err(ErrorKind::Usage.because(format!("`{}` does not run in the server", verb.name)));
    };
    let reply = crate::contain::future(handler(admit(engine, verb, args, caller)?)).await??;
    engine.saved().await;
    Ok(reply)
}

fn admit(engine: &Engine, verb: &Verb, args: Arguments, caller: Caller) -> Result<Call> {
    let actor = engine.model().actor(caller.origin.seat)?;
    if let Actor::Seat(_, role) = actor
        && !verb.allows(role)
    {
        let names: Vec<_> = offered_to(Some(role)).map(|verb| verb.name).collect();
        let error = ErrorKind::Refused.because(format!("`{}` is not for a seat in the role {role}", verb.name));
        return Err(error.hint(format!("yours are: {}", names.join(", "))));
    }
    Ok(Call { engine: engine.clone(), args: Args::checked(verb, args)?, actor, caller })
}
