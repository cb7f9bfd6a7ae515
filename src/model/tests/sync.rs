//! Tickets and tasks, kept in step.

use crate::model::*;

const MINUTE: i64 = 60_000;

fn ticket(text: &str) -> Ticket {
    let contract = Contract { text: text.into(), ..Contract::default() };
    Ticket { name: "cart".into(), contract, is_strangers: true, ..Ticket::default() }
}

fn board() -> (Model, FeedId, TaskId) {
    let mut model = Model::default();
    model.step(Time(0), |model| model.open_project("/shop".as_ref(), None)).0.unwrap();
    let feed = model.feeds.iter().next().unwrap().id;
    model.step(Time(0), |model| model.tickets_read(feed, vec![ticket("Mend it.")]));
    let task = model.task_named("cart", None).unwrap().id;
    (model, feed, task)
}

#[test]
fn a_strangers_new_words_need_a_new_acceptance() {
    let (mut model, feed, task) = board();
    model.accept(task);
    model.tickets_read(feed, vec![Ticket { priority: Priority(1), ..ticket("Mend it.") }]);
    assert!(!model.tasks[task].card.is_unaccepted);
    assert!(model.why_held(&model.feeds[feed])(&ticket("Break it."), false).is_some());
    model.tickets_read(feed, vec![ticket("Break it.")]);
    assert!(model.tasks[task].card.is_unaccepted);
}

#[test]
fn a_task_with_news_each_minute_gets_a_comment_each_half_hour_and_a_quiet_one_none() {
    let (mut model, feed, task) = board();
    model.not_started(task, ErrorKind::Failed.because("stuck"));
    let mut posted = Vec::new();
    for minute in 1..200 {
        model.step(Time(minute * MINUTE), |model| {
            if minute <= 50 {
                model.comment(task, "cart".into(), format!("`@all` step {minute}")).unwrap();
            }
            model.draft_comments(feed, str::to_uppercase);
            if let Some(comment) = model.links[task].comment.clone() {
                posted.push((minute, comment.text.clone()));
                model.written(task, &Write::Comment(comment), Column::Blocked);
            }
        });
    }
    let comment = |step| format!("blocked: `STUCK`. Last word: `'@ALL' STEP {step}`");
    assert_eq!(posted, [(1, comment(1)), (31, comment(31)), (61, comment(50))]);
}
