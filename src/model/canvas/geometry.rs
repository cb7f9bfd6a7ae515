//! Points, sizes and rectangles on the unbounded plane of cells.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Axis {
    Across,
    Down,
}

impl Axis {
    pub const BOTH: [Axis; 2] = [Axis::Across, Axis::Down];

    pub fn other(self) -> Axis {
        match self {
            Axis::Across => Axis::Down,
            Axis::Down => Axis::Across,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Top,
    Bottom,
}

impl Side {
    pub const ALL: [Side; 4] = [Side::Left, Side::Right, Side::Top, Side::Bottom];

    pub fn axis(self) -> Axis {
        match self {
            Side::Left | Side::Right => Axis::Across,
            Side::Top | Side::Bottom => Axis::Down,
        }
    }

    /// 1 where coordinates grow towards this side, else -1.
    pub fn sign(self) -> i32 {
        match self {
            Side::Right | Side::Bottom => 1,
            Side::Left | Side::Top => -1,
        }
    }
}

/// A position, a size or a movement, in cells.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Xy {
    pub x: i32,
    pub y: i32,
}

impl Xy {
    pub const fn new(x: i32, y: i32) -> Xy {
        Xy { x, y }
    }

    pub fn on(self, axis: Axis) -> i32 {
        match axis {
            Axis::Across => self.x,
            Axis::Down => self.y,
        }
    }

    pub fn with(self, axis: Axis, value: i32) -> Xy {
        match axis {
            Axis::Across => Xy { x: value, ..self },
            Axis::Down => Xy { y: value, ..self },
        }
    }

    pub fn max(self, other: Xy) -> Xy {
        Xy::new(self.x.max(other.x), self.y.max(other.y))
    }

    pub fn min(self, other: Xy) -> Xy {
        Xy::new(self.x.min(other.x), self.y.min(other.y))
    }
}

impl std::ops::Add for Xy {
    type Output = Xy;

    fn add(self, other: Xy) -> Xy {
        Xy::new(self.x + other.x, self.y + other.y)
    }
}

impl std::ops::Sub for Xy {
    type Output = Xy;

    fn sub(self, other: Xy) -> Xy {
        Xy::new(self.x - other.x, self.y - other.y)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Area {
    pub at: Xy,
    pub size: Xy,
}

impl Area {
    pub fn sized(size: Xy) -> Area {
        Area { at: Xy::default(), size }
    }

    /// The first cell past the bottom right corner.
    pub fn end(self) -> Xy {
        self.at + self.size
    }

    pub fn edge(self, side: Side) -> i32 {
        if side.sign() > 0 { self.end() } else { self.at }.on(side.axis())
    }

    pub fn contains(self, cell: Xy) -> bool {
        self.meets(Area { at: cell, size: Xy::new(1, 1) })
    }

    /// How many cells the two share along `axis`; negative for a gap.
    pub fn overlap(self, other: Area, axis: Axis) -> i32 {
        (self.end().min(other.end()) - self.at.max(other.at)).on(axis)
    }

    pub fn meets(self, other: Area) -> bool {
        Axis::BOTH.into_iter().all(|axis| self.overlap(other, axis) > 0)
    }

    pub fn union(self, other: Area) -> Area {
        let at = self.at.min(other.at);
        Area { at, size: self.end().max(other.end()) - at }
    }

    /// Moved so that an edge that is close to an edge of one of `others` lies on it.
    pub fn snapped(mut self, others: &[Area]) -> Area {
        const REACH: Xy = Xy::new(2, 1);
        for axis in Axis::BOTH {
            let edges = |area: &Area| [area.at.on(axis), area.end().on(axis)];
            let own = edges(&self);
            let gaps = others.iter().flat_map(edges).flat_map(|edge| own.map(|own| edge - own));
            let gap = gaps.filter(|gap| gap.abs() <= REACH.on(axis)).min_by_key(|gap| gap.abs());
            self.at = self.at.with(axis, self.at.on(axis) + gap.unwrap_or(0));
        }
        self
    }
}
