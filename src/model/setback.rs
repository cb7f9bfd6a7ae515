//! Why a call to a service failed: for now, or until someone does something.

use std::time::Duration;

use super::Error;

pub type Attempt<T> = Result<T, Setback>;

#[derive(Debug, Clone, PartialEq)]
pub enum Setback {
    /// An outage or a rate limit. The call may have taken effect, so look before making it again.
    Passing {
        why: String,
        /// How long the service asked to be left alone.
        pause: Duration,
    },
    Lasting(Error),
}

impl Setback {
    pub fn outage(why: impl Into<String>) -> Self {
        Self::Passing { why: why.into(), pause: Duration::ZERO }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

impl From<Setback> for Error {
    fn from(setback: Setback) -> Self {
        match setback {
            Setback::Passing { why, .. } => super::ErrorKind::Failed.because(why).hint("try again later"),
            Setback::Lasting(error) => error,
        }
    }
}
