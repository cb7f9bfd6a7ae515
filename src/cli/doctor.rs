//! `seatmux doctor`: what seatmux relies on here, and how to mend what is wrong.

use std::io::IsTerminal;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;

use crate::agent::Agent;
use crate::config::{Settings, project};
use crate::engine::is_installed;
use crate::host::Host;
use crate::model::{Context, Error, Result};
use crate::paths::Paths;
use crate::verb::{Args, Reply, load_rules};
use crate::wire::{Arguments, Origin, Request, VERSION};
use crate::{keeper, ssh, system};

const OLDEST_GIT: [u32; 2] = [2, 30];
const OLDEST_GH: [u32; 2] = [2, 23];
const ANSWER_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Good,
    /// Only one feature needs it.
    Lacking,
    Broken,
}

#[derive(Serialize)]
struct Finding {
    subject: String,
    health: Health,
    found: String,
    mend: Option<String>,
}

impl Finding {
    fn good(subject: &str, found: impl Into<String>) -> Self {
        Self { subject: subject.into(), health: Health::Good, found: found.into(), mend: None }
    }

    fn lacking(subject: &str, found: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { health: Health::Lacking, mend: Some(mend.into()), ..Self::good(subject, found) }
    }

    fn broken(subject: &str, error: Error) -> Self {
        Self { health: Health::Broken, mend: error.hint, ..Self::good(subject, error.message) }
    }

    /// Neighbours that are mended alike say how only once.
    fn line(&self, next: Option<&Finding>) -> String {
        let glyph = match self.health {
            Health::Good => '✓',
            Health::Lacking => '○',
            Health::Broken => '✗',
        };
        let mend = self.mend.as_ref().filter(|_| next.is_none_or(|next| next.mend != self.mend));
        let mend = mend.map(|mend| format!("\n{:14}→ {mend}", "")).unwrap_or_default();
        format!("{glyph} {:<11} {}{mend}", self.subject, self.found)
    }
}

pub fn examine(origin: &Origin, args: &Args) -> Result<Reply> {
    let _progress = super::Progress::of("doctor");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start")?;
    let findings = tokio::task::LocalSet::new()
        .block_on(&runtime, findings(origin, args.parsed("port")?.unwrap_or(ssh::USUAL_PORT)))?;
    let lines = findings.iter().zip(1..).map(|(finding, next)| finding.line(findings.get(next)));
    let text = lines.collect::<Vec<_>>().join("\n");
    let status = findings.iter().any(|finding| finding.health == Health::Broken).into();
    Ok(Reply { status, ..Reply::new(findings, text) })
}

async fn findings(origin: &Origin, ssh_port: u16) -> Result<Vec<Finding>> {
    let file = Paths::find()?.config_file();
    let mut findings = terminal(origin);
    let settings = Settings::load(&file).inspect_err(|error| findings.push(Finding::broken("config", error.clone())));
    findings.extend(settings.is_ok().then(|| {
        Finding::good(
            "config",
            format!("{}{}", file.display(), if file.exists() { "" } else { " (none: all defaults)" }),
        )
    }));
    let settings = settings.or_else(|_| Settings::parse(&file, ""))?;
    findings.extend(crate::git::checkout_of(&origin.cwd).and_then(|repo| match load_rules(repo) {
        Ok(rules) => rules.map(|_| Finding::good("project", project::file(repo).display().to_string())),
        Err(error) => Some(Finding::broken("project", error)),
    }));
    findings.push(server());
    let git = tool("git", OLDEST_GIT, "waves need it").await;
    findings.push(Finding { health: if git.health == Health::Good { Health::Good } else { Health::Broken }, ..git });
    findings.push(tool("gh", OLDEST_GH, "pull requests and GitHub Issues need it, and `gh auth login`").await);
    findings.push(sshd(ssh_port).await);
    // Some take seconds to say their version.
    let agents: Vec<_> =
        settings.agents.iter().map(|it| tokio::task::spawn_local(agent(it.clone(), origin.clone()))).collect();
    let hosts = settings.config.hosts.iter().map(|(name, config)| {
        tokio::task::spawn_local(host(Host { name: name.clone(), config: config.clone(), env: origin.env.clone() }))
    });
    for examined in agents.into_iter().chain(hosts).collect::<Vec<_>>() {
        findings.push(examined.await.cannot("examine an agent or a host")?);
    }
    Ok(findings)
}

fn terminal(origin: &Origin) -> Vec<Finding> {
    let set = |name: &str| origin.env.get(name).map(String::as_str).filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set).unwrap_or("C");
    let locale = match locale.to_lowercase().replace('-', "").contains("utf8") {
        true => Finding::good("locale", locale),
        false => {
            Finding::lacking("locale", format!("{locale} is not UTF-8"), "set LANG to one that is, such as en_US.UTF-8")
        }
    };
    let Some((cols, rows)) = crossterm::terminal::size().ok().filter(|_| std::io::stdout().is_terminal()) else {
        return vec![
            Finding::lacking("terminal", "this is none", "run `seatmux doctor` in yours to have it checked"),
            locale,
        ];
    };
    let size = format!("{}, {cols}x{rows}", set("TERM").unwrap_or("no TERM"));
    let size = if cols >= 80 && rows >= 24 {
        Finding::good("terminal", size)
    } else {
        Finding::lacking("terminal", size, "make it 80x24 or more")
    };
    let colours = match set("COLORTERM") {
        Some("truecolor" | "24bit") => Finding::good("colours", "true colour"),
        _ => Finding::lacking(
            "colours",
            "no true colour announced, so themes are rounded",
            "if it has it, set COLORTERM=truecolor",
        ),
    };
    let keys = match crossterm::terminal::supports_keyboard_enhancement() {
        Ok(true) => Finding::good("keys", "the kitty keyboard protocol"),
        _ => Finding::lacking(
            "keys",
            "no kitty keyboard protocol, so Shift+Enter may arrive as Enter",
            "turn it on, or modifyOtherKeys; in tmux, `set -s extended-keys on`",
        ),
    };
    vec![size, colours, keys, locale]
}

fn server() -> Finding {
    let status = |link| super::exchange(link, &Request::new("server status", Arguments::new()));
    match keeper::connect().and_then(|link| link.map(status).transpose()) {
        Ok(None) => Finding::good("server", "not running; the first verb starts it"),
        Ok(Some(status)) if status.text.contains(VERSION) => Finding::good("server", status.text),
        Ok(Some(status)) => Finding::lacking(
            "server",
            format!("{}, but this is {VERSION}", status.text),
            "run `seatmux server upgrade`",
        ),
        Err(error) => Finding::broken("server", error),
    }
}

async fn host(host: Host) -> Finding {
    let fit = format!("{} answers, with this seatmux and git", host.name);
    match host.greet(vec!["git".into()], Default::default()).await {
        Ok(()) => Finding::good("host", fit),
        Err(error) => Finding::broken("host", error),
    }
}

async fn sshd(port: u16) -> Finding {
    match ssh::is_listening(port).await {
        true => Finding::good("sshd", format!("listens on port {port}")),
        false => {
            Finding::lacking("sshd", format!("none on port {port}"), format!("to pair, {}", system::HOW_TO_START_SSHD))
        }
    }
}

/// The first word of `PROGRAM --version` that is one.
async fn version_of(program: &str) -> Option<String> {
    let mut asked = tokio::process::Command::new(program);
    let said =
        tokio::time::timeout(ANSWER_TIME, asked.arg("--version").stdin(Stdio::null()).kill_on_drop(true).output())
            .await
            .ok()?
            .ok()?;
    let said = String::from_utf8_lossy(&said.stdout);
    said.split_whitespace()
        .map(|word| word.trim_start_matches('v'))
        .find(|word| numbers(word).len() > 1)
        .map(String::from)
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}

async fn tool(program: &str, oldest: [u32; 2], why: &str) -> Finding {
    let mend = format!("install {}.{} or newer: {why}", oldest[0], oldest[1]);
    match version_of(program).await {
        Some(version) if numbers(&version)[..] >= oldest[..] => Finding::good(program, version),
        Some(version) => Finding::lacking(program, format!("{version} is too old"), mend),
        None => Finding::lacking(program, "not on PATH", mend),
    }
}

async fn agent(agent: Agent, origin: Origin) -> Finding {
    let (name, program) = (&agent.name, agent.program());
    if !is_installed(program, &origin.env, &origin.cwd) {
        return Finding::lacking(
            name,
            format!("{program} is not on PATH"),
            "to use one, install it, or set `command` under [agents.NAME]",
        );
    }
    // A program of the user's own may not know `--version`, and might start working instead.
    let Some(tested) = agent.tested_version() else { return Finding::good(name, program) };
    match version_of(program).await {
        Some(version) if numbers(&version) >= numbers(tested) => {
            Finding::good(name, format!("{version}; tested with {tested}"))
        }
        Some(version) => Finding::lacking(
            name,
            format!("{version} is older than {tested}, which was tested"),
            "update it, or its status may be wrong",
        ),
        None => Finding::lacking(name, format!("`{program} --version` names no version"), "run it yourself to see why"),
    }
}
