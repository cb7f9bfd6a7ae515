//! The socket, and the lock that makes one keeper its only owner.

use std::fs::File;
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, Mode, fcntl_lock};
use rustix::io::Errno;
use rustix::process::{Flock, FlockType, Pid, fcntl_getlk};

use crate::model::{Context, ErrorKind, Result};
use crate::paths::{Paths, private_file};

const LOCK_WAIT: Duration = Duration::from_secs(10);

pub struct Door {
    pub listener: UnixListener,
    path: PathBuf,
    _lock: File,
}

impl Door {
    /// `None` if another keeper serves. One that is starting or stopping is waited for.
    pub fn open(paths: &Paths) -> Result<Option<Self>> {
        let (path, lock_path) = (paths.socket()?, paths.lock());
        let lock = private_file().open(&lock_path).cannot(format!("open {}", lock_path.display()))?;
        let began = Instant::now();
        while began.elapsed() < LOCK_WAIT {
            match fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => {
                    let listener = listen(&path).cannot(format!("listen on {}", path.display()))?;
                    return Ok(Some(Self { listener, path, _lock: lock }));
                }
                Err(Errno::AGAIN | Errno::ACCESS) if UnixStream::connect(&path).is_ok() => return Ok(None),
                Err(Errno::AGAIN | Errno::ACCESS) => std::thread::sleep(Duration::from_millis(2)),
                Err(cause) => return Err(cause).cannot("lock the data folder"),
            }
        }
        Err(ErrorKind::Failed.because(format!("another seatmux holds {} and does not answer", lock_path.display())))
    }

    /// Listens anew if the socket's file no longer leads here, and says whether it did.
    pub fn mend(&mut self) -> io::Result<bool> {
        let is_broken = UnixStream::connect(&self.path).is_err();
        if is_broken {
            self.listener = listen(&self.path)?;
        }
        Ok(is_broken)
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

fn listen(path: &Path) -> io::Result<UnixListener> {
    _ = std::fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    rustix::fs::chmod(path, Mode::RUSR | Mode::WUSR)?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// The keeper that holds the lock now.
pub fn holder(paths: &Paths) -> Option<Pid> {
    fcntl_getlk(File::open(paths.lock()).ok()?, &Flock::from(FlockType::WriteLock)).ok()??.pid
}
