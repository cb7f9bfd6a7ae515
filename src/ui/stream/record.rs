//! Writes a client's frames to a file, as an asciicast of version 2.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};

use ratatui::layout::Size;
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use crate::engine::now;
use crate::model::{Context, Result, Time};

type Frame = (Time, Size, String);

pub struct Recorder(Sender<Frame>);

impl Recorder {
    /// The file must be there. The task ends, with all written, once the recorder is dropped.
    pub fn start(path: PathBuf) -> (Recorder, JoinHandle<Result<String>>) {
        let (frames, queue) = channel();
        let write = move || {
            write(&path, queue).cannot(format!("write {}", path.display()))?;
            Ok(format!("recorded {}", path.file_name().unwrap_or_default().display()))
        };
        (Recorder(frames), tokio::task::spawn_blocking(write))
    }

    /// False once the file takes no more.
    pub fn record(&self, size: Size, painted: &[u8]) -> bool {
        painted.is_empty() || self.0.send((now(), size, String::from_utf8_lossy(painted).into())).is_ok()
    }
}

/// A file that has a header was begun under a server that has since been replaced, and goes on.
fn write(path: &Path, frames: Receiver<Frame>) -> std::io::Result<()> {
    let mut file = File::options().read(true).append(true).open(path)?;
    let header = BufReader::new(&file).lines().next().transpose()?.and_then(|line| line.parse::<Value>().ok());
    let mut began = header.and_then(|header| header["timestamp"].as_i64()).map(|seconds| Time(seconds * 1000));
    let (mut shown, mut put) = (None, |line: Value| file.write_all(format!("{line}\n").as_bytes()));
    for (at, size @ Size { width, height }, painted) in frames {
        if began.is_none() {
            put(json!({ "version": 2, "width": width, "height": height, "timestamp": at.0 / 1000 }))?;
            shown = Some(size);
        }
        let seconds = at.since(*began.get_or_insert(at)).as_secs_f64();
        if shown.replace(size) != Some(size) {
            put(json!([seconds, "r", format!("{width}x{height}")]))?;
        }
        put(json!([seconds, "o", painted]))?;
    }
    // The player's own terminal gets its colours and its cursor back.
    began.map_or(Ok(()), |began| put(json!([now().since(began).as_secs_f64(), "o", "\x1b[m\x1b[0 q\x1b[?25h"])))
}
