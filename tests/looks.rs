//! Themes, colour depth and key bindings, and a config that changes under a running screen.

use vt100::Color;

use crate::support::Crew;
use crate::support::person::SHOW_INPUT;
use crate::support::tty::Tty;

const DUSK: Color = Color::Rgb(0xa5, 0xa6, 0xf6);
const DAWN: Color = Color::Rgb(0x4f, 0x46, 0xc4);
const TIDE: Color = Color::Rgb(0x6f, 0xcb, 0xf0);

fn true_color() -> Crew {
    let mut crew = Crew::new();
    crew.env.insert("COLORTERM".into(), "truecolor".into());
    crew
}

/// The workspace's name is written in it.
#[track_caller]
fn wait_for_accent(tty: &Tty, accent: Color) {
    tty.wait_until(|_| tty.screen().cell(0, 1).unwrap().fgcolor() == accent);
}

#[test]
fn a_light_terminal_gets_the_light_theme_and_its_panes_are_told() {
    let crew = true_color();
    let tty = crew.screen(120, 40);
    wait_for_accent(&tty, DUSK);
    tty.wait_for_bytes("\x1b]11;?");
    tty.press("\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\");
    wait_for_accent(&tty, DAWN);
    crew.script("asker", "stty raw -echo; printf '\\033]11;?\\7'; exec cat -v");
    crew.wait_for_text("asker", "11;rgb:fdfd/f6f6/e3e3");
}

#[test]
fn a_theme_is_previewed_in_the_palette_and_kept_only_if_picked() {
    let crew = true_color();
    let tty = crew.screen(120, 40);
    tty.press("\0ttide");
    wait_for_accent(&tty, TIDE);
    tty.press("\x1b");
    wait_for_accent(&tty, DUSK);
    tty.press("\0ttide\r");
    tty.wait_for("to keep it");
    wait_for_accent(&tty, TIDE);
}

#[test]
fn no_more_colour_is_sent_than_the_terminal_has() {
    for (variable, value, sent, never) in [
        ("TERM", "xterm-256color", "38;5;", "8;2;"),
        ("TERM", "xterm", "36m", "8;5;"),
        ("NO_COLOR", "1", "┏", "\x1b[3[0-9]m"),
    ] {
        let mut crew = Crew::new();
        crew.env.insert(variable.into(), value.into());
        crew.script("paint", "printf '\\033[38;2;200;90;20;48;5;99mpainted\\033[31m red'; exec cat");
        let tty = crew.screen(120, 40);
        tty.wait_for("painted red");
        let never = regex::Regex::new(&format!("8;2;|{}", never.replacen('[', "\\[", 1))).unwrap();
        assert!(!never.is_match(&tty.wait_for_bytes(sent)), "{variable}={value}");
    }
}

#[test]
fn keys_are_rebound_when_the_config_is_saved_and_a_broken_one_changes_nothing() {
    let crew = Crew::new();
    crew.script("ear", SHOW_INPUT);
    let tty = crew.screen(120, 40);
    crew.configure("[keys]\nprefix = 'C-a'\nafter_prefix = { p = '', k = 'palette' }\ndirect.F5 = 'banner hello'");
    tty.wait_for("Ctrl+a then  k palette");
    crew.configure("\n[keys]\nprefx = 'C-b'");
    assert!(tty.wait_for("did you mean `prefix`?").contains("config.toml:3"));
    tty.press("\0\x1b[15~");
    tty.wait_until(|screen| screen.contains("listening ^@") && screen.contains("hello"));
    crew.configure("[keys.direct]\nF6 = 'zom'");
    assert!(tty.wait_for("did you mean zoom?").contains("config.toml:2"));
}
