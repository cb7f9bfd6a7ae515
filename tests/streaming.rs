//! Stream mode: what never reaches the audience's terminal, and what is added for them.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;

use crate::support::plans::{COSIGN, task, wave};
use crate::support::tty::Tty;
use crate::support::{Crew, eventually, finish, made_up};

const PAN_RIGHT: &str = "\0\x1b[1;2C";
const PAN_LEFT: &str = "\0\x1b[1;2D";

fn stream(crew: &Crew, cols: u16, rows: u16) -> Tty {
    let tty = crew.tty(&["attach", "--stream"], cols, rows);
    tty.wait_for("◉ stream");
    tty
}

/// Eight characters of the secret that were sent, whatever sequences lay between them, or that are on screen.
fn leak(tty: &Tty, secret: &str) -> Option<String> {
    static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[ -?]*[@-~]|[\r\n\x08]").unwrap());
    let seen = SEQUENCE.replace_all(&String::from_utf8_lossy(&tty.bytes()), "").into_owned() + &tty.text();
    (8..=secret.len()).map(|end| &secret[end - 8..end]).find(|piece| seen.contains(piece)).map(String::from)
}

#[track_caller]
fn assert_kept(tty: &Tty, secret: &str) {
    assert_eq!(leak(tty, secret), None, "of {secret}, on:\n{}", tty.text());
}

fn crash_server(crew: &Crew) {
    let server = crew.json(&["server", "status"])["pid"].clone();
    crew.program("kill", &["-9", &server.to_string()]).status().unwrap();
    eventually(|| {
        Some(crew.run(&["server", "status", "--json"]).out)
            .filter(|now| !now.contains(&format!(":{server},")))
            .ok_or("same")
    });
}

#[test]
fn no_eight_characters_of_a_secret_are_sent_at_any_width_colour_cut_or_size_of_write() {
    const CASES: usize = 48;
    // An empty start stands for a value that is known.
    let starts =
        ["", "", "", "ghp_", "sk-ant-", "sk-", "xoxb-", "API_KEY=", "password: ", "\"token\": \"", "pg://app:"];
    let colours = prop::collection::vec(prop::option::weighted(0.2, any::<u8>()), 140);
    let writes = prop::collection::vec(1..24usize, 4);
    let case = (
        prop::sample::select(starts.to_vec()),
        "[a-zA-Z0-9]{16,80}",
        0..40usize,
        (8..110u16, 2..9u16),
        colours,
        writes,
        0..3usize,
    );
    let mut runner = TestRunner::deterministic();
    let cases: Vec<_> = (0..CASES).map(|_| case.new_tree(&mut runner).unwrap().current()).collect();

    let (mut crew, mut dotenv) = (Crew::new(), String::new());
    for (index, (_, secret, ..)) in cases.iter().enumerate().filter(|(_, (start, ..))| start.is_empty()) {
        match index % 2 {
            0 => _ = crew.env.insert(format!("N{index}_TOKEN"), secret.clone()),
            _ => dotenv += &format!("N{index}_SECRET={secret}\n"),
        }
    }
    crew.write(".env", &dotenv);
    crew.program("mkfifo", &["../output"]).status().unwrap();
    crew.script("pane", "exec cat ../output");
    let mut output = File::create(crew.home.join("output")).unwrap();
    let (plain, masked) = (crew.screen(160, 30), stream(&crew, 60, 16));

    for (start, secret, lead, (cols, rows), colours, writes, pans) in &cases {
        crew.ok(&["resize", "pane", &format!("{cols}x{rows}")]);
        masked.press(&(PAN_LEFT.repeat(4) + &PAN_RIGHT.repeat(*pans)));
        let colour = |index: Option<u8>| index.map(|index| format!("\x1b[38;5;{index}m")).unwrap_or_default();
        let text = format!("{} {start}{secret}", "*".repeat(*lead));
        let mut glyphs = text.chars().zip(colours).map(|(c, index)| format!("{}{c}", colour(*index)));
        for count in [lead + 1 + start.len() + 8].iter().chain(writes).chain([&usize::MAX]) {
            let (drawn, written) = (plain.bytes().len(), glyphs.by_ref().take(*count).collect::<String>());
            written.as_bytes().chunks(writes[0]).for_each(|bytes| output.write_all(bytes).unwrap());
            eventually(|| (written.is_empty() || plain.bytes().len() > drawn).then_some(()).ok_or("nothing was drawn"));
            assert_kept(&masked, secret);
        }
        write!(output, "\x1b[m\r\n").unwrap();
    }
    crew.ok(&["resize", "pane", "23x5"]);
    masked.press(&(PAN_LEFT.repeat(4) + "\0["));
    for _ in 0..CASES * 3 {
        let drawn = masked.bytes().len();
        masked.press("k");
        eventually(|| (masked.bytes().len() > drawn).then_some(()).ok_or("nothing was drawn"));
    }
    cases.iter().for_each(|(_, secret, ..)| assert_kept(&masked, secret));
    let shown = cases.iter().filter(|(_, secret, ..)| leak(&plain, secret).is_some()).count();
    assert!(shown > CASES * 9 / 10, "the same check finds only {shown} on the other screen");
}

#[test]
fn the_mask_holds_in_titles_search_copies_the_overview_the_inbox_and_what_is_typed() {
    let (crew, secret) = (Crew::new(), made_up(30));
    crew.script("log", &format!(r"printf '\033]2;ghp_{secret}\a%s\n' 'found TOKEN={secret} here'; exec cat"));
    let tty = stream(&crew, 120, 30);
    tty.wait_for("log · •••");
    let (col, row) = tty.spot("TOKEN=•••");
    tty.drag((col + 10, row), (col + 40, row));
    tty.wait_for_clipboard(&format!("{} here", "•".repeat(26)));
    tty.press("\0/found\r");
    tty.wait_until(|screen| screen.contains("search · found") && screen.matches("found TOKEN=•••").count() == 2);
    tty.press(&format!("\0/{}\r", &secret[..5]));
    tty.wait_for("no pane has");
    tty.press("\0v");
    tty.wait_for("overview");
    tty.press(&format!("\0pgo-to sk-ant-{}", secret.repeat(5)));
    tty.wait_for(&format!("› {}", "•".repeat(80)));

    tty.press("\x1b[O");
    let question = format!("RUN: seatmux ask \"$(printf '%070d' 0) pg://app:{secret}@db?\" --option ghp_{secret}");
    crew.ok(&["spawn", "--name", "cart", "--agent", "alpha", "--prompt", &question]);
    tty.wait_for_bytes("\x1b]9;shop/cart: question: 000");
    tty.press("\0i");
    tty.wait_for("1  •••");
    assert_kept(&tty, &secret);
}

#[test]
fn a_diff_is_masked_and_the_caption_names_the_wave_the_task_and_the_shortcut() {
    let secret = made_up(30);
    let crew = wave("", &task("a", &format!("echo 'let api_key = \"{secret}\";' > main.rs"), COSIGN));
    crew.ok(&["wave", "wait"]);
    let tty = stream(&crew, 160, 40);
    tty.wait_for("wave 1 · 0 of 1 merged · a cosigned  Make a");
    tty.press("\0D");
    tty.wait_for("Ctrl+Space D  review");
    tty.press("\r");
    tty.wait_for("1 + let api_key = \"•••");
    tty.press("l\0G");
    tty.wait_for("G  graph");
    assert_kept(&tty, &secret);
}

#[test]
fn home_shows_as_a_tilde_and_costs_hide_on_request() {
    let crew = Crew::new();
    crew.configure("[mask]\npatterns = ['\\w+\\.corp']");
    crew.script("sh", r#"echo "in $PWD/src on db.corp for \$12.50"; exec cat"#);
    let tty = stream(&crew, 100, 24);
    let room = " ".repeat(crew.home.as_os_str().len());
    tty.wait_for(&format!("in ~/shop/src{room}on ••••••• for $12.50"));
    tty.press("\0phide-costs\r");
    tty.wait_for("for $•••••");
    tty.press("\0w");
    tty.wait_for("shop  ~/shop");
    assert!(!String::from_utf8_lossy(&tty.bytes()).contains(crew.home.to_str().unwrap()));
}

#[test]
fn a_key_masks_one_client_even_over_a_crash_and_leaving_asks_first() {
    let (mut crew, secret) = (Crew::new(), made_up(20));
    crew.ok(&["list"]);
    crew.env.insert("DEPLOY_KEY".into(), secret.clone());
    crew.script("sh", "while read word; do echo \"$word $DEPLOY_KEY\"; done");
    crew.env.remove("DEPLOY_KEY");
    let (plain, tty) = (crew.screen(100, 24), crew.screen(100, 24));
    tty.press("\0Sone\r");
    tty.wait_for("one •••");
    plain.wait_for(&secret);
    crash_server(&crew);
    crew.ok(&["keys", "sh", "two", "Enter"]);
    tty.wait_for("two •••");
    tty.press("\0S");
    tty.wait_for("Leave stream mode?");
    assert_kept(&tty, &secret);
    tty.press("y");
    tty.wait_for(&secret);
}

#[test]
fn blank_and_private_show_nothing() {
    let (crew, diary) = (Crew::new(), made_up(12));
    crew.script("open", "echo welcome; exec cat");
    crew.script("diary", &format!(r"read go; printf '\033]2;{diary}\a\033]9;{diary}\a{diary}'; exec cat"));
    crew.ok(&["spawn", "--workspace", "layoffs", "--", "cat"]);
    assert_eq!(crew.ok(&["private", "diary"]), "diary is private");
    crew.ok(&["private", "--workspace", "layoffs"]);
    let tty = stream(&crew, 120, 30);
    crew.ok(&["keys", "diary", "Enter"]);
    crew.wait_for_text("diary", &diary);
    tty.press("\0v");
    tty.wait_for("overview");
    tty.press(&format!("\0/{}\r", &diary[..4]));
    tty.wait_for("no pane has");
    tty.press("\0p\0H");
    assert_eq!(tty.wait_for("Back in a moment").matches("welcome").count(), 0);
    tty.press("blind\0x\0Hseen");
    assert!(!tty.wait_for("seen").contains("blind"));
    tty.press("\0)");
    tty.wait_for("This workspace is private");
    [diary.as_str(), "layoffs"].iter().for_each(|word| assert!(!String::from_utf8_lossy(&tty.bytes()).contains(word)));
    tty.press("\0)\x002\0P");
    tty.wait_for(&diary);
}

#[test]
fn blanking_the_working_window_blanks_the_audiences_too() {
    let crew = Crew::new();
    crew.script("open", "echo welcome; exec cat");
    let (audience, working) = (stream(&crew, 100, 20), crew.tty(&["attach"], 100, 20));
    working.wait_for("welcome");
    working.press("\0H");
    assert!(!audience.wait_for("Back in a moment").contains("welcome"));
    working.press("\0H");
    audience.wait_for("welcome");
}

#[test]
fn a_stream_window_sizes_a_workspace_only_while_it_is_alone() {
    let crew = Crew::new();
    crew.script("sh", "exec cat");
    let _stream = stream(&crew, 70, 20);
    crew.wait_for_size("sh", (68, 16));
    let mut working = crew.screen(90, 30);
    crew.wait_for_size("sh", (88, 26));
    working.press("\0d");
    working.wait_for_exit();
    crew.wait_for_size("sh", (68, 16));
}

#[test]
fn the_director_goes_to_the_seat_that_needs_someone() {
    let crew = Crew::new();
    crew.script("quiet", "exec cat");
    crew.ok(&["spawn", "--name", "cart", "--agent", "alpha"]);
    crew.wait_for_status("cart", "idle");
    let tty = crew.tty(&["attach", "--stream", "--director", "--watch", "--focus", "quiet"], 120, 30);
    tty.wait_for_bytes("\x1b]2;quiet · shop");
    crew.ok(&["send", "cart", "RUN: dialog"]);
    tty.wait_for_bytes("\x1b]2;cart · shop");
}

/// Records a secret and a line after it, over a resize and a new server.
fn record(crew: &Crew, secret: &str) {
    crew.script("sh", &format!("echo TOKEN={secret}; exec cat"));
    let mut tty = crew.tty(&["record", "demo.cast"], 80, 24);
    tty.wait_for("TOKEN=•••");
    tty.press("\0S");
    tty.wait_for("this screen stays masked");
    tty.resize(70, 20);
    eventually(|| crew.file("demo.cast").contains(r#""r","70x20""#).then_some(()).ok_or("no resize"));
    crash_server(crew);
    crew.ok(&["keys", "sh", "the-end"]);
    tty.wait_for("the-end");
    tty.press("\0d");
    assert_eq!(tty.wait_for_exit(), 0);
}

#[test]
fn a_recording_is_masked_runs_forward_and_replaces_no_file() {
    let (crew, secret) = (Crew::new(), made_up(20));
    record(&crew, &secret);
    let cast = crew.file("demo.cast");
    let lines: Vec<serde_json::Value> = cast.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!([&lines[0]["version"], &lines[0]["width"], &lines[0]["height"]], [2, 80, 24]);
    assert!(lines[1..].is_sorted_by_key(|event| event[0].as_f64().unwrap()));
    assert!(cast.contains("the-end") && !cast.contains(&secret[..8]) && !cast.contains("\\u001b]"), "{cast}");
    let mut again = crew.tty(&["record", "demo.cast"], 80, 24);
    assert_eq!((again.wait_for_exit(), crew.file("demo.cast")), (1, cast));
}

#[test]
#[ignore = "needs asciinema"]
fn asciinema_plays_a_recording() {
    let crew = Crew::new();
    record(&crew, &made_up(20));
    let asciinema = std::env::var("SEATMUX_TEST_ASCIINEMA").expect("SEATMUX_TEST_ASCIINEMA names the program");
    let played = finish(crew.program(&asciinema, &["play", "--speed", "20", "demo.cast"]).spawn().unwrap()).ok();
    assert!(played.contains("TOKEN=•••") && played.contains("the-end"), "{played:?}");
}

#[test]
fn a_card_masks_a_key_block_and_keeps_its_border() {
    let (crew, key) = (Crew::new(), made_up(24));
    let fence = |word| format!("-----{word} PRIVATE {}-----", "KEY");
    crew.script("key", &format!("printf '%s\\n' '{}' {key} '{}'; exec cat", fence("BEGIN"), fence("END")));
    crew.wait_for_text("key", "END");
    let tty = stream(&crew, 80, 24);
    tty.press("\0v");
    let screen = tty.wait_for("Esc back");
    let card: Vec<_> = screen.lines().filter(|line| line.contains(['•', '-'])).map(str::trim_end).collect();
    assert!(card.len() == 3 && card.iter().all(|line| line.starts_with('│') && line.ends_with('│')), "{screen}");
    assert_kept(&tty, &key);
}

#[test]
fn a_streamer_is_shown_the_keys_that_hide_and_the_ways_back() {
    let crew = Crew::new();
    let tty = stream(&crew, 80, 24);
    tty.wait_for("H blank  P private");
    tty.press("\0H");
    tty.wait_for("Ctrl+Space H goes back");
    tty.press("\0Hseatmux record x.cast\r");
    tty.wait_for("run it in another terminal");
    crew.ok(&["private", "shell"]);
    tty.wait_for("Ctrl+Space P shows this pane");
}
