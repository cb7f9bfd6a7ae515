//! What the server and the keeper say to each other. A keeper outlives upgrades, so only add to it: each side skips
//! what it does not know.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{Error, Exit, SeatId};
use crate::wire::Env;

/// Raised when a server comes to need something that an older keeper lacks.
pub const GENERATION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Start(Start),
    /// Close the PTY, and forget the process.
    Release {
        pid: u32,
    },
    /// Hold this for the next server, in memory. Null forgets it.
    Remember {
        key: String,
        value: Value,
    },
    /// When this server ends, start the next one from this binary.
    Upgrade {
        binary: PathBuf,
    },
    /// When this server ends, so does the keeper.
    Stop,
    /// Why this server is about to end.
    Failing(Error),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub seat: SeatId,
    pub argv: Vec<String>,
    pub env: Env,
    pub cwd: PathBuf,
    pub cols: u16,
    pub rows: u16,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum News {
    Hello(Record),
    /// Comes with the listening socket: at the start, and again if its file had to be made anew.
    Socket,
    /// Comes with memory that one server after another may map.
    Slate,
    /// Comes with the PTY.
    Held {
        seat: SeatId,
        pid: u32,
    },
    NotStarted {
        seat: SeatId,
        cause: String,
    },
    Exited {
        seat: SeatId,
        pid: u32,
        exit: Exit,
    },
    Remembered {
        key: String,
        value: Value,
    },
    /// All that the keeper held when this server started has been told.
    Ready,
}

/// What a keeper says of itself, and of the servers that it has run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub pid: u32,
    pub version: String,
    pub generation: u32,
    /// How many servers came before this one.
    pub restarts: u32,
    /// Why the last one ended, unless it was for an upgrade.
    pub last_failure: Option<Error>,
}
