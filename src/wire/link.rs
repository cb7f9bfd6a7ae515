//! Lines of JSON over a Unix socket, each of which may carry a descriptor.

use std::collections::VecDeque;
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::Interest;

/// A reply may hold a pane's whole history.
const LONGEST_LINE: usize = 256 << 20;
pub const LONGEST_REQUEST: usize = 16 << 20;
const MOST_DESCRIPTORS: usize = 64;
const READ_SIZE: usize = 16 << 10;

struct Received {
    longest: usize,
    bytes: Vec<u8>,
    /// How many of them are known to hold no line end.
    searched: usize,
    descriptors: VecDeque<OwnedFd>,
}

impl Received {
    fn up_to(longest: usize) -> Self {
        Self { longest, bytes: Vec::new(), searched: 0, descriptors: VecDeque::new() }
    }

    fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let Some(end) = memchr::memchr(b'\n', &self.bytes[self.searched..]).map(|at| at + self.searched) else {
            self.searched = self.bytes.len();
            let too_long = || io::Error::other(format!("a message is over the limit of {} bytes", self.longest));
            return if self.searched > self.longest { Err(too_long()) } else { Ok(None) };
        };
        let message = serde_json::from_slice(&self.bytes[..end]);
        self.bytes.drain(..=end);
        self.searched = 0;
        message.map(Some).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
    }

    fn read(&mut self, socket: BorrowedFd) -> io::Result<()> {
        let mut chunk = [0; READ_SIZE];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let receive =
            || rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut chunk)], &mut control, RecvFlags::empty());
        let count = rustix::io::retry_on_intr(receive)?.bytes;
        for message in control.drain() {
            let RecvAncillaryMessage::ScmRights(descriptors) = message else { continue };
            for descriptor in descriptors {
                rustix::io::fcntl_setfd(&descriptor, rustix::io::FdFlags::CLOEXEC)?;
                self.descriptors.push_back(descriptor);
            }
        }
        self.descriptors.truncate(MOST_DESCRIPTORS);
        self.bytes.extend_from_slice(&chunk[..count]);
        if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

struct Outgoing<'a> {
    line: Vec<u8>,
    sent: usize,
    descriptor: Option<BorrowedFd<'a>>,
}

impl<'a> Outgoing<'a> {
    fn new(message: &impl Serialize, descriptor: Option<BorrowedFd<'a>>) -> io::Result<Self> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        Ok(Self { line, sent: 0, descriptor })
    }

    /// Writes what the socket will take, and says whether that was all.
    fn write(&mut self, socket: BorrowedFd) -> io::Result<bool> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        let descriptor = self.descriptor;
        if descriptor.is_some() {
            control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        }
        let rest = [IoSlice::new(&self.line[self.sent..])];
        self.sent +=
            rustix::io::retry_on_intr(|| rustix::net::sendmsg(socket, &rest, &mut control, SendFlags::empty()))?;
        self.descriptor = None;
        Ok(self.sent == self.line.len())
    }
}

/// The blocking end, for a process that makes one call and needs no runtime.
pub struct Link {
    socket: UnixStream,
    received: Received,
}

impl Link {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, received: Received::up_to(LONGEST_LINE) }
    }

    pub fn send(&mut self, message: &impl Serialize, descriptor: Option<BorrowedFd>) -> io::Result<()> {
        let mut outgoing = Outgoing::new(message, descriptor)?;
        while !outgoing.write(self.socket.as_fd())? {}
        Ok(())
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            if let Some(message) = self.received.next()? {
                return Ok(message);
            }
            self.received.read(self.socket.as_fd())?;
        }
    }

    pub fn into_async(self) -> io::Result<AsyncLink> {
        self.socket.set_nonblocking(true)?;
        Ok(AsyncLink { socket: tokio::net::UnixStream::from_std(self.socket)?, received: self.received })
    }
}

pub struct AsyncLink {
    socket: tokio::net::UnixStream,
    received: Received,
}

impl AsyncLink {
    /// For a connection that was just accepted, which must be from this user.
    pub fn of_caller(socket: tokio::net::UnixStream) -> io::Result<Self> {
        if socket.peer_cred()?.uid() != rustix::process::getuid().as_raw() {
            return Err(io::Error::other("it comes from another user"));
        }
        Ok(Self { socket, received: Received::up_to(LONGEST_REQUEST) })
    }

    pub async fn send(&mut self, message: &impl Serialize, descriptor: Option<BorrowedFd<'_>>) -> io::Result<()> {
        let mut outgoing = Outgoing::new(message, descriptor)?;
        while !self.socket.async_io(Interest::WRITABLE, || outgoing.write(self.socket.as_fd())).await? {}
        Ok(())
    }

    /// It may be cancelled without losing anything. A closed socket is `UnexpectedEof`.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            if let Some(message) = self.received.next()? {
                return Ok(message);
            }
            self.socket.async_io(Interest::READABLE, || self.received.read(self.socket.as_fd())).await?;
        }
    }

    /// Skips what a later version has added.
    pub async fn receive_known<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        loop {
            match self.receive().await {
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {}
                known => return known,
            }
        }
    }

    /// The descriptor that came with a message already received.
    pub fn take_descriptor(&mut self) -> Option<OwnedFd> {
        self.received.descriptors.pop_front()
    }
}
