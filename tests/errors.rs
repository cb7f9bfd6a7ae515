//! Bad input gets one clear message, and changes nothing.

use serde_json::json;

use crate::support::{Crew, finish};

#[test]
fn a_wrong_seat_name_is_named_with_the_likely_one() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "search", "--", "cat"]);
    assert_eq!(
        crew.refused(&["send", "serach", "hi"]),
        "error: there is no seat named \"serach\"\nhint: did you mean search?"
    );
    let error = json!({"error": {"kind": "not-found", "message": "there is no seat named \"x\"", "hint": "choose from: search"}});
    assert_eq!(crew.run(&["stop", "x", "--json"]).out, error.to_string());
}

#[test]
fn a_spawn_that_cannot_work_leaves_no_seat_and_no_branch() {
    let crew = Crew::new();
    for (args, status, message) in [
        (
            &["--agent", "claude", "--worktree"][..],
            1,
            "the agent claude needs the program no-claude-here, which is not on PATH",
        ),
        (&["--agent", "alhpa"], 1, "there is no agent named \"alhpa\""),
        (&["--", "no-such-thing"], 1, "there is no program \"no-such-thing\" on PATH"),
        (&["--cwd", "/no/such"], 1, "there is no folder /no/such"),
        (&["--name", "../up", "--worktree"], 2, "\"../up\" cannot name a seat"),
        (&["--size", "big"], 2, "\"big\" is no size"),
        (&["--role", "boss"], 2, "there is no role named \"boss\""),
        (&["--colour"], 2, "unexpected argument '--colour' found"),
    ] {
        let ran = crew.run(&[&["spawn"], args].concat());
        assert_eq!((ran.status, ran.err.lines().next().unwrap()), (status, format!("error: {message}").as_str()));
    }
    assert_eq!((crew.json(&["list"]), crew.git(&["branch"])), (json!([]), "* main".into()));
}

#[test]
fn a_wave_needs_a_repo_and_a_plan_that_reads() {
    let crew = Crew::new();
    crew.write("../plan.md", "## a: A\n- [ ] works\n");
    let outside = finish(
        crew.program(crate::support::crew::SEATMUX, &["wave", "start", "plan.md"])
            .current_dir(&crew.home)
            .spawn()
            .unwrap(),
    );
    assert!(outside.err.contains("is not in a git repo"), "{outside:?}");
    crew.write("plan.md", "## a: A\n- [ ] works\n\n## b: B\n- agent: claude\n");
    assert!(crew.refused(&["wave", "start", "plan.md"]).starts_with("error: ~/shop/plan.md:5: the agent claude needs"));
    crew.write("plan.md", "## a: A\n- after: z\n");
    assert!(
        crew.refused(&["wave", "start", "plan.md"])
            .starts_with("error: ~/shop/plan.md:2: there is no task named \"z\"")
    );
    assert_eq!((crew.json(&["wave", "status"])["lanes"].take(), crew.git(&["branch"])), (json!([]), "* main".into()));
}

#[test]
fn a_broken_config_names_its_line_and_the_likely_key() {
    let crew = Crew::new();
    let is_named =
        |error: String| error.ends_with("config.toml:2: `shel` is not known here\nhint: did you mean `shell`?");
    crew.configure("\nshel = \"zsh\"");
    assert!(is_named(crew.refused(&["list"])));
    assert_eq!(crew.refused(&["server", "status"]), "error: no server is running");
    crew.configure("");
    crew.ok(&["list"]);
    crew.configure("\nshel = \"zsh\"");
    assert!(is_named(crew.refused(&["spawn", "--agent", "alpha"])));
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let crew = Crew::new();
    crew.configure("\u{feff}History_Lines = 50\r\n\r\n");
    crew.write(".seatmux/project.toml", "\u{feff}Merge = \"Auto\"\r\n");
    assert_eq!(crew.json(&["trust", "--yes"])["rules"]["merge"], "auto");
    crew.write("plan.md", "\u{feff}## a: A\r\n- paths: x\r\n\r\n## b: B\r\n* After: a\r\n");
    assert_eq!(crew.json(&["wave", "plan", "plan.md"])["waves"], json!([["a"], ["b"]]));
}

#[test]
fn a_message_past_the_limit_is_refused() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--", "cat"]);
    let ran = crew.run_with_input(&["send", "cat", "-"], &"x".repeat(3 << 20));
    assert_eq!(
        (ran.status, ran.err.lines().next()),
        (1, Some("error: the message is over the limit of 1048576 bytes"))
    );
}

#[test]
fn an_empty_answer_says_what_to_do() {
    let crew = Crew::new();
    assert!(crew.refused(&["share", "remove", "zed"]).ends_with("`seatmux share list` shows the guests"));
    assert!(crew.refused(&["stop", "zed"]).ends_with("`seatmux list` shows the seats"));
    assert!(crew.ok(&["hosts"]).starts_with("No hosts. Add one as [hosts.NAME] in "));
}
