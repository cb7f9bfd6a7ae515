//! The lines that have left the screen, packed, and compressed a block at a time.
//!
//! Each line has a number that it keeps for good. The newest is open: it is the start of the line that goes on in the
//! screen's first row, and is usually empty.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::packed::Row;

const BLOCK_BYTES: usize = 32 << 10;
/// A longer line is broken, so that no line costs much to show.
const LINE_BYTES: usize = 256 << 10;
/// A larger history is compressed as it comes even in a flood, so that settling it delays no key.
const MOST_LOOSE_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HistoryLimit {
    /// Logical lines, however often they wrap.
    pub lines: usize,
    /// Text and its styles, before compression.
    pub bytes: usize,
}

impl Default for HistoryLimit {
    fn default() -> Self {
        Self { lines: 10_000, bytes: 16 << 20 }
    }
}

/// Whole lines, each ended by a line feed.
struct Block {
    first: u64,
    bytes: usize,
    content: Box<[u8]>,
    is_compressed: bool,
}

impl Block {
    fn compress(&mut self) {
        if !std::mem::replace(&mut self.is_compressed, true) {
            self.content = lz4_flex::block::compress(&self.content).as_slice().into();
        }
    }

    fn text(&self) -> Vec<u8> {
        match self.is_compressed {
            true => lz4_flex::block::decompress(&self.content, self.bytes).expect("a block is as it was compressed"),
            false => self.content.to_vec(),
        }
    }
}

/// The lines that were read last, since the next read is mostly near.
#[derive(Default)]
struct Page {
    first: u64,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Page {
    fn new(first: u64, text: Vec<u8>) -> Self {
        Self { first, ends: memchr::memchr_iter(b'\n', &text).collect(), text }
    }

    fn line(&self, number: u64) -> Option<&[u8]> {
        let index = usize::try_from(number.checked_sub(self.first)?).ok()?;
        let end = *self.ends.get(index)?;
        let mut line = &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before] + 1)..end];
        while let [start @ .., b'\r'] = line {
            line = start;
        }
        Some(line)
    }
}

pub struct History {
    limit: HistoryLimit,
    blocks: VecDeque<Block>,
    block_bytes: usize,
    /// Whole lines that are not yet in a block, and the number of the first.
    recent: Vec<u8>,
    first_recent: u64,
    open: Vec<u8>,
    first: u64,
    end: u64,
    /// What `end` was at the last save.
    saved: u64,
    page: RefCell<Page>,
}

impl History {
    pub fn new(limit: HistoryLimit) -> Self {
        Self::starting_at(0, limit)
    }

    fn starting_at(first: u64, limit: HistoryLimit) -> Self {
        Self {
            limit,
            blocks: VecDeque::new(),
            block_bytes: 0,
            recent: Vec::new(),
            first_recent: first,
            open: Vec::new(),
            first,
            end: first,
            saved: first,
            page: RefCell::default(),
        }
    }

    /// The number of the oldest line that is kept.
    pub fn first(&self) -> u64 {
        self.first
    }

    /// The number of the open line.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn open(&self) -> &[u8] {
        &self.open
    }

    pub fn take_open(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.open)
    }

    pub fn push_row(&mut self, row: &Row) {
        self.open.extend_from_slice(row.packed.as_bytes());
        if !row.wrapped || self.open.len() >= LINE_BYTES {
            self.push_lines(b"\n");
        }
    }

    /// Ends the open line, if it has begun.
    pub fn close(&mut self) {
        if !self.open.is_empty() {
            self.push_lines(b"\n");
        }
    }

    /// Takes whole packed lines, of which the first ends the open one.
    pub fn push_lines(&mut self, lines: &[u8]) {
        if lines.is_empty() {
            return;
        }
        self.end += memchr::memchr_iter(b'\n', lines).count() as u64;
        if self.recent.len() + self.open.len() + lines.len() < BLOCK_BYTES {
            self.recent.append(&mut self.open);
            self.recent.extend_from_slice(lines);
        } else {
            let text = [&std::mem::take(&mut self.recent), &self.take_open(), lines].concat();
            let mut block =
                Block { first: self.first_recent, bytes: text.len(), content: text.into(), is_compressed: false };
            if !self.is_flooded() {
                block.compress();
            }
            self.block_bytes += block.bytes;
            self.blocks.push_back(block);
            self.first_recent = self.end;
        }
        self.forget_excess();
    }

    /// Lines come so fast that they are forgotten before the next save, and compressing them would be in vain.
    fn is_flooded(&self) -> bool {
        self.first > self.saved && self.block_bytes < MOST_LOOSE_BYTES
    }

    fn forget_excess(&mut self) {
        self.first = self.first.max(self.end.saturating_sub(self.limit.lines as u64));
        while let Some(oldest) = self.blocks.front() {
            let next = self.blocks.get(1).map_or(self.first_recent, |block| block.first);
            if next > self.first && self.block_bytes + self.recent.len() <= self.limit.bytes {
                break;
            }
            self.block_bytes -= oldest.bytes;
            self.first = self.first.max(next);
            self.blocks.pop_front();
        }
    }

    /// Takes back the newest whole line.
    pub fn pop(&mut self) -> Option<Vec<u8>> {
        if self.end == self.first {
            return None;
        }
        if self.recent.is_empty() {
            let block = self.blocks.pop_back()?;
            self.block_bytes -= block.bytes;
            (self.recent, self.first_recent) = (block.text(), block.first);
        }
        self.page.take();
        self.end -= 1;
        self.recent.pop();
        Some(self.recent.split_off(memchr::memrchr(b'\n', &self.recent).map_or(0, |end| end + 1)))
    }

    pub fn clear(&mut self) {
        *self = Self::starting_at(self.end, self.limit);
    }

    /// Reads a packed line. One that is not kept reads as empty.
    pub fn read<T>(&self, number: u64, reader: impl FnOnce(&[u8]) -> T) -> T {
        if !(self.first..self.end).contains(&number) {
            return reader(if number == self.end { &self.open } else { &[] });
        }
        let mut page = self.page.borrow_mut();
        if let Some(line) = page.line(number) {
            return reader(line);
        }
        *page = if number >= self.first_recent {
            Page::new(self.first_recent, self.recent.clone())
        } else {
            let block = &self.blocks[self.blocks.partition_point(|block| block.first <= number) - 1];
            Page::new(block.first, block.text())
        };
        reader(page.line(number).unwrap_or_default())
    }

    /// Appends the history in parts, with its blocks as they are kept. Only what a flood has left needs compressing.
    pub fn save(&mut self, mut part: impl FnMut(&[u8])) {
        self.saved = self.end;
        part(&self.first.to_le_bytes());
        part(&self.blocks.front().map_or(self.first_recent, |block| block.first).to_le_bytes());
        part(&self.open);
        part(&self.recent);
        for block in &mut self.blocks {
            block.compress();
            part(&(block.bytes as u64).to_le_bytes());
            part(&block.content);
        }
    }

    pub fn load<'a>(mut parts: impl Iterator<Item = &'a [u8]>, limit: HistoryLimit) -> Option<Self> {
        let number = |part: &[u8]| Some(u64::from_le_bytes(part.try_into().ok()?));
        let first = number(parts.next()?)?;
        let mut history = Self::starting_at(number(parts.next()?)?, limit);
        let (open, recent) = (parts.next()?, parts.next()?);
        while let Some(bytes) = parts.next() {
            let (bytes, compressed) = (number(bytes)? as usize, parts.next()?);
            let text = lz4_flex::block::decompress(compressed, bytes).ok()?;
            history.blocks.push_back(Block {
                first: history.end,
                bytes,
                content: compressed.into(),
                is_compressed: true,
            });
            history.block_bytes += bytes;
            history.end += memchr::memchr_iter(b'\n', &text).count() as u64;
        }
        (history.first, history.first_recent) = (first, history.end);
        history.push_lines(recent);
        history.forget_excess();
        (history.open, history.saved) = (open.to_vec(), history.end);
        Some(history)
    }
}
