//! The real Claude Code and Codex in seats, with a scripted model. docs/agents.md says how to run these.

use serde_json::json;

use crate::support::agents::RealCrew;
use crate::support::eventually;
use crate::support::model_server::Step::*;
use crate::support::model_server::{Step, Turn, Vendor};

/// Makes two tests of each behaviour, one for each agent.
macro_rules! for_each_agent {
    ($($behaviour:ident),* $(,)?) => {$(
        mod $behaviour {
            #[test]
            #[ignore = "needs the real agents"]
            fn claude() {
                super::$behaviour("claude");
            }

            #[test]
            #[ignore = "needs the real agents"]
            fn codex() {
                super::$behaviour("codex");
            }
        }
    )*};
}

pub(crate) use for_each_agent;

for_each_agent!(
    messages_arrive_once_in_order_and_as_text,
    a_typed_agent_takes_the_seat_and_gives_it_back,
    a_reboot_keeps_the_conversation_of_a_spawned_and_of_a_typed_agent,
    an_agent_runs_a_seat_of_the_other_agent,
    a_message_waits_out_a_permission_dialog,
    a_message_waits_for_a_draft_and_for_a_menu,
    esc_ends_a_turn,
    a_message_arrives_whole_after_the_server_has_crashed,
    a_cleared_conversation_keeps_its_tokens,
    a_rate_limit_is_neither_work_nor_a_reply,
    tokens_count_once_through_sub_agents_compaction_and_resume,
);

fn think(turn: &Turn) -> Step {
    match turn.prompt.as_str() {
        "Touch a file" => turn.follow([Escalate("touch ../approved".into())]),
        "Think for ever" => turn.follow([Run("pwd".into()), Hang]),
        "Hit the limit" => RateLimit,
        "Get help" => turn.follow([Delegate("Help out")]),
        prompt => Say(format!("heard {}", prompt.lines().last().unwrap_or_default())),
    }
}

/// A crew with one seat, `a`, which has been given `prompt`.
fn seated(agent: &str, prompt: &str) -> RealCrew {
    let crew = RealCrew::new(think);
    crew.ok(&["spawn", "--name", "a", "--agent", agent, &format!("--prompt={prompt}")]);
    crew
}

/// The message stays queued for longer than a person's keys alone would hold it back.
#[track_caller]
fn assert_message_waits(crew: &RealCrew) {
    assert_ne!(crew.run(&["wait", "a", "--timeout", "2s"]).status, 0);
    assert_eq!(crew.seat("a")["queued"], 1);
}

fn messages_arrive_once_in_order_and_as_text(agent: &str) {
    let crew = seated(agent, "/help");
    let long = "A line of a long message, with 'quotes' and ünïcödé.\n".repeat(200) + "Its end.";
    let messages = ["!touch ran", "/clear", "read @README.md", "exit", &long, "Last"];
    messages.iter().for_each(|message| drop(crew.ok(&["send", "a", "--", message])));
    assert_eq!(crew.reply("a"), "heard Last");

    let prompts = crew.prompts();
    assert_eq!(prompts.len(), 1 + messages.len(), "{prompts:?}");
    for (sent, heard) in ["/help"].iter().chain(&messages).zip(&prompts) {
        assert!(heard.contains(sent), "{sent:?} came as {heard:?}");
    }
    crew.assert_tokens_match();
    assert!(crew.seat("a")["context_percent"].is_u64());
    crew.assert_settings_unchanged();
    match agent {
        "claude" => assert_eq!(crew.file("../own-hook").lines().count(), prompts.len()),
        _ => assert!(crew.turns()[0].instructions.contains("The user likes brevity.")),
    }
}

fn a_typed_agent_takes_the_seat_and_gives_it_back(agent: &str) {
    let crew = RealCrew::new(think);
    crew.ok(&["spawn", "--name", "a"]);
    crew.ok(&["send", "a", &format!("{agent} --version; echo status $?")]);
    crew.wait_for_text("a", "status 0");
    assert!(!crew.ok(&["ledger"]).contains("became"));

    crew.ok(&["send", "a", agent]);
    eventually(|| Some(crew.seat("a")).filter(|seat| seat["agent"] == agent).ok_or("a shell"));
    assert_eq!(crew.ask("a", "Hello"), "heard Hello");
    assert!(crew.turns()[0].instructions.contains("seatmux guide"));
    crew.assert_tokens_match();

    crew.command("a", "/exit");
    eventually(|| Some(crew.seat("a")).filter(|seat| seat["role"] == "shell").ok_or_else(|| crew.ok(&["read", "a"])));
    crew.ok(&["send", "a", "echo $((6 * 7)) again"]);
    crew.wait_for_text("a", "42 again");
    crew.assert_settings_unchanged();
}

fn a_reboot_keeps_the_conversation_of_a_spawned_and_of_a_typed_agent(agent: &str) {
    let crew = RealCrew::new(think);
    crew.ok(&["spawn", "--name", "a", "--agent", agent, "--prompt", "Hello"]);
    crew.ok(&["spawn", "--name", "b"]);
    let flag = if agent == "claude" { "--verbose" } else { "--no-alt-screen" };
    crew.ok(&["send", "b", &format!("{agent} {flag} Hello")]);
    eventually(|| Some(crew.run(&["result", "b"]).out).filter(|reply| reply == "heard Hello").ok_or("no reply"));
    assert_eq!([crew.reply("a"), crew.reply("b")], ["heard Hello"; 2]);
    let conversations = ["a", "b"].map(|seat| crew.seat(seat)["conversation"].take());
    crew.reboot();
    assert_eq!(crew.ok(&["resume", "--all"]), "resumed a, b");
    assert_eq!([crew.ask("a", "Again"), crew.ask("b", "Again")], ["heard Again"; 2]);
    assert_eq!(["a", "b"].map(|seat| crew.seat(seat)["conversation"].take()), conversations);
}

/// Claude Code uses the command line, and Codex uses MCP. Neither is asked for permission.
fn an_agent_runs_a_seat_of_the_other_agent(agent: &str) {
    let by_command = [
        "spawn --name child --agent codex --prompt First",
        "send child Second",
        "wait child",
        "result child",
        "read child",
        "list --json",
        "stop child",
    ];
    let by_mcp = [
        Verb("spawn", json!({"name": "child", "agent": "claude", "prompt": "First"})),
        Verb("send", json!({"seat": ["child"], "text": "Second"})),
        Verb("wait", json!({"seat": ["child"]})),
        Verb("result", json!({"seat": "child"})),
        Verb("read", json!({"seat": "child"})),
        Verb("list", json!({})),
        Verb("stop", json!({"seat": "child"})),
    ];
    let crew = RealCrew::new(move |turn| match (turn.prompt.as_str(), turn.vendor) {
        ("Lead", Vendor::Anthropic) => turn.follow(by_command.map(|verb| Run(format!("seatmux {verb}")))),
        ("Lead", _) => turn.follow(by_mcp.clone()),
        _ => think(turn),
    });
    crew.ok(&["spawn", "--name", "lead", "--agent", agent, "--role", "orchestrator", "--prompt", "Lead"]);
    crew.reply("lead");

    let outputs = crew.turns().pop().unwrap().outputs;
    assert!(outputs[3].ends_with("heard Second") && outputs[4].contains("heard First"), "{outputs:#?}");
    assert!(outputs[5].contains("child") && outputs[5].contains("builder"), "{outputs:#?}");
    assert_eq!((crew.seat("child"), &crew.json(&["usage"])["seats"][1]["parent"]), (json!(null), &json!("lead")));
    crew.assert_tokens_match();
}

fn a_message_waits_out_a_permission_dialog(agent: &str) {
    let crew = seated(agent, "Touch a file");
    eventually(|| {
        Some(crew.json(&["inbox"])).filter(|inbox| inbox.to_string().contains("touch ../approved")).ok_or("no need")
    });
    crew.wait_for_status("a", "needs-input");
    crew.wait_for_text("a", "1. Yes");
    crew.ok(&["send", "a", "Later"]);
    assert_eq!(crew.run(&["wait", "a"]).status, 3);
    // Once a key has been pressed in it, Claude Code too lets a pasted message answer the dialog.
    crew.ok(&["keys", "a", "Down", "Up"]);
    assert_message_waits(&crew);
    assert!(!crew.home.join("approved").exists());

    crew.ok(&["keys", "a", "Enter"]);
    crew.wait_for_text("a", "heard Later");
    assert!(crew.home.join("approved").exists());
    assert_eq!(crew.prompts(), ["Touch a file", "Later"]);
}

fn a_message_waits_for_a_draft_and_for_a_menu(agent: &str) {
    let crew = seated(agent, "Hello");
    crew.reply("a");
    crew.ok(&["keys", "a", "Half a sentence", "Home"]);
    crew.ok(&["send", "a", "Later"]);
    assert_message_waits(&crew);
    crew.wait_for_text("a", "Half a sentence");
    crew.ok(&["keys", "a", "Enter"]);
    assert_eq!(crew.reply("a"), "heard Later");

    crew.command("a", "/model");
    crew.wait_for_text("a", "Select ");
    crew.ok(&["send", "a", "Last"]);
    assert_message_waits(&crew);
    crew.ok(&["keys", "a", "Escape"]);
    crew.wait_for_text("a", "heard Last");
    assert_eq!(crew.prompts(), ["Hello", "Half a sentence", "Later", "Last"]);
    crew.assert_settings_unchanged();
}

fn esc_ends_a_turn(agent: &str) {
    let crew = seated(agent, "Think for ever");
    eventually(|| crew.turns().get(1).map(drop).ok_or("the model has not hung yet"));
    assert_eq!(crew.seat("a")["status"], "working");
    crew.ok(&["keys", "a", "Escape"]);
    crew.wait_for_status("a", "idle");
    assert_eq!(crew.ask("a", "Next"), "heard Next");
}

fn a_message_arrives_whole_after_the_server_has_crashed(agent: &str) {
    let crew = seated(agent, "Hello");
    crew.reply("a");
    crew.crash();
    assert_eq!(crew.ask("a", "One\nTwo"), "heard Two");
    assert_eq!(crew.prompts(), ["Hello", "One\nTwo"]);
    crew.assert_tokens_match();
}

fn a_rate_limit_is_neither_work_nor_a_reply(agent: &str) {
    let crew = seated(agent, "Hit the limit");
    crew.wait_for_status("a", "rate-limited");
    assert_eq!(crew.run(&["wait", "a"]).status, 3);
    assert_eq!(crew.ask("a", "Again"), "heard Again");
}

fn tokens_count_once_through_sub_agents_compaction_and_resume(agent: &str) {
    let crew = seated(agent, "Get help");
    eventually(|| crew.prompts().iter().any(|prompt| prompt.contains("Help out")).then_some(()).ok_or("no sub-agent"));
    crew.reply("a");
    crew.assert_tokens_match();

    let before = crew.turns().len();
    crew.command("a", "/compact");
    eventually(|| crew.turns().get(before).map(drop).ok_or("no compaction"));
    assert_eq!(crew.ask("a", "Compacted"), "heard Compacted");

    crew.ok(&["stop", "a"]);
    crew.ok(&["resume", "a"]);
    assert_eq!(crew.ask("a", "Back"), "heard Back");
    let turns = crew.turns();
    assert_eq!(turns[0].conversation, turns[turns.len() - 1].conversation);
    crew.assert_tokens_match();
}

fn a_cleared_conversation_keeps_its_tokens(agent: &str) {
    let crew = seated(agent, "Hello");
    crew.reply("a");
    let first = crew.seat("a");
    crew.command("a", "/clear");
    assert_eq!(crew.ask("a", "Afresh"), "heard Afresh");
    assert_ne!(crew.seat("a")["conversation"], first["conversation"]);
    eventually(|| Some(crew.seat("a")).filter(|seat| seat["tokens"] == crew.reported(None)).ok_or(crew.seat("a")));
}

/// `cart` is built right by Codex. `tax` is built wrong by Claude Code, and fixed once Codex has refuted it.
fn think_in_a_wave(turn: &Turn) -> Step {
    let verb = |name, arguments, line: &str| match turn.vendor {
        Vendor::Anthropic => Run(format!("seatmux {line}")),
        _ => Verb(name, arguments),
    };
    let build = |file: &str, text: &str| {
        let done = verb("done", json!({"summary": "Made", "commit": true}), "done Made --commit");
        // A new commit ends the last verifier, and with it any request that the model has already counted.
        let patience = turn.prompt.contains("came back").then(|| Run("seatmux wait tax-v".into()));
        turn.follow(patience.into_iter().chain([Run(format!("echo {text} > {file}")), done]))
    };
    let (prompt, file) = (&turn.prompt, if turn.prompt.contains("Task cart") { "cart.txt" } else { "tax.txt" });
    if prompt == "Run the plan" {
        turn.follow([Run("seatmux wave start plan.md".into())])
    } else if turn.instructions.contains("You are a verifier") {
        let holds = turn.outputs.first().is_some_and(|output| output.contains("right"));
        let (verdict, reason) = if holds { ("cosigned", "It holds") } else { ("refuted", "The rate is off") };
        let rule =
            verb("verdict", json!({"verdict": verdict, "reason": reason}), &format!("verdict {verdict} '{reason}'"));
        // In a login shell, which Codex would use, the profile drops seatmux from PATH.
        let finds_us = if turn.vendor == Vendor::OpenAi { "seatmux --version && " } else { "" };
        turn.follow([Run(format!("{finds_us}cat {file}")), rule])
    } else if turn.instructions.contains("You are a builder") {
        build(file, if file == "cart.txt" || prompt.contains("The rate is off") { "right" } else { "wrong" })
    } else {
        Say("Noted.".into())
    }
}

#[test]
#[ignore = "needs the real agents"]
fn each_agent_builds_a_task_and_verifies_the_others_and_the_person_merges_both() {
    let crew = RealCrew::new(think_in_a_wave);
    crew.write(".seatmux/project.toml", "checks = ['ls *.txt']\npermissions = 'edits'\n");
    let task = |name, agent| {
        format!("## {name}: Write {name}.txt\n- agent: {agent}\n- paths: {name}.txt\n\n- [ ] It is correct\n\n")
    };
    crew.write("plan.md", &(task("cart", "codex") + &task("tax", "claude")));
    crew.commit("Plan");
    crew.ok(&["trust", "--yes"]);
    let lead = ["--name", "lead", "--agent", "claude", "--role", "orchestrator", "--permissions", "edits"];
    crew.ok(&[&["spawn", "--prompt", "Run the plan"], &lead[..]].concat());
    let tty = crew.tty(&[], 160, 48);
    for task in ["cart", "tax"] {
        crew.wait_for_stage(task, "cosigned");
    }
    assert_eq!([&crew.lane("cart")["round"], &crew.lane("tax")["round"]], [1, 2]);
    for task in ["cart", "tax"] {
        tty.press("\0pmerge\r");
        tty.wait_for("╭ merge");
        tty.press(&format!("{task}\r"));
        crew.wait_for_stage(task, "merged");
        tty.wait_until(|screen| !screen.contains("╭ merge"));
    }
    assert_eq!([crew.file("cart.txt"), crew.file("tax.txt")], ["right\n", "right\n"]);

    crew.assert_tokens_match();
    let usage = crew.json(&["usage"]);
    let mut seats: Vec<_> = usage["seats"]
        .as_array()
        .unwrap()
        .iter()
        .map(|seat| json!([seat["task"], seat["role"], seat["agent"]]).to_string())
        .collect();
    seats.sort();
    seats.dedup();
    let expected = [
        r#"["cart","builder","codex"]"#,
        r#"["cart","verifier","claude"]"#,
        r#"["tax","builder","claude"]"#,
        r#"["tax","verifier","codex"]"#,
        r#"[null,"orchestrator","claude"]"#,
    ];
    assert_eq!(seats, expected);
    crew.assert_settings_unchanged();
}
