//! The model under many events, with the clock passed in.

mod day;
mod gate;
mod sync;
