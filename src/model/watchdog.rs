//! The watchdog. It uses no model: it nudges once, then tells the parent, then the person, loudly.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::*;

const MINUTE: Duration = Duration::from_secs(60);
/// How long each step is given to work before the next is taken.
const PATIENCE: Duration = Duration::from_secs(5 * 60);
/// A worry that comes back sooner than this goes on from the step that it had reached.
const CALM: Duration = Duration::from_secs(10 * 60);
/// For a limit whose end the agent does not name.
const UNKNOWN_LIMIT: Duration = Duration::from_secs(5 * 60);
const NEARLY_FULL: u8 = 90;
const DUE_SOON: Duration = Duration::from_secs(24 * 3600);
const NOT_MOVING: Duration = Duration::from_secs(4 * 3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Alarm {
    pub id: AlarmId,
    pub subject: Subject,
    worry: Worry,
    pub text: String,
    step: Step,
    /// When to take the next step.
    due: Time,
    calm_since: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    Seat(SeatId),
    /// All of its tasks that are due and not moving, as one.
    Project(WorkspaceId),
    Disk,
    Memory,
}

/// A change of it starts the steps again.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Worry {
    Stalled,
    Dead,
    Idle {
        round: u32,
    },
    RateLimited {
        resets: Option<Time>,
    },
    ContextFull,
    /// The last task that joined those that are due.
    Due(TaskId),
    Full,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Step {
    Noticed,
    Nudged,
    ParentTold,
    Loud,
    Dismissed,
}

impl Alarm {
    pub fn is_ringing(&self) -> bool {
        self.step == Step::Loud && self.calm_since.is_none()
    }
}

impl Worry {
    fn nudge(self) -> Option<&'static str> {
        match self {
            Self::Stalled => {
                Some("You have shown nothing for a long time. If a command hangs, stop it. If all is well, go on.")
            }
            Self::Idle { .. } => {
                Some("Your work or verdict is not handed in. Finish it, or use `seatmux ask` if you need a decision.")
            }
            Self::RateLimited { .. } => Some("The rate limit should have reset. Go on where you stopped."),
            Self::ContextFull => Some("Your context is nearly full. Save your work, and write down what is left."),
            Self::Dead | Self::Due(_) | Self::Full => None,
        }
    }
}

impl Model {
    /// Its time has come: see [`Effect::Patrol`].
    pub fn patrol(&mut self) {
        self.next_patrol = None;
        let subjects = self
            .alarms
            .iter()
            .filter_map(|alarm| if let Subject::Seat(seat) = alarm.subject { Some(seat) } else { None });
        subjects.collect::<Vec<_>>().into_iter().for_each(|seat| self.watch_seat(seat));
        self.watch_due_tasks();
        self.release_held_items();
    }

    pub(super) fn patrol_at(&mut self, at: Time) {
        if self.next_patrol.is_none_or(|next| at < next) {
            self.next_patrol = Some(at);
            self.effects.push(Effect::Patrol(at));
        }
    }

    pub(super) fn watch_seat(&mut self, id: SeatId) {
        let worry = self.seats.get(id).filter(|seat| seat.agent.is_some()).and_then(|seat| self.worry_about(seat));
        self.follow(Subject::Seat(id), worry);
    }

    /// With what to say of it, and when to act first.
    fn worry_about(&self, seat: &Seat) -> Option<(Worry, String, Time)> {
        let task = seat.task.map(|task| &self.tasks[task]);
        let owes_work = |task: &&Task| {
            task.is_with_builder() && task.lane.builder == Some(seat.id)
                || task.is_with_planner() && task.lane.planner == Some(seat.id)
                || task.stage == Stage::Verifying && task.lane.verifier == Some(seat.id)
        };
        let fill = seat.fill.percent().filter(|percent| *percent >= NEARLY_FULL && self.is_unattended(seat));
        let (worry, text, wait) = match (seat.status(), &seat.exit, task.filter(owes_work), fill) {
            // A lane sees to its own seats.
            (_, Some(exit @ (Exit::Code(1..) | Exit::Signal(_))), ..) if task.is_none() => {
                (Worry::Dead, format!("has died ({exit})"), PATIENCE)
            }
            (Status::Exited | Status::NeedsInput | Status::Starting, ..) => return None,
            (Status::Stalled, ..) => (Worry::Stalled, "has stalled".into(), Duration::ZERO),
            (Status::RateLimited, ..) => {
                let resets = seat.evidence.limit_resets();
                (
                    Worry::RateLimited { resets },
                    "is rate-limited".into(),
                    resets.map_or(UNKNOWN_LIMIT, |at| at.since(self.now) + MINUTE),
                )
            }
            (_, _, Some(task), _) if seat.is_done() && !self.is_asking(seat.id) => {
                (Worry::Idle { round: task.lane.round }, "is idle with its task unfinished".into(), MINUTE)
            }
            (.., Some(percent)) if task.is_none_or(|task| !task.has_ended()) => {
                (Worry::ContextFull, format!("has used {percent}% of its context"), Duration::ZERO)
            }
            _ => return None,
        };
        Some((worry, text, self.now.plus(wait)))
    }

    /// No person sits at it.
    fn is_unattended(&self, seat: &Seat) -> bool {
        seat.task.is_some() || self.ancestors(seat).next().is_some_and(|parent| parent.agent.is_some())
    }

    pub(super) fn watch_due_tasks(&mut self) {
        let worry_time = |task: &Task| {
            Some(Time(task.card.due?.0 - DUE_SOON.as_millis() as i64).max(task.card.moved.plus(NOT_MOVING)))
        };
        let dated =
            self.tasks.iter().filter(|task| !task.has_ended()).filter_map(|task| Some((worry_time(task)?, task)));
        let (mut late, coming): (Vec<_>, Vec<_>) = dated.partition(|(at, _)| *at <= self.now);
        late.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
        let worries = self.projects.iter().map(|project| {
            let late: Vec<_> =
                late.iter().map(|(_, task)| task).filter(|task| task.workspace == project.workspace).collect();
            let names: Vec<_> = late.iter().map(|task| task.name.clone()).collect();
            let worry = late.first().map(|last| {
                (Worry::Due(last.id), format!("due, and not moving: {}", brief::some_files(&names)), self.now)
            });
            (Subject::Project(project.workspace), worry)
        });
        let (worries, next): (Vec<_>, _) = (worries.collect(), coming.iter().map(|(at, _)| *at).min());
        worries.into_iter().for_each(|(subject, worry)| self.follow(subject, worry));
        next.into_iter().for_each(|at| self.patrol_at(at));
    }

    /// The disk or the memory is nearly full, as `shortage` says, or is not.
    pub fn machine_seen(&mut self, subject: Subject, shortage: Option<String>) {
        self.follow(subject, shortage.map(|text| (Worry::Full, text, self.now)));
    }

    /// What to say of a disk that has only `left`, with the worktrees of ended lanes that are still there.
    pub fn disk_shortage(&self, left: &str, exists: impl Fn(&std::path::Path) -> bool) -> String {
        let ended = self.tasks.iter().filter(|task| task.has_ended() && task.has_lane() && !task.lane.is_borrowed);
        let spare: Vec<_> = ended
            .map(|task| &task.lane.worktree)
            .filter(|path| exists(path))
            .map(|path| path.display().to_string())
            .collect();
        let spare = if spare.is_empty() {
            String::new()
        } else {
            format!(". These worktrees could go: {}", brief::some_files(&spare))
        };
        format!("the disk is nearly full, with {left} left{spare}")
    }

    pub(super) fn alarm_item(&self, alarm: &Alarm) -> Item {
        let (seat, workspace) = match alarm.subject {
            Subject::Seat(seat) => (self.seats.get(seat), self.seats.get(seat).map(|seat| seat.workspace)),
            Subject::Project(workspace) => (None, Some(workspace)),
            Subject::Disk | Subject::Memory => (None, None),
        };
        let (seat, task) = (seat.map(|seat| seat.id), seat.and_then(|seat| seat.task));
        Item { seat, task, ..Item::new(alarm.id, Need::Alarm, workspace, alarm.text.clone()) }.offering(&["dismiss"])
    }

    pub(super) fn dismiss_alarm(&mut self, id: AlarmId) {
        self.alarms.update(id, |alarm| alarm.step = Step::Dismissed);
    }

    fn follow(&mut self, subject: Subject, worry: Option<(Worry, String, Time)>) {
        let known = self.alarms.iter().find(|alarm| alarm.subject == subject).cloned();
        let Some((worry, text, first)) = worry else {
            return known.into_iter().for_each(|alarm| self.calm_down(alarm));
        };
        let mut alarm = match known.clone() {
            Some(alarm) if alarm.worry == worry && alarm.calm_since.is_none() => Alarm { text, ..alarm },
            Some(alarm) if alarm.worry == worry => Alarm { text, calm_since: None, due: first, ..alarm },
            // The person knows of the project's trouble already.
            Some(alarm) if matches!(worry, Worry::Due(_)) && alarm.is_ringing() => Alarm { text, worry, ..alarm },
            other => {
                let id = other.map_or_else(|| AlarmId(self.next_id()), |alarm| alarm.id);
                Alarm { id, subject, worry, text, step: Step::Noticed, due: first, calm_since: None }
            }
        };
        if alarm.step < Step::Loud && alarm.due <= self.now {
            (alarm.step, alarm.due) = (self.escalate(&alarm), self.now.plus(PATIENCE));
        }
        if alarm.step < Step::Loud {
            self.patrol_at(alarm.due);
        }
        let same = |old: &Alarm| {
            (old.worry, &old.text, old.step, old.due, old.calm_since)
                == (alarm.worry, &alarm.text, alarm.step, alarm.due, None)
        };
        if !known.as_ref().is_some_and(same) {
            self.alarms.insert(alarm.id, alarm);
        }
    }

    fn calm_down(&mut self, alarm: Alarm) {
        let is_seated = matches!(alarm.subject, Subject::Seat(seat) if self.seats.get(seat).is_some());
        let forgotten = alarm.calm_since.unwrap_or(self.now).plus(CALM);
        if !is_seated || alarm.step == Step::Noticed || forgotten <= self.now {
            self.alarms.remove(alarm.id);
            return;
        }
        if alarm.calm_since.is_none() {
            self.alarms.update(alarm.id, |alarm| alarm.calm_since = Some(self.now));
        }
        self.patrol_at(forgotten);
    }

    /// Takes the next step that there is someone for.
    fn escalate(&mut self, alarm: &Alarm) -> Step {
        let seat = if let Subject::Seat(seat) = alarm.subject { self.seats.get(seat) } else { None };
        let may_nudge = |seat: &&Seat| self.is_unattended(seat) || matches!(alarm.worry, Worry::RateLimited { .. });
        if let (Some(seat), Some(nudge), Step::Noticed) =
            (seat.filter(may_nudge).map(|seat| seat.id), alarm.worry.nudge(), alarm.step)
        {
            self.record_seat(seat, "nudged", &alarm.text);
            self.enqueue(
                seat,
                nudge.into(),
                Sender::Engine,
                if alarm.worry == Worry::Stalled { Manner::Steer } else { Manner::InOrder },
            );
            return Step::Nudged;
        }
        let (parent, who) = match (alarm.subject, seat) {
            // A parent hears of a death at once, in its notices.
            (_, Some(seat)) => (self.ancestors(seat).next().filter(|_| alarm.worry != Worry::Dead), seat.name.clone()),
            (Subject::Project(workspace), _) => (self.chief(), format!("In {},", self.workspaces[workspace].name)),
            _ => (None, String::new()),
        };
        let parent =
            parent.filter(|parent| parent.agent.is_some() && parent.exit.is_none() && alarm.step < Step::ParentTold);
        let (parent, seat) = (parent.map(|parent| parent.id), seat.map(|seat| seat.id));
        seat.into_iter()
            .for_each(|seat| self.record_seat(seat, if parent.is_some() { "reported" } else { "alarm" }, &alarm.text));
        parent.map_or(Step::Loud, |parent| {
            self.queue_turn(parent, format!("{who} {}. See to it, or the person will be called.", alarm.text));
            Step::ParentTold
        })
    }
}
