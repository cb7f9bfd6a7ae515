//! The addresses of OSC 8 links, which text refers to by number.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::term::screen::LINK_NUMBERS;

const ADDRESS_BYTES: usize = 4096;
/// Past this the oldest links become plain text.
const ALL_BYTES: usize = 512 << 10;
/// A program that redraws its screen names the same few links again and again.
const RECENT: usize = 64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Links {
    newest_first: VecDeque<String>,
    count: u64,
    bytes: usize,
}

impl Links {
    /// Numbers run from 1, and come round again.
    const CYCLE: u64 = LINK_NUMBERS as u64 - 1;

    /// The number for an address, or 0 for what is none.
    pub fn number(&mut self, address: &str) -> u32 {
        if address.is_empty() || address.len() > ADDRESS_BYTES || address.contains(char::is_control) {
            return 0;
        }
        let age = self.newest_first.iter().take(RECENT).position(|known| known == address).unwrap_or_else(|| {
            self.newest_first.push_front(address.into());
            self.count += 1;
            self.bytes += cost(address);
            while self.bytes > ALL_BYTES {
                self.bytes -= self.newest_first.pop_back().map_or(self.bytes, |oldest| cost(&oldest));
            }
            0
        });
        ((self.count - age as u64) % Self::CYCLE + 1) as u32
    }

    pub fn address(&self, number: u32) -> Option<&str> {
        let age = self.count.checked_sub(number.checked_sub(1)?.into())? % Self::CYCLE;
        self.newest_first.get(age as usize).map(String::as_str)
    }
}

fn cost(address: &str) -> usize {
    size_of::<String>() + address.len()
}
