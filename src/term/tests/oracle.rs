//! Random sequences give the same text, colours and cursor here as in Alacritty.

use alacritty_terminal::event::VoidListener;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, NamedColor, Processor};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::string::string_regex;
use ratatui::style::{Color, Modifier};

use super::{check, drawn, terminal};

const COLS: usize = 12;
const ROWS: usize = 6;

/// What is safe beside wide characters, of which Alacritty can erase or move one half alone.
const WHOLE_CELLS: &[&str] = &[
    "\r\n",
    "[\r\n\x08\x0b\x0c]",
    "\x1b[78DEM]",
    "\x1b\\[[0-9]?[ABCDEFGLMSTdea`]",
    "\x1b\\[[0-7]?;1?[0-9]?[Hf]",
    "\x1b\\[(2J|2K|s|u|r|[12];[3-7]r)",
    "\x1b\\[([0-4789]|2[2-4789]|[349][0-7]|10[0-7]|[34]9|4:[03])?m",
    "\x1b\\[(1;)?[34]8(;5;1?[0-9]{1,2}|;2;1;22;133|:2::9:8:7|:5:77)m",
    "\x1b\\[\\?(25|1049)[hl]",
];
const PARTS_OF_ROWS: &[&str] = &[
    "[a-z ]{1,16}",
    "[a-z]\x1b\\[[0-9]?b",
    "\x1b\\[[0-9]?[@PXIZ]",
    "\x1b\\[[01]?[JK]",
    "\t|\x1bH|\x1b\\[g|\r\x1b\\[3g\x1bH",
    "\x1b\\[(4|\\?7)[hl]",
    "\x1b\\([0B]|\x1b#8|\x1bc",
    "\x1b\\[\\?6h\x1b\\[[0-7];[0-9]Hx\x1b\\[\\?6l\x1b\\[H",
];

struct Oracle {
    term: Term<VoidListener>,
    parser: Processor,
    has_region: bool,
}

impl Oracle {
    /// Whether this is a case in which we follow xterm, or docs/terminal.md, and Alacritty does not.
    fn differs(&self, step: &str) -> bool {
        let cursor = &self.term.grid().cursor;
        let (row, col) = (cursor.point.line.0 as usize, cursor.point.column.0);
        let ends = |letters: &str| step.starts_with('\x1b') && step.ends_with(|c| letters.contains(c));
        let feeds = matches!(step, "\n" | "\r\n" | "\x0b" | "\x0c" | "\x1bD" | "\x1bE");
        let prints = !step.starts_with(char::is_control);
        let count = step.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(1).max(1);
        let colored = cursor.template.bg != ansi::Color::Named(NamedColor::Background);
        let ordinary = !self.has_region && !self.term.mode().contains(TermMode::ALT_SCREEN);
        [
            // A pending wrap outlives these.
            cursor.input_needs_wrap && (feeds || step == "\t" || step == "\x1bM" || ends("IZ")),
            // Moves go past the margins.
            self.has_region && ends("ABEFe"),
            // The first row is not erased from the second.
            step == "\x1b[1J" && row == 1,
            // Deleting up to the edge erases before the cursor too.
            ends("P") && col + count >= COLS,
            // Tabbing back needs a stop in the first column.
            step == "\x1b[g" && col == 0,
            // Ordinary output smears its background over a new row.
            colored && ordinary && (feeds && row == ROWS - 1 || prints && row >= ROWS - 2),
        ]
        .contains(&true)
    }

    fn play(&mut self, step: &str) {
        self.parser.advance(&mut self.term, step.as_bytes());
        if step == "\x1bc" || step.starts_with('\x1b') && step.ends_with('r') {
            self.has_region = !matches!(step, "\x1bc" | "\x1b[r" | "\x1b[1;6r" | "\x1b[1;7r");
        }
    }

    fn cell(&self, row: usize, col: usize) -> (String, Color, Color, Modifier) {
        let cell = &self.term.grid()[Line(row as i32)][Column(col)];
        let color = |color| match color {
            ansi::Color::Named(NamedColor::Foreground | NamedColor::Background) => Color::Reset,
            ansi::Color::Named(name) => Color::Indexed(name as u8),
            ansi::Color::Indexed(index) => Color::Indexed(index),
            ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
        };
        let modifiers = [
            (Flags::BOLD, Modifier::BOLD),
            (Flags::DIM, Modifier::DIM),
            (Flags::ITALIC, Modifier::ITALIC),
            (Flags::ALL_UNDERLINES, Modifier::UNDERLINED),
            (Flags::INVERSE, Modifier::REVERSED),
            (Flags::HIDDEN, Modifier::HIDDEN),
            (Flags::STRIKEOUT, Modifier::CROSSED_OUT),
        ];
        let modifiers = modifiers.into_iter().filter(|&(flag, _)| cell.flags.intersects(flag)).map(|(_, ours)| ours);
        let base = if cell.c == '\t' { ' ' } else { cell.c };
        let text = [base].iter().chain(cell.zerowidth().unwrap_or_default()).collect();
        (text, color(cell.fg), color(cell.bg), modifiers.collect())
    }
}

fn agree(patterns: &[&str], compare_blanks: bool) {
    let step = select(patterns.iter().map(|pattern| string_regex(pattern).unwrap().boxed()).collect::<Vec<_>>());
    check(vec((step.prop_flat_map(|step| step), 1..9_usize, any::<bool>()), 0..60), |steps| {
        let term = Term::new(Config::default(), &TermSize::new(COLS, ROWS), VoidListener);
        let mut oracle = Oracle { term, parser: Processor::new(), has_region: false };
        let mut ours = terminal(COLS as u16, ROWS as u16, "");
        for (step, cut, look) in steps {
            if !oracle.differs(&step) {
                oracle.play(&step);
                step.as_bytes().chunks(cut).for_each(|bytes| ours.feed(bytes));
            }
            if look {
                ours.cursor();
            }
        }
        for (index, cell) in drawn(&ours, None).content.iter().enumerate() {
            let (row, col) = (index / COLS, index % COLS);
            let (cell, expected) = ((cell.symbol().to_owned(), cell.fg, cell.bg, cell.modifier), oracle.cell(row, col));
            if compare_blanks || cell.0 != " " || expected.0 != " " {
                prop_assert_eq!(cell, expected, "row {}, column {}", row, col);
            }
        }
        let (cursor, point) = (ours.cursor(), oracle.term.grid().cursor.point);
        let visible = oracle.term.mode().contains(TermMode::SHOW_CURSOR);
        prop_assert_eq!(
            (cursor.row.into(), cursor.col.into(), cursor.visible),
            (point.line.0, point.column.0, visible)
        );
        Ok(())
    });
}

#[test]
fn every_supported_sequence_does_what_it_does_in_alacritty() {
    agree(&[WHOLE_CELLS, PARTS_OF_ROWS].concat(), true);
}

#[test]
fn wide_and_combining_characters_land_where_they_do_in_alacritty() {
    agree(&[WHOLE_CELLS, &["([a-z中文😀]\u{301}?){1,6}"; 4]].concat(), false);
}
