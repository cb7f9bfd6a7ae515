//! The menu of what can be done with one pane.

use ratatui::layout::Position;

use crate::model::SeatId;
use crate::ui::desk::Desk;
use crate::ui::dialog::{Choice, Picker};

/// Its commands act on the focused pane, which `seat` must be.
pub fn pane(desk: &mut Desk, seat: SeatId, at: Option<Position>) {
    let entries = move |desk: &Desk, _: &str| {
        let model = desk.engine.model();
        let Some(seat) = model.seats.get(seat) else { return Vec::new() };
        let floating = desk.panes().iter().any(|pane| pane.seat == seat.id && pane.floating);
        let entries = [
            (if desk.camera().zoomed { "back to the canvas" } else { "zoom" }, "zoom"),
            ("split right", "split right"),
            ("split down", "split down"),
            if seat.exit.is_some() { ("resume", "resume .") } else { ("send a message", "send .") },
            ("rename", "rename ."),
            (if floating { "put back in the grid" } else { "float" }, "float"),
            ("swap with the next", "swap next"),
            ("paste", "paste"),
            ("edit its history", "edit-history"),
            (if model.is_private(seat.id) { "show on streams" } else { "keep off streams" }, "private . --toggle"),
            ("close", "close"),
        ];
        let choice = |(label, command): (&str, &str)| Choice {
            label: label.into(),
            key: desk.key_of(command).unwrap_or_default(),
            ..Choice::new(command, "")
        };
        entries.map(choice).into()
    };
    let mut menu = Picker::new(desk.seat_name(seat), entries, move |desk, picked| {
        if desk.focused() == Some(seat) {
            desk.command(&picked.concat());
        }
    });
    menu.anchor = at.or_else(|| Some(title_corner(desk, seat)));
    desk.open(menu);
}

fn title_corner(desk: &Desk, seat: SeatId) -> Position {
    const MENU_WIDTH: i32 = 32;
    let (screen, camera) = (desk.regions().canvas, desk.camera());
    let pane = desk.panes().into_iter().find(|pane| pane.seat == seat && !camera.zoomed);
    let (right, top) = pane.map_or((screen.width.into(), 0), |pane| {
        (pane.area.end().x - camera.origin.x, pane.area.at.y - camera.origin.y)
    });
    Position::new(
        screen.x + (right - MENU_WIDTH).clamp(0, screen.width.into()) as u16,
        screen.y + top.clamp(0, screen.height.into()) as u16,
    )
}
