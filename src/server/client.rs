//! One attached client: its terminal is read and written here, without blocking, and holds at most one frame unsent.

use std::os::fd::OwnedFd;
use std::rc::Rc;
use std::time::Duration;

use rustix::io::Errno;
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::visit;
use crate::engine::Engine;
use crate::git::checkout_of;
use crate::model::{Context, ErrorKind, Result, SeatId, WorkspaceId};
use crate::term::Decoder;
use crate::tty::Tty;
use crate::ui::{Clients, Desk, Recorder, Screen, Sequel, Stream};
use crate::verb::{self, Args, Caller, Command, Local, Run};
use crate::wire::{AsyncLink, Env, Output, Request, Signalled, Told};

const READ_SIZE: usize = 4096;
const CLOSED: &str = "the terminal has closed";
/// For a terminal that does not know its own size.
const USUAL_SIZE: (u16, u16) = (80, 24);

pub async fn serve(engine: Engine, clients: Rc<Clients>, mut link: AsyncLink, request: Request) {
    let outcome = attend(engine, clients, &mut link, request).await;
    _ = link.send(&Told::Done(outcome.map(|text| Output { text, status: 0 })), None).await;
}

async fn attend(engine: Engine, clients: Rc<Clients>, link: &mut AsyncLink, request: Request) -> Result<String> {
    let terminal =
        link.take_descriptor().ok_or_else(|| ErrorKind::Usage.because("`attach` came without a terminal"))?;
    let verb = verb::find(&request.verb)?;
    let args = Args::checked(verb, request.args.clone())?;
    if matches!(verb.run, Run::Local(Local::Visit)) {
        return host(engine, clients, link, terminal, &args, &request.origin.env).await;
    }
    let (workspace, focus) = match first_view(&engine, &clients, &args, &request)? {
        Some(view) => view,
        None => open_shell(&engine, &args, &request).await?,
    };
    let outer = Outer::new(terminal).cannot("use the terminal")?;
    let (sequels, finished) = unbounded_channel();
    let file = args.get("file").map(|file| request.origin.cwd.join(file));
    let mut desk = Desk::new(engine, clients.clone(), request.origin, workspace, sequels);
    desk.watching = args.flag("watch");
    desk.stream = Stream::new(&args);
    if file.is_some() {
        desk.stream.force();
    }
    focus.into_iter().for_each(|seat| desk.jump(seat));
    let (recorder, recorded) = file.map(Recorder::start).unzip();
    let mut screen = Screen::new(desk);
    screen.recorder = recorder;
    let farewell = run(screen, outer, link, &clients, finished).await;
    match recorded {
        Some(recorded) => recorded.await.cannot("record")?,
        None => Ok(farewell),
    }
}

async fn host(
    engine: Engine,
    clients: Rc<Clients>,
    link: &mut AsyncLink,
    terminal: OwnedFd,
    args: &Args,
    env: &Env,
) -> Result<String> {
    let guest = visit::admit(&engine, &clients, args)?;
    let outer = Outer { largest: visit::LARGEST_SCREEN, ..Outer::new(terminal).cannot("use the terminal")? };
    let (sequels, finished) = unbounded_channel();
    let origin = visit::origin(&engine, &guest, env);
    let mut desk = Desk::new(engine.clone(), clients.clone(), origin, guest.workspace, sequels);
    desk.admit(guest.clone());
    visit::focus(&engine, &guest, args).into_iter().for_each(|seat| desk.jump(seat));
    tokio::select! {
        biased;
        farewell = visit::dismissal(&engine, &guest) => Ok(farewell),
        farewell = run(Screen::new(desk), outer, link, &clients, finished) => Ok(farewell),
    }
}

/// The seat or workspace that was asked for, else that of the caller's repo, else outside a repo the last one shown.
fn first_view(
    engine: &Engine,
    clients: &Clients,
    args: &Args,
    request: &Request,
) -> Result<Option<(WorkspaceId, Option<SeatId>)>> {
    let (model, cwd) = (engine.model(), &request.origin.cwd);
    let repo = checkout_of(cwd);
    let named = args.get("workspace").map(|name| model.workspace_named(name));
    let home =
        named.clone().map_or_else(|| model.workspace_at(repo.unwrap_or(cwd)), Result::ok).map(|workspace| workspace.id);
    if let Some(name) = args.get("focus") {
        return model.seat_named(name, home).map(|seat| Some((seat.workspace, Some(seat.id))));
    }
    let (watching, is_open) = (args.flag("watch"), |id: &WorkspaceId| model.seats_in(*id).next().is_some());
    let any =
        || clients.last_workspace().filter(is_open).or(model.open_workspaces().next().map(|workspace| workspace.id));
    match home.filter(is_open).or_else(|| any().filter(|_| named.is_none() && (repo.is_none() || watching))) {
        None if watching => {
            Err(named.and_then(Result::err).unwrap_or(ErrorKind::NotFound.because("there is no seat to watch")))
        }
        found => Ok(found.map(|workspace| (workspace, None))),
    }
}

async fn open_shell(engine: &Engine, args: &Args, request: &Request) -> Result<(WorkspaceId, Option<SeatId>)> {
    let Command { verb, args } = Command::new("spawn", json!({ "workspace": args.get("workspace") }))?;
    let reply = verb::call(engine, verb, args, Caller { origin: request.origin.clone(), ..Caller::default() }).await?;
    Ok((engine.model().workspace_named(reply.json["workspace"].as_str().unwrap_or_default())?.id, None))
}

/// Returns why it ended.
async fn run(
    mut screen: Screen,
    mut outer: Outer,
    link: &mut AsyncLink,
    clients: &Clients,
    mut finished: UnboundedReceiver<Sequel>,
) -> String {
    let (mut decoder, mut others, watcher) = (Decoder::default(), clients.changes(), screen.watcher.clone());
    let mut timer = std::pin::pin!(tokio::time::sleep(Duration::ZERO));
    let mut input = [0; READ_SIZE];
    let (mut told, mut switches) = (None, screen.desk.stream.switches().clone());
    screen.resize(outer.size());
    screen.ask_colors();
    loop {
        if *screen.desk.stream.switches() != switches {
            switches = screen.desk.stream.switches().clone();
            _ = link.send(&Told::Flags(screen.desk.stream.flags()), None).await;
        }
        let mut due = None;
        if outer.flush() {
            due = screen.frame(&mut outer.unsent);
            outer.flush();
        }
        if let Some(farewell) = screen.desk.farewell.take() {
            return farewell;
        }
        if std::mem::replace(&mut told, screen.desk.focused()) != told {
            _ = link.send(&Told::Focused(screen.desk.focused_in_full()), None).await;
        }
        due.filter(|due| *due != timer.deadline()).into_iter().for_each(|due| timer.as_mut().reset(due));
        tokio::select! {
            biased;
            Ok(mut ready) = outer.tty.readable() => match outer.tty.read_into(&mut input) {
                Err(Errno::AGAIN) => ready.clear_ready(),
                Err(_) => return CLOSED.into(),
                Ok(count) => {
                    decoder.feed(&input[..count]).into_iter().for_each(|input| screen.take(input));
                    if count < READ_SIZE / 4 {
                        ready.clear_ready();
                    } else {
                        // Input without end must not keep the thread from everyone else.
                        tokio::task::yield_now().await;
                    }
                }
            },
            news = watcher.next() => screen.hear(news),
            () = tokio::task::yield_now(), if screen.echo_is_near() => std::thread::yield_now(),
            room = outer.tty.writable(), if !outer.unsent.is_empty() => if room.is_err() {
                return CLOSED.into();
            },
            () = &mut timer, if due.is_some() => {}
            Some(sequel) = finished.recv() => screen.resume(sequel),
            Ok(()) = others.changed() => screen.hear_others(),
            signalled = link.receive() => match signalled {
                Ok(Signalled::Resized) => screen.resize(outer.size()),
                Ok(Signalled::Leave) => return "detached".into(),
                Err(_) => return outer.abandon(),
            },
        }
    }
}

/// The client's own terminal.
struct Outer {
    tty: Tty,
    /// The rest of the last frame. No other is drawn until it has gone.
    unsent: Vec<u8>,
    largest: (u16, u16),
}

impl Outer {
    fn new(fd: OwnedFd) -> std::io::Result<Outer> {
        Ok(Outer { tty: Tty::new(fd)?, unsent: Vec::new(), largest: (u16::MAX, u16::MAX) })
    }

    fn size(&self) -> (u16, u16) {
        let size = rustix::termios::tcgetwinsize(&self.tty).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        size.map_or(USUAL_SIZE, |size| (size.ws_col.min(self.largest.0), size.ws_row.min(self.largest.1)))
    }

    /// Says whether all has gone.
    fn flush(&mut self) -> bool {
        // After an error, reading will tell that the terminal has gone.
        let written = self.tty.write_now(&self.unsent).unwrap_or(self.unsent.len());
        self.unsent.drain(..written);
        self.unsent.is_empty()
    }

    /// The client was killed, and cannot restore its terminal itself.
    fn abandon(&mut self) -> String {
        self.unsent = crate::client::LEAVE.into();
        self.flush();
        _ = rustix::io::ioctl_fionbio(&self.tty, false);
        "the client has gone".into()
    }
}
