//! How seats join the crew, leave it and come back.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::*;

pub const MOST_SEATS: usize = 1000;
pub const DEEPEST_SPAWN: usize = 8;
const MOST_FORMER_SEATS: usize = 1000;
/// A shell that fails sooner than this never reached its prompt, so its pane stays to show why.
const SHELL_START: Duration = Duration::from_millis(300);

#[derive(Debug, Clone)]
pub struct NewSeat {
    /// Without one, it is named after what runs in it.
    pub name: Option<String>,
    pub workspace: WorkspaceId,
    pub parent: Option<SeatId>,
    pub role: Option<Role>,
    pub program: Program,
    pub agent: Option<Hire>,
    pub cwd: PathBuf,
    pub task: Option<TaskId>,
    pub prompt: Option<String>,
}

impl NewSeat {
    /// An agent in a role, with no parent, task or prompt.
    pub fn hired(agent: Hire, role: Role, name: String, workspace: WorkspaceId, cwd: PathBuf) -> Self {
        let (name, role, agent) = (Some(name), Some(role), Some(agent));
        Self { name, workspace, parent: None, role, program: Program::Agent, agent, cwd, task: None, prompt: None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    /// As when a terminal closes: what was detached lives on.
    HangUp,
    Everything,
}

impl Model {
    pub fn add_seat(&mut self, new: NewSeat) -> Result<SeatId> {
        let parent = new.parent.and_then(|parent| self.seats.get(parent));
        if self.seats.iter().len() >= MOST_SEATS {
            let error = ErrorKind::Refused.because(format!("there are {MOST_SEATS} seats already, which is the limit"));
            return Err(error.hint("stop some with `seatmux stop SEAT`"));
        }
        let is_agent = |seat: &&Seat| seat.role != Role::Shell;
        if parent
            .filter(is_agent)
            .is_some_and(|parent| self.ancestors(parent).filter(is_agent).count() + 1 >= DEEPEST_SPAWN)
        {
            return Err(
                ErrorKind::Refused.because(format!("agents may spawn one another {DEEPEST_SPAWN} deep at most"))
            );
        }
        new.prompt.as_deref().map_or(Ok(()), check_message)?;
        let name = match new.name {
            Some(name) => self.check_seat_name(Some(new.workspace), &name).map(|()| name)?,
            None => self.free_seat_name(new.workspace, &default_name(&new)),
        };
        let (role, briefed) = match (new.role, &new.agent) {
            (Some(role), _) => (role, true),
            (None, None) => (Role::Shell, false),
            (None, Some(_)) => unstated_role(parent),
        };
        let id = SeatId(self.next_id());
        let seat = Seat {
            id,
            name,
            workspace: new.workspace,
            parent: new.parent,
            role,
            briefed,
            program: new.program,
            agent: new.agent,
            cwd: new.cwd,
            task: new.task,
            started: self.now,
            pid: None,
            exit: None,
            evidence: Evidence::default(),
            queue: Default::default(),
            post: Post::default(),
            reply: None,
            unseen: false,
            conversation: None,
            spend: None,
            fill: Fill::default(),
            told: None,
            meter: Meter::default(),
            ties: Ties::default(),
        };
        self.join(seat);
        self.record_seat(id, "spawned", role.to_string());
        self.start(id, new.prompt);
        Ok(id)
    }

    pub fn check_seat_name(&self, workspace: Option<WorkspaceId>, name: &str) -> Result<()> {
        check_name("seat", name)?;
        if self.seats.iter().any(|seat| Some(seat.workspace) == workspace && seat.name == name) {
            let error = ErrorKind::Refused.because(format!("there is already a seat named {name:?}"));
            return Err(error.hint(format!("choose another name, or run `seatmux stop {name}`")));
        }
        Ok(())
    }

    pub fn free_seat_name(&self, workspace: WorkspaceId, stem: &str) -> String {
        let taken: HashSet<&str> = self.seats_in(workspace).map(|seat| seat.name.as_str()).collect();
        free_name(stem, |name| taken.contains(name))
    }

    fn join(&mut self, seat: Seat) {
        let beside = self.ancestors(&seat).next().filter(|parent| parent.workspace == seat.workspace).map(|p| p.id);
        if let Some(canvas) = self.canvas_mut(seat.workspace) {
            canvas.add(seat.id, beside);
        }
        self.seats.insert(seat.id, seat);
    }

    pub(super) fn start(&mut self, id: SeatId, prompt: Option<String>) {
        let Some(seat) = self.seats.edit(id) else { return };
        (seat.pid, seat.exit, seat.started, seat.evidence) = (None, None, self.now, Evidence::at_start());
        if let Some(prompt) = prompt {
            self.enqueue(id, prompt, Sender::Engine, Manner::Opening);
        }
        self.reckon();
        self.effects.push(Effect::Start(id));
    }

    pub(super) fn restart_shell(&mut self, id: SeatId) {
        self.agent_left(id);
        self.drop_turns(id);
        self.start(id, None);
    }

    pub fn started(&mut self, id: SeatId, pid: u32) {
        match self.seats.edit(id) {
            Some(seat) => seat.pid = Some(pid),
            None => self.effects.push(Effect::End { seat: id, pid: Some(pid), how: Ending::Everything }),
        }
    }

    pub fn exited(&mut self, id: SeatId, exit: Exit) {
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.exit.is_none() && !seat.is_parking()) else { return };
        let was_left = exit.is_success() || matches!(exit, Exit::Code(_)) && self.now.since(seat.started) > SHELL_START;
        let closes = seat.program == Program::Shell && was_left;
        (seat.pid, seat.exit) = (None, Some(exit.clone()));
        self.record_seat(id, "exited", exit.to_string());
        self.drop_turns(id);
        if closes {
            self.close(id, Ending::HangUp);
        }
    }

    /// Takes a seat off the canvas and ends its processes. Its children go to its parent.
    pub fn close(&mut self, id: SeatId, how: Ending) {
        self.record_seat(id, "stopped", "");
        self.drop_turns(id);
        let Some(mut seat) = self.seats.remove(id) else { return };
        self.dismiss_advisor(&seat);
        for table in [&mut self.seats, &mut self.former] {
            for child in table.ids(|child| child.parent == Some(id)) {
                table.update(child, |child| child.parent = seat.parent);
            }
        }
        if let Some(canvas) = self.canvas_mut(seat.workspace) {
            canvas.remove(id);
        }
        self.effects.push(Effect::End { seat: id, pid: seat.pid.take(), how });
        self.forget_questions_of(id);
        if seat.agent.is_some() || seat.spend.is_some() {
            seat.exit.get_or_insert(Exit::Lost("stopped".into()));
            self.former.insert(id, seat);
        }
        self.reckon();
        let surplus = self.former.iter().len().saturating_sub(MOST_FORMER_SEATS);
        for oldest in self.former.iter().take(surplus).map(|seat| seat.id).collect::<Vec<_>>() {
            self.former.remove(oldest);
        }
    }

    /// Lanes at work are blocked first, so that none seats a replacement.
    pub fn close_all(&mut self) -> Vec<SeatId> {
        let is_at_work = |task: &Task| task.stage.is_work() || matches!(task.stage, Stage::Queued | Stage::Reviewing);
        for task in self.tasks.ids(is_at_work) {
            self.block(task, "the server was stopped".into());
        }
        let seats: Vec<_> = self.seats.iter().map(|seat| seat.id).collect();
        seats.iter().for_each(|&seat| self.close(seat, Ending::Everything));
        seats
    }

    /// Starts an exited or stopped seat again, an agent with its conversation.
    pub fn resume(&mut self, id: SeatId, prompt: Option<String>) -> Result<()> {
        if let Some(seat) = self.seats.get(id).filter(|seat| seat.exit.is_none()) {
            return Err(ErrorKind::Refused.because(format!("{} is still running", seat.name)));
        }
        let prompt = prompt.or_else(|| self.word_on_return(id));
        if let Some(mut seat) = self.former.remove(id) {
            seat.name = self.free_seat_name(seat.workspace, &seat.name);
            self.join(seat);
        }
        if self.present_seat(id)?.agent.is_some() {
            self.seats.update(id, |seat| seat.program = Program::Agent);
        }
        self.record_seat(id, "resumed", "");
        self.start(id, prompt);
        self.builder_returned(id);
        Ok(())
    }

    pub fn rename(&mut self, id: SeatId, name: &str) -> Result<()> {
        let Some(seat) = self.seats.get(id).filter(|seat| seat.name != name) else { return Ok(()) };
        self.check_seat_name(Some(seat.workspace), name)?;
        self.record_seat(id, "renamed", name);
        self.seats.update(id, |seat| seat.name = name.into());
        Ok(())
    }

    /// A person has looked at the seat.
    pub fn mark_seen(&mut self, id: SeatId) {
        if self.seats.get(id).is_some_and(|seat| seat.unseen) {
            self.seats.update(id, |seat| seat.unseen = false);
        }
    }

    /// An agent was started from the seat's shell or command.
    pub fn agent_arrived(&mut self, id: SeatId, agent: Hire) {
        let Some(seat) = self.seats.get(id).filter(|seat| seat.agent.is_none()) else { return };
        let role = (seat.role == Role::Shell).then(|| unstated_role(self.ancestors(seat).next()));
        self.record_seat(id, "became", &agent.name);
        let Some(seat) = self.seats.edit(id) else { return };
        (seat.role, seat.briefed) = role.unwrap_or((seat.role, seat.briefed));
        (seat.agent, seat.evidence, seat.conversation, seat.reply) = (Some(agent), Evidence::at_start(), None, None);
        // What was meant for the shell is no prompt for the agent.
        self.drop_turns(id);
        self.reckon();
    }

    pub fn agent_left(&mut self, id: SeatId) {
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.has_typed_agent() && !seat.is_parking()) else {
            return;
        };
        (seat.agent, seat.role, seat.briefed) = (None, Role::Shell, false);
        (seat.evidence, seat.fill) = (Evidence::default(), Fill::default());
        // A shell would run them as commands.
        self.drop_turns(id);
        self.record_seat(id, "became", "shell");
        self.reckon();
    }
}

/// The role of an agent that was given none, and whether it is told of it.
fn unstated_role(parent: Option<&Seat>) -> (Role, bool) {
    match parent {
        Some(parent) if parent.role != Role::Shell => (Role::Builder, true),
        _ => (Role::Orchestrator, false),
    }
}

fn default_name(new: &NewSeat) -> String {
    let program = match (&new.agent, &new.program) {
        (Some(agent), _) => &agent.name,
        (None, Program::Command(argv)) => argv.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default(),
        (None, _) => "",
    };
    Some(slug(program)).filter(|name| !name.is_empty()).unwrap_or_else(|| "shell".into())
}
