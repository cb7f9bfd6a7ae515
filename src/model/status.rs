//! A seat's status, joined from what its agent reports, its hooks, its screen and its process.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Starting,
    Working,
    Idle,
    NeedsInput,
    RateLimited,
    Stalled,
    Exited,
}

/// What an agent says of itself with OSC 7501.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Report {
    AtRest,
    Working,
    Blocked(String),
    Failed(String),
}

/// What the engine sees of a pane by itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    /// Its program is printing, or its shell runs a job.
    pub busy: bool,
    pub dialog: Option<String>,
    /// A person has typed something and not sent it, or a menu is over the prompt.
    pub draft: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    pub rate_limited: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub report: Option<Report>,
    /// When the last report came.
    pub reported: Time,
    /// Whether the hooks have it in a turn. `None` before the first one.
    pub in_turn: Option<bool>,
    /// What a hook says that the open permission dialog is about.
    pub request: Option<String>,
    pub sight: Sight,
    /// Why the last turn failed.
    pub failure: Option<Failure>,
    /// A message is on its way in, or being worked on.
    pub turn_under_way: bool,
}

impl Evidence {
    pub(super) fn at_start() -> Self {
        Self { sight: Sight { busy: true, ..Sight::default() }, ..Self::default() }
    }
}

impl Seat {
    pub fn status(&self) -> Status {
        let evidence = &self.evidence;
        match self.activity() {
            Status::Idle if evidence.turn_under_way => Status::Working,
            Status::Idle if evidence.failure.as_ref().is_some_and(|failure| failure.rate_limited) => {
                Status::RateLimited
            }
            status => status,
        }
    }

    /// What the program itself is doing, whatever we have sent it.
    pub(super) fn activity(&self) -> Status {
        let evidence = &self.evidence;
        let working_if = |busy| if busy { Status::Working } else { Status::Idle };
        match (&evidence.report, evidence.in_turn) {
            _ if self.exit.is_some() => Status::Exited,
            _ if self.pid.is_none() => Status::Starting,
            _ if self.dialog().is_some() => Status::NeedsInput,
            (Some(Report::Working), _) => Status::Working,
            (_, Some(in_turn)) => working_if(in_turn),
            (Some(_), None) => Status::Idle,
            (None, None) if self.agent.as_ref().is_some_and(|agent| agent.reports) => Status::Starting,
            (None, None) => working_if(evidence.sight.busy),
        }
    }

    /// What the open dialog asks.
    pub fn dialog(&self) -> Option<&str> {
        let evidence = &self.evidence;
        match (&evidence.report, &evidence.request) {
            _ if self.exit.is_some() => None,
            (Some(Report::Blocked(_)) | None, Some(request)) => Some(request),
            (Some(Report::Blocked(reason)), None) => Some(reason),
            _ => evidence.sight.dialog.as_deref(),
        }
    }

    /// Why it cannot go on without someone.
    pub fn trouble(&self) -> Option<String> {
        match (&self.exit, self.dialog(), &self.evidence.failure) {
            (Some(exit), ..) => (!exit.is_success()).then(|| exit.to_string()),
            (_, Some(dialog), _) => Some(dialog.into()),
            _ if self.is_held_up() => Some("a budget is spent, so its next turn waits for the person".into()),
            (.., Some(failure)) if self.queue.is_empty() && self.status() != Status::Working => {
                Some(failure.reason.clone())
            }
            _ => None,
        }
    }

    /// Its status comes from the program itself, and is no guess from its silence.
    pub fn speaks_for_itself(&self) -> bool {
        self.evidence.report.is_some() || self.evidence.in_turn.is_some()
    }

    /// It has nothing in hand, and nothing waits for it.
    pub fn is_done(&self) -> bool {
        self.queue.is_empty() && matches!(self.status(), Status::Idle | Status::RateLimited | Status::Exited)
    }
}

impl Model {
    pub fn reported(&mut self, id: SeatId, report: Report) {
        let Some(seat) = self.seats.edit(id) else { return };
        let was_guessed = !seat.speaks_for_itself();
        let evidence = &mut seat.evidence;
        let was_busy = matches!(evidence.report, Some(Report::Working | Report::Blocked(_)));
        match &report {
            Report::Blocked(_) => {}
            Report::Working => (evidence.failure, evidence.request) = (None, None),
            // An agent also reports that it is at rest as it starts, which ends no turn.
            Report::AtRest if !was_busy => {}
            Report::AtRest => (evidence.in_turn, evidence.request) = (None, None),
            Report::Failed(reason) => {
                (evidence.in_turn, evidence.request) = (None, None);
                evidence.failure.get_or_insert_with(|| Failure { reason: reason.clone(), rate_limited: false });
            }
        }
        seat.unseen |= was_busy && matches!(report, Report::AtRest | Report::Failed(_));
        (evidence.report, evidence.reported) = (Some(report), self.now);
        if was_guessed {
            self.doubt_receipt(id);
        }
        self.rearm_turn(id);
    }

    pub fn hooked(&mut self, id: SeatId, hook: Hook) {
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.agent.is_some()) else { return };
        seat.conversation = hook.conversation.or(seat.conversation.take());
        seat.fill.window = hook.window.or(seat.fill.window);
        if let Some(agent) = &mut seat.agent {
            agent.model = agent.model.take().or(hook.model);
        }
        let evidence = &mut seat.evidence;
        let ended = (Some(false), None);
        match hook.event {
            HookEvent::Prompted { .. } => (evidence.in_turn, evidence.failure) = (Some(true), None),
            HookEvent::Asked { request } => evidence.request = Some(request),
            HookEvent::Stopped { reply } => {
                (evidence.in_turn, evidence.request) = ended;
                (evidence.failure, seat.reply, seat.unseen) = (None, Some(reply), true);
            }
            HookEvent::Failed { reason, rate_limited } => {
                (evidence.in_turn, evidence.request) = ended;
                evidence.failure = Some(Failure { reason, rate_limited });
            }
            HookEvent::Interrupted => ((evidence.in_turn, evidence.request), evidence.failure) = (ended, None),
            HookEvent::Progress => {}
        }
    }

    pub fn sighted(&mut self, id: SeatId, sight: Sight) {
        if self.seats.get(id).is_some_and(|seat| seat.evidence.sight != sight) {
            self.seats.edit(id).into_iter().for_each(|seat| seat.evidence.sight = sight.clone());
        }
    }
}
