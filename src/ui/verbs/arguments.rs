//! Asks for the arguments that a verb lacks, going only by its parameters: from a list where it can, else in a form.

use std::rc::Rc;

use serde_json::Value;

use crate::config::layout::{LAYOUTS, Slot};
use crate::config::theme::THEMES;
use crate::model::{Guest, Item, Seat, Stage, Turn, TurnId, headline};
use crate::ui::desk::Desk;
use crate::ui::dialog::{Choice, Field, Form, Picker};
use crate::ui::figures;
use crate::verb::{Command, Kind, Param, SHELL, installed_agents};

const NO_YES: [&str; 2] = ["no", "yes"];

/// A verb that was given nothing shows its form even if it could run without.
pub fn complete(desk: &mut Desk, command: Command) {
    let lacking = |param: &&Param| !command.args.contains_key(param.name) && (param.required || param.in_form);
    let asked: Vec<&'static Param> = command.verb.params.iter().filter(lacking).collect();
    let is_listed =
        |kind| !matches!(kind, Kind::Flag | Kind::Text | Kind::LongText | Kind::Path | Kind::Model | Kind::Effort);
    match asked.iter().find(|param| param.required) {
        Some(param) if is_listed(param.kind) => desk.open(picker(desk, command, param)),
        None if asked.is_empty() || !command.args.is_empty() => desk.run(command, |_| {}),
        _ => {
            let filled = message_text(desk, &command).into_iter().collect();
            desk.open(form(desk, command, asked, filled));
        }
    }
}

/// An edit starts from what the message says now.
fn message_text(desk: &Desk, command: &Command) -> Option<String> {
    let param = command.verb.params.iter().find(|param| param.kind == Kind::Message)?;
    let id = TurnId(command.args.get(param.name)?.as_str()?.parse().ok()?);
    Some(desk.engine.model().turns.get(id)?.text.clone())
}

/// Asks for one more argument, which the verb could do without, from a list.
pub fn ask_for(desk: &mut Desk, command: crate::Result<Command>, name: &str) {
    let Some(command) = desk.report(command) else { return };
    if let Some(param) = command.verb.params.iter().find(|param| param.name == name) {
        desk.open(picker(desk, command, param));
    }
}

fn picker(desk: &Desk, command: Command, param: &'static Param) -> Picker {
    let (title, with_stopped) = (command.verb.label(), command.verb.name == "resume");
    let source = move |desk: &Desk, _: &str| if with_stopped { ended_seats(desk) } else { choices(desk, param.kind) };
    let mut picker = Picker::new(title, source, move |desk, values| {
        let mut command = command.clone();
        command.args.insert(param.name.into(), if param.many { values.into() } else { values.concat().into() });
        complete(desk, command);
    });
    picker.marked = param.many.then(Vec::new);
    picker.when_empty = match param.kind {
        Kind::Task => figures::NO_TASKS,
        Kind::Seat if with_stopped => "No seat has ended.",
        Kind::InboxItem => "Nothing needs you.",
        Kind::Message => "No message waits.",
        Kind::Guest => "No guests. Find `share add` in the palette.",
        _ => picker.when_empty,
    };
    match param.kind {
        Kind::Seat => picker.selected = desk.focused().map(|seat| desk.seat_name(seat)),
        Kind::Workspace => picker.selected = Some(desk.engine.model().workspaces[desk.workspace].name.clone()),
        Kind::Theme => {
            let before = desk.looks.chosen.clone();
            picker.selected = Some(desk.looks.theme.name.clone());
            picker.preview = Some(Rc::new(move |desk, name| {
                desk.looks.chosen = name.map(String::from).or(before.clone());
                desk.refresh_looks();
            }));
        }
        _ => {}
    }
    picker
}

/// What there is to choose from, those of this workspace first.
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
            plain(installed.chain([SHELL.into()]).collect())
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

fn ended_seats(desk: &Desk) -> Vec<Choice> {
    let model = desk.engine.model();
    let mut ended: Vec<Choice> = Vec::new();
    for seat in model.seats.iter().chain(model.former.iter().rev()).filter(|seat| !desk.hides(seat.id)) {
        let name = desk.seat_name(seat.id);
        let is_new = ended.iter().all(|choice| choice.value != name);
        ended.extend(seat.exit.as_ref().filter(|_| is_new).map(|exit| Choice::new(name, exit.to_string())));
    }
    ended
}

/// If the verb fails, the form comes back as it was filled in.
fn form(desk: &Desk, command: Command, params: Vec<&'static Param>, filled: Vec<String>) -> Form {
    let mut fields: Vec<Field> = params.iter().map(|param| field(desk, param)).collect();
    follow_agent(desk, &params, &mut fields);
    for (index, value) in filled.iter().enumerate() {
        fields[index].set(value);
        follow_agent(desk, &params, &mut fields);
    }
    let given =
        command.args.values().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let given: Vec<&str> = given.filter_map(Value::as_str).collect();
    let title = figures::joined([Some(command.verb.label().into()), Some(given.join(", "))]);
    let followed = params.clone();
    let mut form = Form::reading(title, "").asking(fields, move |desk, values| {
        let mut whole = command.clone();
        whole.args.extend(params.iter().zip(&values).map(|(param, value)| (param.name.into(), argument(param, value))));
        desk.run(whole, move |desk| desk.open(form(desk, command, params, values)));
    });
    form.adjust = Some(Box::new(move |desk, fields| follow_agent(desk, &followed, fields)));
    form
}

fn field(desk: &Desk, param: &Param) -> Field {
    let options: Vec<String> = choices(desk, param.kind).into_iter().map(|choice| choice.value).collect();
    // A form always names an agent, so what happens without one would only mislead.
    let help = match param.kind {
        Kind::Agent if options == [SHELL] => "No agent is on PATH; `seatmux doctor` says more",
        Kind::Agent => "What runs in the seat",
        _ => param.help,
    };
    let mut field = if param.kind == Kind::LongText { Field::page } else { Field::line }(param.name, help);
    let has_default = !(param.required || options.is_empty() || matches!(param.kind, Kind::Flag | Kind::Agent));
    field.offer(has_default.then(String::new).into_iter().chain(options).collect());
    (field.required, field.takes_any_text) = (param.required, param.kind == Kind::Model);
    field
}

/// Offers the models and efforts of the agent that is chosen.
fn follow_agent(desk: &Desk, params: &[&Param], fields: &mut [Field]) {
    let settings = desk.engine.settings();
    let name = params.iter().zip(&*fields).find(|(param, _)| param.kind == Kind::Agent).map(|(_, field)| field.value());
    let agent = name.and_then(|name| settings.agents.get(&name).ok());
    for (param, field) in params.iter().zip(fields) {
        let known = match param.kind {
            Kind::Model => agent.map(|agent| &agent.models),
            Kind::Effort => agent.map(|agent| &agent.efforts),
            _ => continue,
        };
        field.offer([String::new()].into_iter().chain(known.into_iter().flatten().cloned()).collect());
    }
}

fn argument(param: &Param, value: &str) -> Value {
    match shlex::split(value) {
        _ if param.kind == Kind::Flag => (value == NO_YES[1]).into(),
        Some(words) if param.many => words.into(),
        _ => value.into(),
    }
}
