//! The tree of seats: who sits under whom, and what each branch has spent.

use std::collections::HashMap;

use super::*;

/// One row of the tree.
#[derive(Debug, Clone, Copy)]
pub struct Branch<'a> {
    pub seat: &'a Seat,
    pub depth: usize,
    pub is_last_child: bool,
    /// Its own spend with that of all under it, stopped seats too.
    pub sum: Option<Spend>,
}

impl Model {
    pub fn seats_in(&self, workspace: WorkspaceId) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| seat.workspace == workspace)
    }

    pub fn any_seat(&self, id: SeatId) -> Option<&Seat> {
        self.seats.get(id).or_else(|| self.former.get(id))
    }

    pub fn present_seat(&self, id: SeatId) -> Result<&Seat> {
        self.seats.get(id).ok_or_else(|| ErrorKind::NotFound.because("that seat is gone"))
    }

    /// The seat's parent, that one's parent, and so on.
    pub fn ancestors<'a>(&'a self, seat: &Seat) -> impl Iterator<Item = &'a Seat> + use<'a> {
        let parent = |seat: &Seat| self.seats.get(seat.parent?);
        std::iter::successors(parent(seat), move |seat| parent(seat))
    }

    /// A workspace's seats, each followed by those under it.
    pub fn tree(&self, workspace: WorkspaceId) -> Vec<Branch<'_>> {
        let mut sums: HashMap<SeatId, Spend> = HashMap::new();
        for (seat, spend) in self.seats.iter().chain(self.former.iter()).filter_map(|seat| Some((seat, seat.spend?))) {
            std::iter::once(seat).chain(self.ancestors(seat)).for_each(|up| *sums.entry(up.id).or_default() += spend);
        }
        let mut children: HashMap<Option<SeatId>, Vec<&Seat>> = HashMap::new();
        for seat in self.seats_in(workspace) {
            let parent = self.ancestors(seat).next().filter(|parent| parent.workspace == workspace);
            children.entry(parent.map(|parent| parent.id)).or_default().push(seat);
        }
        let mut under = |parent, depth| {
            let (seats, sums) = (children.remove(&parent).unwrap_or_default().into_iter().rev(), &sums);
            seats.enumerate().map(move |(i, seat)| Branch {
                seat,
                depth,
                is_last_child: i == 0,
                sum: sums.get(&seat.id).copied(),
            })
        };
        let (mut rows, mut pending) = (Vec::new(), under(None, 0).collect::<Vec<_>>());
        while let Some(branch) = pending.pop() {
            pending.extend(under(Some(branch.seat.id), branch.depth + 1));
            rows.push(branch);
        }
        rows
    }
}
