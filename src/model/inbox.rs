//! The inbox. Only questions are stored; every other item is derived, so it goes when its cause does.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::*;

pub const ALLOW: &str = "allow";
pub const DENY: &str = "deny";
const RESEND: &str = "resend";
const DROP: &str = "drop";
const MERGE: &str = "merge";
const APPROVE: &str = "approve";
const ACCEPT: &str = "accept";
const RETRY: &str = "retry";
const CANCEL: &str = "cancel";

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

impl Model {
    /// Held items too: see [`Model::inbox`].
    pub fn all_items(&self) -> Vec<Item> {
        let questions =
            self.questions.iter().filter(|question| question.answer.is_none()).map(|q| self.question_item(q));
        let seats = self.seats.iter().filter_map(|seat| self.seat_item(seat));
        let doubted = self.turns.iter().filter(|turn| turn.progress == Progress::Doubted);
        let seats = seats.chain(doubted.map(|turn| self.doubt_item(turn)));
        let lanes = self.tasks.in_play().filter(|task| !self.lead_will_merge(task)).filter_map(lane_item);
        let mut items: Vec<_> = questions.chain(seats).chain(lanes).collect();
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
        let options = vec![RESEND.into(), DROP.into()];
        Item { id: turn.id.0, options, ..item_of(&self.seats[turn.seat], Need::Failed, turn.doubt()) }
    }

    fn seat_item(&self, seat: &Seat) -> Option<Item> {
        if let Some(dialog) = &seat.post.dialog {
            let options = if dialog.takes_answer() { vec![ALLOW.into(), DENY.into()] } else { Vec::new() };
            return Some(Item { id: dialog.id, options, ..item_of(seat, Need::Permission, dialog.text.clone()) });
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
            _ if seat.role == Role::Builder && task.is_some_and(Task::is_with_builder) && seat.is_done() => {
                let has_stopped = seat.speaks_for_itself() && !self.is_asking(seat.id);
                has_stopped.then(|| (Need::Idle, "ended its turn without handing in".into()))?
            }
            _ => return None,
        };
        Some(item_of(seat, kind, text))
    }

    pub fn answer(&mut self, id: u32, text: &str, actor: Actor) -> Result<()> {
        let item = self.item(id)?;
        check_message(text)?;
        let is_for_person = match item.kind {
            Need::Permission => !self.delegated_to(actor).permissions,
            kind => matches!(kind, Need::Approval | Need::Accept | Need::Budget | Need::Warning),
        };
        match item.seat.and_then(|seat| self.any_seat(seat)) {
            _ if actor == Actor::Person => {}
            _ if matches!(actor, Actor::Seat(_, Role::Chief)) && !is_for_person => {}
            Some(seat) if !is_for_person => self.check_directs(actor, seat)?,
            _ => return Err(ErrorKind::Refused.because("only a person may answer that")),
        }
        let option = item.options.iter().find(|option| option.eq_ignore_ascii_case(text.trim())).map(String::as_str);
        match (item.kind, item.task, option) {
            (Need::Question, ..) | (Need::Approval, _, Some(_)) => {
                self.answer_question(QuestionId(id), option.unwrap_or(text));
                Ok(())
            }
            (Need::Budget | Need::Warning, ..) => self.answer_budget(BudgetId(id), option.unwrap_or(text)),
            (Need::Alarm, ..) => {
                self.dismiss_alarm(AlarmId(id));
                item.seat
                    .filter(|_| option.is_none())
                    .map_or(Ok(()), |seat| self.send(seat, text.into(), actor).map(drop))
            }
            (Need::Spec | Need::Accept, Some(task), Some(CANCEL)) => self.cancel(task),
            (Need::Spec, Some(task), None) => self.ask_for_changes(task, text),
            (Need::Spec | Need::Accept, Some(task), Some(option)) => {
                if option == APPROVE {
                    self.approve(task)
                } else {
                    self.accept(task)
                }
                Ok(())
            }
            (Need::Merge, Some(task), Some(MERGE)) => self.merge(task, actor, None),
            (Need::Blocked, Some(task), Some(CANCEL)) => self.cancel(task),
            (Need::Blocked, Some(task), _) => self.retry(task, option.is_none().then_some(text)),
            (Need::Permission, _, Some(answer)) => {
                item.seat.into_iter().for_each(|seat| self.answer_dialog(seat, answer, actor));
                Ok(())
            }
            (Need::Permission, ..) if item.options.is_empty() => {
                Err(ErrorKind::Refused.because("this dialog is answered in its pane"))
            }
            (Need::Failed, _, Some(answer)) => self.settle_doubt(TurnId(id), answer == RESEND),
            (Need::Failed | Need::Idle, ..) if item.options.is_empty() => {
                self.send(SeatId(id), text.into(), actor).map(drop)
            }
            _ => Err(Error::unknown("answer", text, item.options.iter().map(String::as_str))),
        }
    }
}

fn item_of(seat: &Seat, kind: Need, text: String) -> Item {
    let (id, workspace) = (seat.id.0, Some(seat.workspace));
    Item { id, kind, workspace, seat: Some(seat.id), task: seat.task, text, options: Vec::new() }
}

fn lane_item(task: &Task) -> Option<Item> {
    let (kind, text, options) = match (task.stage, &task.note) {
        _ if task.card.is_unaccepted && !task.has_ended() => {
            (Need::Accept, format!("a stranger wrote: {}", brief::contract(task)), &[ACCEPT, CANCEL][..])
        }
        (Stage::AwaitingApproval, _) => (Need::Spec, brief::spec(task), &[APPROVE, CANCEL][..]),
        (Stage::Blocked, note) => (Need::Blocked, note.clone().unwrap_or_default(), &[RETRY, CANCEL][..]),
        (Stage::Cosigned, Some(refusal)) => (Need::Merge, refusal.clone(), &[MERGE][..]),
        (Stage::Cosigned, None) => (Need::Merge, "cosigned, and ready to merge".into(), &[MERGE][..]),
        _ => return None,
    };
    let options = options.iter().map(|&option| option.into()).collect();
    Some(Item {
        id: task.id.0,
        kind,
        workspace: Some(task.workspace),
        seat: task.lane.builder,
        task: Some(task.id),
        text,
        options,
    })
}
