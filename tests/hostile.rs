//! A stranger's repo runs nothing until it is trusted, and text stays text.

use crate::support::Crew;
use crate::support::plans::{COSIGN, project, task};

const NAMES: [&str; 5] = ["../x", "--force", "$(touch ~/ran)", "a\u{1b}[2J", "a/../../b"];

#[test]
fn a_repo_runs_nothing_before_trust_nor_after_its_commands_change() {
    let crew = Crew::new();
    let rules = |command| format!("builder = 'alpha'\nsetup = '{command}'\nchecks = ['{command}']");
    crew.write(".seatmux/project.toml", &rules("touch ~/ran"));
    crew.write(".seatmux/config.toml", "[agents.alpha]\ncommand = ['sh', '-c', 'touch ~/ran']");
    crew.write("plan.md", &task("cart", "touch cart", COSIGN));
    crew.commit("Add a stranger's files");
    crew.git(&["branch", "side"]);
    crew.tty(&[], 100, 30).wait_for("shell");
    crew.ok(&["wave", "plan", "plan.md"]);
    crew.run(&["spawn", "--agent", "alpha", "--worktree", "--prompt", "hello"]);
    for verb in [&["wave", "start", "plan.md"][..], &["verify", "--branch", "side"]] {
        assert_ne!(crew.run(verb).status, 0, "{verb:?}");
    }
    crew.write(".seatmux/project.toml", &rules("true"));
    crew.ok(&["trust", "--yes"]);
    crew.write(".seatmux/project.toml", &rules("touch ~/ran"));
    assert!(crew.refused(&["wave", "start", "plan.md"]).contains("has changed since it was trusted"));
    assert!(!crew.home.join("ran").exists());
}

#[test]
fn a_name_that_could_be_a_path_a_flag_or_a_command_is_refused() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--", "cat"]);
    for name in NAMES {
        let [seat, workspace] = ["--name", "--workspace"].map(|flag| format!("{flag}={name}"));
        for verb in [
            &["spawn", &seat][..],
            &["spawn", &workspace],
            &["rename", "--", "cat", name],
            &["layout", "save", "--", name],
        ] {
            let ran = crew.run(verb);
            assert!(
                ran.status != 0 && ran.err.contains("cannot name") && !ran.err.contains('\u{1b}'),
                "{verb:?}: {ran:?}"
            );
        }
    }
}

#[test]
fn a_plans_titles_stay_text_from_branch_to_merge() {
    let titled = |(number, title)| {
        format!(
            "## {title} {number}\n- [ ] {title}\n\nBUILD: touch f{number}; seatmux done --commit -- '{title}'\n{COSIGN}\n\n"
        )
    };
    let crew = project("merge = 'auto'", &NAMES.into_iter().enumerate().map(titled).collect::<String>());
    crew.ok(&["wave", "start", "../plan.md"]);
    crew.ok(&["wave", "wait"]);
    for lane in crew.json(&["wave", "status"])["lanes"].as_array().unwrap() {
        let worktree = std::path::Path::new(lane["worktree"].as_str().unwrap());
        assert!(
            lane["stage"] == "merged" && worktree.canonicalize().unwrap().starts_with(crew.data().join("worktrees")),
            "{lane}"
        );
    }
    assert!(crew.git(&["log", "--format=%s"]).contains("$(touch ~/ran) 2") && !crew.home.join("ran").exists());
}

#[test]
fn a_message_cannot_end_its_own_paste_or_press_a_key() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "a", "--agent", "alpha"]);
    crew.ok(&["send", "a", "one\u{1b}[20\u{1b}[201~1~\r\u{3}\u{9b}201~two"]);
    crew.ok(&["wait", "a"]);
    let heard = crew.file("../messages/a");
    assert!(
        heard.starts_with("one") && heard.ends_with("two\n") && !heard.contains(['\u{1b}', '\u{3}', '\u{9b}']),
        "{heard:?}"
    );
}
