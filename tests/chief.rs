//! The chief, decisions, and whose turn it is to answer.

use serde_json::json;

use crate::support::{Crew, eventually};

fn hears(crew: &Crew, seat: &str, text: &str) -> String {
    let heard = || crew.file(format!("../messages/{seat}"));
    eventually(|| Some(heard()).filter(|heard| heard.contains(text)).ok_or_else(heard))
}

fn asker(crew: &Crew, question: &str) -> String {
    crew.ok(&[
        "spawn",
        "--name",
        "kid",
        "--agent",
        "beta",
        "--prompt",
        &format!("RUN: echo told $(seatmux ask '{question}')"),
    ]);
    crew.wait_for_need("question")["id"].to_string()
}

#[test]
fn the_chief_is_briefed_once_then_hears_only_news_and_relays_the_answer() {
    let crew = Crew::new();
    crew.ok(&["task", "add", "Mend checkout"]);
    let chief = crew.json(&["chief"])["pid"].take();
    hears(&crew, "chief", crew.ok(&["status"]).split_once("\n\n").unwrap().1);
    assert_eq!(crew.json(&["chief"])["pid"], chief);
    let id = asker(&crew, "Round up?");
    assert_eq!(hears(&crew, "chief", &format!("{id} question kid: Round up?")).matches("Mend checkout").count(), 1);
    crew.ok(&["send", "chief", &format!("RUN: seatmux answer {id} down")]);
    crew.wait_for_text("kid", "told down");
}

#[test]
fn a_childs_question_goes_to_its_parent_first_and_to_the_person_when_passed_on() {
    let crew = Crew::new();
    let ask = "RUN: echo told \\$(seatmux ask Red); echo told \\$(seatmux ask Round)";
    let newest = "$(seatmux inbox | awk '$2 == \"question\" { print $1 }')";
    let script = format!(
        "RUN: mkfifo go; seatmux spawn --name kid --agent beta --prompt \"{ask}\"; seatmux wait kid; echo heard; cat go\n\
         RUN: seatmux answer {newest} yes; until seatmux wait kid | grep Round; do :; done; seatmux pass {newest}; cat go"
    );
    crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", &script]);
    crew.wait_for_text("lead", "heard");
    assert_eq!((crew.json(&["inbox"]), &crew.json(&["inbox", "--all"])[0]["text"]), (json!([]), &json!("Red")));
    crew.write("go", "");
    assert_eq!(crew.wait_for_need("question")["text"], "Round");
    crew.wait_for_text("kid", "told yes");
}

#[test]
fn a_question_reaches_the_person_when_the_parent_stays_silent() {
    let crew = Crew::new();
    crew.ok(&[
        "spawn",
        "--name",
        "lead",
        "--agent",
        "alpha",
        "--prompt",
        "RUN: seatmux spawn --name kid --agent beta --prompt 'RUN: seatmux ask Red'",
    ]);
    crew.wait_for_need("question");
    assert!(crew.file("../messages/lead").contains("kid needs someone: Red"));
}

#[test]
fn a_kept_answer_reaches_new_seats_and_stops_the_same_question() {
    let crew = Crew::new();
    crew.ok(&["answer", &asker(&crew, "Which database for the cart service?"), "SQLite", "--keep"]);
    crew.ok(&["decide", "Never push on\nFridays", "--global"]);
    assert!(
        crew.file(".seatmux/decisions.md").ends_with(", the person: Which database for the cart service? SQLite\n")
    );
    let again = "RUN: seatmux ask 'What database should the carts use?'; seatmux ask 'Which colour for the cart?'";
    crew.ok(&["spawn", "--name", "next", "--agent", "alpha", "--prompt", again]);
    assert_eq!(crew.wait_for_need("question")["text"], "Which colour for the cart?");
    crew.wait_for_text("next", "the cart service? SQLite");
    assert!(hears(&crew, "next", "Never push on Fridays").contains("SQLite"));
}

#[test]
fn a_snoozed_item_leaves_the_inbox_and_comes_back() {
    let crew = Crew::new();
    let id = asker(&crew, "Round up?");
    let tty = crew.tty(&["attach"], 100, 30);
    tty.wait_for("Round up?");
    tty.press("\0i");
    tty.wait_for("snooze");
    tty.press("\x1bs");
    eventually(|| Some(crew.json(&["inbox"])).filter(|inbox| *inbox == json!([])).ok_or("still there"));
    crew.ok(&["snooze", &id, "--for", "50ms"]);
    assert_eq!(crew.wait_for_need("question")["text"], "Round up?");
}
