//! The ways to merge, undoing a merge, and a whole plan run unattended.

use serde_json::json;

use crate::support::plans::{COSIGN, project, task, wave};

const TWO_COMMITS: &str = "echo 1 > a.txt; git add a.txt; git commit -qm First; echo 2 >> a.txt";

#[test]
fn each_method_lands_the_change_prunes_its_lane_and_can_be_reverted() {
    for (method, history) in [
        ("merge", "Merge branch 'seatmux/a': Make a|Meanwhile"),
        ("squash", "Make a|Meanwhile"),
        ("rebase", "Make a|First|Meanwhile"),
    ] {
        let crew = wave(&format!("method = '{method}'"), &task("a", TWO_COMMITS, COSIGN));
        crew.ok(&["wave", "wait"]);
        crew.write("other", "");
        crew.commit("Meanwhile");
        crew.ok(&["merge", "a"]);
        assert!(
            crew.git(&["log", "--first-parent", "--format=%s"]).replace('\n', "|").starts_with(history),
            "{method}"
        );
        assert_eq!(
            (crew.file("a.txt"), &crew.json(&["wave", "finish"])["lanes"][0]["kept"]),
            ("1\n2\n".into(), &json!(null))
        );
        crew.ok(&["revert", "a"]);
        assert_eq!(crew.git(&["ls-files"]), ".seatmux/project.toml\nREADME.md\nother");
        assert_eq!(crew.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(crew.json(&["wave", "plan"])["waves"], json!([["a"]]));
    }
}

#[test]
fn a_conflict_under_any_method_goes_back_to_the_builder() {
    for method in ["squash", "rebase"] {
        let fix = "FIX: git merge -q -X ours --no-commit main; touch extra; seatmux done --commit";
        let crew = wave("", &task("a", "echo lane > README.md", &format!("{fix}\n{COSIGN}")));
        crew.ok(&["wave", "wait"]);
        crew.write("README.md", "main\n");
        crew.commit("Meanwhile");
        assert!(crew.refused(&["merge", "a", "--method", method]).contains("it conflicts with main"));
        crew.wait_for_stage("a", "cosigned");
        crew.ok(&["merge", "a", "--method", method]);
        assert_eq!((crew.file("README.md"), crew.repo.join("extra").exists()), ("lane\n".into(), true));
    }
}

#[test]
fn nothing_merges_without_a_person_where_there_are_no_checks() {
    let crew = project("", &task("a", "touch a", COSIGN));
    crew.write(".seatmux/project.toml", "merge = 'auto'");
    for verb in [&["trust", "--yes"][..], &["wave", "start", "../plan.md"], &["wave", "wait"]] {
        crew.ok(verb);
    }
    assert_eq!([&crew.lane("a")["stage"], &crew.lane("a")["checks"]], ["cosigned", "no checks"]);
}

#[test]
fn seventeen_tasks_run_unattended_and_the_target_passes_after_every_merge() {
    let check = "! grep -rq BROKEN --include=*.txt . && test ! -e left -o ! -e right";
    let plain = |name: &str, after: &str| task(name, "touch $SEATMUX_TASK", &format!("- after: {after}\n{COSIGN}"));
    let mended = |name, build, fix: &str| task(name, build, &format!("FIX: {fix}; seatmux done --commit\n{COSIGN}"));
    let keep_both = "git merge -q --no-edit main; grep -v '^[<=>]' list > new; mv new list";
    let mut plan = vec![
        mended("clash-1", "echo one > list", keep_both),
        mended("clash-2", "echo two > list", keep_both),
        mended("left", "touch left", "git mv left left-mended"),
        mended("right", "touch right", "git mv right right-mended"),
        mended("hopeless", "echo BROKEN > h.txt", "echo BROKEN >> h.txt"),
        task("mortal", "test -e ~/died || { touch ~/died; kill -9 $$; }; touch mortal", COSIGN),
    ];
    let after =
        ["", "", "", "t1", "t1, t2", "mortal", "clash-1, clash-2", "left, right", "t4, t5", "t6, t7", "t9, t10"];
    plan.extend(after.iter().zip(1..).map(|(after, number)| plain(&format!("t{number}"), after)));
    let crew = project("", &plan.concat());
    // No lane merges before the first five have begun, so the pairs really do meet.
    let setup = "touch ~/began-$SEATMUX_TASK";
    let gate = "until test $(ls ~/began-* | wc -l) -ge 5; do :; done";
    crew.write(
        ".seatmux/project.toml",
        &format!("merge = 'auto'\nmax_rounds = 3\nsetup = '{setup}'\nchecks = ['{gate}', '{check}']"),
    );
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    assert_eq!(crew.run(&["wave", "wait"]).status, 3);

    let lanes = crew.json(&["wave", "status"])["lanes"].take();
    let unmerged: Vec<_> =
        lanes.as_array().unwrap().iter().filter(|lane| lane["stage"] != "merged").map(|lane| &lane["task"]).collect();
    assert_eq!(
        (lanes.as_array().unwrap().len(), unmerged),
        (17, vec![&json!("hopeless")]),
        "{}",
        crew.ok(&["wave", "status"])
    );
    let ledger = crew.ok(&["ledger", "--last", "1000"]);
    assert!(
        ledger.contains("it conflicts with main")
            && ledger.contains("fails once it is merged")
            && ledger.contains("killed by signal 9")
    );
    let merges = crew.git(&["rev-list", "--first-parent", "--merges", "main"]);
    assert_eq!(merges.lines().count(), 16);
    for merge in merges.lines() {
        crew.git(&["checkout", "--quiet", "--force", "--detach", merge]);
        crate::support::finish(crew.program("sh", &["-c", check]).spawn().unwrap()).ok();
    }
}

#[test]
fn a_target_that_is_being_rebased_is_left_alone() {
    let crew = wave("", &task("a", "touch a", COSIGN));
    crew.ok(&["wave", "wait"]);
    crew.git(&["-c", "sequence.editor=echo break >>", "rebase", "--interactive", "HEAD~1"]);
    assert!(crew.refused(&["merge", "a"]).contains("a rebase or bisect of main is under way"));
    crew.git(&["rebase", "--continue"]);
    crew.ok(&["merge", "a"]);
}

#[test]
fn a_lane_that_was_merged_by_hand_counts_as_merged() {
    let crew = wave("", &task("a", "touch a", COSIGN));
    crew.ok(&["wave", "wait"]);
    crew.git(&["merge", "seatmux/a"]);
    assert_eq!([&crew.lane("a")["stage"], &crew.lane("a")["note"]], ["merged", "by hand"]);
}

#[test]
fn what_a_verifier_leaves_in_the_gate_passes_no_check() {
    let build = "echo made > .gitignore; touch a";
    let crew = wave("setup = 'test ! -e made'", &task("a", build, &format!("VERIFY: touch made\n{COSIGN}")));
    crew.ok(&["wave", "wait"]);
    crew.ok(&["merge", "a"]);
}

#[test]
fn a_builder_that_is_out_of_rounds_cannot_hand_in_again_by_itself() {
    let crew = wave("max_rounds = 1", &task("a", "touch a", "VERIFY: seatmux verdict refuted no"));
    crew.wait_for_stage("a", "blocked");
    crew.ok(&["send", "a", "RUN: seatmux done"]);
    crew.wait_for_text("a", "a is out of rounds");
    assert!(crew.refused(&["done", "--task", "a"]).contains("was handed in already"));
}

#[test]
fn a_task_never_waits_silently_for_one_that_will_not_come() {
    let crew = project("", &[task("a", "true", ""), task("b", "true", "- after: a")].concat());
    assert!(
        crew.refused(&["wave", "start", "../plan.md", "--task", "b"])
            .contains("b comes after a, which has not started")
    );
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    crew.ok(&["task", "cancel", "a"]);
    assert_eq!(crew.wait_for_need("blocked")["text"], "it comes after a, which was cancelled");
}

#[test]
fn finish_keeps_an_env_file_at_any_depth_and_prunes_once_it_has_gone() {
    let crew = wave("merge = 'auto'", &task("a", "echo .env > .gitignore; mkdir api; echo KEY=1 > api/.env", COSIGN));
    crew.wait_for_stage("a", "merged");
    let env = format!("{}/api/.env", crew.lane("a")["worktree"].as_str().unwrap());
    assert!(crew.ok(&["wave", "finish"]).contains("its api/.env differs from yours"));
    std::fs::remove_file(env).unwrap();
    assert!(crew.ok(&["wave", "finish"]).contains("Pruned a, which was kept before."));
    assert_eq!(crew.git(&["branch"]), "* main");
}
