//! What stream mode costs the server, with 100 agents at work and 6 of them on screen. Linux only.
//!
//! One server is measured with the mask off and on by turns, so that the machine's other load falls on both alike.

#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use support::{Crew, made_up};

const AGENTS: usize = 100;
const SHOWN: usize = 6;
const ROUNDS: u32 = 12;
const ROUND: Duration = Duration::from_secs(2);
const SETTLING: Duration = Duration::from_millis(400);

/// A spinner at 20 Hz, and four coloured lines of code a second.
fn work() {
    let mut lines = include_str!("../src/mask/label.rs").lines().cycle().skip(std::process::id() as usize % 100);
    for tick in 0usize.. {
        let code = (tick % 5 == 0).then(|| lines.next()).flatten();
        let line = code.map(|code| format!("\x1b[38;5;{}m{:.50}\x1b[m\n", tick % 256, code.trim())).unwrap_or_default();
        let frame = format!("\x1b[?2026h\r\x1b[2K{line}{} {}s\x1b[?2026l", ['|', '/', '-', '+'][tick % 4], tick / 20);
        rustix::io::write(std::io::stdout(), frame.as_bytes()).unwrap();
        sleep(Duration::from_millis(50));
    }
}

fn main() {
    if std::env::args().any(|word| word == "work") {
        return work();
    }
    let (mut crew, program) = (Crew::new(), std::env::current_exe().unwrap());
    crew.env.extend((20..50).map(|length| (format!("N{length}_TOKEN"), made_up(length))));
    for agent in 0..AGENTS {
        let workspace = if agent < SHOWN { "shop".into() } else { format!("w{}", agent / 4) };
        crew.ok(&["spawn", "--workspace", &workspace, "--", program.to_str().unwrap(), "work"]);
    }
    let (tty, server) = (crew.screen(200, 50), crew.json(&["server", "status"])["pid"].clone());
    let cpu = || {
        let counts = std::fs::read_to_string(format!("/proc/{server}/schedstat")).unwrap();
        Duration::from_nanos(counts.split(' ').next().unwrap().parse().unwrap())
    };
    let measure = |keys: &str| {
        tty.press(keys);
        sleep(SETTLING);
        let (before, began) = (cpu(), Instant::now());
        sleep(ROUND);
        100.0 * (cpu() - before).div_duration_f64(began.elapsed()) / f64::from(ROUNDS)
    };
    sleep(3 * ROUND);
    let (on, off) = (0..ROUNDS).fold((0.0, 0.0), |(on, off), _| (on + measure("\0S"), off + measure("\0Sy")));
    println!("server CPU: {off:.2}% unmasked, {on:.2}% masked, which is {:+.1}%", 100.0 * (on / off - 1.0));
}
