//! One server, which may die without taking a seat with it.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;

use seatmux::wire::{LONGEST_REQUEST, Link, VERSION};
use serde_json::json;

use crate::support::{Crew, eventually, finish, is_running, store};

#[test]
fn ten_verbs_at_once_bring_up_one_server() {
    let crew = Crew::new();
    let calls: Vec<_> = (0..10).map(|_| crew.begin(&["spawn", "--", "cat"])).collect();
    let names: HashSet<_> = calls.into_iter().map(|call| finish(call).ok()).collect();
    assert_eq!((names.len(), crew.json(&["server", "status"])["seats"].as_u64()), (10, Some(10)));
}

#[test]
fn a_killed_server_comes_back_with_its_seats_and_their_queued_messages() {
    let crew = Crew::new();
    let pid = crew.json(&["spawn", "--name", "worker", "--agent", "alpha", "--prompt", "RUN: dialog"])["pid"].take();
    crew.wait_for_status("worker", "needs-input");
    crew.ok(&["send", "worker", "RUN: echo it arrived"]);
    crew.crash();
    assert_eq!([&crew.seat("worker")["pid"], &crew.seat("worker")["status"]], [&pid, &"needs-input".into()]);
    crew.ok(&["keys", "worker", "Enter"]);
    crew.wait_for_text("worker", "it arrived");
}

#[test]
fn the_server_stops_with_running_seats_only_when_told_all() {
    let crew = Crew::new();
    let seat = crew.json(&["spawn", "--", "cat"])["pid"].take();
    assert_eq!(
        crew.refused(&["server", "stop"]),
        "error: the server holds 1 running seat\nhint: add --all to stop every seat too"
    );
    crew.ok(&["server", "stop", "--all"]);
    assert!(!is_running(seat));
    assert_eq!(crew.json(&["list"]), serde_json::json!([]));
}

#[test]
fn a_database_from_a_newer_seatmux_is_refused_untouched() {
    let crew = Crew::new();
    crew.ok(&["list"]);
    let database = std::path::Path::new(crew.json(&["server", "status"])["data"].as_str().unwrap()).join("seatmux.db");
    crew.ok(&["server", "stop"]);
    let version = |set| {
        let connection = rusqlite::Connection::open(&database).unwrap();
        connection.execute_batch(set).unwrap();
        connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).unwrap()
    };
    version("PRAGMA user_version = 999");
    assert!(crew.refused(&["list"]).contains("was written by a newer seatmux"));
    assert_eq!(version(""), 999);
}

#[test]
fn a_damaged_database_is_set_aside_and_what_still_runs_is_seated_again() {
    let crew = Crew::new();
    let (pid, data) = (crew.json(&["spawn", "--", "cat"])["pid"].take(), crew.data());
    let garbage = "no database\n".repeat(1000);
    ["seatmux.db", "seatmux.db-wal"].into_iter().for_each(|file| {
        std::fs::remove_file(data.join(file)).unwrap();
        crew.write(data.join(file), &garbage);
    });
    crew.crash();
    let notice = crew.wait_for_need("question")["text"].take();
    assert_eq!(crew.file(notice.as_str().unwrap().rsplit(' ').next().unwrap()), garbage);
    assert_eq!(crew.json(&["list"])[0]["pid"], pid);
}

#[test]
fn a_failure_to_save_is_reported_and_stops_nothing() {
    let crew = Crew::new();
    crew.ok(&["list"]);
    let panes = crew.data().join("panes");
    std::fs::remove_dir(&panes).unwrap();
    crew.ok(&["spawn", "--", "cat"]);
    crew.ok(&["send", "cat", "still here"]);
    assert!(crew.wait_for_need("alarm")["text"].as_str().unwrap().contains("nothing is being saved"));
    assert!(crew.refused(&["server", "upgrade"]).contains("would lose what is not saved"));
    std::fs::create_dir(&panes).unwrap();
    eventually(|| Some(crew.ok(&["inbox"])).filter(|inbox| !inbox.contains("being saved")).ok_or("the alarm stands"));
    crew.crash();
    crew.wait_for_text("cat", "still here");
}

#[test]
fn a_deleted_socket_mends_itself() {
    let crew = Crew::new();
    crew.ok(&["list"]);
    let server = crew.status()["pid"].take();
    std::fs::remove_file(crew.data().join("socket")).unwrap();
    assert_eq!(crew.status()["pid"], server);
}

#[test]
fn all_that_the_server_keeps_is_for_its_user_alone() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--", "echo", "printed"]);
    let data = crew.data();
    let pane = eventually(|| data.join("panes").read_dir().unwrap().next().ok_or("no pane is saved")).unwrap().path();
    let files = ["", "socket", "seatmux.db", "seatmux.db-wal", "server.log", "panes"].map(|name| data.join(name));
    for file in files.into_iter().chain([pane.with_extension("")]) {
        assert_eq!(eventually(|| file.metadata()).mode() & 0o077, 0, "{file:?}");
    }
}

#[test]
fn the_log_keeps_only_its_newest_lines() {
    let crew = Crew::new();
    crew.ok(&["list"]);
    let log = crew.data().join("server.log");
    crew.write(&log, &"an old line\n".repeat(500_000));
    crew.crash();
    assert!(crew.ok(&["server", "status"]).contains("replaced one that failed: the server ended (killed by signal 9)"));
    let kept = crew.file(log);
    assert!(kept.len() < 2 << 20 && kept.starts_with("an old line\n") && kept.contains("starting another"));
}

#[test]
fn a_request_of_another_version_or_past_the_limit_is_told_what_is_wrong() {
    let crew = Crew::new();
    crew.ok(&["list"]);
    let ask = |request: serde_json::Value| {
        let mut link = Link::new(UnixStream::connect(crew.data().join("socket")).unwrap());
        _ = link.send(&request, None);
        link.receive::<serde_json::Value>().unwrap().to_string()
    };
    let future = |verb| ask(json!({ "protocol": 99, "version": "9.0.0", "verb": verb, "novelty": true }));
    assert!(
        future("list").contains("this is seatmux 9.0.0 and the server is") && future("list").contains("server upgrade")
    );
    assert!(future("server status").contains("\"Ok\""));
    assert!(
        ask(json!({ "verb": "x".repeat(LONGEST_REQUEST + (1 << 20)) })).contains("over the limit of 16777216 bytes")
    );
}

/// `SEATMUX_PIN_STORE=1 cargo test a_store_of_each` writes this version's.
#[test]
fn a_store_of_each_released_version_opens() {
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stores");
    if std::env::var_os("SEATMUX_PIN_STORE").is_some() {
        std::fs::write(stores.join(format!("{VERSION}.sql")), store::sample()).unwrap();
    }
    assert!(stores.join(format!("{VERSION}.sql")).exists(), "pin this version's store");
    for pinned in stores.read_dir().unwrap() {
        let crew = Crew::new();
        crew.ok(&["list"]);
        let data = crew.data();
        crew.reboot();
        ["seatmux.db", "seatmux.db-wal", "seatmux.db-shm"]
            .into_iter()
            .for_each(|file| _ = std::fs::remove_file(data.join(file)));
        let sql = crew.file(pinned.unwrap().path()).replace(store::HOME, crew.home.to_str().unwrap());
        rusqlite::Connection::open(data.join("seatmux.db")).unwrap().execute_batch(&sql).unwrap();
        assert_eq!(
            crew.seat("helper")["agent"],
            "beta",
            "pin it again only if this version is unreleased: {}",
            crew.ok(&["inbox"]) + &crew.file(data.join("server.log"))
        );
        assert_eq!([&crew.lane("cart")["stage"], &crew.lane("tax")["stage"]], ["merged", "cosigned"]);
        assert!(crew.ok(&["ledger"]).contains("it holds") && crew.ok(&["queue", "list"]).contains("a waiting message"));
    }
}
