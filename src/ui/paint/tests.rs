use alacritty_terminal::event::VoidListener;
use alacritty_terminal::index::{Column, Line};
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::term::test::TermSize;
use alacritty_terminal::vte::ansi::{self, NamedColor, Processor};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::style::{Color, Modifier, Style};

use super::*;

const SCREEN: Rect = Rect::new(0, 0, 30, 10);

fn painted(painter: &mut Painter, frame: &Buffer) -> String {
    let mut out = Vec::new();
    painter.paint(frame, &[frame.area], None, &mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn a_typed_character_costs_one_byte() {
    let (mut painter, mut frame, mut out) = (Painter::new(Depth::True), Buffer::empty(SCREEN), Vec::new());
    let caret = |x| Some(Caret { at: Position { x, y: 2 }, shape: 0 });
    painter.paint(&frame, &[], caret(4), &mut Vec::new());
    frame[(4, 2)].set_char('a');
    painter.paint(&frame, &[Rect { y: 2, height: 1, ..SCREEN }], caret(5), &mut out);
    assert_eq!(out, b"a");
}

#[test]
fn text_that_moved_up_is_not_sent_again() {
    let lines = |from: u8| Buffer::with_lines((from..from + 10).map(|n| char::from(n).to_string().repeat(30)));
    let mut painter = Painter::new(Depth::True);
    painted(&mut painter, &lines(b'a'));
    let bytes = painted(&mut painter, &lines(b'b'));
    assert!(bytes.contains("kkk") && !bytes.contains("ccc"), "{bytes:?}");
}

#[test]
fn colours_are_cut_down_to_what_the_terminal_has() {
    let mut frame = Buffer::empty(SCREEN);
    frame[(0, 0)].set_char('x').set_fg(Color::Rgb(255, 135, 135));
    for (depth, sent) in [
        (Depth::True, "H\x1b[38;2;255;135;135mx"),
        (Depth::Indexed, "H\x1b[38;5;210mx"),
        (Depth::Sixteen, "H\x1b[91mx"),
        (Depth::None, "Hx"),
    ] {
        assert!(painted(&mut Painter::new(depth), &frame).ends_with(sent), "{depth:?}");
    }
}

#[test]
fn a_control_character_in_a_cell_is_not_sent() {
    let mut frame = Buffer::empty(SCREEN);
    frame[(0, 0)].set_symbol("\x07");
    assert!(!painted(&mut Painter::new(Depth::True), &frame).contains('\x07'));
}

fn style() -> impl Strategy<Value = Style> {
    let color = || prop_oneof![2 => Just(Color::Reset), 1 => (14..18u8).prop_map(Color::Indexed)];
    let shown = Modifier::BOLD | Modifier::DIM | Modifier::REVERSED;
    (color(), color(), any::<u16>()).prop_map(move |(fg, bg, bits)| {
        Style::reset().fg(fg).bg(bg).add_modifier(Modifier::from_bits_truncate(bits & bits >> 8) & shown)
    })
}

fn assert_shows(terminal: &alacritty_terminal::Term<VoidListener>, frame: &Buffer) {
    let color = |color| match color {
        ansi::Color::Named(NamedColor::Foreground | NamedColor::Background) => Color::Reset,
        ansi::Color::Named(named) => Color::Indexed(named as u8),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    };
    for y in 0..SCREEN.height {
        let mut x = 0;
        while x < SCREEN.width {
            let (want, got) = (&frame[(x, y)], &terminal.grid()[Line(y.into())][Column(x.into())]);
            let has = |flag, modifier| got.flags.contains(flag) == want.modifier.contains(modifier);
            assert_eq!((got.c.to_string().as_str(), color(got.bg)), (want.symbol(), want.bg), "at {x},{y}");
            assert!(has(Flags::INVERSE, Modifier::REVERSED));
            if got.c != ' ' {
                assert!(color(got.fg) == want.fg && has(Flags::BOLD, Modifier::BOLD) && has(Flags::DIM, Modifier::DIM));
            }
            x += want.cell_width();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn another_terminal_shows_every_frame_as_it_was_drawn(
        frames in prop::collection::vec(
            (0..3usize, prop::collection::vec((0..30u16, 0..10u16, "[a-c 界─]{1,25}| {9}", style()), 0..12)),
            1..12,
        )
    ) {
        let size = TermSize::new(SCREEN.width.into(), SCREEN.height.into());
        let mut terminal = alacritty_terminal::Term::new(Default::default(), &size, VoidListener);
        let (mut parser, mut painter) = (<Processor>::new(), Painter::new(Depth::True));
        let mut frame = Buffer::empty(SCREEN);
        for (scrolled, texts) in frames {
            frame.content.rotate_left(scrolled * usize::from(SCREEN.width));
            for (x, y, text, style) in texts {
                frame.set_string(x, y, text, style);
            }
            parser.advance(&mut terminal, painted(&mut painter, &frame).as_bytes());
            assert_shows(&terminal, &frame);
        }
    }
}
