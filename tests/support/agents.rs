//! A crew with the real agents, which know only a scratch HOME, a dummy key and the loopback model.

use std::ops::Deref;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use seatmux::model::Tokens;
use serde_json::{Value, json};

use super::model_server::{ModelServer, Step, Turn};
use super::{Crew, eventually};

const KEY: &str = "dummy-key";
/// What pi and opencode take the loopback model for.
const MODEL: &str = "gpt-6.2-sol";
/// The user's own settings, which no launch may change.
const SETTINGS: [&str; 5] = [
    "../.claude/settings.json",
    "../.codex/config.toml",
    "../.gemini/settings.json",
    "../.config/opencode/opencode.json",
    "../.pi/agent/models.json",
];
/// pi has no permission dialog but what an extension of the user's brings.
const PI_GATE: &str = r#"export default (pi) => {
  pi.on("tool_call", async ({ input }, { ui }) => {
    if (input.command.startsWith("touch") && !(await ui.confirm(input.command, "Allow it?"))) return { block: true };
  });
};"#;

pub struct RealCrew {
    crew: Crew,
    model: ModelServer,
    settings: [String; 5],
}

impl Deref for RealCrew {
    type Target = Crew;

    fn deref(&self) -> &Crew {
        &self.crew
    }
}

impl RealCrew {
    pub fn new(think: impl Fn(&Turn) -> Step + Send + Sync + 'static) -> Self {
        let installed = std::env::var_os("SEATMUX_TEST_AGENTS").expect("SEATMUX_TEST_AGENTS: see docs/agents.md");
        let routes = std::fs::read_to_string("/proc/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "the real agents must have no network: see docs/agents.md");

        let (mut crew, model) = (Crew::new(), ModelServer::start(think));
        let (home, url) = (crew.home.clone(), format!("http://127.0.0.1:{}", model.port));
        symlink(which::which("node").unwrap(), home.join("bin/node")).unwrap();
        let agents = ["claude", "codex", "gemini", "opencode", "pi"].map(|name| {
            let program = home.join("bin").join(name);
            symlink(PathBuf::from(&installed).join(name).canonicalize().expect(name), &program).unwrap();
            format!("[agents.{name}]\ncommand = [{program:?}]\n")
        });
        crew.configure(&agents.concat());
        std::fs::create_dir(home.join("tmp")).unwrap();
        let env = [
            ("TMPDIR", format!("{}/tmp", home.display())),
            ("SHELL", "/bin/bash".into()),
            ("ANTHROPIC_BASE_URL", url.clone()),
            ("ANTHROPIC_API_KEY", KEY.into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            ("LOOPBACK_API_KEY", KEY.into()),
            ("GEMINI_API_KEY", KEY.into()),
            ("GOOGLE_GEMINI_BASE_URL", url.clone()),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true".into()),
            ("GEMINI_CLI_NO_RELAUNCH", "true".into()),
            ("OPENCODE_DISABLE_AUTOUPDATE", "1".into()),
            ("OPENCODE_DISABLE_MODELS_FETCH", "1".into()),
            ("npm_config_offline", "true".into()),
            ("PI_OFFLINE", "1".into()),
        ];
        crew.env.extend(env.map(|(name, value)| (name.into(), value)));
        // It starts PATH afresh, as Debian's /etc/profile does.
        crew.write("../.profile", "PATH=$HOME/bin:/usr/bin:/bin\n");

        let claude_state = json!({
            "hasCompletedOnboarding": true,
            "hasSeenAutoDefaultNudge": true,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {crew.repo.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        crew.write("../.claude.json", &claude_state.to_string());
        crew.write("../.pi/agent/extensions/gate.js", PI_GATE);
        let pi_settings = json!({"defaultProvider": "loopback", "defaultModel": MODEL, "retry": {"enabled": false}});
        crew.write("../.pi/agent/settings.json", &pi_settings.to_string());
        let settings =
            [claude_settings(), codex_config(&crew, &url), gemini_settings(), opencode_config(&url), pi_models(&url)];
        SETTINGS.iter().zip(&settings).for_each(|(path, text)| crew.write(path, text));
        Self { crew, model, settings }
    }

    /// Waits for the seat's turns to end, and returns its last reply.
    #[track_caller]
    pub fn reply(&self, seat: &str) -> String {
        let waited = self.run(&["wait", seat, "--timeout", "90s"]);
        assert_eq!(waited.status, 0, "{waited:?}\n{}\n{}", self.seat(seat), self.ok(&["read", seat]));
        self.ok(&["result", seat])
    }

    #[track_caller]
    pub fn ask(&self, seat: &str, message: &str) -> String {
        self.ok(&["send", seat, "--", message]);
        self.reply(seat)
    }

    /// Types one of the agent's own commands, as a person would.
    #[track_caller]
    pub fn command(&self, seat: &str, command: &str) {
        self.ok(&["keys", seat, command]);
        let typed = |screen: &String| {
            ["❯\u{a0}", "› ", "> ", "┃  ", "─\n"].iter().any(|mark| screen.contains(&format!("{mark}{command}")))
        };
        eventually(|| {
            let screen = self.ok(&["read", seat]);
            if typed(&screen) { Ok(()) } else { Err(screen) }
        });
        self.ok(&["keys", seat, "Enter"]);
    }

    /// Every request that the model has had.
    pub fn turns(&self) -> Vec<Turn> {
        self.model.served().into_iter().map(|served| served.turn).collect()
    }

    /// Each message that the model has had, in order.
    pub fn prompts(&self) -> Vec<String> {
        self.turns().into_iter().filter(|turn| turn.outputs.is_empty()).map(|turn| turn.prompt).collect()
    }

    /// The tokens that the model has reported, for one conversation or for all.
    pub fn reported(&self, conversation: Option<&str>) -> Value {
        self.reported_if(|turn| conversation.is_none_or(|id| turn.conversation == id))
    }

    pub fn reported_if(&self, counts: impl Fn(&Turn) -> bool) -> Value {
        let served = self.model.served();
        let own = served.iter().filter(|one| counts(&one.turn));
        json!(own.fold(Tokens::default(), |sum, one| sum + one.tokens))
    }

    /// Each seat has exactly the tokens that the model reported for its conversation, and no request is left over.
    #[track_caller]
    pub fn assert_tokens_match(&self) {
        eventually(|| {
            let usage = self.json(&["usage"]);
            let mut seats = usage["seats"].as_array().unwrap().iter();
            let each = seats.all(|seat| {
                let untold = seat["agent"].as_str().filter(|agent| ["gemini", "pi"].contains(agent));
                seat["tokens"] == self.reported(untold.or(seat["conversation"].as_str()))
            });
            let all = self.reported(None);
            let agree = each && usage["tokens"] == all && usage["cost"].as_f64() > Some(0.0);
            if agree { Ok(()) } else { Err(format!("the model reported {all}, and seatmux has {usage}")) }
        });
    }

    #[track_caller]
    pub fn assert_settings_unchanged(&self) {
        // Codex notes for itself, in a table at the end, which tips it has shown.
        let own_part = |path| self.file(path).split("\n[tui").next().map(str::to_owned).unwrap_or_default();
        assert_eq!(SETTINGS.map(own_part), self.settings);
        assert!(!self.file(SETTINGS[1]).contains("hooks") && !self.file(SETTINGS[1]).contains("mcp"));
        assert!(!self.file("../.claude.json").contains("\"mcp\""));
        assert_eq!(self.git(&["status", "--short", "--ignored"]), "");
    }
}

/// The default mode, auto, needs a safety check that the loopback model lacks.
fn claude_settings() -> String {
    let own_hook = json!([{"hooks": [{"type": "command", "command": "echo ran >> ~/own-hook"}]}]);
    json!({"permissions": {"defaultMode": "manual"}, "hooks": {"Stop": own_hook}}).to_string()
}

fn gemini_settings() -> String {
    let own_hook = json!([{"hooks": [{"type": "command", "command": "echo ran >> ~/own-hook"}]}]);
    let settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-3.8-flash"},
        "hooks": {"AfterAgent": own_hook},
    });
    settings.to_string()
}

fn opencode_config(url: &str) -> String {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
        "models": {MODEL: {"limit": {"context": 200_000, "output": 8000}}},
    });
    let config = json!({
        "$schema": "https://opencode.ai/config.json",
        "model": format!("loopback/{MODEL}"),
        "provider": {"loopback": provider},
        "enabled_providers": ["loopback"],
        "permission": {"bash": "ask", "external_directory": "allow"},
        "snapshot": false,
    });
    config.to_string()
}

fn pi_models(url: &str) -> String {
    let provider =
        json!({"baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": KEY, "models": [{"id": MODEL}]});
    json!({"providers": {"loopback": provider}}).to_string()
}

fn codex_config(crew: &Crew, url: &str) -> String {
    format!(
        "model_provider = 'loopback'\ncheck_for_update_on_startup = false\nfeatures.daemon_auto_start = false\n\
         developer_instructions = 'The user likes brevity.'\n\
         [model_providers.loopback]\nname = 'loopback'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n\
         env_key = 'LOOPBACK_API_KEY'\n\
         [projects.{:?}]\ntrust_level = 'trusted'\n",
        crew.repo
    )
}
