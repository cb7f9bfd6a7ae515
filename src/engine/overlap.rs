//! Noticing that two lanes have begun to change the same file, whatever their plan said.

use std::collections::HashSet;
use std::time::Duration;

use super::Engine;
use crate::model::*;

const LOOK_EVERY: Duration = Duration::from_secs(10);

fn open_lanes(model: &Model) -> impl Iterator<Item = &Task> {
    let changes_code = |task: &&Task| matches!(task.contract.route, Route::Fix | Route::Full);
    model.tasks.in_play().filter(|task| !task.has_ended() && task.lane.base.is_some()).filter(changes_code)
}

/// Changes whenever a lane hands in. `None` while fewer than two are open.
fn hand_ins(model: &Model) -> Option<Vec<(TaskId, u32)>> {
    Some(open_lanes(model).map(|task| (task.id, task.lane.round)).collect::<Vec<_>>()).filter(|lanes| lanes.len() > 1)
}

impl Engine {
    /// It looks at each hand-in, and now and then while a builder works.
    pub(super) async fn watch_for_overlap(self) {
        let is_working = |model: &Model| {
            let mut builders = open_lanes(model).filter_map(|task| model.seats.get(task.lane.builder?));
            builders.any(|builder| builder.status() == Status::Working).then_some(())
        };
        loop {
            let seen = self.until(hand_ins).await;
            let look = self.compare_lanes();
            let now_and_then = async {
                look.await;
                self.until(is_working).await;
                tokio::time::sleep(LOOK_EVERY).await;
            };
            tokio::select! {
                () = now_and_then => {}
                () = self.until(|model| (hand_ins(model).as_ref() != Some(&seen)).then_some(())) => {}
            }
        }
    }

    async fn compare_lanes(&self) {
        let lanes: Vec<_> =
            open_lanes(&self.model()).map(|task| (task.clone(), self.model().charter(task).clone())).collect();
        let mut seen: Vec<(&Task, &Charter, HashSet<String>)> = Vec::new();
        for (task, charter) in &lanes {
            let git = self.lane_git(task, &task.lane.worktree);
            let Ok(files) = async { git.touched_files(&git.mainline(charter).await?).await }.await else { continue };
            for (other, _, theirs) in seen.iter().filter(|(_, other, _)| other.repo == charter.repo) {
                let shared: Vec<_> = files.iter().filter(|file| theirs.contains(*file)).cloned().collect();
                if !shared.is_empty() && !task.is_copy_with(other) && !task.lane.overlaps.contains(&other.id) {
                    self.change(|model| model.lanes_overlap([task.id, other.id], &shared));
                }
            }
            seen.push((task, charter, files.into_iter().collect()));
        }
    }
}
