//! What home asks of the seatmux on a host.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Host;
use crate::agent::Launch;
use crate::model::{Commit, Context, Program, Result};
use crate::wire::Env;

/// Why the host's command was run. It is an argument, and so holds no secret.
#[derive(Serialize, Deserialize)]
pub enum Purpose {
    /// One [`Errand`] follows on standard input.
    Errand,
    /// The link to one run of a seat. `is_new` lets it begin.
    Seat {
        run: Run,
        is_new: bool,
    },
    Fetch {
        repo: PathBuf,
    },
    Push {
        repo: PathBuf,
    },
}

/// One life of a far seat.
#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub seat: String,
    /// The process at home.
    pub relay: u32,
}

#[derive(Serialize, Deserialize)]
pub enum Errand {
    /// Fails unless these programs and this folder are there.
    Greet {
        programs: Vec<String>,
        folder: PathBuf,
    },
    End(Run),
    Lane(Site, Step),
}

/// A lane's folders under the host's root.
#[derive(Clone, Serialize, Deserialize)]
pub struct Site {
    pub repo: PathBuf,
    pub worktree: PathBuf,
    pub gate: PathBuf,
    pub branch: String,
    pub wrapper: Vec<String>,
}

/// Each is safe to ask for again.
#[derive(Serialize, Deserialize)]
pub enum Step {
    CheckOut {
        in_gate: bool,
        commit: Commit,
        files: Vec<(PathBuf, Bytes)>,
        identity: Vec<(String, String)>,
    },
    /// Answers with all of the output, and with its end if the command failed.
    Run {
        in_gate: bool,
        command: String,
        env: Env,
        limit: Duration,
    },
    /// Answers with the branch's tip.
    HandIn {
        commit_as: Option<String>,
    },
    /// Answers with why the worktree stays, if it does.
    Prune {
        tip: Commit,
    },
}

/// All that a relay is told.
#[derive(Serialize, Deserialize)]
pub struct Posting {
    pub host: Host,
    pub seat: String,
    /// The folder at home for copies of its transcripts.
    pub mirror: PathBuf,
    pub seating: Seating,
}

/// How a seat starts on its host.
#[derive(Serialize, Deserialize)]
pub struct Seating {
    pub folder: PathBuf,
    pub program: Program,
    pub agent: Option<FarAgent>,
    pub wrapper: Vec<String>,
    /// On top of the host's own.
    pub env: Env,
    pub size: (u16, u16),
}

#[derive(Serialize, Deserialize)]
pub struct FarAgent {
    pub name: String,
    pub definition: Option<crate::agent::Override>,
    /// Without its paths and environment, which are the host's.
    pub launch: Launch,
}

pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

/// One word that is the same after a shell has read it. ssh passes arguments through one, and `docker exec` does not.
pub fn pack(value: &impl Serialize) -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(value).cannot("write an errand")?))
}

pub fn unpack<T: DeserializeOwned>(word: &str) -> Result<T> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(word).cannot("read the errand")?).cannot("read the errand")
}
