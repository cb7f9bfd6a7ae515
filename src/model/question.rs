//! Questions and requests for approval: the only items of the inbox that are stored.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub id: QuestionId,
    pub seat: Option<SeatId>,
    pub text: String,
    pub options: Vec<String>,
    /// An agent wants to do what its role does not allow. Only a person may answer.
    pub is_approval: bool,
    /// Whether the verb that asked still waits. If not, the answer goes to the seat as a message.
    pub awaited: bool,
    pub answer: Option<String>,
}

impl Model {
    pub(super) fn question_item(&self, question: &Question) -> Item {
        let seat = question.seat.and_then(|seat| self.seats.get(seat));
        Item {
            id: question.id.0,
            kind: if question.is_approval { Need::Approval } else { Need::Question },
            workspace: seat.map(|seat| seat.workspace),
            seat: question.seat,
            task: seat.and_then(|seat| seat.task),
            text: question.text.clone(),
            options: question.options.clone(),
        }
    }

    pub fn is_asking(&self, seat: SeatId) -> bool {
        self.questions.iter().any(|question| question.seat == Some(seat) && question.answer.is_none())
    }

    pub fn ask(&mut self, seat: Option<SeatId>, text: String, options: Vec<String>) -> Result<QuestionId> {
        check_message(&text)?;
        let id = self.add_question(seat, text, options, false);
        self.refer_to_parent(id);
        Ok(id)
    }

    pub fn ask_approval(&mut self, seat: SeatId, action: &str) -> QuestionId {
        self.add_question(Some(seat), format!("wants to {action}"), vec![ALLOW.into(), DENY.into()], true)
    }

    fn add_question(
        &mut self,
        seat: Option<SeatId>,
        text: String,
        options: Vec<String>,
        is_approval: bool,
    ) -> QuestionId {
        let id = QuestionId(self.next_id());
        seat.into_iter().for_each(|seat| self.record_seat(seat, "asked", &text));
        seat.into_iter().for_each(|seat| self.wake(seat));
        self.questions.insert(id, Question { id, seat, text, options, is_approval, awaited: true, answer: None });
        id
    }

    pub(super) fn answer_question(&mut self, id: QuestionId, answer: &str) {
        let Some(question) = self.questions.edit(id) else { return };
        question.answer = Some(answer.into());
        let (seat, awaited) = (question.seat, question.awaited);
        seat.into_iter().for_each(|seat| self.record_seat(seat, "answered", answer));
        seat.into_iter().for_each(|seat| self.wake(seat));
        if !awaited {
            self.asker_left(id);
        }
    }

    /// The verb that asked has its answer.
    pub fn answer_taken(&mut self, id: QuestionId) {
        self.questions.remove(id);
    }

    /// The verb that asked no longer waits, as when an agent's tool call times out.
    pub fn asker_left(&mut self, id: QuestionId) {
        let Some(question) = self.questions.edit(id) else { return };
        question.awaited = false;
        let agent = question.seat.filter(|&seat| self.seats.get(seat).is_some_and(|seat| seat.agent.is_some()));
        match (agent.filter(|_| !question.is_approval), &question.answer) {
            (Some(_), None) => return,
            (Some(seat), Some(answer)) => {
                let message = format!("You asked: {}\n\nThe answer: {answer}", question.text);
                self.queue_turn(seat, message);
            }
            (None, _) => {}
        }
        self.questions.remove(id);
    }

    pub(super) fn forget_questions_of(&mut self, seat: SeatId) {
        self.questions.retain(|question| question.seat != Some(seat));
    }
}
