//! The real Claude Code and Codex in the bubblewrap recipe, and on a host. docs/agents.md says how to run these.

use std::path::PathBuf;

use serde_json::json;

use crate::support::agents::RealCrew;
use crate::support::host::Host;
use crate::support::model_server::Step::*;
use crate::support::model_server::{Step, Turn};

fn think(turn: &Turn) -> Step {
    if turn.instructions.contains("You are a verifier") {
        turn.follow([Verb("verdict", json!({"verdict": "cosigned", "reason": "It holds"}))])
    } else if turn.instructions.contains("You are a builder") {
        let file = if turn.prompt.contains("Task cart") { "cart" } else { "tax" };
        turn.follow([Run(format!("echo made > {file}.txt")), Verb("done", json!({"summary": "Made", "commit": true}))])
    } else {
        Say(format!("heard {}", turn.prompt))
    }
}

#[test]
#[ignore = "needs the real agents"]
fn each_builds_and_verifies_in_the_sandbox() {
    let crew = RealCrew::new(think);
    // The programs on PATH are links to where they were installed.
    let modules = PathBuf::from(std::env::var("SEATMUX_TEST_AGENTS").unwrap());
    let node = which::which("node").unwrap().canonicalize().unwrap();
    let installed =
        [modules.parent().unwrap(), node.ancestors().nth(2).unwrap()].map(|at| format!("'--ro-bind', {at:?}, {at:?}"));
    crew.write(
        ".seatmux/project.toml",
        &format!("permissions = 'edits'\nsandbox = ['bubblewrap', {}]", installed.join(", ")),
    );
    let task = |name, agent| format!("## {name}: Write {name}.txt\n- agent: {agent}\n\n- [ ] It is made\n\n");
    crew.write("plan.md", &(task("cart", "codex") + &task("tax", "claude")));
    crew.commit("Plan");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "plan.md"]);
    for task in ["cart", "tax"] {
        crew.wait_for_stage(task, "cosigned");
        crew.reply(task);
        crew.ok(&["merge", task]);
        assert_eq!(crew.file(format!("{task}.txt")), "made\n");
        let seat = crew.seat(task);
        assert_eq!(seat["tokens"], crew.reported(seat["conversation"].as_str()));
    }
}

#[test]
#[ignore = "needs the real agents"]
fn each_takes_messages_on_a_host_through_an_outage() {
    let (host, crew) = (Host::new(), RealCrew::new(think));
    // The host borrows the crew's login.
    let named = format!("env = {:?}", Vec::from_iter(crew.env.keys()));
    crew.write(crew.config_file(), &(crew.file(crew.config_file()) + &host.config("one", &named)));
    for agent in ["claude", "codex", "pi"] {
        let seat =
            ["spawn", "--host", "one", "--cwd", crew.repo.to_str().unwrap(), "--agent", agent, "--prompt", "One"];
        crew.ok(&seat);
        assert_eq!(crew.reply(agent), "heard One");
        host.cut();
        crew.ok(&["send", agent, "Two"]);
        host.mend();
        assert_eq!(crew.reply(agent), "heard Two");
    }
    assert_eq!(crew.prompts(), ["One", "Two"].repeat(3));
    crew.assert_tokens_match();
}
