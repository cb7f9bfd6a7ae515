//! What passes over the server's socket: a request for a verb, any prompts for its caller, and the outcome.

mod link;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::link::{AsyncLink, LONGEST_REQUEST, Link};
use crate::model::{Result, SeatId};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Raised when an older client and a newer server would misread each other.
pub const PROTOCOL: u32 = 1;

pub const SOCKET_VARIABLE: &str = "SEATMUX_SOCKET";
pub const SEAT_VARIABLE: &str = "SEATMUX_SEAT";
/// Unlike the name, it survives a rename.
pub const SEAT_ID_VARIABLE: &str = "SEATMUX_SEAT_ID";
pub const TASK_VARIABLE: &str = "SEATMUX_TASK";
/// Marks a project's set-up and checks, so that the next server can find those that a crash has left running.
pub const CHECK_VARIABLE: &str = "SEATMUX_CHECK";
pub const SEAT_VARIABLES: [&str; 5] = [SOCKET_VARIABLE, SEAT_VARIABLE, SEAT_ID_VARIABLE, TASK_VARIABLE, CHECK_VARIABLE];

pub type Env = BTreeMap<String, String>;
pub type Arguments = serde_json::Map<String, serde_json::Value>;

/// Any version can read any other's far enough to say what to run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub protocol: u32,
    pub version: String,
    pub verb: String,
    pub args: Arguments,
    pub origin: Origin,
    pub json: bool,
    /// A person at a terminal can answer prompts.
    pub interactive: bool,
}

/// Where a verb was called from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub seat: Option<SeatId>,
    pub cwd: PathBuf,
    pub env: Env,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    /// The caller answers with a string.
    Prompt(Prompt),
    /// One of many, from a verb that streams.
    Line(String),
    Done(Result<Output>),
}

/// All that an attached client is told. `Done` reads like a [`Response`], as which a refusal comes.
#[derive(Debug, Serialize, Deserialize)]
pub enum Told {
    /// `workspace/name`: where to attach again, so that a new server does not send keys to another pane.
    Focused(String),
    /// The flags with which to attach again, so that a new server does not unmask a stream.
    Flags(Vec<(String, bool)>),
    Done(Result<Output>),
}

/// All that an attached client says.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Signalled {
    Resized,
    Leave,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Prompt {
    /// Lines to read first.
    pub intro: String,
    pub question: String,
    /// Empty where any text will do.
    pub choices: Vec<String>,
    pub default: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    pub status: u8,
}

impl Request {
    /// A call from this process.
    pub fn new(verb: &str, args: Arguments) -> Self {
        let env = own_env();
        let seat = env.get(SEAT_ID_VARIABLE).and_then(|id| id.parse().ok()).map(SeatId);
        // A folder that was deleted matters only to the verbs that use it, and they say so.
        let cwd = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned().into();
        Self {
            protocol: PROTOCOL,
            version: VERSION.into(),
            verb: verb.into(),
            args,
            origin: Origin { seat, cwd, env },
            json: false,
            interactive: false,
        }
    }
}

/// This process's environment, less what is not text.
pub fn own_env() -> Env {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
