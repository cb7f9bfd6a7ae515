//! Either end of a PTY, read and written without blocking.

use std::cell::Cell;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::time::Duration;

use rustix::io::{Errno, retry_on_intr};
use tokio::io::Interest;
use tokio::io::unix::{AsyncFd, AsyncFdReadyGuard};

const READ_SIZE: usize = 16 << 10;
const WAIT_FOR_DESCRIPTORS: Duration = Duration::from_millis(20);

pub struct Tty {
    fd: AsyncFd<OwnedFd>,
    /// Watched for room only while a write waits. Else every read at the other end would wake us, and delay an echo.
    room: Cell<Option<Rc<AsyncFd<OwnedFd>>>>,
}

fn watch(fd: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
    Ok(unsafe { AsyncFd::register_with_interest(fd, interest) }?)
}

impl Tty {
    pub fn new(fd: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&fd, true)?;
        Ok(Self { fd: watch(fd, Interest::READABLE)?, room: Cell::default() })
    }

    pub async fn readable(&self) -> io::Result<AsyncFdReadyGuard<'_, OwnedFd>> {
        self.fd.readable().await
    }

    /// The end of the input is an error, as it is when a PTY's other end closes.
    pub fn read_into(&self, buffer: &mut [u8]) -> rustix::io::Result<usize> {
        match retry_on_intr(|| rustix::io::read(self, &mut *buffer))? {
            0 => Err(Errno::IO),
            count => Ok(count),
        }
    }

    pub fn read_now(&self) -> io::Result<Vec<u8>> {
        let mut bytes = [0; READ_SIZE];
        let count = self.read_into(&mut bytes)?;
        Ok(bytes[..count].into())
    }

    pub async fn read(&self) -> io::Result<Vec<u8>> {
        self.fd.async_io(Interest::READABLE, |_| self.read_now()).await
    }

    /// Writes as much as there is room for, and says how much that was.
    pub fn write_now(&self, bytes: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        while written < bytes.len() {
            match retry_on_intr(|| rustix::io::write(self, &bytes[written..])) {
                Err(Errno::AGAIN) => return Ok(written),
                count => written += count.inspect_err(|_| self.room.set(None))?,
            }
        }
        self.room.set(None);
        Ok(written)
    }

    /// Returns when a write that fell short is worth another try. A full PTY that nobody holds any more would only ever
    /// ask for another, so that is an error here.
    pub async fn writable(&self) -> io::Result<()> {
        let watched = || Some(Rc::new(watch(self.fd.get_ref().try_clone().ok()?, Interest::WRITABLE).ok()?));
        let Some(room) = self.room.take().or_else(watched) else {
            tokio::time::sleep(WAIT_FOR_DESCRIPTORS).await;
            return Ok(());
        };
        self.room.set(Some(room.clone()));
        let mut ready = room.writable().await?;
        if ready.ready().is_write_closed() {
            self.room.set(None);
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        ready.clear_ready();
        Ok(())
    }

    pub async fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        loop {
            bytes = &bytes[self.write_now(bytes)?..];
            if bytes.is_empty() {
                return Ok(());
            }
            self.writable().await?;
        }
    }
}

impl AsFd for Tty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}
