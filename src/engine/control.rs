//! Steering an agent from outside its pane: stopping its turn, answering its dialog, parking it and archiving its work.

use std::rc::Rc;
use std::time::{Duration, Instant};

use terminput::{Event, KeyCode, KeyEvent};
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::{sleep, timeout};

use super::deliver::READING_TIME;
use super::{Engine, Pane};
use crate::agent::Agent;
use crate::model::*;
use crate::system;
use crate::term::key_named;

/// Two Escapes in one read are taken for one sequence.
const BETWEEN_KEYS: Duration = Duration::from_millis(100);
/// How long an agent may take to show that it has had a key.
pub const REACTION_TIME: Duration = Duration::from_secs(5);
/// A key this recent may have answered the dialog that is still on screen.
const KEY_IN_FLIGHT: Duration = Duration::from_secs(1);
/// Claude Code can miss a key in a dialog that has just opened, and forgets a prompt that is stopped as it goes in.
const SETTLING: Duration = Duration::from_millis(600);
const GLIMPSES: u8 = 4;
/// How long a prompt that the person's own Esc put back is theirs to edit, while a message waits.
pub(super) const TIME_TO_EDIT: Duration = Duration::from_secs(10);

/// A key by tmux's name for it. Any other word is typed.
pub fn keys_of(word: &str) -> Vec<Event> {
    key_named(word).map_or_else(|| keys_typing(word), |key| vec![Event::Key(key)])
}

pub fn keys_typing(text: &str) -> Vec<Event> {
    text.chars().map(|c| Event::Key(KeyEvent::new(KeyCode::Char(c)).normalize_case())).collect()
}

impl Engine {
    pub fn agent_of(&self, seat: &Seat) -> Option<Agent> {
        self.settings().agents.get(&seat.agent.as_ref()?.name).ok().cloned()
    }

    /// Brings the model up to date with all that the seat has printed.
    pub fn look_now(&self, id: SeatId) -> Option<Rc<Pane>> {
        let pane = self.pane(id)?;
        self.catch_up(id);
        self.look_at(id, &pane);
        Some(pane)
    }

    pub(super) fn look_for_permission(&self, id: SeatId, pane: &Pane) {
        let model = self.model();
        let Some(seat) = model.seats.get(id).filter(|seat| seat.dialog().is_some()) else { return };
        let is_still = pane.deliveries.touched.get().is_none_or(|key| key.elapsed() > KEY_IN_FLIGHT);
        let agent = self.agent_of(seat).filter(|_| is_still);
        let shown = agent.and_then(|agent| agent.controls.permission(&pane.terminal().screen_text()));
        if seat.post.dialog.as_ref().is_none_or(|known| known.shown != shown) {
            pane.deliveries.asked.set(Some(Instant::now()));
        }
        drop(model);
        self.change(|model| model.permission_shown(id, shown));
    }

    pub(super) async fn answer_dialog(self, id: SeatId, dialog: u32, allows: bool) {
        let asked = self.pane(id).and_then(|pane| pane.deliveries.asked.get());
        sleep(asked.map_or(Duration::ZERO, |asked| SETTLING.saturating_sub(asked.elapsed()))).await;
        let Some(pane) = self.look_now(id) else { return };
        let Some(agent) = self.model().dialog_seat(dialog).and_then(|seat| self.agent_of(seat)) else { return };
        if agent.controls.permission(&pane.terminal().screen_text()).is_none() {
            return self.change(|model| model.distrust_dialog(id));
        }
        if !allows {
            self.expect_put_back(id, &pane, Duration::ZERO);
        }
        self.press_for(id, &pane, if allows { &agent.controls.allow } else { &agent.controls.deny }).await;
    }

    async fn press_for(&self, id: SeatId, pane: &Pane, words: &[String]) {
        for (at, word) in words.iter().enumerate() {
            if at > 0 {
                sleep(BETWEEN_KEYS).await;
            }
            let bytes: Vec<u8> = keys_of(word).iter().flat_map(|key| pane.terminal().encode(key)).collect();
            pane.write(&bytes);
            self.pulse.stir(id);
        }
    }

    /// Says whether there was a turn to stop. At rest the same keys would open a menu, or quit.
    pub async fn interrupt(&self, id: SeatId) -> bool {
        // A key that overtakes the receipt would leave it unknown whether the message arrived.
        let is_in = |model: &Model| (!model.first_turn(id).is_some_and(Turn::awaits_receipt)).then_some(());
        _ = timeout(REACTION_TIME, self.until(is_in)).await;
        let Some(pane) = self.pane(id) else { return false };
        if pane.deliveries.typed.get().is_some_and(|typed| typed.elapsed() < READING_TIME + SETTLING) {
            self.hold_messages(id, &pane);
            sleep(SETTLING).await;
        }
        self.look_now(id);
        let running = |model: &Model| {
            let seat = model.seats.get(id).filter(|seat| seat.is_mid_turn())?;
            Some(seat.queue.front().copied().filter(|_| seat.evidence.turn_under_way))
        };
        let Some(turn) = running(&self.model()) else { return false };
        let keys = self.agent_of(&self.model().seats[id]).map(|agent| agent.controls.interrupt);
        self.expect_put_back(id, &pane, Duration::ZERO);
        pane.deliveries.touched.set(Some(Instant::now()));
        self.change(|model| model.interrupted(id));
        self.press_for(id, &pane, &keys.filter(|keys| !keys.is_empty()).unwrap_or_else(|| vec!["C-c".into()])).await;
        _ = timeout(REACTION_TIME, self.until(|model| (running(model) != Some(turn)).then_some(()))).await;
        true
    }

    /// For a moment, as after a person's key.
    pub(super) fn hold_messages(&self, id: SeatId, pane: &Pane) {
        pane.last_key.set(Some(Instant::now()));
        self.pulse.stir(id);
    }

    /// Stopped before its first output, or at a dialog, an agent may put the prompt back in its input box.
    pub(super) fn expect_put_back(&self, id: SeatId, pane: &Rc<Pane>, grace: Duration) {
        self.hold_messages(id, pane);
        let agent = self.model().seats.get(id).filter(|seat| seat.is_mid_turn()).and_then(|seat| self.agent_of(seat));
        let agent = agent.filter(|agent| !agent.controls.clear.is_empty() && !pane.draft.is_written_in.get());
        pane.draft.cut.set(agent.as_ref().map(|_| Instant::now()));
        agent.map(|agent| spawn_local(self.clone().clear_put_back(id, pane.clone(), agent, grace)));
    }

    /// Once a message waits for it, and unless the person has made it their draft by pressing a key.
    async fn clear_put_back(self, id: SeatId, pane: Rc<Pane>, agent: Agent, grace: Duration) {
        let cut = pane.draft.cut.get();
        let is_over = |model: &Model| pane.draft.cut.get() != cut || model.seats.get(id).is_none();
        let is_held_up = |model: &Model| {
            let seat = &model.seats[id];
            seat.status() == Status::Idle && seat.waiting_messages() > 0 && seat.evidence.sight.draft
        };
        sleep(grace).await;
        // On an empty box the same keys quit Codex, so one glimpse is not enough.
        let mut glimpses = 0;
        while glimpses < GLIMPSES {
            self.until(|model| (is_over(model) || is_held_up(model)).then_some(())).await;
            sleep(BETWEEN_KEYS).await;
            self.look_now(id);
            if is_over(&self.model()) {
                return;
            }
            glimpses = if is_held_up(&self.model()) && !pane.shows_empty_prompt(&agent) { glimpses + 1 } else { 0 };
        }
        pane.draft.cut.set(None);
        self.hold_messages(id, &pane);
        self.press_for(id, &pane, &agent.controls.clear).await;
    }

    pub(super) async fn park(self, id: SeatId, pid: Option<u32>) {
        self.count(id).await;
        self.end_far_run(id, self.pane(id).as_deref(), pid).await;
        let marks = self.marks(id).map(|(name, value)| format!("{name}={value}"));
        _ = spawn_blocking(move || system::end_processes(pid, &marks)).await;
        self.catch_up(id);
        // The keeper's word of this exit is then about no seat, though the seat may be running again by then.
        self.pane(id).and_then(|pane| pane.process.take());
        self.change(|model| model.parked(id));
    }

    /// Runs the agent's own command for it, as the seat would.
    pub async fn archive(&self, seat: &Seat, argv: &[String]) -> Result<()> {
        let mut command = tokio::process::Command::new(&argv[0]);
        command.args(&argv[1..]).env_clear().envs(self.seat_environment(seat)).stdin(std::process::Stdio::null());
        let output = command.kill_on_drop(true).output().await.cannot(format!("run {}", argv[0]))?;
        if output.status.success() {
            return Ok(());
        }
        Err(headline(&String::from_utf8_lossy(&output.stderr), 300)).cannot("archive the conversation")
    }
}
