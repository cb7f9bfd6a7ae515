//! What a lane is given, and steering it in mid-wave.

use serde_json::json;

use crate::support::Crew;
use crate::support::plans::{COSIGN, project, task, wave};

const WAITS: &str = "## a: Make a\n- [ ] it is made\n\nBUILD: echo draft >> a.txt\nFIX: seatmux done --commit\n";

#[test]
fn a_worktree_gets_the_included_files_its_set_up_and_ports_of_its_own() {
    let build =
        "echo $(cat .env) $(ls made) $PORT $SEATMUX_PORTS $(ls loose) > ~/$SEATMUX_TASK.saw; touch $SEATMUX_TASK";
    let crew =
        project("setup = 'test -e .env && touch made'", &[task("a", build, COSIGN), task("b", build, COSIGN)].concat());
    crew.write(".gitignore", ".env\nmade\n");
    crew.write(".worktreeinclude", ".env\r\nloose\r\n");
    crew.commit("Include .env");
    crew.write(".env", "KEY=1\n");
    crew.write("loose", "git does not ignore this, so a lane could commit it");
    for verb in [&["wave", "start", "../plan.md"][..], &["wave", "wait"], &["merge", "a"], &["merge", "b"]] {
        crew.ok(verb);
    }
    assert_eq!(
        [crew.file("../a.saw"), crew.file("../b.saw")],
        ["KEY=1 made 21000 21000-21009\n", "KEY=1 made 21020 21020-21029\n"]
    );
    crew.write(format!("{}/.env", crew.lane("b")["worktree"].as_str().unwrap()), "KEY=2\n");
    let finished = crew.json(&["wave", "finish"]);
    assert_eq!(
        [&finished["lanes"][0]["kept"], &finished["lanes"][1]["kept"]],
        [&json!(null), &json!("its .env differs from yours")]
    );
}

#[test]
fn a_paused_lane_gives_up_its_seat_and_goes_on_when_retried() {
    let crew = wave("", &format!("{WAITS}{COSIGN}"));
    crew.wait_for_status("a", "idle");
    assert_eq!(crew.ok(&["task", "pause", "a"]), "a is paused");
    assert_eq!((crew.json(&["list"]), crew.json(&["inbox"])), (json!([]), json!([])));
    crew.ok(&["task", "retry", "a", "RUN: seatmux done --commit"]);
    crew.wait_for_stage("a", "cosigned");
}

#[test]
fn a_retried_lane_waits_for_its_paths() {
    let crew = wave("", "## a: A\n- paths: x\n");
    crew.wait_for_status("a", "idle");
    crew.ok(&["task", "pause", "a"]);
    crew.ok(&["wave", "add", "b", "--paths", "x"]);
    assert_eq!(crew.ok(&["task", "retry", "a"]), "a is queued");
    crew.ok(&["task", "cancel", "b"]);
    crew.wait_for_stage("a", "building");
}

#[test]
fn resuming_the_builder_of_a_paused_lane_keeps_its_cosign() {
    let crew = wave("", &task("a", "touch a", COSIGN));
    for verb in [&["wave", "wait"][..], &["task", "pause", "a"], &["resume", "a"], &["merge", "a"]] {
        crew.ok(verb);
    }
    assert!(crew.repo.join("a").exists());
}

#[test]
fn a_reassigned_lane_keeps_its_work_and_swaps_its_verifier() {
    let crew = wave("", &format!("{WAITS}VERIFY: dialog"));
    crew.wait_for_status("a", "idle");
    crew.ok(&["task", "reassign", "a", "--agent", "beta", "--model", "big"]);
    crew.ok(&["task", "tell", "a", "a.txt:1: hand it in"]);
    crew.wait_for_status("a-v", "needs-input");
    assert_eq!(
        [&crew.seat("a")["agent"], &crew.seat("a")["model"], &crew.seat("a-v")["agent"]],
        ["beta", "big", "alpha"]
    );
    assert!(crew.ok(&["task", "diff", "a"]).ends_with("+draft\n+draft"));
}

#[test]
fn lanes_are_added_and_cancelled_in_mid_wave() {
    let crew = wave("", WAITS);
    let text = format!("BUILD: touch b; seatmux done --commit\n{COSIGN}");
    crew.ok(&["wave", "add", "Make b", "--name", "b", "--text", &text]);
    crew.wait_for_stage("b", "cosigned");
    crew.wait_for_status("a", "idle");
    crew.ok(&["task", "cancel", "a"]);
    assert_eq!((crew.seat("a"), &crew.json(&["wave", "status"])["wave"]), (json!(null), &json!(1)));
    assert!(crew.ok(&["wave", "finish"]).contains("it has uncommitted files, such as a.txt"));
}

#[test]
fn two_lanes_that_change_one_file_are_both_told_once() {
    let crew = wave("", &[task("a", "echo a > shared", COSIGN), task("b", "echo b > shared", COSIGN)].concat());
    for (seat, other) in [("a", "b"), ("b", "a")] {
        let note = format!("the lane {other} changes shared too");
        crate::support::eventually(|| {
            crew.file(format!("../messages/{seat}")).contains(&note).then_some(()).ok_or("not told")
        });
    }
    crew.ok(&["wave", "wait"]);
    assert_eq!(crew.ok(&["ledger"]).matches(" overlaps ").count(), 2);
}

#[test]
fn copies_run_side_by_side_and_only_the_pick_is_merged() {
    let plan = [
        task("a", "echo $SEATMUX_TASK > a.txt", &format!("- paths: a.txt\n{COSIGN}")),
        task("b", "cp a.txt b.txt", "- after: a"),
    ];
    let crew = project("merge = 'auto'", &plan.concat());
    crew.ok(&["wave", "start", "../plan.md", "--copies", "3"]);
    crew.ok(&["wave", "wait"]);
    let copies = crew.json(&["task", "compare", "a"]);
    let column = |name: &str| copies.as_array().unwrap().iter().map(|copy| copy[name].clone()).collect::<Vec<_>>();
    assert_eq!(
        (column("builder"), column("verdict")),
        (vec![json!("alpha"), json!("beta"), json!("alpha")], vec![json!("cosigned"); 3])
    );
    crew.ok(&["merge", "a.2"]);
    assert_eq!((crew.file("a.txt"), &crew.lane("a.1")["stage"]), ("a.2\n".into(), &json!("cancelled")));
    assert_eq!(crew.json(&["wave", "finish"])["next"], json!(["b"]));
}

#[test]
fn the_verifier_gets_the_change_with_delicate_files_pointed_out_and_ticks_each_criterion() {
    let verify =
        "VERIFY: seatmux verdict cosigned ok --unmet '1: no' || seatmux verdict refuted bad --unmet '1: it is empty'";
    let crew = wave("", &task("a", "mkdir tests; echo weak > tests/a.py; touch b.py", verify));
    crew.wait_for_need("idle");
    let told = crew.file("../messages/a-v");
    assert!(
        told.contains("none was weakened: tests/a.py\n") && told.contains("+weak") && told.contains("1. it is made"),
        "{told}"
    );
    assert!(crew.file("../messages/a").contains("Unmet:\n- it is made: it is empty"));
    assert_eq!(crew.lane("a")["ticks"], json!([{"criterion": 1, "is_met": false, "evidence": "it is empty"}]));
}

#[test]
fn a_lane_cannot_change_its_own_checks_and_their_output_can_be_watched() {
    let crew =
        wave("max_rounds = 1", &task("a", "echo 'checks = []' > .seatmux/project.toml; echo BROKEN > a.txt", COSIGN));
    crew.wait_for_stage("a", "blocked");
    assert!(crew.ok(&["task", "log", "a"]).contains("./a.txt:BROKEN"));
    crew.wait_for_text(&crew.ok(&["task", "watch", "a"]), "$ ! grep -r BROKEN");
}

#[test]
fn the_orchestrator_hears_of_a_failure_first_and_the_projects_prompt_frames_the_contract() {
    let crew = project(
        "on_fail = 'orchestrator'\n[prompts]\nbuilder = '/implement {contract}'",
        &task("a", "echo BROKEN > a.txt", ""),
    );
    crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", "RUN: seatmux wave start ../plan.md"]);
    crate::support::eventually(|| {
        crew.file("../messages/lead").contains("./a.txt:BROKEN").then_some(()).ok_or("not told")
    });
    let heard = crew.file("../messages/a");
    assert!(heard.contains("/implement # Task a: Make a") && !heard.contains("came back"), "{heard}");
}

fn with_branch(content: &str) -> Crew {
    let crew = project("", "");
    crew.git(&["switch", "--create", "idea"]);
    crew.write("idea.txt", content);
    crew.commit("Try an idea");
    crew
}

#[test]
fn an_adopted_branch_goes_through_the_gate_and_its_owners_checkout_is_never_pruned() {
    let crew = with_branch("good\n");
    assert_eq!(crew.ok(&["task", "adopt", "--text", COSIGN]), "idea is checking, on its way to main");
    for verb in [&["wave", "wait"][..], &["merge", "idea"], &["wave", "finish"]] {
        crew.ok(verb);
    }
    assert_eq!(
        (crew.git(&["show", "main:idea.txt"]), crew.git(&["branch", "--show-current"])),
        ("good".into(), "idea".into())
    );
}

#[test]
fn an_adopted_branch_is_taken_once_and_outlives_its_lane() {
    let crew = with_branch("good\n");
    crew.git(&["switch", "main"]);
    crew.ok(&["task", "adopt", "--branch", "idea", "--text", COSIGN]);
    assert!(
        crew.refused(&["task", "adopt", "--branch", "idea", "--name", "again"]).contains("of the lane idea already")
    );
    for verb in [&["wave", "wait"][..], &["merge", "idea"], &["wave", "finish"]] {
        crew.ok(verb);
    }
    assert_eq!((crew.git(&["branch"]), crew.git(&["worktree", "list"]).lines().count()), ("  idea\n* main".into(), 1));
}

#[test]
fn an_adopted_seat_becomes_the_builder_and_hears_of_failures() {
    let crew = project("", "");
    let script =
        "RUN: echo BROKEN > a.txt; git add a.txt; git commit -qm Try\nFIX: echo fine > a.txt; seatmux done --commit";
    crew.ok(&["spawn", "--name", "solo", "--agent", "beta", "--worktree", "--prompt", script]);
    crew.ok(&["wait", "solo"]);
    crew.ok(&["task", "adopt", "--seat", "solo", "--text", COSIGN]);
    crew.wait_for_stage("solo", "cosigned");
    assert_eq!([&crew.lane("solo")["round"], &crew.seat("solo")["role"]], [&json!(2), &json!("builder")]);
    crew.ok(&["merge", "solo"]);
    crew.ok(&["wave", "finish"]);
    assert_eq!([&crew.seat("solo")["role"], &crew.seat("solo")["task"]], [&json!("orchestrator"), &json!(null)]);
}

#[test]
fn verify_rules_on_a_branch_or_on_uncommitted_work_and_changes_nothing() {
    let crew = with_branch("good\n");
    crew.write("new.txt", "untracked\n");
    let text = "VERIFY: test -e new.txt && seatmux verdict refuted 'a stray file' || seatmux verdict cosigned fine";
    assert_eq!(crew.ok(&["verify", "idea", "--text", text]), "cosigned by beta: fine");
    let ran = crew.run(&["verify", "--text", text]);
    assert_eq!((ran.status, ran.out.as_str()), (1, "refuted by beta: a stray file"));
    assert_eq!(
        (crew.git(&["status", "--short"]), crew.git(&["worktree", "list"]).lines().count()),
        ("?? new.txt".into(), 1)
    );
    assert_eq!((crew.json(&["list"]), crew.json(&["wave", "status"])["lanes"].take()), (json!([]), json!([])));
}

#[test]
fn a_lane_that_is_paused_and_retried_at_once_goes_on_and_loses_no_message() {
    let crew = wave("", "## a: A\n- [ ] works\n\nBUILD: trap '' HUP TERM");
    crew.wait_for_need("idle");
    for verb in [&["task", "pause", "a"][..], &["task", "retry", "a"], &["task", "tell", "a", "Mind the tax"]] {
        crew.ok(verb);
    }
    crate::messages::wait_for_message(&crew, "a", "Mind the tax");
    assert_eq!(crew.json(&["ledger", "--kind", "exited"]), json!([]));
}

#[test]
fn a_cancelled_task_that_starts_afresh_counts_once_and_its_old_worktree_is_pruned() {
    let crew = wave("", "## a: A\n- [ ] works");
    crew.wait_for_need("idle");
    crew.ok(&["task", "cancel", "a"]);
    assert_eq!(crew.json(&["wave", "start"])["lanes"].as_array().unwrap().len(), 1);
    crew.wait_for_need("idle");
    assert!(crew.ok(&["wave", "finish"]).contains("Pruned a, which was kept before."));
}
