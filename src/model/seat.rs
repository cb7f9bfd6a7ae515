//! One seat: what runs in it, and what is known about it.

use std::collections::VecDeque;
use std::fmt::{self, Display};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seat {
    pub id: SeatId,
    pub name: String,
    pub workspace: WorkspaceId,
    pub parent: Option<SeatId>,
    pub role: Role,
    /// Whether its agent is told of its role. One that a person starts with no role is not.
    pub briefed: bool,
    pub program: Program,
    /// The agent in it now: the one it was started for, or one that was typed into its shell.
    pub agent: Option<Hire>,
    /// The folder it started in.
    pub cwd: PathBuf,
    pub task: Option<TaskId>,
    pub started: Time,
    pub pid: Option<u32>,
    pub exit: Option<Exit>,
    pub evidence: Evidence,
    /// Its open turns, in order. Only the first can be under way.
    pub queue: VecDeque<TurnId>,
    #[serde(default)]
    pub post: Post,
    pub reply: Option<String>,
    /// A turn has ended since a person last looked.
    pub unseen: bool,
    pub conversation: Option<Conversation>,
    /// `None` until a transcript says.
    pub spend: Option<Spend>,
    pub fill: Fill,
    /// For a chief.
    pub told: Option<Told>,
    pub meter: Meter,
    pub ties: Ties,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Program {
    /// The user's interactive shell.
    Shell,
    Command(Vec<String>),
    Agent,
}

/// An agent, as chosen for one seat.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hire {
    pub name: String,
    pub vendor: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permissions: Permissions,
    /// It reports its own status, so silence does not mean that it is ready.
    pub reports: bool,
    pub typed: Option<Typed>,
}

/// How a person started an agent from a shell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Typed {
    /// Those that a resume repeats.
    pub flags: Vec<String>,
    /// With `exec`.
    pub replaced_the_shell: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// It never started, or nobody saw it end.
    Lost(String),
    /// The machine or the keeper stopped under its agent.
    CutOff,
    Parked,
}

impl Exit {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Code(0) | Self::Parked)
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "killed by signal {signal}"),
            Self::Parked => f.write_str("parked until its next message"),
            Self::CutOff => f.write_str("cut off by a restart"),
            Self::Lost(why) => f.write_str(why),
        }
    }
}

impl Seat {
    pub fn is_plain_shell(&self) -> bool {
        self.program == Program::Shell && self.agent.is_none()
    }

    /// Its agent was started from its shell or command, and may leave again.
    pub fn has_typed_agent(&self) -> bool {
        self.program != Program::Agent && self.agent.is_some()
    }
}
