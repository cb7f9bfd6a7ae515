//! Steering the real Claude Code and Codex from outside their panes. docs/agents.md says how to run these.

use crate::real_agents::for_each_agent;
use crate::support::agents::RealCrew;
use crate::support::eventually;
use crate::support::model_server::Step::*;
use crate::support::model_server::{Step, Turn};

for_each_agent!(
    a_permission_is_allowed_and_denied_from_the_inbox,
    an_interrupted_prompt_neither_blocks_nor_joins_the_next,
    now_steers_a_running_turn,
    a_parked_agent_comes_back_with_its_conversation,
    a_command_and_a_new_name_reach_the_agent_and_not_its_model,
);

fn think(turn: &Turn) -> Step {
    match turn.prompt.split_once(' ') {
        Some(("Touch", file)) => turn.follow([Escalate(format!("touch ../{file}"))]),
        Some(("Think", _)) => Hang,
        Some(("Await", _)) => turn.follow([Run("touch begun; until test -e go; do sleep 0.1; done".into())]),
        _ => Say(format!("heard {}", turn.prompt)),
    }
}

fn seated(agent: &str) -> RealCrew {
    let crew = RealCrew::new(think);
    crew.ok(&["spawn", "--name", "a", "--agent", agent, "--permissions", "edits", "--prompt", "Hello"]);
    crew.reply("a");
    crew
}

fn permission(crew: &RealCrew, command: &str) -> String {
    eventually(|| {
        let item = crew.wait_for_need("permission");
        let is_ready = item["text"].as_str().unwrap().contains(command) && item["options"][0] == "allow";
        if is_ready { Ok(item["id"].to_string()) } else { Err(format!("{item}\n{}", crew.ok(&["read", "a"]))) }
    })
}

fn a_permission_is_allowed_and_denied_from_the_inbox(agent: &str) {
    let crew = seated(agent);
    // In panes this short, the top of a dialog is out of sight.
    crew.ok(&["resize", "a", "38x8"]);
    for message in ["Touch one", "Touch two", "Last"] {
        crew.ok(&["send", "a", message]);
    }
    let first = permission(&crew, "touch ../one");
    crew.ok(&["answer", &first, "allow"]);
    let second = permission(&crew, "touch ../two");
    crew.refused(&["answer", &first, "allow"]);
    crew.ok(&["answer", &second, "deny"]);
    assert_eq!(crew.reply("a"), "heard Last");
    assert_eq!(["one", "two"].map(|file| crew.home.join(file).exists()), [true, false]);
}

fn an_interrupted_prompt_neither_blocks_nor_joins_the_next(agent: &str) {
    let crew = seated(agent);
    for (count, stop) in [(2, &["interrupt", "a"][..]), (4, &["keys", "a", "Escape"])] {
        crew.ok(&["send", "a", "Think for ever"]);
        eventually(|| (crew.prompts().len() == count).then_some(()).ok_or("the model has not hung yet"));
        crew.ok(stop);
        assert_eq!(crew.ask("a", "Next"), "heard Next");
    }
}

fn now_steers_a_running_turn(agent: &str) {
    let crew = seated(agent);
    crew.ok(&["send", "a", "Await go"]);
    eventually(|| {
        let asked = crew.json(&["inbox"])[0].clone();
        if asked["options"][0] == "allow" {
            crew.run(&["answer", &asked["id"].to_string(), "allow"]);
        }
        crew.repo.join("begun").exists().then_some(()).ok_or(asked)
    });
    crew.ok(&["send", "a", "Later"]);
    crew.ok(&["send", "a", "--now", "Turn left"]);
    crew.wait_for_text("a", "Turn left");
    crew.write("go", "");
    assert_eq!(crew.reply("a"), "heard Later");
    let has_steer = |turn: &&Turn| format!("{turn:?}").contains("Turn left");
    assert_eq!(crew.turns().iter().position(|turn| has_steer(&turn)), Some(2));
    assert_eq!(crew.ok(&["inbox"]), "Nothing needs you.");
}

fn a_parked_agent_comes_back_with_its_conversation(agent: &str) {
    let crew = seated(agent);
    let pid = crew.seat("a")["pid"].take();
    crew.ok(&["park", "a"]);
    assert!(!crate::support::is_running(pid));
    assert_eq!(crew.ask("a", "Back"), "heard Back");
    assert_eq!(crew.turns()[0].conversation, crew.turns()[1].conversation);
    crew.assert_tokens_match();
}

fn a_command_and_a_new_name_reach_the_agent_and_not_its_model(agent: &str) {
    let crew = seated(agent);
    crew.ok(&["rename", "a", "newname"]);
    crew.wait_for_text("newname", "newname");
    crew.ok(&["send", "newname", "--command", "/clear"]);
    assert_eq!(crew.ask("newname", "Anew"), "heard Anew");
    assert_eq!(crew.prompts(), ["Hello", "Anew"]);
    assert_ne!(crew.turns()[0].conversation, crew.turns()[1].conversation);
    if agent == "codex" {
        crew.ok(&["stop", "newname", "--archive"]);
        let archived = std::fs::read_dir(crew.home.join(".codex/archived_sessions")).unwrap();
        let names: Vec<_> = archived.map(|file| file.unwrap().file_name()).collect();
        assert!(format!("{names:?}").contains(&crew.turns()[1].conversation), "{names:?}");
    }
}
