//! Reaching a person who is not looking: the desktop, a command, Slack and ntfy.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::support::ntfy::Ntfy;
use crate::support::{Crew, eventually, made_up};

/// Seats an agent that asks, and takes the answer as a message.
fn ask(crew: &Crew, seat: &str, question: &str) {
    if crew.seat(seat).is_null() {
        crew.ok(&["spawn", "--name", seat, "--agent", "alpha"]);
    }
    crew.ok(&["send", seat, &format!("RUN: seatmux ask {question} --timeout 1ms")]);
}

#[track_caller]
fn wait_for_file(crew: &Crew, path: &str, text: &str) -> String {
    eventually(|| Some(crew.file(path)).filter(|file| file.contains(text)).ok_or_else(|| crew.file(path)))
}

/// Whether the database, the log or any other file of the server's holds this text.
fn is_on_disk(crew: &Crew, text: &str) -> bool {
    let data = std::fs::read_dir(crew.json(&["server", "status"])["data"].as_str().unwrap()).unwrap();
    let mut files = data.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

#[test]
fn the_desktop_is_told_only_of_what_the_person_is_not_looking_at() {
    let mut crew = Crew::new();
    crew.env.insert("TERM".into(), "foot".into());
    crew.configure("[notify]\nbell = true");
    crew.ok(&["spawn", "--name", "cart", "--agent", "alpha"]);
    let tty = crew.screen(100, 30);
    ask(&crew, "cart", "Seen?");
    tty.wait_for("1 needs you");
    tty.press("\x1b[O\0z");
    tty.wait_for("zoomed");
    ask(&crew, "cart", r#""$(printf 'Round\033\a up?')""#);
    let sent = tty.wait_for_bytes("\x1b]777;notify;shop/cart: question;Round   up?\x1b\\\x07");
    assert!(!sent.contains("question;Seen?"));
}

#[test]
fn the_desktop_hears_of_a_turn_that_ends_in_another_workspace() {
    let mut crew = Crew::new();
    crew.env.insert("TERM".into(), "xterm-kitty".into());
    let tty = crew.screen(100, 30);
    crew.ok(&["spawn", "--workspace", "blog", "--name", "post", "--agent", "alpha", "--prompt", "write"]);
    tty.wait_for_bytes("\x1b]99;i=1:d=0;post\x1b\\\x1b]99;i=1:d=1:p=body;finished\x1b\\");
}

#[test]
fn a_command_gets_each_item_once_as_masked_text() {
    let (crew, secret) = (Crew::new(), made_up(24));
    crew.write(".env", &format!("\u{feff}DB_PASSWORD={secret}\r\n"));
    let command = r#"echo "$SEATMUX_ITEM $SEATMUX_TITLE $SEATMUX_TEXT" $SEATMUX_OPTIONS >> "$HOME/told""#;
    crew.configure(&format!("[notify]\nafter_seconds = 0\ncommand = '{command}'"));
    ask(&crew, "cart", &format!("'Use {secret} $(exit 1)?' --option yes --option no"));
    let first = format!(
        "{} shop/cart: question Use {} $(exit 1)? yes no\n",
        crew.wait_for_need("question")["id"],
        "•".repeat(24)
    );
    wait_for_file(&crew, "../told", &first);
    ask(&crew, "cart", "Next?");
    assert_eq!(wait_for_file(&crew, "../told", "Next?").lines().count(), 2);
}

#[test]
fn slack_gets_plain_text_after_an_outage_and_its_address_stays_secret() {
    let (mut crew, slack) = (Crew::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    crew.env.insert("HOOK".into(), format!("http://{}/{}", slack.local_addr().unwrap(), made_up(24)));
    crew.configure("[notify]\nafter_seconds = 0\nslack.webhook = { variable = \"HOOK\" }");
    ask(&crew, "cart", "\"<!channel> & [$HOOK]\"");
    slack.set_nonblocking(true).unwrap();
    for status in ["503 Service Unavailable", "200 OK"] {
        let (mut stream, _) = eventually(|| slack.accept());
        stream.set_nonblocking(false).unwrap();
        let mut request = BufReader::new(&stream);
        let head: Vec<String> =
            request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        let body: Value = serde_json::from_reader(request.take(length)).unwrap();
        assert_eq!(body["text"], "*shop/cart: question*\n&lt;!channel&gt; &amp; []");
        write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n").unwrap();
    }
    assert!(is_on_disk(&crew, "Slack answered 503") && !is_on_disk(&crew, &made_up(24)));
}

#[test]
fn notify_says_what_is_wrong_and_quotes_no_token() {
    let crew = Crew::new();
    assert!(crew.refused(&["notify", "hello"]).contains("the config names no channel"));
    crew.configure("[notify.slack]\nwebhook = { variable = \"UNSET\" }");
    assert!(crew.refused(&["notify", "hello"]).contains("$UNSET gives no token"));
    crew.configure(&format!("[notify.slack]\nwebhook = {:?}", made_up(24)));
    let error = crew.refused(&["notify", "hello"]);
    assert!(error.contains("config.toml:2: write { variable") && !error.contains(&made_up(24)), "{error}");
}

#[test]
#[ignore = "needs ntfy"]
fn a_button_answers_once_and_only_its_own_question_also_after_a_crash() {
    let mut crew = Crew::new();
    let phone = Ntfy::start(&mut crew);
    ask(&crew, "cart", "'Round?' --option up --option down");
    let first = phone.wait_for(1, "Round?\n[up / down]");
    phone.write("anyone?");
    phone.wait_for(1, "is answered");
    wait_for_file(&crew, "../messages/cart", "The answer: anyone?");
    crew.ok(&["spawn", "--name", "chief", "--agent", "alpha", "--role", "chief"]);
    phone.write("ship it");
    phone.wait_for(1, "sent to chief");

    ask(&crew, "cart", "'Round?' --option up --option down");
    let second = phone.wait_for(2, "Round?");
    let server = crew.json(&["server", "status"])["pid"].to_string();
    crew.program("kill", &["-9", &server]).status().unwrap();
    phone.tap(&first, "up");
    phone.tap(&second, "down");
    phone.tap(&second, "up");
    phone.wait_for(2, "is no longer open");
    let told = wait_for_file(&crew, "../messages/cart", "The answer: down");
    assert_eq!(told.matches("The answer").count(), 2, "{told}");
    assert_eq!(wait_for_file(&crew, "../messages/chief", "ship it").matches("ship it").count(), 1);
    assert_eq!(phone.sent("sent to chief").len(), 1);
    assert!(!is_on_disk(&crew, &phone.token));
}

#[test]
#[ignore = "needs ntfy"]
fn among_several_questions_a_reply_needs_its_number() {
    let mut crew = Crew::new();
    let phone = Ntfy::start(&mut crew);
    ask(&crew, "cart", "\"Token [$PHONE]?\" --option a --option b --option c --option d");
    let first = phone.wait_for(1, "Token []?\n[a / b / c / d]");
    ask(&crew, "tax", &format!("{} --option yes", "é".repeat(5000)));
    assert_eq!(phone.wait_for(1, "é… (cut)")["actions"], Value::Null);
    phone.write("the first");
    phone.wait_for(1, "nobody got this");
    phone.write(&format!("{} none of them", first["title"].as_str().unwrap().split(' ').next().unwrap()));
    wait_for_file(&crew, "../messages/cart", "The answer: none of them");
    assert_eq!(crew.wait_for_need("question")["seat"], "tax");
}

#[test]
#[ignore = "needs ntfy"]
fn a_topic_that_is_open_to_anyone_gets_no_buttons_and_takes_no_replies() {
    for (access, verb) in [("read-only", "read"), ("write-only", "write to")] {
        let mut crew = Crew::new();
        let phone = Ntfy::start(&mut crew);
        assert_eq!(crew.ok(&["notify", "hello"]), "sent by ntfy");
        phone.manage(&crew, "access", &["everyone", "crew", access]);
        ask(&crew, "cart", "Round? --option up");
        let flaw = format!("anyone can {verb} the topic");
        assert_eq!(phone.wait_for(1, &flaw)["actions"], Value::Null);
        phone.write("up");
        eventually(|| is_on_disk(&crew, &flaw).then_some(()).ok_or("not in the log"));
        assert!(crew.refused(&["notify", "hello"]).contains(&flaw));
        assert!(phone.sent("").iter().all(|sent| sent["title"] != "seatmux" || sent["message"] == "hello"));
        assert_eq!(crew.wait_for_need("question")["text"], "Round?");
    }
}
