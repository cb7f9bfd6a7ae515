//! Following each agent's transcript for its tokens. The reading happens off the main thread.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;
use tokio::task::{spawn_blocking, spawn_local};

use super::{Engine, Pane};
use crate::agent::Transcript;
use crate::log;
use crate::model::{Context, Result, SeatId};

const COUNT_EVERY: Duration = Duration::from_millis(500);
/// A transcript's times may be rounded.
const CLOCK_SLACK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Counter {
    following: Mutex<Option<(PathBuf, Transcript)>>,
    last: Cell<Option<Instant>>,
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

    /// Brings the seat's tokens up to date.
    pub fn count(&self, seat: SeatId) -> impl Future<Output = ()> + use<> {
        let (engine, pane, wanted) = (self.clone(), self.pane(seat), self.transcript_of(seat));
        async move {
            if let Some(pane) = pane {
                engine.follow(seat, pane, wanted).await.unwrap_or_else(|error| log!("{error}"));
            }
        }
    }

    fn transcript_of(&self, seat: SeatId) -> Option<(PathBuf, Transcript)> {
        let model = self.model();
        let seat = model.any_seat(seat)?;
        let path = &seat.conversation.as_ref()?.transcript;
        Some((path.clone(), self.settings().agents.get(&seat.agent.as_ref()?.name).ok()?.transcript(path)))
    }

    async fn follow(&self, seat: SeatId, pane: Rc<Pane>, wanted: Option<(PathBuf, Transcript)>) -> Result<()> {
        let mut following = pane.counter.following.lock().await;
        let is_new = |(path, _): &(PathBuf, _)| following.as_ref().is_none_or(|(followed, _)| followed != path);
        let wanted = wanted.filter(is_new);
        // A conversation that was left is read to its end first.
        for (path, transcript) in following.take().into_iter().chain(wanted) {
            *following = Some((path, self.read_transcript(seat, transcript).await?));
        }
        Ok(())
    }

    async fn read_transcript(&self, seat: SeatId, mut transcript: Transcript) -> Result<Transcript> {
        let prices = self.settings().prices.clone();
        let reading = spawn_blocking(move || transcript.read(&prices).map(|news| (news, transcript)));
        let (mut news, transcript) = reading.await.cannot("read a transcript")?.cannot("read a transcript")?;
        let Some(started) = self.model().any_seat(seat).map(|seat| seat.started) else { return Ok(transcript) };
        // What a conversation spent before it came to this seat is not the seat's.
        news.requests.retain(|request| request.at.plus(CLOCK_SLACK) >= started);
        let spend = if news.requests.is_empty() { None } else { Some(self.store.count(seat, news.requests).await?) };
        if spend.is_some() || news.fill != Default::default() {
            self.change(|model| model.counted(seat, spend, news.fill, news.model));
        }
        Ok(transcript)
    }
}
