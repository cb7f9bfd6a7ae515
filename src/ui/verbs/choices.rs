//! What a list or a form offers for each kind of argument.

use crate::config::layout::{LAYOUTS, Slot};
use crate::config::theme::THEMES;
use crate::model::{Guest, Item, Seat, Stage, Turn, headline};
use crate::ui::desk::Desk;
use crate::ui::dialog::Choice;
use crate::ui::figures;
use crate::verb::{Kind, installed_agents};

pub const NO_YES: [&str; 2] = ["no", "yes"];

/// Those of this workspace come first.
pub fn choices(desk: &Desk, kind: Kind) -> Vec<Choice> {
    let (model, config) = (desk.engine.model(), &desk.engine.paths.config);
    let plain = |names: Vec<String>| names.into_iter().map(|name| Choice::new(name, "")).collect();
    match kind {
        Kind::Choice(names) => plain(names.iter().map(|name| name.to_string()).collect()),
        Kind::Flag => plain(NO_YES.map(String::from).into()),
        Kind::Theme => plain(THEMES.names(config)),
        Kind::Layout => {
            let about = |name: &str| LAYOUTS.read::<Slot>(config, name).ok().and_then(|layout| layout.about);
            LAYOUTS.names(config).iter().map(|name| Choice::new(name, about(name).unwrap_or_default())).collect()
        }
        Kind::Agent => {
            let (settings, folder) = (desk.engine.settings(), desk.folder());
            let installed =
                installed_agents(&settings.agents, &desk.origin.env, &folder).map(|agent| agent.name.clone());
            plain(installed.collect())
        }
        Kind::Seat => {
            let mut seats: Vec<_> = model.seats.iter().filter(|seat| !desk.hides_workspace(seat.workspace)).collect();
            seats.sort_by_key(|seat| seat.workspace != desk.workspace);
            let choice = |seat: &Seat| Choice {
                glyph: Some(figures::seat_glyph(&model, seat)),
                ..Choice::new(
                    desk.seat_name(seat.id),
                    figures::joined([
                        Some(seat.status().to_string()),
                        Some(seat.role.to_string()),
                        figures::hire(seat),
                    ]),
                )
            };
            seats.into_iter().map(choice).collect()
        }
        Kind::Task => {
            let mut lanes: Vec<_> = model.lanes(desk.workspace).collect();
            lanes.sort_by_key(|task| (task.stage != Stage::Cosigned, task.has_ended()));
            lanes.extend(
                model
                    .board()
                    .into_iter()
                    .filter(|task| task.workspace == desk.workspace && !task.has_lane() && !task.has_ended()),
            );
            lanes
                .into_iter()
                .map(|task| Choice {
                    glyph: Some(figures::stage_glyph(task.stage)),
                    ..Choice::new(&task.name, figures::lane(task))
                })
                .collect()
        }
        Kind::Workspace => model
            .open_workspaces()
            .filter(|workspace| !desk.hides_workspace(workspace.id))
            .map(|workspace| Choice::new(&workspace.name, workspace.root.to_string_lossy()))
            .collect(),
        Kind::InboxItem => {
            let choice = |item: Item| Choice {
                glyph: Some(figures::need_glyph(item.kind)),
                ..Choice::new(item.id.to_string(), headline(&item.text, 200))
            };
            desk.inbox().into_iter().map(choice).collect()
        }
        Kind::Message => {
            let about = |turn: &Turn| format!("to {}: {}", desk.seat_name(turn.seat), headline(&turn.text, 200));
            model.waiting().map(|turn| Choice::new(turn.id.to_string(), about(turn))).collect()
        }
        Kind::Guest => {
            let about = |guest: &Guest| format!("may {} {}", guest.may(), model.workspaces[guest.workspace].name);
            let guests = model.guests.iter().filter(|guest| !desk.hides_workspace(guest.workspace));
            guests.map(|guest| Choice::new(&guest.name, about(guest))).collect()
        }
        Kind::Text | Kind::LongText | Kind::Path | Kind::Model | Kind::Effort => Vec::new(),
    }
}

pub fn ended_seats(desk: &Desk) -> Vec<Choice> {
    let model = desk.engine.model();
    let mut ended: Vec<Choice> = Vec::new();
    for seat in model.seats.iter().chain(model.former.iter().rev()).filter(|seat| !desk.hides(seat.id)) {
        let name = desk.seat_name(seat.id);
        let is_new = ended.iter().all(|choice| choice.value != name);
        ended.extend(seat.exit.as_ref().filter(|_| is_new).map(|exit| Choice::new(name, exit.to_string())));
    }
    ended
}
