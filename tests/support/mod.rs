//! The harness, and the stand-ins for what lies outside seatmux.

pub mod agents;
pub mod crew;
pub mod faults;
pub mod github;
pub mod host;
mod metered;
pub mod model_server;
mod model_wire;
pub mod ntfy;
pub mod person;
pub mod plans;
pub mod ssh;
pub mod store;
pub mod trackers;
pub mod tty;

use std::fmt::Display;
use std::time::{Duration, Instant};

pub use crew::{Crew, finish};

/// Far more than anything takes, even on a loaded machine. It only bounds a failure.
const DEADLINE: Duration = Duration::from_secs(90);
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Looks until `look` finds what it wants. At the deadline it fails with what it last saw.
#[track_caller]
pub fn eventually<T, Seen: Display>(mut look: impl FnMut() -> Result<T, Seen>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) if began.elapsed() > DEADLINE => panic!("still, at the deadline: {seen}"),
            Err(_) => std::thread::park_timeout(LOOK_EVERY),
        }
    }
}

/// A zombie counts as gone.
pub fn is_running(pid: impl Display) -> bool {
    let ps = std::process::Command::new("ps").args(["-o", "state=", "-p", &pid.to_string()]).output().unwrap();
    ps.stdout.first().is_some_and(|&state| state != b'Z')
}

/// Letters and digits for a secret that is the same each time, and stands in no file.
pub fn made_up(length: usize) -> String {
    let alphabet: Vec<char> = ('A'..='Z').chain('0'..='9').chain('a'..='z').collect();
    (1..=length).map(|n| alphabet[n * (n + length) * 29 % 61]).collect()
}
