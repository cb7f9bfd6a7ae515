//! One server, which may die without taking a seat with it.

use std::collections::HashSet;

use crate::support::{Crew, eventually, finish, is_running};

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
    let server = crew.json(&["server", "status"])["pid"].to_string();
    finish(crew.program("sh", &["-c", &format!("kill -9 {server}")]).spawn().unwrap()).ok();
    eventually(|| if is_running(&server) { Err("the server runs") } else { Ok(()) });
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
