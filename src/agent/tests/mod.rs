//! What can be checked without the agents themselves. tests/real_agents.rs has the rest.

mod hook;
mod launch;
mod shell;
mod transcript;

use super::*;

fn agents(config: &str) -> Result<Agents> {
    Agents::new(&toml::from_str(config).unwrap())
}

fn built_in(name: &str) -> Agent {
    agents("").unwrap().get(name).unwrap().clone()
}

fn variables(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn an_override_replaces_only_its_own_keys() {
    let agents = agents("[claude]\ncommand = ['/opt/claude']\nmodels = ['mine']").unwrap();
    let claude = agents.by_app("claude-code").unwrap();
    assert_eq!((claude.program(), claude.models.as_slice()), ("/opt/claude", ["mine".to_owned()].as_slice()));
    assert_eq!((claude.vendor.as_str(), &claude.efforts), ("anthropic", &built_in("claude").efforts));
}

#[test]
fn an_agent_without_a_command_is_refused_by_name() {
    let error = agents("[mybot]\nvendor = 'acme'").err().unwrap();
    assert_eq!(error.message, "[agents.mybot] has no command");
}

#[test]
fn a_message_starts_no_command_and_opens_no_completion() {
    let cases = [
        ("!rm x", "Message: !rm x"),
        (" /clear now", "Message:  /clear now"),
        ("see @src", "see @src "),
        ("exit", "Message: exit"),
        ("a@b c", "a@b c"),
    ];
    for (text, pasted) in cases {
        assert_eq!(built_in("claude").message(text), pasted);
    }
}

#[test]
fn a_prompt_is_empty_only_with_nothing_typed_in_it_and_while_the_agent_stays() {
    let is_empty = |agent, rows| built_in(agent).shows_empty_prompt(rows, rows);
    assert!(is_empty("claude", "❯\u{a0}  \n────\n") && is_empty("codex", "›⠁  ⠈\n⢀   \n  model\n"));
    for rows in ["❯ half\n────\n", "❯ \n  second line\n", "! \n────\n", "❯ 1. Yes\n  2. No\n"] {
        assert!(!is_empty("claude", rows), "{rows}");
    }
    assert!(!is_empty("codex", "›  \n  second line\n"));
    assert!(!built_in("codex").shows_empty_prompt("› Shutting down...\n\n", "› \n\n"));
}

#[test]
fn scrubbing_removes_an_agents_marks_and_keeps_the_users_settings() {
    let own = [("ANTHROPIC_API_KEY", "k"), ("CLAUDE_CONFIG_DIR", "/c"), ("CODEX_HOME", "/x"), ("GIT_PAGER", "delta")];
    let mut env = variables(&own);
    env.extend(variables(&[("CLAUDECODE", "1"), ("GIT_EDITOR", "true"), ("CODEX_THREAD_ID", "t"), ("NO_COLOR", "1")]));
    scrub(&mut env);
    assert_eq!(env, variables(&own));

    let mut outside_any_agent = variables(&[("NO_COLOR", "1")]);
    scrub(&mut outside_any_agent);
    assert_eq!(outside_any_agent.len(), 1);
}
