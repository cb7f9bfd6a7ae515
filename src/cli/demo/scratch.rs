//! The demo's own HOME, with a config, a repo and a server in it. Dropping it removes them all.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::AGENT_ARGUMENT;
use crate::model::{Context, Result};
use crate::system::{CONFIG_FOLDER, end_processes};
use crate::wire::{self, Env};

const REPO_FILES: [(&str, &str); 3] = [
    ("plan.md", include_str!("../../../assets/demo/plan.md")),
    ("check.sh", include_str!("../../../assets/demo/check.sh")),
    (".seatmux/project.toml", include_str!("../../../assets/demo/project.toml")),
];
const GIT_CONFIG: &str = "[user]\nname = seatmux demo\nemail = demo@example.invalid\n";
/// All that the demo takes from the user's environment.
const KEPT_VARIABLES: [&str; 7] = ["PATH", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "TMPDIR"];

pub struct Scratch {
    binary: PathBuf,
    env: Env,
    repo: PathBuf,
    home: TempDir,
}

impl Scratch {
    pub fn new(pace: Duration) -> Result<Self> {
        let home = tempfile::Builder::new().prefix("seatmux-demo-").tempdir().cannot("make a scratch folder")?;
        let mut env = wire::own_env();
        env.retain(|name, _| KEPT_VARIABLES.contains(&name.as_str()));
        env.insert("HOME".into(), home.path().to_string_lossy().into());
        env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        let binary = std::env::current_exe().cannot("find the seatmux binary")?;
        let scratch = Self { binary, env, repo: home.path().join("shop"), home };
        write(&scratch.home.path().join(CONFIG_FOLDER).join("config.toml"), &scratch.config(pace))?;
        write(&scratch.home.path().join(".gitconfig"), GIT_CONFIG)?;
        REPO_FILES.iter().try_for_each(|(name, text)| write(&scratch.repo.join(name), text))?;
        for args in [&["init", "--initial-branch=main"][..], &["add", "--all"], &["commit", "--message=Open the shop"]]
        {
            printed(scratch.command(Path::new("git"), args)).cannot("make the demo's repo with git")?;
        }
        Ok(scratch)
    }

    /// Two vendors' worth of scripted agents. They signal as Claude Code does, so the real code reads them.
    fn config(&self, pace: Duration) -> String {
        let agent = |name: &str| {
            let command = [&self.binary.to_string_lossy(), AGENT_ARGUMENT, name, &pace.as_millis().to_string()];
            format!(
                "[agents.{name}]\nlike = 'claude'\nvendor = '{name}'\ncommand = {}\n",
                toml::Value::from(command.to_vec())
            )
        };
        let absent = |name| format!("[agents.{name}]\ncommand = ['{name}-is-not-part-of-the-demo']\n");
        let real = crate::agent::Agents::new(&Default::default());
        let real: String = real.iter().flat_map(|agents| agents.iter()).map(|agent| absent(&agent.name)).collect();
        format!(
            "{}{}{real}[prices.scripted]\ninput = 3\noutput = 15\ncache_read = 0.3\n",
            agent("script-a"),
            agent("script-b")
        )
    }

    fn command(&self, program: &Path, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).env_clear().envs(&self.env);
        command
    }

    pub fn seatmux(&self, args: &[&str]) -> Command {
        self.command(&self.binary, args)
    }

    pub fn verb(&self, args: &[&str]) -> Result<Value> {
        let action = format!("run `seatmux {}` in the demo", args[0]);
        serde_json::from_slice(&printed(self.seatmux(&[&["--json"], args].concat())).cannot(&action)?).cannot(&action)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = self.verb(&["server", "stop", "--all"]);
        end_processes(None, &[format!("HOME={}", self.home.path().display())]);
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
    written.cannot(format!("write {}", path.display()))
}

fn printed(mut command: Command) -> Result<Vec<u8>, String> {
    match command.stdin(Stdio::null()).output().map_err(|cause| cause.to_string())? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim().into()),
    }
}
