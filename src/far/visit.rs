//! What a host's command runs there. It lasts as long as its link.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, stdin, stdout};
use tokio::net::UnixStream;

use super::{HOLDER_ARGUMENT, errand, seating};
use crate::git::Git;
use crate::host::{HEARTBEAT, Purpose, REFUSED, Run, unpack};
use crate::model::{Context, ErrorKind, Result};
use crate::paths::{make_private, own_binary};
use crate::system;
use crate::wire::{self, VERSION};

/// Home takes the last line of standard error for the cause of a refusal.
pub async fn run(words: &[String]) -> u8 {
    let Err(error) = visit(words).await else { return 0 };
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{}\n", error.message).as_bytes());
    REFUSED
}

async fn visit(words: &[String]) -> Result<()> {
    let [version, packed, ..] = words else { return Err(ErrorKind::Usage.because("only seatmux runs this")) };
    let asked = unpack::<(PathBuf, Purpose)>(packed);
    // A seat that runs already has a holder of its own version, whatever has been installed since.
    if version != VERSION && !matches!(asked, Ok((_, Purpose::Seat { is_new: false, .. }))) {
        return Err(ErrorKind::Refused.because(format!("it has seatmux {VERSION}, and needs {version}, as here")));
    }
    let (root, purpose) = asked?;
    let home = std::env::home_dir().ok_or("HOME is not set").cannot("find the host's root")?;
    let root = home.join(root.strip_prefix("~").unwrap_or(&root));
    make_private(&seating::paths(&root).data)?;
    let become_git =
        |service, repo| Err(Command::new("git").arg(service).arg(root.join(repo)).exec()).cannot("run git");
    match purpose {
        Purpose::Errand => answer(&root).await,
        Purpose::Seat { run, is_new } => join(&root, &run, is_new).await,
        Purpose::Fetch { repo } => become_git("upload-pack", repo),
        Purpose::Push { repo } => {
            let turn = errand::lock(&root.join(&repo))?;
            Git::new(&root.join(&repo), wire::own_env().into()).make_bare().await?;
            drop(turn);
            become_git("receive-pack", repo)
        }
    }
}

async fn answer(root: &Path) -> Result<()> {
    let (mut lines, mut out) = (BufReader::new(stdin()).lines(), stdout());
    let line = lines.next_line().await.cannot("read the errand")?.unwrap_or_default();
    let errand = serde_json::from_str(&line).cannot("read the errand")?;
    // git, cut short, leaves locks behind. Only a project's command ends with its link.
    let may_be_cut = errand::is_a_command(&errand);
    let mut work = std::pin::pin!(errand::carry_out(root, errand));
    let mut say = async |line: String| out.write_all(line.as_bytes()).await.and(out.flush().await);
    let answer = loop {
        tokio::select! {
            answer = &mut work => break answer,
            _ = lines.next_line(), if may_be_cut => return Ok(()),
            () = tokio::time::sleep(HEARTBEAT) => drop(say("\n".into()).await),
        }
    };
    say(format!("\n{}\n", serde_json::to_string(&answer).cannot("answer")?)).await.cannot("answer")
}

/// The variables by which the processes of a seat, and of one run of it, are found.
fn marks(run: &Run) -> [(&'static str, String); 2] {
    [("SEATMUX_FAR_SEAT", run.seat.clone()), ("SEATMUX_RELAY", run.relay.to_string())]
}

pub fn end(run: &Run) {
    system::end_processes(None, &marks(run).map(|(name, value)| format!("{name}={value}")));
}

async fn join(root: &Path, run: &Run, is_new: bool) -> Result<()> {
    let socket = seating::paths(root).socket_named(&format!("{}-{}", run.seat, run.relay))?;
    let holder = match UnixStream::connect(&socket).await {
        Ok(holder) => holder,
        Err(_) if is_new => {
            start_holder(root, run, &socket)?;
            UnixStream::connect(&socket).await.cannot("reach the seat")?
        }
        Err(_) => return Err(ErrorKind::NotFound.because("the seat is gone from there")),
    };
    let ((mut from, mut to), mut input, mut output) = (holder.into_split(), stdin(), stdout());
    tokio::select! {
        _ = tokio::io::copy(&mut input, &mut to) => {}
        _ = tokio::io::copy(&mut from, &mut output) => {}
    }
    Ok(())
}

fn start_holder(root: &Path, run: &Run, socket: &Path) -> Result<()> {
    // An earlier run is still here if home went down with no time to end it.
    let [(name, seat), _] = marks(run);
    system::end_processes(None, &[format!("{name}={seat}")]);
    _ = std::fs::remove_file(socket);
    let listener = UnixListener::bind(socket).cannot(format!("listen on {}", socket.display()))?;
    let mut holder = Command::new(own_binary()?);
    holder.arg(HOLDER_ARGUMENT).args([root, socket]).envs(marks(run)).current_dir("/");
    holder.stdin(OwnedFd::from(listener)).stdout(Stdio::null()).stderr(Stdio::null());
    holder.spawn().map(drop).cannot("start the seat's holder")
}
