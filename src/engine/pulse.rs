//! Turning what panes and agents show into evidence for the model. The pulse beats only while some pane stirs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::sight::QUIET;
use super::{Engine, Pane, hire};
use crate::model::*;
use crate::term;

const BEAT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Pulse {
    stirring: RefCell<BTreeSet<SeatId>>,
    stirred: Notify,
    /// When each agent that works in silence would count as stalled.
    stalls: RefCell<BTreeMap<SeatId, Instant>>,
}

impl Pulse {
    pub fn stir(&self, seat: SeatId) {
        let mut stirring = self.stirring.borrow_mut();
        if stirring.insert(seat) && stirring.len() == 1 {
            self.stirred.notify_one();
        }
    }

    /// Returns once some pane stirs, or an agent has been silent for too long.
    async fn stirs(&self) {
        while self.stirring.borrow().is_empty() {
            let first = self.stalls.borrow().iter().map(|(&seat, &due)| (due, seat)).min();
            match first {
                None => self.stirred.notified().await,
                Some((due, seat)) => {
                    if tokio::time::timeout_at(due.into(), self.stirred.notified()).await.is_err() {
                        self.stir(seat);
                    }
                }
            }
        }
    }
}

impl Engine {
    pub(super) async fn beat(self) {
        loop {
            self.pulse.stirs().await;
            tokio::time::sleep(BEAT).await;
            let (mut seats, now) = (self.pulse.stirring.take(), Instant::now());
            seats.extend(self.pulse.stalls.borrow().iter().filter(|(_, due)| **due <= now).map(|(seat, _)| seat));
            for seat in seats {
                self.pulse.stalls.borrow_mut().remove(&seat);
                let Some(pane) = self.pane(seat) else { continue };
                // Decided first, so that a pane's last look is one taken after it fell quiet.
                let is_recent = pane.last_output.get().elapsed() < QUIET;
                if is_recent || pane.had_key_within(QUIET) || pane.lookout.progressed_within(QUIET) {
                    self.pulse.stir(seat);
                }
                self.look_at(seat, &pane);
                self.count_now_and_then(seat, &pane);
                let due = self.model().seats.get(seat).and_then(|seat| self.stall_due(seat, &pane));
                self.pulse.stalls.borrow_mut().extend(due.filter(|due| *due > Instant::now()).map(|due| (seat, due)));
            }
        }
    }

    pub(super) fn look_at_title(&self, id: SeatId, pane: &Pane) {
        if self.model().seats.get(id).is_some_and(|seat| seat.evidence.sight.shown.is_some()) {
            self.look_at(id, pane);
        }
    }

    pub(super) fn look_at(&self, id: SeatId, pane: &Pane) {
        let is_back_at_shell =
            |seat: &Seat| seat.has_typed_agent() && seat.program == Program::Shell && !pane.has_job();
        if self.model().seats.get(id).is_some_and(is_back_at_shell) {
            self.count_soon(id);
            pane.draft.forget();
            self.change(|model| model.agent_left(id));
        }
        let Some(sight) = self.model().seats.get(id).map(|seat| self.sight(seat, pane)) else { return };
        if self.model().seats[id].evidence.sight != sight {
            self.change(|model| model.sighted(id, sight));
        }
        self.look_for_permission(id, pane);
    }

    /// OSC 7501.
    pub(super) fn take_report(&self, id: SeatId, report: term::Report) {
        // Any other id is a sub-agent's, whose state is not the pane's.
        if report.id.as_ref().is_some_and(|id| !id.starts_with("startup/")) {
            return;
        }
        let detail = |otherwise: &str| headline(report.message.as_deref().unwrap_or(otherwise), 300);
        let state = match (report.state.as_str(), report.kind.as_deref()) {
            ("idle" | "done", _) => Report::AtRest,
            ("working", _) => Report::Working,
            ("blocked", Some("permission")) => Report::Blocked(detail("asks for permission")),
            ("blocked", Some("question")) => Report::Blocked(detail("asks a question")),
            ("blocked", _) => Report::Blocked(detail("shows a dialog")),
            ("error", _) => Report::Failed(detail("its turn failed")),
            ("clear", _) if report.id.is_none() => {
                self.pane(id).into_iter().for_each(|pane| pane.draft.forget());
                return self.change(|model| model.agent_left(id));
            }
            _ => return,
        };
        self.pane(id).into_iter().for_each(|pane| pane.lookout.progressed());
        let known = report.app.and_then(|app| self.settings().agents.by_app(&app).map(hire));
        self.change(|model| {
            known.into_iter().for_each(|agent| model.agent_arrived(id, agent));
            if model
                .seats
                .get(id)
                .is_some_and(|seat| !seat.is_plain_shell() && seat.evidence.report.as_ref() != Some(&state))
            {
                model.reported(id, state);
            }
        });
    }

    pub fn take_hook(&self, id: SeatId, agent: &str, payload: &serde_json::Value) -> Result<()> {
        let settings = self.settings();
        let agent = settings.agents.get(agent)?;
        let Some(hook) = agent.hook(payload) else { return Ok(()) };
        // Another agent that it runs as a command does not speak for the seat.
        if self.model().seats.get(id).and_then(|seat| seat.agent.as_ref()).is_some_and(|own| own.name != agent.name) {
            return Ok(());
        }
        self.catch_up(id);
        self.pulse.stir(id);
        let is_prompted = matches!(hook.event, HookEvent::Prompted { .. });
        if let Some(pane) = self.pane(id) {
            pane.lookout.progressed();
            pane.counter.hear(&hook.event);
            if is_prompted {
                pane.draft.taken();
            }
        }
        self.change(|model| {
            // It was suspended, and is back.
            if is_prompted {
                model.agent_arrived(id, hire(agent));
            }
            model.hooked(id, hook);
        });
        self.count_soon(id);
        Ok(())
    }
}
