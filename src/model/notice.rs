//! Telling a parent agent what the seats and lanes under it have come to, so that it need not poll.
//!
//! Only the subjects are kept. The words are chosen when the parent can take them, so none is stale.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

/// What happens within this long goes in one message.
const GATHERING: Duration = Duration::from_millis(700);

/// What an agent can wait on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    Seat(SeatId),
    Wave(WorkspaceId),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Standing {
    #[default]
    Resting,
    Busy,
    InNeed,
}

/// What a parent has not heard of yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Untold {
    seats: BTreeSet<SeatId>,
    lanes: BTreeSet<TaskId>,
    since: Time,
    /// What it last learned of its wave's rest, which is not said twice.
    known_rest: Option<String>,
}

impl Untold {
    pub(super) fn is_empty(&self) -> bool {
        self.seats.is_empty() && self.lanes.is_empty()
    }
}

impl Model {
    /// Why the seat cannot go on without someone.
    pub fn need_of(&self, seat: &Seat) -> Option<String> {
        let is_open = |question: &&Question| question.seat == Some(seat.id) && question.answer.is_none();
        let asked =
            || self.questions.iter().find(is_open).map(|asked| format!("{} (inbox item {})", asked.text, asked.id));
        seat.trouble().or_else(asked)
    }

    /// No lane of the workspace can move by itself.
    pub fn wave_rests(&self, workspace: WorkspaceId) -> bool {
        // A queued task may be waiting for a slot that a lane in another workspace will free.
        let awaits_slot = self.lanes(workspace).any(|task| task.stage == Stage::Queued) && self.free_slots() == 0;
        !self.tasks.in_play().any(|task| (task.workspace == workspace || awaits_slot) && self.moves_by_itself(task))
    }

    pub fn begin_waiting(&mut self, seat: SeatId, topic: Topic) {
        self.awaited.push((seat, topic));
    }

    pub fn end_waiting(&mut self, seat: SeatId, topic: Topic) {
        let found = self.awaited.iter().position(|&awaited| awaited == (seat, topic));
        found.map(|at| self.awaited.swap_remove(at));
        self.wake(seat);
    }

    /// The seat has seen for itself how this stands.
    pub fn learned(&mut self, id: SeatId, topic: Topic) {
        let rest = if let Topic::Wave(workspace) = topic { self.rest_line(workspace) } else { None };
        let Some(news) = self.seats.edit(id).map(|seat| &mut seat.post.news) else { return };
        match topic {
            Topic::Seat(child) => _ = news.seats.remove(&child),
            Topic::Wave(workspace) => {
                news.lanes.retain(|&task| self.tasks[task].workspace != workspace);
                news.known_rest = rest;
            }
        }
    }

    pub(super) fn follow_standing(&mut self, id: SeatId) {
        let Some(seat) = self.seats.get(id).filter(|seat| seat.agent.is_some()) else { return };
        let standing = match seat.activity() {
            _ if self.need_of(seat).is_some() => Standing::InNeed,
            _ if seat.is_done() => Standing::Resting,
            Status::Working if seat.speaks_for_itself() => Standing::Busy,
            _ if seat.queue.iter().any(|&turn| self.turns[turn].manner != Manner::Command) => Standing::Busy,
            _ => return,
        };
        if standing == seat.post.standing {
            return;
        }
        match (seat.task, seat.parent) {
            (Some(task), _) if self.tasks[task].stage.is_work() => self.lane_moved(task),
            // An advisor's reply goes to whatever asked for it.
            _ if standing == Standing::Busy || standing == Standing::Resting && seat.role == Role::Advisor => {}
            (None, Some(parent)) => self.tell_of(parent, id),
            _ => {}
        }
        self.seats.update(id, |seat| seat.post.standing = standing);
    }

    pub(super) fn lane_moved(&mut self, id: TaskId) {
        let task = &self.tasks[id];
        let Some(lead) = self.waves[task.wave].lead.and_then(|lead| self.seats.get(lead)) else { return };
        // A chief hears of decisions through the inbox.
        if lead.role == Role::Chief {
            return;
        }
        let is_own_merge = matches!(task.stage, Stage::Merging | Stage::Merged)
            && self.charter(task).rules.merge == Merger::Orchestrator
            && lead.status() == Status::Working;
        let is_at_work = task.stage.is_work() && self.moves_by_itself(task);
        let Some(news) = self.news_for(lead.id).filter(|_| !is_own_merge) else { return };
        news.lanes.insert(id);
        news.known_rest.take_if(|_| is_at_work);
    }

    pub(super) fn tell_of(&mut self, parent: SeatId, child: SeatId) {
        self.news_for(parent).into_iter().for_each(|news| _ = news.seats.insert(child));
    }

    fn news_for(&mut self, parent: SeatId) -> Option<&mut Untold> {
        let news = &mut self.seats.edit(parent).filter(|seat| seat.agent.is_some())?.post.news;
        if news.is_empty() {
            news.since = self.now;
        }
        Some(news)
    }

    pub(super) fn tell_news(&mut self, id: SeatId) {
        let can_listen = |seat: &&Seat| seat.queue.is_empty() && (seat.is_at_prompt() || seat.is_parked());
        let Some(news) = self.seats.get(id).filter(can_listen).map(|seat| &seat.post.news) else { return };
        let is_untold = |topic| !self.awaited.contains(&(id, topic));
        let seats: Vec<_> = news.seats.iter().copied().filter(|&seat| is_untold(Topic::Seat(seat))).collect();
        let lanes = news.lanes.iter().map(|&task| &self.tasks[task]);
        let lanes: Vec<_> = lanes.filter(|task| is_untold(Topic::Wave(task.workspace))).collect();
        let (workspace, due) = (lanes.last().map(|task| task.workspace), news.since.plus(GATHERING));
        if seats.is_empty() && lanes.is_empty() {
            return;
        }
        if self.now < due {
            return self.effects.push(Effect::Wake { seat: id, at: due });
        }
        let rest = workspace.and_then(|workspace| self.rest_line(workspace));
        let lines: Vec<String> = (seats.iter().filter_map(|&seat| self.seat_line(seat)))
            .chain(lanes.iter().filter_map(|task| self.lane_line(task)))
            .chain(rest.filter(|rest| news.known_rest.as_ref() != Some(rest)))
            .collect();
        let waves: BTreeSet<_> = lanes.iter().map(|task| task.workspace).collect();
        for topic in seats.into_iter().map(Topic::Seat).chain(waves.into_iter().map(Topic::Wave)) {
            self.learned(id, topic);
        }
        if !lines.is_empty() {
            self.record_seat(id, "told", lines.join(" "));
            self.queue_turn(id, lines.join("\n"));
        }
    }

    fn seat_line(&self, id: SeatId) -> Option<String> {
        let (seat, name) = self.seats.get(id).map(|seat| (seat, &seat.name))?;
        match self.need_of(seat) {
            Some(need) => Some(format!("{name} needs someone: {}", headline(&need, 160))),
            None => seat.is_done().then(|| format!("{name} ended its turn. See `seatmux result {name}`.")),
        }
    }

    fn lane_line(&self, task: &Task) -> Option<String> {
        let name = &task.name;
        match task.stage {
            Stage::Blocked => Some(format!("Lane {name} is blocked: {}", headline(task.note.as_deref()?, 160))),
            Stage::Cosigned if self.why_only_a_person(task).is_none() => {
                Some(format!("Lane {name} is cosigned. You may `seatmux merge {name}`."))
            }
            _ => None,
        }
    }

    fn rest_line(&self, workspace: WorkspaceId) -> Option<String> {
        self.lanes(workspace).next().filter(|_| self.wave_rests(workspace))?;
        Some(match self.lanes(workspace).all(Task::has_ended) {
            true => "Every lane of the wave has ended. Next: `seatmux wave finish`.".into(),
            false => "The wave is at rest. See `seatmux wave status`.".into(),
        })
    }
}
