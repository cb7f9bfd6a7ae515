//! Lanes in a sandbox, with the real bubblewrap.

use serde_json::json;

use crate::support::Crew;
use crate::support::plans::{COSIGN, project, task};

const BUBBLEWRAP: &str = "sandbox = ['bubblewrap', '--ro-bind', '~/agent.sh', '~/agent.sh']\n";

/// `~` stands for the crew's HOME in the rules, and `HOME/` in the plan.
fn start(rules: &str, plan: &str, prepare: impl FnOnce(Crew) -> Crew) -> Crew {
    let crew = prepare(project("", ""));
    let home = format!("{}/", crew.home.display());
    crew.write("../.ssh/id_test", "a private key");
    crew.write(".seatmux/project.toml", &rules.replace("~/", &home));
    crew.write("../plan.md", &plan.replace("HOME/", &home));
    crew.commit("Add a sandbox");
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    crew
}

#[test]
fn a_builder_cannot_write_outside_its_lane_or_read_keys_and_still_hands_in() {
    let build = "for file in HOME/loose HOME/shop/README.md HOME/shop/.git/config HOME/shop/.git/hooks/pre-commit \
                 HOME/shop/.git/refs/heads/main ../loose .git $(git rev-parse --git-dir)/commondir; \
                 do echo spoilt | tee -a $file; done; cat HOME/.ssh/id_test > a.txt; echo made >> a.txt; \
                 git add a.txt; git commit -m Mine";
    let verify = format!("VERIFY: touch HOME/by-verifier\n{COSIGN}");
    let rules = "builder = 'alpha'\nmerge = 'auto'\nmethod = 'rebase'\nsetup = 'touch ~/by-setup'\n\
                 checks = ['touch ~/by-check; grep made a.txt && ! cat ~/.ssh/id_test']";
    let crew = start(&format!("{BUBBLEWRAP}{rules}"), &task("a", build, &verify), |crew| crew);
    crew.wait_for_stage("a", "merged");
    assert_eq!([crew.file("a.txt"), crew.git(&["log", "-1", "--format=%s"])], ["made\n", "Mine"]);
    let spoilt = crew.program("grep", &["-rlx", "spoilt", ".."]).output().unwrap().stdout;
    assert_eq!(String::from_utf8_lossy(&spoilt), "");
    assert!(!["by-setup", "by-check", "by-verifier"].iter().any(|file| crew.home.join(file).exists()));
    assert_eq!(crew.json(&["wave", "finish"])["lanes"][0]["kept"], json!(null));
}

#[test]
fn a_builder_can_rebase_after_the_person_has_packed_the_repo() {
    let plan = "## a: Make a\n- [ ] it is made\n\nBUILD: touch a.txt; git add a.txt; git commit -m Mine\n";
    let crew = start(&format!("{BUBBLEWRAP}builder = 'alpha'"), &format!("{plan}{COSIGN}"), |crew| crew);
    crew.wait_for_text("a", "Mine");
    crew.write("b.txt", "later");
    crew.commit("Later");
    crew.git(&["gc", "--quiet"]);
    crew.ok(&["send", "a", "RUN: git rebase main && git merge main && seatmux done"]);
    crew.wait_for_stage("a", "cosigned");
    assert_eq!(crew.git(&["log", "-2", "--format=%s", "seatmux/a"]), "Mine\nLater");
}

#[test]
fn our_own_git_runs_none_of_a_lanes_code_outside() {
    let build = "mkdir hooks; for hook in pre-commit post-checkout post-merge; do \
                 echo 'touch HOME/escaped' > hooks/$hook; done; chmod +x hooks/*; \
                 echo 'echo ran > hooked.txt; git add hooked.txt' >> hooks/pre-commit; git init -q inner; \
                 git -C inner commit --allow-empty -m Inner; git add inner; \
                 git -C inner config core.fsmonitor 'touch HOME/escaped #'";
    let crew = start(&format!("{BUBBLEWRAP}builder = 'alpha'"), &task("a", build, COSIGN), |crew| {
        crew.git(&["config", "core.hooksPath", "hooks"]);
        crew
    });
    crew.wait_for_stage("a", "cosigned");
    crew.ok(&["merge", "a"]);
    crew.ok(&["wave", "finish"]);
    assert_eq!((crew.file("hooked.txt").as_str(), crew.home.join("escaped").exists()), ("ran\n", false));
}

#[test]
fn the_socket_inside_speaks_only_for_its_seat_and_outlasts_the_server() {
    let rules = "builder = 'metered'\nsandbox = ['bubblewrap', '--ro-bind', '~/metered.sh', '~/metered.sh', \
                 '--bind', '~/inside', '~/inside', '--setenv', 'HOME', '~/inside']";
    let crew = start(rules, "## a: Make a\n- [ ] it is made\n\nRUN: spend x big 7 1\n", |crew| {
        crew.write("../inside/.keep", "");
        crew.with_meter()
    });
    crew.wait_for_status("a", "idle");
    crew.ok(&["server", "upgrade"]);
    let as_nobody = |verb| crew.have_run("a", &format!("env -u SEATMUX_SEAT_ID -u SEATMUX_SEAT seatmux {verb}"));
    assert!(as_nobody("verdict cosigned fine").contains("not for a seat in the role builder"));
    assert!(as_nobody("done").contains("has no commit that main lacks"));
    for verb in ["spawn -- true", "merge a --force --yes", "read a", "events"] {
        assert!(as_nobody(verb).contains("is not for a confined seat"), "{verb}");
    }
    assert_eq!(crew.seat("a")["tokens"]["input"], 7);
}

#[test]
fn a_sandbox_is_trusted_like_a_check_and_a_missing_one_runs_nothing() {
    let crew = project("", &task("a", "touch ~/ran", COSIGN));
    crew.write(".seatmux/project.toml", "builder = 'alpha'\nsandbox = ['no-such-box']");
    assert!(crew.refused(&["wave", "start", "../plan.md"]).contains("has changed since it was trusted"));
    crew.ok(&["trust", "--yes"]);
    assert!(crew.refused(&["wave", "start", "../plan.md"]).contains("the sandbox needs no-such-box"));
}
