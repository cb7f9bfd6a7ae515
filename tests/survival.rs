//! What survives a crash, an upgrade and a reboot.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::support::crew::SEATMUX;
use crate::support::faults::Dice;
use crate::support::plans::{COSIGN, project, task, wave};
use crate::support::{Crew, eventually, finish, is_running};

fn wait_for_file(crew: &Crew, path: &str) -> String {
    eventually(|| Some(crew.file(path)).filter(|text| text.ends_with('\n')).ok_or(path)).trim_end().into()
}

fn write_program(crew: &Crew, name: &str, script: &str) -> String {
    let path = crew.home.join("bin").join(name);
    crew.write(&path, &format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path.display().to_string()
}

#[test]
fn a_crash_keeps_history_and_modes_and_has_a_full_screen_program_redraw() {
    let crew = Crew::new();
    let script = r"seq 300; printf '\033[?1049h\033[H\033[?2004h'; trap 'echo redrawn' WINCH; echo drawn; while :; do read -r line && echo got $line | cat -v; done";
    crew.ok(&["spawn", "--name", "editor", "--", "bash", "-c", script]);
    let before = crew.wait_for_text("editor", "drawn");
    eventually(|| crew.data().join("panes").read_dir().unwrap().next().ok_or("there is no snapshot yet")).unwrap();
    crew.ok(&["send", "editor", "journalled"]);
    eventually(|| if crew.has_on_disk("got ^[[200~journalled") { Ok(()) } else { Err("unsaved") });
    crew.crash();
    crew.ok(&["send", "editor", "after"]);
    crew.wait_for_text("editor", "got ^[[200~after");
    assert!(crew.wait_for_text("editor", "redrawn").starts_with(&before));
}

#[test]
fn an_environment_outlives_a_crash_and_never_reaches_the_disk() {
    let mut crew = Crew::new();
    crew.ok(&["list"]);
    crew.env.insert("SHOP_KEY".into(), "kept-in-memory".into());
    let check = "checks = ['test ${#SHOP_KEY} = 14']\nbuilder = 'alpha'";
    crew.write(".seatmux/project.toml", check);
    crew.write("../plan.md", &task("cart", "read -r _ < /dev/tty; touch cart", COSIGN));
    crew.commit("Add the rules");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    crew.wait_for_status("cart", "working");
    crew.crash();
    crew.ok(&["keys", "cart", "Enter"]);
    crew.wait_for_stage("cart", "cosigned");
    assert!(!crew.has_on_disk("kept-in-memory"));
}

#[test]
fn a_check_that_a_crash_has_orphaned_is_ended_before_it_runs_again() {
    let crew = Crew::new();
    let check = "test -e ~/first || { echo $$ > ~/first; exec tail -f /dev/null; }";
    crew.write(".seatmux/project.toml", &format!("checks = ['{check}']\nbuilder = 'alpha'"));
    crew.write("../plan.md", &task("cart", "touch cart", COSIGN));
    crew.commit("Add the rules");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    let orphan = wait_for_file(&crew, "../first");
    crew.crash();
    crew.wait_for_stage("cart", "cosigned");
    assert!(!is_running(orphan));
}

fn upgrade_under_load(seats: usize) {
    let crew = Crew::new();
    let count = "n=0; until test -e ~/enough; do n=$((n + 1)); echo $n; test $((n % 20)) != 0 || read -r -t 0.2; done; echo end; exec cat";
    crew.configure("history_lines = 1000000");
    let names: Vec<_> = (0..seats).map(|seat| format!("s{seat}")).collect();
    names.iter().for_each(|name| drop(crew.ok(&["spawn", "--name", name, "--", "bash", "-c", count])));
    let (before, waiting) = (crew.status(), crew.begin(&["wait", "s0", "--exit"]));
    let other = crew.home.join("next");
    std::fs::copy(SEATMUX, &other).unwrap();
    crew.ok(&["server", "upgrade", other.to_str().unwrap()]);
    let after = crew.status();
    assert!(after["pid"] != before["pid"] && after["binary"] == other.to_str().unwrap());
    std::fs::remove_file(other).unwrap();
    crew.ok(&["server", "upgrade"]);
    crew.write("../enough", "");
    for name in &names {
        let history = crew.wait_for_text(name, "end");
        assert!(history.lines().zip(1..).all(|(line, n)| line == n.to_string() || line == "end"), "{history}");
    }
    crew.ok(&["keys", "s0", "C-d"]);
    finish(waiting).ok();
}

#[test]
fn an_upgrade_loses_no_byte_and_no_waiting_caller() {
    upgrade_under_load(3);
}

#[test]
#[ignore = "slow"]
fn an_upgrade_of_a_hundred_busy_seats_loses_no_byte() {
    upgrade_under_load(100);
}

#[test]
fn an_upgrade_to_a_binary_that_cannot_serve_is_refused_or_taken_back() {
    let crew = Crew::new();
    let pid = crew.json(&["spawn", "--", "cat"])["pid"].take();
    let claiming =
        |abilities: &str| write_program(&crew, "next", &format!("test $1 = --abilities && echo '{abilities}'"));
    for (abilities, said) in [
        ("hello", "~/bin/next is no seatmux"),
        (r#"{"version": "0.0.1", "schema": 0, "keeper": 1}"#, "seatmux 0.0.1 cannot read the database"),
        (r#"{"version": "9.0.0", "schema": 99, "keeper": 99}"#, "seatmux 9.0.0 needs a newer keeper"),
        (r#"{"version": "9.0.0", "schema": 99, "keeper": 1}"#, "the new server failed, so the old one is back"),
    ] {
        let refusal = crew.refused(&["server", "upgrade", &claiming(abilities)]);
        assert!(refusal.contains(said), "{refusal}");
        assert_eq!(crew.seat("cat")["pid"], pid);
    }
}

#[test]
fn a_server_that_cannot_start_says_why_and_another_binary_saves_its_seats() {
    let crew = Crew::new();
    let (pid, doomed) = (crew.json(&["spawn", "--", "cat"])["pid"].take(), crew.home.join("doomed"));
    std::fs::copy(SEATMUX, &doomed).unwrap();
    crew.ok(&["server", "upgrade", doomed.to_str().unwrap()]);
    crew.ok(&["server", "upgrade", doomed.to_str().unwrap()]);
    std::fs::remove_file(doomed).unwrap();
    crew.crash();
    let refusal = crew.refused(&["list"]);
    assert!(refusal.contains("~/doomed: No such file") && refusal.contains("seatmux server upgrade"), "{refusal}");
    crew.ok(&["server", "upgrade"]);
    assert_eq!(crew.seat("cat")["pid"], pid);
}

#[test]
fn after_a_reboot_shells_return_in_their_folders_and_no_command_runs_again() {
    let crew = Crew::new();
    crew.write("deep/file", "");
    crew.ok(&["spawn", "--name", "job", "--", "sh", "-c", "echo ran | tee -a ~/runs; exec cat"]);
    crew.ok(&["spawn", "--name", "shell"]);
    crew.ok(&["send", "shell", "cd deep; echo moved $((6 * 7))"]);
    crew.wait_for_text("job", "ran");
    crew.wait_for_text("shell", "moved 42");
    eventually(|| if crew.has_on_disk("shop/deep\"") { Ok(()) } else { Err("the folder is unsaved") });
    crew.reboot();
    crew.ok(&["send", "shell", "pwd"]);
    assert!(crew.wait_for_text("shell", "/shop/deep\n").contains("moved 42"));
    assert_eq!(crew.ok(&["resume", "--all"]), "no agent was cut off");
    assert_eq!((crew.ok(&["read", "job"]), crew.file("../runs")), ("ran".into(), "ran\n".into()));
    assert_eq!(crew.seat("job")["status"], "exited");
}

#[test]
fn after_a_reboot_one_key_resumes_each_agent_once_and_the_wave_goes_on() {
    let once = |name| format!("test -e ~/{name} || {{ echo > ~/{name}; read -r _ < /dev/tty; }}");
    let slow_verifier = format!("VERIFY: {}; seatmux verdict cosigned holds", once("judging"));
    let crew = wave(
        "",
        &(task("cart", &format!("{}; touch cart", once("building")), COSIGN)
            + &task("tax", "touch tax", &slow_verifier)),
    );
    crew.ok(&["spawn", "--name", "helper", "--agent", "beta", "--prompt", "RUN: dialog"]);
    crew.wait_for_status("helper", "needs-input");
    crew.ok(&["send", "helper", "RUN: echo it waited"]);
    ["../building", "../judging"].into_iter().for_each(|file| drop(wait_for_file(&crew, file)));
    crew.reboot();
    let seats = crew.json(&["list"]);
    assert!(seats.as_array().unwrap().iter().all(|seat| seat["status"] == "exited"), "{seats}");
    assert_eq!([&crew.lane("cart")["stage"], &crew.lane("tax")["stage"]], ["building", "verifying"]);
    let tty = crew.tty(&[], 140, 40);
    tty.wait_for("resumes all agents");
    tty.press("\0R\0R");
    ["cart", "tax"].into_iter().for_each(|task| crew.wait_for_stage(task, "cosigned"));
    crew.wait_for_text("helper", "it waited");
    assert_eq!(crew.ok(&["ledger"]).matches("resumed").count(), 4);
}

#[test]
fn a_typed_agent_returns_with_its_flags_and_conversation_but_not_its_prompt() {
    let crew = Crew::new();
    let hook = r#"{"hook_event_name": "Stop", "session_id": "talk-1", "transcript_path": "'$HOME'/talk"}"#;
    let script =
        format!("touch ~/talk; echo '{hook}' | seatmux hook claude; printf '%s\\n' \"$PWD\" \"$@\" > ~/args; exec cat");
    crew.configure(&format!("[agents.claude]\ncommand = [{:?}]", write_program(&crew, "claude", &script)));
    crew.write("../.profile", "PATH=$HOME/bin:/usr/bin:/bin\n");
    crew.write("deep/file", "");
    crew.ok(&["spawn", "--name", "a"]);
    crew.ok(&["send", "a", "cd deep; claude --model opus -c --verbose 'delete it all'"]);
    wait_for_file(&crew, "../args");
    crew.reboot();
    crew.write("../args", "");
    assert_eq!(crew.ok(&["resume", "--all"]), "resumed a");
    let args = wait_for_file(&crew, "../args");
    assert!(args.contains("/deep\n--resume=talk-1\n") && args.ends_with("\n--model\nopus\n--verbose"), "{args}");
}

/// Kills the server at random moments, while a wave runs and messages go to two more agents.
fn kill_at_random(kills: usize, tasks: usize, seed: u64) {
    let names: Vec<_> = (0..tasks).map(|number| format!("t{number}")).collect();
    let crew = project(
        "merge = 'auto'",
        &names.iter().map(|name| task(name, &format!("touch {name}"), COSIGN)).collect::<String>(),
    );
    let readers = ["ann", "bob"];
    let pids = readers.map(|name| crew.json(&["spawn", "--name", name, "--agent", "alpha"])["pid"].take());
    crew.ok(&["wave", "start", "../plan.md", "--all"]);
    let merged = || crew.git(&["ls-files", "t*"]).lines().count();
    let (mut dice, mut acknowledged, mut in_the_wave) = (Dice(seed), Vec::new(), 0);
    for kill in 0..kills {
        let server = crew.status()["pid"].take();
        in_the_wave += usize::from(merged() < tasks);
        let sends = readers.map(|reader| {
            let message = format!("note {kill} for {reader}.");
            (crew.begin(&["send", reader, &message]), reader, message)
        });
        // Most fall among the messages, and some late enough for the wave to get on.
        let latest = [20_000, 60_000, 60_000, 1_000_000][dice.below(4)];
        std::thread::park_timeout(Duration::from_micros(dice.below(latest) as u64));
        crate::support::faults::kill(&server);
        for (send, reader, message) in sends {
            acknowledged.extend((finish(send).status == 0).then_some((reader, message)));
        }
    }
    let stuck =
        || crew.run(&["read", crew.json(&["inbox"])[0]["seat"].as_str().unwrap_or("ann")]).out + &crew.ok(&["inbox"]);
    let heard_in_time = crew.file("../messages/ann").lines().count() + crew.file("../messages/bob").lines().count();
    crew.run(&["wave", "wait", "--timeout", "5m"]);
    eventually(|| if merged() == tasks { Ok(()) } else { Err(stuck()) });
    let log = crew.git(&["log", "--first-parent", "--format=%s"]);
    assert!(names.iter().all(|name| log.matches(&format!("Make {name}\n")).count() == 1), "{log}");
    for (reader, pid) in readers.into_iter().zip(pids) {
        eventually(|| {
            Some(crew.seat(reader)).filter(|seat| seat["status"] == "idle").ok_or_else(|| crew.ok(&["explain", reader]))
        });
        assert_eq!(crew.seat(reader)["pid"], pid);
    }
    let (heard, inbox, ledger) = (
        crew.file("../messages/ann") + &crew.file("../messages/bob"),
        crew.ok(&["--json", "inbox"]),
        crew.ok(&["ledger"]),
    );
    // The blank lines are Enters, which may be repeated.
    let notes = || heard.lines().filter(|line| !line.is_empty());
    assert_eq!(notes().count(), notes().collect::<BTreeSet<_>>().len(), "{heard}");
    assert!(!ledger.contains("killed by") && !ledger.contains("keeper stopped"), "{ledger}");
    let missing: Vec<_> = acknowledged.iter().filter(|(_, message)| !heard.contains(message)).collect();
    assert!(
        missing.iter().all(|(_, message)| inbox.contains(&format!("may not have arrived: {message}"))),
        "{missing:?}\n{inbox}"
    );
    let (sent, doubted) = (acknowledged.len(), missing.len());
    println!(
        "{kills} kills, {in_the_wave} of them in the wave; {sent} messages acknowledged, {heard_in_time} heard between kills, {doubted} left in the inbox"
    );
}

#[test]
fn random_kills_lose_no_seat_message_or_merge() {
    kill_at_random(10, 2, 1);
}

#[test]
#[ignore = "slow"]
fn two_hundred_random_kills_lose_no_seat_message_or_merge() {
    kill_at_random(200, 100, 2);
}
