//! Reaching the seatmux on another machine, through the user's own command for that.

mod errand;

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

pub use self::errand::*;
use crate::config::HostConfig;
use crate::log;
use crate::model::{Context, Error, ErrorKind, LONGEST_SILENCE, Result, headline};
use crate::wire::{Env, VERSION};

/// The first argument of seatmux on a host. Home's version and a [`Purpose`] follow.
pub const FAR_ARGUMENT: &str = "--far";
/// The exit status with which it refuses, which none of the usual pipe commands has for itself.
pub const REFUSED: u8 = 78;
/// Each side says something this often, so that silence means an outage.
pub const HEARTBEAT: Duration = Duration::from_secs(10);
const LONGEST_LINE: u64 = 64 << 20;
const LONGEST_COMPLAINT: u64 = 64 << 10;
const LAST_WORDS: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
    pub config: HostConfig,
    /// Home's, in which the command runs.
    #[serde(skip)]
    pub env: Env,
}

/// One run of a host's command.
pub struct Pipe {
    pub to: ChildStdin,
    pub from: BufReader<ChildStdout>,
    child: Child,
    complaint: JoinHandle<Vec<u8>>,
}

/// Why a pipe has closed.
pub enum Loss {
    /// It may work the next time.
    Outage(Error),
    Lasting(Error),
}

/// The pauses between tries.
pub struct Backoff(Duration);

impl Backoff {
    const LONGEST: Duration = Duration::from_secs(5);

    pub fn first() -> Self {
        // Seats that were cut off together do not all come back in one instant, which sshd would refuse.
        Self(Duration::from_millis(100 + u64::from(std::process::id() % 200)))
    }

    pub async fn pause(&mut self) {
        tokio::time::sleep(self.0).await;
        self.0 = Self::LONGEST.min(self.0 * 2);
    }
}

pub async fn read_line(reader: &mut BufReader<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    let silence = |_| io::Error::new(io::ErrorKind::TimedOut, "it has gone silent");
    timeout(LONGEST_SILENCE, reader.take(LONGEST_LINE).read_until(b'\n', &mut line)).await.map_err(silence)??;
    line.pop_if(|last| *last == b'\n').ok_or_else(|| io::Error::other("the link closed"))?;
    Ok(line)
}

impl Host {
    pub fn argv(&self, purpose: Purpose) -> Result<Vec<String>> {
        let HostConfig { command, seatmux, root, .. } = &self.config;
        let command = if command.is_empty() { vec!["ssh".into(), self.name.clone()] } else { command.clone() };
        Ok([command, vec![seatmux.clone(), FAR_ARGUMENT.into(), VERSION.into(), pack(&(root, purpose))?]].concat())
    }

    /// The variables that may cross.
    pub fn named_env(&self) -> Env {
        self.config.env.iter().filter_map(|name| Some((name.clone(), self.env.get(name)?.clone()))).collect()
    }

    pub fn open(&self, purpose: Purpose) -> Result<Pipe> {
        let argv = self.argv(purpose)?;
        let mut command = Command::new(&argv[0]);
        // Asked for a password, ssh then fails. It would otherwise wait on a terminal that nobody reads.
        command.env_clear().envs([("SSH_ASKPASS", "false"), ("SSH_ASKPASS_REQUIRE", "force")]).envs(&self.env);
        command.args(&argv[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().cannot(format!("run {} to reach {}", argv[0], self.name))?;
        let ((to, from), said) = (child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()))
            .ok_or("it has no pipes")
            .cannot("run the host's command")?;
        let complaint = tokio::spawn(async move {
            let mut complaint = Vec::new();
            _ = said.take(LONGEST_COMPLAINT).read_to_end(&mut complaint).await;
            complaint
        });
        Ok(Pipe { to, from: BufReader::new(from), child, complaint })
    }

    pub async fn close(&self, pipe: Pipe, cause: io::Error) -> Loss {
        let (Pipe { to, from, mut child, complaint }, name) = (pipe, &self.name);
        drop((to, from));
        let status = timeout(LAST_WORDS, child.wait()).await.ok().and_then(|status| status.ok()?.code());
        drop(child);
        let said = timeout(LAST_WORDS, complaint).await.ok().and_then(Result::ok).unwrap_or_default();
        let said = String::from_utf8_lossy(&said);
        let said =
            said.lines().rfind(|line| !line.trim().is_empty()).map_or(cause.to_string(), |line| headline(line, 300));
        let install = format!("install seatmux {VERSION} there, or give its path as `seatmux` under [hosts.{name}]");
        let lasting = |message: String| Loss::Lasting(ErrorKind::Failed.because(message).hint(install));
        match status {
            Some(126 | 127) => lasting(format!("{name} has no seatmux: {said}")),
            Some(2) => lasting(format!("the seatmux on {name} is too old to be a host")),
            Some(code) if code == i32::from(REFUSED) => {
                Loss::Lasting(ErrorKind::Failed.because(format!("{name}: {said}")))
            }
            _ => {
                let error = ErrorKind::Failed.because(format!("cannot reach {name}: {said}"));
                Loss::Outage(error.hint(format!("the `command` of [hosts.{name}] must work without asking anything")))
            }
        }
    }

    async fn try_to_ask<T: DeserializeOwned>(&self, errand: &Errand) -> Result<T, Loss> {
        let mut pipe = self.open(Purpose::Errand).map_err(Loss::Lasting)?;
        let asking = async {
            pipe.to.write_all(&[serde_json::to_vec(errand)?, vec![b'\n']].concat()).await?;
            // Any other line is a heartbeat, or a login script's greeting.
            loop {
                if let Ok(answer) = serde_json::from_slice::<Result<T>>(&read_line(&mut pipe.from).await?) {
                    return Ok(answer);
                }
            }
        };
        let there = |error: Error| Error { message: format!("on {}, {}", self.name, error.message), ..error };
        match asking.await {
            Ok(answer) => answer.map_err(|error| Loss::Lasting(there(error))),
            Err(cause) => Err(self.close(pipe, cause).await),
        }
    }

    /// Fails unless it answers with our version of seatmux, and has these programs and this folder.
    pub async fn greet(self, programs: Vec<String>, folder: PathBuf) -> Result<()> {
        self.ask(&Errand::Greet { programs, folder }).await
    }

    pub async fn ask<T: DeserializeOwned>(&self, errand: &Errand) -> Result<T> {
        self.try_to_ask(errand).await.map_err(|(Loss::Outage(error) | Loss::Lasting(error))| error)
    }

    /// It waits out an outage.
    pub async fn ask_patiently<T: DeserializeOwned>(&self, errand: &Errand) -> Result<T> {
        let (mut backoff, mut since) = (Backoff::first(), None);
        loop {
            let error = match self.try_to_ask(errand).await {
                Ok(answer) => return Ok(answer),
                Err(Loss::Lasting(error)) => return Err(error),
                Err(Loss::Outage(error)) => error,
            };
            let began = since.get_or_insert_with(|| {
                log!("{error}; trying again");
                Instant::now()
            });
            if began.elapsed() > PATIENCE {
                return Err(error);
            }
            backoff.pause().await;
        }
    }
}
