//! Workspaces, and how a name finds its seat or task.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::canvas::Canvas;
use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    /// The repo or folder that it was opened for.
    pub root: PathBuf,
    pub canvas: Canvas,
    /// A line that everyone who looks at this workspace must see.
    pub banner: Option<String>,
    #[serde(default)]
    pub privacy: Privacy,
}

/// What of a workspace no stream shows.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Privacy {
    pub whole: bool,
    seats: Vec<SeatId>,
}

impl Model {
    pub fn workspace_named(&self, name: &str) -> Result<&Workspace> {
        let found = self.workspaces.iter().find(|workspace| workspace.name == name);
        found.ok_or_else(|| Error::unknown("workspace", name, self.workspaces.iter().map(|w| w.name.as_str())))
    }

    pub fn workspace_at(&self, root: &Path) -> Option<&Workspace> {
        let here = || self.workspaces.iter().filter(|workspace| workspace.root == root);
        here().find(|workspace| self.seats_in(workspace.id).next().is_some()).or_else(|| here().next())
    }

    /// The workspaces that have seats.
    pub fn open_workspaces(&self) -> impl Iterator<Item = &Workspace> {
        self.workspaces.iter().filter(|workspace| self.seats_in(workspace.id).next().is_some())
    }

    /// The workspace called `name`, or without a name the one of `root`. It is made if it is new.
    pub fn open_workspace(&mut self, name: Option<&str>, root: &Path) -> Result<WorkspaceId> {
        let existing = name.map_or_else(|| self.workspace_at(root), |name| self.workspace_named(name).ok());
        if let Some(workspace) = existing {
            return Ok(workspace.id);
        }
        let name = match name {
            Some(name) => check_name("workspace", name).map(|()| name.to_owned())?,
            None => {
                let stem = slug(&root.file_name().unwrap_or_default().to_string_lossy());
                let stem = if stem.is_empty() { "main" } else { &stem };
                free_name(stem, |name| self.workspaces.iter().any(|workspace| workspace.name == name))
            }
        };
        let id = WorkspaceId(self.next_id());
        self.workspaces.insert(
            id,
            Workspace {
                id,
                name,
                root: root.into(),
                canvas: Canvas::default(),
                banner: None,
                privacy: Privacy::default(),
            },
        );
        Ok(id)
    }

    pub fn rename_workspace(&mut self, id: WorkspaceId, name: &str) -> Result<()> {
        check_name("workspace", name)?;
        if self.workspace_named(name).is_ok_and(|other| other.id != id) {
            return Err(ErrorKind::Refused.because(format!("there is already a workspace named {name:?}")));
        }
        self.workspaces.update(id, |workspace| workspace.name = name.into());
        Ok(())
    }

    pub fn canvas_mut(&mut self, workspace: WorkspaceId) -> Option<&mut Canvas> {
        self.workspaces.edit(workspace).map(|workspace| &mut workspace.canvas)
    }

    pub fn is_private(&self, seat: SeatId) -> bool {
        let privacy = self.any_seat(seat).map(|seat| &self.workspaces[seat.workspace].privacy);
        privacy.is_some_and(|privacy| privacy.whole || privacy.seats.contains(&seat))
    }

    /// Of one seat, or else of the whole workspace. `wanted` is told whether it is private now. Returns what it wanted.
    pub fn set_private(&mut self, workspace: WorkspaceId, seat: Option<SeatId>, wanted: impl Fn(bool) -> bool) -> bool {
        let Some(Workspace { privacy, .. }) = self.workspaces.edit(workspace) else { return false };
        let private = wanted(seat.map_or(privacy.whole, |seat| privacy.seats.contains(&seat)));
        privacy.whole = if seat.is_none() { private } else { privacy.whole };
        privacy.seats.retain(|other| Some(*other) != seat);
        privacy.seats.extend(seat.filter(|_| private));
        private
    }

    pub fn set_banner(&mut self, workspace: WorkspaceId, banner: Option<String>) {
        self.workspaces.update(workspace, |workspace| workspace.banner = banner);
    }

    pub fn seat_named(&self, name: &str, home: Option<WorkspaceId>) -> Result<&Seat> {
        self.named("seat", name, home, self.seats.iter().map(|seat| (seat.workspace, seat.name.as_str(), seat)))
    }

    /// A seat that is there, or else the last stopped one of that name.
    pub fn any_seat_named(&self, name: &str, home: Option<WorkspaceId>) -> Result<&Seat> {
        let former = self.former.iter().rev().map(|seat| (seat.workspace, seat.name.as_str(), seat));
        self.seat_named(name, home).or_else(|missing| self.named("seat", name, home, former).map_err(|_| missing))
    }

    pub fn task_named(&self, name: &str, home: Option<WorkspaceId>) -> Result<&Task> {
        self.named("task", name, home, self.tasks.iter().rev().map(|task| (task.workspace, task.name.as_str(), task)))
    }

    /// `name` is `workspace/name`, or a name in the `home` workspace, or one that only one workspace has.
    fn named<'a, T>(
        &self,
        what: &str,
        name: &str,
        home: Option<WorkspaceId>,
        all: impl Iterator<Item = (WorkspaceId, &'a str, &'a T)> + Clone,
    ) -> Result<&'a T> {
        let (only, name) = match name.split_once('/') {
            Some((workspace, name)) => (Some(self.workspace_named(workspace)?.id), name),
            None => (None, name),
        };
        let all = all.filter(|(workspace, ..)| only.is_none_or(|only| only == *workspace));
        let found: Vec<_> = all.clone().filter(|(_, other, _)| *other == name).collect();
        if let Some((.., at_home)) = found.iter().find(|(workspace, ..)| Some(*workspace) == home) {
            return Ok(at_home);
        }
        match found.first() {
            None => Err(Error::unknown(what, name, all.map(|(_, name, _)| name))),
            Some((workspace, _, first)) if found.iter().all(|(other, ..)| other == workspace) => Ok(first),
            Some(_) => {
                let choices: Vec<_> =
                    found.iter().map(|(w, ..)| format!("{}/{name}", self.workspaces[*w].name)).collect();
                let error = ErrorKind::Refused.because(format!("several workspaces have a {what} named {name:?}"));
                Err(error.hint(format!("say {}", choices.join(" or "))))
            }
        }
    }
}
