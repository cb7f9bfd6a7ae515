//! Questions, and what a role may do without the person.

use crate::support::Crew;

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
