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

/// What the title or the screen says of an agent that does not report.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Display)]
pub enum Shown {
    #[strum(to_string = "working")]
    Working,
    #[strum(to_string = "at rest")]
    Resting,
}

/// A rate limit holds up a turn that has not ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Throttle {
    pub resets: Option<Time>,
}

/// Where a piece of evidence comes from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Process,
    Report,
    Hooks,
    Screen,
    Silence,
    Queue,
}

/// What the engine sees of a pane by itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sight {
    /// Its program is printing, or its shell runs a job.
    pub busy: bool,
    pub dialog: Option<String>,
    /// A person has typed something and not sent it, or a menu is over the prompt.
    pub draft: bool,
    pub shown: Option<Shown>,
    pub throttle: Option<Throttle>,
    /// It shows that a job of its own runs in the background.
    pub background: bool,
    /// It has long been at work with no sign of progress.
    pub is_stuck: bool,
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
    pub first_hook: Option<Time>,
    /// Whether the hooks have it in a turn. `None` before the first one.
    pub in_turn: Option<bool>,
    /// What a hook says that the open permission dialog is about.
    pub request: Option<String>,
    pub sight: Sight,
    /// Why the last turn failed.
    pub failure: Option<Failure>,
    resets: Option<Time>,
    /// Its hooks say that the last turn left a job running.
    pub left_job: bool,
    pub(super) sub_agents: Vec<SubAgent>,
    /// A message is on its way in, or being worked on.
    pub turn_under_way: bool,
    /// Why its host cannot be heard.
    pub outage: Option<String>,
}

impl Evidence {
    /// When the rate limit that it has met will be lifted, if the agent said.
    pub fn limit_resets(&self) -> Option<Time> {
        let ended_turn = self.failure.as_ref().is_some_and(|failure| failure.rate_limited);
        self.sight.throttle.and_then(|throttle| throttle.resets).or(self.resets.filter(|_| ended_turn))
    }

    pub(super) fn at_start() -> Self {
        Self { sight: Sight { busy: true, ..Sight::default() }, ..Self::default() }
    }
}

impl Seat {
    pub fn status(&self) -> Status {
        self.judged().0
    }

    /// Its status, and the evidence that decided it.
    pub fn judged(&self) -> (Status, Source) {
        let evidence = &self.evidence;
        match self.observed() {
            (Status::Working | Status::NeedsInput, _) if evidence.sight.throttle.is_some() => {
                (Status::RateLimited, Source::Screen)
            }
            (Status::Working, _) if evidence.sight.is_stuck => (Status::Stalled, Source::Silence),
            (Status::Idle, _) if evidence.turn_under_way => (Status::Working, Source::Queue),
            (Status::Idle, source) if evidence.failure.as_ref().is_some_and(|failure| failure.rate_limited) => {
                (Status::RateLimited, source)
            }
            observed => observed,
        }
    }

    /// What the program itself is doing, whatever we have sent it.
    pub fn activity(&self) -> Status {
        self.observed().0
    }

    fn observed(&self) -> (Status, Source) {
        let Evidence { report, in_turn, request, sight, .. } = &self.evidence;
        let asks = self.dialog().is_some();
        match (report, in_turn, sight.shown) {
            _ if self.exit.is_some() => (Status::Exited, Source::Process),
            _ if self.pid.is_none() => (Status::Starting, Source::Process),
            (Some(Report::Blocked(_)), ..) => (Status::NeedsInput, Source::Report),
            (None, ..) if request.is_some() => (Status::NeedsInput, Source::Hooks),
            _ if asks => (Status::NeedsInput, Source::Screen),
            // Claude Code reports work for as long as a job of its own runs.
            (_, Some(false), _) if self.evidence.left_job => (Status::Idle, Source::Hooks),
            (Some(Report::Working), ..) => (Status::Working, Source::Report),
            (_, Some(true), _) => (Status::Working, Source::Hooks),
            (Some(_), ..) => (Status::Idle, Source::Report),
            (.., Some(Shown::Working)) => (Status::Working, Source::Screen),
            (_, Some(false), _) => (Status::Idle, Source::Hooks),
            (.., Some(Shown::Resting)) => (Status::Idle, Source::Screen),
            _ if self.agent.as_ref().is_some_and(|agent| agent.reports) => (Status::Starting, Source::Process),
            _ => (if sight.busy { Status::Working } else { Status::Idle }, Source::Silence),
        }
    }

    /// What the open dialog asks.
    pub fn dialog(&self) -> Option<&str> {
        let evidence = &self.evidence;
        match (&evidence.report, &evidence.request) {
            _ if self.exit.is_some() => None,
            (Some(Report::Blocked(_)) | None, Some(request)) => Some(request),
            (Some(Report::Blocked(reason)), None) => evidence.sight.dialog.as_deref().or(Some(reason)),
            _ => evidence.sight.dialog.as_deref(),
        }
    }

    /// Why it cannot go on without someone.
    pub fn trouble(&self) -> Option<String> {
        match (&self.exit, self.dialog(), &self.evidence.failure) {
            (Some(exit), ..) => (!exit.is_success()).then(|| exit.to_string()),
            (_, Some(dialog), _) => Some(dialog.into()),
            _ if self.is_held_up() => Some("a budget is spent, so its next turn waits for the person".into()),
            (.., Some(failure)) if self.queue.is_empty() && self.activity() != Status::Working => {
                Some(failure.reason.clone())
            }
            _ => None,
        }
    }

    /// Its status comes from the program itself, and is no guess from its silence.
    pub fn speaks_for_itself(&self) -> bool {
        self.evidence.report.is_some() || self.evidence.in_turn.is_some() || self.evidence.sight.shown.is_some()
    }

    /// Whether its hooks tell of its replies. One that is known only by its screen has none.
    pub fn has_hooks(&self) -> bool {
        let is_only_seen = self.conversation.is_none() && self.evidence.sight.shown.is_some();
        self.agent.as_ref().is_some_and(|agent| agent.reports) && !is_only_seen
    }

    /// Its turn has ended, but a job that it started has not.
    pub fn has_background_job(&self) -> bool {
        self.status() == Status::Idle && (self.evidence.left_job || self.evidence.sight.background)
    }

    /// It has nothing in hand, and nothing waits for it.
    pub fn is_done(&self) -> bool {
        self.queue.is_empty() && matches!(self.activity(), Status::Idle | Status::Exited)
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
        self.heard(id, &hook.event);
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.agent.is_some()) else { return };
        seat.conversation = hook.conversation.or(seat.conversation.take());
        seat.evidence.left_job = hook.leaves_job.unwrap_or(seat.evidence.left_job);
        seat.fill.window = hook.window.or(seat.fill.window);
        if let Some(agent) = &mut seat.agent {
            agent.model = agent.model.take().or(hook.model);
        }
        let evidence = &mut seat.evidence;
        evidence.first_hook.get_or_insert(self.now);
        let ended = (Some(false), None);
        match hook.event {
            HookEvent::Prompted { .. } => (evidence.in_turn, evidence.failure) = (Some(true), None),
            HookEvent::Asked { request } => evidence.request = Some(request),
            HookEvent::Answered => evidence.request = None,
            HookEvent::Stopped { reply } => {
                (evidence.in_turn, evidence.request) = ended;
                (evidence.failure, seat.reply, seat.unseen) = (None, Some(reply), true);
            }
            HookEvent::Failed { reason, rate_limited, resets } => {
                evidence.resets = resets;
                (evidence.in_turn, evidence.request) = ended;
                evidence.failure = Some(Failure { reason, rate_limited });
            }
            HookEvent::Interrupted => ((evidence.in_turn, evidence.request), evidence.failure) = (ended, None),
            HookEvent::SubAgentStarted { id, name } => seat.sub_agent_started(&id, &name),
            HookEvent::SubAgentStopped { id } => seat.sub_agent_stopped(&id),
            HookEvent::Progress => {}
        }
    }

    pub fn sighted(&mut self, id: SeatId, sight: Sight) {
        let Some(seat) = self.seats.edit(id) else { return };
        let evidence = &mut seat.evidence;
        let before = std::mem::replace(&mut evidence.sight, sight);
        // Gemini has no hook for an answered dialog, nor for a turn that Esc ends.
        if evidence.report.is_none() && before.dialog.is_some() && evidence.sight.dialog.is_none() {
            evidence.request = None;
        }
        match (before.shown, evidence.sight.shown) {
            (Some(Shown::Working), Some(Shown::Resting)) if evidence.in_turn != Some(false) => {
                (evidence.in_turn, evidence.request, seat.unseen) = (None, None, true);
            }
            (Some(Shown::Resting), Some(Shown::Working)) if evidence.in_turn.is_none() => evidence.failure = None,
            _ => {}
        }
    }
}
