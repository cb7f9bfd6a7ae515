//! One attached client.

use crate::engine::Engine;
use crate::wire::{AsyncLink, Request};

/// The request came with the terminal's descriptor: `link.take_descriptor()`.
pub async fn serve(_engine: Engine, _link: AsyncLink, _request: Request) {}
