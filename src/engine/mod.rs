//! The running crew: it steps the model, saves what changed, and then carries out the effects.
//!
//! All of it lives on one thread, so a key or a byte of output takes no lock and crosses no channel.

mod audit;
mod confine;
mod control;
mod count;
mod deliver;
mod draft;
mod environment;
mod events;
mod far_lane;
mod far_seat;
mod glimpse;
mod keeper;
mod landing;
mod lane;
mod launch;
mod notify;
mod overlap;
mod pane;
mod process;
mod prune;
mod pull;
mod pulse;
mod pump;
mod review;
mod saving;
mod script;
mod secrets;
mod settings;
mod sight;
mod signal;
mod slate;
mod spending;
mod succession;
mod sync;
mod sync_loop;
mod vitals;
mod watch;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::{Duration, SystemTime};

use tokio::sync::{Notify, mpsc};
use tokio::task::spawn_local;

pub use self::audit::{Audit, Audited};
pub use self::confine::PORTER_ARGUMENT;
pub use self::control::{REACTION_TIME, keys_of, keys_typing};
pub use self::far_seat::RELAY_ARGUMENT;
pub use self::glimpse::GLIMPSE_LINES;
pub use self::keeper::{Inheritance, Line};
pub use self::launch::{hire, is_installed};
pub use self::pane::Pane;
pub use self::script::run as run_script;
pub use self::spending::{Estimate, Grouping, Share, local, midnight};
pub use self::succession::{ABILITIES_ARGUMENT, Abilities, Parting};
pub use self::watch::{News, Watcher};
use crate::contain;
use crate::keeper::{Order, Record};
use crate::model::*;
use crate::paths::{Paths, own_binary};
use crate::store::Store;
use crate::term::{Colors, Size, Terminal};

/// Before a task that has panicked starts again.
const RESTART_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Engine(Rc<Parts>);

pub struct Parts {
    pub paths: Paths,
    pub store: Store,
    pub signals: signal::Signals,
    socket: PathBuf,
    pub binary: PathBuf,
    pub record: Record,
    /// The verbs that a role may use, which its agent is allowed in advance.
    verbs_of: fn(Role) -> Vec<String>,
    model: RefCell<Model>,
    panes: RefCell<HashMap<SeatId, Rc<Pane>>>,
    settings: RefCell<settings::Loaded>,
    environments: RefCell<environment::Environments>,
    secrets: RefCell<secrets::Secrets>,
    colors: RefCell<Colors>,
    keeper: mpsc::UnboundedSender<Order>,
    watchers: RefCell<Vec<Weak<Watcher>>>,
    /// How many commits are under way.
    commits: Cell<usize>,
    /// Closed seats whose processes are being ended.
    endings: RefCell<HashSet<SeatId>>,
    lanes: RefCell<HashMap<TaskId, std::sync::Arc<tokio::sync::Mutex<()>>>>,
    lines: RefCell<HashMap<(WorkspaceId, PathBuf, TicketSource), Rc<sync::Line>>>,
    pulse: pulse::Pulse,
    events: events::Events,
    changed: Notify,
    saving: saving::Saving,
    slate: RefCell<slate::Slate>,
    errands: Cell<usize>,
    cleared_up: tokio::sync::OnceCell<()>,
    parting: RefCell<Option<Parting>>,
}

impl Deref for Engine {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

pub fn now() -> Time {
    Time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64)
}

impl Engine {
    /// Takes up where the last server left off.
    pub fn start(
        paths: Paths,
        line: &Line,
        mut inheritance: Inheritance,
        verbs_of: fn(Role) -> Vec<String>,
    ) -> Result<Self> {
        let (store, model) = Store::open(&paths)?;
        let engine = Self(Rc::new(Parts {
            socket: paths.socket()?,
            binary: own_binary()?,
            record: inheritance.record.clone(),
            settings: settings::Loaded::new(&paths.config_file())?.into(),
            model: model.into(),
            slate: slate::Slate::new(inheritance.slate.take()).cannot("map memory")?.into(),
            paths,
            store,
            verbs_of,
            keeper: line.sender.clone(),
            signals: Default::default(),
            panes: Default::default(),
            environments: Default::default(),
            secrets: Default::default(),
            colors: Default::default(),
            watchers: Default::default(),
            commits: Default::default(),
            endings: Default::default(),
            lanes: Default::default(),
            lines: Default::default(),
            pulse: Default::default(),
            events: Default::default(),
            changed: Notify::new(),
            saving: Default::default(),
            errands: Default::default(),
            cleared_up: Default::default(),
            parting: Default::default(),
        }));
        engine.prepare_shells();
        engine.take_over(inheritance);
        engine.keep_running(Self::watch_vitals);
        engine.keep_running(Self::keep_saving);
        engine.keep_running(Self::reach_the_absent);
        engine.keep_running(Self::beat);
        engine.keep_running(Self::watch_for_overlap);
        engine.keep_running(Self::follow_config);
        engine.keep_running(Self::renew_daily);
        Ok(engine)
    }

    /// Starts a task, and starts it again whenever it has panicked.
    pub fn keep_running<Work: Future<Output = ()> + 'static>(&self, task: fn(Self) -> Work) {
        let engine = self.clone();
        spawn_local(async move {
            while contain::future(task(engine.clone())).await.is_err() {
                tokio::time::sleep(RESTART_PAUSE).await;
            }
        });
    }

    /// Never hold it across an await or a [`Engine::change`].
    pub fn model(&self) -> Ref<'_, Model> {
        self.model.borrow()
    }

    pub fn pane(&self, seat: SeatId) -> Option<Rc<Pane>> {
        self.panes.borrow().get(&seat).cloned()
    }

    /// Applies an event to the model. Its effects run once the change is saved.
    pub fn change<T>(&self, event: impl FnOnce(&mut Model) -> T) -> T {
        let mut model = self.model.borrow_mut();
        let stepped = contain::call(move || model.step(now(), event));
        // Half a step must never be saved. The next server begins from the last whole one.
        let (outcome, Change { rows, ledger, effects, rearranged }) = stepped.unwrap_or_else(|_| std::process::exit(1));
        if rows.is_empty() && ledger.is_empty() && effects.is_empty() {
            return outcome;
        }
        rearranged.into_iter().for_each(|workspace| self.fit_panes(workspace));
        self.publish(&rows, &ledger);
        for effect in &effects {
            if let Effect::Deliver { turn, .. } = effect {
                self.slate.borrow_mut().set_untyped(*turn, true);
            }
        }
        self.commits.update(|count| count + 1);
        let (commit, engine) = (self.store.commit(rows, ledger), self.clone());
        spawn_local(async move {
            commit.await.unwrap_or_else(|error| engine.save_failed(error));
            effects.into_iter().for_each(|effect| _ = contain::call(|| engine.run(effect)));
            engine.commits.update(|count| count - 1);
            engine.changed.notify_waiters();
        });
        self.announce_state();
        outcome
    }

    fn run(&self, effect: Effect) {
        let engine = self.clone();
        match effect {
            Effect::Start(seat) => self.start_seat(seat),
            Effect::End { seat, pid, how } => self.end_seat(seat, pid, how),
            Effect::Deliver { seat, turn } if self.model().budgets.iter().len() > 0 => {
                drop(spawn_local(engine.deliver_within_budget(seat, turn)));
            }
            Effect::Deliver { seat, turn } => self.deliver(seat, turn),
            Effect::PressEnter { seat, turn } => self.press_enter(seat, turn),
            Effect::Answer { seat, dialog, allows } => drop(spawn_local(engine.answer_dialog(seat, dialog, allows))),
            Effect::Park { seat, pid } => drop(spawn_local(engine.park(seat, pid))),
            Effect::Wake { seat, at } => self.change_at(at, move |model| model.wake(seat)),
            Effect::Patrol(at) => self.change_at(at, Model::patrol),
            Effect::Sync(feed) => self.wake_feed(feed),
            Effect::Prepare(task) => drop(spawn_local(engine.prepare_lane(task))),
            Effect::Audit(task) => drop(spawn_local(engine.audit_spec(task))),
            Effect::Check { task, commit } => drop(spawn_local(engine.check_lane(task, commit))),
            Effect::Follow { task, ticket } => drop(spawn_local(engine.follow_pull(task, ticket))),
            Effect::Merge { task, commit } => drop(spawn_local(engine.merge_lane(task, commit))),
        }
    }

    fn change_at(&self, at: Time, event: impl FnOnce(&mut Model) + 'static) {
        let engine = self.clone();
        spawn_local(async move {
            tokio::time::sleep(at.plus(std::time::Duration::from_millis(1)).since(now())).await;
            engine.change(event);
        });
    }

    /// Gives each of the workspace's seats a terminal of its pane's size.
    fn fit_panes(&self, workspace: WorkspaceId) {
        let limit = self.settings().config.history_limit();
        for (seat, (cols, rows)) in self.model().workspaces[workspace].canvas.pty_sizes() {
            let size = Size { cols, rows };
            let terminal = || self.saved_terminal(seat, limit).unwrap_or_else(|| Terminal::new(size, limit));
            let new = || Rc::new(Pane::new(terminal(), self.colors.borrow().clone()));
            if self.panes.borrow_mut().entry(seat).or_insert_with(new).resize(size) {
                self.saving.touch(seat);
            }
        }
    }

    /// The colours with which panes answer a program that asks.
    pub fn set_colors(&self, colors: Colors) {
        self.panes.borrow().values().for_each(|pane| pane.set_colors(colors.clone()));
        self.colors.replace(colors);
    }

    /// Waits until `test` finds what it looks for in the model.
    pub async fn until<T>(&self, mut test: impl FnMut(&Model) -> Option<T>) -> T {
        loop {
            if let Some(found) = test(&self.model()) {
                return found;
            }
            self.changed.notified().await;
        }
    }

    /// Waits until every change so far is saved, and its effects have begun.
    pub async fn saved(&self) {
        if self.commits.get() > 0 {
            // Jobs run in order, so an empty commit ends after all that came before it.
            _ = self.store.commit(Vec::new(), Vec::new()).await;
            tokio::task::yield_now().await;
        }
    }

    /// Waits until the processes of these closed seats are gone.
    pub async fn ended(&self, seats: &[SeatId]) {
        let is_gone = |seat| self.pane(seat).is_none() && !self.endings.borrow().contains(&seat);
        self.until(|model| seats.iter().all(|&seat| is_gone(seat) || model.seats.get(seat).is_some()).then_some(()))
            .await;
    }
}
