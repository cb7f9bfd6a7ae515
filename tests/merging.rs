//! The ways to merge, undoing a merge, and a whole plan run unattended.

use serde_json::json;

use crate::support::plans::{COSIGN, project, task, wave};

const TWO_COMMITS: &str = "echo 1 > a.txt; git add a.txt; git commit -qm First; echo 2 >> a.txt";

#[test]
fn each_method_lands_the_change_prunes_its_lane_and_can_be_reverted() {
    for (method, history) in [
        ("merge", "Merge a: Make a|Meanwhile"),
        ("squash", "a: Make a|Meanwhile"),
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
        let fix = "FIX: git merge -q -X ours --no-edit main; git reset -q --soft main; seatmux done --commit";
        let crew = wave("", &task("a", "echo lane > README.md", &format!("{fix}\n{COSIGN}")));
        crew.ok(&["wave", "wait"]);
        crew.write("README.md", "main\n");
        crew.commit("Meanwhile");
        assert!(crew.refused(&["merge", "a", "--method", method]).contains("it conflicts with main"));
        crew.wait_for_stage("a", "cosigned");
        crew.ok(&["merge", "a", "--method", method]);
        assert_eq!(crew.file("README.md"), "lane\n");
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
