//! The mouse on the canvas: it focuses, selects, scrolls, moves, resizes and pans, or is passed to a program.

use std::time::{Duration, Instant};

use ratatui::layout::Position;
use terminput::{ALT, CTRL, Event, MouseButton, MouseEvent, MouseEventKind, SHIFT, ScrollDirection};

use super::CanvasLayer;
use crate::model::canvas::{Area, Edit, Side, Xy};
use crate::model::{Clearance, SeatId};
use crate::term::{self, Span, Terminal};
use crate::ui::desk::Desk;
use crate::ui::layer::{Flow, position};
use crate::ui::links;
use crate::ui::sheet::{Hit, Sheet, xy};
use crate::ui::verbs::menu;

const DOUBLE_CLICK: Duration = Duration::from_millis(400);
/// How long a selection stays lit once it is copied.
const AFTERGLOW: Duration = Duration::from_millis(1500);
const WHEEL_ROWS: i32 = 3;

#[derive(Default)]
pub struct Mouse {
    /// Where and when a button last went down, and how many times in a row.
    pressed: Option<(Position, Instant, u8)>,
    grab: Option<Grab>,
}

impl Mouse {
    pub fn holds_minimap(&self) -> bool {
        matches!(self.grab, Some(Grab::Minimap))
    }
}

/// What a held button is doing.
enum Grab {
    Forward(SeatId),
    Select { seat: SeatId, anchor: Span, unit: Unit, may_follow_link: bool },
    Move(SeatId, Area),
    Resize(SeatId, Vec<Side>),
    Pan(Xy),
    Minimap,
    SidebarEdge,
}

/// What a selection grows by: characters, words or lines.
type Unit = fn(&Terminal, term::Position) -> Span;

impl CanvasLayer {
    pub(super) fn on_mouse(&mut self, mouse: &MouseEvent, sheet: &Sheet, desk: &mut Desk) -> Flow {
        if let (Some(Grab::Forward(seat)), MouseEventKind::Drag(_) | MouseEventKind::Up(_)) =
            (&self.mouse.grab, mouse.kind)
        {
            forward(mouse, *seat, sheet, desk);
            return Flow::Forwarded;
        }
        match mouse.kind {
            MouseEventKind::Down(button) => {
                self.draft.clear();
                self.mouse.grab = self.press(mouse, button, sheet, desk);
            }
            MouseEventKind::Drag(_) => _ = self.drag(position(mouse), sheet, desk),
            MouseEventKind::Up(_) => _ = self.release(mouse, desk),
            MouseEventKind::Scroll(direction) => return wheel(mouse, direction, sheet, desk),
            MouseEventKind::Moved => {
                if let Some(&Hit::Body(seat)) = sheet.hit(position(mouse)) {
                    forward(mouse, seat, sheet, desk);
                }
                return Flow::Forwarded;
            }
        }
        Flow::Taken
    }

    fn press(&mut self, mouse: &MouseEvent, button: MouseButton, sheet: &Sheet, desk: &mut Desk) -> Option<Grab> {
        let at = position(mouse);
        let earlier = self.mouse.pressed.filter(|(place, time, _)| *place == at && time.elapsed() < DOUBLE_CLICK);
        let clicks = earlier.map_or(1, |(.., clicks)| clicks % 3 + 1);
        self.mouse.pressed = Some((at, Instant::now(), clicks));
        let (hit, focused) = (sheet.hit(at)?, desk.focused());
        if let Hit::Body(seat) | Hit::Title(seat) | Hit::Border(seat, ..) = *hit
            && focused != Some(seat)
            && button != MouseButton::Middle
        {
            desk.camera_mut().focus(seat);
            desk.camera_mut().hold_still();
        }
        match (hit, button) {
            (&Hit::Body(seat), _) if program_has_mouse(mouse, seat, desk) => {
                forward(mouse, seat, sheet, desk);
                return Some(Grab::Forward(seat));
            }
            (_, MouseButton::Middle) | (Hit::Canvas, MouseButton::Left) => {
                return Some(Grab::Pan(desk.camera().origin));
            }
            (&(Hit::Body(seat) | Hit::Title(seat) | Hit::Border(seat, ..) | Hit::Seat(seat)), MouseButton::Right) => {
                desk.jump(seat);
                desk.check_clearance(Clearance::Driver).ok()?;
                menu::pane(desk, seat, Some(at));
            }
            (&Hit::Body(seat), _) => {
                let unit = [Terminal::char_at as Unit, Terminal::word_at, Terminal::line_at][usize::from(clicks - 1)];
                let window = sheet.window(seat)?;
                let anchor = desk.with_terminal(seat, |terminal| {
                    unit(terminal, window.position_at(terminal, window.view.top, at))
                })?;
                desk.readings.entry(seat).or_default().selection = (clicks > 1).then(|| anchor.clone());
                return Some(Grab::Select { seat, anchor, unit, may_follow_link: focused == Some(seat) });
            }
            (Hit::Title(_), _) if clicks == 2 => desk.command("zoom"),
            (Hit::Title(_) | Hit::Border(..), _) if desk.camera().zoomed => {}
            (&Hit::Title(seat), _) => {
                return desk.panes().iter().find(|pane| pane.seat == seat).map(|pane| Grab::Move(seat, pane.area));
            }
            (&Hit::Border(seat, across, down), _) => {
                return Some(Grab::Resize(seat, across.into_iter().chain(down).collect()));
            }
            (Hit::Minimap, _) => {
                self.look_at(at, desk);
                return Some(Grab::Minimap);
            }
            (Hit::SidebarEdge, _) => return Some(Grab::SidebarEdge),
            (&Hit::Seat(seat), _) => desk.jump(seat),
            (Hit::Button(deed), MouseButton::Left) => deed(desk),
            _ => {}
        }
        None
    }

    fn look_at(&self, at: Position, desk: &mut Desk) {
        let viewport = desk.viewport();
        if let Some(minimap) = self.minimap {
            desk.camera_mut().origin = minimap.point(at) - Xy::new(viewport.x / 2, viewport.y / 2);
        }
    }

    fn drag(&mut self, at: Position, sheet: &Sheet, desk: &mut Desk) -> Option<()> {
        let moved = xy(at) - xy(self.mouse.pressed?.0);
        match *self.mouse.grab.as_ref()? {
            Grab::Select { seat, ref anchor, unit, .. } => {
                let (window, pane) = (sheet.window(seat)?, desk.engine.pane(seat)?);
                let (terminal, reading) = (pane.terminal(), desk.readings.entry(seat).or_default());
                let past = i32::from(at.y) - i32::from(at.y.clamp(window.area.top(), window.area.bottom() - 1));
                reading.top = terminal.scroll(reading.top, past as isize);
                let reached = unit(&terminal, window.position_at(&terminal, reading.top, at));
                reading.selection = Some(anchor.start.min(reached.start)..anchor.end.max(reached.end));
            }
            // A hand that slips during a click should not take the pane out of the grid.
            Grab::Move(..) if self.draft.is_empty() && moved.x.abs() < 3 && moved.y == 0 => {}
            Grab::Move(seat, area) => {
                let others =
                    desk.engine.model().workspaces[desk.workspace].canvas.preview(&[Edit::Float { seat, area }]);
                let screen = Area { at: desk.camera().origin, size: desk.viewport() };
                let edges: Vec<Area> =
                    others.iter().filter(|pane| pane.seat != seat).map(|pane| pane.area).chain([screen]).collect();
                self.draft = vec![Edit::Float { seat, area: Area { at: area.at + moved, ..area }.snapped(&edges) }];
            }
            Grab::Resize(seat, ref sides) => {
                self.draft =
                    sides.iter().map(|&side| Edit::MoveBorder { seat, side, by: moved.on(side.axis()) }).collect();
            }
            Grab::Pan(origin) => desk.camera_mut().origin = origin - moved,
            Grab::Minimap => self.look_at(at, desk),
            Grab::SidebarEdge => desk.sidebar.set_width(at.x + 1),
            Grab::Forward(_) => {}
        }
        Some(())
    }

    fn release(&mut self, mouse: &MouseEvent, desk: &mut Desk) -> Option<()> {
        let draft = std::mem::take(&mut self.draft);
        if !draft.is_empty() {
            desk.camera_mut().hold_still();
            let edited = desk.edit_canvas(|canvas| canvas.apply(&draft));
            desk.report(edited);
        }
        let Grab::Select { seat, anchor, may_follow_link, .. } = self.mouse.grab.take()? else { return None };
        if let Some(selection) = desk.readings.get(&seat).and_then(|reading| reading.selection.clone()) {
            desk.copy(desk.with_terminal(seat, |terminal| desk.veil().text(terminal, selection.clone()))?);
            desk.later(tokio::time::sleep(AFTERGLOW), move |desk, ()| {
                desk.readings.get_mut(&seat).map(|reading| reading.selection.take_if(|now| *now == selection));
                desk.readings.retain(|_, reading| reading.is_in_use());
            });
            return Some(());
        }
        desk.readings.retain(|_, reading| reading.is_in_use());
        desk.check_clearance(Clearance::Driver).ok()?;
        let link = desk.with_terminal(seat, |terminal| terminal.link_at(anchor.start))??;
        if mouse.modifiers.intersects(CTRL | ALT) {
            links::open(desk, seat, &link.target);
        } else if may_follow_link {
            links::offer(desk, seat, link.target, position(mouse));
        }
        Some(())
    }
}

/// Shift keeps the mouse for seatmux, as it does for the terminal itself.
fn program_has_mouse(mouse: &MouseEvent, seat: SeatId, desk: &Desk) -> bool {
    let is_scrolled = desk.readings.get(&seat).is_some_and(|reading| reading.top.is_some());
    let runs = desk.engine.model().seats.get(seat).is_some_and(|seat| seat.exit.is_none());
    runs && !desk.watching
        && !is_scrolled
        && !mouse.modifiers.intersects(SHIFT | ALT)
        && desk.with_terminal(seat, Terminal::wants_mouse) == Some(true)
}

fn forward(mouse: &MouseEvent, seat: SeatId, sheet: &Sheet, desk: &Desk) {
    if let Some((column, row)) = sheet.window(seat).map(|window| window.in_pane(position(mouse))) {
        desk.press(seat, &Event::Mouse(MouseEvent { column, row, ..*mouse }));
    }
}

fn wheel(mouse: &MouseEvent, direction: ScrollDirection, sheet: &Sheet, desk: &mut Desk) -> Flow {
    let step = match direction {
        ScrollDirection::Up => Xy::new(0, -WHEEL_ROWS),
        ScrollDirection::Down => Xy::new(0, WHEEL_ROWS),
        ScrollDirection::Left => Xy::new(-2 * WHEEL_ROWS, 0),
        ScrollDirection::Right => Xy::new(2 * WHEEL_ROWS, 0),
    };
    match sheet.hit(position(mouse)) {
        Some(&Hit::Body(seat)) if step.y != 0 && !mouse.modifiers.contains(ALT) => {
            let top = desk.readings.get(&seat).and_then(|reading| reading.top);
            let takes_it = desk.with_terminal(seat, |terminal| !terminal.encode(&Event::Mouse(*mouse)).is_empty());
            if takes_it == Some(true) && top.is_none() && !mouse.modifiers.contains(SHIFT) {
                forward(mouse, seat, sheet, desk);
                return Flow::Forwarded;
            }
            desk.readings.entry(seat).or_default().top =
                desk.with_terminal(seat, |terminal| terminal.scroll(top, step.y as isize)).flatten();
            desk.readings.retain(|_, reading| reading.is_in_use());
        }
        _ => desk.camera_mut().origin = desk.camera().origin + step,
    }
    Flow::Taken
}
