//! The crew's state and rules, with no I/O, no clock and no tokio.

pub mod canvas;
mod error;
mod hook;
mod id;
mod role;
mod usage;

pub use error::*;
pub use hook::*;
pub use id::*;
pub use role::*;
pub use usage::*;
