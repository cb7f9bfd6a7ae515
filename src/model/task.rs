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
    pub card: Card,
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
    pub route: Route,
}

/// How much care a task gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Route {
    /// A report, and no code.
    Investigate,
    /// Checks, and one verification.
    #[default]
    Fix,
    /// An audited spec first.
    Full,
    /// `seatmux verify`: checks and a verdict, with no builder and no merge.
    Verify,
}

impl Route {
    pub const PLANNED: &[&str] = &["investigate", "fix", "full"];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Backlog,
    AwaitingApproval,
    Queued,
    /// Its spec is being written or audited.
    Planning,
    Building,
    Checking,
    /// Its pull request's checks and bots are at work.
    Reviewing,
    Verifying,
    Cosigned,
    Merging,
    Merged,
    Reported,
    Paused,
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
    /// The hosts that it may run on. With none, it runs at home.
    pub berths: Vec<Berth>,
    /// The one that it was given when it started.
    pub host: Option<String>,
    pub builder_agent: Hire,
    pub verifier_agent: Hire,
    /// The target's commit that it started from. `None` until its worktree is ready.
    pub base: Option<Commit>,
    pub builder: Option<SeatId>,
    pub verifier: Option<SeatId>,
    /// Writes its spec while it is still in the backlog.
    pub planner: Option<SeatId>,
    /// How many commits were handed in.
    pub round: u32,
    pub handed_in: Option<HandIn>,
    pub proposal: Option<Proposal>,
    pub landing: Option<Landing>,
    pub landed: Option<Landed>,
    /// The worktree was someone's before it was a lane's, so it is never removed.
    pub is_borrowed: bool,
    /// The same for its branch.
    pub is_adopted: bool,
    /// The role that its adopted builder had, and gets back.
    pub borrowed_role: Option<Role>,
    /// What its builder is to be told when the scheduler lets it go on.
    pub on_resuming: Option<String>,
    /// The task that this is one of several attempts at.
    pub copy_of: Option<String>,
    /// The first of its [`PORTS_EACH`] ports. Its gate has as many after those.
    pub port: u16,
    pub spec: Spec,
    pub report: Option<String>,
    pub began: Time,
    /// When it was last cosigned.
    pub ready: Option<Time>,
    /// Its builder died, and was brought back.
    pub was_revived: bool,
    /// The lanes that it was told change the same files.
    pub overlaps: Vec<TaskId>,
}

pub const PORTS_EACH: u16 = 10;

/// How far the spec of a task on the full route has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spec {
    #[default]
    Unwritten,
    InAudit,
    Audited,
}

/// One commit at the gate. Checks and verdict live here, so that they can never outlast their commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HandIn {
    pub commit: Commit,
    pub summary: String,
    pub diff: DiffSize,
    /// What the verifier is shown. It is dropped once there is a verdict.
    #[serde(default)]
    pub exhibit: Exhibit,
    pub checks: Option<Checks>,
    pub ruling: Option<Ruling>,
    /// How many verifiers were seated for it.
    pub verifiers: u8,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Exhibit {
    /// Empty if it is too long for a prompt.
    pub patch: String,
    /// Changed tests, scripts and CI files, by which a lane could pass checks that it should fail.
    pub delicate: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct DiffSize {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

impl std::fmt::Display for DiffSize {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "+{} -{}", self.added, self.removed)
    }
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
    #[serde(default)]
    pub ticks: Vec<Tick>,
}

/// A verifier's finding on one acceptance criterion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tick {
    /// Counted from 1.
    pub criterion: usize,
    pub is_met: bool,
    pub evidence: String,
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

impl Stage {
    /// A seat or a check of ours is at it.
    pub(super) fn is_work(self) -> bool {
        matches!(self, Self::Planning | Self::Building | Self::Checking | Self::Verifying)
    }

    /// What comes after the task may start.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Merged | Self::Reported)
    }
}

impl Task {
    pub fn ruling(&self) -> Option<&Ruling> {
        self.lane.handed_in.as_ref()?.ruling.as_ref()
    }

    pub fn verdict(&self) -> Option<Verdict> {
        Some(self.ruling()?.verdict)
    }

    /// The id that its plan knows it by.
    pub fn planned_name(&self) -> &String {
        self.lane.copy_of.as_ref().unwrap_or(&self.name)
    }

    pub fn is_copy_with(&self, other: &Task) -> bool {
        self.id != other.id
            && self.wave == other.wave
            && self.lane.copy_of.is_some()
            && self.lane.copy_of == other.lane.copy_of
    }

    /// Where a task on the full route keeps its spec, inside its worktree.
    pub fn spec_file(&self) -> String {
        format!(".seatmux/specs/{}.md", self.planned_name())
    }

    /// The stage that it is in while its builder works.
    pub(super) fn work_stage(&self) -> Stage {
        if self.contract.route == Route::Full && self.lane.spec != Spec::Audited {
            Stage::Planning
        } else {
            Stage::Building
        }
    }

    /// The next move is its builder's.
    pub fn is_with_builder(&self) -> bool {
        self.stage == Stage::Building
            || self.stage == Stage::Planning && self.has_lane() && self.lane.spec == Spec::Unwritten
    }

    pub fn checks(&self) -> Option<&Checks> {
        self.lane.handed_in.as_ref()?.checks.as_ref()
    }

    pub fn has_ended(&self) -> bool {
        self.stage.is_success() || self.stage == Stage::Cancelled
    }

    /// Its verifier is of the builder's own vendor, because no other was to be had.
    pub fn has_one_vendor(&self) -> bool {
        self.lane.builder_agent.vendor == self.lane.verifier_agent.vendor
    }

    pub fn is_at(&self, stage: Stage, commit: &Commit) -> bool {
        self.stage == stage && self.lane.handed_in.as_ref().is_some_and(|handed_in| handed_in.commit == *commit)
    }
}
