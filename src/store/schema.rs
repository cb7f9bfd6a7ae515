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
        cost REAL, turn INTEGER NOT NULL
    );
    CREATE INDEX request_by_time ON request (at);
    CREATE TABLE spender (seat INTEGER PRIMARY KEY, name TEXT NOT NULL, workspace INTEGER NOT NULL, task INTEGER);
    CREATE TABLE turn (
        seat INTEGER NOT NULL, at INTEGER NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (seat, at)
    ) WITHOUT ROWID;
    CREATE INDEX turn_by_number ON turn (seat, number);

    -- The requests of each quarter of an hour, summed by the two triggers below.
    CREATE TABLE tally (
        at INTEGER NOT NULL, seat INTEGER NOT NULL, turn INTEGER NOT NULL, model TEXT NOT NULL,
        input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
        cost REAL NOT NULL, unpriced INTEGER NOT NULL, PRIMARY KEY (at, seat, turn, model)
    ) WITHOUT ROWID;
    CREATE INDEX tally_by_seat ON tally (seat);
    CREATE TRIGGER tally_request AFTER INSERT ON request BEGIN
        INSERT INTO tally VALUES (
            new.at - new.at % 900000, new.seat, new.turn, new.model,
            new.input, new.output, new.cache_read, new.cache_write, coalesce(new.cost, 0), new.cost IS NULL
        ) ON CONFLICT DO UPDATE SET
            input = input + new.input, output = output + new.output,
            cache_read = cache_read + new.cache_read, cache_write = cache_write + new.cache_write,
            cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced;
    END;
    CREATE TRIGGER tally_growth AFTER UPDATE ON request BEGIN
        UPDATE tally SET
            input = input + new.input - old.input, output = output + new.output - old.output,
            cache_read = cache_read + new.cache_read - old.cache_read,
            cache_write = cache_write + new.cache_write - old.cache_write,
            cost = cost + (coalesce(new.cost, 0) - coalesce(old.cost, 0)),
            unpriced = unpriced + (new.cost IS NULL) - (old.cost IS NULL)
        WHERE (at, seat, turn, model) = (old.at - old.at % 900000, old.seat, old.turn, old.model);
    END;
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
