//! Requests to models, each counted once, for the seat that first showed it, and their sums.

use rusqlite::{Connection, Row, params};

use super::Store;
use crate::model::{Request, Result, SeatId, Spend, TaskId, Time, Tokens, WorkspaceId};

/// The span of one row of `tally`. Every time zone's day begins at a multiple of it.
pub const QUARTER_HOUR: i64 = 15 * 60 * 1000;
const SUMS: &str = "total(input), total(output), total(cache_read), total(cache_write), total(cost), total(unpriced)";

/// What must be known of a seat for as long as its tokens are, which is after the model has forgotten it.
#[derive(Debug, Clone)]
pub struct Spender {
    pub seat: SeatId,
    pub name: String,
    pub workspace: WorkspaceId,
    pub task: Option<TaskId>,
}

/// Which requests to sum.
#[derive(Debug, Clone, Copy, Default)]
pub struct Selection {
    pub since: Time,
    pub seat: Option<SeatId>,
    pub workspace: Option<WorkspaceId>,
    pub task: Option<TaskId>,
}

#[derive(Debug, Clone)]
pub struct CountedTurn {
    pub spender: Spender,
    /// From 1 in each seat. Tokens that were spent before any known turn are in turn 0.
    pub number: u32,
    pub text: String,
}

impl Store {
    /// Adds the turns that a seat has begun and what its transcript has shown. Returns all that the seat has spent.
    pub async fn count(&self, spender: Spender, turns: Vec<(Time, String)>, requests: Vec<Request>) -> Result<Spend> {
        let count = self.run("count tokens", move |database| {
            let transaction = database.connection.transaction()?;
            let Spender { seat, name, workspace, task } = spender;
            let mut name_it = transaction.prepare_cached("REPLACE INTO spender VALUES (?, ?, ?, ?)")?;
            name_it.execute((seat.0, name, workspace.0, task.map(u32::from)))?;
            drop(name_it);
            for (at, text) in turns {
                let mut begin = transaction.prepare_cached(
                    "REPLACE INTO turn SELECT ?1, ?2, coalesce(max(number), 0) + 1, ?3 FROM turn WHERE seat = ?1",
                )?;
                begin.execute((seat.0, at.0, text))?;
            }
            requests.iter().try_for_each(|request| record(&transaction, seat, request))?;
            transaction.commit()?;
            let mut sums = database.connection.prepare_cached(&format!("SELECT {SUMS} FROM tally WHERE seat = ?"))?;
            sums.query_row([seat.0], spend)
        });
        count.await
    }

    pub async fn spent_by_seat(&self, selection: Selection) -> Result<Vec<(Spender, Spend)>> {
        let named = "JOIN spender ON spender.seat = sums.seat ORDER BY workspace, sums.seat";
        self.sum(selection, QUARTER_HOUR, "seat", named, spender).await
    }

    pub async fn spent_by_model(&self, selection: Selection) -> Result<Vec<(String, Spend)>> {
        self.sum(selection, QUARTER_HOUR, "model", "ORDER BY model", |row| row.get("model")).await
    }

    /// The newest turns, oldest first.
    pub async fn spent_by_turn(&self, selection: Selection, most: u32) -> Result<Vec<(CountedTurn, Spend)>> {
        let named = format!(
            "JOIN spender ON spender.seat = sums.seat LEFT JOIN turn ON turn.seat = sums.seat AND number = sums.turn
             ORDER BY at DESC LIMIT {most}"
        );
        let turn = |row: &Row| {
            let text = row.get::<_, Option<_>>("text")?.unwrap_or_default();
            Ok(CountedTurn { spender: spender(row)?, number: row.get("turn")?, text })
        };
        Ok(self.sum(selection, QUARTER_HOUR, "seat, turn", &named, turn).await?.into_iter().rev().collect())
    }

    /// In order, with times no coarser than `step` milliseconds.
    pub async fn spent_over_time(&self, selection: Selection, step: i64) -> Result<Vec<(Time, Spend)>> {
        self.sum(selection, step, "at", "ORDER BY at", |row| row.get("at").map(Time)).await
    }

    /// Whole quarters of an hour come from `tally`, so the cost does not grow with the number of requests.
    async fn sum<Key: Send + 'static>(
        &self,
        Selection { since, seat, workspace, task }: Selection,
        step: i64,
        group: &str,
        ending: &str,
        key: fn(&Row) -> rusqlite::Result<Key>,
    ) -> Result<Vec<(Key, Spend)>> {
        let tallied_from = match step % QUARTER_HOUR {
            0 => (since.0.max(0) + QUARTER_HOUR - 1) / QUARTER_HOUR * QUARTER_HOUR,
            _ => i64::MAX,
        };
        let chosen = "(coalesce(?3, ?4, ?5) IS NULL OR seat IN (SELECT seat FROM spender
             WHERE (?3 IS NULL OR seat = ?3) AND (?4 IS NULL OR workspace = ?4) AND (?5 IS NULL OR task = ?5)))";
        let sql = format!(
            "SELECT * FROM (SELECT {SUMS}, {group} FROM (
                 SELECT at, seat, turn, model, input, output, cache_read, cache_write, cost, unpriced
                 FROM tally WHERE at >= ?2 AND {chosen}
                 UNION ALL
                 SELECT at, seat, turn, model, input, output, cache_read, cache_write, cost, cost IS NULL
                 FROM request WHERE at >= ?1 AND at < ?2 AND {chosen}
             ) GROUP BY {group}) AS sums {ending}"
        );
        let sum = self.run("sum tokens", move |database| {
            let (seat, workspace, task) = (seat.map(u32::from), workspace.map(u32::from), task.map(u32::from));
            let mut query = database.connection.prepare_cached(&sql)?;
            let read = |row: &Row| Ok((key(row)?, spend(row)?));
            query.query_map((since.0, tallied_from, seat, workspace, task), read)?.collect()
        });
        sum.await
    }
}

/// A later record of a request replaces an earlier one, unless it is another seat's copy or has lost its counts.
fn record(connection: &Connection, seat: SeatId, request: &Request) -> rusqlite::Result<()> {
    let Request { id, model, at, tokens, cost, .. } = request;
    let counts = [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write];
    let [input, output, cache_read, cache_write] = counts.map(|count| count.min(u32::MAX.into()) as u32);
    let mut record = connection.prepare_cached(
        "INSERT INTO request (id, seat, model, at, input, output, cache_read, cache_write, cost, turn)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
                 coalesce((SELECT number FROM turn WHERE seat = ?2 AND at <= ?4 ORDER BY at DESC LIMIT 1), 0))
         ON CONFLICT (id) DO UPDATE SET input = ?5, output = ?6, cache_read = ?7, cache_write = ?8, cost = ?9
         WHERE seat = ?2 AND output <= ?6",
    )?;
    record.execute(params![id, seat.0, model, at.0, input, output, cache_read, cache_write, cost]).map(drop)
}

fn spend(row: &Row) -> rusqlite::Result<Spend> {
    let sum = |column: usize| row.get::<_, f64>(column).map(|sum| sum as u64);
    let tokens = Tokens { input: sum(0)?, output: sum(1)?, cache_read: sum(2)?, cache_write: sum(3)? };
    Ok(Spend { tokens, priced: row.get(4)?, unpriced: sum(5)? as u32 })
}

fn spender(row: &Row) -> rusqlite::Result<Spender> {
    let (seat, workspace) = (SeatId(row.get("seat")?), WorkspaceId(row.get("workspace")?));
    Ok(Spender { seat, workspace, name: row.get("name")?, task: row.get::<_, Option<_>>("task")?.map(TaskId) })
}
