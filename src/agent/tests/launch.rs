use serde_json::json;

use super::*;

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

fn argv(agent: &Agent, launch: Launch) -> Vec<String> {
    agent.launch(&Launch { seatmux: "/my bin/seatmux".into(), ..launch }).unwrap().argv
}

fn value_of<'a>(argv: &'a [String], flag: &str) -> &'a str {
    let values: Vec<_> = argv.iter().filter_map(|argument| argument.strip_prefix(flag)).collect();
    assert_eq!(values.len(), 1, "{flag} in {argv:?}");
    values[0]
}

#[test]
fn a_users_cli_gets_whole_arguments_and_no_flag_without_its_value() {
    let agents = agents("[bot]\ncommand = ['bot', '-m', '{model}', '--effort={effort}', '--yes', '{prompt}']").unwrap();
    let bot = agents.get("bot").unwrap();
    assert_eq!(argv(bot, Launch::default()), ["bot", "--yes"]);
    let launch = Launch {
        model: Some("big one".into()),
        effort: Some("low".into()),
        instructions: "Build.".into(),
        prompt: Some("$(x) {model}".into()),
        ..Launch::default()
    };
    assert_eq!(argv(bot, launch), ["bot", "-m", "big one", "--effort=low", "--yes", "Build.\n\n$(x) {model}"]);
}

#[test]
fn a_prompt_is_never_put_into_a_script() {
    let agents = agents("[bot]\ncommand = ['sh', '-c', 'bot --say={prompt}']").unwrap();
    assert!(!agents.get("bot").unwrap().takes_prompt(false));
}

#[test]
fn a_first_prompt_stays_text_unless_it_is_meant_to_call_a_skill() {
    let cases = [
        ("-x", false, " -x"),
        ("mcp", false, " mcp"),
        ("/fix it", false, "Message: /fix it"),
        ("/fix it", true, "/fix it"),
    ];
    for (prompt, calls_skill, passed) in cases {
        let argv = argv(&built_in("claude"), Launch { prompt: Some(prompt.into()), calls_skill, ..Launch::default() });
        assert_eq!(argv[argv.len() - 2..], ["--", passed]);
    }
}

#[test]
fn a_prompt_too_long_for_an_argument_is_refused() {
    let launch = Launch { prompt: Some("A ".repeat(70_000)), ..Launch::default() };
    assert_eq!(built_in("codex").launch(&launch).unwrap_err().message, "a first prompt must be under 128 KiB");
}

#[test]
fn a_typed_subcommand_passes_through_unchanged() {
    let cases: [&[&str]; 4] =
        [&["claude", "mcp", "list"], &["claude", "-p", "hi"], &["codex", "--version"], &["codex", "-m", "x", "exec"]];
    for line in cases {
        assert_eq!(argv(&built_in(line[0]), Launch { typed: strings(&line[1..]), ..Launch::default() }), line);
    }
    assert!(built_in("codex").converses(&strings(&["resume", "--last", "--", "login"])));
}

#[test]
fn the_persons_own_settings_join_ours() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.json"), "\u{feff}{\"model\":\"opus\",\"hooks\":{\"Stop\":[\"theirs\"]}}")
        .unwrap();
    let env = variables(&[("PWD", folder.path().to_str().unwrap())]);
    let argv =
        argv(&built_in("claude"), Launch { typed: strings(&["--settings", "s.json", "-c"]), env, ..Launch::default() });
    let settings: Value = serde_json::from_str(value_of(&argv, "--settings").trim_start_matches('=')).unwrap();
    let ours = json!({"hooks": [{"type": "command", "command": "'/my bin/seatmux' hook claude"}]});
    assert_eq!((&settings["model"], &settings["hooks"]["Stop"]), (&json!("opus"), &json!(["theirs", ours])));
    assert_eq!(argv.last().unwrap(), "-c");
}

#[test]
fn the_users_own_codex_instructions_come_before_the_roles() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("config.toml"), "developer_instructions = 'Be brief.'").unwrap();
    let env = variables(&[("CODEX_HOME", home.path().to_str().unwrap())]);
    let argv = argv(&built_in("codex"), Launch { instructions: "Say \"hi\".".into(), env, ..Launch::default() });
    let instructions: toml::Value = value_of(&argv, "--config=developer_instructions=").parse().unwrap();
    assert_eq!(instructions.as_str(), Some("Be brief.\n\nSay \"hi\"."));
}

#[test]
fn only_the_roles_verbs_are_allowed_in_advance() {
    let launch = Launch { verbs: strings(&["wave start"]), ..Launch::default() };
    let claude = argv(&built_in("claude"), launch.clone());
    assert_eq!(value_of(&claude, "--allowedTools="), "Bash(seatmux wave start:*),mcp__seatmux__wave_start");
    let codex = argv(&built_in("codex"), launch);
    let server: toml::Value = value_of(&codex, "--config=mcp_servers.seatmux=").parse().unwrap();
    assert_eq!(server["tools"].to_string(), "{ wave_start = { approval_mode = \"approve\" } }");
}

#[test]
fn a_resume_repeats_typed_flags_but_no_prompt_and_no_choice_of_conversation() {
    let lasting =
        |agent, typed: &str| built_in(agent).lasting_flags(&strings(&typed.split(' ').collect::<Vec<_>>())).join(" ");
    assert_eq!(
        lasting("claude", "-r old --verbose go --add-dir a b --model=m go -- --ide"),
        "--verbose --add-dir a b --model=m"
    );
    assert_eq!(lasting("codex", "resume --last -c a=b -m m go --unknown value"), "-c a=b -m m");
}
