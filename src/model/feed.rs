//! Feeds: the sources that are followed, and the links between their tickets and our tasks.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::*;

/// A project's own source puts its tickets on the board. Any other is followed only while a wave works on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Feed {
    pub id: FeedId,
    pub workspace: WorkspaceId,
    pub repo: PathBuf,
    pub source: TicketSource,
    pub trouble: Option<Outage>,
}

/// Why a feed's last round did not go through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outage {
    pub why: String,
    /// One failed request is no news for the person.
    pub is_news: bool,
}

/// What is known of a task's ticket. The writes that it is owed follow from this and the task, so none can be lost.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Link {
    pub task: TaskId,
    pub feed: FeedId,
    /// A ticket that differs from this has been edited by someone else.
    pub seen: Ticket,
    /// It was deleted, or it has left the source while no lane worked on it.
    pub is_gone: bool,
    /// The task's status, when it was last written or overruled.
    pub told: Option<Column>,
    /// Saved before the request, whose answer may be lost.
    pub sending: Option<Column>,
    /// The only ticks that we may take away.
    pub our_ticks: Vec<String>,
    /// Drafted, and not known to have arrived.
    pub comment: Option<Bulletin>,
    /// The last move of the task that a comment has covered.
    pub reported: Time,
    pub next_comment: Time,
}

impl Project {
    pub fn source(&self) -> TicketSource {
        self.trusted.as_ref().and_then(|rules| rules.tracker.clone()).unwrap_or_default()
    }
}

impl Model {
    fn feed_of(&self, workspace: WorkspaceId, repo: &Path, source: &TicketSource) -> Option<FeedId> {
        let is_same = |feed: &&Feed| feed.workspace == workspace && feed.repo == repo && feed.source == *source;
        self.feeds.iter().find(is_same).map(|feed| feed.id)
    }

    pub fn open_feed(&mut self, workspace: WorkspaceId, repo: &Path, source: &TicketSource) -> FeedId {
        self.feed_of(workspace, repo, source).unwrap_or_else(|| {
            let id = FeedId(self.next_id());
            self.feeds.insert(id, Feed { id, workspace, repo: repo.into(), source: source.clone(), trouble: None });
            id
        })
    }

    /// The project whose board it fills.
    pub(super) fn project_fed_by(&self, feed: &Feed) -> Option<ProjectId> {
        let project = self.project_at(&feed.repo)?;
        (project.workspace == feed.workspace && project.source() == feed.source).then_some(project.id)
    }

    pub fn links_of(&self, feed: FeedId) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.feed == feed)
    }

    /// Has the engine look at each feed that this step concerns.
    pub(super) fn mind_feeds(&mut self) {
        if self.projects.touched().next().is_some() {
            return self.resume_feeds();
        }
        let touched: Vec<_> = self.tasks.touched().collect();
        touched.iter().for_each(|&task| self.link_the_winner(task));
        for link in touched.iter().filter_map(|&task| self.links.get(task)) {
            let effect = Effect::Sync(link.feed);
            if !self.effects.contains(&effect) && (self.is_owed(link) || self.tasks[link.task].has_ended()) {
                self.effects.push(effect);
            }
        }
    }

    pub(super) fn resume_feeds(&mut self) {
        for project in self.projects.iter().cloned().collect::<Vec<_>>() {
            self.open_feed(project.workspace, &project.repo, &project.source());
        }
        self.effects.extend(self.feeds.iter().map(|feed| Effect::Sync(feed.id)));
    }

    /// Of a task's copies the first has the link, until another is merged.
    fn link_the_winner(&mut self, id: TaskId) {
        let Some(task) = self.tasks.get(id).filter(|task| task.stage.is_success() && task.lane.copy_of.is_some())
        else {
            return;
        };
        let held = self.links.iter().find(|link| task.is_copy_with(&self.tasks[link.task])).map(|link| link.task);
        if let Some(link) = held.and_then(|held| self.links.remove(held)) {
            self.links.insert(id, Link { task: id, ..link });
        }
    }

    /// Lets go of a source that is not its project's: of its backlog at once, and of the rest when that is done.
    pub fn tidy_feed(&mut self, id: FeedId) {
        if self.feeds.get(id).is_none_or(|feed| self.project_fed_by(feed).is_some()) {
            return;
        }
        let is_over = |link: &&Link| {
            let task = &self.tasks[link.task];
            !task.has_lane() || task.has_ended() && !self.is_owed(link)
        };
        for task in self.links_of(id).filter(is_over).map(|link| link.task).collect::<Vec<_>>() {
            self.links.remove(task);
            _ = self.cancel(task);
        }
        if self.links_of(id).next().is_none() {
            self.feeds.remove(id);
        }
    }

    pub fn set_feed_trouble(&mut self, id: FeedId, trouble: Option<Outage>) {
        let Some(feed) = self.feeds.get(id).filter(|feed| feed.trouble != trouble) else { return };
        let why =
            |trouble: &Option<Outage>| trouble.as_ref().map_or("it works again".into(), |outage| outage.why.clone());
        if why(&feed.trouble) != why(&trouble) {
            self.record("tracker", Some(feed.workspace), None, None, format!("{} {}", feed.source, why(&trouble)));
        }
        self.feeds.update(id, |feed| feed.trouble = trouble);
    }
}

impl Feed {
    pub(super) fn item(&self) -> Option<Item> {
        let outage = self.trouble.as_ref().filter(|outage| outage.is_news)?;
        Some(Item::new(self.id, Need::Warning, Some(self.workspace), format!("{} {}", self.source, outage.why)))
    }
}
