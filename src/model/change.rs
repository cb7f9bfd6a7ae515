//! What one step of the model gives back: rows to save, ledger entries, and effects to run once those are saved.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Default)]
pub struct Change {
    pub rows: Vec<Row>,
    pub ledger: Vec<Entry>,
    pub effects: Vec<Effect>,
    /// Workspaces whose panes may have moved.
    pub rearranged: Vec<WorkspaceId>,
}

/// One stored thing as JSON, or its removal.
#[derive(Debug, Clone)]
pub struct Row {
    pub kind: String,
    pub id: u32,
    pub json: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Time,
    pub kind: String,
    pub workspace: String,
    pub seat: Option<String>,
    pub task: Option<String>,
    pub text: String,
}

/// Work in the world. Each names what it is for, so that a stale result can be dropped, and is safe to run again.
#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Start(SeatId),
    End {
        seat: SeatId,
        pid: Option<u32>,
        how: Ending,
    },
    Deliver {
        seat: SeatId,
        turn: TurnId,
    },
    PressEnter {
        seat: SeatId,
        turn: TurnId,
    },
    /// Press the keys that answer this dialog, if it is still the one on screen.
    Answer {
        seat: SeatId,
        dialog: u32,
        allows: bool,
    },
    Park {
        seat: SeatId,
        pid: Option<u32>,
    },
    /// Call [`Model::wake`] at this time.
    Wake {
        seat: SeatId,
        at: Time,
    },
    /// Call [`Model::patrol`] at this time.
    Patrol(Time),
    /// Make the lane's branch and worktree.
    Prepare(TaskId),
    /// The feed has a write to make, or is new.
    Sync(FeedId),
    /// Audit the lane's spec.
    Audit(TaskId),
    Check {
        task: TaskId,
        commit: Commit,
    },
    /// Watch the lane's pull request, and post what is owed to it.
    Follow {
        task: TaskId,
        ticket: u32,
    },
    Merge {
        task: TaskId,
        commit: Commit,
    },
}

const LAST_ID: &str = "last-id";

macro_rules! stored_tables {
    ($($table:ident: $id:ident),*) => {
        impl Model {
            fn unsaved_rows(&mut self) -> Vec<Row> {
                let mut rows = Vec::new();
                $(rows.extend(self.$table.take_unsaved().map(|(id, row)| Row {
                    kind: stringify!($table).into(),
                    id: id.into(),
                    json: row.map(|row| serde_json::to_string(row).expect("paths in the model are UTF-8")),
                }));)*
                rows
            }

            /// Puts a stored row back.
            pub fn load(&mut self, kind: &str, id: u32, json: &str) -> serde_json::Result<()> {
                match kind {
                    $(stringify!($table) => self.$table.load($id(id), serde_json::from_str(json)?),)*
                    LAST_ID => self.last_id = serde_json::from_str(json)?,
                    _ => return Err(serde::de::Error::custom(format!("unknown kind of row {kind:?}"))),
                }
                Ok(())
            }
        }
    };
}

stored_tables!(
    budgets: BudgetId, workspaces: WorkspaceId, seats: SeatId, former: SeatId, turns: TurnId, sent: TurnId,
    waves: WaveId, tasks: TaskId, questions: QuestionId, projects: ProjectId, alarms: AlarmId, holds: ItemId,
    feeds: FeedId, links: TaskId, pages: PageId, bookmarks: BookmarkId, guests: GuestId
);

impl Model {
    pub(super) fn take_change(&mut self) -> Change {
        self.tasks.set_aside(Task::is_at_rest);
        let rearranged = std::iter::from_fn(|| self.workspaces.next_unsettled()).collect();
        let mut rows = self.unsaved_rows();
        if !rows.is_empty() {
            rows.push(Row { kind: LAST_ID.into(), id: 0, json: Some(self.last_id.to_string()) });
        }
        Change {
            rows,
            rearranged,
            ledger: std::mem::take(&mut self.ledger),
            effects: std::mem::take(&mut self.effects),
        }
    }

    pub(super) fn record(
        &mut self,
        kind: &str,
        workspace: Option<WorkspaceId>,
        seat: Option<SeatId>,
        task: Option<TaskId>,
        text: String,
    ) {
        self.ledger.push(Entry {
            at: self.now,
            kind: kind.into(),
            workspace: workspace.map(|workspace| self.workspaces[workspace].name.clone()).unwrap_or_default(),
            seat: seat.and_then(|seat| self.any_seat(seat)).map(|seat| seat.name.clone()),
            task: task.map(|task| self.tasks[task].name.clone()),
            text,
        });
    }

    pub(super) fn record_seat(&mut self, id: SeatId, kind: &str, text: impl Into<String>) {
        let Some(seat) = self.seats.get(id) else { return };
        self.record(kind, Some(seat.workspace), Some(id), seat.task, text.into());
    }

    pub(super) fn record_task(&mut self, id: TaskId, kind: &str, text: impl Into<String>) {
        self.record(kind, Some(self.tasks[id].workspace), None, Some(id), text.into());
    }
}
