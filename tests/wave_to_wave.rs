//! From a written plan to its last merged wave, and past a wrong check, with no verb but the inbox's.

use crate::support::ntfy::Ntfy;
use crate::support::plans::{COSIGN, task, wave};
use crate::support::tty::Tty;
use crate::support::{Crew, eventually};

fn two_waves() -> String {
    task("a", "echo a > a.txt", COSIGN) + &task("b", "cp a.txt b.txt", &format!("- after: a\n{COSIGN}"))
}

/// Opens the inbox once it has an item of this kind, and presses 1. Returns what the screen showed.
fn take_first_option(crew: &Crew, tty: &Tty, kind: &str, option: &str) -> String {
    crew.wait_for_need(kind);
    tty.press("\0i");
    let offer = format!("1  {option}");
    let shown = tty.wait_for(&offer);
    tty.press("1");
    tty.wait_until_gone(&offer);
    shown
}

#[test]
fn a_person_gets_from_a_planners_plan_to_two_merged_waves_in_the_inbox_alone() {
    let crew = Crew::new();
    crew.write("plan.md", &two_waves());
    let tty = crew.screen(140, 40);
    crew.ok(&["plan", "A shop\nRUN: seatmux wave plan"]);
    assert!(take_first_option(&crew, &tty, "plan", "start").contains("plan.md is ready. Next: a"));
    for (question, answer) in
        [("Which command must pass", "test -f a.txt\r"), ("without asking", "\r"), ("Who merges", "\r")]
    {
        tty.wait_for(question);
        tty.press(answer);
    }
    crew.wait_for_need("merge");
    tty.press("\0i");
    tty.wait_for("beta: it holds");
    tty.press("d");
    tty.wait_until_gone("see its change");
    tty.press("q");
    tty.wait_for("1  merge");
    tty.press("1");
    tty.wait_until_gone("╭ inbox");
    let shown = take_first_option(&crew, &tty, "wave", "finish, and start the next wave");
    assert!(shown.contains("wave 1 is merged. Next: b"), "{shown}");
    take_first_option(&crew, &tty, "merge", "merge");
    take_first_option(&crew, &tty, "wave", "finish");
    tty.wait_for("1 of 1 task merged");
    assert!(crew.file(".seatmux/project.toml").starts_with("checks = [\"test -f a.txt\"]"));
    assert_eq!((crew.file("b.txt"), crew.git(&["branch"])), ("a\n".into(), "* main".into()));
    assert_eq!(crew.ok(&["inbox"]), "Nothing needs you.");
}

#[test]
fn a_wave_that_is_not_the_one_that_was_offered_takes_another_yes() {
    let crew = wave("merge = 'auto'", &two_waves());
    let item = crew.wait_for_need("wave");
    crew.write("../plan.md", &(two_waves() + &task("c", "true", "")));
    let refusal = crew.refused(&["answer", &item["id"].to_string(), item["options"][0].as_str().unwrap()]);
    assert!(refusal.contains("Start 2 lanes?") && crew.lane("b").is_null(), "{refusal}");
}

#[test]
fn a_wave_that_would_land_on_another_branch_takes_another_yes() {
    let crew = wave("merge = 'auto'", &two_waves());
    let item = crew.wait_for_need("wave");
    crew.git(&["switch", "-qc", "elsewhere"]);
    let refusal = crew.refused(&["answer", &item["id"].to_string(), item["options"][0].as_str().unwrap()]);
    assert!(refusal.contains("Start 1 lane?") && crew.lane("b").is_null(), "{refusal}");
}

#[test]
fn enter_after_wave_finish_starts_the_next_wave() {
    let crew = wave("merge = 'auto'", &two_waves());
    crew.wait_for_stage("a", "merged");
    let mut tty = crew.tty(&["wave", "finish"], 100, 30);
    assert!(!tty.wait_for("Start the next wave (b)?").contains("wave start"));
    tty.press("\r");
    assert_eq!(tty.wait_for_exit(), 0);
    crew.wait_for_stage("b", "merged");
}

#[test]
fn a_wrong_check_shows_in_the_inbox_and_is_mended_in_the_running_wave() {
    let crew = Crew::new().with_meter();
    crew.write(
        ".seatmux/project.toml",
        "builder = 'metered'\nverifier = 'beta'\nchecks = ['echo RUN: echo Not mine; nonesuch']",
    );
    crew.write(
        "../plan.md",
        &task("a", "true", COSIGN).replace("BUILD: true", "RUN: test $SEATMUX_SEAT = a && touch a.txt"),
    );
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start", "../plan.md"]);
    let text = crew.wait_for_need("idle")["text"].as_str().unwrap().to_owned();
    assert!(text.starts_with("`echo RUN: echo Not mine; nonesuch` failed, and it ended its turn"), "{text}");
    assert!(text.contains("(exit status: 127)") && text.contains("Its last reply:\n  Not mine"), "{text}");
    assert!(text.ends_with("run `seatmux trust`."), "{text}");
    crew.write(".seatmux/project.toml", "checks = ['touch ~/unconfined']\nsandbox = ['false']");
    assert!(!crew.ok(&["trust", "--yes"]).contains("open lane"));
    crew.write(".seatmux/project.toml", "checks = ['test -f a.txt']");
    assert!(crew.ok(&["trust", "--yes"]).ends_with("now apply to 1 open lane"));
    crew.wait_for_stage("a", "cosigned");
    assert_eq!(crew.lane("a")["round"], 1);
}

#[test]
fn a_dialog_that_has_no_answer_in_the_inbox_shows_its_screen_there() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--workspace", "other", "--agent", "alpha", "--prompt", "RUN: dialog 'change your default'"]);
    eventually(|| {
        Some(crew.wait_for_need("permission"))
            .filter(|item| item["screen"] == "May I change your default?")
            .ok_or("no screen")
    });
    let tty = crew.screen(120, 40);
    tty.press("\0i");
    tty.wait_for("May I change your default?");
}

#[test]
fn a_secret_that_wraps_in_such_a_screen_is_masked_on_a_stream() {
    let crew = Crew::new();
    let prompt = "RUN: printf '%52sAPI_KEY=%s\\n' '' plum$((4 * 11))cake; dialog 'go on'";
    crew.ok(&["spawn", "--name", "a", "--agent", "alpha", "--size", "60x12", "--prompt", prompt]);
    crew.wait_for_text("a", "API_KEY=plum44cake\nMay I go on?");
    crew.wait_for_need("permission");
    let tty = crew.tty(&["attach", "--stream"], 120, 40);
    tty.wait_for("May I go on?");
    tty.press("\0i");
    let shown = tty.wait_for("Its pane ends with:");
    assert!(!shown.contains("plum44"), "{shown}");
}

#[test]
#[ignore = "needs ntfy"]
fn the_next_wave_starts_from_the_phone() {
    let mut crew = Crew::new();
    let phone = Ntfy::start(&mut crew);
    crew.write(".seatmux/project.toml", "checks = ['true']\nmerge = 'auto'");
    crew.write("plan.md", &two_waves());
    crew.ok(&["trust", "--yes"]);
    crew.ok(&["wave", "start"]);
    phone.tap(&phone.wait_for(1, "wave 1 is merged"), "finish, and start the next wave");
    phone.wait_for(1, "wave 2 is merged");
    assert_eq!(crew.file("b.txt"), "a\n");
}
