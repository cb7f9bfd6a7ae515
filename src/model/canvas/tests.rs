use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn canvas(seats: u32, viewport: Xy) -> Canvas {
    let mut canvas = Canvas { sizing: Some(Sizing { viewport, zoomed: None }), ..Canvas::default() };
    (0..seats).for_each(|seat| canvas.add(SeatId(seat), None));
    canvas
}

fn area(canvas: &Canvas, seat: u32) -> Area {
    canvas.panes().iter().find(|pane| pane.seat == SeatId(seat)).unwrap().area
}

#[test]
fn six_panes_on_a_wide_screen_make_three_by_two() {
    assert!(canvas(6, Xy::new(174, 48)).pty_sizes().iter().all(|(_, size)| *size == (56, 22)));
}

#[test]
fn a_child_appears_beside_its_parent() {
    let mut canvas = canvas(5, Xy::new(174, 48));
    canvas.add(SeatId(9), Some(SeatId(0)));
    assert_eq!(neighbour(&canvas.panes(), SeatId(0), Side::Bottom), Some(SeatId(9)));
}

#[test]
fn a_shared_border_moves_until_a_neighbour_is_at_its_least() {
    let mut canvas = canvas(2, Xy::new(174, 48));
    canvas.apply(&[Edit::MoveBorder { seat: SeatId(0), side: Side::Right, by: 7 }]);
    assert_eq!((area(&canvas, 0).size.x, area(&canvas, 1).size.x), (94, 80));
    canvas.apply(&[Edit::MoveBorder { seat: SeatId(1), side: Side::Left, by: 500 }]);
    assert_eq!((area(&canvas, 0).size.x, area(&canvas, 1).size.x), (134, 40));
}

#[test]
fn a_pane_with_a_size_of_its_own_keeps_it_and_covers_nothing() {
    let mut canvas = Canvas::default();
    (0..2).for_each(|seat| canvas.add(SeatId(seat), None));
    canvas.set_pty_size(SeatId(0), (30, 5));
    assert_eq!(canvas.pty_sizes(), [(SeatId(1), (120, 40)), (SeatId(0), (30, 5))]);
    assert!(!area(&canvas, 0).meets(area(&canvas, 1)));
}

#[test]
fn an_area_snaps_to_a_near_edge_only() {
    let moved = Area { at: Xy::new(52, 5), size: LEAST };
    assert_eq!(moved.snapped(&[Area::sized(Xy::new(50, 30))]).at, Xy::new(50, 5));
}

#[derive(Debug, Clone)]
enum Step {
    Add(SeatId, SeatId),
    Remove(SeatId),
    Viewport(Xy),
    Edit(Edit),
    Undo,
}

fn step() -> impl Strategy<Value = Step> {
    let seat = || (0..12u32).prop_map(SeatId);
    let side = || prop::sample::select(Side::ALL.to_vec());
    let xy = || (1..300, 1..90).prop_map(|(x, y)| Xy::new(x, y));
    let shape = Tree::Split(Axis::Across, vec![(2, Tree::Leaf(())), (3, Tree::Leaf(()))]);
    let edit = prop_oneof![
        4 => (seat(), seat(), side()).prop_map(|(seat, host, side)| Edit::Split { seat, host, axis: side.axis() }),
        4 => (seat(), side(), -60..60).prop_map(|(seat, side, by)| Edit::MoveBorder { seat, side, by }),
        1 => (seat(), xy()).prop_map(|(seat, at)| Edit::Float { seat, area: Area { at, size: LEAST } }),
        1 => seat().prop_map(Edit::Sink),
        1 => (seat(), seat()).prop_map(|(a, b)| Edit::Swap(a, b)),
        1 => seat().prop_map(move |first| Edit::Arrange(shape.clone(), vec![first])),
    ];
    prop_oneof![
        5 => (seat(), seat()).prop_map(|(seat, beside)| Step::Add(seat, beside)),
        1 => seat().prop_map(Step::Remove),
        1 => xy().prop_map(Step::Viewport),
        8 => edit.prop_map(Step::Edit),
        1 => Just(Step::Undo),
    ]
}

fn assert_sound(canvas: &Canvas, seats: &BTreeSet<SeatId>) {
    let mut panes = canvas.panes();
    panes.sort_by_key(|pane| pane.seat);
    assert!(panes.iter().map(|pane| &pane.seat).eq(seats), "each seat has one pane");
    panes.retain(|pane| !pane.floating);
    let Some(bounds) = panes.iter().map(|pane| pane.area).reduce(Area::union) else { return };
    for (index, pane) in panes.iter().enumerate() {
        assert_eq!(pane.area.size.max(LEAST), pane.area.size);
        assert!(!panes[..index].iter().any(|other| other.area.meets(pane.area)));
    }
    let cells = |area: Area| area.size.x * area.size.y;
    assert_eq!(panes.iter().map(|pane| cells(pane.area)).sum::<i32>(), cells(bounds), "the grid has no holes");
    let mut reached = BTreeSet::from([panes[0].seat]);
    for _ in &panes {
        let next = reached.iter().flat_map(|seat| Side::ALL.map(|side| neighbour(&panes, *seat, side)));
        reached.extend(next.flatten().collect::<Vec<_>>());
    }
    assert_eq!(reached.len(), panes.len(), "every pane can be reached by direction");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_grid_stays_sound_and_undo_restores_exactly(steps in prop::collection::vec(step(), 1..60)) {
        let (mut canvas, mut seats) = (Canvas::default(), BTreeSet::new());
        for step in steps {
            match step {
                Step::Add(seat, beside) => {
                    seats.insert(seat);
                    canvas.add(seat, Some(beside));
                }
                Step::Remove(seat) => {
                    seats.remove(&seat);
                    canvas.remove(seat);
                }
                Step::Viewport(viewport) => canvas.sizing = Some(Sizing { viewport, zoomed: None }),
                Step::Undo => _ = canvas.undo(),
                Step::Edit(edit) => {
                    let before = canvas.clone();
                    canvas.apply(&[edit]);
                    let mut undone = canvas.clone();
                    if canvas != before {
                        prop_assert!(undone.undo());
                    }
                    prop_assert_eq!(undone.panes(), before.panes());
                }
            }
            assert_sound(&canvas, &seats);
        }
    }
}
