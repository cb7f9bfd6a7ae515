//! The crew's state and rules, with no I/O, no clock and no tokio.
//!
//! An event is a call of one of [`Model`]'s methods inside [`Model::step`], which is given the time and
//! returns what changed and what must now happen in the world.

pub mod canvas;

mod access;
mod answer;
mod board;
pub mod brief;
mod budget;
mod builder;
mod card;
mod change;
mod chief;
mod crew;
mod dialog;
mod error;
mod feed;
mod forge;
mod gate;
mod guest;
mod hook;
mod host;
mod id;
mod inbox;
mod landing;
mod message;
mod name;
mod notice;
mod offer;
mod outbox;
mod page;
mod park;
mod paths;
mod project;
mod pull;
mod question;
mod recovery;
mod review;
mod role;
mod rules;
mod schedule;
mod seat;
mod setback;
mod status;
mod steer;
mod sub_agent;
mod sync;
mod table;
mod task;
mod ticket;
mod together;
mod tree;
mod triage;
mod turn;
mod usage;
mod watchdog;
mod wave;
mod workspace;

pub use access::*;
pub use board::*;
pub use budget::*;
pub use card::*;
pub use change::*;
pub use chief::*;
pub use crew::*;
pub use dialog::*;
pub use error::*;
pub use feed::*;
pub use forge::*;
pub use guest::*;
pub use hook::*;
pub use host::*;
pub use id::*;
pub use inbox::*;
pub use landing::*;
pub use message::*;
pub use name::*;
pub use notice::*;
pub use offer::*;
pub use page::*;
pub use paths::*;
pub use project::*;
pub use pull::*;
pub use question::*;
pub use review::*;
pub use role::*;
pub use rules::*;
pub use schedule::*;
pub use seat::*;
pub use setback::*;
pub use status::*;
pub use sub_agent::*;
pub use table::*;
pub use task::*;
pub use ticket::*;
pub use together::*;
pub use tree::*;
pub use triage::*;
pub use turn::*;
pub use usage::*;
pub use watchdog::*;
pub use wave::*;
pub use workspace::*;

#[derive(Debug, Default)]
pub struct Model {
    pub workspaces: Table<WorkspaceId, Workspace>,
    pub guests: Table<GuestId, Guest>,
    pub seats: Table<SeatId, Seat>,
    /// Agents' seats that were stopped. They keep their tokens, and can be resumed.
    pub former: Table<SeatId, Seat>,
    /// Turns that have not ended.
    pub turns: Table<TurnId, Turn>,
    sent: Table<TurnId, Sent>,
    /// What each agent is waiting on, and so need not be told of.
    awaited: Vec<(SeatId, Topic)>,
    pub waves: Table<WaveId, Wave>,
    pub tasks: Table<TaskId, Task>,
    pub pages: Table<PageId, Page>,
    bookmarks: Table<BookmarkId, TopicBookmark>,
    pub questions: Table<QuestionId, Question>,
    pub budgets: Table<BudgetId, Budget>,
    pub projects: Table<ProjectId, Project>,
    pub alarms: Table<AlarmId, Alarm>,
    holds: Table<ItemId, Hold>,
    next_patrol: Option<Time>,
    pub feeds: Table<FeedId, Feed>,
    pub links: Table<TaskId, Link>,
    /// One counter serves all kinds, so an inbox item can carry the id of its cause.
    last_id: u32,
    now: Time,
    chore: Option<Chore>,
    /// Answers from afar, which no verb is there to carry out.
    pub orders: std::collections::VecDeque<WaveOrder>,
    effects: Vec<Effect>,
    ledger: Vec<Entry>,
}

impl Model {
    /// Applies one event, and then all that follows from it.
    pub fn step<T>(&mut self, now: Time, event: impl FnOnce(&mut Self) -> T) -> (T, Change) {
        self.now = now;
        let outcome = event(self);
        self.settle();
        self.mind_feeds();
        self.close_pages();
        (outcome, self.take_change())
    }

    fn settle(&mut self) {
        loop {
            while let Some(seat) = self.seats.next_unsettled() {
                self.drive_turns(seat);
                self.follow_dialog(seat);
                self.follow_standing(seat);
                self.tell_news(seat);
                self.watch_lane(seat);
                self.watch_seat(seat);
                self.pass_on_if_silent(seat);
            }
            if self.tasks.settle_all() | self.projects.settle_all() {
                self.schedule();
                self.watch_due_tasks();
            } else if !self.tell_chief() {
                return;
            }
        }
    }

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }
}

#[cfg(test)]
mod tests;
