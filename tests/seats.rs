//! Spawning, reading, listing and stopping seats.

use serde_json::json;

use crate::support::{Crew, is_running};

#[test]
fn a_command_runs_in_a_pty_of_its_own_with_the_callers_folder_and_environment() {
    let mut crew = Crew::new();
    crew.ok(&["list"]);
    crew.env.insert("FLAVOUR".into(), "mint".into());
    crew.write("web/index.html", "");
    crew.ok(&[
        "spawn",
        "--name",
        "one",
        "--cwd",
        "web",
        "--",
        "sh",
        "-c",
        "echo $SEATMUX_SEAT $FLAVOUR $(stty size) $(ls); cat",
    ]);
    crew.wait_for_text("one", "one mint 40 120 index.html");
    let seat = crew.seat("one");
    assert_eq!(
        [&seat["workspace"], &seat["role"], &seat["parent"], &seat["tokens"]],
        [&json!("shop"), &json!("shell"), &json!(null), &json!(null)]
    );
    assert!(is_running(&seat["pid"]));
}

#[test]
fn size_and_resize_reach_the_program() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "one", "--size", "50x12", "--", "sh", "-c", "while stty size; do read line; done"]);
    crew.wait_for_text("one", "12 50");
    crew.ok(&["resize", "one", "70x20"]);
    crew.ok(&["keys", "one", "Enter"]);
    crew.wait_for_text("one", "20 70");
}

#[test]
fn read_gives_the_screen_and_history_gives_every_line_unwrapped() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "one", "--size", "40x10", "--", "sh", "-c", "printf '%060d\\n' 7; seq 100"]);
    crew.ok(&["wait", "one", "--exit"]);
    assert_eq!(crew.ok(&["read", "one"]).lines().next(), Some("92"));
    let expected: Vec<_> = std::iter::once(format!("{:060}", 7)).chain((1..=100).map(|n| n.to_string())).collect();
    assert_eq!(crew.ok(&["read", "one", "--history"]), expected.join("\n"));
}

#[test]
fn a_seat_that_fails_keeps_its_last_screen_and_its_status() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "one", "--", "sh", "-c", "echo out of cheese; exit 7"]);
    let waited = crew.run(&["wait", "one", "--exit"]);
    assert_eq!((waited.status, waited.out.as_str()), (3, "one: exited: exit status 7"));
    assert_eq!(crew.ok(&["read", "one"]), "out of cheese");
}

#[test]
fn an_agents_children_sit_under_it_and_go_to_its_parent_when_it_stops() {
    let crew = Crew::new();
    let prompt = "RUN: seatmux spawn --name mid --agent beta --role orchestrator --prompt 'RUN: seatmux spawn --name leaf --agent alpha'";
    crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", prompt]);
    crew.wait_for_status("leaf", "idle");
    assert_eq!([&crew.seat("leaf")["parent"], &crew.seat("leaf")["role"]], ["mid", "builder"]);
    crew.ok(&["stop", "mid"]);
    assert_eq!(crew.seat("leaf")["parent"], "lead");
    assert!(crew.seat("mid").is_null());
    crew.ok(&["resume", "mid"]);
    crew.wait_for_status("mid", "idle");
}

#[test]
fn stop_ends_background_and_detached_processes_and_no_others() {
    let crew = Crew::new();
    let script = "mkfifo fifo; cat fifo & echo $! > one; (setsid cat fifo & echo $! > two); echo ready; cat";
    crew.ok(&["spawn", "--name", "busy", "--", "sh", "-c", script]);
    let bystander = crew.json(&["spawn", "--", "cat"])["pid"].take();
    crew.wait_for_text("busy", "ready");
    let pids = [crew.file("one"), crew.file("two"), crew.seat("busy")["pid"].to_string()];
    assert!(pids.iter().all(|pid| is_running(pid.trim())));
    crew.ok(&["stop", "busy"]);
    assert!(!pids.iter().any(|pid| is_running(pid.trim())));
    assert!(is_running(bystander));
}

#[test]
fn a_name_is_found_at_home_first_and_elsewhere_only_if_it_is_unambiguous() {
    let crew = Crew::new();
    for workspace in ["north", "south"] {
        crew.ok(&["spawn", "--workspace", workspace, "--name", "twin", "--", "echo", workspace]);
    }
    crew.wait_for_text("south/twin", "south");
    let mut elsewhere = crew.program(crate::support::crew::SEATMUX, &["read", "twin"]);
    let refusal = crate::support::finish(elsewhere.current_dir("/").spawn().unwrap());
    assert_eq!(refusal.err, "error: several workspaces have a seat named \"twin\"\nhint: say north/twin or south/twin");
}

#[test]
fn no_seat_inherits_the_variables_of_the_agent_that_started_the_server() {
    let mut crew = Crew::new();
    crew.env.extend([("CLAUDECODE".into(), "1".into()), ("CODEX_THREAD_ID".into(), "t".into())]);
    crew.ok(&["spawn", "--name", "one", "--", "sh", "-c", "echo [$CLAUDECODE$CODEX_THREAD_ID]"]);
    crew.wait_for_text("one", "[]");
}

#[test]
fn a_worktree_seat_gets_a_branch_of_its_own() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "try", "--worktree", "--", "git", "branch", "--show-current"]);
    crew.wait_for_text("try", "seatmux/try");
    assert_eq!(crew.git(&["branch", "--show-current"]), "main");
}
