//! Links in a pane, a web address or a `file:line`: opened or copied by a click, or by a letter put on each.

use ratatui::layout::{Position, Rect};
use ratatui::style::{Style, Stylize};
use terminput::{Event, KeyCode};

use super::bars;
use super::desk::Desk;
use super::dialog::{Choice, Picker};
use super::layer::{Flow, Gesture, Layer, plain_key};
use super::sheet::Sheet;
use super::verbs::panes::edit_file;
use crate::config::theme::Tone;
use crate::model::{Clearance, ErrorKind, Result, SeatId};
use crate::term::{Link, Target};

const LETTERS: &str = "asdfghjklqwertyuiopzxcvbnm";

fn text(target: &Target) -> String {
    match target {
        Target::Url(url) => url.clone(),
        Target::File { path, line } => format!("{path}:{line}"),
    }
}

pub fn open(desk: &mut Desk, seat: SeatId, target: &Target) {
    let opened = match target {
        Target::Url(url) => desk.open_url(url),
        Target::File { path, line } => match desk.origin_at(desk.folder_of(seat).unwrap_or_default()).path(path) {
            file if file.is_file() => edit_file(desk, &file, *line as usize, |_, _| {}),
            file => Err(ErrorKind::NotFound.because(format!("there is no file {}", file.display()))),
        },
    };
    desk.report(opened);
}

/// Shows where a link really leads before anything is done with it.
pub fn offer(desk: &mut Desk, seat: SeatId, target: Target, at: Position) {
    let choices = |_: &Desk, _: &str| vec![Choice::new("open", ""), Choice::new("copy", "")];
    let mut menu = Picker::new(text(&target), choices, move |desk, picked| match picked == ["open"] {
        true => open(desk, seat, &target),
        false => desk.copy(text(&target)),
    });
    menu.anchor = Some(at);
    desk.open(menu);
}

pub struct Hints {
    seat: SeatId,
    /// The newest first, which gets the easiest letter.
    links: Vec<Link>,
}

impl Hints {
    pub fn new(desk: &Desk, seat: SeatId) -> Result<Hints> {
        let top = desk.readings.get(&seat).and_then(|reading| reading.top);
        let mut links = desk.with_terminal(seat, |terminal| terminal.links(terminal.shown(top))).unwrap_or_default();
        links.reverse();
        if links.is_empty() {
            Err(ErrorKind::NotFound.because("this pane shows no link"))
        } else {
            Ok(Hints { seat, links })
        }
    }
}

impl Layer for Hints {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        bars::hint(sheet, desk, "links", &[("a-z", "open"), ("A-Z", "copy"), ("Esc", "back")]);
        sheet.caret = None;
        let (Some(window), Some(pane)) = (sheet.window(self.seat).cloned(), desk.engine.pane(self.seat)) else {
            return;
        };
        let terminal = pane.terminal();
        for (link, letter) in self.links.iter().zip(LETTERS.chars()) {
            window.highlight(sheet, &terminal, link.span.clone(), sheet.theme.ink(Tone::Accent).underlined());
            let first = terminal
                .rects(window.view.top, link.span.clone())
                .into_iter()
                .find_map(|rect| window.on_screen(rect.x, rect.y));
            if let Some(cell) = first.map(|at| Rect::new(at.x, at.y, 1, 1)) {
                sheet.cover(cell, Style::reset().patch(sheet.theme.base()));
                sheet.left(cell, sheet.span(Tone::Attention, letter).bold().reversed());
            }
        }
        sheet.windows.iter_mut().for_each(|other| other.cover(window.area));
    }

    fn open_to(&self) -> Clearance {
        Clearance::Driver
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        match (Gesture::of(event, sheet), plain_key(event)) {
            (Gesture::Cancel, _) => Flow::Closed,
            (Gesture::ClickOutside, _) => Flow::Dismissed,
            (_, Some(KeyCode::Char(letter))) => {
                match LETTERS.find(letter.to_ascii_lowercase()).and_then(|index| self.links.get(index)) {
                    Some(link) if letter.is_uppercase() => desk.copy(text(&link.target)),
                    Some(link) => open(desk, self.seat, &link.target),
                    None => return Flow::Taken,
                }
                Flow::Closed
            }
            _ => Flow::Taken,
        }
    }
}
