//! `server.log`, which is the standard error of both keeper and server.

use std::fmt::Arguments;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// Past this size, only the newest quarter stays.
const MOST_BYTES: u64 = 4 << 20;
const LONGEST_ENTRY: usize = 16 << 10;

/// Writes a line to the server's log. Unlike `eprintln!`, it survives a full disk.
#[macro_export]
macro_rules! log {
    ($($text:tt)*) => {
        $crate::log::write(format_args!($($text)*))
    };
}

/// Makes the file this process's standard error.
pub fn open(path: &Path) -> io::Result<()> {
    let file = crate::paths::private_file().read(true).append(true).open(path)?;
    Ok(rustix::stdio::dup2_stderr(file)?)
}

pub fn write(text: Arguments) {
    let mut line = format!("{} {text}", jiff::Timestamp::now());
    line.truncate(line.floor_char_boundary(LONGEST_ENTRY));
    line.push('\n');
    _ = io::stderr().as_fd().try_clone_to_owned().and_then(|log| trim(&log.into()));
    _ = io::stderr().write_all(line.as_bytes());
}

fn trim(mut log: &File) -> io::Result<()> {
    let size = log.metadata()?.len();
    if size <= MOST_BYTES {
        return Ok(());
    }
    let mut newest = vec![0; MOST_BYTES as usize / 4];
    log.read_exact_at(&mut newest, size - MOST_BYTES / 4)?;
    log.set_len(0)?;
    log.write_all(&newest[memchr::memchr(b'\n', &newest).map_or(0, |end| end + 1)..])
}
