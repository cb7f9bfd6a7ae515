//! The things that are timed. `scale` is 1 or 10.

use std::fmt::Write;
use std::time::Duration;

use serde_json::json;

use crate::probes::{Mcp, Terminal, load_of, report, timed};
use crate::support::{Crew, finish};

const SETTLE: Duration = Duration::from_millis(2500);
/// Ten times a hundred, less room for the seats that a group adds.
const MOST_SEATS: usize = 950;

fn seat_many(crew: &Crew, count: usize, each_workspace: usize, script: &str) {
    let mut mcp = Mcp::start(crew);
    for number in 0..count {
        let workspace = format!("w{}", number / each_workspace);
        mcp.call(
            "spawn",
            json!({"name": format!("s{number}"), "workspace": workspace, "command": ["sh", "-c", script]}),
        );
    }
}

fn with_echo_seat(crew: &Crew, workspace: &str) -> Terminal {
    crew.ok(&[
        "spawn",
        "--workspace",
        workspace,
        "--name",
        "echo",
        "--",
        "sh",
        "-c",
        "stty raw -echo; printf Ѧ; exec cat",
    ]);
    let mut terminal = Terminal::open(crew, &["attach", "--focus", "echo"], 200, 50);
    terminal.until("Ѧ");
    terminal.drain(SETTLE);
    terminal
}

/// An agent that signals as Claude Code does, but runs this script.
fn seat_agent(crew: &Crew, script: &str) {
    crew.configure(&format!("[agents.bot]\nlike = 'claude'\ncommand = ['sh', '-c', {script:?}]"));
    crew.ok(&["spawn", "--agent", "bot", "--workspace", "w0"]);
}

fn hook(crew: &Crew, payload: serde_json::Value) -> Duration {
    let seat = crate::support::eventually(|| Some(crew.file("id")).filter(|id| id.ends_with('\n')).ok_or("no id"));
    crew.write("../hook", &payload.to_string());
    let mut hook = crew.program(crate::support::crew::SEATMUX, &["hook", "bot"]);
    hook.env("SEATMUX_SEAT_ID", seat.trim()).stdin(std::fs::File::open(crew.home.join("hook")).unwrap());
    timed(|| finish(hook.spawn().unwrap()).ok())
}

pub fn start(scale: usize) {
    if scale == 1 {
        report("cold start to the first frame", 11, |_| {
            let (crew, mut terminal) = (Crew::new(), None);
            timed(|| terminal.insert(Terminal::open(&crew, &[], 200, 50)).until("palette"))
        });
    }
    let (crew, entries) = (Crew::new(), 1_000_000 * scale);
    crew.ok(&["list"]);
    let database = format!("{}/seatmux.db", crew.json(&["server", "status"])["data"].as_str().unwrap());
    crew.ok(&["server", "stop"]);
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
                INSERT INTO ledger (at, kind, workspace, seat, text) SELECT ?2, 'sent', 'w', 's' || (i % 99), 'from the person: go on' FROM n";
    rusqlite::Connection::open(database).unwrap().execute(fill, [entries as i64, seatmux::engine::now().0]).unwrap();
    report(&format!("server start with {entries} ledger entries"), 5, |_| {
        (timed(|| crew.ok(&["list"])), crew.ok(&["server", "stop"])).0
    });
}

pub fn crew(scale: usize) {
    let (crew, seats) = (Crew::new(), MOST_SEATS.min(100 * scale));
    seat_agent(&crew, r#"echo $SEATMUX_SEAT_ID > id; mkfifo say; stty -echo; while :; do cat say; done"#);
    seat_many(&crew, seats, seats, "seq 100; exec cat");
    std::thread::sleep(SETTLE);
    report(&format!("attach to {seats} seats"), 11, |_| {
        let mut terminal = None;
        (
            timed(|| terminal.insert(Terminal::open(&crew, &["attach", "--focus", "s0"], 200, 50)).until("palette")),
            terminal.unwrap().drain(SETTLE / 10),
        )
            .0
    });
    report(&format!("a hook, at {seats} seats"), 41, |_| {
        hook(&crew, json!({"hook_event_name": "PostToolUse", "tool_response": "x".repeat(4000)}))
    });
    let mut terminal = Terminal::open(&crew, &["attach", "--focus", "bot"], 200, 50);
    let say = |state: &str| crew.write("say", &format!("\x1b]7501;state={state}\x1b\\"));
    report(&format!("a turn's end, to `wait` and the sidebar, at {seats} seats"), 21, |_| {
        say("working");
        terminal.drain(SETTLE / 10);
        let waiting = crew.begin(&["wait", "bot"]);
        terminal.drain(SETTLE / 25);
        timed(|| (say("done"), terminal.until("○"), finish(waiting).ok()))
    });
    let mut mcp = Mcp::start(&crew);
    for (words, arguments) in [
        (&["list"][..], json!({})),
        (&["usage"], json!({})),
        (&["send", "s1", "hello"], json!({"seat": "s1", "text": "hello"})),
    ] {
        report(&format!("{} by CLI, at {seats} seats", words[0]), 21, |_| {
            (timed(|| crew.ok(words)), terminal.drain(SETTLE / 100)).0
        });
        report(&format!("{} by MCP, at {seats} seats", words[0]), 21, |_| {
            (timed(|| mcp.call(words[0], arguments.clone())), terminal.drain(SETTLE / 100)).0
        });
    }
    report(&format!("spawn of a shell by CLI, at {seats} seats"), 21, |_| {
        (timed(|| crew.ok(&["spawn", "--workspace", "w0"])), terminal.drain(SETTLE / 25)).0
    });
    report(&format!("spawn of a shell by MCP, at {seats} seats"), 21, |_| {
        (timed(|| mcp.call("spawn", json!({"workspace": "w0"}))), terminal.drain(SETTLE / 25)).0
    });
}

pub fn panes(scale: usize) {
    let (crew, seats) = (Crew::new(), MOST_SEATS.min(100 * scale));
    let source = ["crew.rs", "tty.rs", "model_server.rs"]
        .map(|file| std::fs::read_to_string(format!("tests/support/{file}")).unwrap())
        .concat();
    let lines = source.lines().cycle().zip(0..10_000).fold(String::new(), |mut lines, (line, number)| {
        _ = writeln!(lines, "\x1b[3{}m{number:>5}\x1b[m {line}", number % 8);
        lines
    });
    crew.write("history", &lines);
    // Most lie on one canvas, to pan over. Twelve share another, where there is room to resize.
    seat_many(&crew, seats, seats - 12, "cat history; echo full; exec cat");
    crew.ok(&["send", "s0", "the needle"]);
    crew.wait_for_text(&format!("s{}", seats - 1), "full");
    let mut terminal = Terminal::open(&crew, &["attach", "--focus", "s0"], 400, 100);
    terminal.drain(SETTLE * 2);
    let either = |run: usize, there: &str, back: &str| if run.is_multiple_of(2) { there } else { back }.to_owned();
    report(&format!("a frame of panning at 400x100, {seats} full panes"), 20, |run| {
        terminal.frame(&either(run, "\0\x1b[1;2B", "\0\x1b[1;2A"))
    });
    terminal = Terminal::open(&crew, &["attach", "--focus", &format!("s{}", seats - 12)], 400, 100);
    terminal.drain(SETTLE);
    report(&format!("a frame of resizing at 400x100, {seats} full panes"), 20, |run| {
        terminal.frame(&either(run, "\0\x1b[1;5C", "\0\x1b[1;5D"))
    });
    terminal.press("\x1b[<0;45;2M");
    report(&format!("a frame of dragging at 400x100, {seats} full panes"), 20, |run| {
        terminal.frame(&format!("\x1b[<32;{};{}M", 60 + 7 * run, 9 + 3 * run))
    });
    terminal.frame("\x1b[<0;45;2m");
    report(&format!("search of {seats} full panes"), 5, |_| {
        terminal.frame("\0/");
        let time = timed(|| (terminal.press("ne+dle\r"), terminal.until("needle")));
        terminal.drain(SETTLE / 10);
        terminal.frame("\x1b");
        time
    });
}

pub fn files(scale: usize) {
    let (crew, tasks) = (Crew::new(), 1000 * scale);
    let task = |n: usize| {
        format!(
            "## t{n}: Task {n}\n- paths: src/m{}/**, tests/t{n}.rs\n- after: t{}\n\nSome text.\n\n- [ ] it works\n\n",
            n % 61,
            n / 3
        )
    };
    crew.write(
        "plan.md",
        &std::iter::once("## t0: First\n- [ ] it works\n\n".into()).chain((1..tasks).map(task)).collect::<String>(),
    );
    crew.ok(&["list"]);
    report(&format!("wave plan of {tasks} tasks"), 7, |_| timed(|| crew.ok(&["wave", "plan", "plan.md"])));

    seat_agent(&crew, "echo $SEATMUX_SEAT_ID > id; exec cat");
    let (mut terminal, transcript) = (with_echo_seat(&crew, "w0"), crew.home.join("transcript.jsonl"));
    let (mut requests, at, result) = (
        0,
        jiff::Timestamp::now().to_string(),
        json!({"type": "user", "message": {"content": "a line of a file\n".repeat(500)}}).to_string(),
    );
    let mut append = |megabytes: usize| {
        let mut file =
            std::io::BufWriter::new(std::fs::File::options().create(true).append(true).open(&transcript).unwrap());
        for _ in 0..(megabytes * 1_000_000 / (result.len() + 200)).max(1) {
            requests += 1;
            let message =
                json!({"id": format!("m{requests}"), "model": "m", "usage": {"input_tokens": 1, "output_tokens": 1}});
            std::io::Write::write_fmt(
                &mut file,
                format_args!("{result}\n{}\n", json!({"type": "assistant", "timestamp": at, "message": message})),
            )
            .unwrap();
        }
        requests
    };
    let mut slowest_key = Duration::ZERO;
    for (what, megabytes, runs) in [
        (format!("first read of a {} MB transcript", 200 * scale), 200 * scale, 1),
        ("  then one more request".into(), 0, 11),
    ] {
        report(&what, runs, |_| {
            let total = append(megabytes);
            timed(|| {
                hook(
                    &crew,
                    json!({"hook_event_name": "PostToolUse", "session_id": "s", "transcript_path": transcript}),
                );
                for run in (0..).take_while(|_| crew.seat("bot")["tokens"]["input"] != total) {
                    slowest_key = slowest_key.max(terminal.echo(run));
                }
            })
        });
    }
    report("  the slowest echo meanwhile", 1, |_| slowest_key);
}

pub fn board(scale: usize) {
    let (crew, tasks) = (Crew::new(), 1000 * scale);
    let mut mcp = Mcp::start(&crew);
    (0..tasks).for_each(|n| {
        mcp.call(
            "task_add",
            json!({"title": format!("Task {n} of the shop"), "priority": 1 + n % 9, "due": "2099-01-01"}),
        )
    });
    let mut terminal = with_echo_seat(&crew, "shop");
    report(&format!("echo, with {tasks} tasks"), 40, |run| terminal.echo(run));
    report(&format!("opening the board, {tasks} tasks"), 11, |_| (terminal.frame("\0B"), terminal.frame("q")).0);
    terminal.frame("\0B");
    report(&format!("a step on the board, {tasks} tasks"), 21, |_| terminal.frame("j"));
    terminal.frame("/");
    report(&format!("a letter of its filter, {tasks} tasks"), 12, |run| {
        terminal.frame(&"task 1 shop"[run % 11..][..1])
    });
    ["\x1b", "q", "\0p"].into_iter().for_each(|keys| _ = terminal.frame(keys));
    report(&format!("a letter in the palette, {tasks} tasks"), 9, |run| terminal.frame(&"task show"[run..][..1]));
    terminal.frame("\r");
    report(&format!("a letter in its list of tasks, {tasks} tasks"), 8, |run| terminal.frame(&"task-123"[run..][..1]));
    report(&format!("task add by CLI, {tasks} tasks"), 11, |_| timed(|| crew.ok(&["task", "add", "One more"])));
    report(&format!("task list by CLI, {tasks} tasks"), 5, |_| timed(|| crew.ok(&["task", "list"])));
}

/// Fifty seats and five hundred, each redrawing a spinner 20 times a second and printing four lines.
pub fn fleet(scale: usize) {
    let (crew, seats) = (Crew::new(), 50 * scale);
    let agent = r#"$| = 1; for ($n = 0;; $n++) { $line = $n % 5 ? "" : "\e[3@{[$n % 7]}mstep $n of $$ went well\e[m\n";
                   print "\e[?2026h\r\e[2K$line\e[33m" . substr("|/-+", $n % 4, 1) . "\e[m\e[?2026l"; select(undef, undef, undef, 0.05) }"#;
    crew.write("agent.pl", agent);
    seat_many(&crew, seats, 5, "exec perl agent.pl");
    let (mut terminal, server) = (with_echo_seat(&crew, "w0"), crew.json(&["server", "status"])["pid"].take());
    let (before, _) = load_of(&server);
    let span = timed(|| report(&format!("echo beside {seats} working seats"), 400, |run| terminal.echo(run)));
    let (after, memory) = load_of(&server);
    println!("  the server meanwhile: {:.1}% of a core, {memory:.0} MB", (after - before) / span.as_secs_f64() * 100.0);
}
