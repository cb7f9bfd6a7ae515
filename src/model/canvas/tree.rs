//! Nested splits that share an area among their leaves, none of which falls under the least size.

use serde::{Deserialize, Serialize};

use super::{Area, Axis, LEAST, Side, Xy};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Tree<T> {
    Leaf(T),
    /// Each part comes with its share of the room.
    Split(Axis, Vec<(u32, Tree<T>)>),
}

impl<T: Copy + PartialEq> Tree<T> {
    /// A split of `parts`, or the only part, or nothing.
    pub fn join(axis: Axis, mut parts: Vec<(u32, Tree<T>)>) -> Option<Tree<T>> {
        if parts.len() > 1 { Some(Tree::Split(axis, parts)) } else { parts.pop().map(|(_, only)| only) }
    }

    /// `leaves` in even rows and columns, as roomy as `size` allows. What does not fit goes in rows below.
    pub fn tile(leaves: &[T], size: Xy) -> Option<Tree<T>> {
        /// A pane reads best when it is about this many times as wide as high, in cells.
        const ASPECT: i32 = 3;
        let even = |axis, parts: Vec<Tree<T>>| Tree::join(axis, parts.into_iter().map(|part| (1, part)).collect());
        let line = |axis, leaves: &[T]| even(axis, leaves.iter().copied().map(Tree::Leaf).collect());
        let rows = |columns| leaves.len().div_ceil(columns) as i32;
        let most_columns = (size.x / LEAST.x).max(1) as usize;
        let fitting = (1..=most_columns.min(leaves.len())).filter(|&columns| rows(columns) * LEAST.y <= size.y);
        let Some(columns) = fitting.max_by_key(|&c| (size.x / c as i32).min(size.y / rows(c) * ASPECT)) else {
            return even(Axis::Down, leaves.chunks(most_columns).filter_map(|row| line(Axis::Across, row)).collect());
        };
        // The first columns take the fewest, so that a parent stands tall beside its children.
        let mut rest = leaves;
        let stacks = (1..=columns).rev().filter_map(|left| line(Axis::Down, rest.split_off(..rest.len() / left)?));
        even(Axis::Across, stacks.collect())
    }

    pub fn leaves(&self) -> Vec<T> {
        match self {
            Tree::Leaf(leaf) => vec![*leaf],
            Tree::Split(_, parts) => parts.iter().flat_map(|(_, part)| part.leaves()).collect(),
        }
    }

    /// Replaces each leaf, in order, with a tree or with nothing.
    pub fn graft<U: Copy + PartialEq>(&self, grow: &mut impl FnMut(T) -> Option<Tree<U>>) -> Option<Tree<U>> {
        match self {
            Tree::Leaf(leaf) => grow(*leaf),
            Tree::Split(axis, parts) => {
                Tree::join(*axis, parts.iter().filter_map(|(share, part)| Some((*share, part.graft(grow)?))).collect())
            }
        }
    }

    /// Each leaf's area, filling `size` or as much more as the least size demands.
    pub fn areas(&self, size: Xy) -> Vec<(T, Area)> {
        let mut areas = Vec::new();
        self.place(Area::sized(size.max(self.least())), &mut areas);
        areas
    }

    fn place(&self, mut area: Area, areas: &mut Vec<(T, Area)>) {
        match self {
            Tree::Leaf(leaf) => areas.push((*leaf, area)),
            Tree::Split(axis, parts) => {
                for ((_, part), length) in parts.iter().zip(lengths(parts, *axis, area.size.on(*axis))) {
                    part.place(Area { at: area.at, size: area.size.with(*axis, length) }, areas);
                    area.at = area.at.with(*axis, area.at.on(*axis) + length);
                }
            }
        }
    }

    fn least(&self) -> Xy {
        match self {
            Tree::Leaf(_) => LEAST,
            Tree::Split(axis, parts) => parts.iter().fold(Xy::default(), |sum, (_, part)| {
                let least = part.least();
                sum.max(least).with(*axis, sum.on(*axis) + least.on(*axis))
            }),
        }
    }

    /// Restates every share as the cells that it gets in `size`, which is what the edits below count in.
    pub fn measure(&mut self, size: Xy) {
        let size = size.max(self.least());
        if let Tree::Split(axis, parts) = self {
            for (length, (share, part)) in lengths(parts, *axis, size.on(*axis)).into_iter().zip(parts) {
                *share = length as u32;
                part.measure(size.with(*axis, length));
            }
        }
    }

    /// Gives half of `host`'s room to `new`.
    pub fn split(&mut self, host: T, new: T, along: Axis) {
        match self {
            Tree::Leaf(leaf) if *leaf == host => {
                *self = Tree::Split(along, vec![(1, Tree::Leaf(host)), (1, Tree::Leaf(new))]);
            }
            Tree::Leaf(_) => {}
            Tree::Split(axis, parts) => match parts.iter().position(|(_, part)| *part == Tree::Leaf(host)) {
                Some(index) if *axis == along => {
                    let half = parts[index].0 / 2;
                    parts[index].0 -= half;
                    parts.insert(index + 1, (half, Tree::Leaf(new)));
                }
                _ => parts.iter_mut().for_each(|(_, part)| part.split(host, new, along)),
            },
        }
    }

    /// The tree without `gone`, whose room goes to the part before it.
    pub fn without(self, gone: T) -> Option<Tree<T>> {
        let Tree::Split(axis, parts) = self else { return (self != Tree::Leaf(gone)).then_some(self) };
        let (mut kept, mut spare) = (Vec::<(u32, Tree<T>)>::new(), 0);
        for (share, part) in parts {
            match (part.without(gone), kept.last_mut()) {
                (Some(part), _) => kept.push((share + std::mem::take(&mut spare), part)),
                (None, Some(before)) => before.0 += share,
                (None, None) => spare = share,
            }
        }
        Tree::join(axis, kept)
    }

    /// Moves the border on `side` of `leaf` as far as its neighbours allow. False if no pane shares that border.
    pub fn move_border(&mut self, leaf: T, side: Side, by: i32) -> bool {
        let Tree::Split(axis, parts) = self else { return false };
        let Some(index) = parts.iter().position(|(_, part)| part.leaves().contains(&leaf)) else { return false };
        if parts[index].1.move_border(leaf, side, by) {
            return true;
        }
        let first = if side.sign() > 0 { Some(index) } else { index.checked_sub(1) };
        let pair = first.filter(|_| *axis == side.axis()).and_then(|first| parts.get_mut(first..first + 2));
        let Some([before, after]) = pair else { return false };
        let slack = |(share, part): &(u32, Tree<T>)| (*share as i32 - part.least().on(*axis)).max(0);
        let by = by.clamp(-slack(before), slack(after));
        before.0 = before.0.saturating_add_signed(by);
        after.0 = after.0.saturating_add_signed(-by);
        true
    }
}

/// Divides `total` by the parts' shares. A part that would get less than it needs gets just that.
fn lengths<T: Copy + PartialEq>(parts: &[(u32, Tree<T>)], axis: Axis, total: i32) -> Vec<i32> {
    let share = |index: usize| i64::from(parts[index].0.max(1));
    let least: Vec<i64> = parts.iter().map(|(_, part)| part.least().on(axis).into()).collect();
    let mut neediest: Vec<usize> = (0..parts.len()).collect();
    neediest.sort_by(|&a, &b| (least[b] * share(a)).cmp(&(least[a] * share(b))));
    let (mut room, mut shares) = (i64::from(total), (0..parts.len()).map(share).sum::<i64>());
    let mut lengths = vec![0; parts.len()];
    for index in neediest {
        let length = (room * share(index) / shares).max(least[index]);
        lengths[index] = length as i32;
        room -= length;
        shares -= share(index);
    }
    lengths
}
