//! One end of a link that may break. Each message has a number and is kept until the other end has confirmed it,
//! so all arrive once, and in order.
//!
//! A line is `NUMBER JSON`, or a bare number, which says how many messages have been heard.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, watch};

use crate::host::{HEARTBEAT, read_line};

/// How far a flood may run ahead of a link that is up.
const WINDOW: usize = 1 << 20;
/// How much is kept through an outage before the writer must wait.
const MOST_KEPT: usize = 64 << 20;
const CONFIRM_AFTER: usize = 32 << 10;

#[derive(Default)]
pub struct Spool(watch::Sender<State>);

#[derive(Default)]
struct State {
    kept: VecDeque<String>,
    /// The number of the oldest that is kept.
    first: u64,
    kept_bytes: usize,
    heard: u64,
    unconfirmed_bytes: usize,
    is_up: bool,
}

impl State {
    fn next(&self) -> u64 {
        self.first + self.kept.len() as u64
    }

    fn forget_before(&mut self, number: u64) {
        while let Some(line) = self.kept.pop_front_if(|_| self.first < number) {
            self.first += 1;
            self.kept_bytes -= line.len();
        }
    }
}

impl Spool {
    pub fn push(&self, message: &impl Serialize) {
        // Only a path that is not text fails, and none comes from JSON.
        let Ok(json) = serde_json::to_string(message) else { return };
        self.0.send_modify(|state| {
            let line = format!("{} {json}\n", state.next());
            state.kept_bytes += line.len();
            state.kept.push_back(line);
        });
    }

    async fn until(&self, test: impl FnMut(&State) -> bool) {
        _ = self.0.subscribe().wait_for(test).await;
    }

    pub async fn room(&self) {
        self.until(|state| state.kept_bytes < if state.is_up { WINDOW } else { MOST_KEPT }).await;
    }

    pub async fn up(&self) {
        self.until(|state| state.is_up).await;
    }

    pub async fn down(&self) {
        self.until(|state| !state.is_up).await;
    }

    /// Sends what is kept and hands on what arrives, until the link breaks.
    pub async fn carry<T: DeserializeOwned>(
        &self,
        from: &mut BufReader<impl AsyncRead + Unpin>,
        to: &mut (impl AsyncWrite + Unpin),
        arrivals: &mpsc::Sender<T>,
    ) -> io::Error {
        let Err(cause) = tokio::try_join!(self.listen(from, arrivals), self.speak(to));
        self.0.send_modify(|state| state.is_up = false);
        cause
    }

    async fn listen<T: DeserializeOwned>(
        &self,
        from: &mut BufReader<impl AsyncRead + Unpin>,
        arrivals: &mpsc::Sender<T>,
    ) -> io::Result<Infallible> {
        loop {
            let line = read_line(from).await?;
            let line = String::from_utf8_lossy(&line);
            let (number, json) = line.split_once(' ').unwrap_or((&line, ""));
            // A login script may print a greeting.
            let Ok(number) = number.parse() else { continue };
            if json.is_empty() {
                self.0.send_modify(|state| {
                    state.is_up = true;
                    state.forget_before(number);
                });
            } else if number == self.0.borrow().heard {
                arrivals.send(serde_json::from_str(json)?).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
                self.0.send_modify(|state| {
                    state.heard += 1;
                    state.unconfirmed_bytes += line.len();
                });
            }
        }
    }

    async fn speak(&self, to: &mut (impl AsyncWrite + Unpin)) -> io::Result<Infallible> {
        let (mut unsent, mut must_speak) = (0, true);
        loop {
            let mut text = String::new();
            self.0.send_if_modified(|state| {
                if must_speak || state.unconfirmed_bytes > CONFIRM_AFTER {
                    (text, state.unconfirmed_bytes) = (format!("{}\n", state.heard), 0);
                }
                text.extend(state.kept.range(u64::saturating_sub(unsent, state.first) as usize..).map(String::as_str));
                unsent = state.next();
                false
            });
            to.write_all(text.as_bytes()).await?;
            let news = self.until(|state| state.next() > unsent || state.unconfirmed_bytes > CONFIRM_AFTER);
            must_speak = tokio::time::timeout(HEARTBEAT, news).await.is_err();
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, duplex, split};

    use super::*;

    #[tokio::test]
    async fn wherever_the_link_is_cut_each_message_arrives_once_and_in_order() {
        let (ours, theirs) = (Spool::default(), Spool::default());
        let ((arrivals, mut arrived), (unused, _none)) = (mpsc::channel::<u32>(1000), mpsc::channel::<u32>(1));
        (0..300).for_each(|number| ours.push(&number));
        for bytes_let_through in 0..100 {
            let (near, far) = duplex(64);
            let ((from_far, mut to_far), (from_near, mut to_near)) = (split(near), split(far));
            let (mut from_far, mut from_near) =
                (BufReader::new(from_far), BufReader::new(from_near.take(bytes_let_through * 31)));
            tokio::select! {
                _ = ours.carry(&mut from_far, &mut to_far, &unused) => {}
                _ = theirs.carry(&mut from_near, &mut to_near, &arrivals) => {}
                () = theirs.until(|state| state.heard == 300) => {}
            }
        }
        assert_eq!(std::iter::from_fn(|| arrived.try_recv().ok()).collect::<Vec<_>>(), Vec::from_iter(0..300));
    }
}
