//! A pane's history on screen: scrolling, selecting, searching, and links.

use std::os::unix::fs::PermissionsExt;

use crate::support::person::{WHEEL_DOWN, WHEEL_UP};
use crate::support::tty::Tty;
use crate::support::{Crew, eventually};

fn showing(crew: &Crew, script: &str) -> Tty {
    let tty = crew.screen(80, 24);
    tty.press(&format!("clear; {script}; echo shown $((6 * 7))\r"));
    tty.wait_for("shown 42");
    tty
}

/// A program that writes its arguments to ~/called.
fn stand_in(crew: &Crew, name: &str, more: &str) {
    crew.write(format!("../bin/{name}"), &format!("#!/bin/sh\necho \"$@\" > ~/called\n{more}"));
    std::fs::set_permissions(crew.home.join("bin").join(name), PermissionsExt::from_mode(0o755)).unwrap();
}

fn wait_for_call(crew: &Crew) -> String {
    eventually(|| Some(crew.file("../called")).filter(|called| called.ends_with('\n')).ok_or("no call"))
}

#[test]
fn a_scrolled_pane_holds_still_while_output_goes_on() {
    let crew = Crew::new();
    let tty = showing(&crew, "seq -f line-%g 100");
    (0..5).for_each(|_| tty.mouse_down(WHEEL_UP, (10, 10)));
    tty.wait_for("↑ 15 back");
    let before = tty.spot("line-70");
    crew.ok(&["keys", "shell", "seq 9", "Enter"]);
    tty.wait_for("↑ 25 back");
    assert_eq!(tty.spot("line-70"), before);
    (0..9).for_each(|_| tty.mouse_down(WHEEL_DOWN, (10, 10)));
    tty.wait_until_gone(" back");
}

#[test]
fn a_selection_stays_in_its_pane_and_joins_wrapped_lines() {
    let crew = Crew::new();
    let long = format!("first {} last", "wrapped".repeat(8));
    crew.script("a", &format!("echo {long}; echo next; exec cat"));
    crew.script("b", "echo beside; exec cat");
    let tty = crew.screen(80, 24);
    let (col, row) = tty.spot("first");
    tty.drag((col + 6, row), (70, row + 2));
    tty.wait_for_clipboard(&format!("{}\nnext", &long[6..]));
    tty.clicks(2, (col + 1, row));
    tty.wait_for_clipboard("first");
    tty.clicks(3, (col + 1, row + 1));
    tty.wait_for_clipboard(&long);
}

#[test]
fn copy_mode_searches_selects_and_copies_by_vi_keys() {
    let crew = Crew::new();
    let tty = showing(&crew, "seq -f 'row %g ends' 500");
    tty.press("\0[?ow 1[0-9] \r");
    tty.wait_for("row 19 ends");
    tty.press("n0wvjey");
    tty.wait_for_clipboard("18 ends\nrow 19");
    tty.press("\0[gVy");
    tty.wait_for_clipboard("row 1 ends");
    tty.press("echo \0] pasted\r");
    tty.wait_for("│row 1 ends pasted");
}

#[test]
fn a_search_of_all_panes_leads_to_the_line() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    crew.ok(&["spawn", "--workspace", "far", "--name", "log", "--", "sh", "-c", "echo a needle-77; seq 500; exec cat"]);
    crew.wait_for_text("log", "500");
    tty.press("\0/needle-\\d+\r");
    tty.wait_for("far/log  a needle-77");
    tty.press("\r");
    assert!(tty.wait_for("copy mode").contains("│a needle-77"));
    tty.press("\0/(\r");
    tty.wait_for("is no regular expression");
}

#[test]
fn a_wrapped_link_is_copied_by_a_letter_and_opened_by_a_click() {
    let crew = Crew::new();
    ["open", "xdg-open"].into_iter().for_each(|opener| stand_in(&crew, opener, ""));
    let url = format!("https://example.com/{}", "part/".repeat(20));
    let tty = showing(&crew, &format!("echo see {url}"));
    tty.press("\0fA");
    tty.wait_for_clipboard(&url);
    tty.click("https://");
    tty.click("open");
    assert_eq!(wait_for_call(&crew).trim_end(), url);
}

#[test]
fn a_file_and_line_opens_in_the_editor_in_a_pane_that_closes_with_it() {
    let mut crew = Crew::new();
    stand_in(&crew, "edit", "echo editing; read key");
    crew.env.insert("EDITOR".into(), "edit".into());
    let tty = showing(&crew, "echo error at README.md:12");
    tty.press("\0fa");
    tty.wait_for("editing");
    assert_eq!(wait_for_call(&crew), format!("+12 {}/README.md\n", crew.repo.display()));
    tty.press("\r");
    tty.wait_for("shown 42");
    assert!(crew.seat("editor").is_null());
}

#[test]
fn history_opens_in_the_editor_from_a_file_that_goes_afterwards() {
    let mut crew = Crew::new();
    stand_in(&crew, "edit", "echo $(grep -c '^row' \"$2\") rows; read key");
    crew.env.insert("EDITOR".into(), "edit".into());
    let tty = showing(&crew, "seq -f row%g 300");
    tty.press("\0E");
    tty.wait_for("300 rows");
    let called = wait_for_call(&crew);
    let file = std::path::Path::new(called.trim_end().split_once(' ').unwrap().1);
    tty.press("\r");
    eventually(|| if file.exists() { Err(file.display()) } else { Ok(()) });
}
