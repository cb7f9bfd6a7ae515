//! One suite for every tracker, and one more for those that are services.

use crate::support::trackers::Service;
use serde_json::{Value, json};

use crate::support::eventually;
use crate::support::plans::COSIGN;
use crate::support::trackers::{Entry, Fault, State, TOKEN, Tracker};

macro_rules! suite {
    ($($(#[$mark:meta])? $module:ident: $service:ident),*; $tests:tt) => {$(
        mod $module {
            suite!(@ [$(#[$mark])?] $service $tests);
        }
    )*};
    (@ $marks:tt $service:ident [$($test:ident),*]) => {$( suite!(@ $marks $service $test); )*};
    (@ [$($marks:tt)*] $service:ident $test:ident) => {
        #[test]
        $($marks)*
        fn $test() {
            super::$test(super::Tracker::serve(super::Service::$service));
        }
    };
}

suite!(files: Files, #[ignore = "needs gh"] github: GitHub, linear: Linear, notion: Notion; [
    a_thousand_tasks_are_read_with_their_priorities_dates_criteria_and_blockers,
    a_wave_runs_from_the_tracker_and_writes_back_status_ticks_and_one_comment,
    a_persons_edits_reach_the_board_unasked,
    a_person_stops_restarts_and_ends_a_lane_from_the_tracker
]);

suite!(#[ignore = "needs gh"] github_service: GitHub, linear_service: Linear, notion_service: Notion; [
    a_wave_takes_a_label_and_holds_what_waits_for_a_task_without_it,
    a_rate_limit_is_shown_and_waited_out,
    a_write_outlasts_an_outage_unless_a_person_overrules_it,
    a_write_whose_answer_is_lost_in_a_crash_is_made_once,
    a_strangers_task_starts_no_agent_until_a_person_accepts_it,
    the_token_reaches_no_seat_check_file_or_error
]);

fn entry(title: &str, body: &str) -> Entry {
    Entry { title: title.into(), body: body.into(), ..Entry::default() }
}

/// Its builder makes a file and hands in.
fn work(file: &str) -> Entry {
    let body =
        format!("BUILD: touch {file}; seatmux done --commit\r\n{COSIGN}\r\n\r\n- [ ] it is\r\n- [ ] it is made\r\n");
    entry(&format!("Make {file}"), &body)
}

/// Its builder stops at a dialog.
fn endless() -> Entry {
    entry("Ponder", "BUILD: dialog\n\n- [ ] it is done\n")
}

impl Tracker {
    /// Makes it the project's own tracker.
    fn follow(&self) {
        self.set_rules(&format!("tracker = '{}'", self.source()));
        self.crew.ok(&["tracker", "sync"]);
    }

    fn set_rules(&self, rules: &str) {
        let check = r#"checks = ['env > "$HOME/check.env"']"#;
        self.crew.write(".seatmux/project.toml", &format!("builder = 'alpha'\n{check}\n{rules}"));
        self.crew.commit("Add the rules");
        self.crew.ok(&["trust", "--yes"]);
    }

    fn task(&self, number: usize) -> Value {
        serde_json::from_str(&self.crew.run(&["--json", "task", "show", &self.name(number)]).out).unwrap_or_default()
    }

    #[track_caller]
    fn wait_for_task(&self, number: usize, field: &str, value: Value) {
        eventually(|| {
            Some(self.task(number)).filter(|task| task[field] == value).ok_or_else(|| self.crew.ok(&["ledger"]))
        });
    }

    #[track_caller]
    fn wait_for_entry(&self, number: usize, test: impl Fn(&Entry) -> bool) -> Entry {
        let seen = || format!("{:?}\n{}", self.get(number), self.crew.ok(&["ledger"]));
        eventually(|| Some(self.get(number)).filter(&test).ok_or_else(seen))
    }

    fn status(&self) -> Value {
        self.crew.json(&["tracker", "status"])[0].clone()
    }

    #[track_caller]
    fn wait_until_settled(&self) {
        let is_settled = |status: &Value| status["unsent"] == 0 && status["trouble"].is_null();
        eventually(|| Some(self.status()).filter(is_settled).ok_or_else(|| self.status()));
    }
}

fn a_thousand_tasks_are_read_with_their_priorities_dates_criteria_and_blockers(tracker: Tracker) {
    for number in 1..=1000 {
        tracker.put(number, entry(&format!("Task {number}"), "Some text.\n\n- [ ] one\n- [x] two\n"));
    }
    tracker.put(1001, Entry { state: State::Done, ..entry("Long done", "") });
    tracker.edit(1000, |last| (last.priority, last.due) = (1, Some("2031-05-06".into())));
    tracker.edit(500, |middle| (middle.priority, middle.blockers) = (2, (970..=1001).collect()));
    tracker.follow();
    let board = tracker.crew.json(&["task", "list"]);
    assert_eq!(board.as_array().unwrap().len(), 1000);
    assert_eq!([&board[0]["title"], &board[0]["due"], &board[1]["title"]], ["Task 1000", "2031-05-06", "Task 500"]);
    let middle = tracker.task(500);
    assert_eq!(
        [&middle["text"], &middle["criteria"], &middle["ticked"]],
        [&json!("Some text."), &json!(["one", "two"]), &json!([2])]
    );
    assert_eq!(middle["after"].as_array().unwrap().len(), 31);
    let waves = tracker.crew.json(&["wave", "plan", &tracker.source()])["waves"].take();
    assert_eq!(waves[0], json!([1000, 1, 2, 3, 4].map(|number| tracker.name(number))));
    assert_eq!(waves[200], json!([tracker.name(500)]));
    let shelf = tracker.shelf();
    assert!(shelf.count("text") <= 1000 && shelf.count("status") + shelf.count("body") + shelf.count("comment") == 0);
}

fn a_wave_runs_from_the_tracker_and_writes_back_status_ticks_and_one_comment(tracker: Tracker) {
    let (crew, first) = (&tracker.crew, Entry { labels: vec!["bug".into()], priority: 2, ..work("a.txt") });
    tracker.put(1, first.clone());
    tracker.put(2, Entry { blockers: vec![1], ..work("b.txt") });
    tracker.set_rules("");
    crew.ok(&["wave", "start", &tracker.source()]);
    let cosigned = tracker.wait_for_entry(1, |entry| !entry.comments.is_empty());
    assert_eq!((cosigned.state, tracker.get(2).state), (State::Started, State::Todo));
    assert!(cosigned.comments[0].ends_with("UTC: cosigned. 2 of 2 criteria met."), "{cosigned:?}");
    crew.ok(&["merge", &tracker.name(1)]);
    tracker.wait_for_entry(1, |entry| entry.state == State::Done);
    assert_eq!(crew.json(&["wave", "finish"])["next"], json!([tracker.name(2)]));
    crew.ok(&["wave", "start"]);
    tracker.wait_for_entry(2, |entry| !entry.comments.is_empty());
    let done = tracker.get(1);
    assert_eq!((done.body, done.labels, done.priority), (first.body.replace("[ ]", "[x]"), first.labels, 2));
    assert_eq!(done.comments, cosigned.comments, "the next comment is not due for 30 minutes");
}

fn a_persons_edits_reach_the_board_unasked(tracker: Tracker) {
    // Files are not polled, so for them the test would outlast its deadline if they were not watched.
    let poll = if tracker.service == Service::Files { 600 } else { 1 };
    tracker.crew.configure(&format!("[trackers]\npoll_seconds = {poll}\n{}", tracker.config));
    tracker.follow();
    (1..=3).for_each(|number| tracker.put(number, entry("Draft", "- [ ] old\n")));
    tracker.wait_for_task(3, "status", json!("backlog"));
    tracker.crew.ok(&["task", "set", &tracker.name(1), "--due", "2031-01-01"]);
    tracker.edit(1, |it| (it.title, it.body, it.priority) = ("Final".into(), "- [ ] new\n- [x] met\n".into(), 4));
    tracker.edit(2, |it| it.state = State::Done);
    tracker.delete(3);
    tracker.wait_for_task(1, "ticked", json!([2]));
    let task = tracker.task(1);
    assert_eq!([&task["title"], &task["priority"], &task["due"]], [&json!("Final"), &json!(4), &json!("2031-01-01")]);
    tracker.wait_for_task(2, "status", json!("done"));
    tracker.wait_for_task(3, "stage", json!("cancelled"));
    tracker.edit(2, |it| it.state = State::Todo);
    tracker.wait_for_task(2, "status", json!("backlog"));
    tracker.edit(2, |it| it.state = State::Started);
    tracker.wait_for_task(2, "note", json!("it is in-progress in the tracker"));
    assert_eq!(tracker.crew.json(&["wave", "plan", &tracker.source()])["waves"], json!([[tracker.name(1)]]));
    assert_eq!(tracker.shelf().count("status"), 0);
}

fn a_person_stops_restarts_and_ends_a_lane_from_the_tracker(tracker: Tracker) {
    tracker.put(1, endless());
    tracker.follow();
    tracker.crew.ok(&["task", "start", &tracker.name(1)]);
    tracker.crew.wait_for_status(&tracker.name(1), "needs-input");
    tracker.wait_for_entry(1, |entry| entry.state == State::Started);
    tracker.wait_until_settled();
    for (state, stage) in [(State::Todo, "paused"), (State::Started, "building"), (State::Dropped, "cancelled")] {
        tracker.edit(1, |it| it.state = state);
        tracker.crew.ok(&["tracker", "sync"]);
        assert_eq!((tracker.task(1)["stage"].as_str(), tracker.get(1).state), (Some(stage), state));
    }
}

fn a_wave_takes_a_label_and_holds_what_waits_for_a_task_without_it(tracker: Tracker) {
    let labelled = |blockers: &[usize]| Entry { labels: vec!["agent".into()], blockers: blockers.into(), ..endless() };
    for (number, entry) in (1..).zip([endless(), labelled(&[1]), labelled(&[2]), labelled(&[])]) {
        tracker.put(number, entry);
    }
    let plan = tracker.crew.json(&["wave", "plan", &format!("{}@agent", tracker.source())]);
    let held =
        |number| json!({ "task": tracker.name(number), "why": format!("it comes after {}", tracker.name(number - 1)) });
    assert_eq!((&plan["waves"], &plan["held"]), (&json!([[tracker.name(4)]]), &json!([held(2), held(3)])));
    assert_eq!((tracker.status(), tracker.crew.json(&["task", "list"])), (Value::Null, json!([])));
}

fn a_rate_limit_is_shown_and_waited_out(tracker: Tracker) {
    tracker.put(1, endless());
    tracker.shelf().faults.insert("list", Fault::Limit);
    let (began, plan) = (std::time::Instant::now(), tracker.crew.begin(&["--json", "wave", "plan", &tracker.source()]));
    let warning = tracker.crew.wait_for_need("warning");
    assert!(warning["text"].as_str().unwrap().contains("rate limit is reached"), "{warning}");
    assert!(tracker.shelf().count("list") as u64 <= began.elapsed().as_secs() + 2);
    tracker.shelf().faults.clear();
    assert!(crate::support::finish(plan).ok().contains(&tracker.name(1)));
    assert_eq!(tracker.crew.json(&["inbox"]), json!([]));
}

fn a_write_outlasts_an_outage_unless_a_person_overrules_it(tracker: Tracker) {
    (1..=2).for_each(|number| tracker.put(number, endless()));
    tracker.follow();
    tracker.shelf().faults.insert("status", Fault::Outage);
    (1..=2).for_each(|number| _ = tracker.crew.ok(&["task", "set", &tracker.name(number), "--status", "done"]));
    tracker.crew.wait_for_need("warning");
    assert_eq!(tracker.status()["unsent"], 2);
    tracker.crew.ok(&["server", "stop"]);
    tracker.edit(2, |it| it.state = State::Blocked);
    tracker.shelf().faults.clear();
    tracker.wait_until_settled();
    assert_eq!([tracker.get(1).state, tracker.get(2).state], [State::Done, State::Blocked]);
    assert_eq!(tracker.task(2)["status"], "blocked");
}

fn a_write_whose_answer_is_lost_in_a_crash_is_made_once(tracker: Tracker) {
    let older = (0..150).map(|number| format!("Remark {number}")).collect();
    tracker.put(1, Entry { comments: older, ..work("a.txt") });
    tracker.follow();
    let server = tracker.crew.json(&["server", "status"])["pid"].as_i64().unwrap() as i32;
    let crash = move || {
        rustix::process::kill_process(rustix::process::Pid::from_raw(server).unwrap(), rustix::process::Signal::KILL)
            .unwrap()
    };
    tracker.shelf().mishaps.extend([("status", Box::new(|| ()) as Box<_>), ("comment", Box::new(crash) as Box<_>)]);
    tracker.crew.ok(&["task", "start", &tracker.name(1)]);
    tracker.wait_for_entry(1, |entry| entry.comments.len() > 150);
    tracker.wait_until_settled();
    assert_ne!(tracker.crew.json(&["server", "status"])["pid"], server);
    assert_eq!(["status", "body", "comment"].map(|write| tracker.shelf().count(write)), [1, 2, 1]);
}

fn a_strangers_task_starts_no_agent_until_a_person_accepts_it(tracker: Tracker) {
    let (crew, name, source) = (&tracker.crew, tracker.name(1), tracker.source());
    tracker.put(1, Entry { is_strangers: true, priority: 1, ..endless() });
    tracker.put(2, endless());
    tracker.follow();
    crew.ok(&["project", "add", "--auto", "on"]);
    crew.wait_for_status(&tracker.name(2), "needs-input");
    assert!(crew.refused(&["task", "start", &name]).contains("a stranger wrote"));
    assert!(crew.refused(&["wave", "start", &source, "--task", &name]).contains("a stranger wrote it"));
    crew.ok(&[
        "spawn",
        "--name",
        "lead",
        "--agent",
        "alpha",
        "--prompt",
        &format!("RUN: seatmux wave start {source} --accept {name}"),
    ]);
    crew.wait_for_text("lead", "only a person may accept");
    assert_eq!(crew.seat(&name), Value::Null);
    crew.ok(&["wave", "start", &source, "--accept", &name]);
    crew.wait_for_status(&name, "needs-input");
}

fn the_token_reaches_no_seat_check_file_or_error(tracker: Tracker) {
    let crew = &tracker.crew;
    tracker
        .put(1, entry("Look around", &format!("BUILD: env > seat.env; seatmux done --commit\n{COSIGN}\n- [ ] seen\n")));
    tracker.shelf().faults.insert("comment", Fault::Forbidden);
    tracker.follow();
    crew.ok(&["wave", "start", &tracker.source()]);
    assert!(crew.wait_for_need("warning")["text"].as_str().unwrap().contains("refused"));
    crew.ok(&["merge", &tracker.name(1)]);
    assert_eq!((crew.run(&["tracker", "sync"]).status, tracker.get(1).state), (3, State::Done));
    tracker.shelf().faults.insert("list", Fault::BadToken);
    let said = [crew.run(&["tracker", "sync"]), crew.run(&["wave", "plan"])];
    assert!(said.iter().all(|ran| ran.status == 3) && !format!("{said:?}").contains(TOKEN), "{said:?}");
    assert!(crew.file("seat.env").contains("HOME=") && crew.file("../check.env").contains("HOME="));
    let found = crew.program("grep", &["-rlF", "-D", "skip", TOKEN, crew.home.to_str().unwrap()]).output().unwrap();
    assert_eq!((found.status.code(), String::from_utf8_lossy(&found.stdout)), (Some(1), "".into()));
}

#[test]
fn a_repos_own_file_cannot_name_an_address() {
    let Tracker { crew, .. } = Tracker::serve(Service::Files);
    for rules in [
        "tracker = 'github:example.invalid/acme/shop'",
        "tracker = 'notion:../../elsewhere'",
        "tracker = 'jira:SHOP'",
        "tracker = { url = 'http://example.invalid' }",
        "[trackers.linear]\nurl = 'http://example.invalid'",
    ] {
        crew.write(".seatmux/project.toml", rules);
        assert!(crew.refused(&["trust", "--yes"]).contains("project.toml:1"), "{rules}");
    }
    crew.configure("[trackers.Linear]\n[trackers.noton]");
    assert!(crew.refused(&["tracker", "sync"]).contains("config.toml:2: `noton` is not known here"));
}

#[test]
fn a_command_gives_the_token_and_the_config_names_a_status() {
    let tracker = Tracker::serve(Service::Linear);
    let by_command = tracker.config.replace("variable = 'SHOP_PASS'", "command = 'echo $SHOP_PASS'");
    tracker.crew.configure(&format!("{by_command}statuses = {{ done = 'Shiped', needs-plan = 'Blocked' }}"));
    tracker.put(1, endless());
    tracker.follow();
    tracker.crew.ok(&["task", "set", &tracker.name(1), "--status", "needs-plan"]);
    tracker.wait_for_entry(1, |entry| entry.state == State::Blocked);
    tracker.crew.ok(&["task", "set", &tracker.name(1), "--status", "done"]);
    assert!(tracker.crew.wait_for_need("warning")["text"].as_str().unwrap().ends_with("did you mean Shipped?"));
    assert!(tracker.crew.refused(&["wave", "plan", "linear:OPS"]).contains("no team with the key"));
}

#[test]
fn a_file_keeps_every_other_byte_and_a_broken_one_holds_up_only_itself() {
    let Tracker { crew, .. } = Tracker::serve(Service::Files);
    let text =
        "\u{feff}# Käse  \r\n\r\n* **Status:** To-Do\r\n\r\n```\r\n- [ ] eins\r\n```\r\n1) [ ]\teins \r\n2) [ ] zwei";
    crew.write(".seatmux/tasks/Der Käse.MD", text);
    crew.write(".seatmux/tasks/slip.md", "# Slip\n- afer: der-käse\n");
    std::os::unix::fs::symlink(crew.home.join(".gitconfig"), crew.repo.join(".seatmux/tasks/link.md")).unwrap();
    for verb in [
        &["project", "add"][..],
        &["tracker", "sync"],
        &["task", "set", "der-käse", "--tick", "1", "--status", "done"],
        &["tracker", "sync"],
    ] {
        crew.ok(verb);
    }
    assert_eq!(crew.file(".seatmux/tasks/Der Käse.MD"), text.replace("To-Do", "done").replace("1) [ ]", "1) [x]"));
    assert_eq!(
        crew.json(&["task", "show", "slip"])["note"],
        ".seatmux/tasks/slip.md:2: `afer` is not a key; did you mean `after`?"
    );
    assert_eq!(
        crew.json(&["task", "show", "link"])["note"],
        "cannot read .seatmux/tasks/link.md: it is not a plain file"
    );
    crew.write(".seatmux/tasks/slip.md", "# Slip\n- after: der-käse\n");
    assert_eq!(crew.json(&["wave", "plan", ".seatmux/tasks"])["waves"], json!([["slip"]]));
}
