//! Questions, permissions, notices to a parent, and what a role may do without the person.

use crate::messages::{crew_with, wait_for_message};
use crate::support::{Crew, eventually};

fn seat(crew: &Crew, role: &str, script: &str) {
    crew.ok(&["spawn", "--name", role, "--agent", "alpha", "--role", role, "--prompt", &format!("RUN: {script}")]);
}

#[test]
fn ask_waits_for_its_answer() {
    let crew = Crew::new();
    seat(&crew, "builder", "echo told $(seatmux ask 'Round up?' --option up --option down)");
    let question = crew.wait_for_need("question");
    assert_eq!([&question["seat"], &question["text"], &question["options"][1]], ["builder", "Round up?", "down"]);
    crew.ok(&["answer", &question["id"].to_string(), "DOWN"]);
    crew.wait_for_text("builder", "told down");
    assert_eq!(crew.ok(&["inbox"]), "Nothing needs you.");
}

#[test]
fn an_answer_that_comes_after_the_asker_gave_up_arrives_as_a_message() {
    let crew = Crew::new();
    seat(&crew, "builder", "seatmux ask 'Round up?' --timeout 1ms; echo status $?");
    crew.wait_for_text("builder", "status 124");
    crew.ok(&["answer", &crew.wait_for_need("question")["id"].to_string(), "to even"]);
    crew.ok(&["wait", "builder"]);
    assert!(crew.file("../messages/builder").ends_with("You asked: Round up?\n\nThe answer: to even\n"));
}

#[test]
fn a_builder_spawns_nobody_and_an_orchestrator_directs_only_its_own() {
    let crew = Crew::new();
    seat(&crew, "builder", "seatmux spawn --agent beta");
    crew.wait_for_text("builder", "`spawn` is not for a seat in the role builder");
    seat(&crew, "orchestrator", "seatmux stop builder");
    crew.wait_for_text("orchestrator", "builder was not spawned by orchestrator");
    assert_eq!(crew.json(&["list"]).as_array().unwrap().len(), 2);
}

#[test]
fn an_agents_raw_command_runs_only_if_the_person_allows_it() {
    let crew = Crew::new();
    seat(
        &crew,
        "orchestrator",
        "seatmux spawn -- touch denied; seatmux spawn -- touch allowed; seatmux wait touch --exit",
    );
    for (text, answer) in [("wants to run: touch denied", "deny"), ("wants to run: touch allowed", "allow")] {
        let approval = crew.wait_for_need("approval");
        assert_eq!(approval["text"], text);
        crew.ok(&["answer", &approval["id"].to_string(), answer]);
    }
    crew.ok(&["wait", "orchestrator"]);
    assert!(crew.repo.join("allowed").exists() && !crew.repo.join("denied").exists());
}

#[test]
fn an_agent_cannot_allow_its_childs_request_or_widen_its_permissions() {
    let crew = Crew::new();
    seat(
        &crew,
        "orchestrator",
        "seatmux spawn --agent beta --role planner --prompt 'RUN: seatmux spawn --agent beta --permissions auto'",
    );
    let approval = crew.wait_for_need("approval");
    assert_eq!(approval["text"], "wants to start beta with the permissions auto");
    crew.ok(&["send", "orchestrator", &format!("RUN: seatmux answer {} allow", approval["id"])]);
    crew.wait_for_text("orchestrator", "only a person may answer that");
}

const ANSWER_KEYS: &str = "permission = '(May I .*)\\z'\nallow = ['yes', 'Enter']\ndeny = ['no', 'Enter']";

/// The id of the permission request with this text, once it can be answered.
fn permission(crew: &Crew, text: &str) -> String {
    eventually(|| {
        let item = crew.wait_for_need("permission");
        if item["text"] == text && item["options"][0] == "allow" { Ok(item["id"].to_string()) } else { Err(item) }
    })
}

#[test]
fn a_permission_is_answered_from_outside_and_its_id_never_fits_a_later_dialog() {
    let crew = crew_with(ANSWER_KEYS);
    crew.ok(&["spawn", "--agent", "gamma", "--prompt", "RUN: dialog push; dialog push; dialog push; dialog"]);
    let first = permission(&crew, "May I push?");
    crew.ok(&["answer", &first, "allow"]);
    let second = permission(&crew, "May I push?");
    assert!(crew.refused(&["answer", &first, "allow"]).contains("no item"));
    crew.ok(&["keys", "gamma", "by hand", "Enter"]);
    crew.wait_for_text("gamma", "answered: by hand");
    let third = permission(&crew, "May I push?");
    assert!(crew.refused(&["answer", &second, "allow"]).contains("no item"));
    crew.ok(&["answer", &third, "deny"]);
    let screen = crew.wait_for_text("gamma", "answered: no");
    assert_eq!(screen.matches("answered: yes").count(), 1);
    let unknown = crew.wait_for_need("permission")["id"].to_string();
    assert!(crew.refused(&["answer", &unknown, "allow"]).contains("in its pane"));
}

#[test]
fn a_permission_is_allowed_with_one_key_of_the_inbox() {
    let crew = crew_with(ANSWER_KEYS);
    crew.ok(&["spawn", "--agent", "gamma", "--prompt", "RUN: dialog push"]);
    permission(&crew, "May I push?");
    let tty = crew.tty(&[], 120, 40);
    tty.wait_for("INBOX");
    tty.press("\0i");
    tty.wait_for("1  allow");
    tty.press("1");
    crew.wait_for_text("gamma", "dialog answered: yes");
}

#[test]
fn a_parent_answers_a_permission_only_once_the_person_has_delegated_that() {
    let crew = crew_with(ANSWER_KEYS);
    seat(&crew, "orchestrator", "seatmux spawn --agent gamma --prompt 'RUN: dialog push'");
    let answer = format!("RUN: seatmux answer {} allow", permission(&crew, "May I push?"));
    wait_for_message(&crew, "orchestrator", "From seatmux:\ngamma needs someone");
    crew.ok(&["delegate", "orchestrator", "commands"]);
    crew.ok(&["send", "orchestrator", &format!("{answer}; seatmux keys gamma yes Enter")]);
    crew.wait_for_text("orchestrator", "only a person may answer that");
    crew.ok(&["answer", &crew.wait_for_need("approval")["id"].to_string(), "deny"]);
    crew.ok(&["delegate", "orchestrator", "permissions"]);
    crew.ok(&["send", "orchestrator", &format!("{answer}; seatmux delegate orchestrator all")]);
    crew.wait_for_text("gamma", "dialog answered: yes");
    crew.wait_for_text("orchestrator", "`delegate` is not for a seat");
}

#[test]
fn a_parent_hears_once_of_the_children_that_it_did_not_wait_for() {
    let crew = Crew::new();
    let spawn = "for n in one two three; do seatmux spawn --name $n --agent beta --prompt hello; done";
    seat(&crew, "orchestrator", &format!("{spawn}; seatmux wait three; dialog"));
    crew.wait_for_status("orchestrator", "needs-input");
    crew.ok(&["wait", "one", "two"]);
    crew.ok(&["keys", "orchestrator", "Enter"]);
    wait_for_message(&crew, "orchestrator", "two ended");
    crew.ok(&["wait", "orchestrator"]);
    let told =
        "From seatmux:\none ended its turn. See `seatmux result one`.\ntwo ended its turn. See `seatmux result two`.\n";
    assert_eq!(crew.file("../messages/orchestrator").split_once("dialog\n").unwrap().1, told);
}

#[test]
fn a_waves_lead_hears_of_decisions_and_not_of_its_seats_turns() {
    let crew = Crew::new();
    crew.write(
        ".seatmux/project.toml",
        "builder = 'alpha'\nverifier = 'beta'\nchecks = ['true']\nmerge = 'orchestrator'",
    );
    let task = "## cart: Cart\n\nBUILD: touch cart; seatmux done --commit Made\nVERIFY: seatmux verdict cosigned Holds\n\n- [ ] It is there\n";
    crew.write("plan.md", task);
    crew.commit("Plan");
    crew.ok(&["trust", "--yes"]);
    seat(&crew, "orchestrator", "seatmux wave start plan.md");
    let heard = wait_for_message(&crew, "orchestrator", "The wave is at rest");
    assert!(heard.contains("Lane cart is cosigned") && !heard.contains("ended its turn"), "{heard}");
}

#[test]
fn two_agents_that_keep_answering_each_other_are_stopped_for_the_person() {
    let crew = Crew::new();
    crew.write("volley", "RUN: seatmux send $(test $SEATMUX_SEAT = kid && echo orchestrator || echo kid) - < volley\n");
    seat(&crew, "orchestrator", "seatmux spawn --name kid --agent beta; seatmux send kid - < volley");
    let approval = crew.wait_for_need("approval");
    assert_eq!(approval["text"], "wants to go on talking with kid, after 50 messages between them");
    assert_eq!(crew.file("../messages/kid").matches("RUN").count(), 25);
    crew.ok(&["answer", &approval["id"].to_string(), "allow"]);
    eventually(|| (crew.file("../messages/kid").matches("RUN").count() > 26).then_some(()).ok_or("they are silent"));
}
