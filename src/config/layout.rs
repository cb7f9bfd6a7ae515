//! Layout files: nested slots, each of which may say which seat belongs in it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::shelf::{Shelf, shelf};
use crate::model::Role;
use crate::model::canvas::{Axis, Shape, Tree};

pub const LAYOUTS: Shelf = shelf!("layout": "grid", "orchestrator", "review", "pair", "stream");

/// A whole layout, or a part of one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slot {
    pub about: Option<String>,
    /// Its part of the room, against its neighbours' shares.
    pub share: Option<u32>,
    /// The seat of this name goes here. If there is none, it is started with the keys below.
    pub name: Option<String>,
    /// Without a name, the first seat in this role goes here.
    pub role: Option<Role>,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub prompt: Option<String>,
    pub command: Option<Vec<String>>,
    pub cwd: Option<PathBuf>,
    /// Where a floating pane lies: left, top, width and height.
    pub area: Option<[i16; 4]>,
    pub across: Option<Vec<Slot>>,
    pub down: Option<Vec<Slot>>,
    pub floating: Option<Vec<Slot>>,
}

impl Slot {
    fn parts(&self) -> Option<(Axis, &[Slot])> {
        let splits = [(Axis::Across, &self.across), (Axis::Down, &self.down)];
        splits.into_iter().find_map(|(axis, parts)| Some((axis, parts.as_deref().filter(|parts| !parts.is_empty())?)))
    }

    pub fn shape(&self) -> Shape {
        let share = |part: &Slot| (part.share.unwrap_or(1), part.shape());
        let split = self.parts().and_then(|(axis, parts)| Tree::join(axis, parts.iter().map(share).collect()));
        split.unwrap_or(Tree::Leaf(()))
    }

    /// The slots of the grid that hold a pane, in the order of [`Slot::shape`]'s leaves.
    pub fn leaves(&self) -> Vec<&Slot> {
        self.parts().map_or_else(|| vec![self], |(_, parts)| parts.iter().flat_map(Slot::leaves).collect())
    }

    /// `shape` as a layout, with `leaves` in its places.
    pub fn from_shape(shape: &Shape, leaves: &mut impl Iterator<Item = Slot>) -> Slot {
        let Tree::Split(axis, parts) = shape else { return leaves.next().unwrap_or_default() };
        let parts = parts.iter().map(|(share, part)| Slot { share: Some(*share), ..Slot::from_shape(part, leaves) });
        match axis {
            Axis::Across => Slot { across: Some(parts.collect()), ..Slot::default() },
            Axis::Down => Slot { down: Some(parts.collect()), ..Slot::default() },
        }
    }
}
