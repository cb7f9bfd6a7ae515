//! What shows of panes beyond the screen: a minimap, and a mark on the edge for each that needs someone.

use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Stylize;

use super::lens::Lens;
use crate::config::theme::Tone;
use crate::model::canvas::{Area, Pane, Side, Xy};
use crate::ui::camera::bounds;
use crate::ui::desk::Desk;
use crate::ui::figures::{self, NEEDS_SOMEONE};
use crate::ui::sheet::{Hit, Sheet, xy};

const LARGEST: Xy = Xy::new(18, 8);
/// One cell of the map stands for at least this much of the canvas.
const FINEST: Xy = Xy::new(20, 7);

#[derive(Clone, Copy)]
pub struct Minimap {
    inside: Rect,
    bounds: Area,
}

impl Minimap {
    /// It takes a corner in which it hides nothing of the focused pane, or else shows only while that is cut off.
    pub fn new(panes: &[Pane], lens: Lens, focused: Option<Pane>) -> Option<Minimap> {
        let (seen, screen) = (lens.seen(), lens.screen);
        let bounds = Some(bounds(panes, seen.size)).filter(|bounds| bounds.size != seen.size)?;
        let size = Xy::new(bounds.size.x / FINEST.x, bounds.size.y / FINEST.y).max(Xy::new(3, 2)).min(LARGEST);
        let (width, height) = (size.x as u16, size.y as u16);
        let room = screen.inner(Margin::new(2, 2));
        let (right, bottom) = (room.x + room.width.checked_sub(width)?, room.y + room.height.checked_sub(height)?);
        let corners = [(right, bottom), (right, room.y), (room.x, bottom)].map(|(x, y)| Rect { x, y, width, height });
        let focus = focused.and_then(|pane| lens.clip(pane.area)).map_or(Rect::ZERO, |(rect, _)| rect);
        let is_cut = focused.is_some_and(|pane| pane.area.union(seen) != seen);
        let free = corners.into_iter().find(|corner| !corner.outer(Margin::new(1, 1)).intersects(focus));
        Some(Minimap { inside: free.or(is_cut.then_some(corners[1]))?, bounds })
    }

    /// The middle of the part of the canvas that a cell of the screen stands for.
    pub fn point(self, at: Position) -> Xy {
        let cell = xy(at) - xy(self.inside.as_position());
        let middle = |cell: i32, length: i32, cells: u16| (2 * cell + 1) * length / (2 * i32::from(cells));
        let Area { at, size } = self.bounds;
        at + Xy::new(middle(cell.x, size.x, self.inside.width), middle(cell.y, size.y, self.inside.height))
    }

    fn cell(self, area: Area) -> Position {
        let (at, size) = (area.at - self.bounds.at, self.bounds.size);
        let scale = |at: i32, own: i32, length: i32, cells: u16| ((at + own / 2) * i32::from(cells) / length) as u16;
        let (x, y) =
            (scale(at.x, area.size.x, size.x, self.inside.width), scale(at.y, area.size.y, size.y, self.inside.height));
        Position::new(self.inside.x.saturating_add(x), self.inside.y.saturating_add(y))
    }

    pub fn draw(self, sheet: &mut Sheet, desk: &Desk, panes: &[Pane], lens: Lens) {
        let whole = self.inside.outer(Margin::new(1, 1));
        sheet.panel(whole, "", Tone::Border);
        sheet.mark(whole, Hit::Minimap);
        for at in self.inside.positions().filter(|at| lens.seen().contains(self.point(*at))) {
            sheet.select(Rect::new(at.x, at.y, 1, 1));
        }
        let model = desk.engine.model();
        let mut marks: Vec<_> =
            panes.iter().map(|pane| (pane, figures::seat_glyph(&model, &model.seats[pane.seat]))).collect();
        marks.sort_by_key(|(pane, glyph)| (*glyph == NEEDS_SOMEONE, desk.focused() == Some(pane.seat)));
        for (pane, (glyph, tone)) in marks {
            let ink = sheet.theme.ink(tone);
            sheet.buffer.cell_mut(self.cell(pane.area)).map(|cell| cell.set_symbol(glyph).set_style(ink));
        }
    }
}

/// Points to each pane that needs someone and whose title, where that shows, is out of sight.
pub fn draw_needs(sheet: &mut Sheet, desk: &Desk, panes: &[Pane], lens: Lens) {
    let (model, seen, screen) = (desk.engine.model(), lens.seen(), lens.screen);
    for pane in panes {
        let (seat, status) = (&model.seats[pane.seat], Xy::new(pane.area.end().x - 3, pane.area.at.y));
        if seen.contains(status) || !figures::needs_someone(&model, seat) {
            continue;
        }
        let beyond = |side: Side| (status.on(side.axis()) - seen.edge(side)) * side.sign() >= 0;
        let side = Side::ALL.into_iter().position(beyond).unwrap_or_default();
        let label =
            sheet.span(Tone::Attention, format!(" {} {} {} ", NEEDS_SOMEONE.0, seat.name, ["←", "→", "↑", "↓"][side]));
        let size = Xy::new(label.width() as i32, 1);
        let at = (status - Xy::new(size.x, 0)).min(seen.end() - size).max(seen.at);
        let rect = lens.rect(at, size).intersection(screen);
        sheet.cover(rect, sheet.theme.base());
        sheet.left(rect, label.reversed());
        sheet.mark(rect, Hit::Seat(seat.id));
    }
}
