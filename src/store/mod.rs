//! SQLite: the model's rows, the ledger and every counted request. One thread does all the work, in order.

mod requests;
mod schema;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc;

use rusqlite::{Connection, params};
use tokio::sync::oneshot;

pub use self::requests::{QUARTER_HOUR, Selection, Spender};
use crate::model::{Context, Entry, Model, Result, Row, Time};

type Job = Box<dyn FnOnce(&mut Database) + Send>;

pub struct Store {
    jobs: mpsc::Sender<Job>,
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
    pub fn open(path: &Path) -> Result<(Self, Model)> {
        let connection = schema::open(path)?;
        let model = load(&connection).cannot(format!("read {}", path.display()))?;
        let mut database = Database { connection, unsaved_rows: BTreeMap::new(), unsaved_ledger: Vec::new() };
        let (jobs, queue) = mpsc::channel::<Job>();
        std::thread::spawn(move || queue.into_iter().for_each(|job| job(&mut database)));
        Ok((Self { jobs }, model))
    }

    /// Saves the rows and their ledger entries in one transaction. It is queued at once, awaited or not.
    pub fn commit(&self, rows: Vec<Row>, ledger: Vec<Entry>) -> impl Future<Output = Result<()>> + use<> {
        self.run("save", |database| {
            database.unsaved_rows.extend(rows.into_iter().map(|row| ((row.kind, row.id), row.json)));
            database.unsaved_ledger.extend(ledger);
            database.commit()
        })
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
        transaction.commit()?;
        self.unsaved_rows.clear();
        self.unsaved_ledger.clear();
        Ok(())
    }
}

fn load(connection: &Connection) -> Result<Model, Box<dyn std::error::Error>> {
    let mut model = Model::default();
    let mut query = connection.prepare("SELECT kind, id, json FROM state")?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        model.load(row.get_ref(0)?.as_str()?, row.get(1)?, row.get_ref(2)?.as_str()?)?;
    }
    Ok(model)
}
