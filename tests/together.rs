//! Advice, transfers and forks.

use serde_json::json;

use crate::support::Crew;
use crate::support::plans::project;

#[test]
fn a_builders_advisor_stays_and_is_given_only_what_is_new() {
    let crew = Crew::new().with_meter();
    crew.ok(&["spawn", "--name", "b", "--agent", "metered", "--role", "builder", "--prompt", "Mend the cart"]);
    assert_eq!(crew.have_run("b", "seatmux advise locks"), "my advice on locks");
    let first = crew.file("../messages/advisor-b");
    assert!(first.contains("[user] Mend the cart"), "{first}");
    crew.ok(&["send", "b", "Now the tax"]);
    assert_eq!(crew.have_run("b", "seatmux advise rates"), "my advice on rates");
    let second = crew.file("../messages/advisor-b").replacen(&first, "", 1);
    assert!(second.contains("Now the tax") && !second.contains("Mend the cart"), "{second}");

    let both = "seatmux advise x > ~/x & seatmux advise y > ~/y; wait; cat ~/x ~/y";
    assert_eq!(crew.have_run("b", both), "my advice on x\nmy advice on y");

    let advisor = crew.seat("advisor-b");
    assert_eq!([&advisor["role"], &advisor["model"], &advisor["parent"]], ["advisor", "opus", "b"]);
    assert!(crew.have_run("advisor-b", "seatmux advise more").contains("not for a seat in the role advisor"));
    crew.ok(&["stop", "b"]);
    assert_eq!(crew.json(&["list"]), json!([]));
}

#[test]
fn a_transfer_keeps_the_name_the_children_the_budget_and_the_waiting_messages() {
    let crew = Crew::new().with_meter();
    crew.seat_metered("lead", "spend x big 100 1; seatmux spawn --name child --agent alpha; echo half done");
    crew.ok(&["budget", "set", "lead", "1"]);
    crew.ok(&["send", "lead", "Still to do"]);
    assert!(crew.refused(&["transfer", "lead", "--agent", "nobody"]).contains("no agent named"));
    crew.ok(&["transfer", "lead", "--agent", "beta", "--note", "Mind the tax"]);
    assert_eq!([&crew.seat("lead")["agent"], &crew.seat("lead")["role"]], ["beta", "orchestrator"]);
    assert_eq!((&crew.seat("child")["parent"], &crew.seat("lead")["queued"]), (&json!("lead"), &json!(2)));

    crew.ok(&["budget", "lift", "lead"]);
    crew.ok(&["wait", "lead"]);
    let heard = crew.file("../messages/lead");
    assert!(["half done", "Mind the tax", "Still to do"].iter().all(|part| heard.contains(part)), "{heard}");
}

#[test]
fn a_lanes_builder_is_transferred_with_its_contract() {
    let crew =
        project("", "## a: Make it\n- agent: metered\n- [ ] it is made\n\nRUN: echo $((6 * 7)) done\n").with_meter();
    crew.ok(&["wave", "start", "../plan.md"]);
    crew.wait_for_status("a", "idle");
    crew.ok(&["transfer", "a", "--agent", "beta"]);
    crew.ok(&["wait", "a"]);
    assert_eq!([&crew.seat("a")["agent"], &crew.seat("a")["task"]], ["beta", "a"]);
    assert!(crew.file("../messages/a").contains("[agent] 42 done"));
}

#[test]
fn only_an_agent_that_can_is_forked() {
    let crew = Crew::new().with_meter();
    crew.ok(&["spawn", "--name", "plain", "--agent", "alpha"]);
    assert!(crew.refused(&["fork", "plain"]).contains("cannot fork"));
    assert!(crew.seat_metered("a", "seatmux fork plain").contains("was not spawned by a"));
    assert_eq!(crew.ok(&["fork", "a", "--prompt", "RUN: echo apart"]), "a-2");
    assert_eq!(crew.printed("a-2"), "apart");
    let from = format!("--resume={}\n--fork-session\n", crew.seat("a")["conversation"].as_str().unwrap());
    assert!(crew.file("../a-2.arguments").starts_with(&from));
}
