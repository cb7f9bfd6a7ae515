//! Another machine: a HOME of its own behind a real sshd on loopback, over a wire that can be cut.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use super::Crew;
use super::crew::SEATMUX;
use super::ssh::{AUTHORIZED_KEYS, listen};

pub struct Host {
    pub there: Crew,
    port: String,
    wire: Arc<Mutex<Wire>>,
}

#[derive(Default)]
struct Wire {
    is_cut: bool,
    ends: Vec<TcpStream>,
    bytes: usize,
    /// The connections made before this number carry nothing, and say nothing of it.
    first_heard: usize,
    connections: usize,
}

impl Host {
    pub fn new() -> Self {
        let there = Crew::new();
        std::os::unix::fs::symlink(SEATMUX, there.home.join("bin/seatmux")).unwrap();
        std::fs::remove_file(there.home.join(".gitconfig")).unwrap();
        there.write(AUTHORIZED_KEYS, &there.file(there.key("visitor")));
        let (sshd, wire) = (there.sshd(), Arc::new(Mutex::new(Wire::default())));
        let shared = wire.clone();
        let port = listen(move |near| {
            let mut wire = shared.lock().unwrap();
            if !wire.is_cut {
                let far = TcpStream::connect(format!("127.0.0.1:{sshd}")).unwrap();
                let number = wire.connections;
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (from, to, wire) = (from.try_clone().unwrap(), to.try_clone().unwrap(), shared.clone());
                    std::thread::spawn(move || carry(from, to, number, &wire));
                }
                wire.connections += 1;
                wire.ends.push(near);
            }
        });
        Self { there, port, wire }
    }

    /// Its table for config.toml.
    pub fn config(&self, name: &str, more: &str) -> String {
        let command = [vec!["ssh".into()], self.there.ssh_args("visitor", &self.port)].concat();
        format!("[hosts.{name}]\ncommand = {command:?}\nroot = '~/work'\n{more}\n")
    }

    pub fn cut(&self) {
        let mut wire = self.wire.lock().unwrap();
        wire.is_cut = true;
        wire.ends.drain(..).for_each(|end| _ = end.shutdown(Shutdown::Both));
    }

    /// As when a laptop changes networks.
    pub fn fall_silent(&self) {
        let mut wire = self.wire.lock().unwrap();
        wire.first_heard = wire.connections;
    }

    pub fn mend(&self) {
        self.wire.lock().unwrap().is_cut = false;
    }

    /// In both directions, with all that ssh adds.
    pub fn bytes(&self) -> usize {
        self.wire.lock().unwrap().bytes
    }
}

fn carry(mut from: TcpStream, mut to: TcpStream, number: usize, wire: &Mutex<Wire>) {
    let mut bytes = [0; 16 << 10];
    let is_heard = || number >= wire.lock().unwrap().first_heard;
    _ = to.set_nodelay(true);
    while let Ok(count @ 1..) = from.read(&mut bytes) {
        wire.lock().unwrap().bytes += count;
        if is_heard() && to.write_all(&bytes[..count]).is_err() {
            break;
        }
    }
    if is_heard() {
        _ = to.shutdown(Shutdown::Both);
    }
}

impl Crew {
    pub fn with_hosts(self, tables: &str) -> Self {
        self.write(self.config_file(), &format!("{}\n{tables}", self.file(self.config_file())));
        self
    }
}
