//! A layer of the screen. Layers are drawn from the bottom up, and an event falls through them until one takes it.

use ratatui::layout::Position;
use terminput::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind, ScrollDirection};

use super::desk::Desk;
use super::sheet::{Hit, Sheet};
use crate::model::Clearance;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flow {
    Taken,
    /// It went to a pane, and nothing of ours needs to be drawn again.
    Forwarded,
    Passed,
    Closed,
    /// The layer closes, and the event goes on to those below.
    Dismissed,
}

pub trait Layer {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk);

    /// `sheet` is the frame that the person was looking at.
    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow;

    /// A dialog takes the prefix too. Any other layer but the bottom ones closes when a bound key runs a verb.
    fn is_dialog(&self) -> bool {
        false
    }

    /// Who may open it. Guests may only if it shows nothing beyond `desk.workspace`, and acts through verbs alone.
    fn open_to(&self) -> Clearance {
        Clearance::Owner
    }

    /// Called once as it leaves the stack.
    fn close(&mut self, _: &mut Desk) {}
}

/// What an event means to any list or form.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Gesture {
    /// Escape, or Ctrl+C.
    Cancel,
    Confirm,
    /// By so many rows, downwards.
    Step(isize),
    /// By so many columns, to the right. Only in a view.
    Across(isize),
    /// A part that the dialog has numbered.
    Click(usize),
    ClickOutside,
    Other,
}

impl Gesture {
    /// In a view, where no text is typed, vi's letters move and `q` leaves.
    pub fn in_view(event: &Event, sheet: &Sheet) -> Gesture {
        match plain_key(event) {
            Some(KeyCode::Char('q')) => Gesture::Cancel,
            Some(KeyCode::Char('k')) => Gesture::Step(-1),
            Some(KeyCode::Char('j')) => Gesture::Step(1),
            Some(KeyCode::Left | KeyCode::Char('h')) => Gesture::Across(-1),
            Some(KeyCode::Right | KeyCode::Char('l')) => Gesture::Across(1),
            _ => Gesture::of(event, sheet),
        }
    }

    pub fn of(event: &Event, sheet: &Sheet) -> Gesture {
        const PAGE: isize = 10;
        match event {
            Event::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Esc, _) | (KeyCode::Char('c'), KeyModifiers::CTRL) => Gesture::Cancel,
                (KeyCode::Enter, KeyModifiers::NONE) => Gesture::Confirm,
                (KeyCode::Up, _) | (KeyCode::Char('p'), KeyModifiers::CTRL) => Gesture::Step(-1),
                (KeyCode::Down, _) | (KeyCode::Char('n'), KeyModifiers::CTRL) => Gesture::Step(1),
                (KeyCode::PageUp, _) => Gesture::Step(-PAGE),
                (KeyCode::PageDown, _) => Gesture::Step(PAGE),
                _ => Gesture::Other,
            },
            Event::Mouse(mouse) => match (mouse.kind, sheet.hit(position(mouse))) {
                (MouseEventKind::Scroll(ScrollDirection::Up), _) => Gesture::Step(-1),
                (MouseEventKind::Scroll(ScrollDirection::Down), _) => Gesture::Step(1),
                (MouseEventKind::Down(MouseButton::Left), Some(Hit::Dialog(Some(part)))) => Gesture::Click(*part),
                (_, Some(Hit::Dialog(_))) => Gesture::Other,
                (MouseEventKind::Down(_), _) => Gesture::ClickOutside,
                _ => Gesture::Other,
            },
            _ => Gesture::Other,
        }
    }
}

pub fn position(mouse: &MouseEvent) -> Position {
    Position::new(mouse.column, mouse.row)
}

/// The key, if it was pressed with no modifier but Shift.
pub fn plain_key(event: &Event) -> Option<KeyCode> {
    let Event::Key(key) = event else { return None };
    (key.modifiers - KeyModifiers::SHIFT).is_empty().then_some(key.code)
}

pub fn stepped(index: usize, by: isize, count: usize) -> usize {
    index.saturating_add_signed(by).min(count.saturating_sub(1))
}
