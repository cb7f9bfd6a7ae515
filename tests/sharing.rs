//! `share`, and what it does to authorized_keys.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::ssh::{AUTHORIZED_KEYS, greeter, listen};
use crate::support::{Crew, finish};

fn refusal(crew: &Crew, name: &str, flags: &[&str]) -> String {
    let ran = crew.run(&[&["share", "add", name, "--port", &greeter("")], flags].concat());
    assert_ne!(ran.status, 0, "{ran:?}");
    ran.err
}

#[test]
fn a_guest_is_one_restricted_line_and_the_files_other_bytes_stay() {
    let crew = Crew::new();
    let (link, real) = (crew.repo.join(AUTHORIZED_KEYS), crew.home.join("dotfile"));
    let before = b"# mine \xff\r\n\n  ssh-rsa AAAA me@home \r\nssh-rsa BBBB no line end";
    std::fs::write(&real, before).unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&real, &link).unwrap();
    crew.invite("ana", &["--drive"]);
    crew.invite("an", &["--drive", "--for", "2h"]);
    crew.ok(&["share", "remove", "an"]);

    let text = String::from_utf8_lossy(&std::fs::read(&link).unwrap()).into_owned();
    let ours: Vec<_> = text.lines().filter(|line| line.contains("seatmux-guest:")).collect();
    assert!(
        matches!(ours[..], [line] if line.starts_with("restrict,pty,command=\"") && line.contains(":ana:")),
        "{text}"
    );
    let listed = finish(crew.program("ssh-keygen", &["-l", "-f", "../ana.pub"]).spawn().unwrap()).ok();
    assert_eq!(crew.json(&["share", "list"])[0]["keys"][0], listed.split(' ').nth(1).unwrap());
    crew.ok(&["share", "remove", "ana"]);
    assert_eq!(std::fs::read(&real).unwrap(), before);
    assert!(link.is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
    assert_eq!(crew.ok(&["share", "list"]), "No guests. `seatmux share add` lets one in.");
}

#[test]
fn it_prints_the_command_to_pass_on_and_says_when_no_sshd_listens() {
    let crew = Crew::new();
    let said = crew.invite("ana", &["--drive"]);
    assert!(said.contains("This gives them your account") && said.contains("ssh -p ") && !said.contains("No sshd"));
    assert!(crew.invite("bo", &["--drive", "--port", &greeter("HTTP")]).contains("No sshd is listening"));
    let mode = |path: &str| crew.repo.join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("../.ssh"), mode(AUTHORIZED_KEYS)), (0o700, 0o600));
}

#[test]
fn it_asks_first_and_is_no_agents_to_use() {
    let crew = Crew::new();
    let (key, port) = (crew.key("ana"), greeter(""));
    assert!(refusal(&crew, "ana", &["--key", &key, "--drive"]).contains("needs a person's yes"));
    let add = ["share", "add", "ana", "--key", &key, "--drive", "--port", &port];
    let mut declining = crew.tty(&add, 200, 24);
    declining.wait_for("Let ana drive shop, and so use your account?");
    declining.press("\r");
    assert_eq!(declining.wait_for_exit(), 1);
    let prompt = format!("RUN: seatmux {} --yes 2>&1", add.join(" "));
    crew.ok(&["spawn", "--name", "lead", "--agent", "alpha", "--prompt", &prompt]);
    crew.wait_for_text("lead", "`share add` is not for a seat");
    assert_eq!(crew.file(AUTHORIZED_KEYS), "");
    let accepting = crew.tty(&add, 200, 24);
    accepting.press("y\r");
    accepting.wait_for("ana may drive shop until removed");
}

#[test]
fn of_a_key_file_only_the_keys_are_taken() {
    let crew = Crew::new();
    let key = crew.file(crew.key("ana")).split(' ').take(2).collect::<Vec<_>>().join(" ");
    let with = |text: &str| {
        crew.write("../given", text);
        refusal(&crew, "ana", &["--key", "../given", "--drive", "--yes"])
    };
    assert!(with(&format!("{key}\ncommand=\"sh\" {key}")).contains("given:2: this is no public key"));
    assert!(with(&key[..key.len() - 8]).contains("no public key"));
    assert!(with(&key.replace("ssh-ed25519", "ssh-rsa")).contains("no public key"));
    assert!(with("\n").contains("has no public key"));
    assert!(with(&crew.file("../ana")).contains("is a private key"));
    for name in ["a\"b", "a\nb", "Owner"] {
        refusal(&crew, name, &["--key", "../ana.pub", "--drive", "--yes"]);
    }
    assert_eq!(crew.file(AUTHORIZED_KEYS), "");

    crew.write("../given", &format!("\u{feff}\r\n# hers\r\n{key} \",command=\"sh\" $(id)\r\n{key}\r\n"));
    crew.ok(&["share", "add", "ana", "--key", "../given", "--drive", "--yes", "--port", &greeter("")]);
    let file = crew.file(AUTHORIZED_KEYS);
    assert!(file.lines().count() == 1 && file.contains(&format!("\" {key} seatmux-guest:ana:")), "{file}");
}

#[test]
fn a_key_that_gets_in_already_is_refused_since_sshd_would_take_its_first_line() {
    let crew = Crew::new();
    let key = crew.key("ana");
    crew.write(AUTHORIZED_KEYS, &format!("# {0}{0}", crew.file(&key)));
    assert!(refusal(&crew, "ana", &["--key", &key, "--drive", "--yes"]).contains("authorized_keys:2 lets the key"));
}

#[test]
fn a_github_users_keys_each_get_a_line() {
    let mut crew = Crew::new();
    let keys = crew.file(crew.key("laptop")) + &crew.file(crew.key("desk"));
    let port = listen(move |mut caller| {
        let head: Vec<_> =
            BufReader::new(&caller).lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
        let (status, body) = match head[0].split(' ').nth(1) {
            Some("/ana.keys") => (200, &*keys),
            Some("/keyless.keys") => (200, ""),
            _ => (404, ""),
        };
        _ = write!(caller, "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    });
    crew.env.insert("GITHUB_SERVER_URL".into(), format!("http://127.0.0.1:{port}"));
    for (user, cause) in [("nobody", "no user named"), ("keyless", "has no public key"), ("a/../b", "cannot name")] {
        assert!(refusal(&crew, "ana", &["--github", user, "--drive", "--yes"]).contains(cause));
    }
    crew.ok(&["share", "add", "ana", "--github", "ana", "--drive", "--yes", "--port", &greeter("")]);
    assert_eq!(crew.file(AUTHORIZED_KEYS).matches("seatmux-guest:ana:").count(), 2);
    crew.ok(&["share", "remove", "ana"]);
    assert_eq!(crew.file(AUTHORIZED_KEYS), "");
}
