//! The keeper: it holds the socket and every PTY, and restarts the server, so a crash takes no agent with it.
//! It touches no output and knows no rules, and so it rarely has to change.

mod protocol;
mod reach;
mod seats;

use std::fs::{File, TryLockError};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{WaitOptions, WaitStatus};
use tokio::signal::unix::{Signal, SignalKind, signal};

pub use self::protocol::{News, Order, Start};
pub use self::reach::{connect, connect_or_start};
use self::seats::Seats;
use crate::model::{Context, ErrorKind, Result};
use crate::paths::{Paths, make_private};
use crate::wire::{AsyncLink, Link};

/// The first argument of the two processes that seatmux starts for itself.
pub const KEEPER_ARGUMENT: &str = "--keeper";
pub const SERVER_ARGUMENT: &str = "--server";

const LOCK_WAIT: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A server that ran this long did not crash on starting, so the pauses begin again.
const SOUND_RUN: Duration = Duration::from_secs(2);

/// Whoever starts the keeper reads its standard error, which closes once the socket listens.
pub fn run(paths: &Paths) -> Result<()> {
    rustix::process::setsid().cannot("leave the terminal's session")?;
    make_private(&paths.data)?;
    let socket = paths.socket()?;
    let Some(_lock) = take_lock(paths, &socket)? else { return Ok(()) };
    _ = std::fs::remove_file(&socket);
    let listener = UnixListener::bind(&socket).cannot(format!("listen on {}", socket.display()))?;
    let binary = std::env::current_exe().cannot("find the seatmux binary")?;
    let log = File::options().create(true).append(true).open(paths.log()).cannot("open the log")?;
    rustix::stdio::dup2_stderr(&log).cannot("open the log")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the keeper")?;
    let ended = runtime.block_on(keep(&listener, &binary)).cannot("keep the seats");
    _ = std::fs::remove_file(&socket);
    ended
}

/// `None` if another keeper serves. One that is starting or stopping is waited for.
fn take_lock(paths: &Paths, socket: &Path) -> Result<Option<File>> {
    let lock = File::create(paths.lock()).cannot(format!("open {}", paths.lock().display()))?;
    let began = Instant::now();
    while began.elapsed() < LOCK_WAIT {
        match lock.try_lock() {
            Ok(()) => return Ok(Some(lock)),
            Err(TryLockError::Error(cause)) => return Err(cause).cannot("lock the data folder"),
            Err(TryLockError::WouldBlock) if UnixStream::connect(socket).is_ok() => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    Err(ErrorKind::Failed.because(format!("another seatmux holds {} and does not answer", paths.lock().display())))
}

async fn keep(listener: &UnixListener, binary: &Path) -> io::Result<()> {
    let mut keeper = Keeper { seats: Seats::default(), children: signal(SignalKind::child())? };
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let cause = match keeper.run_server(listener, binary).await {
            Ok(status) if status.exit_status() == Some(0) => return Ok(()),
            Ok(status) => seats::exit_of(status).to_string(),
            Err(cause) => cause.to_string(),
        };
        pause = if began.elapsed() > SOUND_RUN { FIRST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
        if pause == LONGEST_PAUSE && keeper.seats.is_empty() {
            return Err(io::Error::other(format!("the server keeps failing: {cause}")));
        }
        // Unlike `eprintln!`, this survives a full disk.
        _ = io::Write::write_fmt(
            &mut io::stderr(),
            format_args!("the server ended ({cause}); restarting in {pause:?}\n"),
        );
        tokio::time::sleep(pause).await;
    }
}

struct Keeper {
    seats: Seats,
    children: Signal,
}

impl Keeper {
    /// Starts a server and serves it until it ends.
    async fn run_server(&mut self, listener: &UnixListener, binary: &Path) -> io::Result<WaitStatus> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut link = Link::new(ours).into_async()?;
        let server = Command::new(binary).arg(SERVER_ARGUMENT).stdin(OwnedFd::from(theirs)).spawn()?.id();
        let mut is_listening = self.greet(&mut link, listener).await.is_ok();
        loop {
            tokio::select! {
                order = link.receive(), if is_listening => is_listening = match order {
                    Ok(order) => self.seats.obey(order, &mut link).await.is_ok(),
                    Err(_) => false,
                },
                _ = self.children.recv() => {
                    let mut ended = None;
                    while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
                        let pid = pid.as_raw_pid().unsigned_abs();
                        if pid == server {
                            ended = Some(status);
                        } else if let Some(news) = self.seats.exited(pid, status) {
                            // If this server misses it, the next one is told.
                            _ = link.send(&news, None).await;
                        }
                    }
                    if let Some(status) = ended {
                        return Ok(status);
                    }
                }
            }
        }
    }

    async fn greet(&self, link: &mut AsyncLink, listener: &UnixListener) -> io::Result<()> {
        link.send(&News::Socket, Some(listener.as_fd())).await?;
        self.seats.lend_all(link).await?;
        link.send(&News::Ready, None).await
    }
}
