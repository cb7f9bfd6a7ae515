//! Messages wait for the prompt, and arrive once and in order.

use crate::support::Crew;

fn worker(prompt: &str) -> Crew {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "worker", "--agent", "alpha", "--prompt", prompt]);
    crew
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
    assert_eq!(crew.ok(&["result", "mybot"]), "first\ngot first");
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
