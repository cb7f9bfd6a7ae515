//! The server's end of its line to the keeper: what it inherits over it, and what it leaves there for the next server.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;

use super::Engine;
use crate::keeper::{News, Order, Record};
use crate::wire::{AsyncLink, Link};

pub struct Line {
    link: AsyncLink,
    pub(super) sender: mpsc::UnboundedSender<Order>,
    orders: mpsc::UnboundedReceiver<Order>,
}

/// All that the keeper hands to a new server, beside the socket.
#[derive(Default)]
pub struct Inheritance {
    pub(super) record: Record,
    pub(super) seats: Vec<(News, Option<OwnedFd>)>,
    pub(super) slate: Option<OwnedFd>,
    memory: BTreeMap<String, Value>,
}

/// The kinds of thing that must outlive a server and never reach the disk. Each belongs to an id.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Memo {
    SeatEnvironment,
    WorkspaceEnvironment,
    UnreadInput,
    /// The last server saved all before it ended.
    Orderly,
}

impl Inheritance {
    pub(super) fn recall<T: DeserializeOwned>(&self, memo: Memo) -> impl Iterator<Item = (u32, T)> {
        let prefix = format!("{memo}/");
        let read = move |(key, value): (&String, &Value)| {
            Some((key.strip_prefix(&prefix)?.parse().ok()?, T::deserialize(value).ok()?))
        };
        self.memory.iter().filter_map(read)
    }
}

impl Line {
    /// It is the server's standard input.
    pub async fn open() -> io::Result<(Self, Inheritance, UnixListener)> {
        let link = Link::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?)).into_async()?;
        let (sender, orders) = mpsc::unbounded_channel();
        let (mut line, mut inheritance, mut socket) = (Self { link, sender, orders }, Inheritance::default(), None);
        loop {
            match receive(&mut line.link).await? {
                (News::Hello(record), _) => inheritance.record = record,
                (News::Socket, descriptor) => socket = descriptor,
                (News::Remembered { key, value }, _) => drop(inheritance.memory.insert(key, value)),
                (News::Slate, descriptor) => inheritance.slate = descriptor,
                (News::Ready, _) => break,
                seat => inheritance.seats.push(seat),
            }
        }
        Ok((line, inheritance, socket.ok_or(io::Error::other("the keeper sent no socket"))?.into()))
    }

    /// Returns a new socket to listen on. An error means that the keeper is gone.
    pub async fn serve(&mut self, engine: &Engine) -> io::Result<UnixListener> {
        loop {
            tokio::select! {
                // News first: the keeper takes no order while it waits to be heard.
                biased;
                heard = receive(&mut self.link) => match heard? {
                    (News::Socket, Some(socket)) => return Ok(socket.into()),
                    (news, pty) => engine.hear(news, pty),
                },
                Some(order) = self.orders.recv() => self.link.send(&order, None).await?,
            }
        }
    }

    /// Sends the orders that still wait, and then this one.
    pub async fn close(mut self, last: Order) -> io::Result<()> {
        let waiting: Vec<_> = std::iter::from_fn(|| self.orders.try_recv().ok()).chain([last]).collect();
        for order in waiting {
            self.link.send(&order, None).await?;
        }
        Ok(())
    }
}

async fn receive(link: &mut AsyncLink) -> io::Result<(News, Option<OwnedFd>)> {
    let news = link.receive_known().await?;
    let descriptor =
        matches!(news, News::Socket | News::Slate | News::Held { .. }).then(|| link.take_descriptor()).flatten();
    Ok((news, descriptor))
}

impl Engine {
    /// `None` forgets.
    pub(super) fn remember(&self, memo: Memo, id: u32, value: Option<impl Serialize>) {
        let value = serde_json::to_value(value).unwrap_or_default();
        _ = self.keeper.send(Order::Remember { key: format!("{memo}/{id}"), value });
    }
}
