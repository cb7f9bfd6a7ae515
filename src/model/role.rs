//! What a seat is there for, and how much its agent may do unasked.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Chief,
    Planner,
    Orchestrator,
    Builder,
    Verifier,
    Advisor,
    Shell,
}

/// Ordered from the narrowest to the widest. Each agent maps these to its own flags.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Permissions {
    /// The agent's own settings, unchanged.
    #[default]
    Ask,
    /// It edits files in its folder unasked.
    Edits,
    /// The agent's own mode for unattended work, with its safety checks still on.
    Auto,
}
