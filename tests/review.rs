//! A wave on the screen: its graph, a lane's change, and undoing a merge.

use crate::support::eventually;
use crate::support::plans::{COSIGN, task, wave};

#[test]
fn the_change_shows_beside_its_ticks_in_colour_and_a_comment_on_a_line_reaches_the_builder() {
    let verify = "VERIFY: seatmux verdict cosigned 'it holds' --met '1: I ran it'";
    let crew = wave("", &task("a", "printf 'fn main() {\\n    let answer = 42;\\n}\\n' > main.rs", verify));
    crew.ok(&["wave", "wait"]);
    let tty = crew.tty(&["attach"], 160, 40);
    tty.wait_for("cosigned");
    tty.press("\0D");
    tty.wait_for("checks ✓");
    tty.press("\r");
    let screen = tty.wait_for("2 +     let answer = 42;");
    assert!(
        screen.contains("✓ it is made") && screen.contains("I ran it") && screen.contains("beta: it holds"),
        "{screen}"
    );
    let (row, line) = screen.lines().enumerate().find(|(_, line)| line.contains("let answer")).unwrap();
    let color_of = |word| {
        tty.screen().cell(row as u16, line[..line.find(word).unwrap()].chars().count() as u16).unwrap().fgcolor()
    };
    eventually(|| {
        (color_of("let") != color_of("answer") && color_of("42") != color_of("answer"))
            .then_some(())
            .ok_or("no colours")
    });
    tty.press("jjcwhy this?\r");
    let comment = "A comment on main.rs:2\n> let answer = 42;\n\nwhy this?";
    eventually(|| crew.file("../messages/a").contains(comment).then_some(()).ok_or_else(|| tty.text()));
}

#[test]
fn the_graph_shows_each_tasks_stage_and_a_merge_is_reverted_from_the_palette() {
    let crew = wave("", &[task("first", "touch a", COSIGN), task("second", "touch b", "- after: first")].concat());
    crew.ok(&["wave", "wait"]);
    let tty = crew.tty(&["attach"], 120, 30);
    tty.wait_for("cosigned");
    tty.press("\0G");
    tty.wait_until(|screen| {
        screen.lines().any(|line| line.contains("◆ first cosigned ──") && line.contains("── · second planned"))
    });
    crew.ok(&["merge", "first"]);
    tty.wait_for("✓ first merged ──");
    tty.press("q\0prevert\r");
    tty.wait_for("╭ revert");
    tty.press("\r");
    tty.wait_for("Undo first in main?");
    tty.press("\x15yes\r");
    crew.wait_for_stage("first", "cancelled");
    assert!(!crew.repo.join("a").exists());
}
