//! Keeping the chief informed for few tokens: a briefing when its conversation starts or is compacted, and then only news.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::*;

/// With so many lines of so many characters, a briefing stays under 500 tokens.
const LINES_EACH: usize = 4;
const LINE_WIDTH: usize = 72;
const MOST_NEWS: usize = 12;

/// What the chief has been told.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Told {
    conversation: Option<String>,
    /// Its context's size since. A context only shrinks when it is compacted.
    context: u64,
    items: BTreeSet<(u32, Need)>,
    at: Time,
}

fn section(heading: &str, lines: Vec<String>, most: usize) -> String {
    let more = (lines.len() > most).then(|| format!("- and {} more", lines.len() - most));
    let shown = lines.iter().take(most).map(|line| format!("- {}", headline(line, LINE_WIDTH))).chain(more);
    if lines.is_empty() {
        String::new()
    } else {
        shown.fold(heading.into(), |section, line| format!("{section}\n{line}"))
    }
}

impl Model {
    /// Where everything stands, for the chief or for a person coming back.
    pub fn briefing(&self) -> String {
        let board = self.board();
        let count = |workspace, column| {
            board.iter().filter(|task| task.workspace == workspace && task.column() == column).count()
        };
        let mut projects: Vec<_> = self.projects.iter().collect();
        projects.sort_by_key(|project| project.policy.priority);
        let project_line = |project: &&Project| {
            let [backlog, unplanned, done] =
                [Column::Backlog, Column::NeedsPlan, Column::Done].map(|column| count(project.workspace, column));
            let manner = if project.policy.is_automatic { "auto" } else { "by hand" };
            format!(
                "{} {}, {manner}: {} to do, {done} done",
                self.project_name(project),
                project.policy.priority,
                backlog + unplanned
            )
        };
        let lines = |is_wanted: fn(&Task) -> bool| {
            board.iter().filter(|task| is_wanted(task)).map(|task| self.task_line(task)).collect()
        };
        let working = self.seats.iter().filter(|seat| seat.agent.is_some() && seat.status() == Status::Working).count();
        let inbox: Vec<_> = self.inbox().iter().map(|item| self.item_line(item)).collect();
        let gist = format!("Agents at work: {working}. Decisions waiting: {}.", inbox.len());
        brief::paragraphs([
            gist,
            section("Needs a decision", inbox, LINES_EACH),
            section("Active", lines(|task| task.column() == Column::InProgress || task.is_with_planner()), SLOTS),
            section("Next", lines(|task| task.stage == Stage::Backlog), 2),
            section("Last done", lines(Task::has_ended), 2),
            section("Projects", projects.iter().map(project_line).collect(), LINES_EACH),
        ])
    }

    fn task_line(&self, task: &Task) -> String {
        format!("{}/{} {}: {}", self.workspaces[task.workspace].name, task.name, task.stage, task.contract.title)
    }

    fn item_line(&self, item: &Item) -> String {
        let about = item.task.map(|task| &self.tasks[task].name).or_else(|| Some(&self.any_seat(item.seat?)?.name));
        format!("{} {}{}: {}", item.id, item.kind, about.map(|name| format!(" {name}")).unwrap_or_default(), item.text)
    }

    /// It is told only at its prompt, so all that happened meanwhile goes in one message. Says whether it was.
    pub(super) fn tell_chief(&mut self) -> bool {
        let Some(chief) = self.chief().filter(|chief| {
            chief.agent.is_some() && chief.queue.is_empty() && (chief.is_at_prompt() || chief.is_parked())
        }) else {
            return false;
        };
        let (id, conversation, context) =
            (chief.id, chief.conversation.as_ref().map(|it| it.id.clone()), chief.fill.used.unwrap_or(0));
        let remembers = |told: &&Told| {
            (told.conversation.is_none() || told.conversation == conversation) && context >= told.context / 3 * 2
        };
        let mut inbox = self.inbox();
        inbox.retain(|item| item.seat != Some(id));
        let items = inbox.iter().map(|item| (item.id, item.kind)).collect();
        let (news, context) = match chief.told.as_ref().filter(remembers) {
            None => (self.briefing(), 0),
            Some(told) => (self.news_since(told, &inbox), context),
        };
        let at = chief.told.as_ref().filter(|_| news.is_empty()).map_or(self.now, |told| told.at);
        let is_known =
            |told: &Told| (&told.conversation, told.context, &told.items) == (&conversation, context, &items);
        if !news.is_empty() || !chief.told.as_ref().is_some_and(is_known) {
            self.seats.update(id, |chief| chief.told = Some(Told { conversation, context, items, at }));
        }
        (!news.is_empty()).then(|| self.queue_turn(id, news)).is_some()
    }

    /// Finished tasks are no reason for a turn by themselves; they ride along with the next decision.
    fn news_since(&self, told: &Told, inbox: &[Item]) -> String {
        let line = |item: &Item| {
            let options =
                if item.options.is_empty() { String::new() } else { format!(" [{}]", item.options.join(" / ")) };
            format!("- {}{}", headline(&self.item_line(item), 400), headline(&options, 200).replacen('[', " [", 1))
        };
        let new: Vec<_> = inbox.iter().filter(|item| !told.items.contains(&(item.id, item.kind))).map(line).collect();
        if new.is_empty() {
            return String::new();
        }
        let more = if new.len() > MOST_NEWS { "\n- and more, in `seatmux inbox`" } else { "" };
        let done = self
            .tasks
            .iter()
            .filter(|task| task.stage.is_success() && task.card.moved > told.at)
            .map(|task| self.task_line(task));
        let new = format!("New in the person's inbox\n{}{more}", new[..new.len().min(MOST_NEWS)].join("\n"));
        brief::paragraphs([new, section("Done meanwhile", done.collect(), LINES_EACH)])
    }
}
