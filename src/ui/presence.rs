//! Who else is there and where they look, and following one of them.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::clients::ClientId;
use super::desk::Desk;
use super::dialog::{Choice, Picker};
use super::sheet::{Hit, Sheet};
use crate::config::theme::Tone;
use crate::model::canvas::Xy;
use crate::model::{Clearance, ErrorKind, Result, SeatId, WorkspaceId};

#[derive(Clone)]
pub struct Presence {
    pub client: ClientId,
    pub name: String,
    pub clearance: Clearance,
    pub gaze: Gaze,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Gaze {
    pub workspace: WorkspaceId,
    pub focus: Option<SeatId>,
    zoomed: bool,
    origin: Xy,
}

pub struct Following {
    pub name: String,
    /// Where they looked when the camera last went after them.
    copied: Option<Gaze>,
}

impl Desk {
    fn gaze(&self) -> Gaze {
        let camera = self.camera();
        Gaze { workspace: self.workspace, focus: camera.focused(), zoomed: camera.zoomed, origin: camera.origin }
    }

    /// Everyone else, each by the screen on which they last moved. A guest knows of no other workspace's guests.
    pub(super) fn company(&self) -> Vec<Presence> {
        let is_known = |other: &&Presence| {
            other.name != self.name() && (other.clearance == Clearance::Owner || self.sees(other.gaze.workspace))
        };
        let mut company: Vec<_> = self.clients.present.borrow().iter().rev().filter(is_known).cloned().collect();
        company.sort_by_key(|other| (other.clearance != Clearance::Owner, other.name.clone()));
        company.dedup_by(|later, first| later.name == first.name);
        company
    }

    /// Tells the others where this client looks.
    pub(super) fn show_presence(&self) {
        let (gaze, mut present) = (self.gaze(), self.clients.present.borrow_mut());
        if present.iter().any(|own| own.client == self.id && own.gaze == gaze) {
            return;
        }
        present.retain(|own| own.client != self.id);
        present.push(Presence { client: self.id, name: self.name().into(), clearance: self.clearance(), gaze });
        if present.iter().any(|other| other.name != self.name()) {
            self.clients.announce();
        }
        drop(present);
        self.free_keyboards();
    }

    pub(super) fn leave(&self) {
        self.clients.present.borrow_mut().retain(|own| own.client != self.id);
        self.clients.release(self.id);
        self.free_keyboards();
    }

    pub(super) fn follow(&mut self, name: String) {
        self.focused().into_iter().for_each(|seat| self.give_up_keyboard(seat));
        self.following = Some(Following { name, copied: None });
    }

    /// Moves the camera after the person who is followed. Moving it oneself, or typing, ends that.
    pub(super) fn keep_up(&mut self) {
        let Some(Following { name, copied }) = self.following.take() else { return };
        let has_moved =
            self.clients.present.borrow().iter().any(|own| own.client == self.id && own.gaze != self.gaze());
        let is_typing = self.focused().is_some_and(|seat| self.holds_keyboard(seat));
        let Some(Presence { gaze, .. }) = self.company().into_iter().find(|other| other.name == name) else { return };
        if copied.is_some() && (has_moved || is_typing) {
            return;
        }
        if copied != Some(gaze) && !self.hides_workspace(gaze.workspace) {
            self.show(gaze.workspace);
            let (is_guest, camera) = (self.guest.is_some(), self.camera_mut());
            camera.origin = gaze.origin;
            // The owner's zoom can resize a program, which no guest may bring about.
            camera.zoomed = gaze.zoomed && is_guest;
            let turned = gaze.focus.filter(|_| copied.is_none_or(|before| before.focus != gaze.focus));
            turned.into_iter().for_each(|seat| camera.focus(seat));
        }
        self.following = Some(Following { name, copied: Some(gaze) });
    }

    fn whereabouts(&self, other: &Presence) -> String {
        match other.gaze.focus.filter(|_| !self.hides_workspace(other.gaze.workspace)) {
            Some(seat) => self.seat_name(seat),
            None => "elsewhere".into(),
        }
    }
}

/// Stops following, or else follows the only other person, or asks whom.
pub fn choose(desk: &mut Desk) -> Result<()> {
    let choices = |desk: &Desk, _: &str| {
        desk.company().iter().map(|other| Choice::new(&other.name, desk.whereabouts(other))).collect()
    };
    match (desk.following.take(), &desk.company()[..]) {
        (Some(_), _) => {}
        (None, []) => return Err(ErrorKind::NotFound.because("nobody else is here")),
        (None, [only]) => desk.follow(only.name.clone()),
        (None, _) => desk.open(Picker::new("follow", choices, |desk, picked| desk.follow(picked.concat()))),
    }
    Ok(())
}

/// Lists the others at the left of `line`, which loses the cells used. A click on one follows them.
pub fn draw(sheet: &mut Sheet, desk: &Desk, line: &mut Rect) {
    for other in desk.company() {
        let is_followed = desk.following.as_ref().is_some_and(|following| following.name == other.name);
        let words = [
            sheet.span(Tone::Muted, if other.clearance == Clearance::Watcher { " ◇ " } else { " ◈ " }),
            match is_followed {
                true => sheet.span(Tone::Accent, format!("following {}", other.name)),
                false => sheet.span(Tone::Text, &other.name),
            },
            sheet.span(Tone::Muted, format!(" ▸ {} ", desk.whereabouts(&other))),
        ];
        let follow = Hit::button(move |desk| desk.follow(other.name.clone()));
        sheet.button(line, Line::from_iter(words), if is_followed { Hit::command("follow") } else { follow });
    }
}
