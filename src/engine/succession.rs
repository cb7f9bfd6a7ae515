//! One server after another: taking up what the last one left, and leaving all in order for the next.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::task::{spawn_blocking, spawn_local};

use super::keeper::Memo;
use super::{Engine, Inheritance};
use crate::keeper::{self, News};
use crate::model::*;
use crate::{store, system, wire};

/// With it, the binary prints its [`Abilities`].
pub const ABILITIES_ARGUMENT: &str = "--abilities";
const PROBE_TIME: Duration = Duration::from_secs(10);
/// How long what is under way gets to finish before an upgrade. The rest is taken up as after a crash.
const WIND_DOWN: Duration = Duration::from_secs(3);
/// A program that finds its size unchanged draws nothing, so it gets this long to notice another.
const REDRAW_TIME: Duration = Duration::from_millis(100);
const PARTED: u32 = 0;

/// Why a server ends.
pub enum Parting {
    Stop,
    Upgrade(PathBuf),
    Interrupted,
}

/// What decides whether a binary can take over from this one.
#[derive(Serialize, Deserialize)]
pub struct Abilities {
    pub version: String,
    schema: usize,
    keeper: u32,
}

impl Abilities {
    pub fn own() -> Self {
        Self { version: wire::VERSION.into(), schema: store::SCHEMA, keeper: keeper::GENERATION }
    }

    async fn of(binary: &Path) -> Result<Self> {
        let mut probe = tokio::process::Command::new(binary);
        let probe = probe.arg(ABILITIES_ARGUMENT).stdin(std::process::Stdio::null()).kill_on_drop(true).output();
        let action = format!("run {}", binary.display());
        let printed = tokio::time::timeout(PROBE_TIME, probe).await.cannot(&action)?.cannot(&action)?.stdout;
        serde_json::from_slice(&printed)
            .map_err(|_| ErrorKind::Refused.because(format!("{} is no seatmux", binary.display())))
    }
}

/// While one lives, an upgrade waits.
pub struct Errand(Engine);

impl Drop for Errand {
    fn drop(&mut self) {
        self.0.errands.update(|count| count - 1);
    }
}

impl Engine {
    pub(super) fn take_over(&self, inheritance: Inheritance) {
        self.recall_environments(&inheritance);
        let as_held =
            |(news, _): &(News, _)| if let News::Held { seat, pid } = *news { Some((seat, pid)) } else { None };
        let held: Vec<_> = inheritance.seats.iter().filter_map(as_held).collect();
        let unread: Vec<(u32, VecDeque<u8>)> = inheritance.recall(Memo::UnreadInput).collect();
        let was_orderly = inheritance.recall::<bool>(Memo::Orderly).next().is_some();
        self.remember(Memo::Orderly, PARTED, None::<()>);
        self.change(|model| {
            let shells = model.seats.iter().filter(|seat| seat.is_plain_shell());
            let homeless =
                shells.filter_map(|seat| Some((seat.id, seat.cwd.ancestors().find(|up| up.is_dir())?.into())));
            homeless.collect::<Vec<_>>().into_iter().for_each(|(seat, folder)| model.moved_to(seat, folder));
            for &(seat, _) in &held {
                let turn = model.first_turn(seat).filter(|turn| matches!(turn.progress, Progress::Typed { .. }));
                let untyped = turn.map(|turn| turn.id).filter(|&turn| self.slate.borrow_mut().is_untyped(turn));
                untyped.into_iter().for_each(|turn| model.not_delivered(seat, turn));
            }
            model.recover(&held, inheritance.record.restarts > 0);
            if let Some(damaged) = &self.store.set_aside {
                model.announce(format!(
                    "The database was damaged, so this is a new one. The old one is {}",
                    damaged.display()
                ));
            }
        });
        let workspaces: Vec<_> = self.model().workspaces.iter().map(|workspace| workspace.id).collect();
        workspaces.into_iter().for_each(|workspace| self.fit_panes(workspace));
        self.store.panes.retain(|seat| self.pane(seat).is_some());
        inheritance.seats.into_iter().for_each(|(news, pty)| self.hear(news, pty));
        for (seat, mut input) in unread {
            self.pane(SeatId(seat)).into_iter().for_each(|pane| pane.write(input.make_contiguous()));
            self.remember(Memo::UnreadInput, seat, None::<()>);
        }
        let mut reports = self.slate.borrow_mut().last_reports();
        for (seat, pid) in held.into_iter().filter(|_| !was_orderly) {
            let has_agent =
                self.model().seats.get(seat).is_some_and(|seat| !seat.is_plain_shell() && seat.exit.is_none());
            reports.remove(&pid).filter(|_| has_agent).into_iter().for_each(|report| self.take_report(seat, report));
            spawn_local(self.clone().have_redrawn(seat));
        }
    }

    /// The last second of its output may be missing from its screen.
    async fn have_redrawn(self, seat: SeatId) {
        let Some(pane) = self.pane(seat) else { return };
        let draws_itself = self.model().seats.get(seat).is_some_and(|seat| seat.agent.is_some());
        if draws_itself || pane.terminal().alternate_screen() || pane.reads_keys() {
            let size = pane.terminal().size();
            pane.tell(crate::term::Size { cols: size.cols - 1, ..size });
            tokio::time::sleep(REDRAW_TIME).await;
            pane.tell_size();
        }
    }

    /// Ends the checks that a dead server left running, and lets its git finish, which cut short would leave locks.
    pub async fn clear_up_after_last_server(&self) {
        let mark = format!("{}={}", wire::CHECK_VARIABLE, self.socket.display());
        let clear_up = move || {
            system::end_processes(None, &[mark]);
            system::wait_for_orphans(&["git", "gh"]);
        };
        self.cleared_up.get_or_init(async || _ = spawn_blocking(clear_up).await).await;
    }

    pub fn errand(&self) -> Errand {
        self.errands.update(|count| count + 1);
        Errand(self.clone())
    }

    /// Has the keeper go on with this binary, unless that would lose something. Returns its version.
    pub async fn upgrade(&self, binary: PathBuf) -> Result<String> {
        let Abilities { version, schema, keeper } = Abilities::of(&binary).await?;
        let refused = |why: String| ErrorKind::Refused.because(format!("seatmux {version} {why}"));
        if schema < store::SCHEMA {
            return Err(refused(format!("cannot read the database of {}", wire::VERSION)).hint("use the newer binary"));
        }
        if keeper > self.record.generation {
            let error = refused(format!("needs a newer keeper than that of {}", self.record.version));
            return Err(error.hint(format!("run `kill {}`, and then `seatmux resume --all`", self.record.pid)));
        }
        self.save_all()
            .await
            .map_err(|error| error.hint("an upgrade would lose what is not saved; free some space"))?;
        self.part(Parting::Upgrade(binary));
        Ok(version)
    }

    pub fn part(&self, why: Parting) {
        self.parting.replace(Some(why));
        self.changed.notify_waiters();
    }

    pub async fn parting(&self) -> Parting {
        self.until(|_| self.parting.take()).await
    }

    /// Returns at a moment when no verb, commit, ending or message is half done.
    pub async fn wind_down(&self) {
        let began = std::time::Instant::now();
        let is_busy = || self.errands.get() + self.commits.get() + self.endings.borrow().len() > 0;
        while is_busy() && began.elapsed() < WIND_DOWN {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    /// The last thing that a server does, when no other task runs any more. Output that it has not read stays in the PTYs.
    pub async fn bequeath(&self) -> Result<()> {
        for (seat, pane) in &*self.panes.borrow() {
            let unread = pane.backlog.take();
            if !unread.is_empty() {
                self.remember(Memo::UnreadInput, seat.0, Some(unread));
            }
        }
        self.save_all().await.inspect(|()| self.remember(Memo::Orderly, PARTED, Some(true)))
    }
}
