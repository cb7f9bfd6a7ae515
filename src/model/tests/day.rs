//! A day of 900 tasks over three projects, with stalls, rate limits and a full disk.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use crate::model::*;

const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
const TASKS: u32 = 900;

type Event = Box<dyn FnOnce(&mut Day)>;

#[derive(Default)]
struct Day {
    model: Model,
    now: i64,
    events: BTreeMap<(i64, usize), Event>,
    scheduled: usize,
    /// When each seat that is stuck for good became so.
    stuck: HashMap<SeatId, i64>,
    limited: HashMap<SeatId, i64>,
    resumed: usize,
    caught: usize,
    most_active: usize,
}

fn hire(vendor: &str) -> Hire {
    Hire { name: vendor.into(), vendor: vendor.into(), ..Hire::default() }
}

impl Day {
    fn at(&mut self, time: i64, event: impl FnOnce(&mut Day) + 'static) {
        self.scheduled += 1;
        self.events.insert((time.max(self.now), self.scheduled), Box::new(event));
    }

    fn after(&mut self, minutes: i64, event: impl FnOnce(&mut Model) + 'static) {
        self.at(self.now + minutes * MINUTE, |day| day.step(event));
    }

    fn step<T>(&mut self, event: impl FnOnce(&mut Model) -> T) -> T {
        let (outcome, change) = self.model.step(Time(self.now), event);
        let is_active = |task: &&Task| {
            task.column() == Column::InProgress && !matches!(task.stage, Stage::Queued | Stage::Cosigned)
                || task.is_with_planner()
        };
        self.most_active = self.most_active.max(self.model.tasks.iter().filter(is_active).count());
        change.effects.into_iter().for_each(|effect| self.run(effect));
        if self.model.next_chore().is_some() {
            self.at(self.now, Day::do_chore);
        }
        outcome
    }

    fn do_chore(&mut self) {
        match self.model.next_chore() {
            Some(Chore::PutAway(task)) => self.step(|model| model.archive(task, "pruned")),
            Some(Chore::Start(task)) if self.model.tasks[task].needs_plan() => {
                self.step(|model| model.seat_planner(task, hire("a")).unwrap())
            }
            Some(Chore::Start(task)) => self.step(|model| {
                let rules = Rules { merge: Merger::Auto, checks: vec!["check".into()], ..Rules::default() };
                let charter = Charter {
                    rules,
                    is_whole_plan: true,
                    is_from_board: true,
                    ..model.charter(&model.tasks[task]).clone()
                };
                model.give_lane(
                    task,
                    charter,
                    Lane {
                        worktree: "/lane".into(),
                        builder_agent: hire("a"),
                        verifier_agent: hire("b"),
                        ..Lane::default()
                    },
                );
            }),
            None => {}
        }
    }

    fn run(&mut self, effect: Effect) {
        match effect {
            Effect::Start(seat) => self.after(0, move |model| {
                model.started(seat, 1);
                model.reported(seat, Report::AtRest);
            }),
            Effect::Deliver { seat, turn } => self.at(self.now, move |day| {
                day.step(|model| model.delivered(seat, turn));
                day.take_turn(seat);
            }),
            Effect::Wake { seat, at } => self.at(at.0, move |day| day.step(|model| model.wake(seat))),
            Effect::Patrol(at) => self.at(at.0, |day| day.step(Model::patrol)),
            Effect::Prepare(task) => self.after(0, move |model| model.prepared(task, Ok(Commit("base".into())), None)),
            Effect::Check { task, commit } => {
                self.after(1, move |model| model.checked(task, &commit, Ok((Checks::Passed, Exhibit::default()))))
            }
            Effect::Merge { task, commit } => {
                let landed = Landed { source: commit.clone(), commit, onto: None };
                self.after(0, move |model| model.merge_ended(task, Ok(MergeOutcome::Landed(landed))));
            }
            _ => {}
        }
    }

    fn take_turn(&mut self, id: SeatId) {
        let Some((role, Some(task))) = self.model.seats.get(id).map(|seat| (seat.role, seat.task)) else { return };
        self.step(|model| model.reported(id, Report::Working));
        if let Some(resets) = self.limited.insert(id, 0).filter(|resets| *resets > 0) {
            assert!(
                (resets..resets + 2 * MINUTE).contains(&self.now),
                "it went on at {}, and its limit reset at {resets}",
                self.now
            );
            self.resumed += 1;
        } else if role == Role::Builder && task.0.is_multiple_of(41) {
            let resets = self.now + 45 * MINUTE;
            self.limited.insert(id, resets);
            return self.after(1, move |model| limit(model, id, Time(resets)));
        }
        match role {
            Role::Builder if task.0.is_multiple_of(37) => {
                self.stuck.entry(id).or_insert(self.now);
                self.after(0, move |model| stall(model, id));
            }
            // It ends each turn without handing in.
            Role::Builder if task.0.is_multiple_of(43) => {
                self.stuck.entry(id).or_insert(self.now);
                self.after(1, move |model| model.reported(id, Report::AtRest));
            }
            _ => self.after(if role == Role::Builder { 3 } else { 1 }, move |model| {
                match role {
                    Role::Planner => model.move_task(task, Column::AwaitsApproval),
                    Role::Builder => model.hand_in(task, Commit(task.to_string()), String::new(), DiffSize::default()),
                    _ => model
                        .rule(id, Ruling { verdict: Verdict::Cosigned, reason: "ok".into(), ticks: Vec::new() })
                        .map(drop),
                }
                .unwrap();
                model.reported(id, Report::AtRest);
            }),
        }
    }

    /// Every five minutes the person approves each spec, and cancels each task that has set off an alarm.
    fn person_looks(&mut self) {
        for item in self.model.inbox() {
            match (item.kind, item.seat.zip(item.task)) {
                (Need::Spec, _) => _ = self.step(|model| model.answer(item.id, "approve", Actor::Person)).unwrap(),
                (Need::Alarm, Some((seat, task))) => {
                    assert!(self.stuck.remove(&seat).is_some(), "a false alarm: {item:?}");
                    self.caught += 1;
                    self.step(|model| model.cancel(task)).unwrap();
                }
                _ => {}
            }
        }
        assert!(
            self.stuck.values().all(|since| self.now - since <= 15 * MINUTE),
            "unreported at {}: {:?}",
            self.now,
            self.stuck
        );
        assert!(self.model.briefing().len() < 1500, "{}", self.model.briefing());
        self.at(self.now + 5 * MINUTE, Day::person_looks);
    }

    fn run_until(&mut self, end: i64) {
        while let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) {
            let ((time, _), event) = next.remove_entry();
            self.now = time;
            event(self);
        }
    }

    fn alarms(&self) -> Vec<String> {
        self.model
            .inbox()
            .into_iter()
            .filter(|item| item.kind == Need::Alarm && item.seat.is_none())
            .map(|item| item.text)
            .collect()
    }
}

fn stall(model: &mut Model, seat: SeatId) {
    model.sighted(seat, Sight { is_stuck: true, ..Sight::default() });
}

fn limit(model: &mut Model, seat: SeatId, resets: Time) {
    let event = HookEvent::Failed { reason: "429".into(), rate_limited: true, resets: Some(resets) };
    model.hooked(seat, Hook { conversation: None, model: None, window: None, leaves_job: None, event });
    model.reported(seat, Report::Failed("429".into()));
}

#[test]
fn over_a_day_no_more_than_five_tasks_are_active_and_no_stall_goes_unreported() {
    let mut day = Day::default();
    day.step(|model| {
        let projects = ["/a", "/b", "/c"].map(|repo| model.open_project(repo.as_ref(), None).unwrap());
        for number in 0..TASKS {
            let criteria = (!number.is_multiple_of(10)).then(|| "it works".into()).into_iter().collect();
            let contract = Contract {
                title: "A title of some length, as real ones have, and then some more".into(),
                criteria,
                ..Contract::default()
            };
            let is_last = number == TASKS - 1;
            let card = Card {
                priority: Priority(if is_last { 9 } else { 1 + (number % 4) as u8 }),
                due: is_last.then_some(Time(DAY)),
                ..Card::default()
            };
            model.add_task(projects[number as usize % 3], format!("t{number}"), contract, card);
        }
        for (project, rank) in projects.into_iter().zip(1..) {
            model.set_policy(project, Policy { priority: Priority(rank), is_automatic: true, ..Policy::default() });
        }
    });
    day.person_looks();
    day.run_until(DAY / 8);
    assert!(day.alarms().is_empty());
    day.step(|model| model.machine_seen(Subject::Disk, Some(model.disk_shortage("0.1 GB", |_| true))));
    day.run_until(DAY / 4);
    assert!(
        matches!(&day.alarms()[..], [disk, due] if disk.contains("0.1 GB") && due.ends_with("not moving: t899")),
        "{:?}",
        day.alarms()
    );
    day.step(|model| model.machine_seen(Subject::Disk, None));
    assert_eq!(day.alarms().len(), 1);
    day.run_until(DAY);

    let merged = day.model.tasks.iter().filter(|task| task.stage == Stage::Merged).count();
    assert_eq!((day.most_active, merged + day.caught, day.alarms().len()), (SLOTS, TASKS as usize, 0));
    assert!(day.caught > 30 && day.resumed > 15, "{} {}", day.caught, day.resumed);
}

#[test]
fn a_stalled_child_is_nudged_then_its_parent_is_told_then_the_person() {
    let mut day = Day::default();
    let [lead, child] = day.step(|model| {
        let workspace = model.open_workspace(None, "/a".as_ref()).unwrap();
        let mut parent = None;
        [(); 2].map(|()| {
            let (program, agent, cwd) = (Program::Agent, Some(hire("a")), "/a".into());
            let new =
                NewSeat { name: None, workspace, parent, role: None, program, agent, cwd, task: None, prompt: None };
            *parent.insert(model.add_seat(new).unwrap())
        })
    });
    day.run_until(0);
    day.step(|model| model.reported(child, Report::Working));
    day.step(|model| stall(model, child));
    let seen =
        |day: &Day| [day.model.seats[child].queue.len(), day.model.seats[lead].queue.len(), day.model.inbox().len()];
    assert_eq!(seen(&day), [1, 0, 0]);
    day.run_until(5 * MINUTE);
    assert_eq!(seen(&day), [1, 1, 0]);
    day.step(|model| model.reported(lead, Report::Working));
    day.run_until(10 * MINUTE);
    let alarm = day.model.inbox().remove(0);
    assert_eq!((alarm.kind, alarm.seat), (Need::Alarm, Some(child)));
    day.step(|model| model.snooze(alarm.id, Duration::from_secs(60))).unwrap();
    assert!(day.model.inbox().is_empty());
    day.run_until(11 * MINUTE);
    assert_eq!(day.model.inbox(), [alarm]);
    day.step(|model| model.sighted(child, Sight::default()));
    assert!(day.model.inbox().is_empty());
}
