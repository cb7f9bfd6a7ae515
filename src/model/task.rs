//! A task, its contract, and the lane in which it is worked on.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub name: String,
    pub workspace: WorkspaceId,
    pub wave: WaveId,
    pub contract: Contract,
    pub stage: Stage,
    /// Why it stands where it does, when that is not plain.
    pub note: Option<String>,
    pub lane: Lane,
    /// `wave finish` has summed it up, so it has left the screen.
    pub archived: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contract {
    pub title: String,
    pub text: String,
    pub criteria: Vec<String>,
    pub paths: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Queued,
    Building,
    Checking,
    Verifying,
    Cosigned,
    Merging,
    Merged,
    Blocked,
    Cancelled,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lane {
    pub branch: String,
    pub worktree: PathBuf,
    /// A second checkout, in which a commit is checked, verified and merged, out of the builder's reach.
    pub gate: PathBuf,
    pub builder_agent: Hire,
    pub verifier_agent: Hire,
    /// The target's commit that it started from. `None` until its worktree is ready.
    pub base: Option<Commit>,
    pub builder: Option<SeatId>,
    pub verifier: Option<SeatId>,
    /// How many commits were handed in.
    pub round: u32,
    pub handed_in: Option<HandIn>,
    pub landing: Option<Landing>,
    /// The commit that it landed as.
    pub landed: Option<Commit>,
}

/// One commit at the gate. Checks and verdict live here, so that they can never outlast their commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HandIn {
    pub commit: Commit,
    pub summary: String,
    pub diff: DiffSize,
    pub checks: Option<Checks>,
    pub ruling: Option<Ruling>,
    /// How many verifiers were seated for it.
    pub verifiers: u8,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct DiffSize {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Checks {
    /// The project has none.
    Absent,
    Passed,
    Failed {
        command: String,
        output: String,
    },
}

impl Checks {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Absent => "no checks",
            Self::Passed => "passed",
            Self::Failed { .. } => "failed",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub verdict: Verdict,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Cosigned,
    Refuted,
    VerifiedNotDone,
    VerifiedDone,
    NotVerified,
}

impl Task {
    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.lane.handed_in.as_ref()?.ruling.as_ref()?.verdict)
    }

    pub fn checks(&self) -> Option<&Checks> {
        self.lane.handed_in.as_ref()?.checks.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Merged | Stage::Cancelled)
    }

    /// Its verifier is of the builder's own vendor, because no other was to be had.
    pub fn has_one_vendor(&self) -> bool {
        self.lane.builder_agent.vendor == self.lane.verifier_agent.vendor
    }

    pub fn is_at(&self, stage: Stage, commit: &Commit) -> bool {
        self.stage == stage && self.lane.handed_in.as_ref().is_some_and(|handed_in| handed_in.commit == *commit)
    }
}
