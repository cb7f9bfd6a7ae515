//! A terminal as bytes, for another process to go on with.
//!
//! After the header comes a run of parts, each with its length: the emulator as compressed JSON, then the history.
//! A checksum ends it, so what is read back is what was written.

use std::cell::RefCell;

use super::emulator::Emulator;
use super::history::History;
use super::{HistoryLimit, Terminal};

/// Its number changes with the format.
const HEADER: &[u8] = b"seatmux terminal 1\n";

impl Terminal {
    /// Screens, modes and history. It may be taken in the middle of a sequence.
    pub fn snapshot(&self) -> Vec<u8> {
        let mut emulator = self.emulator.borrow_mut();
        let json = serde_json::to_vec(&emulator.save()).expect("the state has only plain fields");
        let mut bytes = HEADER.to_vec();
        let mut add = |part: &[u8]| {
            bytes.extend((part.len() as u32).to_le_bytes());
            bytes.extend_from_slice(part);
        };
        add(&lz4_flex::block::compress_prepend_size(&json));
        emulator.screen.history.save(add);
        bytes.extend(checksum(&bytes).to_le_bytes());
        bytes
    }

    /// `None` if the snapshot is damaged, or in another format.
    pub fn restore(bytes: &[u8], limit: HistoryLimit) -> Option<Self> {
        let (bytes, sum) = bytes.split_last_chunk()?;
        let mut rest = bytes.strip_prefix(HEADER).filter(|_| checksum(bytes) == u64::from_le_bytes(*sum))?;
        let mut parts = std::iter::from_fn(|| {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            rest.split_off(..length as usize)
        });
        let json = lz4_flex::block::decompress_size_prepended(parts.next()?).ok()?;
        let emulator = Emulator::load(serde_json::from_slice(&json).ok()?, History::load(parts, limit)?);
        Some(Self { emulator: RefCell::new(emulator) })
    }
}

/// It guards against a torn write, not against malice, and has to keep up with a hundred busy panes.
fn checksum(bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|word| u64::from_le_bytes(*word)).chain(rest.iter().map(|&byte| byte.into()));
    words.fold(bytes.len() as u64, |sum, word| (sum.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
