//! What a new server makes of the state that the last one left, after a crash, an upgrade or a reboot.

use std::path::{Path, PathBuf};

use super::*;

impl Seat {
    /// Its agent was running when the machine or the keeper stopped.
    pub fn is_cut_off(&self) -> bool {
        self.exit == Some(Exit::CutOff)
    }
}

impl Model {
    /// Takes up whatever was left unfinished. `held` are the seats that the keeper has.
    pub fn recover(&mut self, held: &[(SeatId, u32)], is_same_keeper: bool) {
        self.seat_strays(held);
        for id in self.seats.iter().map(|seat| seat.id).collect::<Vec<_>>() {
            let seat = &self.seats[id];
            let can_return =
                |agent: &Hire| seat.program == Program::Agent || agent.typed.is_some() || seat.conversation.is_some();
            match held.iter().rfind(|(held, _)| *held == id) {
                Some(&(_, pid)) => self.started(id, pid),
                None if seat.exit.is_some() => {}
                // The order to start it never reached the keeper.
                None if is_same_keeper && seat.pid.is_none() => self.effects.push(Effect::Start(id)),
                None if seat.agent.as_ref().is_some_and(can_return) => self.cut_off(id),
                None if seat.program == Program::Shell => self.restart_shell(id),
                None => self.exited(id, Exit::Lost("the keeper stopped".into())),
            }
            self.recover_turn(id);
            self.distrust_dialog(id);
            self.go_on_parking(id);
        }
        for &(seat, pid) in held.iter().filter(|(seat, _)| self.seats.get(*seat).is_none()) {
            self.effects.push(Effect::End { seat, pid: Some(pid), how: Ending::Everything });
        }
        for question in self.questions.iter().map(|question| question.id).collect::<Vec<_>>() {
            self.asker_left(question);
        }
        self.resume_lanes();
        self.resume_feeds();
        self.reopen_order_pages();
        self.patrol();
    }

    /// The messages that have not gone in wait for its return.
    fn cut_off(&mut self, id: SeatId) {
        let Some(seat) = self.seats.edit(id) else { return };
        let waiting = seat.queue.split_off(seat.queue.len() - seat.waiting_messages());
        seat.program = Program::Agent;
        self.exited(id, Exit::CutOff);
        self.seats.update(id, |seat| seat.queue = waiting);
    }

    /// What a seat that was cut off must hear for its lane to go on.
    pub(super) fn word_on_return(&self, id: SeatId) -> Option<String> {
        let seat = self.seats.get(id).filter(|seat| seat.is_cut_off())?;
        let task = &self.tasks[seat.task?];
        let news = "A restart cut you off before you had finished. Your work so far is in your folder. Go on.";
        match seat.role {
            Role::Verifier if task.stage == Stage::Verifying => Some(brief::verifier(task, self.charter(task))),
            Role::Builder if task.is_with_builder() && seat.conversation.is_none() => Some(self.opening(task, news)),
            Role::Builder if task.is_with_builder() => Some(news.into()),
            Role::Planner if task.is_with_planner() => Some(news.into()),
            _ => None,
        }
    }

    /// A shell is in another folder now.
    pub fn moved_to(&mut self, id: SeatId, folder: PathBuf) {
        if self.seats.get(id).is_some_and(|seat| seat.cwd != folder) && folder.to_str().is_some() {
            self.seats.update(id, |seat| seat.cwd = folder);
        }
    }

    /// Programs that the database has never heard of, as after damage or a full disk, are seated again as shells.
    fn seat_strays(&mut self, held: &[(SeatId, u32)]) {
        let strays: Vec<_> = held.iter().map(|&(seat, _)| seat).filter(|seat| seat.0 > self.last_id).collect();
        self.last_id = strays.iter().map(|seat| seat.0).fold(self.last_id, u32::max);
        for seat in strays {
            let Ok(workspace) = self.open_workspace(Some("found"), Path::new("/")) else { return };
            let next = std::mem::replace(&mut self.last_id, seat.0 - 1);
            let (name, cwd, program) = (Some(format!("seat-{seat}")), "/".into(), Program::Shell);
            let (parent, role, agent, task, prompt) = Default::default();
            _ = self.add_seat(NewSeat { name, workspace, parent, role, program, agent, cwd, task, prompt });
            self.effects.retain(|effect| *effect != Effect::Start(seat));
            self.last_id = next;
        }
    }

    /// Tells the person, in the inbox.
    pub fn announce(&mut self, text: String) {
        _ = self.ask(None, text, vec!["noted".into()]);
    }
}
