//! Makes the README's picture from the real demo:
//! `cargo build --release && cargo run --example screenshot -- target/release/seatmux > assets/screenshot.svg`

use std::fmt::Write as _;
use std::io::{Read, Write};
use std::num::NonZeroU16;

use portable_pty::{CommandBuilder, PtySize};
use vt100::{Cell, Color, Screen};

const COLS: u16 = 168;
const ROWS: u16 = 44;
const CELL: (u32, u32) = (9, 18);
const MARGIN: u32 = 12;
const INK: &str = "#c9ccd6";
const PAPER: &str = "#14151a";
const ANSI: [&str; 8] = ["#14151a", "#e06c75", "#8cc490", "#e5c07b", "#7aa2f7", "#c39ae0", "#6cc5d1", INK];
/// The moment to catch: a question waits, and a builder has its refutation.
const MOMENT: [&str; 2] = ["Free shipping", "my test missed it"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let binary = std::fs::canonicalize(std::env::args().nth(1).ok_or("name the seatmux binary")?)?;
    let pty = portable_pty::native_pty_system().openpty(PtySize { cols: COLS, rows: ROWS, ..PtySize::default() })?;
    let mut command = CommandBuilder::new(binary);
    command.arg("demo");
    command.env("TERM", "xterm-256color");
    command.env("COLORTERM", "truecolor");
    command.env_remove("NO_COLOR");
    let mut demo = pty.slave.spawn_command(command)?;
    drop(pty.slave);
    let (mut output, mut chunk) = (pty.master.try_clone_reader()?, [0; 1 << 16]);
    let mut parser = vt100::Parser::new(NonZeroU16::try_from(ROWS)?, NonZeroU16::try_from(COLS)?, 0);
    let mut picture = None;
    while let Ok(count @ 1..) = output.read(&mut chunk) {
        parser.process(&chunk[..count]);
        let words = parser.screen().contents();
        let has_come = MOMENT.iter().all(|sign| words.contains(sign));
        if (has_come || words.contains("Demo over")) && picture.is_none() {
            picture = Some(has_come.then(|| svg(parser.screen())));
            pty.master.take_writer()?.write_all(b"\0d")?;
        }
    }
    demo.wait()?;
    print!("{}", picture.flatten().ok_or("the moment never came")??);
    Ok(())
}

fn css(color: Color, default: &str) -> String {
    match color {
        Color::Default => default.into(),
        Color::Idx(index) => ANSI[usize::from(index % 8)].into(),
        Color::Rgb(r, g, b) => format!("#{r:02x}{g:02x}{b:02x}"),
    }
}

/// Its ink, its paper, and the attributes of its text.
fn style(cell: &Cell) -> (String, String, &'static str) {
    let (ink, paper) = (css(cell.fgcolor(), INK), css(cell.bgcolor(), PAPER));
    let weight = if cell.bold() {
        r#" font-weight="bold""#
    } else if cell.dim() {
        r#" opacity=".6""#
    } else {
        ""
    };
    if cell.inverse() { (paper, ink, weight) } else { (ink, paper, weight) }
}

fn svg(screen: &Screen) -> Result<String, std::fmt::Error> {
    let (width, height) = (u32::from(COLS) * CELL.0 + 2 * MARGIN, u32::from(ROWS) * CELL.1 + 2 * MARGIN);
    let (mut papers, mut texts) = (String::new(), String::new());
    for row in 0..ROWS {
        let cells: Vec<_> =
            (0..COLS).filter_map(|col| Some((MARGIN + u32::from(col) * CELL.0, screen.cell(row, col)?))).collect();
        let y = MARGIN + u32::from(row) * CELL.1;
        for run in cells.chunk_by(|(_, a), (_, b)| style(a) == style(b)) {
            let (ink, paper, weight) = style(run[0].1);
            if paper != PAPER {
                let (x, width) = (run[0].0, run.len() as u32 * CELL.0);
                writeln!(papers, r#"<rect x="{x}" y="{y}" width="{width}" height="{}" fill="{paper}"/>"#, CELL.1)?;
            }
            // Each character is placed by itself, so the grid holds in any font.
            let inked = run.iter().filter(|(_, cell)| !cell.contents().trim().is_empty());
            let (xs, text): (Vec<_>, String) = inked.map(|(x, cell)| (x.to_string(), cell.contents())).unzip();
            if !text.is_empty() {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                writeln!(texts, r#"<text x="{}" y="{}" fill="{ink}"{weight}>{text}</text>"#, xs.join(" "), y + 14)?;
            }
        }
    }
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-size="15" font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">
<rect width="100%" height="100%" rx="8" fill="{PAPER}"/>
{papers}{texts}</svg>
"#
    ))
}
