//! Random and mangled input makes no parser panic or hang. `SEATMUX_FUZZ=N` makes each run N times as long.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use seatmux::agent::{Agents, Prices};
use seatmux::plan::Plan;
use seatmux::term::{Decoder, key_named};
use serde_json::json;

use crate::support::Crew;
use crate::support::faults::Dice;

const ODDITIES: &[&str] = &[
    "18446744073709551615",
    "-1",
    "1e999",
    "null",
    "[]",
    "{}",
    "\"\"",
    "\r\n",
    "\u{feff}",
    "é",
    "漢",
    "\u{1b}",
    "\0",
    "## ",
    ";",
];

/// Each is a few of the samples, with bytes changed, cut out, repeated or put in.
fn mangled(samples: &[&str], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let times = std::env::var("SEATMUX_FUZZ").map_or(1, |times| times.parse().unwrap());
    let mut dice = Dice(samples.len() as u64);
    (0..count * times).map(move |_| {
        let mut bytes: Vec<u8> = (0..=dice.below(4)).flat_map(|_| samples[dice.below(samples.len())].bytes()).collect();
        for _ in 0..dice.below(6) {
            let start = dice.below(bytes.len() + 1);
            let end = bytes.len().min(start + dice.below(6));
            let other = match dice.below(5) {
                0 => Vec::new(),
                1 => bytes[start..end].repeat(dice.below(40)),
                2 => (0..dice.below(12)).map(|_| dice.below(256) as u8).collect(),
                _ => ODDITIES[dice.below(ODDITIES.len())].into(),
            };
            bytes.splice(start..end, other);
        }
        bytes
    })
}

#[test]
fn keys_are_read_from_any_bytes() {
    let samples = [
        "\x1b[1;5A",
        "\x1b[97:65;2:1;65u",
        "\x1b[<0;10;20M",
        "\x1b[200~a\x1b[201~",
        "\x1b]11;rgb:ffff/0/8\x1b\\",
        "\x1bOP",
        "C-M-x",
        "F12",
    ];
    let mut decoder = Decoder::default();
    let read: usize = mangled(&samples, 20_000)
        .map(|bytes| {
            key_named(&String::from_utf8_lossy(&bytes));
            bytes.chunks(7).map(|chunk| decoder.feed(chunk).len()).sum::<usize>()
        })
        .sum();
    assert!(read > 0);
}

#[test]
fn a_plan_is_read_or_refused() {
    let samples = [
        "# Shop\n\nSome context.\n\n",
        "## cart: Keep it\n- paths: src/{a,b}/**, x.rs\n- after: tax\n- priority: 2\n\nText.\n\n- [ ] it is kept\n",
        "### tax: Add it\n- agent: codex\n- route: investigate\n\n```\n## no task\n```\n- [x] added\n  - nested\n",
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let reads = |bytes| {
        std::fs::write(&file, bytes).unwrap();
        Plan::load(file.path()).is_ok()
    };
    let outcomes: Vec<bool> = mangled(&samples, 2000).map(reads).collect();
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn any_transcript_or_hook_is_read_by_every_agent() {
    let usage = json!({"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 5, "input": 7, "output": 2, "cacheRead": 1, "cacheWrite": 1});
    let at = "2027-01-02T09:00:00Z";
    let samples = [
        json!({"type": "message", "id": "e", "timestamp": at, "message": {"id": "m", "role": "assistant", "model": "opus", "usage": usage, "content": [{"type": "text", "text": "hi"}]}}),
        json!({"type": "token_usage_record", "timestamp": at, "payload": {"response_id": "r", "model": "m", "usage": usage}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"model_context_window": 999}, "rate_limits": {"primary": {"used_percent": 5, "resets_at": 1}}}}),
        json!({"type": "gemini", "id": "g", "timestamp": at, "tokens": {"input": 9, "output": 2, "cached": 4, "thoughts": 1}}),
        json!({"hook_event_name": "Stop", "session_id": "s", "transcript_path": "/t", "last_assistant_message": "done", "background_tasks": []}),
    ]
    .map(|record| format!("{record}\n"));
    let (agents, prices) = (Agents::new(&BTreeMap::new()).unwrap(), Prices::new(&BTreeMap::new()));
    let folder = tempfile::tempdir().unwrap();
    let (path, mut requests) = (folder.path().join("sessions/2027/01/02/t.jsonl"), 0);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    for bytes in mangled(&samples.each_ref().map(String::as_str), 1000) {
        std::fs::write(&path, &bytes).unwrap();
        for agent in agents.iter().filter(|agent| agent.reports()) {
            agent.hook(&serde_json::from_slice(&bytes).unwrap_or_default());
            requests += agent.transcript(&path).read(&prices).map_or(0, |news| news.requests.len());
        }
    }
    assert!(requests > 0);
}

#[test]
fn the_server_outlives_any_request() {
    let crew = Crew::new();
    crew.ok(&["spawn", "--", "cat"]);
    let (server, data) = (crew.status()["pid"].take(), crew.data());
    let samples = [
        ("list", json!({})),
        ("read", json!({"seat": "cat", "history": true})),
        ("resize", json!({"seat": "cat", "size": "80x24"})),
        ("wait", json!({"seat": ["cat"], "timeout": "10ms"})),
        ("ledger", json!({"since": "2h"})),
        ("attach", json!({"focus": "cat"})),
    ]
    .map(|(verb, args)| format!("{}\n", json!({"protocol": seatmux::wire::PROTOCOL, "verb": verb, "args": args})));
    for bytes in mangled(&samples.each_ref().map(String::as_str), 1000) {
        let mut socket = UnixStream::connect(data.join("socket")).unwrap();
        _ = socket.write_all(&bytes).and_then(|()| socket.shutdown(std::net::Shutdown::Write));
        _ = socket.read_to_end(&mut Vec::new());
    }
    assert_eq!((crew.status()["pid"].take(), crew.file(data.join("server.log"))), (server, String::new()));
}
