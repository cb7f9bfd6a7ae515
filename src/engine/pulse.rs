//! Turning what panes and agents show into evidence for the model. The pulse beats only while some pane stirs.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::time::Duration;

use tokio::sync::Notify;

use super::{Engine, Pane, hire};
use crate::model::*;
use crate::term;

const BEAT: Duration = Duration::from_millis(100);
/// How long a program must be silent to count as idle. A shell also shows it by taking the terminal back.
const QUIET: Duration = Duration::from_millis(1500);
const SHELL_QUIET: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Pulse {
    stirring: RefCell<BTreeSet<SeatId>>,
    stirred: Notify,
}

impl Pulse {
    pub fn stir(&self, seat: SeatId) {
        let mut stirring = self.stirring.borrow_mut();
        if stirring.insert(seat) && stirring.len() == 1 {
            self.stirred.notify_one();
        }
    }
}

impl Engine {
    pub(super) async fn beat(self) {
        loop {
            while self.pulse.stirring.borrow().is_empty() {
                self.pulse.stirred.notified().await;
            }
            tokio::time::sleep(BEAT).await;
            for seat in self.pulse.stirring.take() {
                let Some(pane) = self.pane(seat) else { continue };
                // Decided first, so that a pane's last look is one taken after it fell quiet.
                if pane.last_output.get().elapsed() < QUIET || pane.had_key_within(QUIET) {
                    self.pulse.stir(seat);
                }
                self.look_at(seat, &pane);
                self.count_now_and_then(seat, &pane);
            }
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
        let changed = self
            .model()
            .seats
            .get(id)
            .and_then(|seat| Some(self.sight(seat, pane)).filter(|now| *now != seat.evidence.sight));
        if let Some(sight) = changed {
            self.change(|model| model.sighted(id, sight));
        }
    }

    fn sight(&self, seat: &Seat, pane: &Pane) -> Sight {
        let silence = pane.last_output.get().elapsed();
        let busy = match seat.is_plain_shell() {
            true => pane.has_job() || seat.evidence.sight.busy && silence < SHELL_QUIET,
            false => silence < QUIET && !seat.speaks_for_itself(),
        };
        let settings = self.settings();
        let agent = seat.agent.as_ref().and_then(|hired| settings.agents.get(&hired.name).ok());
        let is_empty = agent.is_some_and(|agent| pane.shows_empty_prompt(agent));
        let may_ask = !is_empty && seat.evidence.report != Some(Report::Working);
        let dialog = agent.filter(|_| may_ask).and_then(|agent| agent.dialog(&pane.terminal().screen_text()));
        Sight { busy, dialog, draft: pane.has_draft(seat, is_empty) }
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
        self.catch_up(id);
        let is_prompted = matches!(hook.event, HookEvent::Prompted { .. });
        if let Some(pane) = self.pane(id) {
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
