//! The screen's verbs that act on the focused pane.

use super::Verb;
use super::screen::{Action, DIRECTION, action, one_of};

pub const VERBS: &[Verb] = &[
    action("new-shell", Action::NewShell, "Add a shell to the grid, in this pane's folder"),
    action("split", Action::Split, "Give half of this pane to a new shell").with(&[one_of(&["right", "down"])]),
    action("close", Action::Close, "Close this pane, asking first if it is at work"),
    action("pane-menu", Action::PaneMenu, "List what can be done with this pane"),
    action("tidy", Action::Tidy, "Put every pane back in an even grid"),
    action("undo", Action::Undo, "Take back the last change to the layout"),
    action("float", Action::Float, "Take this pane out of the grid, or put it back"),
    action("swap", Action::Swap, "Change places with another pane")
        .with(&[one_of(&["next", "previous", "first", "left", "right", "up", "down"])]),
    action("stretch", Action::Stretch, "Resize this pane by moving its border").with(&[DIRECTION]),
    action("move", Action::Move, "Move this pane freely, out of the grid").with(&[DIRECTION]),
];
