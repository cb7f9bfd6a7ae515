//! What guests see and may do. They come in by their forced command; sshd.rs has the same through a real sshd.

use crate::messages::kill_server;
use crate::support::person::SHOW_INPUT;
use crate::support::ssh::AUTHORIZED_KEYS;
use crate::support::tty::Tty;
use crate::support::{Crew, eventually};

fn crew_with_ear() -> Crew {
    let crew = Crew::new();
    crew.script("ear", SHOW_INPUT);
    crew.wait_for_text("ear", "listening");
    crew
}

fn guest_ledger(crew: &Crew) -> Vec<String> {
    let entries = crew.json(&["ledger", "--kind", "guest"]);
    entries.as_array().unwrap().iter().map(|entry| entry["text"].as_str().unwrap().into()).collect()
}

/// Presses keys, waits for what they bring up, and closes it.
#[track_caller]
fn try_keys(tty: &Tty, keys: &str, outcome: &str) {
    tty.press(keys);
    tty.wait_for(outcome);
    tty.press("\x1b[27u");
    tty.wait_until_gone(outcome);
}

#[test]
fn a_watcher_can_look_around_and_nothing_else() {
    let crew = crew_with_ear();
    crew.script("links", "echo README.md:1 https://example.invalid/; exec cat");
    crew.invite("bo", &[]);
    let (size, bo) = (crew.size("ear"), crew.visit("bo", 100, 30));
    bo.press("typed\r\x1b[200~pasted\x1b[201~");
    for key in "csm%xEf/]TKF=uUMDGCwe.,$".chars() {
        try_keys(&bo, &format!("\0{key}"), "you are here to watch");
    }
    for line in ["spawn -- touch made", "keys ear x", "share remove bo", "server stop --all"] {
        try_keys(&bo, &format!("\0p{line}\r"), "you are here to watch");
    }
    bo.press("\x002\0z");
    let (column, row) = bo.spot("README.md:1");
    bo.press(&format!("\x1b[<16;{0};{1}M\x1b[<16;{0};{1}m", column + 1, row + 1));
    bo.drag((column + 2, row), (column + 7, row));
    bo.wait_for("you are here to watch");
    bo.press("\0[/");
    bo.wait_until(|screen| screen.contains("copy mode") && screen.contains("you are here to watch"));
    assert!(!String::from_utf8_lossy(&bo.bytes()).contains("\x1b]52;"));
    crew.ok(&["keys", "ear", "y"]);
    crew.wait_for_text("ear", "listening y");
    assert_eq!((crew.size("ear"), crew.json(&["list"]).as_array().unwrap().len()), (size, 2));
}

#[test]
fn a_watchers_mask_is_on_for_good_and_a_drivers_is_off() {
    let crew = Crew::new();
    let secret = uuid::Uuid::new_v4().simple().to_string();
    crew.script("env", &format!("echo API_TOKEN={secret} in $HOME/notes; exec cat"));
    crew.invite("ana", &["--drive"]);
    crew.invite("bo", &[]);
    crew.visit("ana", 130, 24).wait_for(&secret);
    let bo = crew.visit("bo", 130, 24);
    bo.wait_for("API_TOKEN=");
    try_keys(&bo, "\0S", "you are here to watch");
    bo.press("\0v");
    bo.wait_for("1 seat");
    let sent = String::from_utf8_lossy(&bo.bytes()).into_owned();
    assert!(!sent.contains(&secret[8..16]) && !sent.contains(crew.home.to_str().unwrap()), "{sent}");
}

#[test]
fn no_byte_sent_to_a_guest_tells_of_another_workspace() {
    let crew = crew_with_ear();
    let noisy =
        r"echo hush-text; read _; printf '\033]9;hush-notice\007\033]52;c;aHVzaA==\007'; seatmux ask hush-question";
    crew.ok(&["spawn", "--workspace", "hush-place", "--name", "hush-seat", "--", "sh", "-c", noisy]);
    crew.invite("hush-guest", &["--drive", "--workspace", "hush-place"]);
    crew.invite("ana", &["--drive"]);
    crew.invite("bo", &[]);
    let owner = crew.tty(&["attach", "--workspace", "hush-place"], 160, 30);
    let (_other, ana, bo) = (crew.visit("hush-guest", 80, 24), crew.visit("ana", 160, 30), crew.visit("bo", 160, 30));
    owner.wait_for("hush-text");
    owner.press("\r");
    let item = crew.wait_for_need("question")["id"].to_string();
    owner.wait_for("hush-question");

    for guest in [&ana, &bo] {
        guest.wait_for("owner ▸ elsewhere");
        try_keys(guest, "\0i", "Nothing needs you");
        try_keys(guest, "\0g", "go-to");
        try_keys(guest, "\0v", "1 seat");
        try_keys(guest, "\0pgo-to hus\r", "no seat named");
        guest.press("\0n");
        guest.wait_for("nothing needs you");
        guest.press("\0L\r");
        guest.wait_for("following owner");
    }
    ana.press("\0/h.sh\r");
    ana.wait_for("no pane has");
    try_keys(&ana, "\0psend ear,hus x\r", "no seat named");
    try_keys(&ana, &format!("\0panswer {item} x\r"), "no item named");
    for line in ["ledger --last 9", "usage --by task", "spawn --workspace x"] {
        try_keys(&ana, &format!("\0p{line}\r"), "for the owner alone");
    }
    for key in ["w", ")", "U", "T", "B", "R"] {
        try_keys(&ana, &format!("\0{key}"), "for the owner alone");
    }
    for guest in [&ana, &bo] {
        let sent = String::from_utf8_lossy(&guest.bytes()).into_owned();
        assert!(!sent.contains("hush") && !sent.contains("\x1b]52;"), "{sent}");
    }
}

#[test]
fn a_pane_has_one_keyboard_which_a_guest_asks_for_and_the_owner_takes() {
    let crew = crew_with_ear();
    crew.invite("ana", &["--drive"]);
    let (owner, ana) = (crew.screen(100, 24), crew.visit("ana", 100, 24));
    owner.press("1");
    ana.wait_for("keyboard: owner");
    ana.press("x\0K");
    owner.wait_for("ana asks for the keyboard");
    owner.press("\0K");
    ana.wait_for("keyboard: ana");
    ana.press("2");
    owner.wait_for("listening 12");
    owner.press("3");
    ana.wait_for("owner has the keyboard");
    ana.press("x\0K");
    owner.wait_for("ana asks");
    owner.press("\0c");
    ana.wait_for("keyboard: ana");
    ana.press("4\0psend ear 5\r");
    crew.wait_for_text("ear", "listening 1234");
    eventually(|| Some(()).filter(|()| guest_ledger(&crew).len() == 8).ok_or("no entry for `send`"));
    assert_eq!(
        guest_ledger(&crew)[1..],
        [
            "ana came to drive",
            "ana asked owner for the keyboard",
            "ana got the keyboard from owner",
            "owner took the keyboard from ana",
            "ana asked owner for the keyboard",
            "ana got the keyboard from owner",
            r#"ana ran send seat=["shop/ear"] text="5""#,
        ]
    );
}

#[test]
fn a_guest_has_their_own_camera_and_theme_and_can_follow_another() {
    let crew = crew_with_ear();
    crew.script("two", "exec cat");
    crew.invite("ana", &["--drive"]);
    let ana = crew.visit("ana", 90, 20);
    let (unsized_by_ana, owner) = (crew.size("ear"), crew.screen(140, 30));
    assert_eq!(unsized_by_ana, (120, 40));
    owner.wait_for("ana ▸ ear");
    let ink = |tty: &Tty| tty.screen().cell(0, 1).unwrap().fgcolor();
    let before = ink(&owner);
    ana.press("\0ptheme ember\r\x002");
    owner.wait_for("ana ▸ two");
    eventually(|| Some(()).filter(|()| ink(&ana) != before).ok_or_else(|| ana.text()));
    assert_eq!(ink(&owner), before);
    ana.press("\0L");
    owner.wait_for("ana ▸ ear");
    owner.press("\x002\0z");
    ana.wait_until(|screen| screen.contains("zoomed") && screen.contains("following owner ▸ two"));
    ana.press("\0z");
    ana.wait_until_gone("following");
    drop(ana);
    owner.wait_until_gone("ana");
}

#[test]
fn removal_and_expiry_drop_a_guest_also_after_a_restart() {
    let crew = crew_with_ear();
    crew.invite("ana", &["--drive"]);
    let (mut ana, stale) = (crew.visit("ana", 80, 24), crew.forced_command("ana"));
    crew.invite("bo", &["--drive", "--for", "6s"]);
    let mut bo = crew.visit("bo", 80, 24);
    kill_server(&crew);
    bo.wait_for("[your time is up]");
    bo.wait_for_exit();
    ana.press("back");
    crew.wait_for_text("ear", "back");
    crew.ok(&["server", "upgrade"]);
    crew.ok(&["keys", "ear", "again"]);
    ana.wait_for("backagain");
    crew.ok(&["share", "remove", "ana"]);
    ana.wait_for("[the owner has ended your visit]");
    ana.wait_for_exit();
    assert_eq!(crew.file(AUTHORIZED_KEYS), "");
    crew.ok(&[
        "share",
        "add",
        "ana",
        "--key",
        "../ana.pub",
        "--drive",
        "--yes",
        "--port",
        &crate::support::ssh::greeter(""),
    ]);
    crew.tty_running("/bin/sh", &["-c", &stale], 80, 24).wait_for("this invitation has ended");
}

#[test]
fn a_frozen_guest_holds_up_nobody_and_catches_up_or_is_dropped() {
    let crew = Crew::new();
    crew.script(
        "flood",
        "read _; while [ ! -e enough ]; do head -c 30000 /dev/urandom | od -x; done; echo ended; exec cat",
    );
    crew.script("ear", SHOW_INPUT);
    ["ana", "bo"].into_iter().for_each(|name| drop(crew.invite(name, &["--drive"])));
    let (owner, ana, bo) = (crew.screen(200, 60), crew.visit("ana", 200, 60), crew.visit("bo", 200, 60));
    let frozen = (ana.freeze(), bo.freeze());
    owner.press("\r\x002");
    // Several times what a PTY holds.
    eventually(|| Some(()).filter(|()| owner.bytes().len() > 200_000).ok_or("too little output"));
    owner.press("typed");
    owner.wait_for("listening typed");
    crew.ok(&["share", "remove", "bo"]);
    owner.wait_until_gone("bo ▸");
    crew.write("enough", "");
    owner.wait_for("ended");
    drop(frozen);
    ana.wait_until(|screen| screen.contains("ended") && screen.contains("listening typed"));
    assert!(ana.bytes().len() < owner.bytes().len() * 3 / 4, "it was sent the frames that it had missed");
    bo.wait_for("[the owner has ended your visit]");
}

#[test]
fn a_guest_comes_in_by_a_pasted_key_learns_the_way_out_and_is_removed_from_a_list() {
    let crew = Crew::new();
    let (owner, key) = (crew.screen(80, 24), crew.file(crew.key("bo")));
    crew.ok(&["share", "add", "bo", "--key", &key, "--port", &crate::support::ssh::greeter("SSH-2.0\r\n"), "--yes"]);
    let mut bo = crew.visit("bo", 80, 24);
    bo.press("\x03");
    bo.wait_for("this screen only watches; Ctrl+Space d leaves");
    owner.press("\0pshare remove\r");
    owner.wait_for("may watch shop");
    owner.press("\r");
    bo.wait_for_exit();
    assert_eq!(crew.json(&["share", "list"]), serde_json::json!([]));
}
