//! The command line with which a seat's program starts.

use std::path::Path;

use super::Engine;
use crate::agent::{self, Agent, Invocation, Launch};
use crate::config::decisions;
use crate::keeper::Start;
use crate::log;
use crate::model::*;
use crate::wire::Env;

/// Linux takes 128 kB in one argument. A longer first prompt is typed instead.
const LONGEST_ARGUMENT: usize = 96 << 10;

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
}
