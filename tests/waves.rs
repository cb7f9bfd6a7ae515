//! From a plan to merges, on real git, with scripted builders and verifiers.

use serde_json::json;

use crate::support::Crew;
use crate::support::plans::{COSIGN, project, task, wave};

#[test]
fn a_plan_goes_wave_by_wave_to_merged_and_leaves_nothing_behind() {
    let crew = wave(
        "",
        &[task("a", "echo a > a.txt", COSIGN), task("b", "cp a.txt b.txt", &format!("- after: a\n{COSIGN}"))].concat(),
    );
    crew.ok(&["wave", "wait"]);
    let lane = crew.lane("a");
    assert_eq!(
        [&lane["stage"], &lane["verdict"], &lane["checks"], &lane["seat"]],
        ["cosigned", "cosigned", "passed", "a"]
    );
    assert_eq!((&lane["diff"], crew.lane("b")), (&json!({"files": 1, "added": 1, "removed": 0}), json!(null)));
    assert!(crew.ok(&["merge", "a"]).starts_with("merged a into main as "));
    assert_eq!(crew.json(&["wave", "finish"])["next"], json!(["b"]));
    for verb in [&["wave", "start"][..], &["wave", "wait"], &["merge", "b"], &["wave", "finish"]] {
        crew.ok(verb);
    }
    assert_eq!((crew.file("b.txt"), crew.git(&["status", "--short"])), ("a\n".into(), "".into()));
    assert_eq!((crew.git(&["branch"]), crew.git(&["worktree", "list"]).lines().count()), ("* main".into(), 1));
    assert_eq!(crew.json(&["list"]), json!([]));
    assert_eq!(crew.refused(&["wave", "start"]), "error: every task of the plan is merged");
}

#[test]
fn the_verifier_is_another_vendors_on_its_own_checkout_and_never_hears_the_builders_story() {
    let crew = wave(
        "",
        "## a: A\n- [ ] works\n\nBUILD: echo a > a.txt; seatmux done --commit \"trust $((6 * 7))\"\nVERIFY: dialog",
    );
    crew.wait_for_status("a-v", "needs-input");
    let (builder, verifier) = (crew.seat("a"), crew.seat("a-v"));
    assert_eq!([&builder["agent"], &verifier["agent"], &verifier["parent"]], ["alpha", "beta", "a"]);
    assert_ne!(builder["cwd"], verifier["cwd"]);
    assert_eq!(crew.git(&["-C", verifier["cwd"].as_str().unwrap(), "rev-parse", "HEAD"]), crew.lane("a")["commit"]);
    assert!(!crew.file("../messages/a-v").contains("trust 42"));
    assert_eq!(crew.run(&["wave", "wait"]).status, 3);
}

#[test]
fn a_failed_check_and_a_refutation_go_back_to_the_same_builder_with_the_reason() {
    let more = "FIX: if grep -q BROKEN a.txt; then echo wrong; else echo right; fi > new; mv new a.txt; seatmux done --commit\n\
                VERIFY: grep -q right a.txt && seatmux verdict cosigned ok || seatmux verdict refuted \"it says $(cat a.txt)\"";
    let crew = wave("", &task("a", "echo BROKEN > a.txt", more));
    crew.wait_for_status("a", "idle");
    let builder = crew.seat("a")["pid"].take();
    crew.wait_for_stage("a", "cosigned");
    let heard = crew.file("../messages/a");
    assert!(
        heard.contains("./a.txt:BROKEN") && heard.contains("the verifier ruled refuted.\n\nit says wrong"),
        "{heard}"
    );
    assert_eq!((&crew.seat("a")["pid"], &crew.lane("a")["round"]), (&builder, &json!(3)));
}

#[test]
fn a_lane_that_never_passes_is_blocked_and_merges_only_by_a_persons_force() {
    let crew =
        wave("max_rounds = 2", &task("a", "echo BROKEN > a.txt", "FIX: echo BROKEN >> a.txt; seatmux done --commit"));
    assert!(crew.wait_for_need("blocked")["text"].as_str().unwrap().contains("in round 2, the last"));
    assert!(crew.refused(&["merge", "a"]).starts_with("error: a is blocked, and only a cosigned commit merges"));
    assert!(crew.refused(&["merge", "a", "--force"]).ends_with("add --yes"));
    assert_eq!(crew.file("a.txt"), "");
    crew.ok(&["merge", "a", "--force", "--yes"]);
    assert_eq!(crew.file("a.txt"), "BROKEN\nBROKEN\n");
    assert_eq!(crew.json(&["ledger", "--task", "a", "--kind", "forced", "--since", "1h"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_new_commit_voids_the_cosign() {
    let crew = wave("", &task("a", "echo a > a.txt", COSIGN));
    crew.wait_for_stage("a", "cosigned");
    crew.git(&["-C", crew.lane("a")["worktree"].as_str().unwrap(), "commit", "--allow-empty", "--message", "Sneak"]);
    assert!(crew.refused(&["merge", "a"]).contains("a new commit voided the verdict"));
    assert_eq!((&crew.lane("a")["verdict"], crew.file("a.txt")), (&json!(null), "".into()));
}

#[test]
fn done_is_refused_without_a_new_commit_or_with_uncommitted_changes() {
    let crew = wave("", "## a: A\n- [ ] works\n\nBUILD: seatmux done; touch loose; seatmux done");
    let said = crew.wait_for_text("a", "these changes are not committed: loose");
    assert!(said.contains("seatmux/a has no commit that main lacks"), "{said}");
    assert_eq!(crew.wait_for_need("idle")["task"], "a");
}

#[test]
fn a_conflict_and_a_pair_that_fail_only_together_go_back_and_do_not_land() {
    let plan = [
        task("a", "echo a > one; touch left", COSIGN),
        task("b", "echo b > one", COSIGN),
        task("c", "touch right", COSIGN),
    ];
    let crew = project("setup = 'test ! -e left -o ! -e right'", &plan.concat());
    for verb in [&["wave", "start", "../plan.md"][..], &["wave", "wait"], &["merge", "a"]] {
        crew.ok(verb);
    }
    let landed = crew.git(&["rev-parse", "main"]);
    assert!(crew.refused(&["merge", "b"]).contains("it conflicts with main"));
    assert!(crew.refused(&["merge", "c"]).contains("fails once it is merged with main"));
    assert_eq!((crew.git(&["rev-parse", "main"]), &crew.lane("b")["stage"]), (landed, &json!("building")));
}

#[test]
fn a_merge_never_touches_the_persons_uncommitted_changes() {
    let crew = wave("", &task("a", "echo theirs > README.md", COSIGN));
    crew.wait_for_stage("a", "cosigned");
    crew.write("README.md", "mine\n");
    assert!(crew.refused(&["merge", "a"]).contains("main would not take it"));
    assert_eq!((crew.file("README.md"), &crew.lane("a")["stage"]), ("mine\n".into(), &json!("cosigned")));
    crew.git(&["switch", "--create", "elsewhere"]);
    crew.ok(&["merge", "a"]);
    assert_eq!((crew.file("README.md"), crew.git(&["show", "main:README.md"])), ("mine\n".into(), "theirs".into()));
}

#[test]
fn finish_keeps_and_names_a_worktree_with_uncommitted_work() {
    let crew = wave("merge = 'auto'", &task("a", "echo a > a.txt", COSIGN));
    crew.wait_for_stage("a", "merged");
    let notes = format!("{}/notes", crew.lane("a")["worktree"].as_str().unwrap());
    crew.write(&notes, "keep me");
    assert!(crew.ok(&["wave", "finish"]).contains("it has uncommitted files, such as notes"));
    assert_eq!(crew.file(&notes), "keep me");
}

#[test]
fn a_verifier_that_gives_no_verdict_is_replaced_once() {
    let crew = wave("", &task("a", "echo a > a.txt", "VERIFY: true"));
    assert_eq!(crew.wait_for_need("blocked")["text"], "not verified: the verifier ended its turn without a verdict");
    assert_eq!(
        crew.ok(&["ledger"]).lines().filter(|entry| entry.contains("spawned") && entry.ends_with("verifier")).count(),
        2
    );
}

#[test]
fn a_builder_that_dies_is_brought_back_once_and_then_blocks_its_lane_until_it_is_retried() {
    let crew = wave("", &task("a", "echo >> ~/lives; test $(wc -l < ~/lives) = 3 || exit 9; echo a > a.txt", COSIGN));
    let blocked = crew.wait_for_need("blocked");
    assert_eq!(
        (blocked["text"].as_str(), crew.file("../lives").len()),
        (Some("its builder ended before handing in (exit status 9)"), 2)
    );
    crew.ok(&["answer", &blocked["id"].to_string(), "retry"]);
    crew.wait_for_stage("a", "cosigned");
}

#[test]
fn an_orchestrator_merges_only_where_the_project_lets_it() {
    for (merger, stage) in [("person", "cosigned"), ("orchestrator", "merged")] {
        let crew = project(&format!("merge = '{merger}'"), &task("a", "echo a > a.txt", COSIGN));
        let script =
            "RUN: seatmux wave start ../plan.md; seatmux wave wait; seatmux merge a --force --yes; seatmux merge a";
        crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", script]);
        crew.ok(&["wait", "lead"]);
        assert!(crew.ok(&["read", "lead"]).contains("only a person may force a merge"));
        assert_eq!([&crew.lane("a")["stage"], &crew.seat("a")["parent"]], [stage, "lead"]);
    }
}

#[test]
fn no_wave_starts_until_the_rules_are_trusted_as_they_stand() {
    let crew = project("", &task("a", "true", ""));
    crew.write(".seatmux/project.toml", "setup = 'touch ~/ran'");
    assert!(crew.refused(&["wave", "start", "../plan.md"]).contains("has changed since it was trusted"));
    assert!(crew.refused(&["trust"]).ends_with("add --yes"));
    assert!(!crew.home.join("ran").exists());
}

#[test]
fn on_a_terminal_the_first_wave_asks_for_the_rules_and_shows_what_will_start() {
    let crew = Crew::new();
    crew.write("Makefile", "test:\n\ttrue\n");
    crew.write("plan.md", &task("a", "true", ""));
    for (confirmation, status) in [("no\r", 1), ("\r", 0)] {
        assert_eq!((crew.file(".seatmux/project.toml"), crew.lane("a")), ("".into(), json!(null)));
        let mut tty = crew.tty(&["wave", "start", "plan.md"], 100, 30);
        for (question, answer) in [("[make test]", "\r"), ("ask/edits/auto", "e\r"), ("Who merges", "\r")] {
            tty.wait_for(question);
            tty.press(answer);
        }
        assert!(tty.wait_for("Start 1 lane?").contains("a     alpha    beta      Make a"));
        tty.press(confirmation);
        assert_eq!(tty.wait_for_exit(), status);
    }
    assert_eq!(
        crew.file(".seatmux/project.toml"),
        "checks = [\"make test\"]\npermissions = \"edits\"\nmerge = \"person\"\n"
    );
    crew.wait_for_stage("a", "building");
}
