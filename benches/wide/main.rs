//! Times the real binary on what the race does not, each at its usual size and at ten times that.
//! `cargo bench --bench wide -- [WORD…]` runs the groups that a word names: start, crew, panes, files, board, fleet.

mod groups;
mod probes;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/support/mod.rs"]
mod support;

type Group = fn(usize);

const GROUPS: [(&str, Group); 6] = [
    ("start", groups::start),
    ("crew", groups::crew),
    ("panes", groups::panes),
    ("files", groups::files),
    ("board", groups::board),
    ("fleet", groups::fleet),
];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (_, group) in GROUPS.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name)) {
        [1, 10].into_iter().for_each(group);
    }
}
