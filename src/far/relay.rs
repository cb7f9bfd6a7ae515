//! A far seat's program at home. It passes on keys, output and calls, so that its pane is like any other.

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::rc::Rc;

use rustix::termios::{OptionalActions, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, spawn_local};

use super::message::{Homeward, Outward, is_hand_in, is_report};
use super::porter;
use super::spool::Spool;
use super::transcripts::Mirror;
use crate::host::{Backoff, Bytes, Host, Loss, Posting, Purpose, Run, unpack};
use crate::model::{Context, Error, ErrorKind, Result};
use crate::tty::Tty;
use crate::wire::{self, Request, Response};

const MOST_WAITING: usize = 64;
/// How often a call is made whose server is replaced before it answers.
const TRIES: usize = 8;

struct Relay {
    spool: Spool,
    tty: Tty,
    mirror: Mirror,
    /// A call from a shell would count as the person's, so only an agent has verbs.
    has_verbs: bool,
}

pub async fn run(words: &[String]) -> Result<u8> {
    let Posting { host, seat, mirror, mut seating } = unpack(&words.concat())?;
    let host = Host { env: wire::own_env(), ..host };
    seating.env.extend(host.named_env());
    let (tty, has_verbs) = (raw_tty().cannot("use the terminal")?, seating.agent.is_some());
    let relay = Rc::new(Relay { spool: Spool::default(), tty, mirror: Mirror(mirror), has_verbs });
    relay.spool.push(&Outward::Start(seating.into()));
    let (arrivals, arrived) = mpsc::channel(MOST_WAITING);
    tokio::select! {
        status = relay.take(arrived) => status,
        ended = relay.pass_input() => ended.map(|()| 1),
        error = relay.stay_linked(&host, Run { seat, relay: std::process::id() }, arrivals) => Err(error),
    }
}

fn raw_tty() -> std::io::Result<Tty> {
    let tty = std::io::stdin().as_fd().try_clone_to_owned()?;
    let mut modes = tcgetattr(&tty)?;
    modes.make_raw();
    tcsetattr(&tty, OptionalActions::Now, &modes)?;
    Tty::new(tty)
}

/// Makes the call until a server has answered it.
async fn insist(call: impl AsyncFn() -> Result<wire::AsyncLink>) -> Option<Response> {
    for _ in 0..TRIES {
        match call().await {
            Err(refusal) if refusal.kind == ErrorKind::Refused => return Some(Response::Done(Err(refusal))),
            Err(_) => {}
            Ok(mut server) => {
                if let Ok(response) = server.receive().await {
                    return Some(response);
                }
            }
        }
        Backoff::first().pause().await;
    }
    None
}

async fn tell_server(news: Option<(&str, String)>) {
    let request = Request::new("link", news.into_iter().map(|(name, text)| (name.into(), text.into())).collect());
    insist(async || porter::call(&request).await).await;
}

impl Relay {
    async fn stay_linked(&self, host: &Host, run: Run, arrivals: mpsc::Sender<Homeward>) -> Error {
        let (mut is_new, mut backoff) = (true, Backoff::first());
        loop {
            let mut pipe = match host.open(Purpose::Seat { run: run.clone(), is_new }) {
                Ok(pipe) => pipe,
                Err(error) => return error,
            };
            let announce = async {
                self.spool.up().await;
                (is_new, backoff) = (false, Backoff::first());
                tell_server(None).await;
                std::future::pending().await
            };
            let cause = tokio::select! {
                cause = self.spool.carry(&mut pipe.from, &mut pipe.to, &arrivals) => cause,
                never = announce => never,
            };
            match host.close(pipe, cause).await {
                Loss::Outage(error) => tell_server(Some(("outage", error.message))).await,
                Loss::Lasting(error) => return error,
            }
            backoff.pause().await;
        }
    }

    /// Returns when the pane has closed.
    async fn pass_input(&self) -> Result<()> {
        let mut resized = signal(SignalKind::window_change()).cannot("catch signals")?;
        let tell_size =
            || tcgetwinsize(&self.tty).map(|size| self.spool.push(&Outward::Resize(size.ws_col, size.ws_row)));
        _ = tell_size();
        loop {
            self.spool.room().await;
            tokio::select! {
                typed = self.tty.read() => match typed {
                    Ok(bytes) => self.spool.push(&Outward::Input(Bytes(bytes))),
                    Err(_) => return Ok(()),
                },
                _ = resized.recv() => tell_size().cannot("read the pane's size")?,
            }
        }
    }

    async fn take(self: &Rc<Self>, mut arrived: mpsc::Receiver<Homeward>) -> Result<u8> {
        let mut calls: HashMap<u64, AbortHandle> = HashMap::new();
        while let Some(message) = arrived.recv().await {
            match message {
                Homeward::Output(Bytes(bytes)) => self.tty.write(&bytes).await.cannot("write to the pane")?,
                // A full disk costs the count of tokens, and not the seat.
                Homeward::Transcript { path, offset, bytes } => _ = self.mirror.write(&path, offset, &bytes.0),
                Homeward::Call(id, request) if is_report(&request.verb) || is_hand_in(&request.verb) => {
                    self.call_in_order(id, *request).await;
                }
                Homeward::Call(id, request) => {
                    calls.retain(|_, call| !call.is_finished());
                    calls.insert(id, spawn_local(self.clone().call_meanwhile(id, *request)).abort_handle());
                }
                Homeward::HungUp(id) => calls.remove(&id).iter().for_each(AbortHandle::abort),
                Homeward::Refused(why) if self.has_verbs => tell_server(Some(("refused", why))).await,
                Homeward::Refused(_) => {}
                Homeward::Exit(status) => return Ok(status),
            }
        }
        Ok(1)
    }

    async fn pass_on(&self, request: Request) -> Result<wire::AsyncLink> {
        match self.has_verbs {
            true => porter::pass_on(request, &[]).await,
            false => Err(ErrorKind::Refused.because("a shell or command on a host has no verbs")),
        }
    }

    /// The server has acted on it before it sees what the seat printed next.
    async fn call_in_order(&self, id: u64, mut request: Request) {
        if let Some(payload) = request.args.get_mut("payload") {
            *payload = payload.as_str().and_then(|payload| self.mirror.redirect(payload)).into();
        }
        let response = insist(async || self.pass_on(request.clone()).await).await;
        if !is_report(&request.verb) {
            self.spool.push(&Outward::Response(id, response));
        }
    }

    async fn call_meanwhile(self: Rc<Self>, id: u64, request: Request) {
        let mut server = match self.pass_on(request).await {
            Ok(server) => server,
            Err(refusal) => return self.spool.push(&Outward::Response(id, Some(Response::Done(Err(refusal))))),
        };
        loop {
            let response = server.receive().await.ok();
            let goes_on = matches!(response, Some(Response::Line(_)));
            self.spool.push(&Outward::Response(id, response));
            if !goes_on {
                return;
            }
        }
    }
}
