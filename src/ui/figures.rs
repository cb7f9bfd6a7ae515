//! How statuses, stages and numbers read on screen. Each status has a glyph of its own, so none needs colour.

use crate::config::theme::Tone;
use crate::model::{Checks, Exit, Model, Need, Seat, Spend, Stage, Status, Task, WorkspaceId};
pub use crate::verb::dollars as cost;

pub type Glyph = (&'static str, Tone);

pub const WORKING: Glyph = ("●", Tone::Accent);
pub const NEEDS_SOMEONE: Glyph = ("▲", Tone::Attention);
const DONE: Glyph = ("✓", Tone::Good);
const FAILED: Glyph = ("✗", Tone::Bad);
const WAITING: Glyph = ("◌", Tone::Muted);
const COSIGNED: Glyph = ("◆", Tone::Good);

pub const NO_TASKS: &str = "No tasks yet. Find `plan` or `wave start` in the palette.";

pub struct WaveProgress {
    pub number: u32,
    pub merged: usize,
    pub lanes: usize,
}

impl WaveProgress {
    /// That of the workspace's last wave, while it has lanes.
    pub fn of(model: &Model, workspace: WorkspaceId) -> Option<WaveProgress> {
        let lanes = Some(model.lanes(workspace).count()).filter(|lanes| *lanes > 0)?;
        let merged = model.lanes(workspace).filter(|task| task.stage == Stage::Merged).count();
        Some(WaveProgress { number: model.last_wave(workspace)?.number, merged, lanes })
    }
}

pub fn needs_someone(model: &Model, seat: &Seat) -> bool {
    seat.status() == Status::NeedsInput || model.is_asking(seat.id)
}

pub fn seat_glyph(model: &Model, seat: &Seat) -> Glyph {
    match seat.status() {
        _ if needs_someone(model, seat) => NEEDS_SOMEONE,
        Status::NeedsInput => NEEDS_SOMEONE,
        Status::Starting => WAITING,
        // An editor or a dev server is not one of the crew at work.
        Status::Working if seat.agent.is_none() && !seat.speaks_for_itself() => ("▸", Tone::Accent),
        Status::Working => WORKING,
        Status::Idle if seat.unseen => DONE,
        Status::Idle => ("○", Tone::Muted),
        Status::RateLimited => ("◔", Tone::Attention),
        Status::Stalled => ("◐", Tone::Attention),
        Status::Exited if seat.exit.as_ref().is_some_and(Exit::is_success) => ("■", Tone::Muted),
        Status::Exited => FAILED,
    }
}

pub fn stage_glyph(stage: Stage) -> Glyph {
    match stage {
        Stage::Backlog | Stage::Queued | Stage::Paused => WAITING,
        Stage::Planning | Stage::Building | Stage::Checking | Stage::Reviewing | Stage::Verifying | Stage::Merging => {
            WORKING
        }
        Stage::Cosigned => COSIGNED,
        Stage::Merged | Stage::Reported => DONE,
        Stage::Blocked | Stage::AwaitingApproval => NEEDS_SOMEONE,
        Stage::Cancelled => ("■", Tone::Muted),
    }
}

/// A lane is not at work while one of its seats waits for someone.
pub fn lane_glyph(model: &Model, task: &Task) -> Glyph {
    let mut seats = [task.lane.builder, task.lane.verifier].into_iter().filter_map(|seat| model.seats.get(seat?));
    match stage_glyph(task.stage) {
        WORKING if seats.any(|seat| needs_someone(model, seat)) => NEEDS_SOMEONE,
        glyph => glyph,
    }
}

pub fn need_glyph(need: Need) -> Glyph {
    match need {
        Need::Merge | Need::Plan | Need::Wave => COSIGNED,
        Need::Failed => FAILED,
        _ => NEEDS_SOMEONE,
    }
}

/// The agent in a seat, as `opus xhigh`.
pub fn hire(seat: &Seat) -> Option<String> {
    let agent = seat.agent.as_ref()?;
    let model = agent.model.as_ref().unwrap_or(&agent.name);
    Some(agent.effort.as_ref().map_or_else(|| model.clone(), |effort| format!("{model} {effort}")))
}

/// A lane's verdict or stage, its checks and the size of its diff.
pub fn lane(task: &Task) -> String {
    let verdict = task.verdict().filter(|_| !task.has_ended() && task.stage != Stage::Cosigned);
    let checks = task.checks().map(|checks| match checks {
        Checks::Absent => "no checks".into(),
        Checks::Passed => "checks ✓".into(),
        Checks::Failed { .. } => "checks ✗".into(),
    });
    let diff = task.lane.handed_in.as_ref().map(|handed| format!("+{} −{}", handed.diff.added, handed.diff.removed));
    joined([Some(task.stage.to_string()), verdict.map(|verdict| verdict.to_string()), checks, diff])
}

pub fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

pub fn tokens(spend: Spend) -> String {
    crate::verb::tokens(spend.tokens.total())
}

pub fn gauge(part: usize, whole: usize, cells: usize) -> String {
    let full = ((part * cells + whole / 2) / whole.max(1)).min(cells);
    "▰".repeat(full) + &"▱".repeat(cells - full)
}

pub fn fill_tone(percent: u8) -> Tone {
    if percent >= 80 { Tone::Attention } else { Tone::Muted }
}
