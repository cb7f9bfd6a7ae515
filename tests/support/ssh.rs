//! Guests: their keys, and their way in, either through a real sshd on loopback or as sshd would run their line.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::Command;

use super::tty::Tty;
use super::{Crew, finish};

pub const AUTHORIZED_KEYS: &str = "../.ssh/authorized_keys";
const SSHD: &str = "/usr/sbin/sshd";

/// Serves a free port of loopback, which it gives.
pub fn listen(mut serve: impl FnMut(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().flatten().for_each(&mut serve));
    port.to_string()
}

/// A port on which something says these words and hangs up.
pub fn greeter(words: &'static str) -> String {
    listen(|mut caller| _ = caller.write_all(words.as_bytes()))
}

impl Crew {
    /// Makes the key `~/NAME`, and gives the path of its public half.
    pub fn key(&self, name: &str) -> String {
        let path = self.home.join(name).display().to_string();
        finish(self.program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", &path]).spawn().unwrap()).ok();
        path + ".pub"
    }

    /// Adds a guest with a new key, and gives what that printed.
    #[track_caller]
    pub fn invite(&self, name: &str, flags: &[&str]) -> String {
        let (key, port) = (self.key(name), greeter("SSH-2.0-stand-in\r\n"));
        let port = if flags.contains(&"--port") { &[][..] } else { &["--port", &port] };
        self.ok(&[&["share", "add", name, "--key", &key, "--yes"], port, flags].concat())
    }

    pub fn forced_command(&self, name: &str) -> String {
        let file = self.file(AUTHORIZED_KEYS);
        let line = file.lines().find(|line| line.contains(&format!("seatmux-guest:{name}:"))).unwrap();
        line.split('"').nth(1).unwrap().into()
    }

    /// Runs a guest's forced command, and waits for the first frame.
    pub fn visit(&self, name: &str, cols: u16, rows: u16) -> Tty {
        let tty = self.tty_running("/bin/sh", &["-c", &format!("exec {}", self.forced_command(name))], cols, rows);
        tty.wait_for("╭");
        tty
    }

    /// Starts an sshd that allows all that it can, so that only a key's own line holds a guest back. Gives its port.
    pub fn sshd(&self) -> String {
        self.key("host");
        let (home, path) = (self.home.display(), &self.env["PATH"]);
        let config = format!(
            "HostKey {home}/host\nAuthorizedKeysFile {home}/.ssh/authorized_keys\nStrictModes no\nUsePAM no\n\
             AuthenticationMethods publickey\nPrintMotd no\nPrintLastLog no\nSetEnv HOME={home} PATH={path}\n\
             AllowTcpForwarding yes\nAllowStreamLocalForwarding yes\nSubsystem sftp internal-sftp\n\
             AcceptEnv SEATMUX_* XDG_* EDITOR VISUAL\n"
        );
        self.write("../sshd_config", &config);
        let (home, env) = (self.home.clone(), self.env.clone());
        listen(move |caller| {
            let mut sshd = Command::new(SSHD);
            sshd.arg("-i").arg("-f").arg(home.join("sshd_config")).arg("-E").arg(home.join("sshd.log"));
            sshd.env_clear().envs(&env).stdin(OwnedFd::from(caller.try_clone().unwrap())).stdout(OwnedFd::from(caller));
            let mut sshd = sshd.spawn().expect("these tests need openssh-server");
            std::thread::spawn(move || sshd.wait());
        })
    }

    /// The arguments with which `ssh` comes in as that guest, reading nothing of the machine's own.
    pub fn ssh_args(&self, name: &str, port: &str) -> Vec<String> {
        let options = "IdentitiesOnly=yes IdentityAgent=none BatchMode=yes StrictHostKeyChecking=no \
                       UserKnownHostsFile=/dev/null GlobalKnownHostsFile=/dev/null LogLevel=INFO";
        let key = self.home.join(name).display().to_string();
        let options = options.split(' ').flat_map(|option| ["-o", option]);
        ["-F", "none", "-i", &key, "-p", port]
            .into_iter()
            .chain(options)
            .chain(["127.0.0.1"])
            .map(String::from)
            .collect()
    }

    pub fn ssh(&self, name: &str, port: &str, more: &[&str], (cols, rows): (u16, u16)) -> Tty {
        let args = self.ssh_args(name, port);
        self.tty_running(
            "ssh",
            &args.iter().map(String::as_str).chain(more.iter().copied()).collect::<Vec<_>>(),
            cols,
            rows,
        )
    }
}
