use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::*;
use crate::agent::shell::{invocation, prepare};

const TYPED: &str = "claude 'a b'; codex x; sh -c 'codex inner'; seatmux list; exit\n";

/// Types `TYPED` into `shell`, whose startup `file` resets PATH and then has `own`. Returns who ran with what.
fn run(shell: &str, file: &str, own: &str) -> String {
    let home = tempfile::Builder::new().prefix("a home's ").tempdir().unwrap();
    let home = home.path();
    fs::create_dir_all(home.join("real")).unwrap();
    for (program, who) in [("real/claude", "claude"), ("real/codex", "codex"), ("ours", "seatmux")] {
        let script =
            format!("#!/bin/sh\nIFS=,\ncase $PATH in *shims*) set -- shim;; esac\necho \"{who} $*\" >>~/log\n");
        fs::write(home.join(program), script).unwrap();
        fs::set_permissions(home.join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }
    fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
    // Without this folder, fish starts a job to fill it, which outlives the shell.
    fs::create_dir_all(home.join(".local/share/fish/generated_completions")).unwrap();
    fs::write(home.join(file), format!("export PATH=\"$HOME/real:/usr/bin:/bin\"\n{own}\n")).unwrap();
    prepare(&home.join("data"), &home.join("ours"), &agents("").unwrap()).unwrap();

    let env = variables(&[("HOME", home.to_str().unwrap()), ("PATH", "/usr/bin:/bin"), ("TERM", "dumb")]);
    let invocation = invocation(&home.join("data"), which::which(shell).unwrap().to_str().unwrap(), &env);
    let mut command = CommandBuilder::from_argv(invocation.argv.iter().map(Into::into).collect());
    command.env_clear();
    env.into_iter().chain(invocation.env).for_each(|(name, value)| command.env(name, value));
    let pty = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut child = pty.slave.spawn_command(command).unwrap();
    drop(pty.slave);
    let mut keys = pty.master.take_writer().unwrap();
    keys.write_all(TYPED.as_bytes()).unwrap();
    let mut screen = String::new();
    pty.master.try_clone_reader().unwrap().read_to_string(&mut screen).unwrap();
    child.wait().unwrap();
    fs::read_to_string(home.join("log")).expect(&screen)
}

const EXPECTED: &str = "seatmux launch,claude,--,--flag,a b\nseatmux launch,codex,--,x\ncodex inner\nseatmux list\n";
const ALIAS: &str = "alias claude='claude --flag'";
const FUNCTION: &str = "hash claude\nclaude() { command claude --flag \"$@\"; }";

#[test]
fn a_typed_agent_is_caught_in_bash_and_sh_whatever_their_files_do() {
    assert_eq!(run("bash", ".bash_profile", ALIAS), EXPECTED);
    assert_eq!(run("bash", ".profile", FUNCTION), EXPECTED);
    assert_eq!(run("sh", ".profile", ALIAS), EXPECTED);
}

#[test]
#[ignore = "needs zsh and fish"]
fn a_typed_agent_is_caught_in_zsh_and_fish_whatever_their_files_do() {
    assert_eq!(run("zsh", ".zshrc", ALIAS), EXPECTED);
    assert_eq!(run("zsh", ".zlogin", FUNCTION), EXPECTED);
    assert_eq!(run("fish", ".config/fish/config.fish", ALIAS), EXPECTED);
}
