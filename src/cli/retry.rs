//! Calling again when the server is replaced in mid-call, for the verbs that are safe to run twice.

use std::time::{Duration, Instant};

use crate::model::{ErrorKind, Result};
use crate::wire::Link;
use crate::{keeper, verb};

/// A server that is lost this often, each time this soon, may be dying of the call.
const MOST_QUICK_LOSSES: u8 = 30;
const QUICK: Duration = Duration::from_secs(1);

pub struct Retry {
    is_safe: bool,
    began: Instant,
    quick_losses: u8,
}

impl Retry {
    pub fn of(verb: &str) -> Self {
        Self { is_safe: verb::is_repeatable(verb), began: Instant::now(), quick_losses: 0 }
    }

    /// The link to the next server.
    pub fn after(&mut self, loss: std::io::Error) -> Result<Link> {
        let lasted = std::mem::replace(&mut self.began, Instant::now()).elapsed();
        self.quick_losses = if lasted < QUICK { self.quick_losses + 1 } else { 0 };
        let next = if self.is_safe && self.quick_losses < MOST_QUICK_LOSSES { keeper::connect()? } else { None };
        let lost = ErrorKind::Failed.because(format!("the server went away before it answered: {loss}"));
        next.ok_or(lost.hint("look whether it happened, then try again"))
    }
}
