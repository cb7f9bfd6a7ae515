//! When a feed has its rounds: a service is polled, files are watched, and a write goes out at once.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use notify::{RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::settings::SAVE_TIME;
use super::{Engine, now};
use crate::log;
use crate::model::*;
use crate::tracker::FOLDER;

#[derive(Clone, Default)]
pub struct Bell {
    rung: Arc<Notify>,
    has_new_files: Arc<AtomicBool>,
}

impl Bell {
    fn watcher(&self, repo: &Path) -> notify::Result<impl Watcher + use<>> {
        let (bell, folder) = (self.clone(), repo.join(FOLDER));
        notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let is_ours = |path: &std::path::PathBuf| path.starts_with(&folder) || folder.starts_with(path);
            if event
                .is_ok_and(|event| event.need_rescan() || !event.kind.is_access() && event.paths.iter().any(is_ours))
            {
                bell.has_new_files.store(true, Ordering::Relaxed);
                bell.rung.notify_one();
            }
        })
    }
}

/// The folder may not be there yet, so those above it are watched too.
fn arm(watcher: &mut impl Watcher, repo: &Path) -> notify::Result<()> {
    let folders: Vec<_> = Path::new(FOLDER).ancestors().map(|folder| repo.join(folder)).collect();
    let mut there = folders.iter().rev().filter(|folder| folder.is_dir());
    there.try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))
}

impl Engine {
    pub(super) fn wake_feed(&self, id: FeedId) {
        let Some(feed) = self.model().feeds.get(id).cloned() else { return };
        let line = self.line(&feed);
        line.bell.rung.notify_one();
        if line.followed.replace(Some(id)) != Some(id) {
            tokio::task::spawn_local(self.clone().follow_feed(feed));
        }
    }

    async fn follow_feed(self, feed: Feed) {
        let line = self.line(&feed);
        let watcher = feed.source.is_files().then(|| line.bell.watcher(&feed.repo));
        let mut watcher = watcher.and_then(|made| made.map_err(|cause| log!("cannot watch {FOLDER}: {cause}")).ok());
        let mut is_stale = true;
        loop {
            sleep(line.quiet()).await;
            let is_watched = watcher.as_mut().is_some_and(|watcher| arm(watcher, &feed.repo).is_ok());
            let poll = self.settings().config.trackers.poll();
            let next_poll = || line.last_read.get().unwrap_or_default().plus(poll);
            is_stale |= line.bell.has_new_files.swap(false, Ordering::Relaxed) || !is_watched && next_poll() <= now();
            self.sync(&feed, is_stale).await;
            self.change(|model| model.tidy_feed(feed.id));
            let Some(has_trouble) = self.model().feeds.get(feed.id).map(|feed| feed.trouble.is_some()) else { return };
            is_stale = has_trouble;
            let next = self.next_comment(&feed).into_iter().chain((!is_watched).then(next_poll)).min();
            let rest = if has_trouble { line.back_off(poll) } else { next.map_or(Duration::MAX, |at| at.since(now())) };
            if has_trouble && !is_watched {
                sleep(rest).await;
            } else if timeout(rest, line.bell.rung.notified()).await.is_ok() {
                sleep(SAVE_TIME).await;
            }
        }
    }

    fn next_comment(&self, feed: &Feed) -> Option<Time> {
        let model = self.model();
        model.links_of(feed.id).filter_map(|link| model.comment_due(link)).min()
    }
}
