//! Adding, moving, sizing and closing panes, and the camera over them.

use crate::support::Crew;
use crate::support::person::{LEFT, RIGHT};
use crate::support::tty::Tty;

/// On a screen whose canvas is 166x48.
fn panes(names: &[&str]) -> (Crew, Tty) {
    let crew = Crew::new();
    names.iter().for_each(|name| crew.script(name, &format!("echo in-{name}; exec cat")));
    let tty = crew.screen(200, 50);
    (crew, tty)
}

#[test]
fn a_split_opens_in_the_panes_folder_and_gets_what_is_typed_at_once() {
    let crew = Crew::new();
    crew.write("deep/file", "");
    let tty = crew.screen(200, 50);
    tty.press("cd deep; echo moved $((6 * 7))\r");
    tty.wait_for("moved 42");
    tty.press("\0\"echo $SEATMUX_SEAT in ${PWD##*/}\r\0%");
    tty.wait_for("shell-2 in deep");
    crew.wait_for_size("shell-3", (81, 22));
    assert_eq!([crew.size("shell"), crew.size("shell-2")], [(164, 22), (81, 22)]);
}

#[test]
fn focus_goes_by_direction_by_number_and_back() {
    let (crew, tty) = panes(&["a", "b", "c", "d"]);
    tty.press("\0\x1b[Bdown\r\0\x1b[Cright\r\x003third\r\0;back\r");
    crew.wait_for_text("d", "back");
    crew.wait_for_text("d", "right");
    crew.wait_for_text("b", "down");
    crew.wait_for_text("c", "third");
}

#[test]
fn a_dragged_border_resizes_on_release_and_undo_takes_it_back() {
    let (crew, tty) = panes(&["a", "b"]);
    let (border, _) = tty.spot("╭ 2 b");
    tty.mouse_down(LEFT, (border, 10));
    tty.mouse_to((border + 20, 10));
    tty.wait_until(|_| tty.spot("╭ 2 b").0 == border + 20);
    assert_eq!(crew.size("a"), (81, 46));
    tty.mouse_up((border + 20, 10));
    crew.wait_for_size("a", (101, 46));
    assert_eq!(crew.size("b"), (61, 46));
    tty.press("\0u");
    crew.wait_for_size("a", (81, 46));
}

#[test]
fn a_resize_key_repeats_without_the_prefix() {
    let (crew, tty) = panes(&["a", "b"]);
    tty.press("\0\x1b[1;5C\x1b[1;5Ctyped\r");
    crew.wait_for_text("a", "typed");
    assert_eq!(crew.size("a"), (89, 46));
}

#[test]
fn a_pane_dragged_by_its_title_stays_where_it_is_put_until_tidied() {
    let (crew, tty) = panes(&["a", "b", "c"]);
    let (col, row) = tty.spot("3 c");
    tty.drag((col, row), (col - 30, row - 9));
    crew.wait_for_size("b", (81, 46));
    tty.wait_until(|_| tty.spot("3 c") == (col - 30, row - 9));
    assert_eq!(crew.size("c"), (81, 22));
    tty.press("\0=");
    crew.wait_for_size("b", (81, 22));
}

#[test]
fn zoom_gives_a_pane_the_whole_canvas_and_gives_it_back() {
    let (crew, tty) = panes(&["a", "b"]);
    tty.wait_for("in-b");
    tty.press("\0z");
    crew.wait_for_size("a", (164, 46));
    tty.wait_until_gone("in-b");
    tty.clicks(2, tty.spot("1 a"));
    crew.wait_for_size("a", (81, 46));
}

#[test]
fn a_pane_can_be_split_and_closed_by_mouse_alone() {
    let (crew, tty) = panes(&["a"]);
    tty.mouse_down(RIGHT, tty.spot("in-a"));
    tty.click("split right");
    tty.wait_for("2 shell");
    crew.wait_for_size("a", (81, 46));
    tty.wait_until(|screen| screen.lines().nth(1).is_some_and(|titles| titles.find('⋯') > titles.find("2 shell")));
    tty.click("⋯");
    tty.click("close");
    crew.wait_for_size("a", (164, 46));
}

#[test]
fn closing_a_pane_with_a_job_asks_first() {
    let (crew, tty) = panes(&["a"]);
    tty.press("\0csh -c 'echo job $((6 * 7)); exec cat'\r");
    tty.wait_for("job 42");
    tty.wait_for("2 shell · cat");
    tty.press("\0x");
    tty.wait_for("shell has a job running");
    tty.press("nalive\r");
    crew.wait_for_text("shell", "alive");
    tty.press("\0xy");
    tty.wait_until_gone("job 42");
    assert!(crew.seat("shell").is_null());
}

#[test]
fn a_seat_that_fails_keeps_its_last_screen_and_exit_status() {
    let crew = Crew::new();
    crew.script("build", "echo out of cheese; exit 7");
    let tty = crew.tty(&[], 80, 24);
    tty.wait_until(|screen| screen.contains("exit status 7") && screen.contains("out of cheese"));
    tty.click("closes this pane");
    tty.wait_for("[the last seat has closed]");
}

#[test]
fn a_mark_on_the_edge_leads_to_an_unseen_pane_that_needs_someone() {
    let crew = Crew::new();
    (0..8).for_each(|number| crew.script(&format!("p{number}"), "exec cat"));
    crew.ok(&["spawn", "--name", "far", "--agent", "alpha", "--prompt", "RUN: echo may-I; dialog"]);
    let tty = crew.screen(80, 24);
    assert!(!tty.wait_for("▲ far ↓").contains("may-I"));
    tty.click("▲ far ↓");
    tty.wait_for("may-I");
    tty.press(&"\0\x1b[1;2A".repeat(5));
    tty.wait_for("1 p0");
    tty.press("yes\r");
    tty.wait_for("dialog answered: yes");
}

#[test]
fn the_overview_shows_cards_by_parent_and_leads_to_a_seat() {
    let (crew, tty) = panes(&["a"]);
    let script = "RUN: seatmux spawn --name kid --agent beta --prompt 'RUN: echo at-play'";
    crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", script]);
    tty.press("\0z\0v");
    tty.wait_for("lead · 2 seats");
    tty.click("at-play");
    crew.wait_for_size("kid", (164, 46));
}

#[test]
fn the_overview_has_room_for_a_hundred_seats() {
    let crew = Crew::new();
    (0..100).for_each(|number| crew.script(&format!("p{number}"), "echo at work"));
    let tty = crew.screen(200, 50);
    tty.press("\0v");
    tty.wait_until(|screen| screen.matches("at work").count() == 100);
}

#[test]
fn workspaces_are_opened_switched_and_left_when_empty() {
    let (crew, tty) = panes(&["a"]);
    tty.press("\0Cdocs\recho in-$((6 * 7))\r");
    assert!(!tty.wait_for("in-42").contains("in-a"));
    assert_eq!(crew.seat("shell")["workspace"], "docs");
    tty.press("\0wshop\r");
    tty.wait_for("in-a");
    tty.click("docs");
    tty.press("exit 0\r");
    tty.wait_until(|screen| screen.contains("in-a") && !screen.contains("docs"));
    tty.press("\0C\r");
    tty.wait_for("shop-2");
}

#[test]
fn a_saved_layout_starts_its_seats_again_in_their_places() {
    let (crew, tty) = panes(&["a", "b", "c"]);
    crew.ok(&["layout", "load", "stream"]);
    assert_eq!([crew.size("a"), crew.size("c")], [(115, 46), (47, 22)]);
    crew.ok(&["resize", "c", "50x12"]);
    crew.ok(&["layout", "save", "mine"]);
    assert!(crew.refused(&["layout", "save", "mine"]).contains("Replace"));
    crew.ok(&["stop", "a"]);
    tty.press("\0=\0 mine\r");
    crew.wait_for_size("c", (50, 12));
    crew.wait_for_size("a", (115, 46));
    crew.wait_for_text("a", "in-a");
    for layout in crew.json(&["layout", "list"]).as_array().unwrap() {
        crew.ok(&["layout", "load", layout["name"].as_str().unwrap()]);
    }
}

#[test]
fn every_layer_survives_a_screen_of_any_size() {
    let crew = Crew::new();
    crew.script("a", "echo https://example.com; exec cat");
    crew.ok(&["spawn", "--agent", "alpha", "--prompt", "RUN: seatmux ask Why? --option because"]);
    crew.wait_for_need("question");
    let tty = crew.screen(80, 24);
    tty.wait_for("example.com");
    let layers = ["", "p", "s", "i", "v", "e", "[?a", "f", ".", "x", "?", "9"];
    for (count, keys) in layers.into_iter().enumerate() {
        tty.press(&format!("\0{keys}"));
        for size in [(1, 1), (3, 2), (5, 4), (12, 7), (200, 3), (4, 50), (80, 24)] {
            let cleared = |tty: &Tty| String::from_utf8_lossy(&tty.bytes()).matches("\x1b[2J").count();
            let before = cleared(&tty);
            tty.resize(size.0, size.1);
            tty.wait_until(|_| cleared(&tty) > before);
        }
        tty.press(&format!("\x1b[27u\x1b[27u\0pbanner {count}-done\r"));
        tty.wait_for(&format!("{count}-done"));
    }
    let attachments = String::from_utf8_lossy(&tty.bytes()).matches("\x1b]11;?").count();
    assert_eq!(attachments, 1, "the server dropped the screen");
}
