//! The server: it ties the engine, the verbs and the screen to the socket.

mod client;
mod request;
mod stream;

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, getuid, setrlimit};
use tokio::net::UnixListener;
use tokio::task::{LocalSet, spawn_local};

use crate::engine::{Engine, Inheritance};
use crate::model::{Context, Error, Result, Role};
use crate::paths::Paths;
use crate::store::Store;
use crate::ui::Clients;
use crate::wire::{AsyncLink, Link, Request, Response};
use crate::{log, verb};

/// Time for the last replies to leave.
const FAREWELL: Duration = Duration::from_millis(20);
/// Accepting fails at once while descriptors are short, so it pauses.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Standard input is the link to the keeper, which starts another server unless this one returns `Ok`.
pub fn run(paths: Paths) -> Result<()> {
    let most_files = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: Some(most_files.unwrap_or(u64::MAX).min(10_240)), maximum: most_files },
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the server")?;
    let tasks = LocalSet::new();
    let outcome = tasks.block_on(&runtime, serve(paths));
    // Dropping the tasks ends any check that still runs.
    runtime.block_on(async { drop(tasks) });
    runtime.shutdown_background();
    outcome
}

async fn serve(paths: Paths) -> Result<()> {
    let keeper = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned().cannot("reach the keeper")?);
    let inheritance = Inheritance::receive(Link::new(keeper).into_async().cannot("reach the keeper")?)
        .await
        .cannot("reach the keeper")?;
    let stored = match Store::open(&paths.database()) {
        Ok(stored) => stored,
        Err(error) => return refuse(inheritance, error),
    };
    let verbs_of = |role: Role| verb::offered_to(Some(role)).map(|verb| verb.name.into()).collect();
    let (engine, listener) = Engine::start(paths, stored, inheritance, verbs_of)?;
    listener.set_nonblocking(true).cannot("listen")?;
    let accepting = spawn_local(accept(engine.clone(), UnixListener::from_std(listener).cannot("listen")?));
    spawn_local(verb::run_board(engine.clone()));
    engine.stopped().await;
    accepting.abort();
    // So that the next verb starts a new server, and does not queue for this one.
    _ = std::fs::remove_file(engine.paths.socket()?);
    tokio::time::sleep(FAREWELL).await;
    Ok(())
}

/// Tells the first caller why there can be no server. The keeper tries again only if it has seats to keep.
fn refuse(inheritance: Inheritance, error: Error) -> Result<()> {
    inheritance.listener.set_nonblocking(false).cannot("listen")?;
    let mut link = Link::new(inheritance.listener.accept().cannot("listen")?.0);
    _ = link.receive::<Request>().and_then(|_| link.send(&Response::Done(Err(error.clone())), None));
    if inheritance.has_seats() { Err(error) } else { Ok(()) }
}

async fn accept(engine: Engine, listener: UnixListener) {
    let clients = Rc::new(Clients::default());
    loop {
        match listener.accept().await {
            Ok((socket, _)) if socket.peer_cred().is_ok_and(|peer| peer.uid() == getuid().as_raw()) => {
                spawn_local(request::serve(engine.clone(), clients.clone(), AsyncLink::new(socket)));
            }
            Ok(_) => log!("refused a connection from another user"),
            Err(cause) => {
                log!("cannot accept a connection: {cause}");
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}
