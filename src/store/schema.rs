//! The database's tables, the steps that bring an older one up to date, and what becomes of a damaged one.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode};

use crate::model::{Context, ErrorKind, Model, Result};
use crate::paths::private_file;

pub const SCHEMA: usize = MIGRATIONS.len();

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

enum Unusable {
    Newer,
    Damaged(String),
    Other(rusqlite::Error),
}

impl From<rusqlite::Error> for Unusable {
    fn from(cause: rusqlite::Error) -> Self {
        match cause.sqlite_error_code() {
            // The last is SQLite's word for a missing table, and no code at all means a value of the wrong type.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
                Self::Damaged(cause.to_string())
            }
            Some(_) => Self::Other(cause),
        }
    }
}

/// A damaged one is moved to the path that comes last, and a new one takes its place.
pub fn open(path: &Path) -> Result<(Connection, Model, Option<PathBuf>)> {
    let (action, mut damaged) = (format!("open {}", path.display()), None);
    loop {
        private_file().open(path).cannot(&action)?;
        match read(path) {
            Ok((connection, model)) => return Ok((connection, model, damaged)),
            Err(Unusable::Newer) => {
                let error = ErrorKind::Refused.because(format!("{} was written by a newer seatmux", path.display()));
                return Err(error.hint("upgrade seatmux"));
            }
            Err(Unusable::Damaged(cause)) if damaged.is_none() => {
                let aside = damaged.insert(set_aside(path).cannot("set the damaged database aside")?);
                crate::log!("the database is damaged ({cause}), and was moved to {}", aside.display());
            }
            Err(Unusable::Damaged(cause)) => return Err(cause).cannot(&action),
            Err(Unusable::Other(cause)) => return Err(cause).cannot(&action),
        }
    }
}

fn read(path: &Path) -> Result<(Connection, Model), Unusable> {
    let mut connection = Connection::open(path)?;
    // Closing would otherwise write to one that is to stay untouched.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    migrate(&mut connection, MIGRATIONS.get(version as usize..).ok_or(Unusable::Newer)?)?;
    let mut model = Model::default();
    for row in connection.prepare("SELECT kind, id, json FROM state")?.query_map([], |row| row.try_into())? {
        let (kind, id, json): (String, u32, String) = row?;
        model.load(&kind, id, &json).map_err(|cause| Unusable::Damaged(format!("{kind} {id}: {cause}")))?;
    }
    Ok((connection, model))
}

fn set_aside(path: &Path) -> std::io::Result<PathBuf> {
    let aside = path.with_extension(format!("damaged-{}.db", jiff::Timestamp::now().as_millisecond()));
    for extension in ["db-wal", "db-shm", "db"].into_iter().filter(|end| path.with_extension(end).exists()) {
        std::fs::rename(path.with_extension(extension), aside.with_extension(extension))?;
    }
    Ok(aside)
}

fn migrate(connection: &mut Connection, steps: &[&str]) -> rusqlite::Result<()> {
    // A commit then survives any crash of ours without waiting for the disk; a power cut may lose the last few.
    connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL")?;
    if steps.is_empty() {
        return Ok(());
    }
    let transaction = connection.transaction()?;
    steps.iter().try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", SCHEMA as u32)?;
    transaction.commit()
}
