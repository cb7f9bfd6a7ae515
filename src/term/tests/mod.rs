//! Tests of a terminal through its public face, and the helpers that they share.

mod history;
mod input;
mod oracle;
mod properties;
mod queries;
mod reading;
mod screen;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::*;

fn terminal(cols: u16, rows: u16, output: &str) -> Terminal {
    let mut terminal = Terminal::new(Size { cols, rows }, HistoryLimit::default());
    terminal.feed(output.as_bytes());
    terminal
}

fn numbered_lines(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("line {number}\r\n")).collect()
}

fn drawn(terminal: &Terminal, top: Option<Position>) -> Buffer {
    let area = Rect::new(0, 0, terminal.size().cols, terminal.size().rows);
    let mut buffer = Buffer::empty(area);
    terminal.draw(&mut buffer, area, View { top, ..View::default() });
    buffer
}

fn rows_of(buffer: &Buffer) -> Vec<String> {
    let rows = buffer.content.chunks(buffer.area.width.into());
    rows.map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().into()).collect()
}

/// Runs a property on the same cases each time. `PROPTEST_CASES` asks for more.
fn check<S: Strategy>(cases: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    if let Err(failure) = TestRunner::new(config).run(&cases, property) {
        panic!("{failure}");
    }
}
