//! The commands of tmux, with seats for panes.

use serde_json::json;

use crate::support::{Crew, eventually, finish};

#[track_caller]
fn tmux(crew: &Crew, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    crew.ok(&["tmux"].into_iter().chain(words.iter().map(String::as_str)).collect::<Vec<_>>())
}

#[test]
fn a_script_opens_drives_reads_and_ends_panes() {
    let crew = Crew::new();
    tmux(&crew, "-L any new-session -d -s Work -x 40 -y 5 ; new-window -t Work: -n logs 'seq 100; cat'");
    let pane = tmux(&crew, "split-window -dh -t Work:logs -P -F '#{pane_id}' cat");
    assert_eq!(
        tmux(&crew, "list-panes -s -t Work -F '#S:#I.#P ## #{no_such}'"),
        "Work:0.0 # \nWork:1.0 # \nWork:1.1 #"
    );
    assert!(crew.refused(&["tmux", "new-session", "-s", "Work"]).contains("duplicate session"));

    let waiting = crew.begin(&["tmux", "wait-for", "done"]);
    tmux(&crew, "send-keys -t Work 'seq 20; tmux wait-for -S done' Enter");
    finish(waiting).ok();
    let (screen, all) = (tmux(&crew, "capture-pane -p -t Work"), tmux(&crew, "capture-pane -pJ -S - -t Work"));
    assert!(screen.lines().count() <= 5 && screen.contains("20") && all.contains("\n1\n2\n"), "{screen}\n{all}");
    assert_eq!(tmux(&crew, "capture-pane -p -S -2 -E 0 -t Work").lines().count(), 3);
    tmux(&crew, "wait-for -S early ; wait-for early");

    tmux(&crew, "send-keys -t Work:1.1 -l Enter");
    eventually(|| Some(tmux(&crew, &format!("capture-pane -p -t {pane}"))).filter(|text| text == "Enter").ok_or("no"));
    tmux(&crew, &format!("kill-pane -t {pane}"));
    assert_eq!(tmux(&crew, "list-panes -a").lines().count(), 2);
    tmux(&crew, "kill-session -t Work");
    assert!(crew.refused(&["tmux", "has-session", "-t", "Work"]).contains("can't find"));
}

#[test]
fn the_rest_of_tmux_is_refused_by_name() {
    let crew = Crew::new();
    assert!(crew.refused(&["tmux", "run-shell", "true"]).contains("`run-shell`"));
    assert!(crew.refused(&["tmux", "new-session", "-A"]).contains("does not take -A"));
    assert_eq!(crew.json(&["list"]), json!([]));
}

#[test]
fn tmux_is_no_way_round_a_role_or_the_persons_approval() {
    let crew = Crew::new().with_meter();
    crew.ok(&["spawn", "--name", "b", "--agent", "metered", "--role", "builder", "--tmux"]);
    assert!(crew.have_run("b", "tmux split-window cat").contains("not for a seat in the role builder"));

    crew.ok(&["spawn", "--name", "lead", "--agent", "metered", "--tmux"]);
    assert!(crew.have_run("lead", "tmux send-keys -t b x; tmux kill-pane -t b").contains("was not spawned by lead"));
    for command in ["touch ran", "cd / && exec env ENV=x sh --agent-id a", "cd / && exec env touch --agent-id"] {
        crew.ok(&["send", "lead", &format!("RUN: tmux split-window '{command}'")]);
        let approval = crew.wait_for_need("approval");
        assert!(approval["text"].as_str().unwrap().contains(command));
        crew.ok(&["answer", &approval["id"].to_string(), "deny"]);
        assert!(crew.printed("lead").contains("did not allow"));
    }
    assert!(!crew.file("../lead.arguments").contains("seatmux tmux"));

    crew.have_run("lead", "tmux split-window -d -- cat");
    assert_eq!([&crew.seat("cat")["parent"], &crew.seat("cat")["role"]], ["lead", "builder"]);
}
