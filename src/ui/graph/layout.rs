//! Where a graph's nodes and wires lie: a column for each depth, with wires from left to right between them.

use std::collections::BTreeMap;

const UP: u8 = 1;
const DOWN: u8 = 2;
const LEFT: u8 = 4;
const RIGHT: u8 = 8;
const JOINTS: [char; 16] = [' ', '│', '│', '│', '─', '╯', '╮', '┤', '─', '╰', '╭', '├', '─', '┴', '┬', '┼'];

/// A row and a column of cells.
pub type Cell = (usize, usize);

#[derive(Default)]
pub struct Diagram {
    /// Each node's first cell.
    pub nodes: Vec<Cell>,
    /// For each cell, the sides by which each node's wires pass it.
    wires: BTreeMap<Cell, Vec<(usize, u8)>>,
}

/// A node, or a wire from it that passes through a later column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stop {
    node: usize,
    is_passing: bool,
}

impl Diagram {
    /// `after[n]` are the nodes that node `n` comes after, all of them before `n`. Every node is `width` cells wide.
    pub fn new(after: &[Vec<usize>], width: usize) -> Self {
        let (mut depths, mut reach) = (Vec::<usize>::new(), vec![0; after.len()]);
        for earlier in after {
            let depth = earlier.iter().map(|&node| depths[node] + 1).max().unwrap_or(0);
            earlier.iter().for_each(|&node| reach[node] = reach[node].max(depth));
            depths.push(depth);
        }
        let mut diagram = Self { nodes: vec![(0, 0); after.len()], ..Self::default() };
        let (mut x, mut before) = (0, BTreeMap::<usize, usize>::new());
        for depth in 0..=depths.iter().copied().max().unwrap_or(0) {
            let here =
                (0..after.len()).filter(|&node| depths[node] == depth).map(|node| Stop { node, is_passing: false });
            let passing =
                before.keys().filter(|&&node| reach[node] > depth).map(|&node| Stop { node, is_passing: true });
            let sources = |stop: Stop| if stop.is_passing { vec![stop.node] } else { after[stop.node].clone() };
            let level = |stop: Stop| sources(stop).iter().map(|node| before[node]).min().unwrap_or(0);
            let mut stops: Vec<_> = here.chain(passing).map(|stop| (level(stop), stop)).collect();
            stops.sort();
            // Each sits level with its first source if there is room, and never where a stranger's wire would seem to reach it.
            let leaving: BTreeMap<_, _> =
                before.iter().filter(|(node, _)| reach[**node] >= depth).map(|(node, y)| (*y, *node)).collect();
            let mut free = 0;
            for (y, stop) in &mut stops {
                let is_clear = |y: &usize| leaving.get(y).is_none_or(|node| sources(*stop).contains(node));
                *y = ((*y).max(free)..).find(is_clear).unwrap_or(free);
                free = *y + 2;
            }
            let mut fans = BTreeMap::<usize, Vec<usize>>::new();
            stops.iter().for_each(|&(y, stop)| {
                sources(stop).into_iter().for_each(|source| fans.entry(source).or_default().push(y))
            });
            x = diagram.connect(x, &before, &fans);
            for &(y, Stop { node, is_passing }) in &stops {
                if is_passing { diagram.across(node, y, x - 1, x + width) } else { diagram.nodes[node] = (y, x) }
            }
            (x, before) = (x + width, stops.into_iter().map(|(y, stop)| (stop.node, y)).collect());
        }
        diagram
    }

    /// Wires each source to the rows of its fan, by a channel of its own. Returns where the next column starts.
    fn connect(&mut self, x: usize, rows: &BTreeMap<usize, usize>, fans: &BTreeMap<usize, Vec<usize>>) -> usize {
        let bent = fans.iter().filter(|(source, fan)| **fan != [rows[source]]).count();
        let (end, mut channel) = (x + bent + 3, x + 1);
        for (&source, fan) in fans {
            let from = rows[&source];
            channel += usize::from(*fan != [from]);
            self.across(source, from, x, channel);
            for &to in fan {
                for y in from.min(to)..from.max(to) {
                    self.add(source, (y, channel), DOWN);
                    self.add(source, (y + 1, channel), UP);
                }
                self.across(source, to, channel, end);
            }
        }
        if fans.is_empty() { x } else { end + 1 }
    }

    fn across(&mut self, source: usize, y: usize, from: usize, to: usize) {
        for x in from..to {
            self.add(source, (y, x), RIGHT);
            self.add(source, (y, x + 1), LEFT);
        }
    }

    fn add(&mut self, source: usize, cell: Cell, side: u8) {
        let passing = self.wires.entry(cell).or_default();
        match passing.last_mut().filter(|(last, _)| *last == source) {
            Some((_, sides)) => *sides |= side,
            None => passing.push((source, side)),
        }
    }

    /// The glyph at a cell, and whether it is a wire from a node that `is_lit`. Lit wires lie over the others.
    pub fn wire(&self, cell: Cell, is_lit: impl Fn(usize) -> bool) -> Option<(char, bool)> {
        let passing = self.wires.get(&cell)?;
        let lit = passing.iter().any(|(source, _)| is_lit(*source));
        let shown = passing.iter().filter(|(source, _)| is_lit(*source) == lit).map(|(_, sides)| *sides);
        // Wires that only cross do not join.
        let only_cross = shown.clone().all(|sides| sides == UP | DOWN || sides == LEFT | RIGHT);
        let sides = if only_cross { shown.min() } else { shown.reduce(|all, sides| all | sides) };
        Some((JOINTS[usize::from(sides?)], lit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wires_fan_out_join_and_pass_a_column() {
        let diagram = Diagram::new(&[vec![], vec![0], vec![0], vec![0, 1]], 1);
        let glyph = |cell| match diagram.nodes.iter().position(|node| *node == cell) {
            Some(node) => (b'a' + node as u8).into(),
            None => diagram.wire(cell, |_| false).map_or(' ', |(glyph, _)| glyph),
        };
        let drawn: Vec<_> =
            (0..5).map(|y| (0..15).map(|x| glyph((y, x))).collect::<String>().trim_end().to_owned()).collect();
        assert_eq!(drawn, ["a──┬─────┬──d", "   │     │", "   ├──b──╯", "   │", "   ╰──c"]);
    }
}
