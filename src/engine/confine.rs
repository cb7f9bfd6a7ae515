//! Which seats and which of our own git calls belong in a lane's sandbox.

use std::path::Path;

use super::Engine;
use crate::git::Git;
use crate::keeper::Start;
use crate::model::*;
use crate::sandbox;

/// The first argument of the process that stands outside a seat's sandbox.
pub const PORTER_ARGUMENT: &str = "--porter";

impl Engine {
    /// Empty unless the seat works for a lane that has a sandbox.
    pub(super) fn wrapper_of(&self, seat: &Seat) -> Vec<String> {
        let model = self.model();
        model.lane_of(seat).map(|task| sandbox::wrapper(model.charter(task))).unwrap_or_default()
    }

    pub(super) fn confine(&self, seat: &Seat, mut start: Start) -> Start {
        let wrapper = self.wrapper_of(seat);
        if !wrapper.is_empty() && self.model().far(seat).is_none() {
            let porter = vec![self.binary.display().to_string(), PORTER_ARGUMENT.into()];
            start.argv = [porter, wrapper, start.argv].concat();
            start.env.extend(seat.agent.iter().map(|agent| (sandbox::AGENT_VARIABLE.into(), agent.name.clone())));
            start.env.insert(sandbox::SUPPORT_VARIABLE.into(), self.paths.agent_support().display().to_string());
        }
        start
    }

    /// git in `folder`, for work that may reach the task's checkouts.
    pub fn lane_git(&self, task: &Task, folder: &Path) -> Git {
        let (git, wrapper) = (self.git(task.workspace, folder), sandbox::wrapper(self.model().charter(task)));
        match task.lane.host {
            // Only git writes its checkouts at home, but its commits may bring hooks.
            Some(_) => git.guarded(Vec::new(), Vec::new()),
            None if wrapper.is_empty() => git,
            None => git.guarded(wrapper, vec![task.lane.worktree.clone(), task.lane.gate.clone()]),
        }
    }
}
