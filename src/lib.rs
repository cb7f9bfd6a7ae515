//! seatmux: a terminal in which one person runs a crew of coding agents. See docs/architecture.md.

pub mod agent;
pub mod model;
pub mod term;
pub mod ui;

pub use model::{Error, ErrorKind, Result};
