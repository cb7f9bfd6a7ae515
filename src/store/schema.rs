//! The database's tables, and the steps that bring an older one up to date.

use std::path::Path;

use rusqlite::Connection;

use crate::model::{Context, ErrorKind, Result};

/// Step N takes a database from version N to N + 1. A released step never changes.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE state (kind TEXT NOT NULL, id INTEGER NOT NULL, json TEXT NOT NULL, PRIMARY KEY (kind, id));
    CREATE TABLE ledger (
        id INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL,
        workspace TEXT NOT NULL, seat TEXT, task TEXT, text TEXT NOT NULL
    );
    CREATE TABLE request (
        id TEXT PRIMARY KEY, seat INTEGER NOT NULL, model TEXT NOT NULL, at INTEGER NOT NULL,
        input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
        cost REAL
    );
    CREATE INDEX request_by_seat ON request (seat);
"];

pub fn open(path: &Path) -> Result<Connection> {
    let action = format!("open {}", path.display());
    let mut connection = Connection::open(path).cannot(&action)?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0)).cannot(&action)?;
    let Some(steps) = MIGRATIONS.get(version as usize..) else {
        let error = ErrorKind::Refused.because(format!("{} was written by a newer seatmux", path.display()));
        return Err(error.hint("upgrade seatmux"));
    };
    migrate(&mut connection, steps).cannot(&action)?;
    Ok(connection)
}

fn migrate(connection: &mut Connection, steps: &[&str]) -> rusqlite::Result<()> {
    // A commit then survives any crash of ours without waiting for the disk; a power cut may lose the last few.
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL")?;
    if steps.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    steps.iter().try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    transaction.commit()
}
