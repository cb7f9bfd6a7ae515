//! What is kept of lines that leave the screen, through resizes and snapshots.

use super::*;

#[test]
fn lines_that_scroll_out_of_a_region_at_the_top_are_kept() {
    let terminal = terminal(10, 4, &format!("\x1b[4Hprompt\x1b[1;3r{}", numbered_lines(0..5)));
    assert_eq!(terminal.full_text(), "line 0\nline 1\nline 2\nline 3\nline 4\n\nprompt");
}

#[test]
fn a_lower_region_and_the_alternate_screen_keep_nothing() {
    for start in ["\x1b[2;4r\x1b[2H", "\x1b[?1049h"] {
        assert!(!terminal(10, 4, &format!("{start}{}", numbered_lines(0..9))).full_text().contains("line 1"));
    }
}

#[test]
fn clearing_the_screen_keeps_its_text_until_history_is_cleared_too() {
    let mut terminal = terminal(10, 4, "old\x1b[H\x1b[2Jnew");
    assert_eq!((terminal.full_text().as_str(), terminal.screen_text().as_str()), ("old\nnew", "new"));
    terminal.feed(b"\x1b[3J");
    assert_eq!(terminal.full_text(), "new");
}

#[test]
fn the_limit_counts_logical_lines_however_they_wrap() {
    let text = terminal(4, 4, &(numbered_lines(0..30_000) + "\r\n\r\n\r\n")).full_text();
    assert_eq!(text + "\n", numbered_lines(20_000..30_000).replace('\r', ""));
}

#[test]
fn the_limit_in_bytes_drops_the_oldest_lines() {
    let mut terminal = Terminal::new(Size { cols: 80, rows: 4 }, HistoryLimit { lines: usize::MAX, bytes: 200_000 });
    terminal.feed(numbered_lines(0..100_000).as_bytes());
    let text = terminal.full_text();
    assert!((80_000..=200_000).contains(&text.len()), "{}", text.len());
    assert!(numbered_lines(0..100_000).replace('\r', "").ends_with(&format!("\n{text}\n")));
}

#[test]
fn an_endless_line_is_broken_but_kept() {
    let text = terminal(200, 4, &format!("{}{}", numbered_lines(0..9), "x".repeat(300_000))).full_text();
    assert_eq!((text.lines().count(), text.matches('x').count()), (11, 300_000));
}

#[test]
fn resizing_wraps_anew_and_keeps_the_cursor_on_its_character() {
    let mut terminal = terminal(12, 3, "first line\r\nsecond line\r\n$ ");
    terminal.resize(Size { cols: 6, rows: 3 });
    assert_eq!((terminal.screen_text().as_str(), terminal.cursor().col), ("second\n line\n$", 2));
    terminal.resize(Size { cols: 12, rows: 3 });
    terminal.feed(b"ls");
    assert_eq!(terminal.screen_text(), "first line\nsecond line\n$ ls");
}

#[test]
fn a_cleared_screen_stays_clear_when_it_grows() {
    let mut terminal = terminal(10, 3, &(numbered_lines(0..9) + "\x1b[H\x1b[2J$"));
    terminal.resize(Size { cols: 20, rows: 9 });
    assert_eq!(terminal.screen_text(), "$");
}

#[test]
fn the_primary_screen_is_wrapped_anew_behind_the_alternate() {
    let mut terminal = terminal(12, 3, "hello world\x1b[?1049h");
    terminal.resize(Size { cols: 6, rows: 3 });
    terminal.feed(b"\x1b[?1049l!");
    assert_eq!(terminal.screen_text(), "hello\nworld!");
}

#[test]
fn a_snapshot_keeps_history_modes_and_an_unfinished_sequence() {
    let old = terminal(20, 4, &(numbered_lines(0..9000) + "\x1b]2;name\x07\x1b[?2004h\x1b[>1u\x1b[?10"));
    let mut new = Terminal::restore(&old.snapshot(), HistoryLimit::default()).unwrap();
    new.feed(b"00h\x1b[?u");
    assert_eq!((new.full_text(), new.title()), (old.full_text(), "name".into()));
    assert!(new.bracketed_paste() && new.wants_mouse());
    assert_eq!(new.take_replies(), b"\x1b[?1u");
}

#[test]
fn a_damaged_snapshot_is_refused() {
    let snapshot = terminal(20, 4, &numbered_lines(0..9)).snapshot();
    for index in 0..snapshot.len() {
        let mut damaged = snapshot.clone();
        damaged[index] ^= 0x10;
        assert!(Terminal::restore(&damaged, HistoryLimit::default()).is_none());
        assert!(Terminal::restore(&snapshot[..index], HistoryLimit::default()).is_none());
    }
}

#[test]
fn a_panic_in_the_emulator_costs_only_the_screen() {
    let mut terminal = terminal(20, 2, "old\r\nshown\r\n\x1b[?2004h");
    terminal.emulator.get_mut().guarded(|_| panic!("a bug"));
    terminal.feed(b"new");
    assert_eq!((terminal.full_text().as_str(), terminal.bracketed_paste()), ("old\nnew", true));
}
