//! Maps the canvas to the screen, and cuts off what lies outside the camera.

use ratatui::layout::Rect;

use crate::model::canvas::{Area, Xy};
use crate::ui::sheet::xy;

#[derive(Clone, Copy)]
pub struct Lens {
    pub screen: Rect,
    /// The cell of the canvas at the screen's corner.
    pub origin: Xy,
}

impl Lens {
    pub fn seen(self) -> Area {
        Area { at: self.origin, size: Xy::new(self.screen.width.into(), self.screen.height.into()) }
    }

    /// The visible part of `area`, and how much was cut from its left and top.
    pub fn clip(self, area: Area) -> Option<(Rect, Xy)> {
        let (first, end) = (area.at.max(self.origin), area.end().min(self.seen().end()));
        let (at, size) = (first - self.origin + xy(self.screen.as_position()), end - first);
        area.meets(self.seen())
            .then(|| (Rect::new(at.x as u16, at.y as u16, size.x as u16, size.y as u16), first - area.at))
    }

    pub fn rect(self, at: Xy, size: Xy) -> Rect {
        self.clip(Area { at, size }).map_or(Rect::ZERO, |(rect, _)| rect)
    }
}
