//! Verbs that never end: they send a line at a time until their caller hangs up, and wait only for that caller.

use serde_json::{Value, json};
use tokio::sync::broadcast::error::RecvError;

use crate::engine::Engine;
use crate::model::{ErrorKind, Result, SeatId};
use crate::wire::{AsyncLink, Response};

pub async fn events(engine: &Engine, link: &mut AsyncLink) {
    let (present, mut later) = engine.events();
    let mut present = present.into_iter();
    let next = async || match present.next() {
        Some(status) => Some(status),
        None => match later.recv().await {
            Ok(event) => Some(Value::clone(&event)),
            Err(RecvError::Lagged(count)) => Some(json!({ "event": "missed", "count": count })),
            Err(RecvError::Closed) => None,
        },
    };
    forward(link, next).await;
}

pub async fn channel(engine: &Engine, seat: Option<SeatId>, link: &mut AsyncLink) -> Result<()> {
    let mut channel =
        engine.open_channel(seat.ok_or_else(|| ErrorKind::Refused.because("this runs only in a seat"))?)?;
    forward(link, async || channel.messages.recv().await).await;
    Err(ErrorKind::Refused.because("the channel was closed"))
}

async fn forward(link: &mut AsyncLink, mut next: impl AsyncFnMut() -> Option<Value>) {
    loop {
        let line = tokio::select! {
            biased;
            _ = link.receive::<()>() => None,
            line = next() => line,
        };
        let Some(line) = line else { return };
        if link.send(&Response::Line(line.to_string()), None).await.is_err() {
            return;
        }
    }
}
