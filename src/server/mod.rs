//! The server: it ties the engine, the verbs and the screen to the socket.

mod client;
mod request;
mod stream;
mod visit;

use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::{LocalSet, spawn_local};

use crate::engine::{Engine, Line, Parting};
use crate::keeper::Order;
use crate::model::{Context, ErrorKind, Result, Role};
use crate::paths::Paths;
use crate::ui::Clients;
use crate::wire::AsyncLink;
use crate::{log, verb};

/// Time for the last replies to leave.
const FAREWELL: Duration = Duration::from_millis(20);
/// Accepting fails at once while descriptors are short, so it pauses.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Standard input is the line to the keeper, which starts another server unless this one was told to stop.
pub fn run(paths: Paths) -> Result<()> {
    std::panic::set_hook(Box::new(|panic| log!("{panic}")));
    let most_files = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(
        Resource::Nofile,
        Rlimit { current: Some(most_files.unwrap_or(u64::MAX).min(10_240)), maximum: most_files },
    );
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the server")?;
    let (mut line, inheritance, listener) = runtime.block_on(Line::open()).cannot("reach the keeper")?;
    let tasks = LocalSet::new();
    let served = tasks.block_on(&runtime, async {
        let verbs_of = |role: Role| verb::offered_to(Some(role)).map(|verb| verb.name.into()).collect();
        let engine = Engine::start(paths, &line, inheritance, verbs_of)?;
        serve(&engine, &mut line, listener).await.map(|parting| (engine, parting))
    });
    // From here on no task runs, so nothing changes.
    let outcome = runtime.block_on(async {
        let outcome = leave(served).await;
        let (last_word, outcome) = match outcome {
            Ok(order) => (order, Ok(())),
            Err(error) => (Order::Failing(error.clone()), Err(error)),
        };
        _ = line.close(last_word).await;
        // Dropping the tasks ends any check that still runs.
        drop(tasks);
        outcome
    });
    runtime.shutdown_background();
    outcome
}

async fn serve(engine: &Engine, line: &mut Line, listener: std::os::unix::net::UnixListener) -> Result<Parting> {
    let clients = Rc::new(Clients::default());
    let listen = |listener| {
        UnixListener::from_std(listener).map(|listener| spawn_local(accept(engine.clone(), clients.clone(), listener)))
    };
    let mut accepting = listen(listener).cannot("listen")?;
    let mut terminated = signal(SignalKind::terminate()).cannot("catch signals")?;
    engine.keep_running(verb::run_board);
    engine.keep_running(verb::expire_guests);
    let parting = loop {
        tokio::select! {
            parting = engine.parting() => break parting,
            _ = terminated.recv() => break Parting::Interrupted,
            mended = line.serve(engine) => match mended {
                Ok(listener) => std::mem::replace(&mut accepting, listen(listener).cannot("listen")?).abort(),
                Err(cause) => {
                    log!("the keeper is gone: {cause}");
                    return Ok(Parting::Interrupted);
                }
            },
        }
    };
    // Callers now wait in the socket's queue for the next server.
    accepting.abort();
    if let Parting::Stop = parting {
        // There will be none, so the next verb must start one.
        _ = std::fs::remove_file(engine.paths.socket()?);
    }
    let wind_down = async {
        tokio::time::sleep(FAREWELL).await;
        engine.wind_down().await;
    };
    tokio::select! {
        () = wind_down => {}
        _ = line.serve(engine) => {}
    }
    Ok(parting)
}

/// Returns what the keeper is to do next.
async fn leave(served: Result<(Engine, Parting)>) -> Result<Order> {
    let (engine, parting) = served?;
    engine.bequeath().await.unwrap_or_else(|error| log!("{error}"));
    match parting {
        Parting::Stop => Ok(Order::Stop),
        Parting::Upgrade(binary) => Ok(Order::Upgrade { binary }),
        Parting::Interrupted => Err(ErrorKind::Failed.because("the server was interrupted")),
    }
}

async fn accept(engine: Engine, clients: Rc<Clients>, listener: UnixListener) {
    loop {
        match listener.accept().await.and_then(|(socket, _)| AsyncLink::of_caller(socket)) {
            Ok(link) => drop(spawn_local(request::serve(engine.clone(), clients.clone(), link))),
            Err(cause) => {
                log!("cannot accept a connection: {cause}");
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}
