//! The palette, its forms, the inbox, and the sidebar's view of the crew.

use crate::support::Crew;
use crate::support::person::SHOW_INPUT;

fn agent(crew: &Crew, name: &str, script: &str) {
    crew.ok(&["spawn", "--name", name, "--agent", "alpha", "--prompt", &format!("RUN: {script}")]);
}

#[test]
fn the_palette_finds_a_verb_by_a_few_letters_and_shows_its_key() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.press("\0psplrt");
    let screen = tty.wait_for("› splrt");
    assert!(screen.lines().any(|line| line.contains("split right") && line.contains("Ctrl+Space %")), "{screen}");
    tty.press("\r");
    tty.wait_for("2 shell-2");
    tty.press("\0plist\r");
    tty.wait_for("╭ list");
}

#[test]
fn spawn_seat_is_a_form_with_defaults() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.press("\0pspawn-seat\r");
    tty.wait_for("worktree");
    tty.press("\x1b[C\t\t\tadv\t \tfirst\nsecond\r");
    tty.wait_for("2 beta");
    crew.ok(&["wait", "beta"]);
    let seat = crew.seat("beta");
    assert_eq!(seat["role"], "advisor");
    assert!(crew.git(&["worktree", "list"]).contains(seat["cwd"].as_str().unwrap()));
    assert!(crew.file("../messages/beta").ends_with("first\nsecond\n"));
}

#[test]
fn a_form_comes_back_as_it_was_filled_in_when_its_verb_fails() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.press("\0,my pane\r");
    tty.wait_until(|screen| screen.contains("\"my pane\"") && screen.contains("name  my pane"));
    tty.press("\x17\x7f-own\r");
    tty.wait_for("1 my-own");
}

#[test]
fn send_message_goes_to_each_marked_seat() {
    let crew = Crew::new();
    ["a", "b", "c"].into_iter().for_each(|name| agent(&crew, name, "true"));
    let tty = crew.screen(120, 40);
    tty.press("\0psend-message\r\t\x1b[B\t\r");
    tty.wait_for("send-message · a, c");
    tty.press("one\x1b[13;2utwo\r");
    tty.wait_for("queued for a, c");
    crew.ok(&["wait", "a", "b", "c"]);
    let got = |name| crew.file(format!("../messages/{name}")).ends_with("one\ntwo\n");
    assert_eq!(["a", "b", "c"].map(got), [true, false, true]);
}

#[test]
fn a_wave_is_started_followed_and_merged_on_the_screen() {
    let crew = Crew::new();
    crew.write(".seatmux/project.toml", "builder = 'alpha'\nchecks = ['true']");
    crew.write(
        "plan.md",
        "## tax: Tax\n- [ ] done\n\nBUILD: seq 3 > tax; seatmux done --commit\nVERIFY: seatmux verdict cosigned ok",
    );
    crew.commit("Plan");
    let tty = crew.screen(120, 40);
    tty.press("\0pwave start plan.md\r");
    tty.wait_for("Trust it");
    tty.press("y\r");
    tty.wait_until(|screen| screen.contains("╭ wave start") && !screen.contains("Trust it"));
    tty.press("y\r");
    tty.wait_for("WAVE 1");
    crew.wait_for_stage("tax", "cosigned");
    tty.press("\0pmerge\r");
    tty.wait_for("cosigned · checks ✓ · +3 −0");
    tty.press("\r");
    tty.wait_for("1/1");
    assert_eq!(crew.file("tax"), "1\n2\n3\n");
}

#[test]
fn a_question_is_answered_by_one_key_or_in_ones_own_words() {
    let crew = Crew::new();
    let ask = "echo told $(seatmux ask 'How many?' --option few --option many)";
    agent(&crew, "a", &format!("{ask}; {}", ask.replace("How many", "And now")));
    let tty = crew.screen(120, 40);
    tty.wait_for("▲ 1 needs you");
    tty.press("\0n");
    tty.wait_for("2  many");
    tty.press("2");
    tty.wait_for("told many");
    tty.click("a: And now?");
    tty.press("\t12\r");
    tty.wait_for("told 12");
}

#[test]
fn the_sidebar_shows_the_tree_and_folds_filters_and_jumps() {
    let crew = Crew::new();
    agent(&crew, "lead", "for kid in cart tax; do seatmux spawn --name $kid --agent beta --prompt 'RUN: dialog'; done");
    let tty = crew.screen(120, 40);
    tty.wait_until(|screen| screen.contains("├ ▲ cart") && screen.contains("└ ▲ tax"));
    tty.press("\0e\x1b[D");
    assert!(!tty.wait_for("lead +2").contains("├ ▲ cart"));
    tty.press("\x1b[Ctax");
    assert!(!tty.wait_for("filter: tax").contains("├ ▲ cart"));
    tty.press("\rby key\r");
    crew.wait_for_text("tax", "dialog answered: by key");
    let (col, row) = tty.spot("├ ▲ cart");
    tty.clicks(1, (col + 4, row));
    tty.press("by click\r");
    crew.wait_for_text("cart", "dialog answered: by click");
}

#[test]
fn a_finished_turn_stays_marked_until_it_is_seen() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    agent(&crew, "a", "true");
    tty.wait_for("✓ a");
    tty.press("\0n");
    tty.wait_for("○ a");
}

#[test]
fn the_sidebar_is_dragged_wider_and_hidden() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.drag((25, 10), (39, 10));
    crew.wait_for_size("shell", (78, 36));
    tty.press("\0b");
    crew.wait_for_size("shell", (118, 36));
    tty.wait_until_gone("SEATS");
}

#[test]
fn an_empty_list_says_what_to_do_and_a_filtered_one_that_nothing_matches() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.press("\0M");
    tty.wait_for("No tasks yet. Find `plan` or `wave start` in the palette.");
    tty.press("\x03\0mzzz");
    tty.wait_for("nothing matches");
}

#[test]
fn no_help_is_cut_short_on_a_small_screen() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.press("\0psend-m");
    tty.wait_for("Queue a message, which goes in when the seat is at its prompt");
    tty.press("\x15keys shell\r");
    tty.wait_until(|screen| screen.contains("tmux's names, such as Enter") && screen.contains("│ typed"));
}

#[test]
fn the_esc_that_closes_an_error_reaches_no_pane() {
    let crew = Crew::new();
    crew.script("keys", SHOW_INPUT);
    let tty = crew.screen(80, 24);
    tty.wait_for("listening");
    tty.press("\0]");
    tty.wait_for("nothing was copied yet");
    tty.press("\x1b[27u\x1b[27uz");
    assert!(!tty.wait_for("listening ^[z").contains("nothing was copied"));
}

#[test]
fn a_hidden_sidebar_shows_only_while_it_is_walked() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.press("\0e");
    tty.wait_for("SEATS");
    tty.press("\r");
    tty.wait_until_gone("SEATS");
}

#[test]
fn a_verb_that_takes_its_time_shows_that_it_runs() {
    let crew = Crew::new();
    crew.script("job", "read line");
    let (screen, mut shell) = (crew.screen(80, 24), crew.tty(&["wait", "job", "--exit"], 80, 24));
    screen.press("\0pwait job --exit\r");
    [&screen, &shell].iter().for_each(|tty| drop(tty.wait_for("wait…")));
    crew.ok(&["keys", "job", "Enter"]);
    assert_eq!(shell.wait_for_exit(), 0);
    [&screen, &shell].iter().for_each(|tty| drop(tty.wait_until_gone("wait…")));
}

#[test]
fn the_top_bar_counts_the_seats_that_the_sidebar_shows_at_work() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.press("cat\r");
    agent(&crew, "asks", "seatmux ask 'How many?'");
    agent(&crew, "toils", "read line");
    let parts = ["▸ shell", "▲ asks", "● toils", "● 1 working   ▲ 1 needs you"];
    tty.wait_until(|screen| parts.iter().all(|part| screen.contains(part)));
}
