//! Seats as tmux's panes: finding the one that a target names, and describing it in a format.

use crate::model::*;
use crate::verb::Call;

/// Each short form in a format, and the variable that it stands for.
const SHORT: [(char, &str); 6] = [
    ('D', "pane_id"),
    ('I', "window_index"),
    ('P', "pane_index"),
    ('S', "session_name"),
    ('T', "pane_title"),
    ('W', "window_name"),
];

pub struct Pane {
    pub seat: Seat,
    pub place: Place,
    /// Among the panes of its window.
    pub index: usize,
}

/// The panes of the caller's workspace, in tmux's order.
pub fn all(call: &Call) -> Vec<Pane> {
    let (home, model) = (call.home(), call.engine.model());
    let seats = model.seats.iter().filter(|seat| Some(seat.workspace) == home);
    let mut panes: Vec<_> = seats.map(|seat| Pane { seat: seat.clone(), place: seat.place(), index: 0 }).collect();
    panes.sort_by_cached_key(|Pane { place, .. }| (place.session.clone(), place.window.index, place.pane));
    for window in panes.chunk_by_mut(|a, b| a.place.window.id == b.place.window.id) {
        window.iter_mut().enumerate().for_each(|(index, pane)| pane.index = index);
    }
    panes
}

/// `%PANE`, `@WINDOW` or `SESSION:WINDOW.PANE`, of which parts may be left out. Nothing at all is the caller's pane.
pub fn find(call: &Call, target: Option<&str>) -> Result<Pane> {
    let (mut panes, target) = (all(call), target.unwrap_or_default());
    let own = panes.iter().find(|pane| Some(pane.seat.id) == call.caller.origin.seat).map(|own| own.place.clone());
    let is_named = |Pane { place, index, seat }: &Pane| {
        let name = target.trim_start_matches('=');
        let (session, within) = name.split_once(':').unwrap_or((name, ""));
        let (window, pane) = within.split_once('.').unwrap_or((within, ""));
        let is_own = |is: fn(&Place, &Place) -> bool| own.as_ref().is_some_and(|own| is(own, place));
        match target.split_at_checked(1) {
            None => is_own(|own, place| own.pane == place.pane),
            Some(("%", id)) => id == place.pane.to_string(),
            Some(("@", id)) => id == place.window.id.to_string(),
            _ if name == seat.name => true,
            _ => {
                (session == place.session || session.is_empty() && is_own(|own, place| own.session == place.session))
                    && ["", &place.window.name, &place.window.index.to_string()].contains(&window)
                    && ["", &index.to_string()].contains(&pane)
            }
        }
    };
    let missing = || ErrorKind::NotFound.because(format!("can't find pane: {target}")).hint("name one with -t");
    panes.iter().position(is_named).map(|at| panes.swap_remove(at)).ok_or_else(missing)
}

impl Pane {
    /// As in tmux, a variable that is not known is empty.
    pub fn describe(&self, call: &Call, format: &str) -> String {
        let mut parts = format.split('#');
        let mut text = parts.next().unwrap_or_default().to_owned();
        while let Some(part) = parts.next() {
            let long = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let short = || SHORT.into_iter().find_map(|(letter, name)| Some((name, part.strip_prefix(letter)?)));
            text += &match long.or_else(short) {
                Some((name, rest)) => self.variable(call, name).unwrap_or_default() + rest,
                None if part.is_empty() => format!("#{}", parts.next().unwrap_or_default()),
                None => format!("#{part}"),
            };
        }
        text
    }

    fn variable(&self, call: &Call, name: &str) -> Option<String> {
        let (Self { seat, place, index }, pane) = (self, call.engine.pane(self.seat.id));
        Some(match name {
            "pane_id" => format!("%{}", place.pane),
            "pane_index" => index.to_string(),
            "pane_title" => seat.name.clone(),
            "pane_pid" => seat.pid?.to_string(),
            "pane_width" => pane?.terminal().size().cols.to_string(),
            "pane_height" => pane?.terminal().size().rows.to_string(),
            "pane_current_path" => pane?.folder().unwrap_or(seat.cwd.clone()).display().to_string(),
            "pane_dead" => u8::from(seat.exit.is_some()).to_string(),
            "pane_dead_status" => match seat.exit {
                Some(Exit::Code(code)) => code.to_string(),
                _ => return None,
            },
            "window_id" => format!("@{}", place.window.id),
            "window_index" => place.window.index.to_string(),
            "window_name" => place.window.name.clone(),
            "session_name" => place.session.clone(),
            _ => return None,
        })
    }
}
