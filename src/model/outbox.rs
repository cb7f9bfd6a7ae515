//! From the tasks to a tracker: the status, ticks and progress comments that each ticket is owed.

use std::time::Duration;

use super::*;

const BETWEEN_COMMENTS: Duration = Duration::from_secs(30 * 60);
const LONGEST_QUOTE: usize = 300;

impl Task {
    /// What its ticket should say, if it should say anything. To drop a task here is not to close it for everyone.
    pub(super) fn ticket_status(&self) -> Option<Column> {
        match self.stage {
            Stage::Queued => None,
            Stage::Cancelled => self.lane.base.is_some().then_some(Column::Backlog),
            _ => Some(self.column()),
        }
    }

    /// Its status does not say it all. A lane between two steps waits, so that a comment is not spent on a moment.
    fn has_news(&self) -> bool {
        match self.stage {
            Stage::Cancelled | Stage::Checking | Stage::Verifying | Stage::Merging => false,
            Stage::Blocked => true,
            _ => self.has_lane() && (self.lane.round > 0 || !self.card.comments.is_empty()),
        }
    }

    /// An agent's words stand as code, in which no tracker finds a mention, a link or a command.
    fn progress(&self, mask: impl Fn(&str) -> String) -> String {
        let quoted = |text: &str| format!("`{}`", headline(&mask(text), LONGEST_QUOTE).replace('`', "'"));
        let (met, criteria) = (self.card.ticked.len(), self.contract.criteria.len());
        let parts = [
            Some(
                self.note
                    .as_ref()
                    .map_or(format!("{}.", self.stage), |note| format!("{}: {}.", self.stage, quoted(note))),
            ),
            (criteria > 0).then(|| format!("{met} of {criteria} criteria met.")),
            self.card.comments.last().map(|comment| format!("Last word: {}", quoted(&comment.text))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl Model {
    /// In the order in which they are to be made.
    pub fn writes(&self, link: &Link) -> Vec<Write> {
        let task = &self.tasks[link.task];
        let ticks = task.contract.criteria.iter().zip(1..).filter_map(|(criterion, number)| {
            let is_met = task.card.ticked.contains(&number);
            let is_due =
                link.seen.marks.is_ticked(criterion)? != is_met && (is_met || link.our_ticks.contains(criterion));
            is_due.then(|| Write::Tick { criterion: criterion.clone(), is_met })
        });
        let status = task.ticket_status().filter(|&status| Some(status) != link.told).map(Write::Status);
        let all = status.into_iter().chain(ticks).chain(link.comment.clone().map(Write::Comment));
        all.filter(|_| !link.is_gone).collect()
    }

    /// When it may next be given a comment, if there is something to say.
    pub fn comment_due(&self, link: &Link) -> Option<Time> {
        let task = &self.tasks[link.task];
        let has_news = !link.is_gone && link.comment.is_none() && task.has_news() && task.card.moved > link.reported;
        has_news.then_some(link.next_comment)
    }

    pub(super) fn is_owed(&self, link: &Link) -> bool {
        self.comment_due(link).is_some() || !self.writes(link).is_empty()
    }

    /// Fixes the words of each comment that is due, so that a second try can tell whether the first arrived.
    pub fn draft_comments(&mut self, feed: FeedId, mask: impl Fn(&str) -> String) {
        let due = self.links_of(feed).filter(|link| self.comment_due(link).is_some_and(|due| due <= self.now));
        for id in due.map(|link| link.task).collect::<Vec<_>>() {
            let (task, Some(link)) = (&self.tasks[id], self.links.edit(id)) else { continue };
            (link.comment, link.reported) =
                (Some(Bulletin { at: self.now, text: task.progress(&mask) }), task.card.moved);
        }
    }

    pub fn writing(&mut self, id: TaskId, write: &Write) {
        match (self.links.edit(id), write) {
            (Some(link), Write::Status(to)) => link.sending = Some(*to),
            (Some(link), Write::Tick { criterion, is_met: true }) => link.our_ticks.push(criterion.clone()),
            _ => {}
        }
    }

    /// The write has arrived, and has left the ticket at `status`.
    pub fn written(&mut self, id: TaskId, write: &Write, status: Column) {
        let Some(link) = self.links.edit(id) else { return };
        match write {
            Write::Status(to) => (link.told, link.sending, link.seen.marks.status) = (Some(*to), None, status),
            Write::Tick { criterion, is_met } => {
                let boxes = link.seen.marks.boxes.iter_mut().filter(|(text, _)| text == criterion);
                boxes.for_each(|(_, is_ticked)| *is_ticked = *is_met);
                link.our_ticks.retain(|ours| *is_met || ours != criterion);
            }
            Write::Comment(_) => (link.comment, link.next_comment) = (None, self.now.plus(BETWEEN_COMMENTS)),
        }
    }
}
