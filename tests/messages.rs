//! Messages wait for the prompt, and arrive once and in order.

use std::io::{BufRead, BufReader};

use serde_json::Value;

use crate::support::{Crew, eventually, finish, is_running};

fn worker(prompt: &str) -> Crew {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "worker", "--agent", "alpha", "--prompt", prompt]);
    crew
}

/// Adds `gamma`, the scripted agent with these keys as well.
pub fn crew_with(keys: &str) -> Crew {
    let crew = Crew::new();
    let script = crew.home.join("agent.sh");
    crew.configure(&format!("[agents.gamma]\ncommand = [\"sh\", {script:?}, \"{{prompt}}\"]\n{keys}"));
    crew
}

pub fn kill_server(crew: &Crew) {
    let server = crew.json(&["server", "status"])["pid"].to_string();
    finish(crew.program("kill", &["-9", &server]).spawn().unwrap()).ok();
    eventually(|| if is_running(&server) { Err("the server runs") } else { Ok(()) });
}

#[track_caller]
pub fn wait_for_message(crew: &Crew, seat: &str, text: &str) -> String {
    eventually(|| {
        let all = crew.file(format!("../messages/{seat}"));
        if all.contains(text) { Ok(all) } else { Err(all + &crew.ok(&["ledger"])) }
    })
}

fn received(crew: &Crew) -> Vec<String> {
    crew.file("../messages/worker").lines().filter(|line| line.starts_with("note")).map(String::from).collect()
}

#[test]
fn messages_arrive_whole_and_in_order_and_wait_returns_after_the_last() {
    let crew = worker("hello");
    crew.ok(&["send", "worker", "note 1"]);
    crew.run_with_input(&["send", "worker", "-"], "note 2\nnote 3: $(x) 'é'\n").ok();
    crew.ok(&["send", "worker", "RUN: echo the answer"]);
    assert_eq!(crew.ok(&["wait", "worker"]), "worker: idle");
    assert_eq!(received(&crew), ["note 1", "note 2", "note 3: $(x) 'é'"]);
    assert_eq!(crew.ok(&["result", "worker"]), "the answer");
}

#[test]
fn a_message_waits_out_a_dialog_and_never_answers_it() {
    let crew = worker("RUN: dialog");
    crew.wait_for_status("worker", "needs-input");
    crew.ok(&["send", "worker", "note 1"]);
    let waited = crew.run(&["wait", "worker"]);
    assert_eq!((waited.status, waited.out.as_str()), (3, "worker: needs-input: asks for permission"));
    assert_eq!(crew.wait_for_need("permission")["seat"], "worker");
    assert_eq!(crew.seat("worker")["queued"], 1);
    crew.ok(&["keys", "worker", "no", "Enter"]);
    crew.wait_for_text("worker", "dialog answered: no");
    crew.ok(&["wait", "worker"]);
    assert_eq!(received(&crew), ["note 1"]);
}

#[test]
fn a_message_waits_while_a_person_has_a_draft() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "sh"]);
    crew.ok(&["wait", "sh"]);
    crew.ok(&["keys", "sh", "echo mine >> "]);
    crew.ok(&["send", "sh", "echo theirs >> said"]);
    assert_eq!(crew.run(&["wait", "sh", "--timeout", "300ms"]).status, 124);
    crew.ok(&["keys", "sh", "said", "Enter"]);
    crew.ok(&["wait", "sh"]);
    assert_eq!(crew.file("said"), "mine\ntheirs\n");
}

#[test]
fn an_end_of_paste_marker_in_a_message_stays_inside_the_paste() {
    let crew = worker("hello");
    crew.ok(&["send", "worker", "RUN: echo one\x1b[201~\nRUN: echo $LINES_SEEN two"]);
    crew.ok(&["wait", "worker"]);
    assert_eq!(crew.ok(&["ledger"]).matches("sent").count(), 1);
    assert!(!crew.file("../messages/worker").contains('\x1b'));
    assert!(crew.ok(&["result", "worker"]).ends_with("two"));
}

#[test]
fn one_message_goes_to_several_seats_or_to_none() {
    let crew = worker("hello");
    crew.ok(&["spawn", "--name", "other", "--agent", "beta"]);
    crew.refused(&["send", "worker,nobody", "note 1"]);
    crew.ok(&["send", "worker,other", "note 2"]);
    crew.ok(&["wait", "worker", "other"]);
    assert_eq!((received(&crew), crew.file("../messages/other")), (vec!["note 2".into()], "note 2\n".into()));
}

#[test]
fn an_agent_that_reports_nothing_is_idle_when_it_is_quiet() {
    let crew = Crew::new();
    crew.configure(
        "[agents.mybot]\nvendor = \"acme\"\ncommand = [\"sh\", \"-c\", \"while read line; do echo got $line; done\"]",
    );
    crew.ok(&["spawn", "--agent", "mybot", "--prompt", "first"]);
    assert_eq!(crew.ok(&["wait", "mybot"]), "mybot: idle");
    assert_eq!(crew.ok(&["result", "mybot"]), "got first");
    crew.ok(&["send", "mybot", "second"]);
    crew.ok(&["wait", "mybot"]);
    assert_eq!(crew.ok(&["result", "mybot"]), "got second");
}

#[test]
fn an_agent_runs_another_and_collects_its_result() {
    let script = "RUN: seatmux spawn --name kid --agent beta; seatmux send kid 'RUN: echo 42'; seatmux wait kid\n\
                  RUN: seatmux result kid > got; seatmux read kid >> got; seatmux stop kid; seatmux list >> got";
    let crew = worker(script);
    crew.ok(&["wait", "worker"]);
    let got = crew.file("got");
    assert!(got.starts_with("42\n42\n") && got.contains("worker") && !got.contains("kid"), "{got}");
}

#[test]
fn an_agent_is_told_who_sent_a_message_and_a_shell_is_not() {
    let crew = worker("hello");
    crew.ok(&["delegate", "worker", "commands"]);
    let script = "RUN: seatmux spawn --name kid --agent beta; seatmux spawn --name sh\n\
                  RUN: seatmux send kid 'note 1'; seatmux send sh 'echo plain'; seatmux wait kid sh";
    crew.ok(&["send", "worker", script]);
    crew.ok(&["wait", "worker"]);
    assert_eq!(crew.file("../messages/kid"), "From worker:\nnote 1\n");
    assert_eq!(crew.ok(&["result", "sh"]), "plain");
    assert!(!crew.file("../messages/worker").contains("From"));
}

#[test]
fn a_retry_with_the_same_id_sends_nothing_more_even_to_a_new_server() {
    let crew = worker("hello");
    assert_eq!(crew.ok(&["send", "worker", "--id", "k", "note 1"]), "queued for worker");
    crew.ok(&["wait", "worker"]);
    kill_server(&crew);
    assert_eq!(crew.ok(&["send", "worker", "--id", "k", "note 1"]), "already sent to worker");
    assert!(crew.refused(&["send", "worker", "--id", "k", "note 2"]).contains("used for another message"));
    crew.ok(&["wait", "worker"]);
    assert_eq!(received(&crew), ["note 1"]);
}

#[test]
fn a_waiting_message_can_be_seen_edited_withdrawn_and_overtaken() {
    let crew = worker("RUN: dialog");
    crew.wait_for_status("worker", "needs-input");
    for message in ["note 1", "note 2", "note 3"] {
        crew.ok(&["send", "worker", message]);
    }
    let waiting = crew.json(&["queue", "list", "worker"]);
    assert_eq!([&waiting[2]["from"], &waiting[2]["text"]], ["the person", "note 3"]);
    crew.ok(&["queue", "withdraw", &waiting[0]["id"].to_string()]);
    crew.ok(&["queue", "edit", &waiting[2]["id"].to_string(), "note 3, amended"]);
    crew.ok(&["send", "worker", "--now", "note 0"]);
    crew.ok(&["keys", "worker", "Enter"]);
    wait_for_message(&crew, "worker", "amended");
    assert_eq!(received(&crew), ["note 0", "note 2", "note 3, amended"]);
    assert!(crew.refused(&["queue", "withdraw", &waiting[1]["id"].to_string()]).contains("gone in already"));
}

#[test]
fn the_palette_edits_a_waiting_message_from_its_present_text() {
    let crew = worker("RUN: dialog");
    crew.wait_for_status("worker", "needs-input");
    crew.ok(&["send", "worker", "note 1"]);
    let tty = crew.tty(&[], 120, 40);
    tty.wait_for("1 message waits");
    tty.press("\0pqueue edit\r");
    tty.wait_for("to worker: note 1");
    tty.press("\r");
    tty.wait_until(|screen| screen.contains("note 1") && !screen.contains("to worker"));
    tty.press(" and more\r");
    eventually(|| Some(crew.ok(&["queue", "list"])).filter(|list| list.contains("note 1 and more")).ok_or("unedited"));
}

#[test]
fn now_goes_into_a_running_turn_and_interrupt_ends_one() {
    let crew = crew_with("steers = true\ninterrupt = ['stop', 'Enter']");
    let script = r#"RUN: echo begun; read -r a; echo "$a" > steered; read -r a; echo "$a" > stopped"#;
    crew.ok(&["spawn", "--name", "worker", "--agent", "gamma", "--prompt", script]);
    crew.wait_for_text("worker", "begun");
    crew.ok(&["send", "worker", "note later"]);
    crew.ok(&["send", "worker", "--now", "turn left"]);
    assert_eq!(crew.json(&["interrupt", "worker"])["interrupted"], true);
    crew.ok(&["wait", "worker"]);
    assert!(crew.ok(&["ledger", "--kind", "interrupted"]).contains("turn left"));
    assert!(crew.file("steered").contains("turn left"));
    assert_eq!((crew.file("stopped"), received(&crew)), ("stop\n".into(), vec!["note later".into()]));
    assert_eq!(crew.ok(&["interrupt", "worker"]), "worker had no turn to stop, and is idle");
}

#[test]
fn only_a_person_may_send_a_command() {
    let crew = worker("RUN: seatmux spawn --name kid --agent beta; seatmux send kid --command /clear");
    crew.wait_for_text("worker", "only a person may send a command");
}

#[test]
fn a_message_without_a_receipt_is_never_typed_again_unasked_even_after_a_crash() {
    let crew = Crew::new();
    let deaf = r"stty -icanon; printf '\033]7501;state=idle\033\\'; cat > heard";
    crew.configure(&format!("[agents.deaf]\ncommand = ['sh', '-c', {deaf:?}]"));
    crew.ok(&["spawn", "--agent", "deaf"]);
    let wait_for_copies =
        |count| eventually(|| (crew.file("heard").matches("note 1").count() == count).then_some(()).ok_or(count));
    crew.ok(&["send", "deaf", "note 1"]);
    wait_for_copies(1);
    kill_server(&crew);
    let doubt = crew.wait_for_need("failed");
    assert_eq!(doubt["text"], "a message may not have arrived: note 1");
    assert_eq!((crew.file("heard").trim_end(), crew.run(&["wait", "deaf"]).status), ("note 1", 3));
    crew.ok(&["answer", &doubt["id"].to_string(), "resend"]);
    wait_for_copies(2);
}

#[test]
fn an_agents_own_channel_takes_messages_past_a_draft_and_outlives_the_server() {
    let crew = Crew::new();
    let plugin = r#"report() { printf '\033]7501;state=%s\033\\' $1; }; report idle; mkfifo open
        seatmux channel 0<> open | while read -r line; do report working; echo "$line" >> heard; report done; done"#;
    crew.configure(&format!("[agents.plugged]\ncommand = ['sh', '-c', {plugin:?}]"));
    crew.ok(&["spawn", "--agent", "plugged"]);
    crew.ok(&["keys", "plugged", "a draft"]);
    crew.ok(&["send", "plugged", "note 1"]);
    crew.ok(&["wait", "plugged"]);
    kill_server(&crew);
    crew.ok(&["keys", "plugged", " goes on"]);
    crew.ok(&["send", "plugged", "note 2"]);
    crew.ok(&["wait", "plugged"]);
    assert_eq!(crew.file("heard"), "{\"text\":\"note 1\",\"now\":false}\n{\"text\":\"note 2\",\"now\":false}\n");
}

#[test]
fn a_parked_agent_has_no_process_and_the_next_message_brings_it_back() {
    let crew = crew_with("resume = ['{conversation}']");
    crew.ok(&["spawn", "--name", "worker", "--agent", "gamma", "--prompt", "RUN: echo first; dialog"]);
    crew.wait_for_status("worker", "needs-input");
    assert!(crew.refused(&["park", "worker"]).contains("is not idle"));
    crew.ok(&["keys", "worker", "Enter"]);
    crew.wait_for_status("worker", "idle");
    let pid = crew.seat("worker")["pid"].clone();
    crew.ok(&["park", "worker"]);
    assert!(
        !is_running(pid) && crew.seat("worker")["parked"] == true && crew.ok(&["read", "worker"]).contains("first")
    );
    assert_eq!(crew.ok(&["inbox"]), "Nothing needs you.");
    kill_server(&crew);
    crew.ok(&["send", "worker", "note 1"]);
    assert_eq!((crew.ok(&["wait", "worker"]).as_str(), received(&crew)), ("worker: idle", vec!["note 1".into()]));

    crew.ok(&["spawn", "--agent", "alpha"]);
    assert!(crew.refused(&["park", "alpha"]).contains("cannot resume"));
}

#[test]
fn events_stream_each_status_and_entry_and_an_unread_stream_holds_up_nobody() {
    let crew = worker("hello");
    crew.ok(&["wait", "worker"]);
    let mut streams = [(); 2].map(|()| crew.begin(&["events"]));
    let [mut events, mut unread] = streams.each_mut().map(|stream| {
        let lines = BufReader::new(stream.stdout.take().unwrap()).lines();
        lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
    });
    assert_eq!([&events.next().unwrap()["status"], &unread.next().unwrap()["status"]], ["idle", "idle"]);
    crew.ok(&["send", "worker", "RUN: dialog"]);
    let next: Vec<_> = events.by_ref().take(3).collect();
    assert_eq!([&next[0]["kind"], &next[1]["status"], &next[2]["status"]], ["sent", "working", "needs-input"]);

    // The ledger keeps a withdrawn message whole, and this one is more than a socket and a pipe hold.
    for _ in 0..2 {
        crew.run_with_input(&["send", "worker", "-"], &"x".repeat(900_000)).ok();
        crew.ok(&["queue", "withdraw", &crew.json(&["queue", "list"])[0]["id"].to_string()]);
    }
    crew.ok(&["stop", "worker"]);
    assert!(events.any(|event| event["kind"] == "stopped"));
    streams.iter_mut().for_each(|stream| drop((stream.kill(), stream.wait())));
}

#[test]
fn a_program_that_leaves_its_terminal_with_input_unread_holds_up_nobody() {
    let crew = Crew::new();
    let script = "mkfifo leave end; stty raw -echo; echo ready; cat leave; exec cat end </dev/null >/dev/null 2>&1";
    crew.ok(&["spawn", "--name", "deaf", "--", "sh", "-c", script]);
    crew.wait_for_text("deaf", "ready");
    crew.ok(&["send", "deaf", &"x".repeat(100_000)]);
    crew.ok(&["wait", "deaf"]);
    crew.write("leave", "");
    let end = std::fs::File::create(crew.repo.join("end")).unwrap();
    assert_ne!(crew.seat("deaf")["status"], "exited");
    drop(end);
    crew.wait_for_status("deaf", "exited");
}
