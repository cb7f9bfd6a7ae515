//! Verbs that only make sense on a screen, which `ui` carries out: those of the camera, the sidebar and history.

use super::call::SEAT;
use super::{Kind, Param, Run, Verb, Who};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    Flip(super::stream::Switch),
    Palette,
    Help,
    Detach,
    Redraw,
    NextNeed,
    Theme,
    Sidebar,
    Focus,
    FocusNumber,
    GoTo,
    Zoom,
    Overview,
    Pan,
    TakeSize,
    Follow,
    Keyboard,
    Workspace,
    CycleWorkspace,
    NewWorkspace,
    RenameWorkspace,
    NewShell,
    Split,
    Close,
    PaneMenu,
    Stretch,
    Move,
    Float,
    Swap,
    Tidy,
    Undo,
    CopyMode,
    Paste,
    Search,
    Links,
    EditHistory,
    Review,
    Graph,
    Board,
}

pub(super) const fn action(name: &'static str, action: Action, help: &'static str) -> Verb {
    Verb::new(name, help, Who::Person, Run::Screen(action))
}

pub(super) const fn one_of(words: &'static [&'static str]) -> Param {
    Param::positional("where", Kind::Choice(words), "Which way")
}

pub(super) const DIRECTION: Param = one_of(&["left", "right", "up", "down"]);

pub const VERBS: &[Verb] =
    &[
        action("next-need", Action::NextNeed, "Go to the next thing that needs you"),
        action("zoom", Action::Zoom, "Fill the screen with this pane, or go back"),
        action("overview", Action::Overview, "Show every seat as a card"),
        action("review", Action::Review, "See a lane's change beside its criteria and verdict")
            .with(&[Param::positional("task", Kind::Task, "The lane")]),
        action("board", Action::Board, "Show every project's tasks on the kanban board"),
        action("graph", Action::Graph, "Show the tasks as a graph, coloured by stage"),
        action("go-to", Action::GoTo, "Go to a seat in any workspace").with(&[SEAT]),
        action("search", Action::Search, "Search the history of all panes").with(&[Param::positional(
            "pattern",
            Kind::Text,
            "A regular expression",
        )]),
        action("theme", Action::Theme, "Try another theme on this screen").with(&[Param::positional(
            "theme",
            Kind::Theme,
            "The theme",
        )]),
        action("workspace", Action::Workspace, "Switch to a workspace").with(&[Param::positional(
            "name",
            Kind::Workspace,
            "The workspace",
        )]),
        action("new-workspace", Action::NewWorkspace, "Open a workspace, with a shell").with(&[
            Param::positional("name", Kind::Text, "Default: the folder's name").optional(),
            Param::positional("folder", Kind::Path, "Default: this pane's folder").optional(),
        ]),
        action("rename-workspace", Action::RenameWorkspace, "Give this workspace another name")
            .with(&[Param::positional("name", Kind::Text, "The new name")]),
        action("cycle-workspace", Action::CycleWorkspace, "Switch to a neighbouring workspace")
            .with(&[one_of(&["next", "previous"])]),
        action("help", Action::Help, "List the keys"),
        action("detach", Action::Detach, "Leave, and let everything go on running"),
        action("copy-mode", Action::CopyMode, "Scroll, search and copy this pane's history")
            .with(&[Param::flag("page-up", "Start one page back")]),
        action("paste", Action::Paste, "Paste what was copied last"),
        action("links", Action::Links, "Open or copy a link by a letter"),
        action("edit-history", Action::EditHistory, "Open this pane's history in $EDITOR"),
        action("sidebar", Action::Sidebar, "Show, hide, walk or resize the sidebar")
            .with(&[one_of(&["toggle", "browse", "wider", "narrower"])]),
        action("focus", Action::Focus, "Focus another pane")
            .with(&[one_of(&["left", "right", "up", "down", "next", "previous", "last"])]),
        action("focus-number", Action::FocusNumber, "Focus a pane by the number in its title")
            .with(&[Param::positional("number", Kind::Text, "From 1")]),
        action("pan", Action::Pan, "Move the camera over the canvas").with(&[DIRECTION]),
        action("take-size", Action::TakeSize, "Size the panes by this screen, not another client's"),
        action("redraw", Action::Redraw, "Paint the whole screen afresh"),
        action("palette", Action::Palette, "Find any verb or seat"),
    ];
