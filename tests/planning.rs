//! Planners, audits, routes, and plans in a folder.

use serde_json::json;

use crate::support::Crew;
use crate::support::plans::{COSIGN, project, task, wave};

fn auditors(crew: &Crew, fault: &str) {
    let attack = |finding| {
        format!("BUILD: {fault} && printf '%s\\n' '- **FINDING:** {finding}' 'FINDING: a quibble'\nFIX: echo KEEP: 1\n")
    };
    crew.write("../auditor-audit-alpha", &attack("it is vague"));
    crew.write("../auditor-audit-beta", &attack("it has no test"));
}

#[test]
fn a_planner_gets_the_idea_the_agents_and_later_a_summary_of_the_wave() {
    let crew = project("merge = 'auto'", &task("a", "touch a", COSIGN));
    crew.ok(&["plan", "a loyalty scheme"]);
    for verb in [
        &["wait", "planner"][..],
        &["wave", "start", "../plan.md"],
        &["wave", "wait"],
        &["wave", "finish"],
        &["wait", "planner"],
    ] {
        crew.ok(verb);
    }
    let heard = crew.file("../messages/planner");
    for part in ["You are a planner", "a loyalty scheme", "- beta: models", "1 of 1 task merged", "a merged 1"] {
        assert!(heard.contains(part), "{part}: {heard}");
    }
    assert!(crew.refused(&["plan", "--import", "none.docx"]).contains("there is no file ~/shop/none.docx"));
}

#[test]
fn wave_plan_says_why_each_task_waits_and_writes_the_hand_off() {
    let crew = Crew::new();
    crew.write(
        "plan.md",
        "Use cents.\n## a: A\n- paths: src/**\n## b: B\n- paths: src/b.rs\n## c: C\n- after: b\n- [ ] c works\n",
    );
    let shown = crew.ok(&["wave", "plan", "plan.md"]);
    let expected = "WAVE  TASK  TITLE  NOTE\n   1  a     A\n   2  b     B      shares paths with a\n   3  c     C      after b; no paths: taken to touch nothing\n";
    assert!(shown.starts_with(expected), "{shown}");
    let hand_off = crew.file(crew.json(&["wave", "plan", "plan.md"])["handoff"].as_str().unwrap());
    assert!(
        hand_off.contains(expected)
            && hand_off
                .contains("# Task c: C\n\nAcceptance criteria:\n1. c works\n\nContext from the plan:\n\nUse cents.")
    );
}

#[test]
fn a_folder_is_a_plan_with_a_file_for_each_task() {
    let crew = project("", "");
    crew.write("../tasks/README.md", "Use cents.");
    crew.write("../tasks/schema.md", &format!("# Add the table\n\nBUILD: touch a; seatmux done --commit\n{COSIGN}"));
    crew.write("../tasks/Cart Page.MD", "---\r\nstatus: new\r\nafter: [schema]\r\n---\r\n# The cart\r\n");
    assert_eq!(crew.json(&["wave", "plan", "../tasks"])["waves"], json!([["schema"], ["cart-page"]]));
    crew.ok(&["wave", "start", "../tasks"]);
    crew.wait_for_stage("schema", "cosigned");
    assert!(
        crew.file("../messages/schema").contains("# Task schema: Add the table")
            && crew.file("../messages/schema").contains("Use cents.")
    );
}

#[test]
fn a_contract_is_frozen_when_its_lane_starts() {
    let plan = |word| {
        [task("a", "touch a", &format!("{COSIGN}\n{word} a")), task("b", "touch b", &format!("- after: a\n{word} b"))]
            .concat()
    };
    let crew = project("", &plan("early"));
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    crew.wait_for_stage("a", "cosigned");
    crew.write("../plan.md", &plan("late"));
    crew.ok(&["merge", "a"]);
    crew.wait_for_stage("b", "blocked");
    assert!(crew.file("../messages/a-v").contains("early a") && crew.file("../messages/b").contains("late b"));
}

#[test]
fn an_investigation_ends_in_a_report_that_later_tasks_get() {
    let plan = format!(
        "## why: Why\n- route: investigate\n\nBUILD: seatmux done \"It is $((6 * 7))\"\n\n{}",
        task("fix", "touch a", &format!("- after: why\n{COSIGN}"))
    );
    let crew = project("", &plan);
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    crew.wait_for_stage("fix", "cosigned");
    assert_eq!([&crew.lane("why")["stage"], &crew.lane("why")["report"]], ["reported", "It is 42"]);
    assert!(crew.file("../messages/fix").contains("The report of the earlier task why:\n\nIt is 42"));
}

#[test]
fn an_audit_repeats_with_filtered_findings_until_none_is_left() {
    let crew = Crew::new();
    crew.write("spec.md", "vague\n");
    auditors(&crew, "grep -q vague spec.md");
    crew.ok(&["spawn", "--name", "author", "--agent", "alpha", "--prompt", "FIX: echo exact > spec.md; echo mended"]);
    assert_eq!(
        crew.json(&["audit", "spec.md", "--seat", "author"]),
        json!({"rounds": [["it is vague", "it has no test"], []]})
    );
    assert!(
        !crew.file("../messages/author").contains("quibble")
            && crew.file("../messages/audit-beta").contains("said: mended")
    );
    assert_eq!(crew.json(&["list"]).as_array().unwrap().len(), 1);
}

#[test]
fn an_audit_stops_at_its_last_round_and_says_so() {
    let crew = Crew::new();
    auditors(&crew, "true");
    let ran = crew.run(&["audit", "README.md", "--rounds", "2"]);
    assert_eq!((ran.status, ran.out.matches("2 findings").count()), (3, 2), "{ran:?}");
}

#[test]
fn on_the_full_route_the_spec_is_audited_before_any_code() {
    let write_spec = "seatmux done; mkdir -p .seatmux/specs; echo vague > .seatmux/specs/a.md; seatmux done";
    let fix = "if grep -q vague .seatmux/specs/a.md; then echo exact > .seatmux/specs/a.md; else touch a; seatmux done --commit; fi";
    let crew = wave("", "## other: Other\n- [ ] idle\n");
    auditors(&crew, "grep -q vague .seatmux/specs/a.md");
    crew.ok(&["wave", "add", "A", "--route", "full", "--text", &format!("BUILD: {write_spec}\nFIX: {fix}\n{COSIGN}")]);
    crew.wait_for_stage("a", "cosigned");
    crew.wait_for_text("a", "write the spec first");
    assert_eq!(crew.git(&["show", "seatmux/a:.seatmux/specs/a.md"]), "exact");
}

#[test]
fn a_panes_shell_starts_plan_md_with_the_path_that_seatmux_was_started_with() {
    for shell in ["/bin/bash", "/bin/sh"] {
        let mut crew = Crew::new();
        crew.env.insert("SHELL".into(), shell.into());
        std::os::unix::fs::symlink("/bin/sh", crew.home.join("bin/own-agent")).unwrap();
        let script = crew.home.join("agent.sh");
        crew.configure(&format!("[agents.own]\ncommand = ['own-agent', {script:?}, '{{prompt}}']"));
        crew.write("plan.md", &task("a", "touch a", "- agent: own"));
        crew.ok(&["spawn", "--name", "shell"]);
        crew.ok(&["send", "shell", "seatmux wave start --yes"]);
        crew.wait_for_text("shell", "Wave 1 is under way");
    }
}
