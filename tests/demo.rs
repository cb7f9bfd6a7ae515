//! The demo, as a script or CI runs it.

use crate::support::Crew;

#[test]
fn without_a_terminal_the_demo_merges_five_lanes_apart_from_the_users_server_and_cleans_up() {
    let mut crew = Crew::new();
    let scratch = crew.home.join("tmp");
    std::fs::create_dir(&scratch).unwrap();
    crew.env.insert("TMPDIR".into(), scratch.display().to_string());
    let shown = crew.ok(&["demo"]);
    let count = |kind: &str| shown.lines().filter(|line| line.split_whitespace().nth(1) == Some(kind)).count();
    assert_eq!([count("asked"), count("answered"), count("verdict")], [1, 1, 6], "{shown}");
    assert!(
        shown.contains("refuted: FAIL tax 1999: got 159, wanted 160") && shown.contains("5 of 5 tasks merged"),
        "{shown}"
    );
    assert_eq!(std::fs::read_dir(&scratch).unwrap().count(), 0);
    assert_eq!(crew.refused(&["server", "status"]), "error: no server is running");
}
