//! Copying a far agent's transcripts home as they grow, so that the server reads them as it does any other.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};

use super::message::Homeward;
use super::spool::Spool;
use crate::agent::{Agent, Transcript};
use crate::host::Bytes;

const PIECE: usize = 48 << 10;

/// The far end.
#[derive(Default)]
pub struct Tails {
    conversations: BTreeMap<PathBuf, Transcript>,
    sent: BTreeMap<PathBuf, u64>,
}

impl Tails {
    pub fn hear(&mut self, agent: &Agent, payload: &str) {
        let conversation = serde_json::from_str(payload).ok().and_then(|payload| agent.hook(&payload)?.conversation);
        if let Some(path) = conversation.map(|conversation| conversation.transcript) {
            self.conversations.entry(path).or_insert_with_key(|path| agent.transcript(path));
        }
    }

    pub fn send_news(&mut self, spool: &Spool) {
        for path in self.conversations.values_mut().flat_map(Transcript::files) {
            // One that cannot be read now is tried again the next time.
            _ = send_rest(&path, self.sent.entry(path.clone()).or_default(), spool);
        }
    }
}

fn send_rest(path: &Path, offset: &mut u64, spool: &Spool) -> io::Result<()> {
    let found = path.metadata()?;
    if !found.is_file() || found.len() == *offset {
        return Ok(());
    }
    if found.len() < *offset {
        *offset = 0;
    }
    let (file, mut piece) = (File::open(path)?, vec![0; PIECE]);
    while let count @ 1.. = file.read_at(&mut piece, *offset)? {
        spool.push(&Homeward::Transcript { path: path.into(), offset: *offset, bytes: Bytes(piece[..count].into()) });
        *offset += count as u64;
    }
    Ok(())
}

/// The home end: a folder that no path from the host leads out of.
pub struct Mirror(pub PathBuf);

impl Mirror {
    fn copy_of(&self, path: &Path) -> PathBuf {
        self.0.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }

    pub fn write(&self, path: &Path, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let copy = self.copy_of(path);
        std::fs::create_dir_all(copy.parent().unwrap_or(&self.0))?;
        let file = File::options().write(true).create(true).truncate(offset == 0).open(copy)?;
        file.write_all_at(bytes, offset.min(file.metadata()?.len()))
    }

    /// A hook's JSON, naming the copy.
    pub fn redirect(&self, payload: &str) -> Option<String> {
        let mut payload: serde_json::Value = serde_json::from_str(payload).ok()?;
        if let Some(path) = payload.get_mut("transcript_path").filter(|path| path.is_string()) {
            *path = self.copy_of(Path::new(path.as_str()?)).to_str()?.into();
        }
        Some(payload.to_string())
    }
}
