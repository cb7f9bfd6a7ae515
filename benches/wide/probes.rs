//! Ways to time seatmux from outside: a bare terminal, an MCP client, and the server's own process.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::BorrowedFd;
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize};
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::{Value, json};

use crate::support::Crew;
use crate::support::crew::SEATMUX;

pub fn timed<T>(job: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    std::hint::black_box(job());
    began.elapsed()
}

/// Prints the median and the 95th percentile of `runs` samples.
pub fn report(what: &str, runs: usize, sample: impl FnMut(usize) -> Duration) {
    let mut times: Vec<_> = (0..runs).map(sample).map(|time| time.as_secs_f64() * 1000.0).collect();
    times.sort_by(f64::total_cmp);
    println!("{what:<58}{:>10.2} ms   p95 {:>9.2}", times[runs / 2], times[runs * 95 / 100]);
}

/// A terminal that only counts and finds bytes, so that it adds next to nothing to a time.
pub struct Terminal {
    pty: File,
    client: Box<dyn portable_pty::Child + Send + Sync>,
}

impl Terminal {
    pub fn open(crew: &Crew, args: &[&str], cols: u16, rows: u16) -> Self {
        let pair = portable_pty::native_pty_system().openpty(PtySize { cols, rows, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(SEATMUX);
        command.args(args);
        command.cwd(&crew.repo);
        command.env_clear();
        crew.env.iter().for_each(|(name, value)| command.env(name, value));
        // SAFETY: `pair.master` owns the descriptor, and outlives this borrow.
        let pty = unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) }.try_clone_to_owned().unwrap();
        Self { pty: pty.into(), client: pair.slave.spawn_command(command).unwrap() }
    }

    pub fn press(&mut self, keys: &str) {
        self.pty.write_all(keys.as_bytes()).unwrap();
    }

    fn read_within(&mut self, limit: Duration) -> Option<Vec<u8>> {
        let ready = poll(&mut [PollFd::new(&self.pty, PollFlags::IN)], Some(&limit.try_into().unwrap())).unwrap();
        let mut chunk = [0; 1 << 14];
        (ready > 0).then(|| self.pty.read(&mut chunk).map(|count| chunk[..count].to_vec()).unwrap())
    }

    /// Reads until these bytes come.
    pub fn until(&mut self, wanted: &str) {
        let mut seen = Vec::new();
        while memchr::memmem::find(&seen, wanted.as_bytes()).is_none() {
            seen.drain(..seen.len().saturating_sub(wanted.len()));
            seen.extend(self.read_within(Duration::from_secs(60)).unwrap_or_else(|| panic!("{wanted} never came")));
        }
    }

    pub fn drain(&mut self, span: Duration) {
        let began = Instant::now();
        while let Some(left) = span.checked_sub(began.elapsed()) {
            self.read_within(left);
        }
    }

    /// From the keys to the last byte of all that they cause.
    pub fn frame(&mut self, keys: &str) -> Duration {
        let began = Instant::now();
        self.press(keys);
        self.read_within(Duration::from_secs(60)).unwrap_or_else(|| panic!("{keys:?} drew nothing"));
        let mut last = began.elapsed();
        while self.read_within(Duration::from_millis(12)).is_some() {
            last = began.elapsed();
        }
        self.drain(Duration::from_millis(120));
        last
    }

    pub fn echo(&mut self, run: usize) -> Duration {
        let mark = char::from_u32('α' as u32 + run as u32 % 20).unwrap().to_string();
        let time = timed(|| (self.press(&mark), self.until(&mark)));
        self.press("\r");
        self.drain(Duration::from_millis(15));
        time
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.client.kill();
        _ = self.client.wait();
    }
}

pub struct Mcp(Child, BufReader<ChildStdout>);

impl Mcp {
    pub fn start(crew: &Crew) -> Self {
        let mut child = crew.program(SEATMUX, &["mcp"]).stdin(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut client = Self(child, replies);
        client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}));
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: Value) {
        self.0.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> String {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        (&mut self.1).lines().next().unwrap().unwrap()
    }

    pub fn call(&mut self, name: &str, arguments: Value) {
        let reply = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        assert!(reply.contains(r#""isError":false"#), "{reply}");
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.0.stdin.take();
        _ = self.0.wait();
    }
}

/// The server's CPU time so far in seconds, and its memory in MB. Linux only.
pub fn load_of(pid: &Value) -> (f64, f64) {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks: f64 = stat
        .rsplit_once(')')
        .unwrap()
        .1
        .split_whitespace()
        .skip(11)
        .take(2)
        .map(|ticks| ticks.parse::<f64>().unwrap())
        .sum();
    let memory = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let kilobytes: f64 = memory
        .lines()
        .find_map(|line| line.strip_prefix("Pss:"))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    (ticks / 100.0, kilobytes / 1024.0)
}
