//! One frame as the layers draw it: its cells, what a click on each does, and which parts follow a pane's output.

use std::rc::Rc;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::{Style, Styled};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Widget};
use tokio::time::Instant;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::canvas::Window;
use super::desk::{Deed, Desk};
use super::paint::Caret;
use super::stream::Veil;
use crate::config::theme::{Theme, Tone};
use crate::model::SeatId;
use crate::model::canvas::{Side, Xy};

/// What lies under the mouse.
#[derive(Clone)]
pub enum Hit {
    Button(Deed),
    /// A seat in a list: a click goes to it, and a right click opens its actions.
    Seat(SeatId),
    /// The inside of a dialog, and a part of it that the dialog has numbered.
    Dialog(Option<usize>),
    Title(SeatId),
    /// One side of a pane's border, or at a corner two.
    Border(SeatId, Option<Side>, Option<Side>),
    Body(SeatId),
    Canvas,
    Minimap,
    SidebarEdge,
}

impl Hit {
    pub fn button(deed: impl Fn(&mut Desk) + 'static) -> Hit {
        Hit::Button(Rc::new(deed))
    }

    /// Runs a verb, written as in a key binding.
    pub fn command(command: impl Into<String>) -> Hit {
        let command = command.into();
        Hit::button(move |desk| desk.command(&command))
    }
}

#[derive(Default)]
pub struct Sheet {
    pub buffer: Buffer,
    pub theme: Rc<Theme>,
    pub veil: Veil,
    pub caret: Option<Caret>,
    /// From back to front.
    pub windows: Vec<Window>,
    /// Seats whose output is shown in some other way than through a window.
    pub quoted: Vec<SeatId>,
    /// When something on it will be out of date by the clock alone.
    pub expires: Option<Instant>,
    hits: Vec<(Rect, Hit)>,
}

impl Sheet {
    pub fn begin(&mut self, area: Rect, theme: Rc<Theme>) {
        self.buffer.resize(area);
        self.buffer.reset();
        if theme.paint {
            self.buffer.set_style(area, theme.base());
        }
        (self.theme, self.caret) = (theme, None);
        self.windows.clear();
        self.quoted.clear();
        self.hits.clear();
        self.expires = None;
    }

    pub fn mark(&mut self, area: Rect, hit: Hit) {
        self.hits.push((area, hit));
    }

    pub fn hit(&self, at: Position) -> Option<&Hit> {
        self.hits.iter().rfind(|(area, _)| area.contains(at)).map(|(_, hit)| hit)
    }

    pub fn span(&self, tone: Tone, text: impl Into<String>) -> Span<'static> {
        text.into().set_style(self.theme.ink(tone))
    }

    /// Writes from the left of a row, ends with an ellipsis if it does not fit, and gives the cells used.
    pub fn left<'a>(&mut self, row: Rect, line: impl Into<Line<'a>>) -> Rect {
        let line = line.into();
        write(&mut self.buffer, row, &self.veil.hide_line(&line).unwrap_or(line))
    }

    /// Masks the text while it is whole, and breaks it into rows.
    pub fn wrap(&self, text: &str, width: u16) -> Vec<String> {
        wrap(&self.veil.hide(text), width)
    }

    pub fn expire_by(&mut self, at: Instant) {
        self.expires = Some(self.expires.map_or(at, |sooner| sooner.min(at)));
    }

    /// Writes at the right of a row, which loses the cells used. What does not fit is left out.
    pub fn right<'a>(&mut self, row: &mut Rect, line: impl Into<Line<'a>>) -> Rect {
        let line = line.into();
        let Some(rest) = usize::from(row.width).checked_sub(line.width()) else { return Rect::ZERO };
        let used = self.left(after(*row, rest as u16), line);
        row.width = rest as u16;
        used
    }

    /// Writes at the left of a row, which loses the cells used, and makes them answer a click.
    pub fn button<'a>(&mut self, row: &mut Rect, line: impl Into<Line<'a>>, hit: Hit) {
        let used = self.left(*row, line);
        self.mark(used, hit);
        *row = after(*row, used.width);
    }

    /// Clears an area for something that lies over what was drawn before.
    pub fn cover(&mut self, area: Rect, style: Style) {
        let area = area.intersection(self.buffer.area);
        for row in area.rows() {
            // Half a wide character cannot be shown.
            let before = row.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, row.y)));
            before.filter(|cell| cell.symbol().width() > 1).map(|cell| cell.set_char(' '));
        }
        for at in area.positions() {
            self.buffer[at].reset();
            self.buffer[at].set_style(style);
        }
        self.windows.iter_mut().for_each(|window| window.cover(area));
        self.caret.take_if(|caret| area.contains(caret.at));
    }

    /// A titled box over everything else. Gives its inside.
    pub fn panel(&mut self, area: Rect, title: &str, edge: Tone) -> Rect {
        self.cover(area, self.theme.surface());
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme.ink(edge))
            .render(area, &mut self.buffer);
        if !title.is_empty() {
            let title = self.span(Tone::Text, format!(" {title} ")).patch_style(Style::new().bold());
            self.left(row(area.inner(Margin::new(1, 0)), 0), title);
        }
        self.mark(area, Hit::Dialog(None));
        area.inner(Margin::new(2, 1))
    }

    pub fn select(&mut self, area: Rect) {
        self.buffer.set_style(area, self.theme.selection());
    }

    pub fn rule(&mut self, row: Rect) {
        self.left(row, self.span(Tone::Border, "─".repeat(row.width.into())));
    }
}

fn write(buffer: &mut Buffer, row: Rect, line: &Line) -> Rect {
    let row = row.intersection(buffer.area);
    if row.is_empty() {
        return Rect::ZERO;
    }
    let cut = line.width() > usize::from(row.width);
    let (mut end, _) = buffer.set_line(row.x, row.y, line, row.width - u16::from(cut));
    if cut {
        let ink = buffer[(end.saturating_sub(1), row.y)].style();
        (end, _) = buffer.set_stringn(end, row.y, "…", 1, ink);
    }
    Rect { width: end - row.x, height: 1, ..row }
}

/// Row `index` of an area, or nothing if it has no such row.
pub fn row(area: Rect, index: usize) -> Rect {
    area.rows().nth(index).unwrap_or_default()
}

/// An area without its first columns.
pub fn after(area: Rect, columns: u16) -> Rect {
    let columns = columns.min(area.width);
    Rect { x: area.x + columns, width: area.width - columns, ..area }
}

/// An area without its first rows.
pub fn below(area: Rect, rows: usize) -> Rect {
    let rows = rows.min(area.height.into()) as u16;
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

pub fn xy(at: Position) -> Xy {
    Xy::new(at.x.into(), at.y.into())
}

/// The first row to show of `total`, moved as little as it takes to have `selected` among the `shown`.
pub fn scroll_to(first: usize, selected: usize, shown: usize, total: usize) -> usize {
    first.min(selected).max((selected + 1).saturating_sub(shown)).min(total.saturating_sub(shown))
}

/// Text in rows of at most `width` columns, broken at spaces where there are any.
fn wrap(text: &str, width: u16) -> Vec<String> {
    let (width, mut rows) = (usize::from(width.max(2)), Vec::new());
    for line in text.lines() {
        let (mut row, mut used) = (String::new(), 0);
        for c in line.chars().map(|c| if c.is_control() { ' ' } else { c }) {
            used += c.width().unwrap_or(0);
            if used > width && c != ' ' {
                let word = row.split_off(row.rfind(' ').map_or(row.len(), |space| space + 1));
                used = word.width() + c.width().unwrap_or(0);
                rows.push(std::mem::replace(&mut row, word).trim_end().to_owned());
            }
            row.push(c);
        }
        rows.push(row.trim_end().to_owned());
    }
    rows
}
