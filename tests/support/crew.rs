//! The real binary, with a HOME, a server and a git repo of its own.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::eventually;

pub const SEATMUX: &str = env!("CARGO_BIN_EXE_seatmux");

pub struct Crew {
    pub home: PathBuf,
    /// A repo named `shop`, with one commit on `main`. Commands run here.
    pub repo: PathBuf,
    /// All that a command's environment holds.
    pub env: BTreeMap<String, String>,
    _scratch: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Crew {
    /// It has two agents of different vendors, `alpha` and `beta`. See agent.sh for how to script them.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("smx").tempdir_in("/tmp").unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let (repo, bin) = (home.join("shop"), home.join("bin"));
        [&repo, &bin].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        std::os::unix::fs::symlink(which::which("git").unwrap(), bin.join("git")).unwrap();
        let env = [
            ("HOME", home.display().to_string()),
            ("PATH", format!("{}:/usr/bin:/bin", bin.display())),
            ("SHELL", "/bin/sh".into()),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let crew = Self {
            home,
            repo,
            env: env.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            _scratch: scratch,
        };
        crew.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
        crew.write("../agent.sh", concat!(include_str!("stand_in.sh"), include_str!("agent.sh")));
        crew.configure("");
        crew.write("README.md", "A shop.\n");
        crew.git(&["init", "--quiet", "--initial-branch=main"]);
        crew.commit("Begin");
        crew
    }

    pub fn config_file(&self) -> PathBuf {
        let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        self.home.join(folder).join("seatmux/config.toml")
    }

    /// Writes the config: `settings`, and then the scripted agents. The built-in ones are out of reach unless
    /// `settings` names them, so that no test can start an agent that the machine happens to have.
    pub fn configure(&self, settings: &str) {
        let script = self.home.join("agent.sh");
        let scripted =
            ["alpha", "beta"].map(|name| format!("[agents.{name}]\ncommand = [\"sh\", {script:?}, \"{{prompt}}\"]\n"));
        let agents = seatmux::agent::Agents::new(&BTreeMap::new()).unwrap();
        let absent =
            agents.iter().map(|agent| &agent.name).filter(|name| !settings.contains(&format!("[agents.{name}]")));
        let absent: String = absent.map(|name| format!("[agents.{name}]\ncommand = [\"no-{name}-here\"]\n")).collect();
        self.write(self.config_file(), &format!("{settings}\n{}{absent}", scripted.concat()));
    }

    /// `path` is relative to the repo.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.repo.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Empty if there is no such file.
    pub fn file(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.repo.join(path)).unwrap_or_default()
    }

    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.repo).env_clear().envs(&self.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        finish(self.program("git", args).spawn().unwrap()).ok()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", message]);
    }

    /// Starts a verb, for [`finish`] to collect.
    pub fn begin(&self, args: &[&str]) -> Child {
        self.program(SEATMUX, args).spawn().unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        finish(self.begin(args))
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> Ran {
        let mut child = self.program(SEATMUX, args).stdin(Stdio::piped()).spawn().unwrap();
        _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        finish(child)
    }

    /// Runs a verb that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok()
    }

    /// Runs a verb that must be refused, and returns its error.
    #[track_caller]
    pub fn refused(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.status, 1, "{args:?}: {ran:?}");
        ran.err.replace(self.home.to_str().unwrap(), "~")
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], args].concat())).unwrap()
    }

    /// The seat's entry in `list`, or null.
    pub fn seat(&self, name: &str) -> Value {
        self.json(&["list"]).as_array().unwrap().iter().find(|seat| seat["name"] == name).cloned().unwrap_or_default()
    }

    /// The task's entry in `wave status`, or null.
    pub fn lane(&self, task: &str) -> Value {
        let lanes = self.json(&["wave", "status"])["lanes"].take();
        lanes.as_array().unwrap().iter().find(|lane| lane["task"] == task).cloned().unwrap_or_default()
    }

    #[track_caller]
    pub fn wait_for_status(&self, seat: &str, status: &str) {
        eventually(|| if self.seat(seat)["status"] == status { Ok(()) } else { Err(self.describe(seat)) });
    }

    #[track_caller]
    pub fn wait_for_stage(&self, task: &str, stage: &str) {
        eventually(|| {
            if self.lane(task)["stage"] == stage { Ok(()) } else { Err(self.ok(&["ledger"]) + &self.describe(task)) }
        });
    }

    /// Returns the seat's history and screen, once they hold `text`.
    #[track_caller]
    pub fn wait_for_text(&self, seat: &str, text: &str) -> String {
        eventually(|| {
            Some(self.run(&["read", seat, "--history"]).out)
                .filter(|read| read.contains(text))
                .ok_or_else(|| self.describe(seat))
        })
    }

    /// The first item of that kind in the inbox, once there is one.
    #[track_caller]
    pub fn wait_for_need(&self, kind: &str) -> Value {
        eventually(|| {
            let inbox = self.json(&["inbox"]);
            inbox.as_array().unwrap().iter().find(|item| item["kind"] == kind).cloned().ok_or(inbox)
        })
    }

    fn describe(&self, seat: &str) -> String {
        format!("\n{}\n{}", self.seat(seat), self.run(&["read", seat]).out.trim_end())
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.run(&["server", "stop", "--all"]);
        // Whatever a failed test has left, the keeper included, still has this HOME.
        seatmux::system::end_processes(None, &[format!("HOME={}", self.home.display())]);
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.out, self.err);
        self.out
    }
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}
