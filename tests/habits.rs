//! What a tmux user's fingers type works, or leads to what does.

use crate::support::Crew;

#[test]
fn tmuxs_words_attach_and_list() {
    let crew = Crew::new();
    for words in [["new", "-s", "blog"], ["a", "-t", "blog"]] {
        let mut tty = crew.tty(&words, 80, 24);
        tty.wait_until(|screen| screen.starts_with(" blog") && screen.contains("1 shell"));
        tty.press("\0d");
        assert_eq!(tty.wait_for_exit(), 0);
    }
    assert_eq!(crew.json(&["ls"]).as_array().unwrap().len(), 1);
}

#[test]
fn a_word_that_is_no_verb_gets_one_next_step() {
    let crew = Crew::new();
    crew.configure("keys.prefix = 'C-b'");
    for (words, hint) in [
        (&["kill-server"][..], "here it is `seatmux server stop --all`"),
        (&["split-window", "-v"], "on the canvas, press Ctrl+b \""),
        (&["detach"], "on the canvas, press Ctrl+b d"),
        (&["director"], "on the canvas, press Ctrl+b p and type `director`"),
        (&["spwan"], "did you mean spawn?"),
        (&["hook-up"], "`seatmux --help` lists the verbs"),
        (&["wave", "strat"], "did you mean start?"),
        (&["share"], "choose from: add, list, remove"),
        (&["rename"], "write `seatmux rename <SEAT> <NAME>`; --help says more"),
    ] {
        let ran = crew.run(words);
        assert_eq!((ran.status, ran.err.lines().nth(1)), (2, Some(format!("hint: {hint}").as_str())), "{ran:?}");
    }
}

#[test]
fn tmuxs_keys_and_commands_work_on_the_canvas() {
    let crew = Crew::new();
    let tty = crew.screen(100, 24);
    tty.press("\0:new-window\r");
    tty.wait_for("2 shell-2");
    tty.press("\0lseq -f line-%g 100\r");
    crew.wait_for_text("shell", "line-100");
    tty.press("\0\x1b[5~");
    tty.wait_until(|screen| screen.contains("copy mode") && screen.contains("╰ ↑ "));
    tty.press("q\0!");
    tty.wait_for("Ctrl+Space ! does nothing; Ctrl+Space ? lists the keys");
}
