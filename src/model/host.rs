//! Which machine a seat or a lane is on, and how many more each has room for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

/// In place of a host's name, it asks for the one with the most free slots.
pub const ANY_HOST: &str = "any";

/// A link that has been silent for this long is dead.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(30);

/// A host that may be chosen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Berth {
    pub host: String,
    pub slots: usize,
}

/// Where a seat on another machine sits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Far {
    pub host: String,
    /// A relative one is under the host's root.
    pub folder: PathBuf,
}

/// A lane's checkout on a host has its project's folder and its own name, as at home.
pub fn far_folder(checkout: &Path) -> PathBuf {
    checkout.iter().skip(checkout.iter().count().saturating_sub(2)).collect()
}

impl Model {
    pub fn far(&self, seat: &Seat) -> Option<Far> {
        let of_lane = || Some(Far { host: self.lane_of(seat)?.lane.host.clone()?, folder: far_folder(&seat.cwd) });
        seat.ties.far.clone().or_else(of_lane)
    }

    pub fn free_slots_at(&self, Berth { host, slots }: &Berth) -> usize {
        let sits_there =
            |seat: &&Seat| seat.exit.is_none() && seat.ties.far.as_ref().is_some_and(|far| far.host == *host);
        self.slots_left_by_lanes(Some(host), *slots).saturating_sub(self.seats.iter().filter(sits_there).count())
    }

    /// The first of those with the most free slots, if any has one.
    pub fn roomiest<'a>(&self, berths: &'a [Berth]) -> Option<&'a Berth> {
        let counted = berths.iter().rev().map(|berth| (self.free_slots_at(berth), berth));
        counted.filter(|(free, _)| *free > 0).max_by_key(|(free, _)| *free).map(|(_, berth)| berth)
    }

    /// `outage` says why the seat's host cannot be heard, or is `None` once it can.
    pub fn link_changed(&mut self, id: SeatId, outage: Option<String>) {
        if self.seats.get(id).is_some_and(|seat| seat.evidence.outage != outage) {
            // A message that was on its way has its full time for a receipt again.
            self.seats.update(id, |seat| (seat.evidence.outage, seat.evidence.reported) = (outage, self.now));
            self.rearm_turn(id);
        }
    }

    /// The seat was told that its `done` or `verdict` was kept, and has not seen this answer.
    pub fn hand_in_refused(&mut self, id: SeatId, why: String) {
        if self.seats.get(id).is_some() && check_message(&why).is_ok() {
            self.queue_turn(id, why);
        }
    }
}
