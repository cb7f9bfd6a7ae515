//! Projects, the board, and the engine starting tasks by itself.

use serde_json::{Value, json};

use crate::support::plans::{COSIGN, project};
use crate::support::{Crew, eventually};

fn builds(file: &str) -> String {
    format!("BUILD: touch {file}; seatmux task comment $SEATMUX_TASK 'half way'; seatmux done --commit\n{COSIGN}")
}

fn column(tasks: &Value, name: &str) -> Vec<Value> {
    tasks.as_array().unwrap().iter().map(|task| task[name].clone()).collect()
}

fn wait_for_column(crew: &Crew, task: &str, status: &str) -> Value {
    eventually(|| {
        Some(crew.json(&["task", "show", task]))
            .filter(|task| task["status"] == status)
            .ok_or_else(|| crew.ok(&["ledger"]))
    })
}

#[test]
fn tasks_of_all_projects_are_listed_by_their_own_and_their_projects_priority() {
    let crew = Crew::new();
    crew.write("../notes/todo", "");
    crew.ok(&["project", "add", "../notes", "--priority", "1"]);
    crew.ok(&["task", "add", "Tidy the cart", "--priority", "low"]);
    crew.ok(&[
        "task",
        "add",
        "Mend checkout",
        "--priority",
        "urgent",
        "--due",
        "2031-03-01",
        "--criterion",
        "a",
        "--criterion",
        "b",
    ]);
    crew.ok(&["task", "add", "Write the memo", "--project", "notes", "--needs-plan"]);
    crew.ok(&["task", "set", "mend-checkout", "--tick", "2"]);
    let tasks = crew.json(&["task", "list"]);
    assert_eq!(column(&tasks, "task"), ["write-the-memo", "mend-checkout", "tidy-the-cart"]);
    assert_eq!(column(&tasks, "status"), ["needs-plan", "backlog", "backlog"]);
    assert!(
        crew.ok(&["task", "show", "mend-checkout"])
            .contains("backlog · P1 · due 2031-03-01 · moved 0m ago\n\n- [ ] a\n- [x] b")
    );
    assert_eq!(column(&crew.json(&["project", "list"]), "local"), [true, false]);
    assert_eq!(crew.json(&["list"]), json!([]));
    crew.ok(&["project", "remove", "notes"]);
    assert_eq!(crew.json(&["task", "list"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_bad_edit_changes_nothing() {
    let crew = Crew::new();
    crew.ok(&["task", "add", "a"]);
    crew.ok(&["task", "add", "b", "--after", "a"]);
    for (edit, message) in [
        (["--after", "b"], "a would come after itself"),
        (["--due", "soon"], "is no day"),
        (["--tick", "1"], "has no criterion 1"),
    ] {
        let ran = crew.run(&[&["task", "set", "a", "--priority", "1"][..], &edit].concat());
        assert!(ran.err.contains(message), "{ran:?}");
    }
    assert_eq!(crew.json(&["task", "show", "a"])["priority"], 3);
}

#[test]
fn a_started_task_runs_as_a_lane_and_is_pruned_when_it_ends() {
    let crew = project("merge = 'auto'", "");
    crew.ok(&["task", "add", "a", "--text", &builds("a.txt"), "--criterion", "it is there"]);
    assert_eq!(crew.ok(&["task", "start", "a"]), "a is building");
    let done = wait_for_column(&crew, "a", "done");
    assert_eq!(
        [&done["ticked"], &done["comments"][0]["author"], &done["comments"][0]["text"]],
        [&json!([1]), &json!("a"), &json!("half way")]
    );
    eventually(|| (crew.git(&["branch"]) == "* main").then_some(()).ok_or("not pruned"));
    assert!(crew.repo.join("a.txt").exists());
}

#[test]
fn once_switched_on_the_engine_keeps_the_top_five_active() {
    let crew = project("", "");
    for number in 1..=8 {
        crew.ok(&[
            "task",
            "add",
            &format!("t{number}"),
            "--criterion",
            "it works",
            "--priority",
            &(9 - number).to_string(),
        ]);
    }
    let active = || column(&crew.json(&["task", "list", "--status", "in-progress"]), "task");
    assert!(active().is_empty());
    crew.ok(&["project", "add", "--auto", "on"]);
    wait_for_column(&crew, "t4", "in-progress");
    assert_eq!(active(), ["t8", "t7", "t6", "t5", "t4"]);
    crew.ok(&["task", "cancel", "t7"]);
    wait_for_column(&crew, "t3", "in-progress");
    assert_eq!(active(), ["t8", "t6", "t5", "t4", "t3"]);
}

#[test]
fn a_task_that_needs_a_plan_gets_a_planner_then_approval_then_a_lane() {
    let crew = project("merge = 'auto'", "");
    let plan = "BUILD: seatmux task set a --status in-progress; seatmux task set a --status backlog; seatmux task set a --status awaits-approval --criterion works --text - < ~/spec";
    crew.write("../spec", plan);
    crew.ok(&["task", "add", "a", "--text", plan]);
    crew.ok(&["project", "add", "--auto", "on"]);
    let spec = crew.wait_for_need("spec");
    assert_eq!((&spec["task"], crew.git(&["branch"])), (&json!("a"), "* main".into()));
    eventually(|| crew.seat("a-plan").is_null().then_some(()).ok_or("the planner stays"));
    crew.write("../spec", &builds("a.txt"));
    crew.ok(&["answer", &spec["id"].to_string(), "say which file"]);
    eventually(|| {
        crew.ok(&["task", "show", "a"])
            .contains("awaiting-approval")
            .then_some(())
            .filter(|()| crew.ok(&["task", "show", "a"]).contains("a.txt"))
            .ok_or("no new spec")
    });
    assert!(crew.file("../messages/a-plan").contains("- the person: say which file"));
    crew.ok(&["answer", &spec["id"].to_string(), "approve"]);
    wait_for_column(&crew, "a", "done");
}

#[test]
fn a_local_projects_tasks_are_done_in_its_own_folder_one_at_a_time_under_its_rules() {
    let crew = Crew::new();
    crew.write("../notes/log", "");
    for name in ["one", "two"] {
        crew.ok(&["project", "add", "../notes", "--rules", "Write plainly."]);
        let text = format!(
            "BUILD: echo {name} began >> log; seatmux list > /dev/null; echo {name} ended >> log; seatmux done 'wrote {name}'"
        );
        crew.ok(&["task", "add", name, "--project", "notes", "--text", &text, "--criterion", "it is written"]);
    }
    crew.ok(&["project", "add", "../notes", "--auto", "on"]);
    assert_eq!(wait_for_column(&crew, "two", "done")["report"], "wrote two");
    assert_eq!(crew.file("../notes/log"), "one began\none ended\ntwo began\ntwo ended\n");
    assert!(crew.file("../messages/one").contains("Write plainly."));
}

#[test]
fn the_board_moves_filters_and_starts_tasks_by_key() {
    let crew = project("", "");
    crew.ok(&["task", "add", "Mend checkout", "--due", "2031-03-01", "--criterion", "a"]);
    crew.ok(&["task", "add", "Tidy the cart"]);
    let tty = crew.tty(&[], 160, 30);
    tty.wait_for("palette");
    tty.press("\0B");
    let screen = tty.wait_for("Tidy the cart");
    assert!(screen.contains("AWAITS APPROVAL") && screen.contains("due 03-01 ✓0/1"), "{screen}");
    tty.press("/tidy\r");
    tty.wait_until(|screen| !screen.contains("Mend checkout"));
    tty.press("+");
    tty.wait_for("P2");
    tty.press("s");
    wait_for_column(&crew, "tidy-the-cart", "in-progress");
    tty.press("m");
    tty.wait_for("╭ task set");
    tty.press("blocked\r");
    wait_for_column(&crew, "tidy-the-cart", "blocked");
}
