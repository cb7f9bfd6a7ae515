//! Keys, pastes and mouse events, from the outer terminal to a program.

use terminput::{Event as Outer, KeyModifiers, MouseButton, MouseEvent, MouseEventKind, ScrollDirection};

use super::*;

fn key(name: &str) -> Outer {
    key_named(name).unwrap().into()
}

/// What a program that has printed `modes` gets.
fn sent(modes: &str, event: &Outer) -> String {
    String::from_utf8(terminal(80, 24, modes).encode(event)).unwrap()
}

fn decoded(bytes: &str) -> Vec<Input> {
    Decoder::default().feed(bytes.as_bytes())
}

#[test]
fn keys_pass_from_any_encoding_to_the_one_that_was_asked_for() {
    for (name, legacy, modify_other_keys, kitty) in [
        ("a", "a", "a", "a"),
        ("É", "É", "É", "É"),
        ("Enter", "\r", "\r", "\r"),
        ("S-Enter", "\r", "\x1b[27;2;13~", "\x1b[13;2u"),
        ("Escape", "\x1b", "\x1b", "\x1b[27u"),
        ("C-b", "\x02", "\x1b[27;5;98~", "\x1b[98;5u"),
        ("C-S-o", "\x0f", "\x1b[27;6;79~", "\x1b[111:79;6u"),
        ("C-Space", "\0", "\x1b[27;5;32~", "\x1b[32;5u"),
        ("C-]", "\x1d", "\x1b[27;5;93~", "\x1b[93;5u"),
        ("M-é", "\x1bé", "\x1b[27;3;233~", "\x1b[233;3u"),
        ("M-BSpace", "\x1b\x7f", "\x1b[27;3;127~", "\x1b[127;3u"),
        ("BTab", "\x1b[Z", "\x1b[Z", "\x1b[9;2u"),
        ("Up", "\x1b[A", "\x1b[A", "\x1b[A"),
        ("C-Left", "\x1b[1;5D", "\x1b[1;5D", "\x1b[1;5D"),
        ("PPage", "\x1b[5~", "\x1b[5~", "\x1b[5~"),
        ("F3", "\x1bOR", "\x1bOR", "\x1b[13~"),
        ("S-F5", "\x1b[15;2~", "\x1b[15;2~", "\x1b[15;2~"),
    ] {
        assert_eq!(
            ["", "\x1b[>4;2m", "\x1b[>5u"].map(|modes| sent(modes, &key(name))),
            [legacy, modify_other_keys, kitty]
        );
        let legacy_can_say_it = !matches!(name, "S-Enter" | "C-S-o");
        for bytes in [modify_other_keys, kitty].into_iter().chain(legacy_can_say_it.then_some(legacy)) {
            assert_eq!(decoded(bytes), [Input::Event(key(name))], "{bytes:?}");
        }
    }
}

#[test]
fn application_modes_and_kittys_further_flags_are_honoured() {
    let relayed = |modes, bytes| match &decoded(bytes)[..] {
        [Input::Event(event)] => sent(modes, event),
        other => panic!("{other:?}"),
    };
    assert_eq!(relayed("\x1b[?1h", "\x1b[A"), "\x1bOA");
    assert_eq!(relayed("\x1b=", "\x1b[57414u"), "\x1bOM");
    assert_eq!(relayed("\x1b[>24u", "A"), "\x1b[97;2;65u");
    assert_eq!(relayed("\x1b[>1u", "\x1b[57376;5u"), "\x1b[57376;5u");
    assert_eq!(["", "\x1b[>3u"].map(|modes| relayed(modes, "\x1b[97;1:3u")), ["", "\x1b[97;1:3u"]);
    assert_eq!(relayed("", "\x1b[1089::99;5u"), "\x03");
    assert_eq!(relayed("", "\x1b[27;4;62~"), "\x1b>");
    assert_eq!(relayed("", "\x1b[99;9u"), "");
}

#[test]
fn a_key_has_many_names_and_one_to_show() {
    for (names, shown) in [
        (&["C-c", "c-C", "^c", "ctrl+c", "Ctrl+C"][..], "Ctrl+c"),
        (&["C-Space", "control-space"], "Ctrl+Space"),
        (&["M-X", "alt+shift+x"], "Alt+X"),
        (&["C-S-x"], "Ctrl+Shift+X"),
        (&["BTab", "S-TAB"], "Shift+Tab"),
        (&["M--"], "Alt+-"),
        (&["+"], "+"),
        (&["f5"], "F5"),
    ] {
        for name in names.iter().chain([&shown]) {
            assert_eq!(key_name(key_named(name).unwrap()), shown);
        }
    }
    assert_eq!(["", "C-", "hello", "X-a", "F99", "\x1b"].map(key_named), [None; 6]);
}

#[test]
fn a_paste_cannot_break_out_or_press_keys() {
    let text = "a\x1b[20\x1b[201~1~\u{9b}\x03\r\n\tb";
    assert_eq!(terminal(80, 24, "\x1b[?2004h").paste(text), b"\x1b[200~a[201~\n\tb\x1b[201~");
    assert_eq!(terminal(80, 24, "").paste(text), b"a[201~\r\tb");
}

#[test]
fn focus_and_mouse_are_reported_only_as_asked() {
    let mouse = |kind| Outer::Mouse(MouseEvent { kind, column: 2, row: 0, modifiers: KeyModifiers::CTRL });
    let (up, drag) = (mouse(MouseEventKind::Up(MouseButton::Right)), mouse(MouseEventKind::Drag(MouseButton::Left)));
    let wheel = mouse(MouseEventKind::Scroll(ScrollDirection::Up));
    assert_eq!(["", "\x1b[?1004h"].map(|modes| sent(modes, &Outer::FocusLost)), ["", "\x1b[O"]);
    assert_eq!(
        ["", "\x1b[?1000h", "\x1b[?1000;1006h"].map(|modes| sent(modes, &up)),
        ["", "\x1b[M3#!", "\x1b[<18;3;1m"]
    );
    assert_eq!(["\x1b[?1000;1006h", "\x1b[?1002;1006h"].map(|modes| sent(modes, &drag)), ["", "\x1b[<48;3;1M"]);
    assert_eq!(["", "\x1b[?1049h"].map(|modes| sent(modes, &wheel)), ["", "\x1b[A\x1b[A\x1b[A"]);
}

#[test]
fn a_lone_escape_and_alt_with_an_opening_character_come_at_once() {
    for (bytes, name) in [("\x1b", "Esc"), ("\x1b[", "M-["), ("\x1b]", "M-]"), ("\x1bO", "M-O"), ("\x1bP", "M-P")] {
        assert_eq!(decoded(bytes), [Input::Event(key(name))]);
    }
    assert_eq!(decoded("\x1b\x1b"), [Input::Event(key("Esc")), Input::Event(key("Esc"))]);
}

#[test]
fn the_outer_terminals_bytes_may_be_cut_anywhere_but_after_an_escape() {
    let bytes = "x中\x1b[<0;5;2M\x1b[200~a\x1b[b\x1b[201~\x1b]11;rgb:ff/8080/0\x1b\\\x1b]4;2;rgb:0/0/f\x07\
        \x1b[?997;2n\x1b[?5u\x1bP>|xterm\x1b\\\x1b[<0;0;0M\x1b[?62;22c";
    let click =
        MouseEvent { kind: MouseEventKind::Down(MouseButton::Left), column: 4, row: 1, modifiers: KeyModifiers::NONE };
    let events = [key("x"), key("中"), click.into(), Outer::Paste("a\x1b[b".into())].map(Input::Event);
    let colors = [Input::Background(Rgb(255, 128, 0)), Input::Palette(2, Rgb(0, 0, 255)), Input::Light(true)];
    let expected = [&events[..], &colors, &[Input::KittyFlags(5), Input::Attributes]].concat();
    for cut in (1..bytes.len()).filter(|&cut| bytes.as_bytes()[cut - 1] != 0x1b) {
        let (mut decoder, (start, end)) = (Decoder::default(), bytes.as_bytes().split_at(cut));
        assert_eq!([decoder.feed(start), decoder.feed(end)].concat(), expected, "cut at {cut}");
    }
}

#[test]
fn a_huge_paste_arrives_whole_in_bounded_pieces() {
    let text = "中".repeat(3 << 20);
    let mut decoder = Decoder::default();
    let bytes = format!("\x1b[200~{text}\x1b[201~");
    let pieces = bytes.as_bytes().chunks(4096).flat_map(|read| decoder.feed(read));
    let pieces =
        pieces.map(|input| if let Input::Event(Outer::Paste(piece)) = input { piece } else { panic!("{input:?}") });
    let pieces: Vec<String> = pieces.collect();
    assert!(pieces.len() == 2 && pieces.concat() == text);
}
