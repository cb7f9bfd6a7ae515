//! One person types in a pane at a time. The first to type holds its keyboard, until they leave the pane or hand it
//! over, or the owner takes it.

use ratatui::layout::Rect;
use ratatui::text::Line;
use terminput::{Event, MouseEventKind};

use super::desk::Desk;
use super::sheet::{Hit, Sheet};
use crate::config::theme::Tone;
use crate::model::{Clearance, OWNER, Result, SeatId};

#[derive(Clone)]
pub struct Keyboard {
    holder: String,
    /// Those who have asked for it, in that order.
    waiting: Vec<String>,
}

impl Desk {
    fn keyboard(&self, seat: SeatId) -> Option<Keyboard> {
        self.clients.keyboards.borrow().get(&seat).cloned()
    }

    pub(super) fn holds_keyboard(&self, seat: SeatId) -> bool {
        self.clients.keyboards.borrow().get(&seat).is_some_and(|keyboard| keyboard.holder == self.name())
    }

    /// Whether what a pane's program copies is for this person: its holder, or else the owner.
    pub(super) fn gets_copies(&self, seat: SeatId) -> bool {
        !self.watching && self.keyboard(seat).map_or(self.guest.is_none(), |keyboard| keyboard.holder == self.name())
    }

    /// Whether `event` may go to the pane. One that is meant takes the keyboard, if this person can.
    pub(super) fn may_press(&self, seat: SeatId, event: &Event) -> bool {
        if self.watching || self.holds_keyboard(seat) {
            return !self.watching;
        }
        let is_free = self.keyboard(seat).is_none();
        let is_meant = match event {
            Event::Mouse(mouse) => matches!(mouse.kind, MouseEventKind::Down(_)),
            _ => matches!(event, Event::Key(_) | Event::Paste(_)),
        };
        let takes = is_meant && (is_free || self.guest.is_none());
        if takes {
            self.pass_keyboard(seat, Some(self.name().into()), "took");
        }
        takes || is_free
    }

    /// What the `keyboard` key does.
    pub(super) fn reach_for_keyboard(&mut self, seat: SeatId) -> Result<()> {
        self.check_drives()?;
        let name = self.name().to_owned();
        match self.keyboard(seat) {
            Some(keyboard) if keyboard.holder == name => self.give_up_keyboard(seat),
            Some(keyboard) if keyboard.waiting.contains(&name) && self.guest.is_some() => {}
            Some(mut keyboard) if self.guest.is_some() => {
                self.record(Some(seat), format!("{name} asked {} for the keyboard", keyboard.holder));
                keyboard.waiting.push(name);
                self.clients.keyboards.borrow_mut().insert(seat, keyboard);
                self.clients.announce();
            }
            _ => self.pass_keyboard(seat, Some(name), "took"),
        }
        Ok(())
    }

    pub(super) fn give_up_keyboard(&self, seat: SeatId) {
        if let Some(keyboard) = self.keyboard(seat).filter(|keyboard| keyboard.holder == self.name()) {
            self.pass_keyboard(seat, keyboard.waiting.into_iter().next(), "got");
        }
    }

    /// Nobody holds, or waits for, the keyboard of a pane that they have left.
    pub(super) fn free_keyboards(&self) {
        let is_at = |name: &String, seat| {
            self.clients.present.borrow().iter().any(|there| there.name == *name && there.gaze.focus == Some(seat))
        };
        let mut left = Vec::new();
        for (seat, keyboard) in self.clients.keyboards.borrow_mut().iter_mut() {
            keyboard.waiting.retain(|name| is_at(name, *seat));
            left.extend((!is_at(&keyboard.holder, *seat)).then_some(*seat));
        }
        left.into_iter().for_each(|seat| self.give_up_keyboard(seat));
    }

    fn pass_keyboard(&self, seat: SeatId, to: Option<String>, how: &str) {
        let before = self.clients.keyboards.borrow_mut().remove(&seat);
        let (from, mut waiting) = before.map(|keyboard| (Some(keyboard.holder), keyboard.waiting)).unwrap_or_default();
        waiting.retain(|name| Some(name) != to.as_ref());
        let involves_guest = from.iter().chain(&to).any(|name| name != OWNER);
        if involves_guest {
            let from_whom = from.as_ref().map(|from| format!(" from {from}")).unwrap_or_default();
            let text = to.as_ref().map(|to| format!("{to} {how} the keyboard{from_whom}"));
            self.record(Some(seat), text.unwrap_or_else(|| format!("{} let go of the keyboard", self.name())));
        }
        self.clients.keyboards.borrow_mut().extend(to.map(|holder| (seat, Keyboard { holder, waiting })));
        if involves_guest || !self.company().is_empty() {
            self.clients.announce();
        }
    }
}

/// Names the holder at the right of a pane's top edge, once there is anyone else to tell them from.
pub fn label(sheet: &mut Sheet, desk: &Desk, edge: &mut Rect, seat: SeatId) {
    let Some(keyboard) = desk.keyboard(seat).filter(|_| !desk.company().is_empty()) else { return };
    let asking = keyboard.waiting.first().map(|name| format!("· {name} asks ")).unwrap_or_default();
    let words = [
        sheet.span(Tone::Muted, " keyboard: "),
        sheet.span(Tone::Text, format!("{} ", keyboard.holder)),
        sheet.span(Tone::Attention, asking),
    ];
    // The pane's menu goes between this and the status.
    edge.width = edge.width.saturating_sub(2);
    let used = sheet.right(edge, Line::from_iter(words));
    if desk.focused() == Some(seat) && !desk.watching {
        sheet.mark(used, Hit::command("keyboard"));
    }
}

/// For the bottom bar: why keys go nowhere, or who wants them.
pub fn advice(desk: &Desk) -> Option<(Tone, String, Option<Hit>)> {
    let Keyboard { holder, waiting } = desk.keyboard(desk.focused().filter(|_| !desk.watching)?)?;
    let (name, key) = (desk.name(), || desk.way_to("keyboard"));
    let (tone, text) = match waiting.first() {
        Some(asking) if holder == name => {
            (Tone::Attention, format!("{asking} asks for the keyboard: {} gives it", key()))
        }
        None if holder == name => return None,
        _ if desk.clearance() == Clearance::Owner => (Tone::Muted, format!("typing takes the keyboard from {holder}")),
        _ if waiting.iter().any(|other| other == name) => (Tone::Muted, format!("you asked {holder} for the keyboard")),
        _ => (Tone::Attention, format!("{holder} has the keyboard: {} asks", key())),
    };
    Some((tone, text, Some(Hit::command("keyboard"))))
}
