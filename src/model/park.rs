//! Parking: an idle agent gives up its process and keeps its seat, until the next message brings it back.

use super::*;

impl Seat {
    pub fn is_parked(&self) -> bool {
        self.exit == Some(Exit::Parked)
    }

    pub fn is_parking(&self) -> bool {
        self.post.is_parking
    }
}

impl Model {
    pub fn park(&mut self, id: SeatId) -> Result<()> {
        let seat = self.present_seat(id)?;
        let is_needed = |task: &Task| task.is_with_builder() || seat.role != Role::Builder;
        let refusal = match seat.status() {
            _ if seat.is_parked() || seat.is_parking() => return Ok(()),
            _ if seat.agent.is_none() => "holds no agent".into(),
            _ if seat.task.is_some_and(|task| is_needed(&self.tasks[task])) => "is needed by its lane".into(),
            Status::Idle | Status::RateLimited if !seat.queue.is_empty() => "has a message waiting".into(),
            Status::Idle | Status::RateLimited => {
                self.seats.update(id, |seat| seat.post.is_parking = true);
                self.go_on_parking(id);
                return Ok(());
            }
            status => format!("is not idle: its status is {status}"),
        };
        Err(ErrorKind::Refused.because(format!("{} {refusal}", seat.name)))
    }

    pub(super) fn go_on_parking(&mut self, id: SeatId) {
        let parking = self.seats.get(id).filter(|seat| seat.is_parking());
        self.effects.extend(parking.map(|seat| Effect::Park { seat: id, pid: seat.pid }));
    }

    /// Its processes are gone.
    pub fn parked(&mut self, id: SeatId) {
        let Some(seat) = self.seats.edit(id).filter(|seat| seat.is_parking()) else { return };
        (seat.post.is_parking, seat.pid, seat.exit, seat.program) = (false, None, Some(Exit::Parked), Program::Agent);
        self.record_seat(id, "parked", "");
    }
}
