//! All that differs between Linux and macOS. Of other processes, Linux tells through /proc, and macOS through `ps`.

use std::collections::{HashMap, HashSet};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

pub use self::os::{CONFIG_FOLDER, HOW_TO_START_SSHD, OPENER};
use crate::wire::Env;

/// How long processes get to end by themselves before they are killed.
const GRACE: Duration = Duration::from_secs(3);
const ORPHAN_WAIT: Duration = Duration::from_secs(60);

struct Process {
    pid: u32,
    parent: u32,
    session: u32,
    is_marked: bool,
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

pub fn signal_group(leader: u32, signal: Signal) {
    if let Some(leader) = pid(leader) {
        _ = rustix::process::kill_process_group(leader, signal);
    }
}

/// Ends the session of `leader`, every process that has all the `marks` in its environment, and their descendants.
/// It asks first, and returns when they are gone.
pub fn end_processes(leader: Option<u32>, marks: &[String]) {
    let began = Instant::now();
    let mut asked = HashSet::new();
    while began.elapsed() < 2 * GRACE {
        let living = family(leader, marks, &asked);
        if living.is_empty() {
            return;
        }
        for (number, process) in living.into_iter().filter_map(|number| Some((number, pid(number)?))) {
            let signals: &[Signal] = match asked.insert(number) {
                _ if began.elapsed() > GRACE => &[Signal::KILL],
                // An interactive shell ignores TERM, and a stopped process hears nothing until it continues.
                true => &[Signal::TERM, Signal::HUP, Signal::CONT],
                false => &[],
            };
            signals.iter().for_each(|&signal| _ = rustix::process::kill_process(process, signal));
        }
        std::thread::sleep(Duration::from_millis(2) + began.elapsed() / 8);
    }
}

/// `known` are those found earlier, which may since have lost the parent by which they were found.
fn family(leader: Option<u32>, marks: &[String], known: &HashSet<u32>) -> Vec<u32> {
    let mut children: HashMap<u32, Vec<u32>> = HashMap::new();
    let mut family = Vec::new();
    for process in os::processes(marks) {
        match process.is_marked || known.contains(&process.pid) || leader == Some(process.session) {
            true => family.push(process.pid),
            false => children.entry(process.parent).or_default().push(process.pid),
        }
    }
    let mut next = 0;
    while let Some(parent) = family.get(next) {
        family.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    family
}

/// Waits, for a while, until no program of these names that an earlier server started still runs.
pub fn wait_for_orphans(names: &[&str]) {
    let (began, own) = (Instant::now(), std::process::id());
    let session = rustix::process::getsid(None).map(|session| session.as_raw_pid().unsigned_abs());
    let is_orphan = |process: &Process| Ok(process.session) == session && process.parent != own;
    let mut orphans: Vec<_> = os::processes(&[]).into_iter().filter(is_orphan).map(|process| process.pid).collect();
    orphans.retain(|&orphan| names.contains(&name_of(orphan).as_str()));
    while !orphans.is_empty() && began.elapsed() < ORPHAN_WAIT {
        std::thread::sleep(Duration::from_millis(2) + began.elapsed() / 8);
        orphans = os::processes(&[]).iter().map(|process| process.pid).filter(|pid| orphans.contains(pid)).collect();
    }
}

/// A file that is only memory, and so cannot meet a full disk. Only Linux has it.
pub fn shared_memory() -> Option<OwnedFd> {
    os::shared_memory()
}

/// The bytes of memory that are available, and of all memory.
pub fn memory() -> Option<(u64, u64)> {
    os::memory()
}

/// The command that puts its input on the clipboard of the desktop that has this environment.
pub fn copier(env: &Env) -> Option<&'static [&'static str]> {
    os::copier(env)
}

pub fn folder_of(process: u32) -> Option<PathBuf> {
    os::folder_of(process)
}

pub fn name_of(process: u32) -> String {
    os::name_of(process).trim().into()
}

#[cfg(target_os = "linux")]
mod os {
    use super::*;

    /// Where `directories` puts it in a HOME that has no XDG variables.
    pub const CONFIG_FOLDER: &str = ".config/seatmux";
    pub const HOW_TO_START_SSHD: &str = "install openssh-server, and run `sudo systemctl start ssh` (or `sshd`)";
    /// It opens a web address.
    pub const OPENER: &str = "xdg-open";

    pub fn copier(env: &Env) -> Option<&'static [&'static str]> {
        let on_x = || env.contains_key("DISPLAY").then_some(&["xclip", "-selection", "clipboard"][..]);
        if env.contains_key("WAYLAND_DISPLAY") { Some(&["wl-copy"]) } else { on_x() }
    }

    pub fn memory() -> Option<(u64, u64)> {
        let listed = std::fs::read_to_string("/proc/meminfo").ok()?;
        let bytes = |name| {
            let kilobytes = listed.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?;
            Some(kilobytes.parse::<u64>().ok()? << 10)
        };
        bytes("MemAvailable:").zip(bytes("MemTotal:"))
    }

    /// All but zombies.
    pub fn processes(marks: &[String]) -> Vec<Process> {
        let read = |entry: std::fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read(entry.path().join("stat")).ok()?;
            let stat = String::from_utf8_lossy(&stat);
            let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
            fields.next().filter(|state| *state != "Z")?;
            let env = std::fs::read(entry.path().join("environ")).unwrap_or_default();
            let is_marked = marks.iter().all(|mark| env.split(|&byte| byte == 0).any(|set| set == mark.as_bytes()));
            Some(Process {
                pid,
                parent: fields.next()?.parse().ok()?,
                session: fields.nth(1)?.parse().ok()?,
                is_marked,
            })
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
    }

    pub fn folder_of(process: u32) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/{process}/cwd")).ok()
    }

    pub fn shared_memory() -> Option<OwnedFd> {
        rustix::fs::memfd_create("seatmux", rustix::fs::MemfdFlags::CLOEXEC).ok()
    }

    pub fn name_of(process: u32) -> String {
        std::fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default()
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use super::*;

    pub const CONFIG_FOLDER: &str = "Library/Application Support/seatmux";
    pub const HOW_TO_START_SSHD: &str = "turn on Remote Login, under General and Sharing in System Settings";
    pub const OPENER: &str = "open";

    pub fn copier(_: &Env) -> Option<&'static [&'static str]> {
        Some(&["pbcopy"])
    }

    /// macOS compresses and swaps by itself, and is not asked.
    pub fn memory() -> Option<(u64, u64)> {
        None
    }

    fn printed(program: &str, args: &[&str]) -> String {
        let output = std::process::Command::new(program).args(args).output();
        output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
    }

    /// All but zombies.
    pub fn processes(marks: &[String]) -> Vec<Process> {
        let read = |line: &str| {
            let mut fields = line.split_whitespace();
            let (pid, parent) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
            fields.next().filter(|state| !state.starts_with('Z'))?;
            let is_marked = marks.iter().all(|mark| format!("{line} ").contains(&format!(" {mark} ")));
            let session = rustix::process::getsid(Some(super::pid(pid)?)).ok()?.as_raw_pid().unsigned_abs();
            Some(Process { pid, parent, session, is_marked })
        };
        printed("/bin/ps", &["-axEww", "-o", "pid=,ppid=,state=,command="]).lines().filter_map(read).collect()
    }

    pub fn folder_of(process: u32) -> Option<PathBuf> {
        let listed = printed("/usr/sbin/lsof", &["-a", "-d", "cwd", "-Fn", "-p", &process.to_string()]);
        listed.lines().find_map(|line| line.strip_prefix('n')).map(PathBuf::from)
    }

    pub fn shared_memory() -> Option<OwnedFd> {
        None
    }

    pub fn name_of(process: u32) -> String {
        printed("/bin/ps", &["-o", "ucomm=", "-p", &process.to_string()])
    }
}
