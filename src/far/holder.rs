//! The process on a host that holds one seat's PTY and spool. It outlives each link, and knows no rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::Duration;

use rustix::process::{Pid, WaitOptions};
use rustix::termios::{Winsize, tcsetwinsize};
use tokio::io::BufReader;
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, mpsc};
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::{sleep, timeout};

use super::message::{Homeward, Outward, is_hand_in, is_report};
use super::porter::Doorway;
use super::seating::{self, Seated};
use super::spool::Spool;
use super::transcripts::Tails;
use crate::agent::Agent;
use crate::host::Bytes;
use crate::model::{Context, ErrorKind, Result};
use crate::tty::Tty;
use crate::wire::{AsyncLink, Origin, Output, Request, Response};

/// With no link for this long, home is taken to be gone for good.
const LONGEST_OUTAGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Time for its last words to leave, once it is told to end.
const FAREWELL: Duration = Duration::from_millis(500);
/// An agent may write its transcript a little after it prints or reports.
const LOOK_EVERY: Duration = Duration::from_millis(250);
const LOOKS_AFTER_A_SIGN: usize = 6;
/// More reads than a PTY can hold, so that catching up ends even beside a flood.
const MOST_READS: usize = 64;
const KEPT: &str = "The link to seatmux is down, so this is kept until it returns. End your turn.";

struct Holder {
    spool: Rc<Spool>,
    tty: Tty,
    agent: Option<Agent>,
    tails: RefCell<Tails>,
    stirred: Notify,
    callers: RefCell<HashMap<u64, mpsc::UnboundedSender<Response>>>,
}

/// Standard input is the socket on which links arrive.
pub async fn run(words: &[String]) -> Result<u8> {
    let [root, socket] = words else { return Err(ErrorKind::Usage.because("only seatmux starts a holder")) };
    rustix::process::setsid().cannot("leave the link's session")?;
    let listener = std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned().cannot("listen")?);
    let listener = listener.set_nonblocking(true).and_then(|()| UnixListener::from_std(listener)).cannot("listen")?;
    let catch = |kind| signal(kind).cannot("catch signals");
    let (mut terminated, _hung_up) = (catch(SignalKind::terminate())?, catch(SignalKind::hangup())?);
    let (spool, (arrivals, arrived)) = (Rc::new(Spool::default()), mpsc::channel(64));
    let seat = async {
        let status = hold(Path::new(root), &spool, arrived).await.unwrap_or_else(|error| {
            spool.push(&Homeward::Output(Bytes(format!("error: {}\r\n", error.message).into())));
            1
        });
        spool.push(&Homeward::Exit(status));
    };
    tokio::select! {
        _ = async { tokio::join!(seat, std::future::pending::<()>()) } => {}
        () = take_links(listener, &spool, arrivals) => {}
        () = async { terminated.recv().await; sleep(FAREWELL).await } => {}
    }
    _ = std::fs::remove_file(socket);
    Ok(0)
}

/// A new link takes the place of the last, which may not know yet that it is dead.
async fn take_links(listener: UnixListener, spool: &Spool, arrivals: mpsc::Sender<Outward>) {
    while let Ok(Ok((mut link, _))) = timeout(LONGEST_OUTAGE, listener.accept()).await {
        loop {
            let (from, mut to) = link.into_split();
            let mut from = BufReader::new(from);
            tokio::select! {
                _ = spool.carry(&mut from, &mut to, &arrivals) => break,
                Ok((next, _)) = listener.accept() => link = next,
            }
        }
    }
}

/// Returns the program's exit status.
async fn hold(root: &Path, spool: &Rc<Spool>, mut arrived: mpsc::Receiver<Outward>) -> Result<u8> {
    let Some(Outward::Start(seating)) = arrived.recv().await else { return Err("it got no order").cannot("start") };
    let started = Doorway::open().and_then(|doorway| Ok((seating::start(root, *seating, &doorway.path())?, doorway)));
    let (Seated { pid, pty, agent }, doorway) = match started {
        Ok(started) => started,
        Err(error) => {
            // The link stays up only while what arrives is taken.
            spawn_local(async move { while arrived.recv().await.is_some() {} });
            return Err(error);
        }
    };
    let (tty, (tails, stirred, callers)) = (Tty::new(pty).cannot("use the terminal")?, Default::default());
    let holder = Rc::new(Holder { spool: spool.clone(), tty, agent, tails, stirred, callers });
    spawn_local(holder.clone().obey(arrived));
    spawn_local(holder.clone().pass_output());
    spawn_local(holder.clone().follow_transcripts());
    spawn_local(holder.clone().take_calls(doorway));
    let ended =
        spawn_blocking(move || rustix::process::waitpid(Pid::from_raw(pid.cast_signed()), WaitOptions::empty()));
    let ended = ended.await.cannot("wait for the seat")?.cannot("wait for the seat")?;
    holder.catch_up();
    Ok(ended.map_or(1, |(_, status)| super::exit_status(ExitStatus::from_raw(status.as_raw()))))
}

impl Holder {
    async fn obey(self: Rc<Self>, mut arrived: mpsc::Receiver<Outward>) {
        // A program that does not read its input must still get the answers to its calls.
        let ((input, mut typed), holder) = (mpsc::unbounded_channel::<Vec<u8>>(), self.clone());
        spawn_local(async move {
            while let Some(bytes) = typed.recv().await {
                _ = holder.tty.write(&bytes).await;
            }
        });
        while let Some(message) = arrived.recv().await {
            match message {
                Outward::Input(Bytes(bytes)) => _ = input.send(bytes),
                Outward::Resize(ws_col, ws_row) => {
                    _ = tcsetwinsize(&self.tty, Winsize { ws_col, ws_row, ws_xpixel: 0, ws_ypixel: 0 });
                }
                Outward::Response(id, Some(response)) => {
                    _ = self.callers.borrow().get(&id).map(|caller| caller.send(response))
                }
                Outward::Response(id, None) => _ = self.callers.borrow_mut().remove(&id),
                Outward::Start(_) => {}
            }
        }
    }

    async fn pass_output(self: Rc<Self>) {
        while let Ok(bytes) = self.tty.read().await {
            self.spool.push(&Homeward::Output(Bytes(bytes)));
            self.stirred.notify_one();
            self.spool.room().await;
        }
    }

    async fn follow_transcripts(self: Rc<Self>) {
        loop {
            self.stirred.notified().await;
            for _ in 0..LOOKS_AFTER_A_SIGN {
                sleep(LOOK_EVERY).await;
                self.tails.borrow_mut().send_news(&self.spool);
            }
        }
    }

    /// Spools all that the seat has printed and recorded so far, so that home sees it before what comes next.
    fn catch_up(&self) {
        for bytes in std::iter::from_fn(|| self.tty.read_now().ok()).take(MOST_READS) {
            self.spool.push(&Homeward::Output(Bytes(bytes)));
        }
        self.tails.borrow_mut().send_news(&self.spool);
        self.stirred.notify_one();
    }

    async fn take_calls(self: Rc<Self>, doorway: Doorway) {
        for id in 0.. {
            let Ok(caller) = doorway.caller().await else { continue };
            let holder = self.clone();
            spawn_local(async move {
                _ = holder.serve(id, caller).await;
                holder.callers.borrow_mut().remove(&id);
            });
        }
    }

    async fn serve(&self, id: u64, mut caller: AsyncLink) -> io::Result<()> {
        let request = Request { origin: Origin::default(), ..caller.receive().await? };
        let (verb, (sender, mut responses)) = (request.verb.clone(), mpsc::unbounded_channel());
        if let Some((agent, payload)) =
            self.agent.as_ref().zip(request.args.get("payload").and_then(|text| text.as_str()))
        {
            self.tails.borrow_mut().hear(agent, payload);
        }
        self.callers.borrow_mut().insert(id, sender);
        self.catch_up();
        self.spool.push(&Homeward::Call(id, request.into()));
        let said = |text: &str| Response::Done(Ok(Output { text: text.into(), status: 0 }));
        if is_report(&verb) {
            return caller.send(&said(""), None).await;
        }
        loop {
            tokio::select! {
                response = responses.recv() => match response {
                    Some(line @ Response::Line(_)) => drop(caller.send(&line, None).await),
                    Some(last) => return caller.send(&last, None).await,
                    None => return Ok(()),
                },
                () = self.spool.down(), if is_hand_in(&verb) => break drop(caller.send(&said(KEPT), None).await),
                _ = caller.receive::<()>() => break,
            }
        }
        if !is_hand_in(&verb) {
            self.spool.push(&Homeward::HungUp(id));
        } else if let Some(Response::Done(Err(error))) = responses.recv().await {
            let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            self.spool.push(&Homeward::Refused(format!("Your `{verb}` was refused: {}{hint}", error.message)));
        }
        Ok(())
    }
}
