//! The inbox. Only questions are stored; every other item is derived, so it goes when its cause does.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::*;

pub const ALLOW: &str = "allow";
pub const DENY: &str = "deny";
pub(super) const RESEND: &str = "resend";
const DROP: &str = "drop";
const MERGE: &str = "merge";
const APPROVE: &str = "approve";
const ACCEPT: &str = "accept";
const RETRY: &str = "retry";
pub(super) const CANCEL: &str = "cancel";
/// How much of a reply or of a check's output an item shows.
const LINES_QUOTED: usize = 5;
const QUOTED_WIDTH: usize = 240;

/// From the most urgent to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Need {
    /// The watchdog's last step.
    Alarm,
    Approval,
    /// A dialog is open in the seat's pane.
    Permission,
    /// A budget is spent.
    Budget,
    Question,
    Blocked,
    Failed,
    /// A planner's spec awaits approval.
    Spec,
    Merge,
    /// A planner has a plan whose next wave can start.
    Plan,
    /// Every lane of a wave has ended.
    Wave,
    /// A builder has ended its turn without handing in.
    Idle,
    /// A budget is nearly spent.
    Warning,
    /// A stranger has written a task.
    Accept,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub id: u32,
    pub kind: Need,
    pub workspace: Option<WorkspaceId>,
    pub seat: Option<SeatId>,
    pub task: Option<TaskId>,
    pub text: String,
    /// Answers that `answer` understands. A question also takes any other text.
    pub options: Vec<String>,
}

impl Item {
    /// It carries the id of its cause.
    pub(super) fn new(id: impl Into<u32>, kind: Need, workspace: Option<WorkspaceId>, text: String) -> Self {
        Self { id: id.into(), kind, workspace, seat: None, task: None, text, options: Vec::new() }
    }

    pub(super) fn about(seat: &Seat, kind: Need, text: String) -> Self {
        Self { seat: Some(seat.id), task: seat.task, ..Self::new(seat.id, kind, Some(seat.workspace), text) }
    }

    pub(super) fn offering(self, options: &[&str]) -> Self {
        Self { options: options.iter().map(|&option| option.into()).collect(), ..self }
    }
}

impl Model {
    /// Held items too: see [`Model::inbox`].
    pub fn all_items(&self) -> Vec<Item> {
        let questions =
            self.questions.iter().filter(|question| question.answer.is_none()).map(|q| self.question_item(q));
        let seats = self.seats.iter().filter_map(|seat| self.seat_item(seat));
        let doubted = self.turns.iter().filter(|turn| turn.progress == Progress::Doubted);
        let seats = seats.chain(doubted.map(|turn| self.doubt_item(turn)));
        let lanes = self.tasks.in_play().filter(|task| !self.lead_will_merge(task)).filter_map(lane_item);
        let mut items: Vec<_> = questions.chain(seats).chain(lanes).chain(self.wave_items()).collect();
        items.extend(self.budgets_in_force().filter_map(|budget| self.budget_item(budget)));
        items.extend(self.feeds.iter().filter_map(Feed::item));
        for alarm in self.alarms.iter().filter(|alarm| alarm.is_ringing()).map(|alarm| self.alarm_item(alarm)) {
            items.retain(|item| alarm.seat.is_none_or(|seat| item.id != seat.0));
            items.push(alarm);
        }
        let rank = self.ranking();
        items.sort_by_cached_key(|item| (item.kind, item.task.map(|task| rank(&self.tasks[task])), item.id));
        items
    }

    fn doubt_item(&self, turn: &Turn) -> Item {
        Item { id: turn.id.0, ..Item::about(&self.seats[turn.seat], Need::Failed, turn.doubt()) }
            .offering(&[RESEND, DROP])
    }

    fn seat_item(&self, seat: &Seat) -> Option<Item> {
        if let Some(dialog) = &seat.post.dialog {
            let item = Item { id: dialog.id, ..Item::about(seat, Need::Permission, dialog.text.clone()) };
            return Some(item.offering(if dialog.takes_answer() { &[ALLOW, DENY] } else { &[] }));
        }
        let task = seat.task.map(|task| &self.tasks[task]);
        let (kind, text) = match seat.trouble() {
            _ if seat.is_cut_off() => {
                (Need::Failed, format!("{}; `seatmux resume --all` brings it back", Exit::CutOff))
            }
            // The lane's own item speaks for a builder or verifier that has gone.
            _ if seat.agent.is_none() || seat.exit.is_some() && task.is_some() => return None,
            _ if seat.is_held_up() => return None,
            Some(trouble) if self.doubted(seat.id).any(|turn| turn.doubt() == trouble) => return None,
            Some(trouble) => (Need::Failed, trouble),
            _ if !seat.is_done() || self.is_asking(seat.id) => return None,
            _ => match task.filter(|task| seat.role == Role::Builder && task.is_with_builder()) {
                Some(task) if seat.speaks_for_itself() => (Need::Idle, idleness(task, &self.charter(task).rules, seat)),
                _ => return Some(seat.ties.plan.as_ref()?.item(seat)),
            },
        };
        Some(Item::about(seat, kind, text))
    }
}

/// With what a person needs to tell a wrong check from a lost builder.
fn idleness(task: &Task, rules: &Rules, builder: &Seat) -> String {
    let cause = task.note.as_ref().map(|cause| format!("{cause}, and it ")).unwrap_or_default();
    let fault = task.ruling().map_or_else(|| failed_output(task), |ruling| last_lines(&ruling.reason));
    let reply = builder.reply.as_deref().map(last_lines).filter(|reply| !reply.is_empty());
    let reply = reply.map(|reply| format!("Its last reply:\n{reply}")).unwrap_or_default();
    let is_checks = matches!(task.checks(), Some(Checks::Failed { command, .. }) if rules.runs(command));
    let remedy =
        if is_checks { "If the check is wrong, mend .seatmux/project.toml and run `seatmux trust`." } else { "" };
    brief::paragraphs([format!("{cause}ended its turn without handing in"), fault, reply, remedy.into()])
}

fn failed_output(task: &Task) -> String {
    if let Some(Checks::Failed { output, .. }) = task.checks() { last_lines(output) } else { String::new() }
}

fn last_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().rev().filter(|line| !line.trim().is_empty()).take(LINES_QUOTED).collect();
    lines.iter().rev().map(|line| format!("  {}", headline(line, QUOTED_WIDTH))).collect::<Vec<_>>().join("\n")
}

fn lane_item(task: &Task) -> Option<Item> {
    let (kind, text, options) = match (task.stage, &task.note) {
        _ if task.card.is_unaccepted && !task.has_ended() => {
            (Need::Accept, format!("a stranger wrote: {}", brief::contract(task)), &[ACCEPT, CANCEL][..])
        }
        (Stage::AwaitingApproval, _) => (Need::Spec, brief::spec(task), &[APPROVE, CANCEL][..]),
        (Stage::Blocked, note) => (
            Need::Blocked,
            brief::paragraphs([note.clone().unwrap_or_default(), failed_output(task)]),
            &[RETRY, CANCEL][..],
        ),
        (Stage::Cosigned, Some(refusal)) => (Need::Merge, refusal.clone(), &[MERGE][..]),
        (Stage::Cosigned, None) => (Need::Merge, "cosigned, and ready to merge".into(), &[MERGE][..]),
        _ => return None,
    };
    let item = Item::new(task.id, kind, Some(task.workspace), text).offering(options);
    Some(Item { seat: task.lane.builder, task: Some(task.id), ..item })
}
