//! The stream of what happens: each change of a seat's status, and each entry of the ledger.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::{Value, json};
use tokio::sync::broadcast;

use super::{Engine, now};
use crate::model::*;

/// A reader that falls further behind loses the oldest.
const MOST_BEHIND: usize = 4096;

#[derive(Default)]
pub struct Events(RefCell<Option<Audience>>);

struct Audience {
    readers: broadcast::Sender<Rc<Value>>,
    statuses: HashMap<SeatId, Status>,
}

fn status_event(model: &Model, seat: &Seat) -> Value {
    json!({
        "event": "status",
        "at": now(),
        "workspace": model.workspaces[seat.workspace].name,
        "seat": seat.name,
        "status": seat.status(),
        "reason": seat.trouble(),
    })
}

fn ledger_event(Entry { at, kind, workspace, seat, task, text }: &Entry) -> Value {
    json!({ "event": "ledger", "at": at, "workspace": workspace, "seat": seat, "task": task, "kind": kind, "text": text })
}

impl Engine {
    /// Each seat's status now, and all that follows.
    pub fn events(&self) -> (Vec<Value>, broadcast::Receiver<Rc<Value>>) {
        let (model, mut audience) = (self.model(), self.events.0.borrow_mut());
        let audience = audience.get_or_insert_with(|| Audience {
            readers: broadcast::Sender::new(MOST_BEHIND),
            statuses: model.seats.iter().map(|seat| (seat.id, seat.status())).collect(),
        });
        (model.seats.iter().map(|seat| status_event(&model, seat)).collect(), audience.readers.subscribe())
    }

    pub(super) fn publish(&self, rows: &[Row], ledger: &[Entry]) {
        let (model, mut audience) = (self.model(), self.events.0.borrow_mut());
        audience.take_if(|audience| audience.readers.receiver_count() == 0);
        let Some(Audience { readers, statuses }) = &mut *audience else { return };
        ledger.iter().for_each(|entry| _ = readers.send(ledger_event(entry).into()));
        for id in rows.iter().filter(|row| row.kind == "seats").map(|row| SeatId(row.id)) {
            match model.seats.get(id) {
                None => _ = statuses.remove(&id),
                Some(seat) if statuses.insert(id, seat.status()) == Some(seat.status()) => {}
                Some(seat) => _ = readers.send(status_event(&model, seat).into()),
            }
        }
    }
}
