//! Plain lines that wait to be played, so that those which scroll away unseen never touch the grid.
//!
//! A plain line has text, tabs, SGR sequences and erasures to the row's end, and ends in CR LF. It asks nothing and
//! sets no mode.

use super::packed::{Packer, Piece, Pieces, text_length, utf8};
use super::pen::{Color, Pen};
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
    Csi(u8),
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
                (State::Text, Some(b'\t')) | (State::Return, Some(b'\n')) | (State::Csi(_), Some(b'm')) => State::Text,
                (State::Csi(0), Some(b'K')) => State::Text,
                (State::Escape, Some(b'[')) => State::Csi(0),
                (State::Csi(length @ ..SGR_BYTES), Some(b'0'..=b';')) => State::Csi(length + 1),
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

/// Whether a plain line has a tab or an erasure, which packed text has not.
pub fn needs_packing(line: &[u8]) -> bool {
    memchr::memchr2_iter(b'\t', b'K', line).any(|at| line[at] == b'\t' || line[..at].ends_with(b"\x1b["))
}

/// Packs a plain line, and moves `pen` on past it. Gives up where only the grid can tell what the line does.
pub fn pack(line: &[u8], pen: &mut Pen, cols: u16, out: &mut Vec<u8>) -> Option<()> {
    let mut packer = Packer::with_capacity(2 * line.len());
    // Once a character of unknown width has come, so is the column.
    let mut col = Some(0_usize);
    for piece in Pieces(&utf8(line)) {
        match piece {
            Piece::Text(text) => {
                packer.in_pen(*pen).push_str(text);
                col = col.filter(|_| text.is_ascii()).map(|col| col + text.len());
            }
            Piece::Control(b'\t') => {
                let stop = Some((col? + 1).next_multiple_of(TAB_WIDTH)).filter(|&stop| stop < usize::from(cols))?;
                packer.push_blanks(stop - col.replace(stop)?);
            }
            // The rest of the row is blank already, so only a colour would show.
            Piece::Sequence(_, b'K') if pen.bg != Color::Default => return None,
            _ => piece.apply_to(pen),
        }
    }
    out.extend_from_slice(packer.finish(false).packed.as_bytes());
    out.push(b'\n');
    Some(())
}

/// Copies a plain line that needs no packing, and moves `pen` on past it.
pub fn copy(line: &[u8], pen: &mut Pen, out: &mut Vec<u8>) {
    if *pen != Pen::default() {
        let mut opening = String::new();
        pen.write(&mut opening);
        out.extend_from_slice(opening.as_bytes());
    }
    out.extend_from_slice(line);
    match memchr::memrchr(0x1b, line).map(|last| &line[last + 1..]) {
        None => {}
        Some([b'[', b'm', ..] | [b'[', b'0', b'm', ..]) => *pen = Pen::default(),
        Some(_) => Pieces(&utf8(line)).for_each(|piece| piece.apply_to(pen)),
    }
}
