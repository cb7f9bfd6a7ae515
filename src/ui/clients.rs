//! What the attached clients share: which of them sizes each workspace, and the view that the last one left.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::sync::watch;

use super::camera::Camera;
use crate::model::WorkspaceId;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ClientId(u64);

#[derive(Default)]
pub struct Clients {
    joined: Cell<u64>,
    sizers: watch::Sender<HashMap<WorkspaceId, ClientId>>,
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
    pub fn changes(&self) -> watch::Receiver<HashMap<WorkspaceId, ClientId>> {
        self.sizers.subscribe()
    }

    pub fn last_workspace(&self) -> Option<WorkspaceId> {
        self.left.borrow().workspace
    }

    pub(super) fn sizer(&self, workspace: WorkspaceId) -> Option<ClientId> {
        self.sizers.borrow().get(&workspace).copied()
    }

    pub(super) fn take_size(&self, workspace: WorkspaceId, client: ClientId) {
        self.sizers.send_modify(|sizers| _ = sizers.insert(workspace, client));
    }

    pub(super) fn release(&self, client: ClientId) {
        self.sizers.send_modify(|sizers| sizers.retain(|_, sizer| *sizer != client));
    }
}
