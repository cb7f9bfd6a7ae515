//! Following each agent's transcript for its tokens. The reading happens off the main thread.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio::task::{spawn_blocking, spawn_local};

use super::{Engine, Pane, now};
use crate::agent::Transcript;
use crate::log;
use crate::model::{Context, Count, HookEvent, Result, SeatId, Time, TurnId, headline};
use crate::store::Spender;

const COUNT_EVERY: Duration = Duration::from_millis(500);
/// How long after the end of a turn its reply may take to reach the transcript, and how often to look for it.
const RECORDING_TIME: Duration = Duration::from_secs(1);
const LOOK_AGAIN: Duration = Duration::from_millis(25);
/// A transcript's times may be rounded.
const CLOCK_SLACK: Duration = Duration::from_secs(1);
const TURN_TEXT: usize = 80;

#[derive(Default)]
pub struct Counter {
    following: Mutex<Option<(PathBuf, Transcript)>>,
    last: Cell<Option<Instant>>,
    /// The reply with which the last turn ended, and when.
    told: RefCell<Option<(String, Instant)>>,
    /// The transcript's last reply in this turn.
    recorded: RefCell<Option<String>>,
    /// The turns that have begun since the last count, each with the start of its message.
    turns: RefCell<Vec<(Time, String)>>,
    /// The next count is the first of another conversation.
    has_moved: Cell<bool>,
}

impl Counter {
    pub fn hear(&self, event: &HookEvent) {
        match event {
            HookEvent::Prompted { text, .. } => {
                drop((self.told.take(), self.recorded.take()));
                // The first line may only name the sender.
                let start: Vec<_> = text.split_whitespace().take(TURN_TEXT).collect();
                self.turns.borrow_mut().push((now(), headline(&start.join(" "), TURN_TEXT)));
            }
            HookEvent::Stopped { reply } => drop(self.told.replace(Some((reply.clone(), Instant::now())))),
            _ => {}
        }
    }

    fn is_behind(&self) -> bool {
        let (told, recorded) = (self.told.borrow(), self.recorded.borrow());
        let is_recorded = |reply: &str| recorded.as_ref().is_some_and(|last| reply.trim().ends_with(last.trim()));
        told.as_ref().is_some_and(|(reply, at)| at.elapsed() < RECORDING_TIME && !is_recorded(reply))
    }
}

impl Engine {
    /// An agent writes its transcript around the time that it prints, and sometimes after its hook.
    pub(super) fn count_now_and_then(&self, seat: SeatId, pane: &Pane) {
        if pane.counter.last.get().is_none_or(|last| last.elapsed() > COUNT_EVERY) {
            pane.counter.last.set(Some(Instant::now()));
            self.count_soon(seat);
        }
    }

    pub(super) fn count_soon(&self, seat: SeatId) {
        if self.model().any_seat(seat).is_some_and(|seat| seat.conversation.is_some()) {
            spawn_local(self.count(seat));
        }
    }

    /// Brings the seat's tokens up to date, to the end of a turn that has just ended.
    pub fn count(&self, seat: SeatId) -> impl Future<Output = ()> + use<> {
        let (engine, pane, mut wanted) = (self.clone(), self.pane(seat), self.transcript_of(seat));
        async move {
            let Some(pane) = pane else { return };
            loop {
                match engine.follow(seat, &pane.counter, wanted.take()).await {
                    Ok(()) if pane.counter.is_behind() => tokio::time::sleep(LOOK_AGAIN).await,
                    Ok(()) => return,
                    Err(error) => return log!("{error}"),
                }
            }
        }
    }

    /// The turn that has just ended may have spent a budget, so it is counted before the next goes in.
    pub(super) async fn deliver_within_budget(self, seat: SeatId, turn: TurnId) {
        self.count(seat).await;
        if self.model().seats.get(seat).is_some_and(|seat| seat.meter.held) {
            return self.change(|model| model.not_delivered(seat, turn));
        }
        self.deliver(seat, turn);
    }

    fn transcript_of(&self, seat: SeatId) -> Option<(PathBuf, Transcript)> {
        let model = self.model();
        let seat = model.any_seat(seat)?;
        let path = &seat.conversation.as_ref()?.transcript;
        Some((path.clone(), self.settings().agents.get(&seat.agent.as_ref()?.name).ok()?.transcript(path)))
    }

    async fn follow(&self, seat: SeatId, counter: &Counter, wanted: Option<(PathBuf, Transcript)>) -> Result<()> {
        let mut following = counter.following.lock().await;
        let is_new = |(path, _): &(PathBuf, _)| following.as_ref().is_none_or(|(followed, _)| followed != path);
        let wanted = wanted.filter(is_new);
        // A conversation that was left is read to its end first.
        for (nth, (path, transcript)) in following.take().into_iter().chain(wanted).enumerate() {
            counter.has_moved.set(nth > 0);
            *following = Some((path, self.read_transcript(seat, counter, transcript).await?));
        }
        Ok(())
    }

    async fn read_transcript(&self, id: SeatId, counter: &Counter, mut transcript: Transcript) -> Result<Transcript> {
        let prices = self.settings().prices.clone();
        let reading = spawn_blocking(move || transcript.read(&prices).map(|news| (news, transcript)));
        let (mut news, transcript) = reading.await.cannot("read a transcript")?.cannot("read a transcript")?;
        counter.recorded.replace_with(|last| news.reply.take().or(last.take()));
        let known = self.model().any_seat(id).map(|seat| {
            (Spender { seat: id, name: seat.name.clone(), workspace: seat.workspace, task: seat.task }, seat.started)
        });
        let Some((spender, started)) = known else { return Ok(transcript) };
        // What a conversation spent before it came to this seat is not the seat's.
        news.requests.retain(|request| request.at.plus(CLOCK_SLACK) >= started);
        let (turns, has_spent) = (counter.turns.take(), !news.requests.is_empty());
        let mut spend = None;
        if has_spent || !turns.is_empty() {
            spend = Some(self.store.count(spender, turns, news.requests).await?).filter(|_| has_spent);
        }
        let starts_afresh = counter.has_moved.take();
        let count = Count { spend, fill: news.fill, model: news.model, warm_until: news.warm_until, starts_afresh };
        if has_spent {
            self.count_today().await?;
        }
        self.change(|model| {
            model.limited(id, news.limits);
            if has_spent && !news.sub_agents.is_empty() {
                model.counted_sub_agents(id, news.sub_agents);
            }
            if count != Count::default() {
                model.counted(id, count);
            }
        });
        Ok(transcript)
    }
}
