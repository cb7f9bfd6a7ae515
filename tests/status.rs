//! A seat's status through the faults that users of similar tools have met, and `explain`'s account of it.

use serde_json::{Value, json};

use crate::support::{Crew, eventually};

/// A crew whose agent `mimic` is the scripted one, with Claude Code's hooks. It has a seat `a`, at rest.
fn seated(keys: &str) -> Crew {
    let crew = Crew::new();
    let script = format!("exec sh {}/agent.sh", crew.home.display());
    crew.configure(&format!("[agents.mimic]\nlike = 'claude'\ncommand = ['sh', '-c', '{script}']\n{keys}"));
    crew.ok(&["spawn", "--name", "a", "--agent", "mimic", "--role", "builder"]);
    crew.wait_for_status("a", "idle");
    crew
}

/// A line of a message that has the agent run this hook.
fn hook(agent: &str, name: &str, mut payload: Value) -> String {
    payload["hook_event_name"] = name.into();
    format!("RUN: echo '{payload}' | seatmux hook {agent}\n")
}

fn turn(crew: &Crew, lines: &[String]) -> i32 {
    crew.ok(&["send", "a", &lines.concat()]);
    crew.run(&["wait", "a", "--timeout", "60s"]).status
}

#[test]
fn a_long_silence_shows_as_stalled_and_the_result_still_counts() {
    let crew = seated("stall_seconds = 1");
    crew.ok(&[
        "send",
        "a",
        &format!("RUN: read -r key\n{}", hook("mimic", "Stop", json!({"last_assistant_message": "Built"}))),
    ]);
    crew.wait_for_status("a", "stalled");
    assert_eq!(crew.json(&["explain", "a"])["decided_by"], "silence");
    assert_eq!(crew.run(&["wait", "a", "--timeout", "100ms"]).status, 124);
    crew.ok(&["keys", "a", "Enter"]);
    crew.ok(&["wait", "a"]);
    assert_eq!((crew.ok(&["result", "a"]), crew.seat("a")["status"].take()), ("Built".into(), json!("idle")));
}

#[test]
fn a_builder_that_forgets_to_hand_in_still_ends_its_turn_with_a_result() {
    let crew = seated("");
    assert_eq!(turn(&crew, &[hook("mimic", "Stop", json!({"last_assistant_message": "All built"}))]), 0);
    assert_eq!(crew.ok(&["result", "a"]), "All built");
}

#[test]
fn a_turn_that_no_hook_ends_ends_with_the_report_and_explain_says_so() {
    let crew = seated("");
    assert_eq!(turn(&crew, &[hook("mimic", "UserPromptSubmit", json!({}))]), 0);
    let explained = crew.ok(&["explain", "a"]);
    assert!(explained.starts_with("a is idle.") && explained.contains("▸ report    at rest"), "{explained}");
}

#[test]
fn a_rate_limit_shows_when_it_resets() {
    let crew = seated("");
    let failure = json!({"error": "rate_limit", "last_assistant_message": "Limit reached, resets 3:40pm (UTC)"});
    assert_eq!(turn(&crew, &[hook("mimic", "StopFailure", failure)]), 3);
    let seat = crew.seat("a");
    assert_eq!(seat["status"], "rate-limited");
    assert!(seat["limit_resets"].as_str().unwrap().ends_with("T15:40:00Z"), "{seat}");
    crew.tty(&[], 120, 30).wait_for("rate-limited until");

    assert_eq!(turn(&crew, &["Again".into()]), 0);
    assert_eq!(crew.seat("a")["limit_resets"], json!(null));
}

#[test]
fn the_pane_says_that_a_background_job_outlives_the_turn() {
    let crew = seated("");
    let stop = |jobs| hook("mimic", "Stop", json!({"background_tasks": jobs}));
    assert_eq!(turn(&crew, &[stop(json!([{"type": "shell"}]))]), 0);
    let tty = crew.tty(&[], 120, 30);
    tty.wait_for("background job still runs");
    assert_eq!(turn(&crew, &[stop(json!([]))]), 0);
    tty.wait_until(|screen| !screen.contains("background job still runs"));
}

#[test]
fn an_agent_that_runs_as_a_command_does_not_speak_for_the_seat() {
    let crew = seated("");
    let start = |agent, id| hook(agent, "SessionStart", json!({"session_id": id, "transcript_path": "/none"}));
    let failure = hook("gemini", "AfterAgent", json!({"prompt_response": "[no response text]"}));
    assert_eq!(turn(&crew, &[start("mimic", "own"), start("gemini", "nested"), failure]), 0);
    assert_eq!(crew.seat("a")["conversation"], "own");
}

#[test]
fn status_follows_the_title_or_else_the_screen() {
    for (working, resting) in [(r"\033]0;busy\007", r"\033]0;ready\007"), (r"\033[2J\033[Hbusy", r"\033[2J\033[Hready")]
    {
        let crew = Crew::new();
        crew.write(
            "../bot.sh",
            &format!("stty -echo; while printf '{resting}'; read -r a; do printf '{working}'; read -r a; done"),
        );
        crew.configure("[agents.bot]\ncommand = ['sh', '../bot.sh']\nworking = 'busy'\nresting = 'ready'");
        crew.ok(&["spawn", "--name", "a", "--agent", "bot"]);
        for status in ["idle", "working", "idle"] {
            eventually(|| {
                let explained = crew.json(&["explain", "a"]);
                if explained["status"] == status && explained["decided_by"] == "screen" {
                    Ok(())
                } else {
                    Err(explained)
                }
            });
            crew.ok(&["keys", "a", "Enter"]);
        }
    }
}

#[test]
fn no_seat_inherits_the_marks_of_the_agent_that_started_the_server() {
    let mut crew = Crew::new();
    let marks = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE_PID", "PI_SESSION_ID", "SEATMUX_GEMINI_HOOK"];
    crew.env.extend(marks.map(|name| (name.into(), "1".into())));
    crew.ok(&["spawn", "--name", "a", "--", "sh", "-c", "env; echo The end"]);
    let printed = crew.wait_for_text("a", "The end");
    assert!(printed.contains("SEATMUX_SEAT=a") && marks.iter().all(|name| !printed.contains(name)), "{printed}");
}

#[test]
fn setup_shows_its_files_asks_first_and_can_be_undone() {
    let crew = Crew::new();
    crew.write("../.gemini/extensions/own/gemini-extension.json", "{}");
    let folder = crew.home.join(".gemini/extensions/seatmux");
    assert!(crew.refused(&["setup", "gemini"]).contains("--yes") && !folder.exists());

    let mut tty = crew.tty(&["setup", "gemini"], 160, 50);
    assert!(tty.wait_for("Add seatmux's extension").contains("hooks/hooks.json"));
    tty.press("yes\r");
    assert_eq!(tty.wait_for_exit(), 0);
    assert!(folder.join("hooks/hooks.json").exists());

    crew.ok(&["setup", "gemini", "--undo"]);
    assert!(!folder.exists());
    assert_eq!(crew.file("../.gemini/extensions/own/gemini-extension.json"), "{}");
    assert_eq!(crew.ok(&["setup", "claude"]), "claude needs no setup");
}

/// A crew whose agent `mimic` is read as Gemini CLI is, and runs this script. It has a seat `a`, at rest.
fn seated_like_gemini(script: &str) -> Crew {
    let crew = Crew::new();
    crew.write("../mimic.sh", &format!("prompt() {{ echo '>   Type your message or @path'; }}\n{script}"));
    crew.configure(&format!("[agents.mimic]\nlike = 'gemini'\ncommand = ['sh', '{}/mimic.sh']", crew.home.display()));
    crew.ok(&["spawn", "--name", "a", "--agent", "mimic"]);
    crew.wait_for_status("a", "idle");
    crew
}

#[test]
fn a_turn_too_quick_to_be_seen_has_its_echo_as_receipt() {
    let crew = seated_like_gemini("prompt; while read -r line; do echo \"$line\" >> heard; prompt; done");
    assert_eq!(turn(&crew, &["Type".into()]), 0);
    eventually(|| Some(crew.file("heard")).filter(|heard| heard.ends_with("Type\n")).ok_or("it was never entered"));
}

#[test]
fn a_message_waits_until_a_resumed_agent_has_read_its_conversation() {
    let crew = seated_like_gemini(
        r#"start() { echo "{\"hook_event_name\": \"SessionStart\", $1}" | seatmux hook mimic; }
           case $* in
               *--resume=past*) prompt; echo loading; cat loaded; start '"source": "resume"' ;;
               *) mkfifo loaded; start "\"session_id\": \"past\", \"transcript_path\": \"$0\""; prompt ;;
           esac
           exec cat"#,
    );
    crew.ok(&["stop", "a"]);
    crew.ok(&["resume", "a"]);
    crew.wait_for_text("a", "loading");
    crew.ok(&["send", "a", "Go on"]);
    assert_eq!(crew.run(&["wait", "a", "--timeout", "1s"]).status, 124);
    assert_eq!((crew.seat("a")["status"].take(), crew.seat("a")["queued"].take()), (json!("starting"), json!(1)));
    crew.write("loaded", "");
    crew.wait_for_text("a", "Go on");
}
