//! List prices of models, from assets/prices.toml and the user's config.

use std::collections::BTreeMap;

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

    /// The price of one request, of whose cache writes `cached_for_an_hour` are kept that long.
    pub(super) fn cost(&self, model: &str, tokens: Tokens, cached_for_an_hour: u64) -> Option<f64> {
        let usual = self.0.get(model).or_else(|| self.0.get(undated(model)?))?;
        let prompt = Tokens { output: 0, ..tokens }.total();
        let price = usual.long.as_deref().filter(|_| usual.long_above.is_some_and(|most| prompt > most));
        let price = price.unwrap_or(usual);
        let cache_write = price.cache_write.unwrap_or(price.input);
        let parts = [
            (tokens.input, price.input),
            (tokens.output, price.output),
            (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
            (tokens.cache_write.saturating_sub(cached_for_an_hour), cache_write),
            (cached_for_an_hour, price.cache_write_1h.unwrap_or(cache_write)),
        ];
        Some(parts.iter().map(|(count, price)| *count as f64 * price).sum::<f64>() / 1e6)
    }
}

/// The model of which `model` is a snapshot, as in `-20251001` or `-2026-04-23`.
fn undated(model: &str) -> Option<&str> {
    let (name, date) = model.split_at(model.find("-20")?);
    date.chars().all(|c| c == '-' || c.is_ascii_digit()).then_some(name)
}
