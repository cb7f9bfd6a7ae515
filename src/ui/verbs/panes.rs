//! The screen's verbs that open, close and move panes.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::model::canvas::{Area, Axis, Edit, LEAST, Pane, Side, Xy};
use crate::model::{Context, Ending, ErrorKind, Program, Result, SeatId, Status, free_name};
use crate::term::Terminal;
use crate::ui::desk::Desk;
use crate::ui::dialog::Form;
use crate::verb::{Args, Command};

/// The words of `$EDITOR` are split as a shell would, and the file's name never is.
const EDIT: &str = r#"${VISUAL:-${EDITOR:-vi}} "+$2" "$1""#;

pub fn edit(desk: &mut Desk, edit: Edit) -> Result<()> {
    desk.camera_mut().zoomed = false;
    desk.edit_canvas(|canvas| canvas.apply(&[edit])).map(drop)
}

fn pane(desk: &Desk, seat: SeatId) -> Result<Pane> {
    desk.panes()
        .into_iter()
        .find(|pane| pane.seat == seat)
        .ok_or_else(|| ErrorKind::NotFound.because("that pane is gone"))
}

/// Starts a seat and focuses it. What is typed meanwhile is kept for it.
fn spawn(desk: &mut Desk, args: Value, then: impl FnOnce(&mut Desk, SeatId) + 'static) -> Result<()> {
    let command = Command::new("spawn", args)?;
    desk.holding_keys = true;
    desk.call(command, |desk, reply| {
        desk.holding_keys = false;
        if let Some(seat) = desk.report(reply).and_then(|reply| desk.started(&reply)) {
            desk.jump(seat);
            then(desk, seat);
        }
    });
    Ok(())
}

pub fn new_shell(desk: &mut Desk, split: Option<(SeatId, Axis)>) -> Result<()> {
    let cwd = desk.focused().and_then(|seat| desk.folder_of(seat));
    spawn(desk, json!({ "cwd": cwd.as_deref().and_then(Path::to_str) }), move |desk, seat| {
        desk.camera_mut().zoomed = false;
        split.into_iter().for_each(|(host, axis)| _ = edit(desk, Edit::Split { seat, host, axis }));
    })
}

pub fn new_workspace(desk: &mut Desk, args: &Args) -> Result<()> {
    let folder = desk.origin_at(desk.folder()).path(args.text("folder"));
    let root = folder.canonicalize().cannot(format!("open {}", folder.display()))?;
    desk.check_drives()?;
    let workspace = desk.engine.change(|model| {
        let id = model.open_workspace(args.get("name"), &root)?;
        let is_open = |name: &str| model.open_workspaces().any(|workspace| workspace.name == name);
        Ok::<_, crate::Error>(args.owned("name").unwrap_or_else(|| free_name(&model.workspaces[id].name, is_open)))
    })?;
    spawn(desk, json!({ "workspace": workspace, "cwd": root.to_str() }), |_, _| {})
}

/// Opens a file in the person's editor, in a pane that closes with it.
pub fn edit_file(
    desk: &mut Desk,
    path: &Path,
    line: usize,
    then: impl FnOnce(&mut Desk, SeatId) + 'static,
) -> Result<()> {
    let name = desk.engine.model().free_seat_name(desk.workspace, "editor");
    let command = json!(["sh", "-c", EDIT, "sh", path.to_string_lossy(), line.to_string()]);
    spawn(desk, json!({ "name": name, "command": command }), |desk, seat| {
        desk.camera_mut().zoomed = true;
        let engine = desk.engine.clone();
        tokio::task::spawn_local(async move {
            let exit =
                engine.until(|model| model.seats.get(seat).map_or(Some(None), |seat| seat.exit.clone().map(Some)));
            if exit.await.is_some_and(|exit| exit.is_success()) {
                engine.change(|model| model.close(seat, Ending::HangUp));
            }
        });
        then(desk, seat);
    })
}

pub fn edit_history(desk: &mut Desk, seat: SeatId) -> Result<()> {
    let text = desk.with_terminal(seat, Terminal::full_text).unwrap_or_default();
    let mut file = tempfile::Builder::new().prefix("history-").suffix(".txt").tempfile().cannot("write the history")?;
    writeln!(file, "{text}").cannot("write the history")?;
    let (path, file) = (file.path().to_owned(), file.into_temp_path());
    edit_file(desk, &path, text.lines().count().max(1), |desk, editor| {
        let engine = desk.engine.clone();
        tokio::task::spawn_local(async move {
            engine.until(|model| model.seats.get(editor).is_none().then_some(())).await;
            drop(file);
        });
    })
}

/// Asks first if that would end some work.
pub fn close(desk: &mut Desk, id: SeatId) -> Result<()> {
    desk.check_drives()?;
    let Some(seat) = desk.engine.model().seats.get(id).cloned() else { return Ok(()) };
    let how = if seat.agent.is_some() { Ending::Everything } else { Ending::HangUp };
    let close = move |desk: &mut Desk| desk.engine.change(|model| model.close(id, how));
    let loss = match (seat.status(), &seat.agent) {
        (Status::Exited, _) => None,
        (Status::Idle, Some(_)) => seat.task.map(|_| "has a lane"),
        (_, Some(_)) => Some("is at work"),
        (_, None) if seat.program != Program::Shell => Some("is still running"),
        (_, None) => desk.engine.pane(id).filter(|pane| pane.has_job()).map(|_| "has a job running"),
    };
    let Some(loss) = loss else {
        close(desk);
        return Ok(());
    };
    desk.open(Form::confirming("close", format!("{} {loss}. Close it?", seat.name), close));
    Ok(())
}

/// As in tmux, a key moves the right or bottom border, or the opposite one where that is the grid's edge.
pub fn stretch(desk: &mut Desk, seat: SeatId, towards: Side, step: Xy) -> Result<()> {
    let (axis, own) = (towards.axis(), pane(desk, seat)?);
    let has_follower =
        desk.panes().iter().any(|other| !other.floating && other.area.end().on(axis) > own.area.end().on(axis));
    let sign = if own.floating || has_follower { 1 } else { -1 };
    let side = Side::ALL.into_iter().find(|side| side.axis() == axis && side.sign() == sign).unwrap_or(towards);
    edit(desk, Edit::MoveBorder { seat, side, by: step.on(axis) * towards.sign() })
}

pub fn nudge(desk: &mut Desk, seat: SeatId, by: Xy) -> Result<()> {
    let (area, panes) = (pane(desk, seat)?.area, desk.panes());
    let others: Vec<Area> = panes.iter().filter(|pane| pane.seat != seat).map(|pane| pane.area).collect();
    edit(desk, Edit::Float { seat, area: Area { at: area.at + by, ..area }.snapped(&others) })
}

pub fn toggle_float(desk: &mut Desk, seat: SeatId) -> Result<()> {
    if pane(desk, seat)?.floating {
        return edit(desk, Edit::Sink(seat));
    }
    let viewport = desk.viewport();
    let size = Xy::new(viewport.x * 2 / 3, viewport.y * 2 / 3).max(LEAST);
    let at = desk.camera().origin + Xy::new((viewport.x - size.x) / 2, (viewport.y - size.y) / 2);
    edit(desk, Edit::Float { seat, area: Area { at, size } })
}
