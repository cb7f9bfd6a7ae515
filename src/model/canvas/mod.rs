//! Where the panes of one workspace lie, and so how large each seat's PTY is.

mod arrangement;
mod geometry;
mod grid;
#[cfg(test)]
mod tests;
mod tree;

use arrangement::Arrangement;
pub use arrangement::Edit;
pub use geometry::*;
pub use grid::Shape;
use serde::{Deserialize, Serialize};
pub use tree::Tree;

use super::SeatId;

/// The least size of a pane in the grid, with its border.
pub const LEAST: Xy = Xy::new(40, 10);
/// What a pane's border adds to the size of its PTY.
pub const BORDER: Xy = Xy::new(2, 2);
const UNSEEN_PTY: Xy = Xy::new(120, 40);
/// Panes are placed as on a screen of this size until a client shows them.
const UNSEEN_VIEWPORT: Xy = Xy::new(172, 48);
const UNDO_DEPTH: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pane {
    pub seat: SeatId,
    /// With its border.
    pub area: Area,
    pub floating: bool,
}

/// What the client that sizes a workspace shows of it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sizing {
    pub viewport: Xy,
    pub zoomed: Option<SeatId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Canvas {
    now: Arrangement,
    pub sizing: Option<Sizing>,
    #[serde(skip)]
    past: Vec<Arrangement>,
}

impl Canvas {
    pub fn viewport(&self) -> Xy {
        self.sizing.map_or(UNSEEN_VIEWPORT, |sizing| sizing.viewport)
    }

    /// The grid's panes, and then the floating ones from back to front.
    pub fn panes(&self) -> Vec<Pane> {
        self.now.panes(self.viewport())
    }

    pub fn add(&mut self, seat: SeatId, beside: Option<SeatId>) {
        self.now.remove(seat);
        self.now.grid.add(seat, beside, self.viewport());
    }

    pub fn remove(&mut self, seat: SeatId) {
        self.now.remove(seat);
    }

    /// The columns and rows that each seat's PTY should have now.
    pub fn pty_sizes(&self) -> Vec<(SeatId, (u16, u16))> {
        let size = |pane: &Pane| match self.sizing {
            Some(Sizing { viewport, zoomed }) if zoomed == Some(pane.seat) => viewport - BORDER,
            None if !pane.floating => UNSEEN_PTY,
            _ => pane.area.size - BORDER,
        };
        let cells = |length: i32| length.clamp(2, u16::MAX.into()) as u16;
        self.panes().iter().map(|pane| (pane.seat, (cells(size(pane).x), cells(size(pane).y)))).collect()
    }

    /// Takes the pane out of the grid, so that it keeps this size.
    pub fn set_pty_size(&mut self, seat: SeatId, (cols, rows): (u16, u16)) {
        self.remember(|now, _| now.set_size(seat, Xy::new(cols.into(), rows.into()) + BORDER));
    }

    /// Makes the edits as one step of undo.
    pub fn apply(&mut self, edits: &[Edit]) {
        self.remember(|now, viewport| edits.iter().for_each(|edit| _ = now.apply(edit, viewport)));
    }

    /// The panes as they would lie after the edits.
    pub fn preview(&self, edits: &[Edit]) -> Vec<Pane> {
        let mut draft = Canvas { now: self.now.clone(), sizing: self.sizing, past: Vec::new() };
        draft.apply(edits);
        draft.panes()
    }

    /// The grid's geometry, to save as a layout.
    pub fn shape(&self) -> Option<Shape> {
        self.now.shape(self.viewport())
    }

    /// Takes back the last edit, and keeps the seats that are here now. False if there is none.
    pub fn undo(&mut self) -> bool {
        let Some(before) = self.past.pop() else { return false };
        let seats = |canvas: &Canvas| canvas.panes().iter().map(|pane| pane.seat).collect::<Vec<_>>();
        let here = seats(self);
        self.now = before;
        let then = seats(self);
        then.iter().filter(|seat| !here.contains(seat)).for_each(|seat| self.remove(*seat));
        here.iter().filter(|seat| !then.contains(seat)).for_each(|seat| self.add(*seat, None));
        true
    }

    fn remember(&mut self, change: impl FnOnce(&mut Arrangement, Xy)) {
        let (before, viewport) = (self.now.clone(), self.viewport());
        change(&mut self.now, viewport);
        if self.now != before {
            self.past.drain(..self.past.len().saturating_sub(UNDO_DEPTH - 1));
            self.past.push(before);
        }
    }
}

/// The pane that lies next to `from` on `side`: one in line with it before any other, then the nearest.
pub fn neighbour(panes: &[Pane], from: SeatId, side: Side) -> Option<SeatId> {
    let from = panes.iter().find(|pane| pane.seat == from)?.area;
    let (axis, across) = (side.axis(), side.axis().other());
    let ahead = |area: Area| {
        let past = |corner: fn(Area) -> Xy| (corner(area) - corner(from)).on(axis) * side.sign() > 0;
        past(|area| area.at) && past(Area::end)
    };
    let rank = |area: Area| {
        let in_line = area.overlap(from, across) > 0;
        (!in_line, -area.overlap(from, axis), (area.at - from.at).on(across).abs())
    };
    panes.iter().filter(|pane| ahead(pane.area)).min_by_key(|pane| rank(pane.area)).map(|pane| pane.seat)
}
