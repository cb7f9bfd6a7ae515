//! The client: it lends its terminal to the server, which reads and draws on it directly, and takes it back.

mod terminal;

use std::io::{IsTerminal, Write, stdin, stdout};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
pub use terminal::LEAVE;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::keeper;
use crate::model::{Context, ErrorKind, Result};
use crate::wire::{Link, Output, Request, SEAT_VARIABLE, Signalled, Told};

/// How long the server may take to let go of the terminal.
const PARTING: Duration = Duration::from_secs(2);
/// A server that drops the client this often, each time this soon, will not get better.
const MOST_QUICK_LOSSES: u32 = 3;
const QUICK: Duration = Duration::from_secs(3);

/// Returns the exit status.
pub fn attach(request: Request) -> Result<u8> {
    if let Some(seat) = request.origin.env.get(SEAT_VARIABLE) {
        let error = ErrorKind::Refused.because(format!("you are in seatmux already, in the seat {seat}"));
        return Err(error.hint(match request.args.is_empty() {
            true => "the bottom line shows the key for the palette; `seatmux --help` lists the verbs",
            false => "run it in another terminal, or detach first",
        }));
    }
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err(ErrorKind::Usage
            .because("the canvas needs a terminal")
            .hint("`seatmux --help` lists the verbs that need none"));
    }
    let link = keeper::connect_or_start()?;
    if let Some(file) = request.args.get("file").and_then(|file| file.as_str()) {
        std::fs::File::create_new(file).cannot(format!("record to {file}"))?;
    }
    open(link, request, keeper::connect)
}

/// A guest's variables are theirs to choose, so none of them finds the server, and a guest never starts one.
pub fn visit(request: Request) -> Result<u8> {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        let error = ErrorKind::Refused.because("this key opens a seatmux screen, and runs no command");
        return Err(error.hint("run ssh on a terminal, with no command"));
    }
    let socket = PathBuf::from(request.args.get("socket").and_then(Value::as_str).unwrap_or_default());
    let connect = || keeper::connect_to(&socket);
    open(connect()?.ok_or_else(|| ErrorKind::NotFound.because("the owner's seatmux is not running"))?, request, connect)
}

fn open(link: Link, request: Request, reconnect: impl Fn() -> Result<Option<Link>>) -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("attach")?;
    let Output { text, status } = runtime.block_on(stay(link, request, reconnect))?;
    _ = writeln!(stdout(), "[{text}]");
    Ok(status)
}

struct Signals {
    resized: Signal,
    ending: [Signal; 4],
}

impl Signals {
    fn catch() -> std::io::Result<Signals> {
        let [a, b, c, d] =
            [SignalKind::terminate(), SignalKind::hangup(), SignalKind::interrupt(), SignalKind::quit()].map(signal);
        Ok(Signals { resized: signal(SignalKind::window_change())?, ending: [a?, b?, c?, d?] })
    }

    async fn next(&mut self) -> Signalled {
        std::future::poll_fn(|task| match self.ending.iter_mut().any(|signal| signal.poll_recv(task).is_ready()) {
            true => Signalled::Leave.into(),
            false => self.resized.poll_recv(task).map(|_| Signalled::Resized),
        })
        .await
    }
}

/// Attaches again whenever the server has been replaced.
async fn stay(mut link: Link, mut request: Request, reconnect: impl Fn() -> Result<Option<Link>>) -> Result<Output> {
    let mut signals = Signals::catch().cannot("catch signals")?;
    let _terminal = terminal::Borrowed::take()?;
    let (mut quick_losses, mut is_return) = (0, false);
    loop {
        let began = Instant::now();
        match lend(link, &mut request, &mut signals).await {
            // The seat that had the focus has gone meanwhile.
            Ok(Err(_)) if is_return && request.args.remove("focus").is_some() => {}
            Ok(outcome) => return outcome,
            Err(_) => is_return = true,
        }
        quick_losses = if began.elapsed() < QUICK { quick_losses + 1 } else { 0 };
        if quick_losses == MOST_QUICK_LOSSES {
            return Err(ErrorKind::Failed
                .because("the server keeps dropping this screen")
                .hint("the seats still run; its log has the cause"));
        }
        let Some(next) = reconnect()? else { return Ok(said("the server has stopped")) };
        link = next;
    }
}

fn said(text: &str) -> Output {
    Output { text: text.into(), status: 0 }
}

/// The outer error is the loss of the server.
async fn lend(link: Link, request: &mut Request, signals: &mut Signals) -> std::io::Result<Result<Output>> {
    let mut link = link.into_async()?;
    link.send(&request, Some(stdin().as_fd())).await?;
    loop {
        tokio::select! {
            told = link.receive() => match told? {
                Told::Focused(seat) => _ = request.args.insert("focus".into(), seat.into()),
                Told::Flags(flags) => request.args.extend(flags.into_iter().map(|(name, on)| (name, on.into()))),
                Told::Done(outcome) => return Ok(outcome),
            },
            signalled = signals.next() => {
                _ = link.send(&signalled, None).await;
                if signalled == Signalled::Leave {
                    _ = tokio::time::timeout(PARTING, async { while let Ok(Told::Focused(_) | Told::Flags(_)) = link.receive().await {} }).await;
                    return Ok(Ok(said("detached")));
                }
            }
        }
    }
}
