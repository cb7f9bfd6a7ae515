//! Tokens, their sums and their price, and budgets.

use serde_json::{Value, json};

use crate::support::plans::project;
use crate::support::{Crew, eventually};

/// Each row's name and input tokens.
fn inputs(crew: &Crew, by: &str, more: &[&str]) -> Value {
    let usage = crew.json(&[&["usage", "--by", by], more].concat());
    usage[format!("{by}s")].as_array().unwrap().iter().map(|row| json!([row["name"], row["tokens"]["input"]])).collect()
}

fn lead_and_child() -> Crew {
    let crew = Crew::new().with_meter();
    let child = "seatmux spawn --name child --agent metered --prompt 'RUN: spend c small 30 1'; seatmux wait child";
    crew.seat_metered("lead", &format!("spend a big 100 1; {child}"));
    crew.have_run("lead", "spend b small 7 1");
    crew
}

#[test]
fn tokens_are_summed_by_turn_seat_subtree_and_model() {
    let crew = lead_and_child();
    crew.ok(&["stop", "child"]);
    assert_eq!(inputs(&crew, "seat", &[]), json!([["lead", 107], ["child", 30]]));
    assert_eq!(inputs(&crew, "subtree", &[]), json!([["lead", 137], ["child", 30]]));
    assert_eq!(inputs(&crew, "model", &[]), json!([["big", 100], ["small", 37]]));
    assert_eq!(inputs(&crew, "turn", &[]), json!([["lead", 100], ["child", 30], ["lead", 7]]));
    assert_eq!(inputs(&crew, "model", &["--seat", "child", "--since", "5m"]), json!([["small", 30]]));
    assert!(crew.ok(&["usage"]).contains("Estimate: $0.14 for the same tokens on the orchestrator's small"));
    assert_eq!(crew.run(&["usage", "--since", "soon"]).status, 2);
}

#[test]
fn a_request_counts_once_however_it_is_repeated() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("a", "spend x big 10 1; spend x big 10 5");
    crew.have_run("a", "spend x big 10 9; spend x big 0 0");
    crew.seat_metered("b", "spend x big 10 9; spend old big 99 9 2020-01-01T00:00:00Z; spend y big 3 1");
    assert_eq!(inputs(&crew, "seat", &[]), json!([["a", 10], ["b", 3]]));
    assert_eq!(crew.json(&["usage"])["tokens"], json!({"input": 13, "output": 10, "cache_read": 0, "cache_write": 0}));
}

#[test]
fn a_day_is_the_local_day() {
    let mut crew = Crew::new().with_meter();
    crew.env.insert("TZ".into(), "<+0545>-5:45".into());
    crew.seat_metered("a", "spend x big 1 1 2100-01-01T18:14:59Z; spend y big 2 1 2100-01-01T18:15:00Z");
    assert_eq!(inputs(&crew, "day", &[]), json!([["2100-01-01", 1], ["2100-01-02", 2]]));
    assert_eq!(inputs(&crew, "seat", &["--since", "2100-01-02"]), json!([["a", 2]]));
}

#[test]
fn an_unknown_price_is_never_zero() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("a", "spend x big 100 1; spend y novel 5 1");
    let usage = crew.json(&["usage", "--by", "model"]);
    assert_eq!(
        [&usage["cost"], &usage["models"][0]["cost"], &usage["models"][1]["cost"]],
        [&json!(null), &json!(1.0), &json!(null)]
    );
    assert!(["$1.00+", "$?", "LIST PRICE"].iter().all(|shown| crew.ok(&["usage", "--by", "model"]).contains(shown)));
    crew.ok(&["budget", "set", "a", "20"]);
    assert!(crew.wait_for_need("warning")["text"].to_string().contains("without a price"));
}

#[test]
fn a_pane_and_the_list_tell_how_long_a_cache_stays_warm() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("warm", "spend x big 1 1");
    crew.seat_metered("cool", "spend y small 1 1");
    assert!((1500..=1800).contains(&crew.seat("warm")["warm_seconds"].as_u64().unwrap()));
    assert_eq!(crew.seat("cool")["warm_seconds"], 0);
    assert!(crew.ok(&["list"]).contains("cold"));
    let screen = crew.tty(&[], 160, 40).wait_until(|screen| screen.contains("warm 30m") || screen.contains("warm 29m"));
    assert_eq!(screen.matches("· warm ").count(), 1);
}

#[test]
fn the_usage_view_charts_sums_and_follows_what_is_spent() {
    let crew = lead_and_child();
    crew.ok(&["budget", "set", "day", "10"]);
    let tty = crew.tty(&[], 80, 24);
    tty.press("\0U");
    let screen = tty.wait_for("$1.04 at list price");
    assert!(
        ["█", "Estimate: ", "child", "today: 10% of the budget of $10.00"].iter().all(|part| screen.contains(part)),
        "{screen}"
    );
    tty.press("\t\t");
    tty.wait_for("1: RUN: spend a");
    crew.have_run("lead", "spend d big 100 1");
    tty.wait_for("$2.04 at list price");
}

#[test]
fn a_subscriptions_limits_show_beside_the_users_own_status_line() {
    let crew = Crew::new().with_meter();
    crew.write("../.claude/settings.json", r#"{"statusLine": {"type": "command", "command": "grep -c five # mine"}}"#);
    crew.seat_metered("a", "true");
    let arguments = crew.file("../a.arguments");
    let settings = arguments.lines().find_map(|argument| argument.strip_prefix("--settings=")).unwrap();
    crew.write(
        "../line.sh",
        serde_json::from_str::<Value>(settings).unwrap()["statusLine"]["command"].as_str().unwrap(),
    );
    let window = |percent, resets: u64| json!({"used_percentage": percent, "resets_at": resets});
    let input = json!({"rate_limits": {"five_hour": window(42.5, 4_102_444_800), "seven_day": window(99.0, 1)}});
    assert_eq!(crew.have_run("a", &format!("echo '{input}' | sh ~/line.sh")), "1");
    let limit =
        json!({"agent": "metered", "window_minutes": 300, "used_percent": 42.5, "resets": "2100-01-01T00:00:00Z"});
    assert_eq!(crew.json(&["usage"])["limits"], json!([limit]));
}

#[test]
fn a_budget_warns_and_then_holds_the_next_turn_until_the_person_says_so() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("a", "spend x big 70 1");
    crew.ok(&["budget", "set", "a", "1"]);
    assert_eq!(crew.json(&["inbox"]), json!([]));
    crew.have_run("a", "spend y big 10 1");
    let id = crew.wait_for_need("warning")["id"].to_string();
    let refusals = crew.have_run("a", &format!("seatmux budget lift a; seatmux budget set a 9; seatmux answer {id} 9"));
    assert_eq!(refusals.matches("error:").count(), 3, "{refusals}");

    crew.ok(&["send", "a", "RUN: until test -e ~/go; do sleep 0.05; done; spend z big 20 1"]);
    crew.ok(&["send", "a", "RUN: echo later"]);
    crew.write("../go", "");
    let waited = crew.run(&["wait", "a"]);
    assert!(waited.status == 3 && waited.out.contains("budget"), "{waited:?}");
    assert_eq!((crew.json(&["inbox"]).as_array().unwrap().len(), &crew.seat("a")["queued"]), (1, &json!(1)));
    crew.ok(&["answer", &id, "more"]);
    assert_eq!(crew.printed("a"), "later");
    assert_eq!(crew.json(&["budget", "list"])[0]["limit"], json!({"dollars": 1.5}));
}

#[test]
fn a_seats_budget_covers_the_seats_that_it_spawns() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("a", "true");
    crew.ok(&["budget", "set", "a", "1k"]);
    let spawn = "seatmux spawn --name b --agent metered --prompt 'RUN: echo begun'";
    // Output makes the server read the transcript in mid-turn.
    let until_spent = "until seatmux inbox | grep budget; do printf . > /dev/tty; sleep 0.1; done";
    crew.ok(&["send", "a", &format!("RUN: spend x novel 1000 0; {until_spent}; {spawn}")]);
    crew.wait_for_status("b", "idle");
    assert_eq!(crew.seat("b")["queued"], 1);
    crew.ok(&["budget", "lift", "a"]);
    assert_eq!(crew.printed("b"), "begun");
}

#[test]
fn a_spent_day_holds_a_new_seats_first_prompt() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("a", "spend x big 100 1");
    for wrong in ["0", "-1", "NaN", "lots"] {
        assert_eq!(crew.run(&["budget", "set", "day", "--", wrong]).status, 2);
    }
    crew.ok(&["budget", "set", "day", "$1"]);
    crew.ok(&["spawn", "--name", "b", "--agent", "metered", "--prompt", "RUN: echo begun"]);
    assert_eq!(crew.run(&["wait", "b"]).status, 3);
    crew.ok(&["answer", &crew.wait_for_need("budget")["id"].to_string(), "5"]);
    assert_eq!(crew.printed("b"), "begun");
}

#[test]
fn a_spent_wave_starts_no_new_lane() {
    let task =
        |name| format!("## {name}: Make it\n- agent: metered\n- [ ] it is made\n\nRUN: spend {name} big 100 1\n\n");
    let crew = project("", &["a", "b", "c", "d", "e", "f"].map(task).concat()).with_meter();
    crew.ok(&["budget", "set", "wave", "5"]);
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    let id = crew.wait_for_need("budget")["id"].to_string();
    crew.ok(&["task", "cancel", "a"]);
    assert_eq!(crew.lane("f")["stage"], "queued");
    crew.ok(&["answer", &id, "lift"]);
    eventually(|| Some(inputs(&crew, "wave", &[])).filter(|waves| *waves == json!([["1", 600]])).ok_or("less"));
    assert_eq!(inputs(&crew, "task", &["--task", "a"]), json!([["a", 100]]));
}
