//! A map that remembers which of its rows were touched, so that only those are reconsidered and saved.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

#[derive(Debug)]
pub struct Table<Id, T> {
    rows: BTreeMap<Id, T>,
    unsaved: BTreeSet<Id>,
    unsettled: BTreeSet<Id>,
    /// Rows that were touched, and not set aside since.
    in_play: BTreeSet<Id>,
}

impl<Id, T> Default for Table<Id, T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), unsaved: BTreeSet::new(), unsettled: BTreeSet::new(), in_play: BTreeSet::new() }
    }
}

impl<Id: Copy + Ord, T> Table<Id, T> {
    pub fn get(&self, id: Id) -> Option<&T> {
        self.rows.get(&id)
    }

    /// All rows, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        self.rows.values()
    }

    /// All rows but those that [`Table::set_aside`] has found at rest, so that thousands of those cost nothing.
    pub fn in_play(&self) -> impl DoubleEndedIterator<Item = &T> + Clone {
        self.in_play.iter().map(|id| &self.rows[id])
    }

    pub(super) fn set_aside(&mut self, is_at_rest: impl Fn(&T) -> bool) {
        self.in_play.retain(|id| !is_at_rest(&self.rows[id]));
    }

    pub(super) fn edit(&mut self, id: Id) -> Option<&mut T> {
        let row = self.rows.get_mut(&id)?;
        self.unsaved.insert(id);
        self.unsettled.insert(id);
        self.in_play.insert(id);
        Some(row)
    }

    /// Changes the row, if it is there.
    pub(super) fn update(&mut self, id: Id, change: impl FnOnce(&mut T)) {
        self.edit(id).map(change);
    }

    /// The ids of the rows that `is_wanted` picks, for a loop that changes them.
    pub(super) fn ids(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<Id> {
        self.rows.iter().filter(|(_, row)| is_wanted(row)).map(|(id, _)| *id).collect()
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&T) -> bool) {
        self.ids(|row| !is_kept(row)).into_iter().for_each(|id| drop(self.remove(id)));
    }

    pub(super) fn insert(&mut self, id: Id, row: T) {
        self.rows.insert(id, row);
        self.edit(id);
    }

    pub(super) fn remove(&mut self, id: Id) -> Option<T> {
        self.edit(id);
        self.in_play.remove(&id);
        self.rows.remove(&id)
    }

    pub(super) fn load(&mut self, id: Id, row: T) {
        self.in_play.insert(id);
        self.rows.insert(id, row);
    }

    /// The rows touched in this step.
    pub(super) fn touched(&self) -> impl Iterator<Item = Id> {
        self.unsaved.iter().copied()
    }

    pub(super) fn unsettle(&mut self, id: Id) {
        self.unsettled.insert(id);
    }

    pub(super) fn next_unsettled(&mut self) -> Option<Id> {
        self.unsettled.pop_first()
    }

    /// Says whether any row was touched since the last call.
    pub(super) fn settle_all(&mut self) -> bool {
        !std::mem::take(&mut self.unsettled).is_empty()
    }

    /// Each row touched since the last call, or `None` where it is gone.
    pub(super) fn take_unsaved(&mut self) -> impl Iterator<Item = (Id, Option<&T>)> {
        self.unsettled.clear();
        std::mem::take(&mut self.unsaved).into_iter().map(|id| (id, self.rows.get(&id)))
    }
}

/// For ids that the model itself keeps valid, such as a seat's workspace or a task's wave.
impl<Id: Ord, T> Index<Id> for Table<Id, T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.rows[&id]
    }
}
