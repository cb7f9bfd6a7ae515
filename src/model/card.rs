//! What the board knows of a task beyond its contract, and the column that follows from its stage.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Card {
    pub priority: Priority,
    /// The last moment of the day that it is due.
    pub due: Option<Time>,
    /// The criteria that are ticked, counted from 1.
    pub ticked: Vec<usize>,
    pub comments: Vec<Comment>,
    /// When its stage, its ticks or its comments last changed.
    pub moved: Time,
    pub plan: PlanState,
    /// A stranger wrote it, so it starts no agent until the person accepts it.
    pub is_unaccepted: bool,
    /// The person wants it started, whether or not its project is automatic.
    pub is_wanted: bool,
    pub wish: Wish,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum PlanState {
    #[default]
    Unsaid,
    Needed,
    Approved,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comment {
    pub at: Time,
    pub author: String,
    pub text: String,
}

/// The builder that someone asked for. What is left out is the project's or the agent's own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wish {
    pub agent: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
}

/// From 1, the most urgent, to 9.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Priority(pub u8);

impl Default for Priority {
    fn default() -> Self {
        Self(3)
    }
}

impl FromStr for Priority {
    type Err = ();

    /// `2`, `P2` or `high`.
    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.trim().to_lowercase();
        let by_word = ["urgent", "high", "medium", "low"]
            .into_iter()
            .zip(1..)
            .find(|(word, _)| *word == text)
            .map(|(_, rank)| rank);
        by_word
            .or_else(|| text.trim_start_matches('p').parse().ok())
            .filter(|rank| (1..=9).contains(rank))
            .map(Self)
            .ok_or(())
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "P{}", self.0)
    }
}

/// Where a task stands, in the words of the board and of every tracker.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Column {
    #[default]
    Backlog,
    NeedsPlan,
    AwaitsApproval,
    InProgress,
    Blocked,
    Done,
    Cancelled,
}

impl Column {
    pub const ON_BOARD: [Self; 6] =
        [Self::Backlog, Self::NeedsPlan, Self::AwaitsApproval, Self::InProgress, Self::Blocked, Self::Done];

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

impl Task {
    pub fn column(&self) -> Column {
        match self.stage {
            Stage::Backlog if self.card.plan == PlanState::Needed => Column::NeedsPlan,
            Stage::Backlog => Column::Backlog,
            _ if self.is_with_planner() => Column::NeedsPlan,
            Stage::AwaitingApproval => Column::AwaitsApproval,
            Stage::Blocked | Stage::Paused => Column::Blocked,
            Stage::Merged | Stage::Reported => Column::Done,
            Stage::Cancelled => Column::Cancelled,
            _ => Column::InProgress,
        }
    }

    /// It has no lane yet, and no seat works on it.
    pub fn awaits_start(&self) -> bool {
        matches!(self.stage, Stage::Backlog | Stage::AwaitingApproval)
    }

    /// It is put away, or lies in the backlog with nobody waiting on it.
    pub(super) fn is_at_rest(&self) -> bool {
        self.archived || self.stage == Stage::Backlog && !self.card.is_wanted && !self.card.is_unaccepted
    }

    /// It has left its project's backlog, and has a branch or a folder.
    pub fn has_lane(&self) -> bool {
        !self.lane.worktree.as_os_str().is_empty()
    }

    pub fn is_with_planner(&self) -> bool {
        self.stage == Stage::Planning && !self.has_lane()
    }

    /// Unattended, nothing is built from a task that gives its verifier nothing to check.
    pub fn needs_plan(&self) -> bool {
        match self.card.plan {
            PlanState::Unsaid => {
                self.contract.criteria.is_empty() && self.contract.route != Route::Investigate && !self.card.is_wanted
            }
            plan => plan == PlanState::Needed,
        }
    }
}
