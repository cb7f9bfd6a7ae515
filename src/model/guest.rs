//! Guests: people who come in through ssh, to watch or drive one workspace.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::*;

/// What the person whose account it is goes by among guests.
pub const OWNER: &str = "owner";

/// How much someone at a screen may do, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clearance {
    Watcher,
    Driver,
    Owner,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Guest {
    pub id: GuestId,
    /// Stands in their lines of authorized_keys. It is never used twice, so a line that was left there admits nobody.
    pub pass: String,
    pub name: String,
    pub workspace: WorkspaceId,
    pub clearance: Clearance,
    pub until: Option<Time>,
    pub authorized_keys: PathBuf,
    pub fingerprints: Vec<String>,
}

impl Guest {
    pub fn has_expired(&self, now: Time) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    /// As in "ana may …".
    pub fn may(&self) -> &'static str {
        if self.clearance == Clearance::Watcher { "watch" } else { "drive" }
    }
}

impl Model {
    pub fn guest_named(&self, name: &str) -> Result<&Guest> {
        let found = self.guests.iter().find(|guest| guest.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("guest", name, self.guests.iter().map(|guest| guest.name.as_str())))
    }

    pub fn guest_with(&self, pass: &str) -> Option<&Guest> {
        self.guests.iter().find(|guest| guest.pass == pass)
    }

    pub fn check_guest_name(&self, name: &str) -> Result<()> {
        check_name("guest", name)?;
        if name.eq_ignore_ascii_case(OWNER) {
            return Err(ErrorKind::Usage
                .because(format!("{OWNER:?} is what guests call you"))
                .hint("pick another name"));
        }
        let Ok(Guest { name, .. }) = self.guest_named(name) else { return Ok(()) };
        let error = ErrorKind::Refused.because(format!("{name} is a guest already"));
        Err(error.hint(format!("to change what they may do, first run `seatmux share remove {name}`")))
    }

    pub fn add_guest(&mut self, guest: impl FnOnce(GuestId) -> Guest) -> Guest {
        let guest = guest(GuestId(self.next_id()));
        let keys = guest.fingerprints.join(", ");
        self.record_guests(guest.workspace, None, format!("{} may {}, with {keys}", guest.name, guest.may()));
        self.guests.insert(guest.id, guest.clone());
        guest
    }

    pub fn remove_guest(&mut self, id: GuestId) {
        let Some(guest) = self.guests.remove(id) else { return };
        let why = if guest.has_expired(self.now) { "ran out of time" } else { "was removed" };
        self.record_guests(guest.workspace, None, format!("{} {why}", guest.name));
    }

    /// Enters what a guest did, or what was done about one.
    pub fn record_guests(&mut self, workspace: WorkspaceId, seat: Option<SeatId>, text: String) {
        self.record("guest", Some(workspace), seat, None, text);
    }
}
