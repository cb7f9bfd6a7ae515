//! Drawing a view into a ratatui buffer.

use std::ops::Range;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{self, Modifier, Style};

use super::Position;
use crate::term::Terminal;
use crate::term::line::Line;
use crate::term::pen::{Color, Pen};

const MODIFIERS: [(u8, Modifier); 8] = [
    (Pen::BOLD, Modifier::BOLD),
    (Pen::DIM, Modifier::DIM),
    (Pen::ITALIC, Modifier::ITALIC),
    (Pen::UNDERLINE, Modifier::UNDERLINED),
    (Pen::BLINK, Modifier::SLOW_BLINK),
    (Pen::INVERSE, Modifier::REVERSED),
    (Pen::HIDDEN, Modifier::HIDDEN),
    (Pen::STRUCK, Modifier::CROSSED_OUT),
];

/// What to draw of a terminal.
#[derive(Clone, Copy, Debug, Default)]
pub struct View {
    /// A position in the first row of a view that is scrolled back.
    pub top: Option<Position>,
    /// The cell that goes in the area's top left corner.
    pub col: u16,
    pub row: u16,
    /// The look of text for which the program chose none.
    pub base: Style,
}

impl Terminal {
    /// Fills `area`, as far as it lies in the buffer.
    pub fn draw(&self, buffer: &mut Buffer, area: Rect, view: View) {
        let clipped = area.intersection(buffer.area);
        if clipped.is_empty() {
            return;
        }
        let emulator = self.look();
        let scrolled = view.top.map(|top| emulator.shown_rows(Some(top)));
        let skipped = usize::from(view.col) + usize::from(clipped.x - area.x);
        let mut blank = Cell::EMPTY;
        blank.set_style(view.base);
        for y in clipped.top()..clipped.bottom() {
            let start = buffer.index_of(clipped.x, y);
            let cells = &mut buffer.content[start..start + usize::from(clipped.width)];
            cells.fill(blank.clone());
            let index = usize::from(view.row) + usize::from(y - area.y);
            if let Some(rows) = &scrolled {
                if let Some(row) = rows.get(index) {
                    draw_cols(&row.line, row.cols.start + skipped..row.cols.end, cells);
                }
            } else if let Some(row) = emulator.picture.rows.get(index) {
                draw_cols(&Line::unpack(row.packed.as_bytes()), skipped..usize::MAX, cells);
            }
        }
    }
}

/// Draws on blank cells. A wide glyph that an edge cuts leaves only its colours.
fn draw_cols(line: &Line, cols: Range<usize>, cells: &mut [Cell]) {
    let cols = cols.start..cols.end.min(cols.start + cells.len());
    if cols.is_empty() {
        return;
    }
    let mut look = (Pen::default(), Style::new());
    for glyph in line.within(cols.clone()) {
        let covered = &mut cells[glyph.col.max(cols.start) - cols.start..glyph.end().min(cols.end) - cols.start];
        if covered.len() == usize::from(glyph.width) {
            covered[0].set_symbol(line.text_of(glyph));
        }
        if glyph.pen != Pen::default() {
            if glyph.pen != look.0 {
                look = (glyph.pen, style_of(glyph.pen));
            }
            for cell in covered {
                cell.set_style(look.1);
            }
        }
    }
}

fn style_of(pen: Pen) -> Style {
    let color = |color| match color {
        Color::Default => None,
        Color::Indexed(index) => Some(style::Color::Indexed(index)),
        Color::Rgb(red, green, blue) => Some(style::Color::Rgb(red, green, blue)),
    };
    let modifiers = MODIFIERS.iter().filter(|(bit, _)| pen.attributes & bit != 0).map(|&(_, modifier)| modifier);
    Style { fg: color(pen.fg), bg: color(pen.bg), add_modifier: modifiers.collect(), ..Style::new() }
}
