//! The mask on a screen: over text before it is laid out, over a pane's cells, and last over the whole frame.
//!
//! A pane is masked by its own lines and not by what shows of them, so no edge and no colour can part a secret.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span as Words};

use crate::mask::{self, DOT, Found, Mask};
use crate::term::{Span, Terminal};
use crate::ui::canvas::Window;

/// How much is read around the lines that are drawn: always the one above, and more while lines seem to run on.
const CONTEXT_BYTES: usize = 8 << 10;
/// A line in the middle of a secret has at least this many characters, and no blank.
const BLOCK_LINE: usize = 16;

/// The default hides nothing.
#[derive(Clone, Default)]
pub struct Veil {
    mask: Option<Rc<Mask>>,
    home: Option<Rc<str>>,
    hides_costs: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Hidden {
    Secret,
    Home,
}

impl PartialEq for Veil {
    fn eq(&self, other: &Veil) -> bool {
        let identity = |veil: &Veil| (veil.mask.as_ref().map(Rc::as_ptr), veil.hides_costs);
        identity(self) == identity(other)
    }
}

impl Veil {
    pub fn new(mask: Option<Rc<Mask>>, home: Option<&str>, hides_costs: bool) -> Veil {
        Veil { mask, home: home.map(Rc::from), hides_costs }
    }

    fn is_off(&self) -> bool {
        self.mask.is_none() && !self.hides_costs
    }

    /// `width` is that of the screen whose lines these are.
    fn secrets(&self, text: &str, width: Option<u16>) -> Found {
        let costs = regex::regex!(r"\$[0-9][0-9,]*\.[0-9]+");
        let find = |mask: &Mask| width.map_or_else(|| mask.find(text), |width| mask.find_wrapped(text, width.into()));
        let mut found = self.mask.as_deref().map(find).unwrap_or_default();
        if self.hides_costs {
            found.extend(costs.find_iter(text).map(|cost| cost.start() + 1..cost.end()));
            found = mask::tidy(text, found);
        }
        found
    }

    /// In order and apart.
    fn find(&self, text: &str, width: Option<u16>) -> Vec<(Range<usize>, Hidden)> {
        let secrets = self.secrets(text, width);
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let is_home = |home: &Range<usize>| {
            let next_secret = secrets.get(secrets.partition_point(|secret| secret.end <= home.start));
            !text[..home.start].ends_with(is_name)
                && !text[home.end..].starts_with(is_name)
                && next_secret.is_none_or(|secret| secret.start >= home.end)
        };
        let homes = self
            .home
            .iter()
            .filter(|home| text.contains(&***home))
            .flat_map(|home| text.match_indices(&**home))
            .map(|(at, home)| at..at + home.len());
        let mut found: Vec<_> = homes.filter(is_home).map(|home| (home, Hidden::Home)).collect();
        found.extend(secrets.into_iter().map(|secret| (secret, Hidden::Secret)));
        found.sort_by_key(|(bytes, _)| bytes.start);
        found
    }

    /// It keeps the number of characters, and so leaves the home folder as it is.
    pub fn dot<'t>(&self, text: &'t str) -> Cow<'t, str> {
        mask::dotted(text, &self.secrets(text, None))
    }

    pub fn hide(&self, text: &str) -> String {
        rewrite(text, 0..text.len(), &self.find(text, None))
    }

    /// `None` if it has nothing to hide.
    pub fn hide_line(&self, line: &Line) -> Option<Line<'static>> {
        let text = (!self.is_off()).then(|| line.to_string())?;
        let (found, mut end) = (Some(self.find(&text, None)).filter(|found| !found.is_empty())?, 0);
        let spans = line.iter().map(|words| {
            let start = end;
            end += words.content.len();
            Words::styled(rewrite(&text, start..end, &found), words.style)
        });
        Some(Line::from_iter(spans).style(line.style))
    }

    /// What is hidden in these lines of a terminal, and near them.
    fn spans(&self, terminal: &Terminal, lines: RangeInclusive<u64>) -> Vec<(Span, Hidden)> {
        let (cols, (first, last)) = (terminal.size().cols, lines.into_inner());
        let runs_on = |line: &str, next: &str| {
            mask::runs_on(line, next, cols.into()) || line.len() >= BLOCK_LINE && !line.trim().contains(' ')
        };
        let mut texts: std::collections::VecDeque<_> =
            (first..=last).map_while(|line| terminal.line_text(line)).collect();
        let (mut start, mut room) = (first, CONTEXT_BYTES);
        while let Some(above) = start.checked_sub(1).and_then(|line| terminal.line_text(line))
            && above.len() < room
            && (start == first || texts.front().is_some_and(|next| runs_on(&above, next)))
        {
            (start, room) = (start - 1, room - above.len() - 1);
            texts.push_front(above);
        }
        room = CONTEXT_BYTES;
        while let Some(below) = terminal.line_text(start + texts.len() as u64)
            && below.len() < room
            && texts.back().is_some_and(|line| runs_on(line, &below))
        {
            room -= below.len();
            texts.push_back(below);
        }
        let text = texts.make_contiguous().join("\n");
        let found = self.find(&text, Some(cols));
        if found.is_empty() { Vec::new() } else { terminal.spans_of(start, &text, found) }
    }

    fn secrets_in(&self, terminal: &Terminal, span: &Span) -> Vec<Span> {
        let near = if self.is_off() { Vec::new() } else { self.spans(terminal, span.start.line..=span.end.line) };
        let secrets = near.into_iter().filter(|(_, hidden)| *hidden == Hidden::Secret).map(|(secret, _)| secret);
        secrets.filter(|secret| secret.start < span.end && span.start < secret.end).collect()
    }

    /// A search must not find these, or it could spell a secret out.
    pub fn touches_secret(&self, terminal: &Terminal, span: &Span) -> bool {
        !self.secrets_in(terminal, span).is_empty()
    }

    /// As [`Terminal::text`]. Even a span in the middle of a secret is masked.
    pub fn text(&self, terminal: &Terminal, span: Span) -> String {
        let (mut text, mut from) = (String::new(), span.start);
        for secret in self.secrets_in(terminal, &span) {
            let (start, end) = (secret.start.max(from), secret.end.min(span.end));
            text += &terminal.text(from..start);
            text.extend((start.col..end.col).map(|_| DOT));
            from = end;
        }
        text + &terminal.text(from..span.end)
    }

    /// Masks the rows of a window that were just drawn. False if they show that other rows hold a secret too.
    pub fn cover(&self, buffer: &mut Buffer, terminal: &Terminal, window: &Window, drawn: Rect) -> bool {
        if self.is_off() || drawn.is_empty() {
            return true;
        }
        let (top, first) = (window.view.top, window.view.row + drawn.y - window.area.y);
        let (spans, kinds): (Vec<_>, Vec<_>) =
            self.spans(terminal, terminal.lines_at(top, first..first + drawn.height)).into_iter().unzip();
        let mut is_whole = true;
        // From the right, since a home folder pulls in what follows it.
        for (rects, hidden) in terminal.rects_of(top, &spans).into_iter().zip(kinds).rev() {
            for (index, cells) in rects.into_iter().map(|rect| window.shown(rect)).enumerate() {
                if drawn.intersects(cells) {
                    hide_cells(buffer, cells, drawn.right(), hidden, index == 0, window.view.base);
                } else if hidden == Hidden::Secret {
                    is_whole &= cells.positions().all(|at| buffer[at].symbol().starts_with(DOT));
                }
            }
        }
        is_whole
    }

    /// Masks whatever a layer has put into the frame's cells by itself.
    pub fn sweep(&self, buffer: &mut Buffer, windows: &[Window], base: Style) {
        for row in buffer.area.rows().filter(|_| !self.is_off()) {
            let abreast: Vec<_> = windows.iter().filter(|window| window.area.intersects(row)).collect();
            let is_masked = |at| abreast.iter().any(|window| window.area.contains(at) && !window.is_covered(at));
            let glyph = |at| buffer[at].symbol().chars().next().filter(|_| !is_masked(at)).unwrap_or(' ');
            // The side of a box ends a line, and is no part of a secret.
            let text: String = row.positions().map(glyph).map(|c| if "│┃".contains(c) { '\n' } else { c }).collect();
            for (bytes, hidden) in self.find(&text, None).into_iter().rev() {
                let [x, width] = [&text[..bytes.start], &text[bytes]].map(|part| part.chars().count() as u16);
                hide_cells(buffer, Rect { x, width, ..row }, row.right(), hidden, true, base);
            }
        }
    }
}

/// A part of `text` as it may show.
fn rewrite(text: &str, part: Range<usize>, found: &[(Range<usize>, Hidden)]) -> String {
    let shown = text[part.clone()].char_indices().filter_map(|(offset, c)| {
        let at = part.start + offset;
        match found.get(found.partition_point(|(bytes, _)| bytes.end <= at)).filter(|(bytes, _)| bytes.start <= at) {
            Some((_, Hidden::Secret)) => Some(DOT),
            Some((bytes, Hidden::Home)) => (bytes.start == at).then_some('~'),
            None => Some(c),
        }
    });
    shown.collect()
}

/// The rest of a path moves up to its `~`, and all else stays in its column, so that tables and boxes hold.
fn hide_cells(buffer: &mut Buffer, cells: Rect, edge: u16, hidden: Hidden, is_start: bool, base: Style) {
    let (start, width) = (buffer.index_of(cells.x, cells.y), usize::from(cells.width));
    let row = &mut buffer.content[start..start + usize::from(edge - cells.x)];
    if hidden == Hidden::Secret {
        // Colours that change within it would tell its letters from its digits.
        let mut dot = row[0].clone();
        return row[..width].fill(dot.set_char(DOT).clone());
    }
    let kept = usize::from(is_start);
    let is_path = |cell: &&Cell| cell.symbol().starts_with(|c: char| c.is_ascii_graphic() || c == DOT);
    let end = width + row[width..].iter().take_while(is_path).count();
    row[0].set_char('~');
    row[kept..end].rotate_left(width - kept);
    let mut blank = Cell::EMPTY;
    blank.set_style(base.bg(row[0].bg));
    row[end - (width - kept)..end].fill(blank);
}
