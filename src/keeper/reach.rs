//! How any other process reaches the server, and brings it up if it must.

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::Signal;

use super::{KEEPER_ARGUMENT, door};
use crate::config::Settings;
use crate::model::{Context, ErrorKind, Result};
use crate::paths::{Paths, own_binary};
use crate::wire::{self, Link};

const LOOK_EVERY: Duration = Duration::from_millis(2);
const LOOKS_BEFORE_KNOCK: u32 = 150;
const LOOKS: u32 = 1000;

/// `None` if no server runs.
pub fn connect() -> Result<Option<Link>> {
    let of_this_seat = std::env::var_os(wire::SOCKET_VARIABLE).filter(|socket| !socket.is_empty());
    connect_to(&of_this_seat.map_or_else(|| Paths::find()?.socket(), |socket| Ok(socket.into()))?)
}

pub fn connect_running() -> Result<Link> {
    connect()?.ok_or_else(|| ErrorKind::NotFound.because("no server is running"))
}

pub fn connect_to(socket: &Path) -> Result<Option<Link>> {
    match UnixStream::connect(socket).or_else(|cause| knock(socket).ok_or(cause)) {
        Ok(stream) => Ok(Some(Link::new(stream))),
        Err(cause) if matches!(cause.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::ConnectionRefused) => {
            Ok(None)
        }
        Err(cause) => {
            let error = ErrorKind::Failed.because(format!("cannot reach the server at {}: {cause}", socket.display()));
            Err(error.hint("in an agent's sandbox, use the seatmux MCP tools instead"))
        }
    }
}

/// If a keeper runs though its socket does not answer, has it make a new one.
fn knock(socket: &Path) -> Option<UnixStream> {
    let paths = Paths::find().ok().filter(|paths| paths.socket().is_ok_and(|own| own == socket))?;
    for look in 1..=LOOKS {
        let keeper = door::holder(&paths)?;
        // One that is starting or stopping needs only a moment.
        if look == LOOKS_BEFORE_KNOCK {
            rustix::process::kill_process(keeper, Signal::USR1).ok()?;
        }
        std::thread::sleep(LOOK_EVERY);
        match UnixStream::connect(socket) {
            Err(cause) if cause.kind() != std::io::ErrorKind::PermissionDenied => {}
            outcome => return outcome.ok(),
        }
    }
    None
}

pub fn connect_or_start() -> Result<Link> {
    if let Some(link) = connect()? {
        return Ok(link);
    }
    let paths = Paths::find()?;
    Settings::load(&paths.config_file())?;
    let mut env = wire::own_env();
    crate::agent::scrub(&mut env);
    env.retain(|name, _| !wire::SEAT_VARIABLES.contains(&name.as_str()));
    let mut keeper = Command::new(own_binary()?);
    keeper.arg(KEEPER_ARGUMENT).current_dir("/").env_clear().envs(env);
    let keeper = keeper.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut complaint = String::new();
    keeper.cannot("start the server")?.stderr.map(|mut said| said.read_to_string(&mut complaint));
    match UnixStream::connect(paths.socket()?) {
        Ok(stream) => Ok(Link::new(stream)),
        Err(cause) if complaint.is_empty() => Err(cause).cannot("reach the server"),
        Err(_) => Err(complaint.trim().trim_start_matches("error: ")).cannot("start the server"),
    }
}
