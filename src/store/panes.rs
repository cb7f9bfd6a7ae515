//! Each pane's file: a snapshot of its terminal, and after it the output that has come since.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::model::SeatId;
use crate::paths::private_file;

#[derive(Clone)]
pub struct PaneFiles(pub PathBuf);

pub enum Update {
    Snapshot(Vec<u8>),
    Output(Vec<u8>),
}

impl PaneFiles {
    fn path(&self, seat: SeatId) -> PathBuf {
        self.0.join(seat.to_string())
    }

    /// The snapshot, and the output.
    pub fn read(&self, seat: SeatId) -> Option<(Vec<u8>, Vec<u8>)> {
        let bytes = std::fs::read(self.path(seat)).ok()?;
        let (length, rest) = bytes.split_first_chunk()?;
        let (snapshot, output) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some((snapshot.into(), output.into()))
    }

    /// Wherever it is cut off, the file holds the pane as it was at some moment.
    pub fn write(&self, seat: SeatId, update: &Update) -> io::Result<()> {
        let path = self.path(seat);
        match update {
            Update::Output(output) => File::options().append(true).open(path)?.write_all(output),
            Update::Snapshot(snapshot) => {
                let draft = path.with_extension("new");
                let written = write_snapshot(&draft, snapshot).and_then(|()| std::fs::rename(&draft, path));
                written.inspect_err(|_| _ = std::fs::remove_file(&draft))
            }
        }
    }

    pub fn remove(&self, seat: SeatId) {
        _ = std::fs::remove_file(self.path(seat));
    }

    /// Removes every other file.
    pub fn retain(&self, is_kept: impl Fn(SeatId) -> bool) {
        for file in std::fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if !file.file_name().to_str().and_then(|name| name.parse().ok()).map(SeatId).is_some_and(&is_kept) {
                _ = std::fs::remove_file(file.path());
            }
        }
    }
}

fn write_snapshot(path: &Path, snapshot: &[u8]) -> io::Result<()> {
    let mut file = private_file().truncate(true).open(path)?;
    file.write_all(&(snapshot.len() as u32).to_le_bytes())?;
    file.write_all(snapshot)
}
