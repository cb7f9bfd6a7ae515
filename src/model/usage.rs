//! Token counts, their cost and their sums.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

use super::Time;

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
