//! Random events, in any order and with stale results among them, against the promises of the gate.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::model::*;

const TASKS: usize = 7;

/// The world outside the model, which remembers what really happened.
struct World {
    model: Model,
    tasks: Vec<TaskId>,
    pending: Vec<Effect>,
    commits: u32,
    passed: HashSet<String>,
    cosigned: HashSet<String>,
    forced: HashSet<String>,
    /// The commit that each verifier was seated for.
    given: Vec<(SeatId, Commit)>,
    rows: std::collections::BTreeMap<(String, u32), String>,
}

impl World {
    fn new(merge: Merger) -> Self {
        let mut world = Self {
            model: Model::default(),
            tasks: Vec::new(),
            pending: Vec::new(),
            commits: 0,
            passed: HashSet::new(),
            cosigned: HashSet::new(),
            forced: HashSet::new(),
            given: Vec::new(),
            rows: Default::default(),
        };
        let task = |number: usize| {
            let hire = |vendor: &str| Hire { name: vendor.into(), vendor: vendor.into(), ..Hire::default() };
            let contract = Contract {
                after: (number == TASKS - 1).then(|| "t0".into()).into_iter().collect(),
                ..Contract::default()
            };
            NewTask {
                name: format!("t{number}"),
                contract,
                lane: Lane {
                    worktree: "/lane".into(),
                    builder_agent: hire("a"),
                    verifier_agent: hire("b"),
                    ..Lane::default()
                },
            }
        };
        let charter =
            Charter { rules: Rules { merge, checks: vec!["check".into()], ..Rules::default() }, ..Charter::default() };
        world.tasks = world.step(|model| {
            let workspace = model.open_workspace(None, "/repo".as_ref()).unwrap();
            model.start_wave(workspace, None, charter, (0..TASKS).map(task).collect()).unwrap()
        });
        world
    }

    fn step<T>(&mut self, event: impl FnOnce(&mut Model) -> T) -> T {
        let (outcome, change) = self.model.step(Time(0), event);
        for Row { kind, id, json } in change.rows {
            _ = if let Some(json) = json { self.rows.insert((kind, id), json) } else { self.rows.remove(&(kind, id)) };
        }
        for effect in change.effects {
            match &effect {
                Effect::Start(seat) => {
                    let seat = self.model.seats.get(*seat).filter(|seat| seat.role == Role::Verifier);
                    let commit = seat.and_then(|seat| self.model.tasks[seat.task?].lane.handed_in.as_ref());
                    self.given.extend(seat.zip(commit).map(|(seat, handed_in)| (seat.id, handed_in.commit.clone())));
                }
                Effect::Merge { commit: Commit(commit), .. } => {
                    assert!(
                        self.forced.contains(commit) || self.passed.contains(commit) && self.cosigned.contains(commit),
                        "{commit}"
                    );
                    self.pending.push(effect);
                }
                Effect::Prepare(_) | Effect::Check { .. } => self.pending.push(effect),
                _ => {}
            }
        }
        outcome
    }

    fn act(&mut self, kind: u8, which: usize, how: u8) {
        let task = self.tasks[which % TASKS];
        self.commits += 1;
        let new = Commit(self.commits.to_string());
        let lane = self.model.tasks[task].lane.clone();
        match kind {
            0..=7 if !self.pending.is_empty() => self.finish(which, how, new),
            8..=10 => drop(self.step(|model| model.hand_in(task, new, String::new(), DiffSize::default()))),
            11..=15 if !self.given.is_empty() => {
                // Mostly a recent verifier, but any that was ever seated may speak.
                let (seat, commit) = self.given[self.given.len() - 1 - which % self.given.len().min(4)].clone();
                let verdicts =
                    [Verdict::Refuted, Verdict::NotVerified, Verdict::VerifiedDone, Verdict::VerifiedNotDone];
                let verdict = verdicts.get(usize::from(how)).copied().unwrap_or(Verdict::Cosigned);
                self.cosigned.extend((verdict == Verdict::Cosigned).then_some(commit.0));
                _ = self.step(|model| model.rule(seat, Ruling { verdict, reason: "why".into(), ticks: Vec::new() }));
            }
            16 | 17 => drop(self.step(|model| model.merge(task, Actor::Person, None))),
            18 if how == 0 => {
                self.forced.insert(new.0.clone());
                _ = self.step(|model| model.force_merge(task, new, None));
            }
            18 => drop(self.step(|model| model.retry(task, (how == 1).then_some("advice")))),
            19 if how < 3 => drop(self.step(|model| model.pause(task))),
            19 if how == 3 => {
                drop(self.step(|model| model.reassign(task, lane.verifier_agent, lane.builder_agent, "")))
            }
            19 if how == 4 => self.crash(),
            19 => {
                let seat = if how.is_multiple_of(2) { lane.builder } else { lane.verifier };
                self.step(|model| seat.map(|seat| model.exited(seat, Exit::Code(1))));
            }
            _ => {}
        }
    }

    fn finish(&mut self, which: usize, how: u8, new: Commit) {
        let failure = || ErrorKind::Failed.because("git failed");
        match self.pending.remove(which % self.pending.len()) {
            Effect::Prepare(task) => {
                self.step(|model| model.prepared(task, if how == 0 { Err(failure()) } else { Ok(new) }, None))
            }
            Effect::Check { task, commit } => {
                let checks = if how < 2 {
                    Checks::Failed { command: "check".into(), output: String::new() }
                } else {
                    Checks::Passed
                };
                self.passed.extend((checks == Checks::Passed).then(|| commit.0.clone()));
                self.step(|model| model.checked(task, &commit, Ok((checks, Exhibit::default()))));
            }
            Effect::Merge { task, commit } => {
                let outcome = match how {
                    0 => Err(failure()),
                    1 => Ok(MergeOutcome::Outdated),
                    2 => Ok(MergeOutcome::Conflict { files: Vec::new() }),
                    _ => Ok(MergeOutcome::Landed(Landed { commit: new, source: commit, onto: None })),
                };
                self.step(|model| model.merge_ended(task, outcome));
            }
            _ => {}
        }
    }

    /// A new server, which knows only what was saved.
    fn crash(&mut self) {
        let held: Vec<_> =
            self.model.seats.iter().filter(|seat| seat.exit.is_none()).map(|seat| (seat.id, 1)).collect();
        (self.model, self.pending) = (Model::default(), Vec::new());
        self.rows.iter().for_each(|((kind, id), json)| self.model.load(kind, *id, json).unwrap());
        self.step(|model| model.recover(&held, true));
    }

    fn stage_count(&self, stage: Stage) -> usize {
        self.model.tasks.iter().filter(|task| task.stage == stage).count()
    }
}

fn run(merge: Merger, events: &[(u8, usize, u8)]) -> World {
    let mut world = World::new(merge);
    for &(kind, which, how) in events {
        world.act(kind, which, how);
        assert!(world.pending.iter().filter(|effect| matches!(effect, Effect::Merge { .. })).count() <= 1);
        let (first, last) = (&world.model.tasks[world.tasks[0]], &world.model.tasks[world.tasks[TASKS - 1]]);
        assert!(last.lane.base.is_none() || first.stage == Stage::Merged);
    }
    world
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_commit_merges_unforced_without_passing_checks_and_a_cosign_on_that_very_commit(
        merge in prop_oneof![Just(Merger::Auto), Just(Merger::Person)],
        events in prop::collection::vec((0..20u8, 0..1000usize, 0..10u8), 0..300),
    ) {
        run(merge, &events);
    }
}

/// Without this, the property could hold because nothing ever merges.
#[test]
fn the_events_of_the_property_do_reach_unforced_merges() {
    let round = |task| [(0, 0, 9); TASKS].into_iter().chain([(8, task, 9), (0, 0, 9), (11, 0, 9), (0, 0, 9)]);
    let world = run(Merger::Auto, &(0..TASKS).flat_map(round).collect::<Vec<_>>());
    assert_eq!((world.stage_count(Stage::Merged), world.forced.len()), (TASKS, 0));
}
