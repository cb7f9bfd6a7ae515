//! One look at a pane: what its title, its screen and its silence say.

use std::cell::{Cell, LazyCell};
use std::time::{Duration, Instant};

use super::{Engine, Pane, now};
use crate::agent::Agent;
use crate::model::*;

/// How long a program must be silent to count as idle. A shell also shows it by taking the terminal back.
pub const QUIET: Duration = Duration::from_millis(1500);
const SHELL_QUIET: Duration = Duration::from_millis(150);
/// Between two steps of a turn, a screen may look at rest for a moment.
const SETTLING_TIME: Duration = Duration::from_millis(700);

/// What is remembered from one look to the next.
#[derive(Default)]
pub struct Lookout {
    /// The agent's last hook or report.
    progress: Cell<Option<Instant>>,
    resting_since: Cell<Option<Instant>>,
}

impl Lookout {
    pub fn progressed(&self) {
        self.progress.set(Some(Instant::now()));
    }

    pub fn progressed_within(&self, span: Duration) -> bool {
        self.progress.get().is_some_and(|progress| progress.elapsed() < span)
    }

    /// What the screen shows, but work that no hook has ended goes on until the rest has lasted.
    fn settled(&self, seen: Option<Shown>, evidence: &Evidence) -> Option<Shown> {
        let since = (seen == Some(Shown::Resting)).then(|| self.resting_since.get().unwrap_or_else(Instant::now));
        self.resting_since.set(since);
        let is_open = evidence.sight.shown == Some(Shown::Working) && evidence.in_turn != Some(false);
        let is_early = is_open && since.is_some_and(|since| since.elapsed() < SETTLING_TIME);
        seen.filter(|_| !is_early).or(evidence.sight.shown.filter(|_| evidence.in_turn != Some(false)))
    }
}

impl Engine {
    pub(super) fn sight(&self, seat: &Seat, pane: &Pane) -> Sight {
        let (evidence, silence) = (&seat.evidence, pane.last_output.get().elapsed());
        let busy = match seat.is_plain_shell() && seat.ties.far.is_none() {
            true => pane.has_job() || evidence.sight.busy && silence < SHELL_QUIET,
            false => (silence < QUIET || evidence.outage.is_some()) && !seat.speaks_for_itself(),
        };
        let settings = self.settings();
        let agent = seat.agent.as_ref().and_then(|hired| settings.agents.get(&hired.name).ok());
        let signs = agent.map(|agent| &agent.signs).filter(|_| evidence.report != Some(Report::Working));
        let view = LazyCell::new(|| format!("{}\n{}", pane.terminal().title(), pane.terminal().screen_text()));
        let is_empty = agent.is_some_and(|agent| pane.shows_empty_prompt(agent))
            || signs.is_some_and(|signs| signs.placeholder(&view));
        let dialog = signs.filter(|_| !is_empty).and_then(|signs| signs.dialog(&view));
        let is_loading = !seat.speaks_for_itself() && agent.is_some_and(|agent| is_loading(seat, agent, &view));
        // A dialog hides the signs of work.
        let seen = signs.filter(|_| dialog.is_none() && !is_loading).and_then(|signs| signs.shown(&view));
        let shown = pane.lookout.settled(seen, evidence);
        let is_in_turn = dialog.is_some() || seen == Some(Shown::Working) || evidence.in_turn == Some(true);
        Sight {
            busy,
            dialog,
            draft: pane.has_draft(seat, is_empty),
            shown,
            throttle: signs.filter(|_| is_in_turn).and_then(|signs| signs.throttle(&view)),
            background: signs.is_some_and(|signs| signs.background(&view)),
            is_stuck: self.stall_due(seat, pane).is_some_and(|due| due <= Instant::now()),
        }
    }

    /// When an agent at work will count as stalled. Where hooks tell of each step, a spinner is no sign of progress.
    pub(super) fn stall_due(&self, seat: &Seat, pane: &Pane) -> Option<Instant> {
        let hired = seat.agent.as_ref().filter(|_| seat.activity() == Status::Working)?;
        let (heard, printed) = (pane.lookout.progress.get(), pane.last_output.get());
        let last = heard.filter(|_| seat.conversation.is_some()).unwrap_or(printed);
        let last = pane.last_key.get().map_or(last, |key| key.max(last));
        Some(last + self.settings().agents.get(&hired.name).ok()?.stall_after())
    }
}

/// Its prompt may be on screen, but would not yet treat a message right.
fn is_loading(seat: &Seat, agent: &Agent, view: &str) -> bool {
    let has_begun = seat.evidence.first_hook.is_some_and(|hook| now().since(hook) >= SETTLING_TIME);
    let is_resuming = agent.signs.resuming(view).is_some_and(|is_shown| is_shown || !has_begun);
    seat.conversation.is_some() && is_resuming || agent.awaits_channel() && !seat.post.has_channel
}
