//! Keeping each feed in step with its tracker: a round reads the tickets, and then makes the writes that they are owed.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::sync::Mutex;

use super::sync_loop::Bell;
use super::{Engine, now};

use crate::model::*;
use crate::tracker::{self, Account, Opening, Page, Tracker};

/// A verb that needs the tickets waits out a rate limit of up to this long, and this many failures in a row.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
const MOST_FAILURES: u32 = 3;

/// What is kept in memory of one source.
#[derive(Default)]
pub struct Line {
    /// Held for a round, so that no read overtakes a write.
    turn: Mutex<()>,
    tracker: RefCell<Option<(Account, Rc<dyn Tracker>)>>,
    quiet_until: Cell<Time>,
    failures: Cell<u32>,
    pub(super) last_read: Cell<Option<Time>>,
    pub(super) bell: Bell,
    pub(super) followed: Cell<Option<FeedId>>,
}

impl Line {
    /// How long to stay away after a round that failed.
    pub(super) fn back_off(&self, poll: Duration) -> Duration {
        let doubled = Duration::from_millis(500) * 2_u32.pow(self.failures.get().min(16));
        if self.failures.get() == 0 { poll } else { doubled.min(poll) }
    }

    /// What is left of a rate limit.
    pub(super) fn quiet(&self) -> Duration {
        self.quiet_until.get().since(now())
    }
}

impl Engine {
    pub(super) fn line(&self, feed: &Feed) -> Rc<Line> {
        self.lines.borrow_mut().entry((feed.workspace, feed.repo.clone(), feed.source.clone())).or_default().clone()
    }

    pub fn last_read(&self, feed: &Feed) -> Option<Time> {
        self.line(feed).last_read.get()
    }

    /// One round, unless the tracker has asked to be left alone. What goes wrong becomes the feed's trouble.
    pub async fn sync(&self, feed: &Feed, reads: bool) {
        let line = self.line(feed);
        let _turn = line.turn.lock().await;
        if line.quiet().is_zero() {
            let round = async {
                let tracker = self.tracker(feed, &line).await?;
                let read = if reads { self.take_in(feed, &line, &*tracker).await } else { Ok(None) };
                let (unread, unwritten) = (read?, self.send_out(feed, &*tracker).await?);
                unwritten.or(unread).map_or(Ok(()), |refusal| Err(refusal.into()))
            };
            self.note(feed, &line, round.await.as_ref().err());
        }
    }

    /// The feed's open tickets as they are now.
    pub async fn tickets(&self, feed: &Feed) -> Result<Vec<Ticket>> {
        let line = self.line(feed);
        let _turn = line.turn.lock().await;
        let mut failures = 0;
        loop {
            let wait = line.quiet();
            if wait > LONGEST_WAIT {
                let error = ErrorKind::Failed.because(format!("the rate limit of {} is reached", feed.source));
                return Err(error.hint(format!("try again in {} minutes", wait.as_secs().div_ceil(60))));
            }
            tokio::time::sleep(wait.max(Duration::from_secs(failures.into()))).await;
            let listed = async { self.list(&line, &*self.tracker(feed, &line).await?).await }.await;
            self.note(feed, &line, listed.as_ref().err());
            match listed {
                Err(Setback::Passing { pause, .. }) if !pause.is_zero() => {}
                Err(Setback::Passing { .. }) if failures + 1 < MOST_FAILURES => failures += 1,
                Err(setback) => return Err(self.masked(setback.into())),
                Ok(tickets) => return Ok(tickets),
            }
        }
    }

    async fn tracker(&self, feed: &Feed, line: &Line) -> Attempt<Rc<dyn Tracker>> {
        let account = self.settings().config.trackers.account(&feed.source.service);
        if let Some((_, tracker)) = line.tracker.borrow().as_ref().filter(|(then, _)| *then == account) {
            return Ok(tracker.clone());
        }
        let token = if let Some(token) = &account.token { Some(self.read_token(token).await?) } else { None };
        let (source, repo, env) = (feed.source.clone(), feed.repo.clone(), self.environment(feed.workspace));
        let tracker = tracker::open(Opening { source, account: account.clone(), token, repo, env }).await?;
        line.tracker.replace(Some((account, tracker.clone())));
        Ok(tracker)
    }

    async fn list(&self, line: &Line, tracker: &dyn Tracker) -> Attempt<Vec<Ticket>> {
        let listed = tracker.list().await;
        if let Err(Setback::Lasting(_)) = listed {
            // The next try reads the token and the environment anew.
            line.tracker.take();
        }
        listed
    }

    /// Returns the first refusal about a single ticket, which holds up no other.
    async fn take_in(&self, feed: &Feed, line: &Line, tracker: &dyn Tracker) -> Attempt<Option<Error>> {
        let (tickets, mut refusals) = (self.list(line, tracker).await?, Vec::new());
        line.last_read.set(Some(now()));
        let listed: HashSet<_> = tickets.iter().map(|ticket| ticket.key.clone()).collect();
        for task in self.change(|model| model.tickets_read(feed.id, tickets)) {
            let looked = self.look(tracker, task, |key| listed.contains(key)).await;
            refusals.extend(self.refusal(task, looked.map(drop))?);
        }
        Ok(refusals.into_iter().next())
    }

    async fn look(
        &self,
        tracker: &dyn Tracker,
        task: TaskId,
        is_listed: impl Fn(&str) -> bool,
    ) -> Attempt<Option<Page>> {
        let Some(key) = self.model().links.get(task).map(|link| link.seen.key.clone()) else { return Ok(None) };
        let page = tracker.look(&key).await?;
        self.change(|model| model.ticket_seen(task, page.as_ref().map(Page::marks), is_listed(&key)));
        Ok(page)
    }

    async fn send_out(&self, feed: &Feed, tracker: &dyn Tracker) -> Attempt<Option<Error>> {
        if self.model().links_of(feed.id).any(|link| self.model().comment_due(link).is_some()) {
            let mask = self.mask();
            self.change(|model| model.draft_comments(feed.id, |text| mask.hide(text).into()));
        }
        let (mut refusals, writes) = (Vec::new(), |task| {
            let model = self.model();
            model.links.get(task).map(|link| model.writes(link)).unwrap_or_default()
        });
        let tasks: Vec<_> = self.model().links_of(feed.id).map(|link| link.task).collect();
        for (task, write) in tasks.into_iter().flat_map(|task| writes(task).into_iter().map(move |write| (task, write)))
        {
            let sent = async {
                // What the look finds may overrule the write.
                let page = self.look(tracker, task, |_| true).await?.filter(|_| writes(task).contains(&write));
                let Some(page) = page else { return Ok(()) };
                self.change(|model| model.writing(task, &write));
                self.saved().await;
                let status = tracker::write(tracker, &page, &write).await?;
                self.change(|model| model.written(task, &write, status));
                Ok(())
            };
            refusals.extend(self.refusal(task, sent.await)?);
        }
        Ok(refusals.into_iter().next())
    }

    fn refusal(&self, task: TaskId, attempt: Attempt<()>) -> Attempt<Option<Error>> {
        match attempt {
            Err(Setback::Lasting(error)) if error.kind != ErrorKind::NeedsSomeone => {
                Ok(Some(Error { message: format!("{}: {error}", self.model().tasks[task].name), ..error }))
            }
            attempt => attempt.map(|()| None),
        }
    }

    /// A service may repeat what it was sent.
    fn masked(&self, error: Error) -> Error {
        Error { message: self.mask().hide(&error.message).into(), ..error }
    }

    fn note(&self, feed: &Feed, line: &Line, setback: Option<&Setback>) {
        line.failures.update(|count| if matches!(setback, Some(Setback::Passing { .. })) { count + 1 } else { 0 });
        let trouble = setback.map(|setback| match setback {
            Setback::Lasting(error) => Outage { why: self.masked(error.clone()).in_a_line(), is_news: true },
            Setback::Passing { why, pause } => {
                line.quiet_until.set(now().plus(*pause));
                let is_news = line.failures.get() >= MOST_FAILURES || *pause > LONGEST_WAIT;
                Outage { why: format!("{}; it is waited out", self.mask().hide(why)), is_news }
            }
        });
        self.change(|model| model.set_feed_trouble(feed.id, trouble));
    }
}
