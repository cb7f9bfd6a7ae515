//! What output does to the screen.

use ratatui::style::{Color, Modifier};

use super::*;

fn shows(output: &str) -> String {
    terminal(10, 4, output).screen_text()
}

#[test]
fn the_line_drawing_set_draws_boxes_from_either_slot() {
    assert_eq!(shows("\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx"), "┌─┐q│x");
}

#[test]
fn insert_mode_pushes_text_to_the_right() {
    assert_eq!(shows("0123456789\r\x1b[4hab\x1b[4lc"), "abc1234567");
}

#[test]
fn without_autowrap_text_piles_up_in_the_last_column() {
    assert_eq!(shows("\x1b[?7l0123456789abc"), "012345678c");
}

#[test]
fn tab_stops_can_be_set_and_cleared() {
    assert_eq!(shows("a\tb\r\n\x1b[3g\x1b[4G\x1bH\r\tc\td"), "a       b\n   c     d");
}

#[test]
fn erasing_to_the_end_of_a_full_row_keeps_its_last_character() {
    assert_eq!(shows("0123456789\x1b[Kx"), "0123456789\nx");
}

#[test]
fn a_saved_cursor_keeps_its_character_set_and_pending_wrap() {
    assert_eq!(shows("0123456789\x1b(0\x1b7\x1b(B\x1b[4Hq\x1b8q"), "0123456789\n─\n\nq");
}

#[test]
fn the_primary_screen_comes_back_from_behind_the_alternate() {
    assert_eq!(shows("shell\x1b[?1049h\x1b[Hfull"), "full");
    assert_eq!(shows("shell\x1b[?1049h\x1b[Hfull\x1b[?1049l!"), "shell!");
}

#[test]
fn in_origin_mode_rows_count_from_the_region_and_stay_in_it() {
    assert_eq!(shows("\x1b[2;3r\x1b[?6ha\x1b[9;2Hb\x1b[1dc"), "\na c\n b");
}

#[test]
fn moving_up_or_down_stops_at_the_margins() {
    assert_eq!(shows("\x1b[2;3r\x1b[2H\x1b[9Aa\x1b[9Bb"), "\na\n b");
}

#[test]
fn a_line_feed_below_the_region_does_not_scroll_it() {
    assert_eq!(shows("a\x1b[1;2r\x1b[4H\n\nb"), "a\n\n\nb");
}

#[test]
fn the_alignment_pattern_fills_the_screen_and_a_width_switch_clears_it() {
    assert_eq!(shows("\x1b#8"), ["EEEEEEEEEE"; 4].join("\n"));
    assert_eq!(shows("\x1b#8\x1b[3;3H\x1b[?3ha"), "a");
}

#[test]
fn a_control_character_acts_from_inside_a_sequence() {
    assert_eq!(shows("abc\x1b[\r2Cd"), "abd");
}

#[test]
fn strings_meant_for_other_terminals_leave_no_trace() {
    assert_eq!(shows("a\x1b_Gi=1;AAAA\x1b\\b\x1bPq#0~~\x1b\\c\x1b]1337;x\x07d"), "abcd");
}

#[test]
fn overlong_sequences_are_dropped_and_repeats_are_capped() {
    let mut terminal = terminal(10, 4, &format!("\x1b]0;{}\x07a\x1b[{}Cb", "x".repeat(3 << 20), "1;".repeat(999)));
    assert_eq!((terminal.screen_text().as_str(), terminal.take_events()), ("ab", vec![]));
    terminal.feed(b"\rx\x1b[99999999999b");
    assert_eq!(terminal.full_text().len(), 1001);
}

#[test]
fn bytes_that_are_not_utf8_show_as_replacements() {
    let mut terminal = terminal(10, 4, "");
    b"a\xffb\xe4\xb8c\xe4\xb8\xad".chunks(1).for_each(|byte| terminal.feed(byte));
    assert_eq!(terminal.screen_text(), "a\u{fffd}b\u{fffd}c中");
}

#[test]
fn each_kind_of_glyph_takes_its_own_width() {
    for (glyph, width) in [("e\u{301}", 1), ("中", 2), ("❤\u{fe0f}", 2), ("👍🏽", 2), ("👨‍👩‍👧‍👦", 2), ("🏳️‍🌈", 2), ("✓", 1)]
    {
        let mut terminal = terminal(10, 2, &format!("{glyph}x"));
        assert_eq!(terminal.cursor().col, width + 1, "{glyph}");
        let live = drawn(&terminal, None);
        assert_eq!((live[(0, 0)].symbol(), live[(width, 0)].symbol()), (glyph, "x"));
        terminal.feed(b"\r\n\r\n");
        assert_eq!(drawn(&terminal, terminal.scroll(None, -1)), live);
    }
}

#[test]
fn emoji_in_cells_of_their_own_do_not_join() {
    let buffer = drawn(&terminal(10, 2, "\x1b[3G🏽\x1b[7G🔬\r👍\x1b[5G👩\u{200d}"), None);
    assert_eq!([0, 2, 4, 6].map(|col| buffer[(col, 0)].symbol()), ["👍", "🏽", "👩\u{200d}", "🔬"]);
}

#[test]
fn a_glyph_that_does_not_fit_wraps_without_splitting_its_line() {
    for glyph in ["中", "❤\u{fe0f}"] {
        let terminal = terminal(4, 2, &format!("\r\nabc{glyph}"));
        assert_eq!(terminal.screen_text(), format!("abc\n{glyph}"));
        assert_eq!(terminal.full_text(), format!("\nabc{glyph}"));
    }
}

#[test]
fn every_attribute_and_colour_reaches_the_buffer() {
    let buffer = drawn(&terminal(10, 2, "\x1b[1;2;3;4:3;5;7;8;9;38:2::1:2:3;48;5;200;58;5;1ma\x1b[0;91mb"), None);
    let (first, second) = (&buffer[(0, 0)], &buffer[(1, 0)]);
    assert_eq!(first.modifier, Modifier::all() - Modifier::RAPID_BLINK);
    assert_eq!((first.symbol(), first.fg, first.bg), ("a", Color::Rgb(1, 2, 3), Color::Indexed(200)));
    assert_eq!((second.modifier, second.fg, second.bg), (Modifier::empty(), Color::Indexed(9), Color::Reset));
}

#[test]
fn erased_cells_take_the_background_and_nothing_else() {
    let buffer = drawn(&terminal(10, 2, "\x1b[4;7;31;42m\x1b[K"), None);
    let cell = &buffer[(9, 0)];
    assert_eq!((cell.modifier, cell.fg, cell.bg), (Modifier::empty(), Color::Reset, Color::Indexed(2)));
}

#[test]
fn the_cursor_has_a_place_a_shape_and_can_hide() {
    let cursor = terminal(10, 4, "\x1b[2;3H\x1b[6 q\x1b[?25l").cursor();
    assert_eq!(cursor, Cursor { col: 2, row: 1, visible: false, shape: 6 });
}

#[test]
fn a_half_drawn_frame_is_never_seen() {
    let mut terminal = terminal(10, 2, "old\x1b[?2026h\x1b[2J\x1b[Hn\r\n\r\n\r\n\x1b[Hne");
    let version = terminal.version();
    terminal.feed(b"w\x1b[6n");
    assert!(terminal.holding());
    assert_eq!((terminal.full_text().as_str(), terminal.cursor().col, terminal.version()), ("old", 3, version));
    assert_eq!(terminal.take_replies(), b"\x1b[1;4R");
    terminal.feed(b"\x1b[?2026l");
    assert_eq!((terminal.holding(), terminal.screen_text().as_str()), (false, "new"));
}

#[test]
fn a_frame_that_never_ends_is_shown_once_released() {
    let mut terminal = terminal(10, 2, "\x1b[?2026hstuck");
    assert_eq!(terminal.screen_text(), "");
    terminal.release();
    assert_eq!((terminal.holding(), terminal.screen_text().as_str()), (false, "stuck"));
}

#[test]
fn a_read_that_ends_one_frame_and_begins_the_next_shows_the_first() {
    let mut terminal = terminal(10, 2, "\x1b[?2026ha");
    let first = terminal.held_frame();
    terminal.feed(b"b\x1b[?2026l\x1b[?2026hc");
    assert_eq!(terminal.screen_text(), "ab");
    assert!(terminal.holding() && terminal.held_frame() != first);
}

#[test]
fn a_new_program_starts_below_the_old_text_with_no_modes_set() {
    let mut terminal = terminal(10, 4, "$ vim\x1b[?1049h\x1b[?1000;2004h\x1b(0\x1b[?2026h\x1b]0;cut");
    terminal.start_over();
    terminal.feed(b"fresh");
    assert_eq!(terminal.screen_text(), "$ vim\nfresh");
    assert!(!(terminal.wants_mouse() || terminal.bracketed_paste() || terminal.alternate_screen()));
}
