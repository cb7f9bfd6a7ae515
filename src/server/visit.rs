//! A guest's way in. Of all that their process sends, only the pass and the kind of their terminal count.

use crate::engine::{Engine, now};
use crate::model::{Clearance, ErrorKind, Guest, Result, SeatId};
use crate::ui::Clients;
use crate::verb::Args;
use crate::wire::{Env, Origin};

const TERMINAL_VARIABLES: [&str; 3] = ["TERM", "COLORTERM", "NO_COLOR"];
/// Each screen costs the server time and memory, so a guest has only so many, and only so large.
const MOST_SCREENS: usize = 4;
pub const LARGEST_SCREEN: (u16, u16) = (500, 200);

pub fn admit(engine: &Engine, clients: &Clients, args: &Args) -> Result<Guest> {
    let guest = engine.model().guest_with(args.text("pass")).filter(|guest| !guest.has_expired(now())).cloned();
    let guest = guest.ok_or_else(|| ErrorKind::Refused.because("this invitation has ended"))?;
    if clients.screens_of(&guest.name) >= MOST_SCREENS {
        return Err(ErrorKind::Refused.because(format!("you have {MOST_SCREENS} screens open already")));
    }
    Ok(guest)
}

/// The seat at which a guest was when the server restarted.
pub fn focus(engine: &Engine, guest: &Guest, args: &Args) -> Option<SeatId> {
    let (_, name) = args.get("focus")?.split_once('/')?;
    engine.model().seats_in(guest.workspace).find(|seat| seat.name == name).map(|seat| seat.id)
}

/// What a driver starts gets the workspace's environment. A watcher starts nothing, and needs only to know `~`.
pub fn origin(engine: &Engine, guest: &Guest, sent: &Env) -> Origin {
    let mut env = Env::clone(&engine.environment(guest.workspace));
    env.retain(|name, _| guest.clearance > Clearance::Watcher || name == "HOME");
    for name in TERMINAL_VARIABLES {
        env.remove(name);
        env.extend(sent.get(name).map(|value| (name.into(), value.clone())));
    }
    Origin { seat: None, cwd: engine.model().workspaces[guest.workspace].root.clone(), env }
}

/// Waits until the guest is to leave, and says why.
pub async fn dismissal(engine: &Engine, guest: &Guest) -> String {
    engine.until(|model| model.guests.get(guest.id).is_none().then_some(())).await;
    if guest.has_expired(now()) { "your time is up" } else { "the owner has ended your visit" }.into()
}
