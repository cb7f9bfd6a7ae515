//! From a tracker to the tasks. Whatever has changed in a ticket since we saw it is a person's edit, and it wins.

use std::collections::{HashMap, HashSet};

use super::*;

/// All of a contract that a stranger could use to direct an agent.
fn wording(ticket: &Ticket) -> (Contract, &Wish) {
    (Contract { after: Vec::new(), ..ticket.contract.clone() }, &ticket.wish)
}

impl Model {
    /// The links of the feed's workspace to the feed's service, by name. Two sources may list one ticket.
    fn links_by_name(&self, feed: &Feed) -> HashMap<String, TaskId> {
        let is_near = |link: &&Link| {
            let other = &self.feeds[link.feed];
            other.workspace == feed.workspace && other.source.service == feed.source.service
        };
        self.links.iter().filter(is_near).map(|link| (link.seen.name.clone(), link.task)).collect()
    }

    /// Takes in a feed's open tickets. Returns those tasks whose tickets must be looked at one by one: a list can
    /// lag behind our own writes, and it does not say why a ticket is missing.
    pub fn tickets_read(&mut self, id: FeedId, tickets: Vec<Ticket>) -> Vec<TaskId> {
        let Some(feed) = self.feeds.get(id).cloned() else { return Vec::new() };
        let (project, linked) = (self.project_fed_by(&feed), self.links_by_name(&feed));
        let listed: HashSet<_> = tickets.iter().map(|ticket| &ticket.name).collect();
        let is_missing =
            |link: &&Link| !listed.contains(&link.seen.name) && !link.is_gone && !link.seen.marks.status.is_closed();
        let mut doubted: Vec<_> = self.links_of(id).filter(is_missing).map(|link| link.task).collect();
        let open = self.tasks.iter().filter(|task| task.workspace == feed.workspace && !task.has_ended());
        let taken: HashMap<_, _> = open.map(|task| (task.name.clone(), task.id)).collect();
        for ticket in tickets {
            match (linked.get(&ticket.name), project) {
                (Some(&task), _) if project.is_some() || self.links[task].feed == id => {
                    let link = &self.links[task];
                    let is_doubted = link.is_gone || ticket.flaw.is_none() && ticket.marks != link.seen.marks;
                    doubted.extend(is_doubted.then_some(task));
                    self.ticket_read(task, id, ticket);
                }
                (None, Some(project)) => match taken.get(&ticket.name) {
                    None => self.add_ticket(project, id, ticket),
                    // A wave that began from the folder as a plan, or a task added by hand, is the same work.
                    Some(&task) if self.links.get(task).is_none() => self.link(task, id, ticket),
                    Some(_) => {}
                },
                _ => {}
            }
        }
        doubted
    }

    fn add_ticket(&mut self, project: ProjectId, feed: FeedId, ticket: Ticket) {
        let card = Card { wish: ticket.wish.clone(), is_unaccepted: ticket.is_strangers, ..Card::default() };
        let task = self.add_task(project, ticket.name.clone(), ticket.contract.clone(), card);
        self.link(task, feed, ticket);
        self.follow_status(task);
    }

    fn link(&mut self, task: TaskId, feed: FeedId, seen: Ticket) {
        if let Some(Task { card, .. }) = self.tasks.edit(task) {
            (card.priority, card.due) = (seen.priority, seen.due);
        }
        self.follow_ticks(task, &Marks::default(), &seen.marks);
        let link = Link {
            task,
            feed,
            told: Some(seen.marks.status),
            seen,
            is_gone: false,
            sending: None,
            our_ticks: Vec::new(),
            comment: None,
            reported: Time::default(),
            next_comment: Time::default(),
        };
        self.links.insert(task, link);
    }

    /// A wave has let these tasks in, each made from the ticket of its name.
    pub fn link_lanes(&mut self, lanes: &[TaskId], source: &TicketSource, tickets: &[Ticket]) {
        let Some(first) = lanes.first().map(|&lane| &self.tasks[lane]) else { return };
        let feed = self.open_feed(first.workspace, &self.charter(first).repo.clone(), source);
        let linked = self.links_by_name(&self.feeds[feed]);
        let mut tickets: HashMap<_, _> = tickets.iter().map(|ticket| (&ticket.name, ticket)).collect();
        for &lane in lanes {
            let Some(ticket) = tickets.remove(self.tasks[lane].planned_name()) else { continue };
            let old = linked.get(&ticket.name).and_then(|&old| self.links.remove(old));
            self.link(lane, feed, ticket.clone());
            if let Some((link, old)) = self.links.edit(lane).zip(old) {
                link.next_comment = old.next_comment;
                // Its copies have taken the place of its card.
                _ = (old.task != lane).then(|| self.cancel(old.task));
            }
            if ticket.is_strangers {
                self.accept(lane);
            }
        }
        self.effects.push(Effect::Sync(feed));
    }

    /// Why each of these tickets cannot join a wave, if it cannot.
    pub fn why_held(&self, feed: &Feed) -> impl Fn(&Ticket, bool) -> Option<String> {
        let linked = self.links_by_name(feed);
        move |ticket, is_accepted_now| {
            let known = linked.get(&ticket.name).map(|&task| (&self.tasks[task], &self.links[task].seen));
            let is_accepted = known.map_or(!ticket.is_strangers, |(task, seen)| {
                !task.card.is_unaccepted && (!ticket.is_strangers || wording(seen) == wording(ticket))
            });
            let status = ticket.marks.status;
            match known {
                Some((task, _)) if task.has_lane() && !task.has_ended() => None,
                _ if ticket.flaw.is_some() => ticket.flaw.clone(),
                _ if !is_accepted && !is_accepted_now => {
                    Some(format!("a stranger wrote it; read it, then add `--accept {}`", ticket.name))
                }
                // The status is still our own.
                Some((task, seen)) if task.has_lane() && seen.marks.status == status => None,
                _ => (status != Column::Backlog).then(|| format!("it is {status} in the tracker")),
            }
        }
    }

    /// Follows all of a ticket but its marks.
    fn ticket_read(&mut self, id: TaskId, feed: FeedId, ticket: Ticket) {
        let Link { seen, feed: last_feed, .. } = &self.links[id];
        let new = match ticket.flaw {
            Some(_) => Ticket { flaw: ticket.flaw, ..seen.clone() },
            None => Ticket { marks: seen.marks.clone(), ..ticket },
        };
        if new == *seen && feed == *last_feed {
            return;
        }
        let (old, is_reworded) = (seen.clone(), wording(seen) != wording(&new));
        let task = &self.tasks[id];
        let is_frozen = task.has_lane() && (task.stage != Stage::Queued || new.is_strangers);
        if is_reworded && is_frozen {
            self.record_task(id, "tracker", "its ticket was edited, but its contract is frozen");
        }
        let Some(Task { contract, card, stage, .. }) = self.tasks.edit(id) else { return };
        if is_reworded && !is_frozen {
            *contract = Contract { after: contract.after.clone(), ..new.contract.clone() };
            (card.wish, card.ticked) = (new.wish.clone(), Vec::new());
            card.is_unaccepted |= new.is_strangers;
        }
        if new.contract.after != old.contract.after && (!is_frozen || *stage == Stage::Queued) {
            contract.after = new.contract.after.clone();
        }
        card.priority = if new.priority == old.priority { card.priority } else { new.priority };
        card.due = if new.due == old.due { card.due } else { new.due };
        if is_reworded && !is_frozen {
            self.follow_ticks(id, &Marks::default(), &new.marks);
        }
        let has_other_flaw = new.flaw != old.flaw;
        self.links.update(id, |link| (link.seen, link.feed) = (new, feed));
        if has_other_flaw && !self.tasks[id].has_lane() && !self.tasks[id].has_ended() {
            self.follow_status(id);
        }
    }

    /// A ticket has been looked at: `None` if it is deleted. `is_listed` says that its source still has it.
    pub fn ticket_seen(&mut self, id: TaskId, marks: Option<Marks>, is_listed: bool) {
        let (Some(link), Some(task)) = (self.links.get(id), self.tasks.get(id)) else { return };
        let is_at_work = task.has_lane() && (!task.has_ended() || self.is_owed(link));
        let Some(marks) = marks.filter(|marks| is_listed || marks.status.is_closed() || is_at_work) else {
            return self.lose_ticket(id);
        };
        if marks == link.seen.marks && !link.is_gone {
            return;
        }
        let (is_back, is_ours) = (link.is_gone && !task.has_lane(), link.sending == Some(marks.status));
        let Some(link) = self.links.edit(id) else { return };
        let old = std::mem::replace(&mut link.seen.marks, marks.clone());
        link.is_gone = false;
        self.follow_ticks(id, &old, &marks);
        if marks.status != old.status && is_ours {
            self.written(id, &Write::Status(marks.status), marks.status);
        } else if marks.status != old.status || is_back {
            self.record_task(id, "tracker", format!("its ticket is {}", marks.status));
            self.follow_status(id);
            if old.status.is_closed() && !marks.status.is_closed() {
                self.reopen(id);
            }
        }
    }

    /// A lane carries on, since a file goes missing whenever another branch is checked out.
    fn lose_ticket(&mut self, id: TaskId) {
        if !self.links[id].is_gone {
            self.links.update(id, |link| link.is_gone = true);
            self.record_task(id, "tracker", "its ticket is gone");
            _ = (!self.tasks[id].has_lane()).then(|| self.cancel(id));
        }
    }

    /// An ended lane stays as it ended, so the ticket gets a new task.
    fn reopen(&mut self, id: TaskId) {
        let project = self.project_fed_by(&self.feeds[self.links[id].feed]).filter(|_| self.tasks[id].has_ended());
        if let Some((project, link)) = project.and_then(|project| Some((project, self.links.remove(id)?))) {
            self.add_ticket(project, link.feed, link.seen);
        }
    }

    fn follow_ticks(&mut self, id: TaskId, old: &Marks, new: &Marks) {
        let Task { contract, card, .. } = &self.tasks[id];
        let is_ticked = |(criterion, number): &(&String, usize)| {
            let edit = new.is_ticked(criterion).filter(|&is_ticked| old.is_ticked(criterion) != Some(is_ticked));
            edit.unwrap_or(card.ticked.contains(number))
        };
        let ticked: Vec<_> = contract.criteria.iter().zip(1..).filter(is_ticked).map(|(_, number)| number).collect();
        if ticked != card.ticked {
            self.tasks.update(id, |task| (task.card.ticked, task.card.moved) = (ticked, self.now));
        }
    }

    /// Moves the task to where its ticket stands. A merge that is under way cannot be stopped, so a refusal is let be.
    fn follow_status(&mut self, id: TaskId) {
        use Column::*;
        let (task, Ticket { marks, flaw, .. }) = (&self.tasks[id], &self.links[id].seen);
        let (status, flaw) = (marks.status, flaw.clone());
        _ = match status {
            Done if !task.has_lane() => self.move_task(id, status),
            Done | Cancelled => self.cancel(id),
            InProgress if task.has_lane() => self.retry(id, None),
            _ if task.has_lane() => self.pause(id),
            _ if flaw.is_some() => self.set_aside(id, flaw),
            Backlog | NeedsPlan | AwaitsApproval => self.move_task(id, status),
            InProgress if task.stage == Stage::AwaitingApproval => self.move_task(id, status),
            // Someone else has it in hand.
            InProgress | Blocked => self.set_aside(id, Some(format!("it is {status} in the tracker"))),
        };
        let told = self.tasks[id].ticket_status();
        self.links.update(id, |link| (link.told, link.sending) = (told, None));
    }

    fn set_aside(&mut self, id: TaskId, why: Option<String>) -> Result<()> {
        self.tasks.update(id, |task| task.archived = false);
        self.set_stage(id, Stage::Paused, why);
        Ok(())
    }
}
