//! One suite for all five real agents, with a scripted model. An agent is slow to start, so a test is a whole story.

use serde_json::json;

use crate::support::agents::RealCrew;
use crate::support::eventually;
use crate::support::model_server::Step::*;
use crate::support::model_server::{Step, Turn};

macro_rules! for_agents {
    ($story:ident: $($agent:ident),*) => {
        mod $story {$(
            #[test]
            #[ignore = "needs the real agents"]
            fn $agent() {
                super::$story(stringify!($agent));
            }
        )*}
    };
}

for_agents!(a_seat_lives_through_dialog_interrupt_limit_and_resume: claude, codex, gemini, opencode, pi);
for_agents!(typed_in_a_shell_it_has_verbs_and_sub_agents_and_a_nested_copy_is_ignored: claude, codex, gemini, opencode, pi);

fn think(turn: &Turn) -> Step {
    match turn.prompt.lines().last().unwrap_or_default().trim() {
        "Touch a file" => turn.follow([Escalate("touch ../approved".into())]),
        "Think for ever" => turn.follow([Run("seatmux guide".into()), Hang]),
        "Hit the limit" => RateLimit,
        "Start a job" => turn.follow([Background("sleep 600"), Say("It runs".into())]),
        "Get help" => turn.follow([Delegate("Help out")]),
        prompt => match prompt.strip_prefix("Run ") {
            Some(command) => turn.follow([Escalate(command.into()), Say("ran it".into())]),
            None => Say(format!("heard {prompt}")),
        },
    }
}

fn crew() -> RealCrew {
    let crew = RealCrew::new(think);
    crew.ok(&["setup", "gemini", "--yes"]);
    crew
}

fn wait_for_dialog(crew: &RealCrew, command: &str) {
    eventually(|| {
        let (inbox, screen) = (crew.json(&["inbox"]).to_string(), crew.ok(&["read", "a"]));
        let is_drawn = ["1. Yes", "Allow once", "Allow it?"].iter().any(|choice| screen.contains(choice));
        if is_drawn && inbox.contains(command) { Ok(()) } else { Err(inbox + &screen) }
    });
}

/// Answers the open dialog from the inbox, if it can be answered there yet.
fn answer(crew: &RealCrew, choice: &str) -> bool {
    let asked = crew.json(&["inbox"])[0].clone();
    asked["options"][0] == "allow" && crew.run(&["answer", &asked["id"].to_string(), choice]).status == 0
}

/// Allows the open dialog, whose command makes `file`. An extension's dialog in pi is answered in its pane.
fn allow(crew: &RealCrew, file: &str) {
    assert!(!crew.home.join(file).exists());
    if crew.seat("a")["agent"] == "pi" {
        crew.ok(&["keys", "a", "Enter"]);
    }
    eventually(|| {
        answer(crew, "allow");
        if crew.home.join(file).exists() { Ok(()) } else { Err(crew.ok(&["read", "a"])) }
    });
}

fn a_seat_lives_through_dialog_interrupt_limit_and_resume(agent: &str) {
    let crew = crew();
    crew.ok(&["spawn", "--name", "a", "--agent", agent, "--role", "advisor", "--prompt", "/help me"]);
    assert_eq!(crew.reply("a"), "heard Message: /help me");
    assert!(crew.turns()[0].instructions.contains("You are an advisor"));
    let long = "A line of a long message, with 'quotes' and ünïcödé.\n".repeat(200) + "Its end.";
    for message in ["!touch ran", &long] {
        crew.ask("a", message);
        assert!(crew.prompts().last().unwrap().contains(message), "{:?}", crew.prompts());
    }

    crew.ok(&["send", "a", "Touch a file"]);
    wait_for_dialog(&crew, "touch ../approved");
    crew.ok(&["send", "a", "Later"]);
    assert_eq!(crew.run(&["wait", "a"]).status, 3);
    assert_eq!((&crew.seat("a")["status"], &crew.seat("a")["queued"]), (&json!("needs-input"), &json!(1)));
    allow(&crew, "approved");
    crew.wait_for_text("a", "heard Later");
    assert_eq!(crew.reply("a"), "heard Later");

    if agent != "pi" {
        crew.ok(&["send", "a", "Run touch ../denied"]);
        wait_for_dialog(&crew, "touch ../denied");
        eventually(|| answer(&crew, "deny").then_some(()).ok_or_else(|| crew.ok(&["read", "a"])));
        crew.wait_for_status("a", "idle");
        assert_eq!(crew.ask("a", "Never mind"), "heard Never mind");
        assert!(!crew.home.join("denied").exists());
    }

    let before = crew.turns().len();
    crew.ok(&["send", "a", "Think for ever"]);
    eventually(|| crew.turns().get(before + 1).map(drop).ok_or_else(|| crew.ok(&["read", "a"])));
    assert_eq!(crew.seat("a")["status"], "working");
    crew.ok(&["interrupt", "a"]);
    crew.wait_for_status("a", "idle");

    crew.ok(&["send", "a", "Hit the limit"]);
    crew.wait_for_status("a", "rate-limited");
    assert_eq!(crew.run(&["wait", "a"]).status, 3);
    assert_eq!(crew.seat("a")["limit_resets"].is_string(), ["gemini", "opencode"].contains(&agent));
    if agent == "gemini" {
        let screen = crew.wait_for_text("a", ". Stop");
        crew.ok(&["keys", "a", if screen.contains("3. Stop") { "3" } else { "2" }]);
        eventually(|| Some(crew.seat("a")).filter(|seat| seat["limit_resets"].is_null()).ok_or("the dialog is open"));
    }
    assert_eq!(crew.ask("a", "Again"), "heard Again");

    crew.ok(&["stop", "a"]);
    crew.ok(&["resume", "a"]);
    assert_eq!(crew.ask("a", "Back"), "heard Back");
    assert!(crew.turns().pop().unwrap().earlier.iter().any(|message| message.contains("Later")));
    assert_eq!(crew.prompts().iter().filter(|prompt| prompt.contains("Later")).count(), 1);
    crew.assert_tokens_match();
    assert!(crew.seat("a")["context_percent"].is_u64());
    crew.assert_settings_unchanged();
    assert_eq!(crew.file("../own-hook").is_empty(), !["claude", "gemini"].contains(&agent));
}

fn typed_in_a_shell_it_has_verbs_and_sub_agents_and_a_nested_copy_is_ignored(agent: &str) {
    let crew = crew();
    crew.ok(&["spawn", "--name", "a"]);
    crew.ok(&["send", "a", agent]);
    eventually(|| Some(crew.seat("a")).filter(|seat| seat["agent"] == agent).ok_or("a shell"));
    assert_eq!(crew.ask("a", "Hello"), "heard Hello");
    assert!(crew.turns()[0].instructions.contains("seatmux guide"));

    // pi has no sub-agents.
    if agent != "pi" {
        crew.ok(&["send", "a", "Get help"]);
        let helped = eventually(|| {
            let seat = crew.seat("a");
            let [helper] = seat["sub_agents"].as_array().unwrap().as_slice() else { return Err(seat) };
            if helper["status"] == "exited" && helper["tokens"].is_object() { Ok(helper.clone()) } else { Err(seat) }
        });
        assert_eq!(
            helped["tokens"],
            crew.reported_if(|turn| turn.prompt.contains("Help out") && turn.earlier.len() < 3)
        );
        crew.reply("a");
        assert!(crew.ok(&["list"]).contains(&format!("\n  {}", helped["name"].as_str().unwrap())));
    }
    crew.assert_tokens_match();

    let conversation = crew.seat("a")["conversation"].take();
    let headless = match agent {
        "codex" => "exec",
        "opencode" => "run",
        _ => "-p",
    };
    crew.ok(&["send", "a", &format!("Run touch ../nested; {agent} {headless} Nested </dev/null")]);
    wait_for_dialog(&crew, "touch ../nested");
    allow(&crew, "nested");
    crew.wait_for_status("a", "idle");
    assert_ne!(crew.reply("a"), "heard Nested");
    assert!(crew.prompts().iter().any(|prompt| prompt.contains("Nested") && !prompt.contains("Run ")));
    assert_eq!(crew.seat("a")["conversation"], conversation);

    // Only these can leave a job running.
    if ["claude", "codex", "gemini"].contains(&agent) {
        assert_eq!(crew.seat("a")["background_job"], false);
        crew.ok(&["send", "a", "Start a job"]);
        eventually(|| {
            answer(&crew, "allow");
            if crew.seat("a")["background_job"] == true { Ok(()) } else { Err(crew.ok(&["read", "a"])) }
        });
        assert_eq!(crew.ask("a", "Meanwhile"), "heard Meanwhile");
    }
    if let Some(name) = crew.seat("a")["sub_agents"][0]["name"].as_str() {
        crew.tty(&[], 120, 40).wait_for(&format!("└ · {}", &name[..5]));
    }
}

#[test]
#[ignore = "needs the real agents"]
fn gemini_without_setup_and_without_a_title_has_its_role_its_verbs_and_a_true_status() {
    let crew = RealCrew::new(think);
    crew.write(".gemini/settings.json", r#"{"ui": {"hideWindowTitle": true}}"#);
    crew.ok(&["spawn", "--name", "a", "--agent", "gemini", "--role", "advisor", "--prompt", "Think for ever"]);
    eventually(|| crew.turns().get(1).map(drop).ok_or_else(|| crew.ok(&["read", "a"])));
    assert!(crew.prompts()[0].starts_with("You are an advisor"));
    crew.wait_for_status("a", "working");
    assert_eq!(crew.json(&["explain", "a"])["decided_by"], "screen");
    crew.ok(&["keys", "a", "Escape"]);
    crew.wait_for_status("a", "idle");

    crew.ok(&["send", "a", "Touch a file"]);
    wait_for_dialog(&crew, "permission");
    crew.ok(&["send", "a", "Later"]);
    assert_eq!((crew.run(&["wait", "a"]).status, &crew.seat("a")["queued"]), (3, &json!(1)));
    allow(&crew, "approved");
    crew.wait_for_text("a", "heard Later");
    assert!(crew.reply("a").contains("heard Later"));

    crew.ok(&["keys", "a", "Half a sentence"]);
    crew.wait_for_text("a", "> Half a sentence");
    crew.ok(&["send", "a", "Last"]);
    assert_eq!(crew.run(&["wait", "a", "--timeout", "2s"]).status, 124);
    // The keys alone would still count as a draft: the screen must show that there is none.
    crew.ok(&["keys", "a", "C-w", "C-w", "C-w"]);
    crew.wait_for_text("a", "heard Last");
    assert!(!crew.home.join(".gemini/extensions/seatmux").exists());
}

#[test]
#[ignore = "needs the real agents"]
fn from_the_guide_alone_an_agent_has_codex_write_and_pi_and_a_small_claude_review() {
    let commands = [
        "guide",
        "spawn --name writer --agent codex --prompt 'Write a poem'",
        "wait writer --timeout 10m",
        "send writer 'Now give it a title'",
        "wait writer --timeout 10m",
        "result writer",
        "spawn --name first --agent pi --prompt 'Review the rhyme'",
        "spawn --name second --agent claude --model haiku --prompt 'Review the metre'",
        "wait first second --timeout 10m",
        "result first",
        "result second",
    ];
    // Neither review is answered until both have been asked for.
    let reviewers = std::sync::Barrier::new(2);
    let crew = RealCrew::new(move |turn| match turn.prompt.lines().last().unwrap_or_default() {
        "Lead" => turn.follow(commands.map(|command| Run(format!("seatmux {command}")))),
        "Write a poem" => turn.follow([Run("echo Roses > poem.txt".into())]),
        review if review.starts_with("Review") && turn.outputs.is_empty() => {
            reviewers.wait();
            Run("cat poem.txt".into())
        }
        review if review.starts_with("Review") => Say(format!("{review}: {} will do", turn.outputs[0].trim())),
        _ => think(turn),
    });
    crew.ok(&["spawn", "--name", "lead", "--agent", "claude", "--permissions", "edits", "--prompt", "Lead"]);
    crew.reply("lead");

    let outputs = crew.turns().into_iter().rfind(|turn| turn.prompt == "Lead").unwrap().outputs;
    for word in commands[1..].iter().flat_map(|command| command.split(' ').take(1).chain(command.matches("--model"))) {
        assert!(outputs[0].contains(word), "the guide does not teach {word}");
    }
    assert_eq!(outputs[5], "heard Now give it a title");
    assert_eq!(outputs[9..], ["Review the rhyme: Roses will do", "Review the metre: Roses will do"]);
    crew.assert_tokens_match();
}
