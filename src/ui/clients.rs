//! What the attached clients share: who is there and where they look, who sizes each workspace, who holds each
//! keyboard, and the view that the owner last left.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::sync::watch;

use super::camera::Camera;
use super::keyboard::Keyboard;
use super::presence::Presence;
use crate::model::{SeatId, WorkspaceId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ClientId(u64);

#[derive(Clone, Copy)]
pub struct Sizer {
    pub client: ClientId,
    /// A stream window gives way to any client that works.
    pub yields: bool,
}

#[derive(Default)]
pub struct Clients {
    joined: Cell<u64>,
    sizers: RefCell<HashMap<WorkspaceId, Sizer>>,
    /// The panes on each screen that has the person's attention.
    pub(super) looking: RefCell<HashMap<ClientId, Vec<SeatId>>>,
    /// The client that moved last comes last.
    pub(super) present: RefCell<Vec<Presence>>,
    pub(super) keyboards: RefCell<HashMap<SeatId, Keyboard>>,
    pub(super) left: RefCell<Left>,
    /// The owner has blanked a screen, and with it every masked one.
    pub(super) off_air: Cell<bool>,
    changed: watch::Sender<()>,
}

/// The owner's next client starts from here.
#[derive(Default, Clone)]
pub struct Left {
    pub workspace: Option<WorkspaceId>,
    pub cameras: HashMap<WorkspaceId, Camera>,
}

impl Clients {
    pub(super) fn join(&self) -> ClientId {
        ClientId(self.joined.replace(self.joined.get() + 1))
    }

    /// Wakes when something that clients show of each other has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub(super) fn announce(&self) {
        self.changed.send_replace(());
    }

    pub fn last_workspace(&self) -> Option<WorkspaceId> {
        self.left.borrow().workspace
    }

    pub fn screens_of(&self, name: &str) -> usize {
        self.present.borrow().iter().filter(|presence| presence.name == name).count()
    }

    pub(super) fn sizer(&self, workspace: WorkspaceId) -> Option<Sizer> {
        self.sizers.borrow().get(&workspace).copied()
    }

    pub(super) fn take_size(&self, workspace: WorkspaceId, sizer: Sizer) {
        self.sizers.borrow_mut().insert(workspace, sizer);
        self.announce();
    }

    pub(super) fn look(&self, client: ClientId, seats: Option<Vec<SeatId>>) {
        let mut looking = self.looking.borrow_mut();
        looking.remove(&client);
        looking.extend(seats.map(|seats| (client, seats)));
    }

    pub(super) fn release(&self, client: ClientId) {
        self.sizers.borrow_mut().retain(|_, sizer| sizer.client != client);
        self.announce();
    }
}
