//! One client's view of one workspace: where it looks, how close, and which pane has its keys.

use crate::model::SeatId;
use crate::model::canvas::{Area, Pane, Xy};

#[derive(Debug, Clone, Default)]
pub struct Camera {
    /// The cell of the canvas in the top left corner.
    pub origin: Xy,
    pub zoomed: bool,
    /// The seats that have had the focus, the latest last.
    trail: Vec<SeatId>,
    /// The focused pane and the viewport as last brought together. Until one changes, panning is left alone.
    framed: Option<(Pane, Xy)>,
    still: bool,
}

impl Camera {
    pub fn focused(&self) -> Option<SeatId> {
        self.trail.last().copied()
    }

    pub fn focused_before(&self) -> Option<SeatId> {
        self.trail.iter().rev().nth(1).copied()
    }

    pub fn focus(&mut self, seat: SeatId) {
        self.trail.retain(|other| *other != seat);
        self.trail.push(seat);
        self.framed = None;
    }

    /// The next change is the mouse's doing, and the canvas must not slide away from under it.
    pub fn hold_still(&mut self) {
        self.still = true;
    }

    /// Follows what has become of the panes: keeps a focus, keeps it in view, and never strays past them all.
    pub fn settle(&mut self, panes: &[Pane], viewport: Xy) {
        let pane = |seat| panes.iter().find(|pane| pane.seat == seat).copied();
        self.zoomed &= self.focused().and_then(pane).is_some();
        self.trail.retain(|seat| pane(*seat).is_some());
        if self.trail.is_empty() {
            self.trail.extend(panes.first().map(|pane| pane.seat));
        }
        let framed = self.focused().and_then(pane).map(|pane| (pane, viewport));
        let still = std::mem::take(&mut self.still);
        if let Some((pane, _)) = framed.filter(|_| framed != self.framed && !still) {
            self.reveal(pane.area, viewport);
        }
        self.framed = framed;
        let bounds = bounds(panes, viewport);
        self.origin = self.origin.min(bounds.end() - viewport).max(bounds.at);
    }

    /// Pans as little as it takes to show `area`, or as much of it as fits.
    pub fn reveal(&mut self, area: Area, viewport: Xy) {
        let (first, last) = (area.at, area.end() - viewport);
        self.origin = self.origin.max(first.min(last)).min(first.max(last));
    }
}

/// All that there is to see.
pub fn bounds(panes: &[Pane], viewport: Xy) -> Area {
    panes.iter().map(|pane| pane.area).fold(Area::sized(viewport), Area::union)
}
