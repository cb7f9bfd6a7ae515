//! Streaming: the switches of one client, what is private, and recording.

use serde_json::json;
use strum::{EnumIter, IntoStaticStr};

use super::screen::{Action, action};
use super::*;

/// Each is named as its flag of `attach`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Switch {
    Stream,
    Blank,
    Director,
    HideCosts,
    NoCaption,
}

/// A file to record to, and then the parameters of `attach`.
const RECORD: &[Param] = &[
    Param::positional("file", Kind::Path, "A new file, such as demo.cast"),
    Param::named("focus", Kind::Seat, "Start at this seat"),
    Param::flag("watch", "Only look: send no keys and resize no pane"),
    call::WORKSPACE,
    Param::flag("stream", "Mask secrets, hide what is private, and add a caption"),
    Param::flag("blank", "Start with the screen blank"),
    Param::flag("director", "Let the camera go to the action"),
    Param::flag("hide-costs", "Mask every sum of dollars"),
    Param::flag("no-caption", "On a stream, show no caption and no shortcuts"),
];
pub const ATTACH: &[Param] = RECORD.split_at(1).1;

pub const VERBS: &[Verb] = &[
    action("stream", Action::Flip(Switch::Stream), "Mask secrets on this screen, or stop"),
    action("blank", Action::Flip(Switch::Blank), "Blank this screen and every stream, or bring them back"),
    action("director", Action::Flip(Switch::Director), "Let the camera go to the action, or stop"),
    action("hide-costs", Action::Flip(Switch::HideCosts), "Mask every sum of dollars on this screen, or stop"),
    action("caption", Action::Flip(Switch::NoCaption), "Hide or show a stream's caption and shortcuts"),
    Verb::server("private", "Keep a pane or a workspace off every stream", Who::Person, |call| Box::pin(private(call)))
        .with(&[
            Param::positional("seat", Kind::Seat, "Without it, the whole workspace").optional(),
            Param::flag("off", "Show it again").in_form(),
            Param::flag("toggle", "Show it again if it is private"),
            call::WORKSPACE,
        ]),
    Verb::new("record", "Open the canvas masked, and save it as an asciicast", Who::Person, Run::Local(Local::Attach))
        .with(RECORD),
];

async fn private(call: Call) -> Result<Reply> {
    let seat = call.args.get("seat").map(|name| call.seat(name)).transpose()?;
    let workspace = seat.as_ref().map_or_else(|| call.open_home(), |seat| Ok(seat.workspace))?;
    let wanted = |is_private: bool| !(call.args.flag("off") || call.args.flag("toggle") && is_private);
    let private = call.engine.change(|model| model.set_private(workspace, seat.as_ref().map(|seat| seat.id), wanted));
    let name = seat.map_or_else(|| call.engine.model().workspaces[workspace].name.clone(), |seat| seat.name);
    let text = format!("{name} is {}", if private { "private" } else { "no longer private" });
    Ok(Reply::new(json!({ "name": name, "private": private }), text))
}
