//! SQLite: the model's rows, the ledger and every counted request. One thread does all the work, in order.

mod panes;
mod requests;
mod schema;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::mpsc;

use rusqlite::{Connection, params};
use tokio::sync::oneshot;

pub use self::panes::{PaneFiles, Update};
pub use self::requests::{QUARTER_HOUR, Selection, Spender};
pub use self::schema::SCHEMA;
use crate::model::{Context, Entry, Model, Result, Row, SeatId, Time};
use crate::paths::{Paths, make_private, private_file};

/// Older entries make room for newer ones.
const MOST_LEDGER_ENTRIES: u32 = 1_000_000;

type Job = Box<dyn FnOnce(&mut Database) + Send>;

pub struct Store {
    jobs: mpsc::Sender<Job>,
    pub panes: PaneFiles,
    /// Where the database lies now, if it was found damaged.
    pub set_aside: Option<PathBuf>,
    _lock: File,
}

pub struct LedgerFilter {
    pub workspace: Option<String>,
    pub task: Option<String>,
    pub seat: Option<String>,
    pub kind: Option<String>,
    pub since: Time,
    pub most: u32,
}

struct Database {
    connection: Connection,
    /// What a failed commit left, as on a full disk. The next commit takes it along.
    unsaved_rows: BTreeMap<(String, u32), Option<String>>,
    unsaved_ledger: Vec<Entry>,
}

impl Store {
    pub fn open(paths: &Paths) -> Result<(Self, Model)> {
        // A server whose keeper has died may still be writing its last.
        let lock = private_file().open(paths.lock().with_extension("store")).cannot("lock the database")?;
        lock.lock().cannot("lock the database")?;
        make_private(&paths.panes())?;
        let (connection, model, set_aside) = schema::open(&paths.database())?;
        let mut database = Database { connection, unsaved_rows: BTreeMap::new(), unsaved_ledger: Vec::new() };
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::spawn(move || queue.into_iter().for_each(|job| _ = crate::contain::call(|| job(&mut database))));
        Ok((Self { jobs, panes: PaneFiles(paths.panes()), set_aside, _lock: lock }, model))
    }

    /// Saves the rows and their ledger entries in one transaction. It is queued at once, awaited or not.
    pub fn commit(&self, rows: Vec<Row>, ledger: Vec<Entry>) -> impl Future<Output = Result<()>> + use<> {
        self.run("save", |database| {
            database.unsaved_rows.extend(rows.into_iter().map(|row| ((row.kind, row.id), row.json)));
            database.unsaved_ledger.extend(ledger);
            database.commit()
        })
    }

    pub async fn save_pane(&self, seat: SeatId, update: Update) -> Result<()> {
        let panes = self.panes.clone();
        self.run("save a pane", move |_| Ok(panes.write(seat, &update))).await?.cannot("save a pane")
    }

    /// It comes after any save that is under way.
    pub fn forget_pane(&self, seat: SeatId) {
        let panes = self.panes.clone();
        _ = self.jobs.send(Box::new(move |_| panes.remove(seat)));
    }

    /// The newest entries that fit, oldest first.
    pub async fn ledger(&self, filter: LedgerFilter) -> Result<Vec<Entry>> {
        let LedgerFilter { workspace, task, seat, kind, since, most } = filter;
        let read = move |database: &mut Database| {
            let mut query = database.connection.prepare_cached(
                "SELECT at, kind, workspace, seat, task, text FROM ledger
                 WHERE (?1 IS NULL OR workspace = ?1) AND (?2 IS NULL OR task = ?2) AND (?3 IS NULL OR seat = ?3)
                   AND (?4 IS NULL OR kind = ?4) AND at >= ?5
                 ORDER BY id DESC LIMIT ?6",
            )?;
            let entries = query.query_map(params![workspace, task, seat, kind, since.0, most], |row| {
                let (at, kind, workspace, seat, task, text) = row.try_into()?;
                Ok(Entry { at: Time(at), kind, workspace, seat, task, text })
            })?;
            entries.collect::<rusqlite::Result<Vec<_>>>()
        };
        Ok(self.run("read the ledger", read).await?.into_iter().rev().collect())
    }

    fn run<T, F>(&self, action: &'static str, job: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&mut Database) -> rusqlite::Result<T> + Send + 'static,
    {
        let (done, outcome) = oneshot::channel();
        _ = self.jobs.send(Box::new(|database| _ = done.send(job(database))));
        async move { outcome.await.cannot(action)?.cannot(action) }
    }
}

impl Database {
    fn commit(&mut self) -> rusqlite::Result<()> {
        let transaction = self.connection.transaction()?;
        for ((kind, id), json) in &self.unsaved_rows {
            match json {
                Some(json) => {
                    transaction.prepare_cached("REPLACE INTO state VALUES (?, ?, ?)")?.execute((kind, id, json))?
                }
                None => {
                    transaction.prepare_cached("DELETE FROM state WHERE kind = ? AND id = ?")?.execute((kind, id))?
                }
            };
        }
        for Entry { at, kind, workspace, seat, task, text } in &self.unsaved_ledger {
            let mut insert = transaction.prepare_cached("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?)")?;
            insert.execute((at.0, kind, workspace, seat, task, text))?;
        }
        if !self.unsaved_ledger.is_empty() {
            let mut trim = transaction.prepare_cached("DELETE FROM ledger WHERE id <= last_insert_rowid() - ?")?;
            trim.execute([MOST_LEDGER_ENTRIES])?;
        }
        transaction.commit()?;
        self.unsaved_rows.clear();
        self.unsaved_ledger.clear();
        Ok(())
    }
}
