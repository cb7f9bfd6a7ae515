//! Running one of a project's commands: its set-up, or a check.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::Signal;

use crate::model::{Context, Result};
use crate::system;
use crate::term::{HistoryLimit, Size, Terminal};
use crate::wire::Env;

/// The end of a failure's output is what its builder is sent.
const TAIL_BYTES: u64 = 6000;

/// Ends all that the command started, however the run ends.
struct Group(u32);

impl Drop for Group {
    fn drop(&mut self) {
        system::signal_group(self.0, Signal::KILL);
    }
}

/// `None` if the command passed, else the end of its output. All of the output is added to `log`.
pub async fn run(
    wrapper: &[String],
    command: &str,
    folder: &Path,
    env: &Env,
    limit: Duration,
    log: &Path,
) -> Result<Option<String>> {
    let action = format!("run `{command}`");
    let mut file = File::options().read(true).append(true).create(true).open(log).cannot(&action)?;
    let start = writeln!(file, "$ {command}").and_then(|()| file.stream_position()).cannot(&action)?;
    let mut shell = crate::sandbox::command(wrapper, "/bin/sh");
    shell.args(["-c", command]).current_dir(folder).env_clear().envs(env).process_group(0).stdin(Stdio::null());
    let mut child = shell
        .stdout(file.try_clone().cannot(&action)?)
        .stderr(file.try_clone().cannot(&action)?)
        .spawn()
        .cannot(&action)?;
    let group = child.id().map(Group);
    let ending = match tokio::time::timeout(limit, child.wait()).await {
        Ok(Ok(status)) if status.success() => return Ok(None),
        Ok(status) => status.cannot(&action)?.to_string(),
        Err(_) => format!("stopped after {} min", limit.as_secs() / 60),
    };
    drop(group);
    _ = writeln!(file, "\n({ending})");
    tail(&mut file, start).map(Some).cannot(format!("read {}", log.display()))
}

/// As a terminal would show it, so that colours and progress bars become plain text.
fn tail(file: &mut File, start: u64) -> std::io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES).max(start)))?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    let mut terminal = Terminal::new(Size { cols: 200, rows: 24 }, HistoryLimit::default());
    terminal.feed(String::from_utf8_lossy(&bytes).replace('\n', "\r\n").as_bytes());
    Ok(terminal.full_text().trim().into())
}
