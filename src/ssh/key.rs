//! Public keys. Only a key's type and bytes are kept, so no word of its file can reach authorized_keys.

use std::fmt::{self, Display};

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use crate::model::{ErrorKind, Result};

/// Each type, and how many fields follow its name in a key's bytes.
const TYPES: [(&str, usize); 7] = [
    ("ssh-ed25519", 1),
    ("ssh-rsa", 2),
    ("ecdsa-sha2-nistp256", 2),
    ("ecdsa-sha2-nistp384", 2),
    ("ecdsa-sha2-nistp521", 2),
    ("sk-ssh-ed25519@openssh.com", 2),
    ("sk-ecdsa-sha2-nistp256@openssh.com", 3),
];
const PRIVATE: &str = "PRIVATE KEY-----";
const MOST_KEYS: usize = 32;
/// Twice what the largest RSA key takes, and still within the line that sshd reads.
const MOST_BYTES: usize = 4200;

#[derive(Debug, Clone, PartialEq)]
pub struct PublicKey {
    kind: &'static str,
    bytes: Vec<u8>,
}

impl PublicKey {
    /// Whether the text is meant as a key, and not as the name of a file.
    pub fn is_written_out(text: &str) -> bool {
        let first_word = text.trim_start().split_once(' ').map(|(word, _)| word);
        text.contains(PRIVATE) || TYPES.iter().any(|(kind, _)| Some(*kind) == first_word)
    }

    /// One key a line. Errors name `source`, and never quote the text, which may be a private key.
    pub fn read_all(text: &str, source: &str) -> Result<Vec<PublicKey>> {
        let invalid = |what: String| ErrorKind::Invalid.because(format!("{source}{what}"));
        if text.contains(PRIVATE) {
            return Err(
                invalid(" is a private key".into()).hint("give the .pub file beside it, and keep this one secret")
            );
        }
        let mut keys = Vec::new();
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let key = PublicKey::parse(line).ok_or_else(|| {
                invalid(format!(":{number}: this is no public key")).hint(
                    "a line reads `ssh-ed25519 AAAA…`, with nothing before it; `ssh-keygen -i` converts other forms",
                )
            })?;
            if !keys.contains(&key) {
                keys.push(key);
            }
            if keys.len() > MOST_KEYS {
                return Err(invalid(format!(" is over the limit of {MOST_KEYS} keys")));
            }
        }
        if keys.is_empty() { Err(invalid(" has no public key".into())) } else { Ok(keys) }
    }

    fn parse(line: &str) -> Option<PublicKey> {
        let mut words = line.split_whitespace();
        let named = words.next()?;
        let (kind, count) = TYPES.into_iter().find(|(kind, _)| kind.eq_ignore_ascii_case(named))?;
        let bytes = BASE64_STANDARD.decode(words.next()?).ok().filter(|bytes| bytes.len() <= MOST_BYTES)?;
        let (mut rest, mut fields) = (&bytes[..], Vec::new());
        while !rest.is_empty() {
            let (length, after) = rest.split_first_chunk()?;
            let (field, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
            fields.push(field);
            rest = after;
        }
        (fields.len() == 1 + count && fields[0] == kind.as_bytes()).then_some(PublicKey { kind, bytes })
    }

    pub fn encoded(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }

    /// As `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        format!("SHA256:{}", BASE64_STANDARD_NO_PAD.encode(Sha256::digest(&self.bytes)))
    }
}

impl Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.encoded())
    }
}
