//! Projects: the folders that the person has work in, how much each matters, and the rules that they trust for it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Project {
    pub id: ProjectId,
    pub repo: PathBuf,
    /// The project has its name.
    pub workspace: WorkspaceId,
    /// Holds its tasks until they start.
    pub backlog: WaveId,
    /// The rules as the person last agreed to them.
    pub trusted: Option<Rules>,
    pub policy: Policy,
}

/// What the person has set with `project add`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub priority: Priority,
    /// Told to every agent that works in it.
    pub instructions: String,
    /// Its tasks are done in its own folder, one at a time, with no branch and no merge.
    pub is_local: bool,
    /// The engine starts its tasks as slots come free.
    pub is_automatic: bool,
}

impl Model {
    pub fn project_at(&self, repo: &Path) -> Option<&Project> {
        self.projects.iter().find(|project| project.repo == repo)
    }

    /// The innermost project that holds `folder`.
    pub fn project_around(&self, folder: &Path) -> Option<&Project> {
        self.projects
            .iter()
            .filter(|project| folder.starts_with(&project.repo))
            .max_by_key(|project| project.repo.as_os_str().len())
    }

    pub fn project_of(&self, task: &Task) -> Option<&Project> {
        self.project_at(&self.charter(task).repo)
    }

    pub fn project_of_seat(&self, seat: &Seat) -> Option<&Project> {
        seat.task.map_or_else(|| self.project_around(&seat.cwd), |task| self.project_of(&self.tasks[task]))
    }

    pub fn project_name(&self, project: &Project) -> &str {
        &self.workspaces[project.workspace].name
    }

    pub fn project_named(&self, name: &str) -> Result<&Project> {
        let found = self.projects.iter().find(|project| self.project_name(project) == name);
        found.ok_or_else(|| {
            Error::unknown("project", name, self.projects.iter().map(|project| self.project_name(project)))
        })
    }

    /// The project at `repo`, which is made if it is new.
    pub fn open_project(&mut self, repo: &Path, name: Option<&str>) -> Result<ProjectId> {
        if let Some(project) = self.project_at(repo) {
            return Ok(project.id);
        }
        let workspace = self.open_workspace(name, repo)?;
        if self.projects.iter().any(|other| other.workspace == workspace) {
            return Err(ErrorKind::Refused
                .because(format!("there is already a project named {:?}", self.workspaces[workspace].name)));
        }
        let (id, backlog) = (ProjectId(self.next_id()), WaveId(self.next_id()));
        let charter = Charter { repo: repo.into(), ..Charter::default() };
        self.waves.insert(backlog, Wave { id: backlog, workspace, number: 0, lead: None, charter });
        self.projects.insert(
            id,
            Project { id, repo: repo.into(), workspace, backlog, trusted: None, policy: Policy::default() },
        );
        Ok(id)
    }

    pub fn set_policy(&mut self, id: ProjectId, policy: Policy) {
        self.projects.update(id, |project| project.policy = policy);
    }

    /// Its tasks leave the board. No file is touched.
    pub fn remove_project(&mut self, id: ProjectId) -> Result<()> {
        let tasks =
            self.tasks.iter().filter(|task| !task.archived && self.charter(task).repo == self.projects[id].repo);
        if let Some(open) = tasks.clone().find(|task| !task.has_ended() && !task.awaits_start()) {
            let error = ErrorKind::Refused.because(format!("its task {} is {}", open.name, open.stage));
            return Err(error.hint(format!("merge it, or run `seatmux task cancel {}`", open.name)));
        }
        for task in tasks.filter(|task| task.awaits_start()).map(|task| task.id).collect::<Vec<_>>() {
            self.cancel(task)?;
        }
        self.projects.remove(id);
        Ok(())
    }

    pub fn trust(&mut self, repo: &Path, trusted: Rules) -> Result<()> {
        let id = self.open_project(repo, None)?;
        self.projects.update(id, |project| project.trusted = Some(trusted));
        Ok(())
    }

    /// Whether `prompt` begins as one that a person trusted for this role does, so that a leading `/` is theirs.
    pub fn is_own_prompt(&self, seat: &Seat, prompt: &str) -> bool {
        let own = self.project_of_seat(seat).and_then(|project| project.trusted.as_ref()?.prompts.get(&seat.role));
        own.and_then(|own| own.split("{contract}").next())
            .is_some_and(|start| !start.is_empty() && prompt.starts_with(start))
    }
}
