//! Searching history and screen. A match lies within one logical line.

use regex::Regex;

use super::{Position, Span, overlap, span};
use crate::term::Terminal;
use crate::term::emulator::Emulator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Emulator {
    /// `scratch` saves each line an allocation.
    fn matches_in_line(&self, pattern: &Regex, number: u64, scratch: &mut String) -> Vec<Span> {
        scratch.clear();
        self.push_text(number, scratch);
        if !pattern.is_match(scratch) {
            return Vec::new();
        }
        let line = self.line(number);
        let found = pattern.find_iter(line.text.trim_end_matches(' ')).filter(|found| !found.is_empty());
        found.map(|found| span(number, line.cols_of(found.range()))).collect()
    }
}

impl Terminal {
    /// The nearest match that starts after `from`, or before it.
    pub fn find(&self, pattern: &Regex, from: Position, direction: Direction) -> Option<Span> {
        let emulator = self.look();
        let (first, last) = emulator.numbers().into_inner();
        let mut scratch = String::new();
        let mut matches = |number| emulator.matches_in_line(pattern, number, &mut scratch).into_iter();
        match direction {
            Direction::Forward => {
                (from.line.max(first)..=last).find_map(|line| matches(line).find(|found| found.start > from))
            }
            Direction::Backward => {
                (first..=from.line.min(last)).rev().find_map(|line| matches(line).rfind(|found| found.start < from))
            }
        }
    }

    /// Every match that touches a span, in order.
    pub fn matches(&self, pattern: &Regex, within: Span) -> Vec<Span> {
        let emulator = self.look();
        let mut scratch = String::new();
        let found = emulator.numbers_in(&within).flat_map(|line| emulator.matches_in_line(pattern, line, &mut scratch));
        found.filter(|found| overlap(found, &within)).collect()
    }
}
