//! What a far seat's relay and holder say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::host::{Bytes, Seating};
use crate::wire::{Request, Response};

#[derive(Serialize, Deserialize)]
pub enum Outward {
    /// Comes first.
    Start(Box<Seating>),
    Input(Bytes),
    Resize(u16, u16),
    /// `None` says that the server was lost in mid-call.
    Response(u64, Option<Response>),
}

#[derive(Serialize, Deserialize)]
pub enum Homeward {
    Output(Bytes),
    Transcript {
        path: PathBuf,
        offset: u64,
        bytes: Bytes,
    },
    Call(u64, Box<Request>),
    /// That call's caller has gone.
    HungUp(u64),
    /// A hand-in was refused after its caller had been told that it was kept.
    Refused(String),
    Exit(u8),
}

/// Nobody waits for the answer to these.
pub fn is_report(verb: &str) -> bool {
    matches!(verb, "hook" | "status-line")
}

/// These count even if their caller does not stay for the answer.
pub fn is_hand_in(verb: &str) -> bool {
    matches!(verb, "done" | "verdict")
}
