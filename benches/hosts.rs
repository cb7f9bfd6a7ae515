//! What a hundred far seats cost at home: CPU, memory, and bytes on the link. It needs Linux and sshd.

#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use support::host::Host;
use support::{Crew, eventually};

const SEATS: usize = 100;
const SPAN: Duration = Duration::from_secs(20);
/// After a key, it redraws a line of 80 columns ten times a second, as an agent's spinner does.
const PROGRAM: &str =
    r#"echo ready; read -r _; exec bash -c 'while :; do printf "\r%079d" $((++n)); read -rt 0.1; done'"#;

fn proc_file(pid: u64, name: &str) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap_or_default()
}

fn numbers(text: &str) -> impl Iterator<Item = u64> {
    text.split_whitespace().filter_map(|word| word.parse().ok())
}

fn cpu(pids: &[u64]) -> Duration {
    Duration::from_nanos(pids.iter().filter_map(|&pid| numbers(&proc_file(pid, "schedstat")).next()).sum())
}

/// Shared pages are divided among those who share them.
fn megabytes(pids: &[u64]) -> f64 {
    let own =
        |pid: &u64| numbers(proc_file(*pid, "smaps_rollup").lines().find(|line| line.starts_with("Pss:"))?).next();
    pids.iter().filter_map(own).sum::<u64>() as f64 / 1024.0
}

fn measure(state: &str, host: &Host, groups: &[(&str, Vec<u64>)]) {
    let (bytes, before): (_, Vec<_>) = (host.bytes(), groups.iter().map(|(_, pids)| cpu(pids)).collect());
    std::thread::sleep(SPAN);
    println!("{state}: {:.1} kB/s on the link", (host.bytes() - bytes) as f64 / 1000.0 / SPAN.as_secs_f64());
    for ((name, pids), before) in groups.iter().zip(before) {
        let share = 100.0 * (cpu(pids) - before).div_duration_f64(SPAN);
        println!("  {name:8}{share:6.2}% of a core {:7.1} MB", megabytes(pids));
    }
}

fn main() {
    let host = Host::new();
    let crew = Crew::new().with_hosts(&host.config("far", &format!("slots = {SEATS}")));
    let names: Vec<_> = (0..SEATS).map(|number| format!("s{number}")).collect();
    for name in &names {
        crew.ok(&["spawn", "--name", name, "--host", "far", "--", "sh", "-c", PROGRAM]);
    }
    names.iter().for_each(|name| drop(crew.wait_for_text(name, "ready")));
    let seats = || crew.json(&["list"]).as_array().unwrap().clone();
    let relays: Vec<_> = seats().iter().filter_map(|seat| seat["pid"].as_u64()).collect();
    let children = |pid: &u64| numbers(&proc_file(*pid, &format!("task/{pid}/children"))).collect::<Vec<_>>();
    let pipes = relays.iter().flat_map(children).collect();
    let server = Vec::from_iter(crew.json(&["server", "status"])["pid"].as_u64());
    let groups = [("server", server), ("relays", relays), ("ssh", pipes)];
    measure("at rest", &host, &groups);
    names.iter().for_each(|name| drop(crew.ok(&["keys", name, "Enter"])));
    measure("all at work", &host, &groups);

    let wait_until_down = |count: usize| {
        let down = || seats().iter().filter(|seat| seat["outage"].is_string()).count();
        eventually(|| Some(down()).filter(|down| *down != count).map_or(Ok(()), Err));
    };
    host.cut();
    wait_until_down(SEATS);
    host.mend();
    let began = Instant::now();
    wait_until_down(0);
    println!("all back after an outage: {:.1?}", began.elapsed());
}
