//! The `[mask]` table: what the user wants masked, beyond what seatmux knows.

use regex::Regex;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MaskConfig {
    pub patterns: Vec<Pattern>,
}

#[derive(Debug, Clone)]
pub struct Pattern(pub Regex);

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        // The pattern may spell out what it is to hide, so the error does not quote it.
        let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        let unread = |error| serde::de::Error::custom(format!("this is no regular expression: {}", cause(error)));
        Regex::new(&String::deserialize(source)?).map(Pattern).map_err(unread)
    }
}
