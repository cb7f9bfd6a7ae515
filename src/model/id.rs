//! Ids and times, each with a type of its own so that none stands in for another.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl From<$name> for u32 {
            fn from(id: $name) -> u32 {
                id.0
            }
        }

        impl Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids!(WorkspaceId, SeatId, TurnId, GuestId, ProjectId, WaveId, TaskId, FeedId);
ids!(QuestionId, AlarmId, ItemId, BudgetId, PageId, BookmarkId);

/// The full hash of a git commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit(pub String);

impl Commit {
    /// Stands for the files of a local project, as they are in this round.
    pub fn in_place(round: u32) -> Self {
        Self(format!("round {round}"))
    }

    pub fn short(&self) -> &str {
        self.0.get(..7).unwrap_or(&self.0)
    }
}

/// Milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis((self.0 - earlier.0).max(0) as u64)
    }

    pub fn plus(self, span: Duration) -> Time {
        Time(self.0 + span.as_millis() as i64)
    }
}
