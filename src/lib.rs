//! seatmux: a terminal in which one person runs a crew of coding agents. See docs/architecture.md.

pub mod agent;
pub mod cli;
pub mod client;
pub mod config;
pub mod contain;
pub mod engine;
pub mod far;
pub mod file;
pub mod forge;
pub mod git;
pub mod host;
pub mod http;
pub mod keeper;
pub mod log;
pub mod mask;
pub mod model;
pub mod notify;
pub mod paths;
pub mod plan;
pub mod sandbox;
pub mod server;
pub mod ssh;
pub mod store;
pub mod system;
pub mod term;
pub mod token;
pub mod tracker;
pub mod tty;
pub mod ui;
pub mod verb;
pub mod wire;

pub use model::{Error, ErrorKind, Result};
