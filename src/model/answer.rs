//! Who may answer an item of the inbox, and what each answer does.

use super::*;

impl Model {
    /// What is left for a verb to do, if anything.
    pub fn answer(&mut self, id: u32, text: &str, actor: Actor) -> Result<Option<WaveOrder>> {
        let item = self.item(id)?;
        check_message(text)?;
        self.check_may_answer(&item, actor)?;
        let option = item.options.iter().find(|option| option.eq_ignore_ascii_case(text.trim())).map(String::as_str);
        match (item.kind, item.seat, item.task, option) {
            (Need::Question, ..) | (Need::Approval, .., Some(_)) => {
                self.answer_question(QuestionId(id), option.unwrap_or(text))
            }
            (Need::Budget | Need::Warning, ..) => self.answer_budget(BudgetId(id), option.unwrap_or(text))?,
            (Need::Alarm, seat, ..) => {
                self.dismiss_alarm(AlarmId(id));
                seat.filter(|_| option.is_none()).map(|seat| self.send(seat, text.into(), actor)).transpose()?;
            }
            (_, _, Some(task), Some(CANCEL)) => self.cancel(task)?,
            (Need::Spec, _, Some(task), None) => self.ask_for_changes(task, text)?,
            (Need::Spec, _, Some(task), Some(_)) => self.approve(task),
            (Need::Accept, _, Some(task), Some(_)) => self.accept(task),
            (Need::Merge, _, Some(task), Some(_)) => self.merge(task, actor, None)?,
            (Need::Blocked, _, Some(task), _) => self.retry(task, option.is_none().then_some(text))?,
            (Need::Plan, Some(planner), _, Some(option)) => return Ok(self.answer_plan(planner, option)),
            (Need::Wave, .., Some(option)) => return Ok(Some(self.answer_wave(WaveId(id), option))),
            (Need::Permission, Some(seat), _, Some(answer)) => self.answer_dialog(seat, answer, actor),
            (Need::Permission, ..) if item.options.is_empty() => {
                return Err(ErrorKind::Refused.because("this dialog is answered in its pane"));
            }
            (Need::Failed, .., Some(answer)) => self.settle_doubt(TurnId(id), answer == RESEND)?,
            (Need::Failed | Need::Idle | Need::Plan, Some(seat), ..) if seat.0 == id => {
                _ = self.send(seat, text.into(), actor)?
            }
            _ => return Err(Error::unknown("answer", text, item.options.iter().map(String::as_str))),
        }
        Ok(None)
    }

    fn check_may_answer(&self, item: &Item, actor: Actor) -> Result<()> {
        let is_for_person = match item.kind {
            Need::Permission => !self.delegated_to(actor).permissions,
            kind => matches!(kind, Need::Approval | Need::Accept | Need::Budget | Need::Warning),
        };
        match item.seat.and_then(|seat| self.any_seat(seat)) {
            _ if actor == Actor::Person => Ok(()),
            _ if matches!(actor, Actor::Seat(_, Role::Chief)) && !is_for_person => Ok(()),
            Some(seat) if !is_for_person => self.check_directs(actor, seat),
            _ => Err(ErrorKind::Refused.because("only a person may answer that")),
        }
    }
}
