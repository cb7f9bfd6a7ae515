//! What the server and the keeper say to each other. A keeper outlives upgrades, so only add to it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Exit, SeatId};
use crate::wire::Env;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Start(Start),
    /// Close the PTY, and forget the process.
    Release {
        pid: u32,
    },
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
    /// Comes first, with the listening socket.
    Socket,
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
    /// All that the keeper held when this server started has been told.
    Ready,
}
