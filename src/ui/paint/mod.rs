//! Turns the cells that changed into the fewest bytes. Nothing else writes cells to the outer terminal.

mod color;
mod pen;
#[cfg(test)]
mod tests;

pub use color::Depth;
use pen::{Look, Pen};
use ratatui::buffer::{Buffer, Cell, CellWidth};
use ratatui::layout::{Position, Rect};

/// A frame up to this long reaches the terminal in one piece, and needs no guard against tearing.
const UNTORN_BYTES: usize = 1024;
/// From this many cells on, one sequence is shorter than as many characters.
const SEQUENCE_BYTES: u16 = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Caret {
    pub at: Position,
    /// As DECSCUSR numbers it.
    pub shape: u8,
}

pub struct Painter {
    depth: Depth,
    /// What the terminal shows once it has read all that was painted.
    shown: Buffer,
    pen: Pen,
    caret_visible: bool,
    caret_shape: u8,
}

impl Painter {
    pub fn new(depth: Depth) -> Painter {
        Painter { depth, shown: Buffer::default(), pen: Pen::default(), caret_visible: true, caret_shape: 0 }
    }

    /// The next frame starts from a cleared screen.
    pub fn forget(&mut self) {
        self.shown = Buffer::default();
    }

    /// Appends to `out` what makes the terminal show `frame`, which has changed only within `changed`.
    pub fn paint(&mut self, frame: &Buffer, changed: &[Rect], caret: Option<Caret>, out: &mut Vec<u8>) {
        let whole = [frame.area];
        let changed = if self.shown.area == frame.area {
            changed
        } else {
            self.shown = Buffer::empty(frame.area);
            self.pen = Pen::default();
            self.pen.raw("\x1b[m\x1b[2J");
            &whole
        };
        let mut scrolled = Vec::new();
        for area in changed {
            let band = Rect { x: 0, width: frame.area.width, ..*area };
            let abreast = changed.iter().filter(|other| (other.y, other.height) == (area.y, area.height));
            let is_worth_a_look = abreast.map(|other| other.width).sum::<u16>() >= band.width / 2;
            if is_worth_a_look && !scrolled.contains(&band) && self.scroll(frame, *area, band).is_some() {
                scrolled.push(band);
            }
        }
        scrolled.iter().chain(changed).flat_map(|area| area.rows()).for_each(|row| self.row(frame, row));
        let guarded = self.pen.out.len() > UNTORN_BYTES;
        if guarded {
            out.extend_from_slice(b"\x1b[?2026h");
        }
        if (guarded || caret.is_none()) && std::mem::take(&mut self.caret_visible) {
            out.extend_from_slice(b"\x1b[?25l");
        }
        if let Some(Caret { at, shape }) = caret {
            self.pen.go(at);
            if std::mem::replace(&mut self.caret_shape, shape) != shape {
                self.pen.raw(&format!("\x1b[{shape} q"));
            }
            if !std::mem::replace(&mut self.caret_visible, true) {
                self.pen.raw("\x1b[?25h");
            }
        }
        if guarded {
            self.pen.raw("\x1b[?2026l");
        }
        out.append(&mut self.pen.out);
    }

    /// If the text in `area` has moved up, has the terminal move the whole `band` of rows, provided that mending
    /// what lies beside it costs less than sending the text again.
    fn scroll(&mut self, frame: &Buffer, area: Rect, band: Rect) -> Option<()> {
        const SAMPLE_ROWS: u16 = 3;
        const SCROLL_BYTES: usize = 24;
        let (top, bottom) = (area.top(), area.bottom());
        let rows_match = |y, by| cells(frame, Rect { y, ..area }) == cells(&self.shown, Rect { y: y + by, ..area });
        let mut distances = 1..=area.height.saturating_sub(SAMPLE_ROWS);
        let by = distances.find(|&by| (top..top + SAMPLE_ROWS).all(|y| rows_match(y, by)))?;
        let blank = vec![Cell::EMPTY; band.width.into()];
        let cost = |by: u16| -> usize {
            let old = |y| if y + by < bottom { cells(&self.shown, Rect { y: y + by, ..band }) } else { &blank };
            band.rows().map(|row| rough_bytes(cells(frame, row), old(row.y))).sum()
        };
        if cost(by) + SCROLL_BYTES >= cost(0) {
            return None;
        }
        self.pen.wear(Look::default());
        self.pen.raw(&format!("\x1b[{};{bottom}r\x1b[{bottom}H{}\x1b[r", top + 1, "\n".repeat(by.into())));
        self.pen.at = None;
        let width = usize::from(band.width);
        let moved = &mut self.shown.content[usize::from(top) * width..usize::from(bottom) * width];
        moved[..usize::from(by) * width].fill(Cell::EMPTY);
        moved.rotate_left(usize::from(by) * width);
        Some(())
    }

    fn row(&mut self, frame: &Buffer, Rect { mut x, y, width, .. }: Rect) {
        let (end, whole) = (x + width, Rect { y, ..frame.area });
        let new = cells(frame, whole);
        let old = &mut self.shown.content[usize::from(y) * new.len()..][..new.len()];
        while x < end {
            let at = usize::from(x);
            if new[at] == old[at] {
                x += if new[at].symbol().len() > 1 { new[at].cell_width().max(1) } else { 1 };
                continue;
            }
            let erased = |cell: &&Cell| cell.symbol() == " " && Look::of(cell, self.depth).is_erased();
            let blanks = new[at..end.into()].iter().take_while(erased).count();
            let stale = (0..blanks).rfind(|&n| new[at + n] != old[at + n]).map_or(0, |last| last + 1);
            reach(&mut self.pen, Position { x, y }, new, self.depth);
            let covered = if stale > usize::from(SEQUENCE_BYTES) {
                if !self.pen.look.is_erased() {
                    self.pen.wear(Look::default());
                }
                self.pen.counted(stale as u16, 'X');
                old[at..at + stale].clone_from_slice(&new[at..at + stale]);
                stale
            } else {
                let covered = put(&mut self.pen, &new[at], self.depth, whole.width - x);
                old[at].clone_from(&new[at]);
                old[at + 1..at + covered].fill(UNKNOWN);
                covered
            };
            x += covered as u16;
        }
    }
}

/// The second half of a wide character. It equals no cell, so it is painted once it is uncovered.
const UNKNOWN: Cell = Cell::new("\0");

fn cells(buffer: &Buffer, row: Rect) -> &[Cell] {
    &buffer.content[buffer.index_of(row.x, row.y)..][..row.width.into()]
}

/// About what it takes to turn one row into another: each cell that differs, and a jump to each run of them.
fn rough_bytes(new: &[Cell], old: &[Cell]) -> usize {
    let (jump, mut last, mut bytes) = (usize::from(SEQUENCE_BYTES), None, 0);
    for (x, (cell, _)) in new.iter().zip(old).enumerate().filter(|(_, (new, old))| new != old) {
        bytes += cell.symbol().len() + last.replace(x).map_or(jump, |last| jump.min(x - last - 1));
    }
    bytes
}

/// Moves the pen, by writing over the cells between where that is shorter than a jump.
fn reach(pen: &mut Pen, to: Position, row: &[Cell], depth: Depth) {
    if let Some(from) = pen.at.filter(|from| from.y == to.y && (from.x..from.x + SEQUENCE_BYTES).contains(&to.x)) {
        let between = &row[from.x.into()..to.x.into()];
        if between.iter().all(|cell| cell.symbol().len() == 1 && suits(pen.look, cell, depth)) {
            between.iter().for_each(|cell| _ = put(pen, cell, depth, u16::MAX));
        }
    }
    pen.go(to);
}

fn suits(look: Look, cell: &Cell, depth: Depth) -> bool {
    let wanted = Look::of(cell, depth);
    look == wanted || cell.symbol() == " " && look.spaces_match(wanted)
}

/// Writes one cell with `room` columns left in the row, and says how many it covers.
fn put(pen: &mut Pen, cell: &Cell, depth: Depth, room: u16) -> usize {
    if !suits(pen.look, cell, depth) {
        pen.wear(Look::of(cell, depth));
    }
    let symbol = cell.symbol();
    let width = if symbol.contains(char::is_control) { 0 } else { symbol.cell_width() };
    let (symbol, width) = if (1..=room).contains(&width) { (symbol, width) } else { (" ", 1) };
    pen.raw(symbol);
    // Terminals disagree on the width of sequences and of newer emoji, so the next cell is addressed afresh.
    let certain = width < room && symbol.len() <= 3 && symbol.chars().nth(1).is_none();
    pen.at = pen.at.filter(|_| certain).map(|at| Position { x: at.x + width, ..at });
    width.into()
}
