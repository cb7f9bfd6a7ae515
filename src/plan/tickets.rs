//! A tracker's tickets as a plan.

use std::collections::HashSet;

use super::{Plan, PlannedTask};
use crate::model::{Ticket, TicketSource};

/// A ticket that is in no wave, and why.
pub type Held = (String, String);

impl Plan {
    /// The most urgent first. It leaves out each ticket for which `hold` has a reason, and each that cannot come to
    /// its turn, since what it comes after is held, outside the source, or after it in turn.
    pub fn of_tickets(
        source: &TicketSource,
        tickets: &[Ticket],
        hold: impl Fn(&Ticket) -> Option<String>,
    ) -> (Self, Vec<Held>) {
        let mut tickets: Vec<_> = tickets.iter().collect();
        tickets.sort_by_key(|ticket| (ticket.priority, ticket.due.is_none(), ticket.due));
        let names: HashSet<_> = tickets.iter().map(|ticket| &ticket.name).collect();
        let file = std::path::PathBuf::from(source.to_string());
        let task = |ticket: &&Ticket| {
            let Ticket { name, mut contract, wish, .. } = Ticket::clone(ticket);
            // What comes after itself is in no wave, and neither is what follows it.
            let is_held = hold(ticket).is_some() || contract.after.iter().any(|other| !names.contains(other));
            contract.after.extend(is_held.then(|| name.clone()));
            let headed = PlannedTask::headed(name.as_ref(), 1, name.clone(), "");
            PlannedTask { contract, wish, ..headed }
        };
        let mut plan = Self { file, context: String::new(), tasks: tickets.iter().map(task).collect() };
        let placed: HashSet<_> =
            plan.waves(|_| false).iter().flatten().map(|placed| placed.task.name.clone()).collect();
        plan.tasks.retain(|task| placed.contains(&task.name));
        let reason = |ticket: &Ticket| {
            let stuck: Vec<_> = ticket.contract.after.iter().filter(|name| !placed.contains(*name)).cloned().collect();
            (ticket.name.clone(), hold(ticket).unwrap_or_else(|| format!("it comes after {}", stuck.join(", "))))
        };
        (plan, tickets.into_iter().filter(|ticket| !placed.contains(&ticket.name)).map(reason).collect())
    }
}
