//! Pairing through a real sshd and ssh on loopback, with a config, a host key and authorized_keys of their own.

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::crew::Ran;
use crate::support::person::SHOW_INPUT;
use crate::support::ssh::{AUTHORIZED_KEYS, listen};
use crate::support::{Crew, eventually, finish};

fn without_terminal(crew: &Crew, name: &str, port: &str, more: &[&str]) -> Ran {
    finish(crew.program("ssh", &[]).args(crew.ssh_args(name, port)).args(more).spawn().unwrap())
}

#[test]
#[ignore = "needs sshd"]
fn an_owner_and_two_guests_share_a_workspace_at_three_sizes_until_revoked() {
    let crew = Crew::new();
    let port = crew.sshd();
    crew.script("ear", SHOW_INPUT);
    let owner = crew.screen(120, 36);
    let size = crew.size("ear");
    assert!(!crew.invite("ana", &["--drive", "--port", &port]).contains("No sshd"));
    crew.invite("bo", &["--port", &port]);
    let (mut ana, mut bo) = (crew.ssh("ana", &port, &[], (160, 48)), crew.ssh("bo", &port, &[], (80, 24)));
    owner.wait_until(|screen| screen.contains("ana ▸ ear") && screen.contains("bo ▸ ear"));
    assert_eq!((ana.spot("owner ▸ ear").1, bo.spot("owner ▸ ear").1), (47, 23));
    ana.press("hello");
    [&owner, &ana, &bo].into_iter().for_each(|tty| drop(tty.wait_for("listening hello")));
    owner.wait_for("keyboard: ana");
    bo.resize(70, 20);
    bo.wait_until(|screen| screen.lines().nth(19).is_some_and(|line| line.contains("owner ▸ ear")));
    assert_eq!(crew.size("ear"), size);

    for (name, tty) in [("ana", &mut ana), ("bo", &mut bo)] {
        crew.ok(&["share", "remove", name]);
        tty.wait_for("the owner has ended your visit");
        tty.wait_for_exit();
        assert!(without_terminal(&crew, name, &port, &[]).err.contains("Permission denied"));
    }
}

#[test]
#[ignore = "needs sshd"]
fn a_watcher_cannot_type_run_a_command_forward_a_port_or_see_another_workspace() {
    let crew = Crew::new();
    let port = crew.sshd();
    crew.script("ear", SHOW_INPUT);
    crew.ok(&["spawn", "--workspace", "hush", "--name", "hush-seat", "--", "sh", "-c", "echo hush; exec cat"]);
    let reached = Arc::new(AtomicBool::new(false));
    let noted = reached.clone();
    let service = format!("127.0.0.1:{}", listen(move |_| noted.store(true, Ordering::SeqCst)));
    crew.write(AUTHORIZED_KEYS, &crew.file(crew.key("me")));
    crew.invite("bo", &["--port", &port]);

    let touch = format!("touch {}/made", crew.home.display());
    let variables = "SetEnv=SEATMUX_SOCKET=/nowhere SEATMUX_SEAT_ID=1 XDG_DATA_HOME=/nowhere EDITOR=touch";
    for command in [&touch, "seatmux attach --workspace hush"] {
        let bo = crew.ssh("bo", &port, &["-t", "-o", variables, command], (120, 30));
        bo.wait_for("listening");
        bo.press("typed\r\0c");
        bo.wait_for("you are here to watch");
        bo.press("\0g");
        bo.wait_for("go-to");
        assert!(!String::from_utf8_lossy(&bo.bytes()).contains("hush"));
    }
    assert!(without_terminal(&crew, "bo", &port, &[&touch]).err.contains("runs no command"));
    assert_eq!(without_terminal(&crew, "bo", &port, &["-s", "sftp"]).status, 1);
    let reverse = format!("127.0.0.1:0:{service}");
    for forwarding in [&["-W", &service][..], &["-N", "-o", "ExitOnForwardFailure=yes", "-R", &reverse]] {
        let ran = without_terminal(&crew, "bo", &port, forwarding);
        assert!(ran.status == 255 && ran.err.contains("forwarding failed"), "{forwarding:?}: {ran:?}");
    }
    let (near, data) = (crew.home.join("near"), crew.json(&["server", "status"])["data"].take());
    let to_the_server = format!("{}:{}/socket", near.display(), data.as_str().unwrap());
    let tunnel = crew.ssh("bo", &port, &["-N", "-L", &to_the_server], (200, 24));
    let _caller = eventually(|| UnixStream::connect(&near));
    tunnel.wait_for("open failed");
    crew.ok(&["keys", "ear", "y"]);
    crew.wait_for_text("ear", "listening y");
    assert!(!crew.home.join("made").exists() && !reached.load(Ordering::SeqCst));

    // The same sshd does all that for the owner's own key.
    without_terminal(&crew, "me", &port, &[&touch]).ok();
    without_terminal(&crew, "me", &port, &["-W", &service]).ok();
    without_terminal(&crew, "me", &port, &["-s", "sftp"]).ok();
    assert!(crew.home.join("made").exists() && reached.load(Ordering::SeqCst));
}
