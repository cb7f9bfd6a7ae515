//! How a client learns that something it shows has changed. News piles up in one slot, so a slow client holds up nobody.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::{Rc, Weak};

use tokio::sync::Notify;

use super::Engine;
use crate::model::SeatId;
use crate::term::Event;

const MOST_EVENTS: usize = 64;

#[derive(Default)]
pub struct Watcher {
    shown: RefCell<BTreeSet<SeatId>>,
    news: RefCell<News>,
    arrived: Notify,
}

#[derive(Default)]
pub struct News {
    /// The model or the settings have changed.
    pub state: bool,
    /// Shown seats that have printed.
    pub output: Vec<SeatId>,
    /// Bells, titles, notices and copies, of all seats.
    pub events: Vec<(SeatId, Event)>,
}

impl Watcher {
    /// Only these seats' output is news.
    pub fn show(&self, seats: impl IntoIterator<Item = SeatId>) {
        self.shown.replace(seats.into_iter().collect());
    }

    /// It may be cancelled without losing anything.
    pub async fn next(&self) -> News {
        self.arrived.notified().await;
        self.news.take()
    }

    fn tell(&self, add: impl FnOnce(&mut News)) {
        add(&mut self.news.borrow_mut());
        self.arrived.notify_one();
    }
}

impl Engine {
    pub fn watch(&self) -> Rc<Watcher> {
        let watcher = Rc::default();
        let mut watchers = self.watchers.borrow_mut();
        watchers.retain(|other| other.strong_count() > 0);
        watchers.push(Rc::downgrade(&watcher));
        watcher
    }

    fn each_watcher(&self, act: impl Fn(&Watcher)) {
        self.watchers.borrow().iter().filter_map(Weak::upgrade).for_each(|watcher| act(&watcher));
    }

    pub(super) fn announce_state(&self) {
        self.changed.notify_waiters();
        self.each_watcher(|watcher| watcher.tell(|news| news.state = true));
    }

    pub(super) fn announce_output(&self, seat: SeatId) {
        self.each_watcher(|watcher| {
            if watcher.shown.borrow().contains(&seat) && !watcher.news.borrow().output.contains(&seat) {
                watcher.tell(|news| news.output.push(seat));
            }
        });
    }

    pub(super) fn announce_event(&self, seat: SeatId, event: &Event) {
        self.each_watcher(|watcher| {
            if watcher.news.borrow().events.len() < MOST_EVENTS {
                watcher.tell(|news| news.events.push((seat, event.clone())));
            }
        });
    }
}
