//! An authorized_keys file. Marked lines come and go, and every other byte stays as it was.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::PublicKey;
use crate::model::{Context, ErrorKind, Result};

/// `restrict` turns off every forwarding, `~/.ssh/rc`, and whatever a later OpenSSH adds.
const OPTIONS: &str = "restrict,pty";
const MARK: &str = "seatmux-guest";

pub struct AuthorizedKeys {
    /// With links followed, so that a link stays one.
    path: PathBuf,
    bytes: Vec<u8>,
}

impl AuthorizedKeys {
    /// A file that is not there is empty.
    pub fn read(path: &Path) -> Result<Self> {
        match path.canonicalize().and_then(|path| Ok(Self { bytes: std::fs::read(&path)?, path })) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
                Ok(Self { path: path.into(), bytes: Vec::new() })
            }
            read => read.cannot(format!("read {}", path.display())),
        }
    }

    fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.split_inclusive(|byte| *byte == b'\n')
    }

    /// sshd takes the first line that has a key, so a second could restrict nothing.
    pub fn check_lacks(&self, keys: &[PublicKey]) -> Result<()> {
        let encoded: Vec<String> = keys.iter().map(PublicKey::encoded).collect();
        for (line, number) in self.lines().zip(1..).filter(|(line, _)| !line.trim_ascii().starts_with(b"#")) {
            let is_there = |key: &String| line.split(u8::is_ascii_whitespace).any(|word| word == key.as_bytes());
            if let Some(key) = encoded.iter().position(is_there).map(|index| keys[index].fingerprint()) {
                let error = format!("{}:{number} lets the key {key} in already", self.path.display());
                return Err(ErrorKind::Refused.because(error).hint("use another key, or take that line out first"));
            }
        }
        Ok(())
    }

    /// Adds a line for each key, with which it can only run `command`.
    pub fn add(mut self, keys: &[PublicKey], command: &[String], name: &str, pass: &str) -> Result<()> {
        self.check_lacks(keys)?;
        let command = command.iter().map(|word| quoted(word)).collect::<Result<Vec<_>>>()?.join(" ");
        let line = |key| format!("{OPTIONS},command=\"{command}\" {key} {MARK}:{name}:{pass}\n");
        // Before a last line that has no end, which so need not be given one.
        let at = memchr::memrchr(b'\n', &self.bytes).map_or(0, |end| end + 1);
        self.bytes.splice(at..at, keys.iter().map(line).collect::<String>().into_bytes());
        self.write()
    }

    pub fn remove(self, name: &str, pass: &str) -> Result<()> {
        let mark = format!(" {MARK}:{name}:{pass}");
        let kept = self.lines().filter(|line| !line.trim_ascii_end().ends_with(mark.as_bytes()));
        let bytes: Vec<u8> = kept.flatten().copied().collect();
        if bytes == self.bytes { Ok(()) } else { Self { bytes, ..self }.write() }
    }

    /// All at once, since half a file would lock the owner out.
    fn write(&self) -> Result<()> {
        let replace = || {
            let folder = self.path.parent().unwrap_or(&self.path);
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&self.bytes)?;
            if let Ok(before) = self.path.metadata() {
                file.as_file().set_permissions(before.permissions())?;
            }
            file.as_file().sync_all()?;
            file.persist(&self.path).map(drop).map_err(|failure| failure.error)
        };
        replace().cannot(format!("write {}", self.path.display()))
    }
}

/// One word for the login shell, inside sshd's double quotes. Shells do not agree on a backslash.
fn quoted(word: &str) -> Result<String> {
    if word.contains(|c: char| c.is_control() || c == '\\') {
        return Err(ErrorKind::Refused.because(format!("the path {word:?} cannot stand in authorized_keys")));
    }
    Ok(format!("'{}'", word.replace('\'', r"'\''").replace('"', "\\\"")))
}
