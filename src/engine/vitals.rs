//! Looking at the machine's disk and memory, once a minute while agents work or something is short.

use std::time::Duration;

use super::Engine;
use crate::model::*;
use crate::system;

const LOOK_EVERY: Duration = Duration::from_secs(60);
const GB: u64 = 1 << 30;

/// Under a twentieth is left, and that is under `enough`.
fn is_short((free, total): (u64, u64), enough: u64) -> bool {
    free < (total / 20).min(enough)
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / GB as f64)
}

impl Engine {
    pub(super) async fn watch_vitals(self) {
        let is_worth_a_look = |model: &Model| {
            let is_short = model.alarms.iter().any(|alarm| matches!(alarm.subject, Subject::Disk | Subject::Memory));
            (is_short || model.seats.iter().any(|seat| seat.agent.is_some() && seat.status() == Status::Working))
                .then_some(())
        };
        loop {
            self.until(is_worth_a_look).await;
            self.look_at_machine();
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub(super) fn look_at_machine(&self) {
        let space = rustix::fs::statvfs(&self.paths.data)
            .ok()
            .map(|disk| (disk.f_bavail * disk.f_frsize, disk.f_blocks * disk.f_frsize));
        let disk = space
            .filter(|space| is_short(*space, 2 * GB))
            .map(|(free, _)| self.model().disk_shortage(&gigabytes(free), |lane| lane.exists()));
        let failure = self.saving.failure.borrow().clone();
        let disk = failure.map(|error| format!("the seats go on, but nothing is being saved: {error}")).or(disk);
        let memory = system::memory().filter(|memory| is_short(*memory, GB));
        let memory = memory.map(|(free, _)| {
            format!("memory is nearly full, with {} left. `seatmux park SEAT` frees an idle agent's", gigabytes(free))
        });
        self.change(|model| {
            model.machine_seen(Subject::Disk, disk);
            model.machine_seen(Subject::Memory, memory);
        });
    }
}
