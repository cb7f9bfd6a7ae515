//! What the attached clients share: which of them sizes each workspace, and the view that the last one left.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::sync::watch;

use super::camera::Camera;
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
    sizers: watch::Sender<HashMap<WorkspaceId, Sizer>>,
    /// The panes on each screen that has the person's attention.
    pub(super) looking: RefCell<HashMap<ClientId, Vec<SeatId>>>,
    pub(super) left: RefCell<Left>,
}

/// The next client starts from here.
#[derive(Default, Clone)]
pub struct Left {
    pub workspace: Option<WorkspaceId>,
    pub cameras: HashMap<WorkspaceId, Camera>,
}

impl Clients {
    pub(super) fn join(&self) -> ClientId {
        ClientId(self.joined.replace(self.joined.get() + 1))
    }

    /// Wakes when a workspace's size has passed to another client, or to none.
    pub fn changes(&self) -> watch::Receiver<HashMap<WorkspaceId, Sizer>> {
        self.sizers.subscribe()
    }

    pub fn last_workspace(&self) -> Option<WorkspaceId> {
        self.left.borrow().workspace
    }

    pub(super) fn sizer(&self, workspace: WorkspaceId) -> Option<Sizer> {
        self.sizers.borrow().get(&workspace).copied()
    }

    pub(super) fn take_size(&self, workspace: WorkspaceId, sizer: Sizer) {
        self.sizers.send_modify(|sizers| _ = sizers.insert(workspace, sizer));
    }

    pub(super) fn look(&self, client: ClientId, seats: Option<Vec<SeatId>>) {
        let mut looking = self.looking.borrow_mut();
        looking.remove(&client);
        looking.extend(seats.map(|seats| (client, seats)));
    }

    pub(super) fn release(&self, client: ClientId) {
        self.sizers.send_modify(|sizers| sizers.retain(|_, sizer| sizer.client != client));
    }
}
