//! List prices of models, from assets/prices.toml and the user's config.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

use crate::model::Tokens;

/// US dollars for a million tokens. A cache price that is left out is that of input.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    cache_write_1h: Option<f64>,
    /// How long its vendor keeps a prompt in the cache, at the least.
    cache_minutes: Option<u16>,
    /// The length of prompt, in tokens, past which the whole request has the `long` price.
    long_above: Option<u64>,
    long: Option<Box<Price>>,
}

pub struct Prices(BTreeMap<String, Price>);

impl Prices {
    pub fn new(overrides: &BTreeMap<String, Price>) -> Self {
        let mut prices: BTreeMap<String, Price> =
            toml::from_str(include_str!("../../assets/prices.toml")).expect("the built-in prices read");
        prices.extend(overrides.clone());
        Self(prices)
    }

    fn of(&self, model: &str) -> Option<&Price> {
        self.0.get(model).or_else(|| self.0.get(undated(model)?))
    }

    pub(super) fn cache_life(&self, model: &str) -> Option<Duration> {
        self.of(model)?.cache_minutes.map(|minutes| Duration::from_mins(minutes.into()))
    }

    /// The price of many requests, if none had a long prompt or was cached for an hour.
    pub fn usual_cost(&self, model: &str, tokens: Tokens) -> Option<f64> {
        Some(self.of(model)?.cost(tokens, 0))
    }

    /// The price of one request, of whose cache writes `cached_for_an_hour` are kept that long.
    pub(super) fn cost(&self, model: &str, tokens: Tokens, cached_for_an_hour: u64) -> Option<f64> {
        let usual = self.of(model)?;
        let prompt = Tokens { output: 0, ..tokens }.total();
        let price = usual.long.as_deref().filter(|_| usual.long_above.is_some_and(|most| prompt > most));
        Some(price.unwrap_or(usual).cost(tokens, cached_for_an_hour))
    }
}

impl Price {
    fn cost(&self, tokens: Tokens, cached_for_an_hour: u64) -> f64 {
        let cache_write = self.cache_write.unwrap_or(self.input);
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write.saturating_sub(cached_for_an_hour), cache_write),
            (cached_for_an_hour, self.cache_write_1h.unwrap_or(cache_write)),
        ];
        parts.iter().map(|(count, price)| *count as f64 * price).sum::<f64>() / 1e6
    }
}

/// The model of which `model` is a snapshot, as in `-20251001` or `-2026-04-23`.
fn undated(model: &str) -> Option<&str> {
    let (name, date) = model.split_at(model.find("-20")?);
    date.chars().all(|c| c == '-' || c.is_ascii_digit()).then_some(name)
}
