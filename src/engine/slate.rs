//! Memory that the keeper holds too, for what a crash must not lose in the instant before the database has it.
//!
//! An agent says only once that it is done, so output is read into a ring of slots here. A read that held a report keeps
//! its slot, and any other is wiped for the next. It also marks the turns that are saved as typed, and not yet typed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;

use memmap2::MmapMut;

use crate::model::TurnId;
use crate::term::{Event, HistoryLimit, Report, Size, Terminal};

const SLOTS: usize = 32;
/// The process that printed, and then one pane's share of output.
const SLOT: usize = PID + (16 << 10);
const PID: usize = size_of::<u32>();
/// After the slots comes the number of the one in use.
const CURRENT: usize = SLOTS * SLOT;
const UNTYPED: usize = CURRENT + 1;
/// A turn whose mark another has taken counts as typed, which at worst sends it to the inbox.
const MARKS: usize = 1024;
const SIZE: usize = UNTYPED + MARKS * size_of::<u32>();

pub struct Slate(MmapMut);

impl Slate {
    /// Without the keeper's memory it is the server's own, and lost with it.
    pub fn new(shared: Option<OwnedFd>) -> io::Result<Self> {
        let Some(shared) = shared.map(File::from) else { return MmapMut::map_anon(SIZE).map(Self) };
        shared.set_len(SIZE as u64)?;
        // SAFETY: the descriptor has no path, the keeper never touches it, and there is one server at a time.
        unsafe { MmapMut::map_mut(&shared) }.map(Self)
    }

    fn slot(&mut self, ahead: usize) -> &mut [u8] {
        let start = (usize::from(self.0[CURRENT]) + ahead) % SLOTS * SLOT;
        &mut self.0[start..start + SLOT]
    }

    pub fn buffer_for(&mut self, pid: u32) -> &mut [u8] {
        let (owner, buffer) = self.slot(0).split_at_mut(PID);
        owner.copy_from_slice(&pid.to_le_bytes());
        buffer
    }

    pub fn wipe(&mut self, count: usize) {
        self.slot(0)[PID..PID + count].fill(0);
    }

    pub fn keep(&mut self) {
        self.slot(1).fill(0);
        self.0[CURRENT] = (self.0[CURRENT] + 1) % SLOTS as u8;
    }

    fn mark(&mut self, turn: TurnId) -> &mut [u8; 4] {
        &mut self.0[UNTYPED..].as_chunks_mut().0[turn.0 as usize % MARKS]
    }

    pub fn set_untyped(&mut self, turn: TurnId, is_untyped: bool) {
        *self.mark(turn) = if is_untyped { turn.0.to_le_bytes() } else { [0; 4] };
    }

    pub fn is_untyped(&mut self, turn: TurnId) -> bool {
        *self.mark(turn) == turn.0.to_le_bytes()
    }

    /// Each process's latest report among those that the last server read.
    pub fn last_reports(&mut self) -> BTreeMap<u32, Report> {
        let mut reports = BTreeMap::new();
        for ahead in 1..=SLOTS {
            let Some((owner, output)) = self.slot(ahead).split_first_chunk().filter(|(owner, _)| **owner != [0; PID])
            else {
                continue;
            };
            let mut terminal = Terminal::new(Size { cols: 80, rows: 2 }, HistoryLimit::default());
            terminal.feed(&output[..output.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]);
            for event in terminal.take_events() {
                if let Event::Report(report @ Report { id: None, .. }) = event {
                    reports.insert(u32::from_le_bytes(*owner), report);
                }
            }
        }
        self.keep();
        reports
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_server_finds_the_latest_reports_even_of_a_read_that_was_never_looked_at() {
        let shared = tempfile::tempfile().unwrap();
        let mut slate = Slate::new(Some(shared.try_clone().unwrap().into())).unwrap();
        let read = |slate: &mut Slate, pid, state| {
            let output = format!("\x1b]7501;state={state}\x07");
            slate.buffer_for(pid)[..output.len()].copy_from_slice(output.as_bytes());
        };
        for pid in [7, 8].repeat(SLOTS + 3) {
            read(&mut slate, pid, "working");
            slate.keep();
        }
        read(&mut slate, 7, "done");
        let found = Slate::new(Some(shared.into())).unwrap().last_reports();
        assert_eq!([&found[&7].state, &found[&8].state], ["done", "working"]);
    }
}
