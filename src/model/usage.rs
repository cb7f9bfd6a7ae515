//! Token counts, their cost and their sums.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, AddAssign};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Model, Seat, SeatId, Time};

/// Four counts that do not overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub fn total(self) -> u64 {
        [self.output, self.cache_read, self.cache_write].into_iter().fold(self.input, u64::saturating_add)
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
        }
    }
}

/// One request to a model, as a transcript records it. A later record with the same id replaces it.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub id: String,
    pub model: String,
    pub at: Time,
    pub tokens: Tokens,
    /// The list price in US dollars, if the model's price is known.
    pub cost: Option<f64>,
}

impl Request {
    pub fn spend(&self) -> Spend {
        Spend { tokens: self.tokens, priced: self.cost.unwrap_or(0.0), unpriced: self.cost.is_none().into() }
    }
}

/// What one seat, or several, have used.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub tokens: Tokens,
    /// The list price of the requests whose price is known, in US dollars.
    pub priced: f64,
    /// How many requests have no known price.
    pub unpriced: u32,
}

impl Spend {
    /// The whole cost. An unknown price makes it unknown, never smaller.
    pub fn cost(self) -> Option<f64> {
        (self.unpriced == 0).then_some(self.priced)
    }
}

impl AddAssign for Spend {
    fn add_assign(&mut self, other: Self) {
        self.tokens = self.tokens + other.tokens;
        self.priced += other.priced;
        self.unpriced += other.unpriced;
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        let mut sum = Self::default();
        spends.for_each(|spend| sum += spend);
        sum
    }
}

/// How full a conversation's context window is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    pub used: Option<u64>,
    pub window: Option<u64>,
}

impl Fill {
    pub fn percent(self) -> Option<u8> {
        Some(self.used?.saturating_mul(100).checked_div(self.window?)?.min(100) as u8)
    }
}

/// One window of a subscription, as its agent reports it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub minutes: u64,
    pub used_percent: f64,
    pub resets: Option<Time>,
}

/// What decides the cost of a seat's next turn, and whether it may have one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    /// The model that last answered, by its full name.
    pub model: Option<String>,
    /// When its vendor may drop the conversation from the cache.
    pub warm_until: Option<Time>,
    limits: Vec<Limit>,
    limits_read: Time,
    /// A budget over it is spent, so no turn goes in.
    pub held: bool,
}

/// What a seat's transcript has newly shown. `None` means no news of that.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Count {
    pub spend: Option<Spend>,
    pub fill: Fill,
    pub model: Option<String>,
    pub warm_until: Option<Time>,
    /// The seat has left one conversation for another, of which the old fill and cache say nothing.
    pub starts_afresh: bool,
}

impl Seat {
    /// How long its cache stays warm: zero once it is cold, and `None` where that is not known.
    pub fn warm_for(&self, now: Time) -> Option<Duration> {
        self.meter.warm_until.filter(|_| self.agent.is_some()).map(|until| until.since(now))
    }

    /// A message waits for nothing but a budget.
    pub fn is_held_up(&self) -> bool {
        self.meter.held && !self.evidence.turn_under_way && !self.queue.is_empty()
    }
}

impl Model {
    /// It may come after the seat was stopped.
    pub fn counted(&mut self, id: SeatId, Count { spend, fill, model, warm_until, starts_afresh }: Count) {
        let Some(seat) = self.seats.edit(id).or_else(|| self.former.edit(id)) else { return };
        if starts_afresh {
            (seat.fill.used, seat.meter.warm_until) = (None, None);
        }
        seat.spend = spend.or(seat.spend);
        seat.meter.model = model.clone().or(seat.meter.model.take());
        seat.meter.warm_until = warm_until.or(seat.meter.warm_until);
        if let Some(agent) = &mut seat.agent {
            seat.fill = Fill { used: fill.used.or(seat.fill.used), window: fill.window.or(seat.fill.window) };
            agent.model = agent.model.take().or(model);
        }
        self.reckon();
    }

    pub fn limited(&mut self, id: SeatId, limits: Vec<Limit>) {
        let is_news = !limits.is_empty() && self.seats.get(id).is_some_and(|seat| seat.meter.limits != limits);
        if let Some(seat) = is_news.then(|| self.seats.edit(id)).flatten() {
            (seat.meter.limits, seat.meter.limits_read) = (limits, self.now);
        }
    }

    /// For each agent, the newest word on each window that has not been reset since.
    pub fn limits(&self, now: Time) -> Vec<(&str, Limit)> {
        let mut seats: Vec<_> = self.seats.iter().chain(self.former.iter()).collect();
        seats.sort_by_key(|seat| seat.meter.limits_read);
        let read = seats.iter().filter_map(|seat| Some((seat.agent.as_ref()?.name.as_str(), &seat.meter.limits)));
        let newest: BTreeMap<_, _> = read.filter(|(_, limits)| !limits.is_empty()).collect();
        let each = newest.into_iter().flat_map(|(agent, limits)| limits.iter().map(move |limit| (agent, *limit)));
        each.filter(|(_, limit)| limit.resets.is_none_or(|resets| resets > now)).collect()
    }
}
