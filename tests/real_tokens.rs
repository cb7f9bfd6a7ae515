//! Tokens and working together, with the real Claude Code and Codex. docs/agents.md says how to run these.

use serde_json::json;

use crate::support::agents::RealCrew;
use crate::support::eventually;
use crate::support::model_server::Step::*;
use crate::support::model_server::{Step, Turn};

fn think(turn: &Turn) -> Step {
    match turn.prompt.as_str() {
        "Look around" => turn.follow([Run("echo $((6 * 7)) files".into())]),
        "Seek advice" => turn.follow([Verb("advise", json!({"question": "Which way?"}))]),
        "Form a team" => {
            turn.follow([Tool("Agent", json!({"description": "Help", "prompt": "Help out", "name": "mate"}))])
        }
        prompt => Say(format!("heard {}", prompt.lines().last().unwrap_or_default())),
    }
}

fn a_fork_and_a_neighbour_in_one_folder_each_count_their_own(agent: &str) {
    let crew = RealCrew::new(think);
    for name in ["a", "b"] {
        crew.ok(&["spawn", "--name", name, "--agent", agent, "--prompt", "Look around"]);
    }
    crew.reply("a");
    crew.ok(&["fork", "a", "--name", "c", "--prompt", "Apart"]);
    assert_eq!([crew.reply("c"), crew.ask("a", "On")], ["heard Apart", "heard On"]);
    crew.wait_for_text("c", "42 files");
    crew.reply("b");
    crew.assert_tokens_match();
    assert!(crew.seat("a")["warm_seconds"].as_u64() > Some(0));
    let turns = crew.json(&["usage", "--by", "turn", "--seat", "a"])["turns"].take();
    let turns: Vec<_> = turns.as_array().unwrap().iter().map(|turn| json!([turn["turn"], turn["text"]])).collect();
    assert_eq!(turns, [json!([1, "Look around"]), json!([2, "On"])]);
}

fn an_advisor_and_an_heir_are_told_of_the_work(agent: &str, other: &str) {
    let crew = RealCrew::new(think);
    crew.ok(&["spawn", "--name", "a", "--agent", agent, "--role", "builder", "--prompt", "Look around"]);
    crew.reply("a");
    assert!(crew.ask("a", "Seek advice").ends_with("heard The question of a: Which way?"));
    crew.ok(&["transfer", "a", "--agent", other]);
    crew.reply("a");
    for opening in ["The work of a so far", "You take over"] {
        let told = crew.prompts().into_iter().find(|prompt| prompt.contains(opening)).unwrap();
        assert!(["[user] Look around", "[calls ", "42 files"].iter().all(|part| told.contains(part)), "{told}");
    }
    crew.assert_tokens_match();
}

#[test]
#[ignore = "needs the real agents"]
fn claude_forks() {
    a_fork_and_a_neighbour_in_one_folder_each_count_their_own("claude");
}

#[test]
#[ignore = "needs the real agents"]
fn codex_forks() {
    a_fork_and_a_neighbour_in_one_folder_each_count_their_own("codex");
}

#[test]
#[ignore = "needs the real agents"]
fn claude_is_advised_and_hands_over_to_codex() {
    an_advisor_and_an_heir_are_told_of_the_work("claude", "codex");
}

#[test]
#[ignore = "needs the real agents"]
fn codex_is_advised_and_hands_over_to_claude() {
    an_advisor_and_an_heir_are_told_of_the_work("codex", "claude");
}

#[test]
#[ignore = "needs the real agents"]
fn a_teammate_of_claude_opens_as_a_seat_and_the_users_status_line_stays() {
    let crew = RealCrew::new(think);
    let line = json!({"type": "command", "command": "grep -q context_window && echo my own line"});
    crew.write(
        "../.claude/settings.json",
        &json!({"permissions": {"defaultMode": "manual"}, "statusLine": line}).to_string(),
    );
    crew.ok(&["spawn", "--name", "lead", "--agent", "claude", "--tmux", "--prompt", "Form a team"]);
    crew.wait_for_text("lead", "my own line");
    eventually(|| {
        assert!(!crew.ok(&["inbox"]).contains("approval"), "{}", crew.ok(&["inbox"]));
        let has_worked = crew.seat("mate")["tokens"].is_object();
        if has_worked {
            Ok(())
        } else {
            Err(crew.ok(&["list"]) + &crew.ok(&["read", "lead"]) + &crew.run(&["read", "mate"]).out)
        }
    });
    let mate = crew.seat("mate");
    assert_eq!([&mate["parent"], &mate["role"], &mate["agent"]], ["lead", "builder", "claude"]);
    crew.assert_tokens_match();
}
