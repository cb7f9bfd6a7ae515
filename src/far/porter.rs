//! The socket that a confined seat is offered. Whatever a caller claims, it speaks as that seat, with few verbs.

use std::io;
use std::path::PathBuf;

use rustix::process::{Pid, Signal};
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::spawn_local;

use crate::keeper;
use crate::model::{Context, ErrorKind, Result};
use crate::wire::{self, AsyncLink, Request, Response};

/// None of these starts a program, opens a file that the caller names, or shows another seat's screen.
/// The server still checks the seat's role.
const VERBS: &[&str] = &[
    "done",
    "verdict",
    "ask",
    "decide",
    "send",
    "list",
    "usage",
    "wave status",
    "task list",
    "task show",
    "task diff",
    "task log",
    "task comment",
    "guide",
];
const PLUMBING: &[&str] = &["hook", "status-line", "channel", "role"];

/// Makes the call as this process's own seat, which may also use the verbs in `more`.
pub async fn pass_on(request: Request, more: &[&str]) -> Result<AsyncLink> {
    if ![VERBS, PLUMBING, more].concat().contains(&request.verb.as_str()) {
        let error = ErrorKind::Refused.because(format!("`{}` is not for a confined seat", request.verb));
        return Err(error.hint(format!("it has at most: {}", [VERBS, more].concat().join(", "))));
    }
    let origin = Request::new(&request.verb, Default::default()).origin;
    call(&Request { origin, interactive: false, ..request }).await
}

pub async fn call(request: &Request) -> Result<AsyncLink> {
    let mut server = keeper::connect_running()?.into_async().cannot("reach the server")?;
    server.send(request, None).await.cannot("reach the server")?;
    Ok(server)
}

/// A socket in a folder of its own, which a sandbox can mount.
pub struct Doorway {
    listener: UnixListener,
    folder: TempDir,
}

impl Doorway {
    pub fn open() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("seatmux-seat").tempdir_in("/tmp").cannot("make a socket")?;
        crate::paths::make_private(folder.path())?;
        Ok(Self { listener: UnixListener::bind(folder.path().join("socket")).cannot("make a socket")?, folder })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join("socket")
    }

    pub async fn caller(&self) -> io::Result<AsyncLink> {
        AsyncLink::of_caller(self.listener.accept().await?.0)
    }
}

/// Runs a seat's sandboxed command, and stays outside to pass its calls on.
pub async fn run(argv: &[String]) -> Result<u8> {
    let (program, arguments) = argv.split_first().ok_or_else(|| ErrorKind::Usage.because("there is nothing to run"))?;
    let doorway = Doorway::open()?;
    let catch = |kind| signal(kind).cannot("catch signals");
    // The terminal sends these two to the command as well.
    let _keys = (catch(SignalKind::interrupt())?, catch(SignalKind::quit())?);
    let (mut hung_up, mut terminated) = (catch(SignalKind::hangup())?, catch(SignalKind::terminate())?);
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).env(wire::SOCKET_VARIABLE, doorway.path());
    let mut child = command.spawn().cannot(format!("run the sandbox {program}"))?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let tell = |signal| pid.into_iter().for_each(|pid| _ = rustix::process::kill_process(pid, signal));
    loop {
        tokio::select! {
            status = child.wait() => return status.map(super::exit_status).cannot("wait for the sandbox"),
            Ok(caller) = doorway.caller() => drop(spawn_local(serve(caller))),
            _ = hung_up.recv() => tell(Signal::HUP),
            _ = terminated.recv() => tell(Signal::TERM),
        }
    }
}

async fn serve(mut caller: AsyncLink) -> io::Result<()> {
    // A lane's advisor sits in the lane's sandbox.
    let mut server = match pass_on(caller.receive().await?, &["advise"]).await {
        Ok(server) => server,
        Err(refusal) => return caller.send(&Response::Done(Err(refusal)), None).await,
    };
    loop {
        tokio::select! {
            response = server.receive::<Response>() => caller.send(&response?, None).await?,
            hung_up = caller.receive() => return hung_up,
        }
    }
}
