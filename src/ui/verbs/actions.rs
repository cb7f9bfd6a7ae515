//! Carries out the verbs that only make sense on a screen.

use super::{menu, palette, panes};
use crate::config::theme::Theme;
use crate::model::canvas::{Edit, Side, Tree, Xy, neighbour};
use crate::model::{ErrorKind, Need, Result, SeatId};
use crate::ui::board::Board;
use crate::ui::canvas::Overview;
use crate::ui::copy::{self, CopyMode};
use crate::ui::desk::Desk;
use crate::ui::graph::Graph;
use crate::ui::inbox::Inbox;
use crate::ui::links::Hints;
use crate::ui::sidebar::Browse;
use crate::ui::{presence, review};
use crate::verb::Args;
use crate::verb::screen::Action;

/// How far one key moves a border, a pane or the camera.
const STEP: Xy = Xy::new(4, 2);
const PAN_STEPS: i32 = 4;

pub fn run(desk: &mut Desk, action: Action, args: &Args) -> Result<()> {
    let seat = desk.focused().ok_or_else(|| ErrorKind::NotFound.because("there is no pane here"));
    let word = args.text("where");
    match action {
        Action::Palette => desk.open(palette::palette()),
        Action::Flip(switch) => desk.flip(switch)?,
        Action::Help => desk.open(palette::help(desk)),
        Action::Detach => desk.farewell = Some("detached".into()),
        Action::Redraw => desk.outside.redraw = true,
        Action::NextNeed => next_need(desk),
        Action::Theme => {
            Theme::load(&desk.engine.paths.config, args.text("theme"))?;
            desk.looks.chosen = args.owned("theme");
            if desk.guest.is_none() {
                desk.say(format!("to keep it, put theme = {:?} in config.toml", args.text("theme")));
            }
            desk.refresh_looks();
        }
        Action::Sidebar => {
            let width = desk.regions().sidebar.width;
            match word {
                "wider" if width > 0 => desk.sidebar.set_width(width + STEP.x as u16),
                "narrower" => desk.sidebar.set_width(width.saturating_sub(STEP.x as u16)),
                "browse" => Browse::open(desk)?,
                _ => desk.sidebar.shown = Some(width == 0),
            }
        }

        Action::Focus => {
            let target = if word == "last" { desk.camera().focused_before() } else { towards(desk, seat?, word) };
            target.into_iter().for_each(|target| desk.jump(target));
        }
        Action::FocusNumber => {
            let number = args.parsed::<usize>("number")?.unwrap_or_default();
            let found = desk.engine.model().seats_in(desk.workspace).nth(number.wrapping_sub(1)).map(|seat| seat.id);
            desk.jump(found.ok_or_else(|| ErrorKind::NotFound.because(format!("there is no pane {number}")))?);
        }
        Action::GoTo => {
            let found = desk.engine.model().seat_named(args.text("seat"), Some(desk.workspace))?.id;
            desk.jump(found);
        }
        Action::Zoom => desk.camera_mut().zoomed ^= true,
        Action::Review => review::open(desk, args.text("task"))?,
        Action::Board => desk.open(Board::new()),
        Action::Graph => desk.open(Graph::new(desk)),
        Action::Overview => desk.open(Overview::new(desk)),
        Action::Pan => desk.camera_mut().origin = desk.camera().origin + step(side(word), PAN_STEPS),
        Action::TakeSize => desk.take_size()?,
        Action::Follow => presence::choose(desk)?,
        Action::Keyboard => desk.reach_for_keyboard(seat?)?,

        Action::Workspace => {
            let found = desk.engine.model().workspace_named(args.text("name"))?.id;
            desk.show(found);
        }
        Action::CycleWorkspace => {
            let open: Vec<_> = desk.engine.model().open_workspaces().map(|workspace| workspace.id).collect();
            cycle(&open, desk.workspace, word).into_iter().for_each(|next| desk.show(next));
        }
        Action::NewWorkspace => panes::new_workspace(desk, args)?,
        Action::RenameWorkspace => {
            desk.check_drives()?;
            desk.engine.change(|model| model.rename_workspace(desk.workspace, args.text("name")))?;
        }

        Action::NewShell => panes::new_shell(desk, None)?,
        Action::Split => panes::new_shell(desk, Some((seat?, side(word).axis())))?,
        Action::Close => panes::close(desk, seat?)?,
        Action::PaneMenu => menu::pane(desk, seat?, None),
        Action::Stretch => panes::stretch(desk, seat?, side(word), STEP)?,
        Action::Move => panes::nudge(desk, seat?, step(side(word), 1))?,
        Action::Float => panes::toggle_float(desk, seat?)?,
        Action::Swap => {
            let seat = seat?;
            towards(desk, seat, word).map_or(Ok(()), |other| panes::edit(desk, Edit::Swap(seat, other)))?;
        }
        Action::Tidy => panes::edit(desk, Edit::Arrange(Tree::Leaf(()), Vec::new()))?,
        Action::Undo => {
            let undone = desk.edit_canvas(|canvas| canvas.undo())? == Some(true);
            desk.say(if undone { "undone" } else { "nothing to undo" });
        }

        Action::CopyMode if args.flag("page-up") => CopyMode::open_a_page_back(desk, seat?),
        Action::CopyMode => CopyMode::open(desk, seat?, None),
        Action::Paste if desk.outside.copied.is_empty() => {
            return Err(ErrorKind::NotFound.because("nothing was copied yet").hint("drag over text, or use copy mode"));
        }
        Action::Paste => desk.press(seat?, &terminput::Event::Paste(desk.outside.copied.clone())),
        Action::Search => copy::search_all(desk, args.text("pattern"))?,
        Action::Links => desk.open(Hints::new(desk, seat?)?),
        Action::EditHistory => panes::edit_history(desk, seat?)?,
    }
    Ok(())
}

fn side(word: &str) -> Side {
    match word {
        "left" => Side::Left,
        "right" => Side::Right,
        "up" => Side::Top,
        _ => Side::Bottom,
    }
}

fn step(side: Side, count: i32) -> Xy {
    Xy::default().with(side.axis(), STEP.on(side.axis()) * side.sign() * count)
}

/// The pane that a direction, `next`, `previous` or `first` leads to.
fn towards(desk: &Desk, from: SeatId, word: &str) -> Option<SeatId> {
    let panes = desk.panes();
    match word {
        "first" => panes.first().map(|pane| pane.seat),
        "next" | "previous" => cycle(&panes.iter().map(|pane| pane.seat).collect::<Vec<_>>(), from, word),
        _ => neighbour(&panes, from, side(word)),
    }
}

fn cycle<T: Copy + PartialEq>(all: &[T], from: T, word: &str) -> Option<T> {
    let index = all.iter().position(|other| *other == from)?;
    Some(all[(index + if word == "previous" { all.len() - 1 } else { 1 }) % all.len()])
}

/// Goes to the item of the inbox that follows the one last gone to, or else to a turn that nobody has seen end.
fn next_need(desk: &mut Desk) {
    let items = desk.inbox();
    let visited = items.iter().position(|item| Some(item.id) == desk.last_need);
    let Some(item) = items.get(visited.map_or(0, |index| (index + 1) % items.len())) else {
        let unseen =
            desk.engine.model().seats.iter().find(|seat| seat.unseen && desk.sees(seat.workspace)).map(|seat| seat.id);
        return match unseen {
            Some(seat) => desk.jump(seat),
            None => desk.say("nothing needs you"),
        };
    };
    desk.last_need = Some(item.id);
    item.seat.into_iter().for_each(|seat| desk.jump(seat));
    if !matches!(item.kind, Need::Permission | Need::Failed | Need::Idle) {
        desk.open(Inbox::at(Some(item.id)));
    }
}
