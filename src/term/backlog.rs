//! Plain lines that wait to be played, so that those which scroll away unseen never touch the grid.
//!
//! A plain line has text, tabs and SGR sequences, and ends in CR LF. It asks nothing and sets no mode.

use super::line::{Packer, Piece, pieces};
use super::params::Params;
use super::pen::Pen;
use super::screen::TAB_WIDTH;

/// How much may wait before the older lines go to history.
pub const BACKLOG_BYTES: usize = 48 << 10;
const SGR_BYTES: u8 = 96;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    Return,
    Escape,
    /// How many bytes of parameters have come.
    Sgr(u8),
}

#[derive(Default)]
pub struct Backlog {
    pub bytes: Vec<u8>,
    state: State,
}

impl Backlog {
    /// Queues the start of `bytes` for as long as it is plain, and leaves the rest.
    pub fn take(&mut self, bytes: &mut &[u8]) {
        let offered = &bytes[..bytes.len().min(BACKLOG_BYTES)];
        let mut at = 0;
        loop {
            if let State::Text = self.state {
                at += text_length(&offered[at..]);
            }
            self.state = match (self.state, offered.get(at)) {
                (State::Text | State::Return, Some(b'\r')) => State::Return,
                (State::Text, Some(0x1b)) => State::Escape,
                (State::Text, Some(b'\t')) | (State::Return, Some(b'\n')) | (State::Sgr(_), Some(b'm')) => State::Text,
                (State::Escape, Some(b'[')) => State::Sgr(0),
                (State::Sgr(length @ ..SGR_BYTES), Some(b'0'..=b';')) => State::Sgr(length + 1),
                _ => break,
            };
            at += 1;
        }
        self.bytes.extend_from_slice(&offered[..at]);
        *bytes = &bytes[at..];
    }

    /// The length of the lines that are sure to scroll off a screen of `rows` rows.
    pub fn unseen(&self, rows: u16) -> usize {
        memchr::memrchr_iter(b'\n', &self.bytes).nth(usize::from(rows) - 1).map_or(0, |end| end + 1)
    }
}

/// How many bytes come before the first control character.
pub fn text_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        // The top bit of a byte is left set where that byte is below a space or is DEL. The lowest one is exact.
        let word = u64::from_le_bytes(*word);
        let controls =
            (word.wrapping_sub(ONES * 0x20) | (word ^ (ONES * 0x7f)).wrapping_sub(ONES)) & !word & (ONES * 0x80);
        if controls != 0 {
            return index * 8 + controls.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|byte| !byte.is_ascii_control()).count()
}

/// The pen after a plain line that began in `pen`.
pub fn pen_after(line: &[u8], mut pen: Pen) -> Pen {
    let Some(last) = memchr::memrchr(0x1b, line) else { return pen };
    if matches!(line[last + 1..], [b'[', b'm', ..] | [b'[', b'0', b'm', ..]) {
        return Pen::default();
    }
    pieces(line).for_each(|piece| piece.apply_to(&mut pen));
    pen
}

/// Packs a plain line that has tabs. Gives up where only the grid can tell how far one goes.
pub fn without_tabs(line: &[u8], mut pen: Pen, cols: u16) -> Option<String> {
    let mut packer = Packer::with_capacity(2 * line.len());
    // Once a character of unknown width has come, so is the column.
    let mut col = Some(0);
    for piece in pieces(line) {
        let text = match piece {
            Piece::Text(text) => str::from_utf8(text).ok()?.trim_end_matches(['\r', '\n']),
            Piece::Sequence(params, _) => {
                pen.apply(Params(params));
                continue;
            }
        };
        for (index, word) in text.split('\t').enumerate() {
            if index > 0 {
                let from = col?;
                let stop =
                    Some((from + 1_usize).next_multiple_of(TAB_WIDTH)).filter(|&stop| stop < usize::from(cols))?;
                packer.in_pen(Pen::default()).extend(std::iter::repeat_n(' ', stop - from));
                col = Some(stop);
            }
            if !word.is_empty() {
                packer.in_pen(pen).push_str(word);
                col = col.filter(|_| word.is_ascii()).map(|col| col + word.len());
            }
        }
    }
    Some(packer.finish(false).packed + "\n")
}
