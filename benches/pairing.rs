//! The time from a guest's key to its echo, through a real sshd behind a relay that delays each way by 50 ms.

#[allow(dead_code, unused_imports)]
#[path = "../tests/support/mod.rs"]
mod support;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc;
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use support::Crew;
use support::person::SHOW_INPUT;
use support::tty::Tty;

const EACH_WAY: Duration = Duration::from_millis(50);
const KEYS: usize = 60;

fn delay(mut from: TcpStream, mut to: TcpStream) {
    let (chunks, due) = mpsc::channel();
    to.set_nodelay(true).unwrap();
    spawn(move || {
        let mut chunk = [0; 1 << 16];
        while let Ok(count @ 1..) = from.read(&mut chunk) {
            _ = chunks.send((Instant::now() + EACH_WAY, chunk[..count].to_vec()));
        }
    });
    spawn(move || {
        for (at, bytes) in due {
            sleep(at.saturating_duration_since(Instant::now()));
            _ = to.write_all(&bytes);
        }
        _ = to.shutdown(Shutdown::Write);
    });
}

fn relay(port: &str) -> String {
    let address = format!("127.0.0.1:{port}");
    support::ssh::listen(move |near| {
        let far = TcpStream::connect(&address).unwrap();
        delay(near.try_clone().unwrap(), far.try_clone().unwrap());
        delay(far, near);
    })
}

/// `key` must be one that the screen does not show yet.
fn measure(what: &str, tty: &Tty, key: &str) {
    tty.wait_for("listening");
    let mut times: Vec<Duration> = (1..=KEYS)
        .map(|count| {
            sleep(Duration::from_millis(60));
            let pressed = Instant::now();
            tty.press(key);
            while tty.text().matches(key).count() < count {
                assert!(pressed.elapsed().as_secs() < 10, "no echo:\n{}", tty.text());
                sleep(Duration::from_micros(200));
            }
            pressed.elapsed()
        })
        .collect();
    times.sort();
    println!("{what:<42} median {:>8.1?}   9 in 10 under {:>8.1?}", times[KEYS / 2], times[KEYS * 9 / 10]);
}

fn main() {
    let crew = Crew::new();
    let port = crew.sshd();
    let slow = relay(&port);
    crew.script("ear", SHOW_INPUT);
    let keys = crew.file(crew.key("me"));
    crew.write(support::ssh::AUTHORIZED_KEYS, &keys);
    measure("ssh and cat alone, over the slow link", &crew.ssh("me", &slow, &["-t", SHOW_INPUT], (80, 24)), "Q");

    let owner = crew.screen(160, 40);
    ["ana", "bo"].into_iter().for_each(|name| drop(crew.invite(name, &["--drive", "--port", &port])));
    let ana = crew.ssh("ana", &slow, &[], (160, 40));
    measure("a guest, over the slow link", &ana, "Q");
    crew.script("busy", "while :; do seq $(date +%S) 99; sleep 0.05; done");
    measure("the same, beside a pane that scrolls", &ana, "X");
    measure("the owner", &owner, "Y");
    let bo = crew.visit("bo", 160, 40);
    let _frozen = bo.freeze();
    // Redraws fill its PTY.
    for _ in 0..100 {
        bo.press("\0r");
        sleep(Duration::from_millis(10));
    }
    measure("the owner, with a frozen guest", &owner, "Z");
}
