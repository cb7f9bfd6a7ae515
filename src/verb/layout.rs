//! `layout`: arranging a workspace by a layout file, and writing one from the panes as they lie.

use serde_json::json;

use super::call::WORKSPACE;
use super::format::table;
use super::*;
use crate::config::layout::{LAYOUTS, Slot};
use crate::model::canvas::{Area, Edit, LEAST, Pane, Xy};
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server(
        "layout load",
        "Arrange the panes by a layout, and start the seats that it names",
        Who::Person,
        |call| Box::pin(load(call)),
    )
    .with(&[Param::positional("layout", Kind::Layout, "Its name"), WORKSPACE]),
    Verb::server("layout save", "Keep the panes as they lie, and their seats, as a layout", Who::Person, |call| {
        Box::pin(save(call))
    })
    .with(&[Param::positional("name", Kind::Text, "A name for it"), WORKSPACE, super::call::YES]),
    Verb::server("layout list", "List the layouts", Who::Person, |call| Box::pin(list(call))),
];

async fn list(call: Call) -> Result<Reply> {
    let config = &call.engine.paths.config;
    let about = |name: &str| {
        LAYOUTS.read::<Slot>(config, name).map_or_else(|error| error.message, |slot| slot.about.unwrap_or_default())
    };
    let rows: Vec<_> = LAYOUTS.names(config).into_iter().map(|name| [name.clone(), about(&name)]).collect();
    let json: Vec<_> = rows.iter().map(|[name, about]| json!({ "name": name, "about": about })).collect();
    Ok(Reply::new(json, table(["", ""], rows)))
}

async fn load(call: Call) -> Result<Reply> {
    let name = call.args.text("layout");
    let layout: Slot = LAYOUTS.read(&call.engine.paths.config, name)?;
    let (tiled, workspace) = (layout.leaves(), call.open_home()?);
    let named = |slot: &Slot| {
        call.engine.model().seats_in(workspace).find(|seat| slot.name.as_ref() == Some(&seat.name)).map(|seat| seat.id)
    };
    for slot in tiled.iter().copied().chain(layout.floating.iter().flatten()) {
        if slot.name.is_some() && named(slot).is_none() {
            start(&call, workspace, slot).await?;
        }
    }
    let float = |slot: &Slot| {
        let [x, y, width, height] = slot.area?.map(i32::from);
        let size = Xy::new(width, height).max(LEAST).min(Xy::new(1000, 1000));
        Some((named(slot)?, Area { at: Xy::new(x, y), size }))
    };
    let floats: Vec<_> = layout.floating.iter().flatten().filter_map(float).collect();
    let mut placed: Vec<Option<SeatId>> = tiled.iter().map(|slot| named(slot)).collect();
    let mut free: Vec<(SeatId, Role)> =
        call.engine.model().seats_in(workspace).map(|seat| (seat.id, seat.role)).collect();
    free.retain(|(seat, _)| !placed.contains(&Some(*seat)) && floats.iter().all(|(float, _)| float != seat));
    for by_role in [true, false] {
        for (slot, place) in tiled.iter().zip(&mut placed).filter(|(_, place)| place.is_none()) {
            *place = free.extract_if(.., |(_, role)| !by_role || slot.role == Some(*role)).next().map(|(seat, _)| seat);
        }
    }
    let arrange = Edit::Arrange(layout.shape(), placed.into_iter().flatten().collect());
    let edits: Vec<_> =
        [arrange].into_iter().chain(floats.into_iter().map(|(seat, area)| Edit::Float { seat, area })).collect();
    call.engine.change(|model| model.canvas_mut(workspace).map(|canvas| canvas.apply(&edits)));
    Ok(Reply::new(json!({ "name": name }), format!("loaded the layout {name}")))
}

async fn start(call: &Call, workspace: WorkspaceId, slot: &Slot) -> Result<Reply> {
    let Slot { name, role, agent, model, effort, prompt, command, cwd, .. } = slot;
    let args = json!({
        "name": name, "role": role, "agent": agent, "model": model, "effort": effort, "prompt": prompt, "command": command, "cwd": cwd,
    });
    let Command { verb, args } = Command::new("spawn", args)?;
    let mut caller = Caller { workspace: Some(workspace), ..call.caller.clone() };
    (caller.origin.seat, caller.origin.cwd) = (None, call.engine.model().workspaces[workspace].root.clone());
    super::call(&call.engine, verb, args, caller).await
}

async fn save(call: Call) -> Result<Reply> {
    let (name, config) = (call.args.text("name"), &call.engine.paths.config);
    check_name("layout", name)?;
    let layout = call.home().and_then(|workspace| describe(&call, workspace));
    let layout = layout.ok_or_else(|| ErrorKind::NotFound.because("this workspace has no panes to save"))?;
    let path = LAYOUTS.path(config, name);
    if path.exists() {
        call.confirm(String::new(), &format!("Replace {}?", path.display()), "no").await?;
    }
    let action = format!("write {}", path.display());
    std::fs::create_dir_all(LAYOUTS.folder(config)).cannot(&action)?;
    std::fs::write(&path, toml::to_string(&layout).cannot(&action)?).cannot(&action)?;
    Ok(Reply::new(json!({ "name": name, "path": path }), format!("saved {}", path.display())))
}

fn describe(call: &Call, workspace: WorkspaceId) -> Option<Slot> {
    let model = call.engine.model();
    let Workspace { canvas, root, .. } = &model.workspaces[workspace];
    let slot = |pane: Pane| {
        let (seat, Area { at, size }) = (&model.seats[pane.seat], pane.area);
        // A lane's seats are the engine's to start.
        if seat.task.is_some() {
            return Slot { role: Some(seat.role), ..Slot::default() };
        }
        let (agent, cwd) =
            (seat.agent.clone(), call.engine.pane(seat.id).and_then(|pane| pane.folder()).unwrap_or(seat.cwd.clone()));
        Slot {
            name: Some(seat.name.clone()),
            role: seat.briefed.then_some(seat.role),
            model: agent.as_ref().and_then(|agent| agent.model.clone()),
            effort: agent.as_ref().and_then(|agent| agent.effort.clone()),
            agent: agent.map(|agent| agent.name),
            command: match &seat.program {
                Program::Command(argv) if seat.agent.is_none() => Some(argv.clone()),
                _ => None,
            },
            cwd: (cwd != *root).then(|| cwd.strip_prefix(root).unwrap_or(&cwd).into()),
            area: pane.floating.then(|| [at.x, at.y, size.x, size.y].map(|cells| cells as i16)),
            ..Slot::default()
        }
    };
    let (floating, tiled): (Vec<Pane>, Vec<Pane>) = canvas.panes().into_iter().partition(|pane| pane.floating);
    let floating = (!floating.is_empty()).then(|| floating.into_iter().map(slot).collect());
    let grid = canvas.shape().map(|shape| Slot::from_shape(&shape, &mut tiled.into_iter().map(slot)));
    (grid.is_some() || floating.is_some()).then(|| Slot { floating, ..grid.unwrap_or_default() })
}
