//! Drawing, scrolling, selecting, searching and finding links.

use ratatui::style::{Color, Style};
use regex::Regex;

use super::*;

#[test]
fn an_echo_changes_one_row_for_each_client_that_missed_it() {
    let mut terminal = terminal(10, 4, "a\r\nb");
    assert_eq!(terminal.changed_rows(0), [0, 1, 2, 3]);
    let early = terminal.version();
    terminal.feed(b"c");
    assert_eq!(terminal.changed_rows(early), [1]);
    let late = terminal.version();
    terminal.feed(b"\x1b[Ha\x1b[4Hd");
    assert_eq!((terminal.changed_rows(early), terminal.changed_rows(late)), (vec![1, 3], vec![3]));
}

#[test]
fn drawing_clips_to_area_and_buffer_and_blanks_a_glyph_that_is_cut() {
    let terminal = terminal(10, 3, "top\r\n中ab中c\r\nend");
    let mut buffer = Buffer::with_lines(["......"; 2]);
    let view = View { col: 1, row: 1, base: Style::new().bg(Color::Blue), top: None };
    terminal.draw(&mut buffer, Rect::new(1, 1, 4, 9), view);
    assert_eq!(rows_of(&buffer), ["......", ". ab ."]);
    assert_eq!(buffer[(2, 1)].bg, Color::Blue);
}

#[test]
fn a_scrolled_view_holds_still_under_output_and_resizes() {
    let mut terminal = terminal(10, 3, &numbered_lines(0..20));
    let top = terminal.scroll(None, -10);
    terminal.feed(numbered_lines(20..5000).as_bytes());
    assert_eq!(rows_of(&drawn(&terminal, top)), ["line 8", "line 9", "line 10"]);
    terminal.resize(Size { cols: 5, rows: 3 });
    assert_eq!(rows_of(&drawn(&terminal, top)), ["line", "8", "line"]);
    assert_eq!(terminal.scroll(top, isize::MIN), Some(terminal.extent().start));
    assert_eq!(terminal.scroll(top, isize::MAX), None);
}

#[test]
fn a_line_that_is_partly_in_history_reads_as_one() {
    let terminal = terminal(4, 2, "0123456789abcd");
    let start = terminal.position_at(None, 1, 0);
    assert_eq!(start, Position { line: 0, col: 9 });
    assert_eq!(terminal.text(terminal.line_at(start)), "0123456789abcd");
    assert_eq!(terminal.text(terminal.row_at(start)), "89ab");
    assert_eq!(rows_of(&drawn(&terminal, terminal.scroll(None, -1))), ["4567", "89ab"]);
}

#[test]
fn a_selection_joins_wrapped_rows_and_knows_its_cells() {
    let terminal = terminal(6, 5, "one two three  \r\n中文 end");
    let (from, to) = (terminal.position_at(None, 4, 0), terminal.position_at(None, 3, 3));
    assert_eq!(terminal.text(from..terminal.char_at(to).end), "two three\n中文");
    let word = terminal.word_at(terminal.position_at(None, 0, 1));
    assert_eq!(terminal.text(word.clone()), "two");
    assert_eq!(terminal.rects(None, word), [Rect::new(4, 0, 2, 1), Rect::new(0, 1, 1, 1)]);
}

#[test]
fn motions_go_by_rows_characters_and_words() {
    let terminal = terminal(6, 4, "a/b.c (d)\r\n\r\n中 e");
    let cell = |position| terminal.locate(None, position).unwrap();
    let at = |col, row| terminal.position_at(None, col, row);
    assert_eq!([1, 3, 99, -99].map(|rows| cell(terminal.step(at(2, 0), rows))), [(2, 1), (2, 3), (2, 3), (2, 0)]);
    assert_eq!([at(5, 0), at(2, 1), at(0, 3)].map(|from| cell(terminal.next(from))), [(0, 1), (0, 2), (2, 3)]);
    assert_eq!([at(1, 3), at(0, 0)].map(|from| cell(terminal.previous(from))), [(0, 2), (0, 0)]);
    assert_eq!([at(0, 0), at(2, 1)].map(|from| cell(terminal.next_word(from))), [(0, 1), (0, 3)]);
    assert_eq!([terminal.word_end(at(0, 0)), terminal.previous_word(at(0, 3))].map(cell), [(4, 0), (2, 1)]);
}

#[test]
fn search_finds_text_across_styles_and_wraps_in_both_directions() {
    let terminal = terminal(6, 3, &format!("中 nee\x1b[31mdle\x1b[m\r\n{}needle", numbered_lines(0..9000)));
    let pattern = Regex::new("ne+dle$").unwrap();
    let newer = terminal.find(&pattern, terminal.extent().end, Direction::Backward).unwrap();
    let older = terminal.find(&pattern, newer.start, Direction::Backward).unwrap();
    assert_eq!(older, Position { line: 0, col: 3 }..Position { line: 0, col: 9 });
    assert_eq!(terminal.find(&pattern, older.start, Direction::Backward), None);
    assert_eq!(terminal.find(&pattern, older.start, Direction::Forward).as_ref(), Some(&newer));
    assert_eq!(terminal.matches(&pattern, terminal.shown(None)), [newer]);
}

#[test]
fn links_are_found_on_screen_and_in_history_also_when_they_wrap() {
    let output = "(see https://example.com/a_(b)). At 10:30 src/main.rs:12:5 \
        \x1b]8;id=1;https://example.com/docs\x1b\\the \x1b[1mdocs\x1b[m\x1b]8;;\x1b\\.";
    let mut terminal = terminal(12, 9, output);
    let expected = [
        ("https://example.com/a_(b)".into(), Target::Url("https://example.com/a_(b)".into())),
        ("src/main.rs:12:5".into(), Target::File { path: "src/main.rs".into(), line: 12 }),
        ("the docs".into(), Target::Url("https://example.com/docs".into())),
    ];
    assert_eq!(terminal.link_at(terminal.position_at(None, 0, 1)).unwrap().target, expected[0].1);
    assert_eq!(terminal.link_at(terminal.position_at(None, 0, 0)), None);
    for _ in 0..2 {
        let links = terminal.links(terminal.extent()).into_iter();
        assert_eq!(links.map(|link| (terminal.text(link.span), link.target)).collect::<Vec<(String, _)>>(), expected);
        terminal.feed(numbered_lines(0..50).as_bytes());
    }
}

#[test]
fn a_card_gets_the_last_rows_that_say_something() {
    assert_eq!(terminal(10, 6, "a\r\nb\r\n  \r\nc\r\n").last_lines(2), ["b", "c"]);
}
