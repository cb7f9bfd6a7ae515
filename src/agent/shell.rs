//! Starts the user's shell such that typing an agent's name runs `seatmux launch`. Their own files stay untouched.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::{Agents, Invocation};
use crate::model::{Context, Result};

const SCRIPTS: [(&str, &str); 5] = [
    ("agents.sh", include_str!("../../assets/agents/shell/agents.sh")),
    ("agents.fish", include_str!("../../assets/agents/shell/agents.fish")),
    ("bashrc", include_str!("../../assets/agents/shell/bashrc")),
    ("shrc", include_str!("../../assets/agents/shell/shrc")),
    (".zshenv", include_str!("../../assets/agents/shell/zshenv")),
];
const SHIM: &str = include_str!("../../assets/agents/shell/shim");

/// Writes `bin/seatmux` and the shells' startup files into `dir`. What is already right is left alone, so this works
/// on a full disk.
pub fn prepare(dir: &Path, seatmux: &Path, agents: &Agents) -> Result<()> {
    let write = || -> io::Result<()> {
        let (link, shims) = (dir.join("bin/seatmux"), dir.join("shell/shims"));
        fs::create_dir_all(dir.join("bin"))?;
        if fs::read_link(&link).ok().as_deref() != Some(seatmux) {
            if link.is_symlink() {
                fs::remove_file(&link)?;
            }
            symlink(seatmux, &link)?;
        }
        fs::create_dir_all(dir.join("tmux"))?;
        put(&dir.join("tmux/tmux"), include_str!("../../assets/agents/shell/tmux"), 0o755)?;
        for (name, text) in SCRIPTS {
            put(&dir.join("shell").join(name), text, 0o644)?;
        }
        // The program of a user's own agent may be `python` or `sh`, which must stay what they are.
        agents.iter().filter(|agent| agent.reports()).try_for_each(|agent| put(&shims.join(&agent.name), SHIM, 0o755))
    };
    write().cannot(format_args!("write the shell's startup files in {}", dir.display()))
}

pub(super) fn put(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text)?;
    }
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// `shell` as an interactive login shell, reading what `prepare` put in `dir` after the user's own files.
pub fn invocation(dir: &Path, shell: &str, env: &BTreeMap<String, String>) -> Invocation {
    let (dir, own) = (dir.display(), |name: &str| env.get(name).cloned().unwrap_or_default());
    let bin = format!("{dir}/bin");
    let path = own("PATH");
    let others = path.split(':').filter(|folder| !folder.is_empty() && *folder != bin);
    let path = [bin.as_str()].into_iter().chain(others).collect::<Vec<_>>().join(":");
    let mut env = vec![("PATH", path.clone())];
    let mut displace = |name, value| env.extend([("SEATMUX_DISPLACED", own(name)), (name, value)]);
    let bashrc = format!("{dir}/shell/bashrc");
    let arguments: &[&str] = match shell.rsplit('/').next().unwrap_or(shell) {
        "bash" => &["--rcfile", &bashrc, "-i"],
        "fish" => &["--login", "--init-command", "source $SEATMUX_STARTUP/shell/agents.fish"],
        "zsh" => {
            displace("ZDOTDIR", format!("{dir}/shell"));
            &["-l"]
        }
        "sh" | "dash" | "ash" | "ksh" | "mksh" => {
            displace("ENV", format!("{dir}/shell/shrc"));
            env.push(("SEATMUX_PATH", path));
            &["-l"]
        }
        "csh" | "tcsh" | "nu" | "xonsh" => &["-l"],
        _ => &[],
    };
    env.push(("SEATMUX_STARTUP", dir.to_string()));
    Invocation {
        argv: [shell].iter().chain(arguments).map(|argument| argument.to_string()).collect(),
        env: env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    }
}
