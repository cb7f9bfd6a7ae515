//! Either end of a PTY, read and written without blocking.

use std::io;
use std::os::fd::OwnedFd;

use rustix::io::Errno;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

const READ_SIZE: usize = 16 << 10;

pub struct Tty(pub AsyncFd<OwnedFd>);

impl Tty {
    pub fn new(fd: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&fd, true)?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
        Ok(Self(unsafe { AsyncFd::register(fd) }?))
    }

    pub fn read_now(&self) -> io::Result<Vec<u8>> {
        let mut bytes = [0; READ_SIZE];
        match rustix::io::retry_on_intr(|| rustix::io::read(&self.0, &mut bytes))? {
            0 => Err(Errno::IO.into()),
            count => Ok(bytes[..count].into()),
        }
    }

    pub async fn read(&self) -> io::Result<Vec<u8>> {
        self.0.async_io(Interest::READABLE, |_| self.read_now()).await
    }

    pub async fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let write = |fd: &OwnedFd| Ok(rustix::io::retry_on_intr(|| rustix::io::write(fd, bytes))?);
            bytes = &bytes[self.0.async_io(Interest::WRITABLE, write).await?..];
        }
        Ok(())
    }
}
