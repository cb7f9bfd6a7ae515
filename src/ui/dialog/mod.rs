//! The two dialogs from which all others are made: a list to pick from, and a form.

mod editor;
mod field;
mod form;
mod picker;

pub use editor::Editor;
pub use field::Field;
pub use form::Form;
pub use picker::{Choice, Picker};
use ratatui::layout::Rect;

/// A box of about this size in the upper middle of the screen, whose top stays put as its height changes.
pub fn place(screen: Rect, width: usize, height: usize) -> Rect {
    let (top, room) = (screen.height / 6, screen.height.saturating_sub(2));
    let (width, height) = (width.min(screen.width.saturating_sub(4).into()) as u16, height.min(room.into()) as u16);
    Rect::new((screen.width - width) / 2, top.min(room - height + 1), width, height).intersection(screen)
}
