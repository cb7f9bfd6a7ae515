//! The order of a plan's tasks, and the waves that follow from it.

use std::collections::{BTreeSet, HashMap};

use super::{Plan, PlannedTask};

use crate::model::{Error, ErrorKind, Result, SLOTS, paths_overlap, slug};

/// A task in its wave, with the reason that it is not in the wave before.
#[derive(Debug, PartialEq)]
pub struct Placed<'a> {
    pub task: &'a PlannedTask,
    pub wait: Option<Wait<'a>>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wait<'a> {
    After(&'a str),
    SharesPaths(&'a str),
    NoSlot,
}

impl Plan {
    /// Rewrites each `after` to a task's exact id, and refuses a repeated id, an unknown one or a cycle.
    pub(super) fn resolve_order(&mut self) -> Result<()> {
        let mut by_name: HashMap<String, (String, usize)> = HashMap::new();
        for task in &self.tasks {
            if let Some((_, first)) = by_name.insert(task.name.to_lowercase(), (task.name.clone(), task.line)) {
                return Err(task.error_at(
                    "id",
                    ErrorKind::Invalid.because(format!("the id {} is used on line {first} too", task.name)),
                ));
            }
        }
        for task in &mut self.tasks {
            let find = |name: &str| {
                by_name.get(&name.to_lowercase()).or_else(|| by_name.get(&slug(name))).map(|(id, _)| id.clone())
            };
            let resolve = |name: &String| {
                let words =
                    || name.split_whitespace().filter(|word| *word != "and").map(find).collect::<Option<Vec<_>>>();
                find(name).map(|id| vec![id]).or_else(words).ok_or_else(|| {
                    let unknown = Error::unknown("task", name, by_name.values().map(|(id, _)| id.as_str()));
                    task.error_at("after", unknown)
                })
            };
            let after = task.contract.after.iter().map(resolve).collect::<Result<Vec<_>>>()?;
            task.contract.after = after.into_iter().flatten().collect::<BTreeSet<_>>().into_iter().collect();
        }
        self.check_for_cycle()
    }

    fn check_for_cycle(&self) -> Result<()> {
        let mut stuck: HashMap<&str, &PlannedTask> = self.tasks.iter().map(|task| (task.name.as_str(), task)).collect();
        self.waves(|_| false).iter().flatten().for_each(|placed| _ = stuck.remove(placed.task.name.as_str()));
        let Some(mut task) = self.tasks.iter().find(|task| stuck.contains_key(task.name.as_str())) else {
            return Ok(());
        };
        // Each stuck task comes after another stuck one, so following them must come round.
        let (mut path, mut seen) = (Vec::new(), HashMap::new());
        while !seen.contains_key(&task.name) {
            seen.insert(&task.name, path.len());
            path.push(task.name.as_str());
            task = task.contract.after.iter().find_map(|name| stuck.get(name.as_str())).unwrap_or(&task);
        }
        let cycle = format!("{} → {}", path[seen[&task.name]..].join(" → "), task.name);
        Err(task.error_at(
            "after",
            ErrorKind::Invalid.because(format!("these tasks come after one another in a cycle: {cycle}")),
        ))
    }

    /// The waves of the tasks that are not merged yet, each filled in the plan's order.
    pub fn waves(&self, is_merged: impl Fn(&PlannedTask) -> bool) -> Vec<Vec<Placed<'_>>> {
        let left: Vec<&PlannedTask> = self.tasks.iter().filter(|task| !is_merged(task)).collect();
        let mut followers: HashMap<&str, Vec<usize>> =
            left.iter().map(|task| (task.name.as_str(), Vec::new())).collect();
        let mut unmet = vec![0; left.len()];
        for (at, task) in left.iter().enumerate() {
            for name in &task.contract.after {
                unmet[at] += followers.get_mut(name.as_str()).map_or(0, |followers| {
                    followers.push(at);
                    1
                });
            }
        }
        let mut ready: BTreeSet<usize> = (0..left.len()).filter(|&at| unmet[at] == 0).collect();
        // Why each task could not run in a wave, and which wave that was. Otherwise that wave was full.
        let mut held: Vec<Option<(usize, Wait)>> = vec![None; left.len()];
        let mut waves: Vec<Vec<Placed>> = Vec::new();
        // A host has slots of its own.
        let is_at_home = |at: &usize| left[*at].host.is_none();
        let has_hosts = left.iter().any(|task| task.host.is_some());
        while !ready.is_empty() {
            let (mut wave, mut at_home): (Vec<usize>, _) = (Vec::new(), 0);
            for &at in &ready {
                if at_home == SLOTS && is_at_home(&at) {
                    continue;
                }
                match wave.iter().find(|&&other| paths_overlap(&left[other].contract.paths, &left[at].contract.paths)) {
                    Some(&other) => held[at] = Some((waves.len(), Wait::SharesPaths(&left[other].name))),
                    None => {
                        wave.push(at);
                        at_home += usize::from(is_at_home(&at));
                    }
                }
                if at_home == SLOTS && !has_hosts {
                    break;
                }
            }
            for &at in &wave {
                ready.remove(&at);
                for &follower in &followers[left[at].name.as_str()] {
                    unmet[follower] -= 1;
                    held[follower] = Some((waves.len(), Wait::After(&left[at].name)));
                    ready.extend((unmet[follower] == 0).then_some(follower));
                }
            }
            let wait = |at: usize| {
                let before = waves.len().checked_sub(1)?;
                Some(held[at].filter(|(wave, _)| *wave == before).map_or(Wait::NoSlot, |(_, wait)| wait))
            };
            let placed = wave.into_iter().map(|at| Placed { task: left[at], wait: wait(at) }).collect();
            waves.push(placed);
        }
        waves
    }
}
