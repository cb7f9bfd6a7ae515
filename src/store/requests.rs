//! Requests to models, each counted once, for the seat that first showed it.

use rusqlite::params;

use super::Store;
use crate::model::{Request, Result, SeatId, Spend, Tokens};

impl Store {
    /// Adds what a seat's transcript has shown, and returns all that the seat has spent.
    pub async fn count(&self, seat: SeatId, requests: Vec<Request>) -> Result<Spend> {
        let count = self.run("count tokens", move |database| {
            let transaction = database.connection.transaction()?;
            for Request { id, model, at, tokens, cost } in requests {
                let counts = [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write];
                let [input, output, cache_read, cache_write] = counts.map(|count| count.min(u32::MAX.into()) as u32);
                let mut record = transaction.prepare_cached(
                    "INSERT INTO request VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE
                     SET input = ?5, output = ?6, cache_read = ?7, cache_write = ?8, cost = ?9 WHERE seat = ?2",
                )?;
                record.execute(params![id, seat.0, model, at.0, input, output, cache_read, cache_write, cost])?;
            }
            transaction.commit()?;
            let mut sums = database.connection.prepare_cached(
                "SELECT total(input), total(output), total(cache_read), total(cache_write),
                        total(cost), count(*) - count(cost)
                 FROM request WHERE seat = ?",
            )?;
            sums.query_row([seat.0], |row| {
                let sum = |column: usize| row.get::<_, f64>(column).map(|sum| sum as u64);
                let tokens = Tokens { input: sum(0)?, output: sum(1)?, cache_read: sum(2)?, cache_write: sum(3)? };
                Ok(Spend { tokens, priced: row.get(4)?, unpriced: row.get(5)? })
            })
        });
        count.await
    }
}
