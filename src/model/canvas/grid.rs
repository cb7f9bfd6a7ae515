//! The panes that tile the screen: arranged by a layout, until a person arranges them by hand.

use serde::{Deserialize, Serialize};

use super::{Area, Axis, LEAST, Tree, Xy};
use crate::model::SeatId;

/// The geometry of a layout. Seats fill its leaves in order, and the last leaf tiles all that are left.
pub type Shape = Tree<()>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Grid {
    /// Each seat comes with the seat that it was added beside.
    Flowing(Shape, Vec<(SeatId, Option<SeatId>)>),
    ByHand(Tree<SeatId>),
}

impl Default for Grid {
    fn default() -> Self {
        Grid::flowing(Tree::Leaf(()), [])
    }
}

impl Grid {
    pub fn flowing(shape: Shape, seats: impl IntoIterator<Item = SeatId>) -> Grid {
        Grid::Flowing(shape, seats.into_iter().map(|seat| (seat, None)).collect())
    }

    pub fn tree(&self, viewport: Xy) -> Option<Tree<SeatId>> {
        let (shape, seats) = match self {
            Grid::Flowing(shape, seats) => (shape, seats),
            Grid::ByHand(tree) => return Some(tree.clone()),
        };
        let seats: Vec<SeatId> = seats.iter().map(|(seat, _)| *seat).collect();
        let (mut rest, mut slots) = (seats.as_slice(), shape.areas(viewport).into_iter());
        shape.graft(&mut |()| {
            let (_, slot) = slots.next()?;
            if slots.len() == 0 { Tree::tile(rest, slot.size) } else { rest.split_off_first().copied().map(Tree::Leaf) }
        })
    }

    pub fn areas(&self, viewport: Xy) -> Vec<(SeatId, Area)> {
        self.tree(viewport).map(|tree| tree.areas(viewport)).unwrap_or_default()
    }

    /// Changes the splits as they stand on screen. From then on no layout rearranges them.
    pub fn edit(&mut self, viewport: Xy, edit: impl FnOnce(&mut Tree<SeatId>)) {
        let Some(mut tree) = self.tree(viewport) else { return };
        tree.measure(viewport);
        let before = tree.clone();
        edit(&mut tree);
        if tree != before {
            *self = Grid::ByHand(tree);
        }
    }

    pub fn add(&mut self, seat: SeatId, beside: Option<SeatId>, viewport: Xy) {
        if let Grid::Flowing(_, seats) = self {
            let kin = beside.and_then(|_| seats.iter().rposition(|&(s, near)| Some(s) == beside || near == beside));
            return seats.insert(kin.map_or(seats.len(), |index| index + 1), (seat, beside));
        }
        let halves = |size: Xy, axis| size.on(axis) >= 2 * LEAST.on(axis);
        let roomiest = self.areas(viewport).into_iter().max_by_key(|&(host, Area { size, .. })| {
            let fits = Axis::BOTH.into_iter().any(|axis| halves(size, axis));
            (fits, size.x * size.y * if Some(host) == beside { 2 } else { 1 })
        });
        if let Some((host, Area { size, .. })) = roomiest {
            let wide = halves(size, Axis::Across) && (size.x > 3 * size.y || !halves(size, Axis::Down));
            self.edit(viewport, |tree| tree.split(host, seat, if wide { Axis::Across } else { Axis::Down }));
        }
    }

    pub fn remove(&mut self, seat: SeatId) {
        match self {
            Grid::Flowing(_, seats) => seats.retain(|(other, _)| *other != seat),
            Grid::ByHand(tree) => {
                *self = match tree.clone().without(seat) {
                    Some(split @ Tree::Split(..)) => Grid::ByHand(split),
                    Some(Tree::Leaf(last)) => Grid::flowing(Tree::Leaf(()), [last]),
                    None => Grid::default(),
                }
            }
        }
    }

    pub fn rename(&mut self, rename: impl Fn(SeatId) -> SeatId) {
        match self {
            Grid::Flowing(_, seats) => seats.iter_mut().for_each(|(seat, _)| *seat = rename(*seat)),
            Grid::ByHand(tree) => {
                if let Some(renamed) = tree.graft(&mut |seat| Some(Tree::Leaf(rename(seat)))) {
                    *tree = renamed;
                }
            }
        }
    }
}
