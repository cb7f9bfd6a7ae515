//! Named signals, as tmux's `wait-for` has them: one wakes all who wait, or else is kept for the next to come.

use std::cell::RefCell;
use std::collections::HashMap;

use tokio::sync::oneshot;

use crate::model::{ErrorKind, Result};

const MOST_CHANNELS: usize = 10_000;

/// A channel that nobody waits on holds a signal.
#[derive(Default)]
pub struct Signals(RefCell<HashMap<String, Vec<oneshot::Sender<()>>>>);

impl Signals {
    pub fn send(&self, channel: &str) -> Result<()> {
        let waiters = self.0.borrow_mut().remove(channel).unwrap_or_default();
        match waiters.into_iter().filter_map(|waiter| waiter.send(()).ok()).count() {
            0 => self.open(channel, Vec::new()),
            _ => Ok(()),
        }
    }

    pub fn wait(&self, channel: &str) -> Result<impl Future<Output = ()> + use<>> {
        let ((waiter, woken), waiters) = (oneshot::channel(), self.0.borrow_mut().remove(channel));
        if !waiters.as_ref().is_some_and(Vec::is_empty) {
            let others = waiters.into_iter().flatten().filter(|other| !other.is_closed());
            self.open(channel, others.chain([waiter]).collect())?;
        }
        Ok(async { _ = woken.await })
    }

    fn open(&self, channel: &str, waiters: Vec<oneshot::Sender<()>>) -> Result<()> {
        if self.0.borrow().len() >= MOST_CHANNELS {
            return Err(ErrorKind::Refused.because(format!("{MOST_CHANNELS} channels are open, which is the limit")));
        }
        self.0.borrow_mut().insert(channel.into(), waiters);
        Ok(())
    }
}
