//! The grid and the panes that have left it, and every edit that a person can make to them.

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::{Area, Axis, LEAST, Pane, Shape, Side, Tree, Xy};
use crate::model::SeatId;

#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    /// Puts `seat` in one half of `host`'s place.
    Split {
        seat: SeatId,
        host: SeatId,
        axis: Axis,
    },
    /// Moves one of a pane's borders right or down. In the grid, its neighbours follow.
    MoveBorder {
        seat: SeatId,
        side: Side,
        by: i32,
    },
    /// Takes a pane out of the grid, and leaves it exactly here.
    Float {
        seat: SeatId,
        area: Area,
    },
    /// Puts a floating pane back in the grid.
    Sink(SeatId),
    Swap(SeatId, SeatId),
    /// Puts every pane in the grid, in this shape. The seats listed come first.
    Arrange(Shape, Vec<SeatId>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Float {
    seat: SeatId,
    /// Until a person moves it, a pane that was only given a size lies to the right of the grid.
    at: Option<Xy>,
    size: Xy,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrangement {
    pub grid: Grid,
    floats: Vec<Float>,
}

impl Arrangement {
    pub fn panes(&self, viewport: Xy) -> Vec<Pane> {
        let tiled = self.grid.areas(viewport).into_iter();
        let mut panes: Vec<Pane> = tiled.map(|(seat, area)| Pane { seat, area, floating: false }).collect();
        let mut shelf = panes.iter().map(|pane| pane.area.end().x).max().unwrap_or(0);
        for &Float { seat, at, size } in &self.floats {
            let at = at.unwrap_or_else(|| {
                shelf += size.x;
                Xy::new(shelf - size.x, 0)
            });
            panes.push(Pane { seat, area: Area { at, size }, floating: true });
        }
        panes
    }

    pub fn remove(&mut self, seat: SeatId) {
        self.grid.remove(seat);
        self.floats.retain(|float| float.seat != seat);
    }

    pub fn set_size(&mut self, seat: SeatId, size: Xy) {
        match self.floats.iter_mut().find(|float| float.seat == seat) {
            Some(float) => float.size = size,
            None => self.float(seat, None, size),
        }
    }

    fn float(&mut self, seat: SeatId, at: Option<Xy>, size: Xy) {
        self.remove(seat);
        self.floats.push(Float { seat, at, size });
    }

    /// An edit that names a seat that is not here changes nothing.
    pub fn apply(&mut self, edit: &Edit, viewport: Xy) -> Option<()> {
        let panes = self.panes(viewport);
        let pane = |seat| panes.iter().find(|pane| pane.seat == seat);
        match *edit {
            Edit::Split { seat, host, axis } => {
                pane(seat).and(pane(host)).filter(|host| !host.floating && host.seat != seat)?;
                self.remove(seat);
                self.grid.edit(viewport, |tree| tree.split(host, seat, axis));
            }
            Edit::MoveBorder { seat, side, by } => match pane(seat)? {
                Pane { floating: true, area, .. } => {
                    let Area { at, size } = stretched(*area, side, by);
                    self.float(seat, Some(at), size);
                }
                _ => self.grid.edit(viewport, |tree| _ = tree.move_border(seat, side, by)),
            },
            Edit::Float { seat, area } => self.float(pane(seat)?.seat, Some(area.at), area.size),
            Edit::Sink(seat) => {
                pane(seat).filter(|pane| pane.floating)?;
                self.remove(seat);
                self.grid.add(seat, None, viewport);
            }
            Edit::Swap(a, b) => {
                pane(a).and(pane(b))?;
                let swap = |seat| [(a, b), (b, a)].into_iter().find(|pair| pair.0 == seat).map_or(seat, |pair| pair.1);
                self.grid.rename(swap);
                self.floats.iter_mut().for_each(|float| float.seat = swap(float.seat));
            }
            Edit::Arrange(ref shape, ref first) => {
                let mut seats: Vec<SeatId> = panes.iter().map(|pane| pane.seat).collect();
                seats.sort_by_key(|seat| first.iter().position(|listed| listed == seat).unwrap_or(first.len()));
                *self = Arrangement { grid: Grid::flowing(shape.clone(), seats), floats: Vec::new() };
            }
        }
        Some(())
    }

    pub fn shape(&self, viewport: Xy) -> Option<Shape> {
        let mut tree = self.grid.tree(viewport)?;
        tree.measure(viewport);
        tree.graft(&mut |_| Some(Tree::Leaf(())))
    }
}

fn stretched(Area { at, size }: Area, side: Side, by: i32) -> Area {
    let axis = side.axis();
    let length = (size.on(axis) + by * side.sign()).max(LEAST.on(axis).min(size.on(axis)));
    let start = if side.sign() > 0 { at.on(axis) } else { at.on(axis) + size.on(axis) - length };
    Area { at: at.with(axis, start), size: size.with(axis, length) }
}
