//! The bottom layer: the panes as the camera sees them. Keys that reach it go to the focused pane.

mod lens;
mod map;
mod mouse;
mod overview;
mod pane;
mod window;

use std::collections::HashMap;

use lens::Lens;
use map::Minimap;
pub use overview::Overview;
use terminput::Event;
pub use window::{Reading, Window};

use super::desk::Desk;
use super::layer::{Flow, Layer};
use super::sheet::{Hit, Sheet};
use crate::model::SeatId;
use crate::model::canvas::{Area, Edit, Xy};

#[derive(Default)]
pub struct CanvasLayer {
    mouse: mouse::Mouse,
    /// What the drag under way will do when it ends.
    draft: Vec<Edit>,
    minimap: Option<Minimap>,
}

/// The number by which a key focuses each seat. It goes by age, so a new pane changes no other's.
pub fn numbers(desk: &Desk) -> HashMap<SeatId, usize> {
    desk.engine.model().seats_in(desk.workspace).map(|seat| seat.id).zip(1..).collect()
}

impl Layer for CanvasLayer {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let (model, camera, numbers) = (desk.engine.model(), desk.camera(), numbers(desk));
        let lens = Lens { screen: desk.regions().canvas, origin: camera.origin };
        sheet.mark(lens.screen, Hit::Canvas);
        if let Some(seat) = camera.focused().filter(|_| camera.zoomed).and_then(|seat| model.seats.get(seat)) {
            return pane::draw(sheet, desk, lens, lens.seen(), seat, numbers[&seat.id]);
        }
        let mut panes = model.workspaces[desk.workspace].canvas.preview(&self.draft);
        // A floating pane lies over the grid, and the focused one over the other floating ones.
        let focused = panes.iter().find(|pane| camera.focused() == Some(pane.seat)).copied();
        let buried = focused.is_some_and(|focused| {
            panes.iter().any(|other| {
                other.floating && other.seat != focused.seat && other.area.union(focused.area) == other.area
            })
        });
        panes.sort_by_key(|pane| (Some(*pane) == focused && (pane.floating || buried), pane.floating));
        for pane in &panes {
            let Some((rect, _)) = lens.clip(pane.area) else { continue };
            if pane.floating || buried {
                sheet.cover(rect, sheet.theme.base());
            }
            pane::draw(sheet, desk, lens, pane.area, &model.seats[pane.seat], numbers[&pane.seat]);
        }
        // It must not move away from under the mouse.
        if !self.mouse.holds_minimap() {
            self.minimap = Minimap::new(&panes, lens, focused);
        }
        if let Some(minimap) = self.minimap {
            minimap.draw(sheet, desk, &panes, lens);
        }
        map::draw_needs(sheet, desk, &panes, lens);
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        match (event, desk.focused()) {
            (Event::Mouse(mouse), _) => self.on_mouse(mouse, sheet, desk),
            (_, Some(seat)) => {
                desk.press(seat, event);
                let was_reading = desk.readings.remove(&seat).is_some();
                if reveal_cursor(desk, sheet, seat) == Some(true) || was_reading {
                    Flow::Taken
                } else {
                    Flow::Forwarded
                }
            }
            (_, None) => Flow::Forwarded,
        }
    }
}

/// Nobody should type where they cannot see. Says whether the camera moved.
fn reveal_cursor(desk: &mut Desk, sheet: &Sheet, seat: SeatId) -> Option<bool> {
    let cursor = desk.with_terminal(seat, |terminal| terminal.cursor())?;
    if desk.camera().zoomed
        || sheet.window(seat).is_some_and(|window| window.on_screen(cursor.col, cursor.row).is_some())
    {
        return None;
    }
    let (pane, viewport) = (desk.panes().into_iter().find(|pane| pane.seat == seat)?.area, desk.viewport());
    let (camera, around) = (desk.camera_mut(), Xy::new(3, 3));
    let before = camera.origin;
    camera.reveal(pane, viewport);
    camera.reveal(
        Area { at: (pane.at + Xy::new(cursor.col.into(), cursor.row.into())).min(pane.end() - around), size: around },
        viewport,
    );
    Some(camera.origin != before)
}
