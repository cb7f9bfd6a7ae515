//! The keeper: it holds the socket and every PTY, and restarts the server, so a crash takes no agent with it.
//! It touches no output and knows no rules, and so it rarely has to change.

mod door;
mod protocol;
mod reach;
mod seats;

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::WaitOptions;
use serde_json::Value;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::timeout;

use self::door::Door;
pub use self::protocol::{GENERATION, News, Order, Record, Start};
pub use self::reach::{connect, connect_or_start, connect_running, connect_to};
use self::seats::Seats;
pub use self::seats::spawn;
use crate::log;
use crate::model::{Context, Error, ErrorKind, Exit, Result};
use crate::paths::{Paths, make_private, own_binary};
use crate::wire::{AsyncLink, Link, Output, Request, Response, VERSION};

/// The first argument of the two processes that seatmux starts for itself.
pub const KEEPER_ARGUMENT: &str = "--keeper";
pub const SERVER_ARGUMENT: &str = "--server";

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A caller can wait this long for the next server. Through a longer pause, the keeper tells it what is wrong.
const SHORT_PAUSE: Duration = Duration::from_millis(320);
/// A server that ran this long did not crash on starting, so the pauses begin again.
const SOUND_RUN: Duration = Duration::from_secs(2);
const KILLED: Exit = Exit::Signal(rustix::process::Signal::KILL.as_raw());

/// Whoever starts the keeper reads its standard error, which closes once the socket listens.
pub fn run(paths: &Paths) -> Result<()> {
    rustix::process::setsid().cannot("leave the terminal's session")?;
    make_private(&paths.data)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the keeper")?;
    runtime.block_on(async {
        let [children, knocks] = [SignalKind::child(), SignalKind::user_defined1()].map(signal);
        let (children, knocks) = (children.cannot("catch signals")?, knocks.cannot("catch signals")?);
        let Some(door) = Door::open(paths)? else { return Ok(()) };
        let (binary, pid) = (own_binary()?, std::process::id());
        log::open(&paths.log()).cannot("open the log")?;
        let record = Record { pid, version: VERSION.into(), generation: GENERATION, ..Record::default() };
        let (seats, memory, slate) = (Seats::default(), BTreeMap::new(), crate::system::shared_memory());
        Keeper { door, seats, memory, slate, record, binary, successor: None, is_stopping: false, children, knocks }
            .keep(paths)
            .await;
        Ok(())
    })
}

struct Keeper {
    door: Door,
    seats: Seats,
    memory: BTreeMap<String, Value>,
    slate: Option<OwnedFd>,
    record: Record,
    binary: PathBuf,
    successor: Option<PathBuf>,
    is_stopping: bool,
    children: Signal,
    /// From a caller that has found the lock held and no socket.
    knocks: Signal,
}

impl Keeper {
    async fn keep(mut self, paths: &Paths) {
        let (mut pause, mut predecessor) = (FIRST_PAUSE, None);
        loop {
            let began = Instant::now();
            let exit = self.run_server().await;
            let exit = exit.unwrap_or_else(|cause| Exit::Lost(format!("{}: {cause}", self.binary.display())));
            if self.is_stopping {
                return;
            }
            self.record.restarts += 1;
            if self.successor.is_none() {
                let (was_sound, was_killed) = (began.elapsed() > SOUND_RUN, exit == KILLED);
                // An upgrade that does not start is taken back.
                if let Some(binary) = predecessor.take().filter(|_| !was_sound && !was_killed) {
                    self.binary = binary;
                }
                let longest = if was_killed { SHORT_PAUSE } else { LONGEST_PAUSE };
                pause = if was_sound { FIRST_PAUSE } else { longest.min(pause * 2) };
                if !self.sit_out(pause, exit, paths).await {
                    return;
                }
            }
            if let Some(successor) = self.successor.take() {
                predecessor = Some(std::mem::replace(&mut self.binary, successor));
            }
        }
    }

    /// Waits after a server has failed, and says whether another is worth a try.
    async fn sit_out(&mut self, pause: Duration, exit: Exit, paths: &Paths) -> bool {
        let ended = || ErrorKind::Failed.because(format!("the server ended ({exit})"));
        let mut failure = self.record.last_failure.get_or_insert_with(ended).clone();
        log!("{failure}; starting another in {pause:?}");
        let is_hopeless = self.seats.is_empty() && (pause == LONGEST_PAUSE || failure.kind != ErrorKind::Failed);
        if pause <= SHORT_PAUSE && !is_hopeless {
            tokio::time::sleep(pause).await;
            return true;
        }
        let log = paths.log();
        failure.hint.get_or_insert(format!(
            "no seat was stopped; see {}, or try this binary with `seatmux server upgrade`",
            log.display()
        ));
        _ = timeout(pause.max(SOUND_RUN), self.stand_in(&failure, is_hopeless)).await;
        !is_hopeless || self.successor.is_some()
    }

    /// Starts a server and serves it until it ends.
    async fn run_server(&mut self) -> io::Result<Exit> {
        let record = Record { last_failure: self.record.last_failure.take(), ..self.record.clone() };
        let (ours, theirs) = UnixStream::pair()?;
        let mut link = Link::new(ours).into_async()?;
        let server = Command::new(&self.binary).arg(SERVER_ARGUMENT).stdin(OwnedFd::from(theirs)).spawn()?.id();
        // Whatever this server does not hear, the next one is told.
        _ = self.greet(&mut link, record).await;
        let mut is_listening = true;
        loop {
            tokio::select! {
                // A server's last orders come before its end.
                biased;
                order = link.receive_known(), if is_listening => match order {
                    Ok(order) => _ = self.obey(order, &mut link).await,
                    Err(_) => is_listening = false,
                },
                _ = self.children.recv() => if let Some(exit) = self.reap(server, &mut link).await {
                    return Ok(exit);
                },
                _ = self.knocks.recv() => match self.door.mend() {
                    Ok(true) => _ = link.send(&News::Socket, Some(self.door.listener.as_fd())).await,
                    Ok(false) => {}
                    Err(cause) => log!("cannot make the socket anew: {cause}"),
                },
            }
        }
    }

    async fn greet(&mut self, link: &mut AsyncLink, record: Record) -> io::Result<()> {
        link.send(&News::Hello(record), None).await?;
        link.send(&News::Socket, Some(self.door.listener.as_fd())).await?;
        if let Some(slate) = &self.slate {
            link.send(&News::Slate, Some(slate.as_fd())).await?;
        }
        for (key, value) in &self.memory {
            link.send(&News::Remembered { key: key.clone(), value: value.clone() }, None).await?;
        }
        self.seats.lend_all(link).await?;
        link.send(&News::Ready, None).await
    }

    async fn obey(&mut self, order: Order, link: &mut AsyncLink) -> io::Result<()> {
        match order {
            Order::Start(start) => self.seats.start(&start, link).await?,
            Order::Release { pid } => self.seats.release(pid),
            Order::Remember { key, value: Value::Null } => drop(self.memory.remove(&key)),
            Order::Remember { key, value } => drop(self.memory.insert(key, value)),
            Order::Upgrade { binary } => self.successor = Some(binary),
            Order::Stop => self.is_stopping = true,
            Order::Failing(error) => self.record.last_failure = Some(error),
        }
        Ok(())
    }

    /// Collects every child that has ended, and returns the server's exit if it is among them.
    async fn reap(&mut self, server: u32, link: &mut AsyncLink) -> Option<Exit> {
        let mut ended = None;
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            let (pid, exit) = (pid.as_raw_pid().unsigned_abs(), seats::exit_of(status));
            if pid == server {
                ended = Some(exit);
            } else if let Some(news) = self.seats.exited(pid, exit) {
                _ = link.send(&news, None).await;
            }
        }
        ended
    }

    /// Tells callers why there is no server, until one of them offers another binary.
    async fn stand_in(&mut self, failure: &Error, only_once: bool) -> io::Result<()> {
        let listener = tokio::net::UnixListener::from_std(self.door.listener.try_clone()?)?;
        loop {
            let Ok(mut link) = AsyncLink::of_caller(listener.accept().await?.0) else { continue };
            let Ok(Ok(Request { verb, args, origin, .. })) = timeout(SHORT_PAUSE, link.receive()).await else {
                continue;
            };
            let offered = args.get("binary").and_then(Value::as_str).filter(|_| verb == "server upgrade");
            self.successor = offered.map(|binary| origin.cwd.join(binary));
            let tried = offered.map(|binary| Output { text: format!("starting {binary}"), status: 0 });
            _ = link.send(&Response::Done(tried.ok_or_else(|| failure.clone())), None).await;
            if only_once || self.successor.is_some() {
                return Ok(());
            }
        }
    }
}
