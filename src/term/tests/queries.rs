//! Replies to a program's questions, and the events that its output raises.

use super::*;

fn replies(terminal: &mut Terminal, output: &str) -> String {
    terminal.feed(output.as_bytes());
    String::from_utf8(terminal.take_replies()).unwrap()
}

fn events(output: &str) -> Vec<Event> {
    terminal(80, 24, output).take_events()
}

#[test]
fn each_query_gets_its_answer() {
    for (query, answer) in [
        ("\x1b[c", "\x1b[?62;22;52c"),
        ("\x1b[>c", "\x1b[>1;10;0c"),
        ("\x1b[>q", concat!("\x1bP>|seatmux ", env!("CARGO_PKG_VERSION"), "\x1b\\")),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[3;7H\x1b[6n", "\x1b[3;7R"),
        ("\x1b[5;9r\x1b[?6h\x1b[2;2H\x1b[6n", "\x1b[2;2R"),
        ("\x1b[?2026$p\x1b[?7$p\x1b[?1016$p\x1b[4$p", "\x1b[?2026;2$y\x1b[?7;1$y\x1b[?1016;0$y\x1b[4;2$y"),
        ("\x1b[>1u\x1b[>5u\x1b[?u\x1b[<u\x1b[=2;2u\x1b[?u\x1b[?1049h\x1b[?u", "\x1b[?5u\x1b[?3u\x1b[?0u"),
        ("\x1b[>4;2m\x1b[?4m", "\x1b[>4;2m"),
        ("\x1b[14t\x1b[16t\x1b[18t", "\x1b[4;384;640t\x1b[6;16;8t\x1b[8;24;80t"),
        ("\x1b]4;1;?;21;?\x07", "\x1b]4;1;rgb:cdcd/0000/0000\x07\x1b]4;21;rgb:0000/0000/ffff\x07"),
        ("\x1b]10;?;?\x1b\\", "\x1b]10;rgb:e5e5/e5e5/e5e5\x1b\\\x1b]11;rgb:0000/0000/0000\x1b\\"),
        ("\x1bP+q436f;7878\x1b\\", "\x1bP1+r436F=323536\x1b\\\x1bP0+r\x1b\\"),
        ("\x1b[1;38;2;1;2;3m\x1bP$qm\x1b\\", "\x1bP1$r0;1;38;2;1;2;3m\x1b\\"),
        ("\x1b]7501;?\x07", "\x1b]7501;?\x1b\\"),
    ] {
        assert_eq!(replies(&mut terminal(80, 24, ""), query), answer, "{query:?}");
    }
}

#[test]
fn the_cursor_is_reported_rightly_after_a_flood() {
    assert_eq!(replies(&mut terminal(80, 24, &numbered_lines(0..9000)), "abc\x1b[6n"), "\x1b[24;4R");
}

#[test]
fn a_light_terminal_says_so_when_asked_and_when_it_changes() {
    let mut terminal = terminal(80, 24, "");
    terminal.set_colors(Colors { bg: Rgb(0xff, 0xfe, 0xf0), light: true, ..Colors::default() });
    assert_eq!(
        replies(&mut terminal, "\x1b]11;?\x07\x1b[?996n\x1b[?2031h"),
        "\x1b]11;rgb:ffff/fefe/f0f0\x07\x1b[?997;2n"
    );
    terminal.set_colors(Colors::default());
    terminal.set_colors(Colors::default());
    assert_eq!(terminal.take_replies(), b"\x1b[?997;1n");
}

#[test]
fn a_program_may_set_the_clipboard_but_read_neither_it_nor_the_title() {
    let mut terminal = terminal(80, 24, "");
    assert_eq!(replies(&mut terminal, "\x1b]52;c;YQpi\x07\x1b]52;c;?\x07\x1b[21t"), "");
    assert_eq!(terminal.take_events(), [Event::Clipboard("a\nb".into())]);
}

#[test]
fn titles_lose_their_control_characters_and_can_be_put_back() {
    let titles = ["a b", "vim", "a b"].map(|title| Event::Title(title.into()));
    assert_eq!(events("\x1b]0;a\n\u{9b}b\x07\x1b[22;0t\x1b]2;vim\x07\x1b]2;vim\x07\x1b[23;0t"), titles);
}

#[test]
fn a_folder_is_decoded_unless_it_hides_a_control_character() {
    assert_eq!(events("\x1b]7;file://host/a%20b/100%\x07\x1b]7;file:///a%1b\x07"), [Event::Folder("/a b/100%".into())]);
}

#[test]
fn three_kinds_of_notification_are_heard_and_a_progress_bar_is_not() {
    let output = "\x1b]9;one\x07\x1b]9;4;1;50\x07\x1b]777;notify;two;more\x07\
        \x1b]99;i=1:p=?;\x1b\\\x1b]99;i=1:d=0;three\x1b\\\x1b]99;i=1:p=body:e=1;bW9yZQ==\x1b\\";
    assert_eq!(events(output), ["one", "two: more", "three: more"].map(|text| Event::Notice(text.into())));
}

#[test]
fn a_status_report_is_taken_apart() {
    let report = Report {
        state: "blocked".into(),
        app: Some("codex".into()),
        kind: Some("permission".into()),
        id: Some("startup/trust".into()),
        message: Some("rm x".into()),
    };
    let output = "\x1b]7501;state=blocked:app=codex:kind=permission:id=startup/trust:msg=cm0bCng=\x1b\\\x07\x07";
    assert_eq!(events(output), [Event::Report(report), Event::Bell]);
}
