//! Adding our hooks to an agent that takes none for one launch, and taking them out again.

use serde_json::json;

use super::*;
use crate::model::*;

pub const VERBS: &[Verb] = &[Verb::server(
    "setup",
    "Add seatmux's hooks to an agent that needs them in its own folder",
    Who::Person,
    |call| Box::pin(setup(call)),
)
.with(&[
    Param::positional("agent", Kind::Agent, "The agent"),
    Param::flag("undo", "Take them out again").in_form(),
    call::YES,
])];

async fn setup(call: Call) -> Result<Reply> {
    let name = call.args.text("agent");
    let Some(setup) = call.engine.settings().agents.get(name)?.setup(&call.caller.origin.env) else {
        return Ok(Reply::new(json!({ "folder": null }), format!("{name} needs no setup")));
    };
    let (folder, undoes) = (setup.folder.display(), call.args.flag("undo"));
    let text = if undoes {
        setup.undo()?;
        format!("removed seatmux's files from {folder}")
    } else {
        let files: String = setup.files.iter().map(|(name, text)| format!("\n{name}:\n{text}")).collect();
        let intro = format!("This adds these files in {folder}, and changes no other.\n{files}");
        call.confirm(intro, &format!("Add seatmux's extension to {name}, in {folder}?"), "no").await?;
        setup.apply()?;
        format!("added {folder}, for each {name} that starts from now on\nundo it with `seatmux setup {name} --undo`")
    };
    Ok(Reply::new(json!({ "folder": setup.folder, "installed": !undoes }), text))
}
