//! What can befall a server.

use std::path::PathBuf;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Crew, eventually, is_running};

/// Returns once the process is gone.
pub fn kill(pid: &Value) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), Signal::KILL).unwrap();
    eventually(|| if is_running(pid) { Err("it still runs") } else { Ok(()) });
}

impl Crew {
    pub fn status(&self) -> Value {
        self.json(&["server", "status"])
    }

    pub fn data(&self) -> PathBuf {
        self.status()["data"].as_str().unwrap().into()
    }

    pub fn crash(&self) {
        kill(&self.status()["pid"]);
    }

    /// Ends the keeper, and so the server and every seat.
    pub fn reboot(&self) {
        let (status, seats) = (self.status(), self.json(&["list"]));
        kill(&status["keeper"]["pid"]);
        for pid in seats.as_array().unwrap().iter().chain([&status]).map(|process| &process["pid"]) {
            eventually(|| if is_running(pid) { Err(format!("{pid} still runs")) } else { Ok(()) });
        }
    }

    /// Whether any file in the data folder holds these bytes as they are.
    pub fn has_on_disk(&self, text: &str) -> bool {
        let mut grep = self.program("grep", &["-rqsF", "--devices=skip", "--", text]);
        grep.arg(self.data()).status().unwrap().success()
    }
}

/// A small generator, so that a seed gives the same run everywhere.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}
