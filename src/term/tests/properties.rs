//! What must hold for any output: shortcuts change nothing, resizes and snapshots lose nothing, and nothing panics.

use proptest::collection::vec;
use proptest::prelude::*;

use super::{check, drawn, numbered_lines, terminal};
use crate::term::{Decoder, Direction, HistoryLimit, Input, Size, Terminal};

const TEXT: &str = "[a-z ]{1,12}|[中é😀]|e\u{301}|❤\u{fe0f}|👩\u{200d}🔬|\x1b\\[([0179]|3[1-3]|44|38;2;1;2;3)?m";
const SEQUENCE: &str = "\x1b\\[[0-9]?(;[0-9])?[@A-MPSTXZbdgr]|\x1b[78DEHMc]|\x1b\\([0B]|\x1b\\[(4|\\?(6|7|47|1049))[hl]\
    |\x1b\\]8;;(a:b)?\x07|[\r\n\x08]";

/// Mostly plain lines, so that many of them wait in the backlog.
fn output() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        60 => TEXT.prop_map(String::into_bytes),
        40 => Just(b"\r\n".to_vec()),
        8 => "\t|\x1b\\[K".prop_map(String::into_bytes),
        1 => vec(0x80..=0xff_u8, 1..3),
        2 => SEQUENCE.prop_map(String::into_bytes),
    ];
    vec(piece, 0..150).prop_map(|pieces| pieces.concat())
}

fn size() -> impl Strategy<Value = Size> {
    (2..30_u16, 2..8_u16).prop_map(|(cols, rows)| Size { cols, rows })
}

/// Compares text, cursor, and the look of each row from the oldest on.
fn same(one: &Terminal, other: &Terminal) -> Result<(), TestCaseError> {
    prop_assert_eq!((one.full_text(), one.cursor(), one.extent()), (other.full_text(), other.cursor(), other.extent()));
    let mut top = Some(one.extent().start);
    loop {
        prop_assert_eq!(drawn(one, top), drawn(other, top));
        if top.is_none() {
            return Ok(());
        }
        top = one.scroll(top, one.size().rows as isize);
    }
}

#[test]
fn lines_that_skip_the_grid_end_up_like_those_that_cross_it() {
    check((size(), output(), 1..200_usize), |(size, output, cut)| {
        let [mut lazy, mut watched] = [(); 2].map(|()| terminal(size.cols, size.rows, ""));
        output.chunks(cut).for_each(|read| lazy.feed(read));
        watched.emulator.get_mut().play(&output);
        same(&lazy, &watched)
    });
}

#[test]
fn a_flood_that_overflows_the_backlog_ends_up_like_one_that_crosses_the_grid() {
    let line =
        |n: usize| format!("\x1b[3{}m{n}\t{}\x1b[{}m {}\r\n", n % 8, "中".repeat(n % 30), n % 3, "x".repeat(n % 7));
    let output: String = (0..2500).map(line).collect();
    let [mut lazy, mut watched] = [(); 2].map(|()| terminal(40, 50, ""));
    output.as_bytes().chunks(4095).for_each(|read| lazy.feed(read));
    watched.emulator.get_mut().play(output.as_bytes());
    same(&lazy, &watched).unwrap();
}

#[test]
fn a_flood_that_outruns_the_history_leaves_what_a_trickle_leaves() {
    let limit = HistoryLimit { lines: 9000, ..HistoryLimit::default() };
    let [mut flooded, mut saved] = [(); 2].map(|()| Terminal::new(Size { cols: 20, rows: 900 }, limit));
    for read in numbered_lines(0..40_000).as_bytes().chunks(30_000) {
        flooded.feed(read);
        saved.feed(read);
        saved.snapshot();
    }
    same(&flooded, &saved).unwrap();
    same(&Terminal::restore(&flooded.snapshot(), limit).unwrap(), &saved).unwrap();
}

#[test]
fn text_that_never_becomes_cells_ends_up_like_text_that_does() {
    let piece = prop_oneof![4 => TEXT, 3 => SEQUENCE, 1 => "[\t🏽\u{fffd}]|\x1b\\[(2|5|8|1;2)m|\x1b\\[[0-2]?K"];
    check((size(), vec(piece, 0..80)), |(size, pieces)| {
        let [mut lazy, mut celled] = [(); 2].map(|()| terminal(size.cols, size.rows, ""));
        for piece in pieces {
            lazy.feed(piece.as_bytes());
            celled.feed(piece.as_bytes());
            celled.emulator.get_mut().screen.make_cells();
            prop_assert_eq!(&lazy.look().picture.rows, &celled.look().picture.rows);
        }
        same(&lazy, &celled)
    });
}

#[test]
fn drawing_only_the_changed_rows_misses_nothing() {
    check((size(), vec(prop_oneof![TEXT, SEQUENCE], 0..60)), |(size, steps)| {
        let [mut watched, mut unseen] = [(); 2].map(|()| terminal(size.cols, size.rows, ""));
        let (mut before, mut version) = (drawn(&watched, None), watched.version());
        for step in steps {
            watched.feed(step.as_bytes());
            unseen.feed(step.as_bytes());
            let (after, changed) = (drawn(&watched, None), watched.changed_rows(version));
            prop_assert!(before.diff(&after).iter().all(|(_, row, _)| changed.contains(row)));
            (before, version) = (after, watched.version());
        }
        same(&watched, &unseen)
    });
}

#[test]
fn no_run_of_resizes_loses_or_moves_text() {
    let text = vec(prop_oneof![3 => TEXT, 1 => "\r\n"], 0..40).prop_map(|pieces| pieces.concat());
    check(vec((text, size()), 1..5), |steps| {
        let [mut resized, mut wide] = [10, 1000].map(|cols| terminal(cols, 4, ""));
        for (text, size) in steps {
            resized.feed(text.as_bytes());
            wide.feed(text.as_bytes());
            resized.resize(size);
        }
        prop_assert_eq!(resized.full_text(), wide.full_text());
        Ok(())
    });
}

#[test]
fn a_restored_terminal_goes_on_like_the_original() {
    let edits = vec(prop_oneof![TEXT, SEQUENCE], 0..80).prop_map(|pieces| pieces.concat().into_bytes());
    check((size(), prop_oneof![edits, output()], any::<prop::sample::Index>()), |(size, output, cut)| {
        let (before, after) = output.split_at(cut.index(output.len() + 1));
        let mut original = terminal(size.cols, size.rows, "");
        original.feed(before);
        let mut restored = Terminal::restore(&original.snapshot(), HistoryLimit::default()).unwrap();
        original.feed(after);
        restored.feed(after);
        same(&original, &restored)
    });
}

#[test]
fn mangled_bytes_leave_a_terminal_that_still_works() {
    let piece = prop_oneof![
        TEXT.prop_map(String::into_bytes),
        SEQUENCE.prop_map(String::into_bytes),
        "\x1b[\\[\\]P][<-?]?[0-9;:]{0,9}[ -~]|\x1b\\[\\?2026[hl]|[\u{200d}\u{fe0f}\u{e0200}🏽]"
            .prop_map(String::into_bytes),
        vec(any::<u8>(), 0..9),
    ];
    let pattern = regex::Regex::new("[a-m]+").unwrap();
    check(vec((vec(piece, 0..30), size(), -9..9_isize), 1..5), |steps| {
        let mut terminal = Terminal::new(Size { cols: 0, rows: 0 }, HistoryLimit { lines: 5, bytes: 100 });
        let (mut decoder, mut top) = (Decoder::default(), None);
        for (pieces, size, scroll) in steps {
            for piece in pieces {
                terminal.feed(&piece);
                for input in decoder.feed(&piece) {
                    let Input::Event(event) = input else { continue };
                    terminal.encode(&event);
                }
            }
            terminal.resize(size);
            drawn(&terminal, top);
            let at = terminal.position_at(top, size.cols / 2, size.rows);
            terminal.rects(top, terminal.word_at(terminal.previous_word(at)));
            terminal.find(&pattern, at, Direction::Backward);
            terminal.links(terminal.shown(top));
            top = terminal.scroll(top, scroll);
        }
        terminal.feed(b"\x18\x1bcok");
        prop_assert_eq!(terminal.screen_text(), "ok");
        Ok(())
    });
}
