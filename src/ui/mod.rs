//! What a client sees: a stack of layers that read state and send verbs.

mod alerts;
mod bars;
mod board;
mod camera;
mod canvas;
mod clients;
mod copy;
mod desk;
mod dialog;
mod figures;
mod frame;
mod graph;
mod guest;
mod inbox;
mod input;
mod keyboard;
mod layer;
mod links;
mod looks;
mod outside;
mod pace;
mod paint;
mod presence;
mod review;
mod screen;
mod sheet;
mod sidebar;
mod stream;
mod usage;
mod verbs;

pub use clients::Clients;
pub use desk::{Desk, Sequel};
pub use screen::Screen;
pub use stream::{Recorder, Stream};
