//! Times one terminal, or a hundred, with no PTY: floods, frames, search, resizes and snapshots.

use std::hint::black_box;
use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use regex::Regex;
use seatmux::term::{Direction, HistoryLimit, Size, Terminal, View};

const SCREEN: Size = Size { cols: 200, rows: 50 };
const PANE: Size = Size { cols: 120, rows: 40 };
const LARGE: Size = Size { cols: 400, rows: 100 };
/// What a PTY gives in one read.
const READ_BYTES: usize = 4095;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// Lines of words, each of which `style` may dress up.
fn lines(count: usize, style: impl Fn(&str, &mut Random) -> String) -> Vec<u8> {
    let words: Vec<&str> =
        include_str!("../docs/terminal.md").split_whitespace().filter(|word| word.is_ascii()).collect();
    let mut random = Random(1);
    let mut line = || {
        let words = (0..2 + random.below(11)).map(|_| style(words[random.below(words.len())], &mut random));
        words.collect::<Vec<_>>().join(" ") + "\r\n"
    };
    (0..count).flat_map(|_| line().into_bytes()).collect()
}

fn colored(word: &str, random: &mut Random) -> String {
    match random.below(2) {
        0 => format!("\x1b[38;2;{};{};200m{word}\x1b[m", random.below(8) * 32, random.below(8) * 32),
        _ => word.into(),
    }
}

fn filled(size: Size, output: &[u8]) -> Terminal {
    let mut terminal = Terminal::new(size, HistoryLimit::default());
    output.chunks(READ_BYTES).for_each(|read| terminal.feed(read));
    terminal
}

fn draw(terminal: &Terminal, buffer: &mut Buffer, view: View) {
    terminal.draw(buffer, buffer.area, view);
}

fn buffer(size: Size) -> Buffer {
    Buffer::empty(Rect::new(0, 0, size.cols, size.rows))
}

/// Prints the best of a few runs, as the one least disturbed by other work.
fn time<T>(name: &str, mut job: impl FnMut() -> T) {
    let run = |_| {
        let start = Instant::now();
        black_box(job());
        start.elapsed()
    };
    println!("{name:48}{:>10.3} ms", (0..7).map(run).min().unwrap_or_default().as_secs_f64() * 1e3);
}

/// Linux only.
fn print_memory(name: &str) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(resident) = status.lines().find_map(|line| line.strip_prefix("VmRSS:")) {
        println!("{name:48}{:>13}", resident.trim());
    }
}

fn floods() {
    let wide = |_: &str, random: &mut Random| {
        (0..4).filter_map(|_| char::from_u32(0x4e00 + random.below(4608) as u32)).collect()
    };
    let diff = |word: &str, random: &mut Random| if random.below(8) == 0 { format!("\t{word}") } else { word.into() };
    for (name, block) in [
        ("plain", lines(20_000, |word, _| word.into())),
        ("colour", lines(20_000, colored)),
        ("wide", lines(20_000, wide)),
        ("tabs", lines(20_000, diff)),
        (
            "colour and erases, as from grep",
            lines(20_000, |word, random| colored(word, random).replace("[m", "[m\x1b[K")),
        ),
        ("yes", b"y\r\n".into()),
        ("one line", b"0123456789".into()),
    ] {
        let output = block.repeat(12_000_000 / block.len() + 1);
        let mut buffer = buffer(SCREEN);
        time(&format!("12 MB flood: {name}"), || {
            let mut terminal = filled(SCREEN, b"");
            for frame in output[..12_000_000].chunks(1 << 20) {
                frame.chunks(READ_BYTES).for_each(|read| terminal.feed(read));
                draw(&terminal, &mut buffer, View::default());
            }
        });
    }
}

fn frames(history: &[u8]) {
    let (mut terminal, mut row) = (filled(SCREEN, history), buffer(Size { rows: 1, ..SCREEN }));
    time("1,000 echoes, each drawn", || {
        for key in (b'a'..=b'z').cycle().take(1000) {
            let seen = terminal.version();
            terminal.feed(&[b'\r', key]);
            terminal
                .changed_rows(seen)
                .into_iter()
                .for_each(|y| draw(&terminal, &mut row, View { row: y, ..View::default() }));
        }
    });

    let page = String::from_utf8_lossy(&lines(SCREEN.rows.into(), colored)).replace("\r\n", "\x1b[K\x1b[E");
    let (page, mut screen) = (format!("\x1b[?1049h\x1b[?2026h\x1b[H{page}\x1b[?2026l"), buffer(SCREEN));
    time("100 full redraws, each drawn", || {
        for _ in 0..100 {
            page.as_bytes().chunks(READ_BYTES).for_each(|read| terminal.feed(read));
            draw(&terminal, &mut screen, View::default());
        }
    });

    let (mut terminal, mut screen) = (filled(LARGE, history), buffer(LARGE));
    time("400x100: draw", || draw(&terminal, &mut screen, View::default()));
    let top = terminal.scroll(None, -5000);
    time("400x100: draw history", || draw(&terminal, &mut screen, View { top, ..View::default() }));
    time("400x100: resize and draw", || {
        terminal.resize(Size { cols: terminal.size().cols ^ 1, ..LARGE });
        draw(&terminal, &mut screen, View::default());
    });
}

fn hundred_panes(history: &[u8]) {
    let mut panes: Vec<Terminal> = (0..100).map(|_| filled(PANE, history)).collect();
    print_memory("100 full panes, unseen");
    let pattern = Regex::new("(?i)no such (word|thing)").expect("the pattern is valid");
    time("100 full panes: search", || {
        panes.iter().filter_map(|pane| pane.find(&pattern, pane.extent().end, Direction::Backward)).count()
    });
    time("100 full panes: snapshot", || panes.iter().map(|pane| pane.snapshot().len()).sum::<usize>());
    let snapshot = panes[0].snapshot();
    time("100 full panes: restore", || {
        (0..100).filter_map(|_| Terminal::restore(&snapshot, HistoryLimit::default())).count()
    });
    time("100 full panes: a second of spinners", || {
        for tick in 0..20 {
            let line = if tick % 5 == 0 { "\x1b[38;5;99manother line of an agent's reply\x1b[m\r\n" } else { "" };
            let frame = format!("\x1b[?2026h\r\x1b[2K{line}\x1b[33m*\x1b[m {tick}s\x1b[?2026l");
            panes.iter_mut().for_each(|pane| pane.feed(frame.as_bytes()));
        }
    });
    print_memory("100 full panes, all read");
}

fn main() {
    let history = lines(9000, colored);
    hundred_panes(&history);
    frames(&history);
    floods();
}
