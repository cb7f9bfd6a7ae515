//! Attaching and leaving, several clients at once, and what passes between a pane and the outer terminal.

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{Action, tcflow};

use crate::support::Crew;
use crate::support::person::{SHOW_INPUT, WHEEL_UP};
use crate::support::tty::Tty;

fn signal(pid: u64, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

#[track_caller]
fn assert_left_the_screen(tty: &Tty) {
    tty.wait_for_bytes("\x1b[?1049l");
    let screen = tty.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
}

#[test]
fn the_first_frame_has_a_shell_and_says_how_to_open_the_palette() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.wait_for("Ctrl+Space then  p palette");
    tty.press("echo $((6 * 7)) $SEATMUX_SEAT\r");
    tty.wait_for("42 shell");
    assert_eq!(crew.size("shell"), (78, 20));
}

#[test]
fn a_seat_runs_on_while_nobody_is_attached_and_the_focus_is_kept() {
    let crew = Crew::new();
    let mut tty = crew.screen(120, 40);
    tty.press("\0ckept=$((6 * 7))\r\0d");
    assert_eq!(tty.wait_for_exit(), 0);
    tty.wait_for("[detached]");
    let tty = crew.screen(120, 40);
    tty.press("echo still $kept\r");
    tty.wait_for("still 42");
}

#[test]
fn the_terminal_is_given_back_on_every_way_out() {
    let crew = Crew::new();
    let ways: [&dyn Fn(&Tty); 4] = [
        &|tty| tty.press("\0d"),
        &|tty| signal(tty.child.process_id().unwrap().into(), Signal::TERM),
        &|tty| tty.press("exit 0\r"),
        &|_| drop(crew.ok(&["server", "stop", "--all"])),
    ];
    for way in ways {
        let mut tty = crew.screen(80, 24);
        let raw = tty.master.get_termios().unwrap();
        way(&tty);
        assert_eq!(tty.wait_for_exit(), 0);
        assert_left_the_screen(&tty);
        assert_ne!(tty.master.get_termios().unwrap().local_flags, raw.local_flags);
    }
}

#[test]
fn a_client_attaches_again_at_the_same_seat_when_the_server_is_replaced() {
    let crew = Crew::new();
    let tty = crew.screen(80, 24);
    tty.press("\0cecho $SEATMUX_SEAT ready\r");
    tty.wait_for("shell-2 ready");
    signal(crew.json(&["server", "status"])["pid"].as_u64().unwrap(), Signal::KILL);
    crew.ok(&["list"]);
    tty.press("echo back in $SEATMUX_SEAT\r");
    tty.wait_for("back in shell-2");
}

#[test]
fn seatmux_in_a_seat_explains_itself_and_does_not_nest() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.press("seatmux; echo status $?\r");
    assert!(tty.wait_for("status 1").contains("you are in seatmux already, in the seat shell"));
}

#[test]
fn a_watcher_resizes_nothing_and_types_nothing() {
    let crew = Crew::new();
    crew.script("ear", SHOW_INPUT);
    let phone = crew.tty(&["attach", "--watch"], 44, 20);
    phone.wait_for("listening");
    phone.press("x\0z\0c");
    phone.wait_for("this client only watches");
    crew.ok(&["keys", "ear", "y"]);
    phone.wait_for("listening y");
    assert_eq!((crew.size("ear"), crew.json(&["list"]).as_array().unwrap().len()), ((120, 40), 1));
}

#[test]
fn the_first_client_sizes_a_workspace_until_another_takes_over_or_it_leaves() {
    let crew = Crew::new();
    let (first, second) = (crew.screen(80, 24), crew.screen(90, 30));
    second.wait_for("sized by another client");
    assert_eq!(crew.size("shell"), (78, 20));
    second.press("\0T");
    crew.wait_for_size("shell", (88, 26));
    first.wait_for("sized by another client");
    drop(second);
    crew.wait_for_size("shell", (78, 20));
    first.resize(70, 20);
    crew.wait_for_size("shell", (68, 16));
}

#[test]
fn every_key_but_the_prefix_reaches_the_pane_in_its_own_encoding() {
    let crew = Crew::new();
    crew.script("ear", &format!("printf '\\033[>1u'; {SHOW_INPUT}"));
    let tty = crew.screen(120, 40);
    tty.wait_for("listening");
    tty.press("\x1b[27;2;13~\x02\x0f\x07\0\0\x1b");
    tty.wait_for("listening ^[[13;2u^[[98;5u^[[111;5u^[[103;5u^[[32;5u^[[27u");
}

#[test]
fn a_program_gets_the_mouse_in_its_own_coordinates_and_hears_of_the_focus() {
    let crew = Crew::new();
    crew.script("other", "exec cat");
    crew.script("ear", &format!("printf '\\033[?1000h\\033[?1006h\\033[?1004h'; {SHOW_INPUT}"));
    let tty = crew.screen(200, 50);
    let (col, row) = tty.spot("listening");
    tty.clicks(1, (col + 4, row + 2));
    tty.wait_for("^[[<0;5;3M");
    tty.mouse_down(WHEEL_UP, (col, row));
    tty.press("\0;");
    assert!(tty.wait_for("^[[<0;5;3m^[[<64;1;1M^[[O").contains("^[[I"));
}

#[test]
fn the_mouses_every_move_is_asked_for_only_while_a_program_wants_it() {
    let crew = Crew::new();
    crew.script("ear", &format!("printf '\\033[?1003h\\033[?1006h'; {SHOW_INPUT}"));
    let tty = crew.screen(80, 24);
    tty.wait_for_bytes("\x1b[?1003h");
    tty.wait_for("listening");
    tty.press("\x1b[<35;6;5M");
    tty.wait_for("^[[<35;5;3M");
    tty.press("\0c");
    tty.wait_for_bytes("\x1b[?1003l");
}

#[test]
fn keys_go_where_they_were_going_while_seats_are_spawned() {
    let crew = Crew::new();
    crew.script("ear", SHOW_INPUT);
    let tty = crew.screen(200, 50);
    tty.wait_for("listening");
    for name in ["a", "b", "c", "d", "e"] {
        crew.script(name, "exec cat");
        tty.wait_for(&format!(" {name} ─"));
        tty.press(name);
    }
    crew.wait_for_text("ear", "listening abcde");
}

#[test]
fn bell_clipboard_and_cursor_shape_are_passed_on_and_nothing_else_is() {
    let crew = Crew::new();
    let tty = crew.screen(120, 40);
    tty.press("printf '\\033]52;c;?\\7\\033Pq#raw\\033\\\\\\033]2;busy\\7\\033[5 q\\033]52;c;aGk=\\7\\7'\r");
    tty.wait_for("shell · busy");
    tty.wait_for_clipboard("hi");
    tty.wait_for_bytes("\x1b[5 q");
    let sent = tty.wait_for_bytes("\x07");
    assert!(sent.contains("\x1b]2;shell · shop") && !sent.contains("\x1b]52;c;?") && !sent.contains("\x1bP"));
}

#[test]
fn a_client_that_reads_nothing_holds_up_nobody() {
    let crew = Crew::new();
    let frozen = crew.screen(200, 50);
    let name = frozen.master.tty_name().unwrap();
    let slave = open(name, OFlags::RDWR | OFlags::NOCTTY, Mode::empty()).unwrap();
    tcflow(&slave, Action::OOff).unwrap();
    let live = crew.screen(200, 50);
    live.press("seq 200000; echo end $((6 * 7))\r");
    live.wait_for("end 42");
    assert!(!frozen.text().contains("end 42"));
    tcflow(&slave, Action::OOn).unwrap();
    frozen.wait_for("end 42");
}
