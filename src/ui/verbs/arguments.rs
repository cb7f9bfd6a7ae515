//! Asks for the arguments that a verb lacks, going only by its parameters: from a list where it can, else in a form.

use std::rc::Rc;

use serde_json::Value;

use super::choices::{NO_YES, choices, ended_seats};
use crate::model::TurnId;
use crate::ui::desk::Desk;
use crate::ui::dialog::{Field, Form, Picker};
use crate::ui::figures;
use crate::verb::{Command, Kind, Param, SHELL};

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

/// If the verb fails, the form comes back as it was filled in.
fn form(desk: &Desk, command: Command, params: Vec<&'static Param>, filled: Vec<String>) -> Form {
    let mut fields: Vec<Field> = params.iter().map(|param| field(desk, command.verb.name, param)).collect();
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

fn field(desk: &Desk, verb: &str, param: &Param) -> Field {
    let mut options: Vec<String> = choices(desk, param.kind).into_iter().map(|choice| choice.value).collect();
    // A form always names an agent, so what happens without one would only mislead.
    let help = match param.kind {
        Kind::Agent if options.is_empty() => "No agent is on PATH; `seatmux doctor` says more",
        Kind::Agent => "What runs in the seat",
        _ => param.help,
    };
    options.extend((param.kind == Kind::Agent && verb == "spawn").then(|| SHELL.into()));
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
