//! The usage view: what was spent over time and on what, with budgets and the subscriptions' limits.

mod chart;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use strum::VariantArray;
use terminput::{Event, KeyCode};

use self::chart::Scale;
use super::desk::Desk;
use super::layer::{Flow, Gesture, Layer, plain_key, stepped};
use super::sheet::{Hit, Sheet, below, row};
use super::{bars, figures};
use crate::config::theme::Tone;
use crate::engine::{Grouping, Share, now};
use crate::model::{Level, Model, Result, Seat, Spend, Status, Time, Tokens};
use crate::store::Selection;
use crate::verb::{describe_estimate, describe_limit, dollars, tokens};

/// Each span of time that the view can show, in minutes.
const SPANS: [(&str, i64); 4] = [("hour", 60), ("day", 24 * 60), ("week", 7 * 24 * 60), ("month", 30 * 24 * 60)];
const GROUPINGS: &[Grouping] = <Grouping as VariantArray>::VARIANTS;
const WIDEST: u16 = 140;
const MOST_NOTES: usize = 4;
const REST_BETWEEN_READS: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
struct Question {
    scale: Scale,
    by: Grouping,
    /// What all seats have ever used. While it stands still, so does the answer.
    total: Tokens,
}

struct Answer {
    question: Question,
    over_time: Vec<(Time, Spend)>,
    shares: Vec<Share>,
}

#[derive(Default)]
struct Reading {
    asked: Option<Question>,
    is_under_way: bool,
    answer: Option<Answer>,
}

#[derive(Default)]
pub struct Usage {
    span: usize,
    grouping: usize,
    first: usize,
    reading: Rc<RefCell<Reading>>,
}

impl Usage {
    /// It opens on the last hour if that holds all the workspace's seats, and else on the day.
    pub fn new(desk: &Desk) -> Self {
        let oldest = desk.engine.model().seats_in(desk.workspace).map(|seat| seat.started).min();
        Self { span: oldest.is_some_and(|at| now().since(at) > Duration::from_hours(1)).into(), ..Self::default() }
    }

    fn ask(&self, desk: &Desk, question: Question) {
        let mut reading = self.reading.borrow_mut();
        if reading.is_under_way || reading.asked == Some(question) {
            return;
        }
        let is_refresh = reading.asked.is_some_and(|asked| (asked.scale, asked.by) == (question.scale, question.by));
        (reading.asked, reading.is_under_way) = (Some(question), true);
        let (engine, shared) = (desk.engine.clone(), self.reading.clone());
        let read = async move {
            if is_refresh {
                tokio::time::sleep(REST_BETWEEN_READS).await;
            }
            let selection = Selection { since: question.scale.since, ..Selection::default() };
            let over_time = engine.store.spent_over_time(selection, question.scale.step).await?;
            Result::Ok(Answer { question, over_time, shares: engine.spending(selection, question.by).await? })
        };
        desk.later(read, move |desk, answer| {
            let mut reading = shared.borrow_mut();
            (reading.answer, reading.is_under_way) = (desk.report(answer), false);
            let model = desk.engine.model();
            for answer in reading.answer.iter_mut().filter(|_| desk.stream.masks()) {
                answer.shares.retain(|share| {
                    let is_private =
                        model.any_seat_named(&share.name, share.workspace).is_ok_and(|it| desk.hides(it.id));
                    !(share.turn.is_some() && is_private || share.workspace.is_some_and(|id| desk.hides_workspace(id)))
                });
            }
        });
    }

    fn draw_shares(&mut self, sheet: &mut Sheet, model: &Model, area: Rect, answer: &Answer, total: Spend) {
        let mut shares: Vec<_> = answer.shares.iter().collect();
        match answer.question.by {
            Grouping::Subtree => {}
            Grouping::Turn | Grouping::Day => shares.reverse(),
            _ => shares.sort_by(|a, b| b.spend.priced.total_cmp(&a.spend.priced)),
        }
        let columns = |[input, output, read, written, cost]: [String; 5]| {
            format!("{input:>7}{output:>8}{read:>8}{written:>9}{cost:>12}")
        };
        let (mut heading, rows) = (row(area, 0), below(area, 1));
        let names = ["input", "output", "cached", "written", "list price"].map(String::from);
        sheet.right(&mut heading, sheet.span(Tone::Muted, columns(names)));
        self.first = self.first.min(shares.len().saturating_sub(rows.height.into()));
        let unseen = shares.len().saturating_sub(self.first + usize::from(rows.height));
        let more = if shares.is_empty() { "Nothing was spent.".into() } else { format!("↓ {unseen} more") };
        if unseen > 0 || shares.is_empty() {
            sheet.left(heading, sheet.span(Tone::Muted, more));
        }
        let is_spread = shares.iter().filter_map(|share| share.workspace).any(|id| Some(id) != shares[0].workspace);
        for (share, mut line) in shares[self.first..].iter().zip(rows.rows()) {
            let Tokens { input, output, cache_read, cache_write } = share.spend.tokens;
            let [input, output, read, written] = [input, output, cache_read, cache_write].map(tokens);
            sheet.right(&mut line, columns([input, output, read, written, dollars(share.spend)]));
            let weight = |spend: Spend| match total.cost() {
                Some(_) => (spend.priced * 1e6) as usize,
                None => spend.tokens.total() as usize,
            };
            let gauge = figures::gauge(weight(share.spend), weight(total), usize::from(area.width / 9));
            sheet.right(&mut line, sheet.span(Tone::Muted, format!(" {gauge}")));
            let place = share.workspace.filter(|_| is_spread).map(|id| model.workspaces[id].name.clone());
            let turn = share.turn.as_ref().map(|(number, text)| format!("{number}: {text}"));
            let detail = sheet.span(Tone::Muted, format!(" {}", figures::joined([place, turn])));
            sheet.left(line, Line::from_iter([sheet.span(Tone::Text, "  ".repeat(share.depth) + &share.name), detail]));
        }
    }
}

/// How long a resting seat's cache stays warm. It counts the clock's minutes, so one frame a minute serves all panes.
pub fn warmth(sheet: &mut Sheet, seat: &Seat) -> Option<String> {
    let (now, minute) = (now(), |at: Time| at.0 / chart::MINUTE);
    let left = minute(now.plus(seat.warm_for(now)?)) - minute(now);
    (left > 0 && seat.status() != Status::Working).then(|| {
        let next = Time((minute(now) + 1) * chart::MINUTE);
        sheet.expire_by(tokio::time::Instant::now() + next.since(now));
        format!("warm {left}m")
    })
}

/// Each budget and each limit: how full it is, and what it is.
fn notes(sheet: &Sheet, model: &Model) -> Vec<Line<'static>> {
    let budgets = model.budgets_in_force().map(|budget| {
        let (name, percent) = (model.scope_name(budget.scope), budget.percent());
        let held = if budget.level() == Level::Spent { ", so work waits" } else { "" };
        (percent, format!("{name}: {percent}% of the budget of {}{held}", budget.allowed()))
    });
    let limits = model.limits(now());
    let limits = limits.iter().map(|(agent, limit)| (limit.used_percent as u32, describe_limit(agent, limit)));
    let mut notes: Vec<_> = budgets.chain(limits).collect();
    notes.sort_by_key(|(percent, _)| std::cmp::Reverse(*percent));
    let line = |(percent, words): (u32, String)| {
        let percent = percent.min(100) as u8;
        let gauge = sheet.span(figures::fill_tone(percent), figures::gauge(percent.into(), 100, 5));
        Line::from_iter([gauge, sheet.span(Tone::Text, format!(" {words}"))])
    };
    notes.into_iter().take(MOST_NOTES).map(line).collect()
}

/// Words to choose from, whose clicks are numbered from `first`.
fn tabs(sheet: &mut Sheet, mut line: Rect, words: impl Iterator<Item = String>, chosen: usize, first: usize) -> Rect {
    for (at, word) in words.enumerate() {
        let label = if at == chosen {
            sheet.span(Tone::Accent, word).bold().underlined()
        } else {
            sheet.span(Tone::Muted, word)
        };
        sheet.button(&mut line, Line::from_iter([label, "  ".into()]), Hit::Dialog(Some(first + at)));
    }
    line
}

impl Layer for Usage {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        sheet.caret = None;
        bars::hint(sheet, desk, "", &[("←→", "time"), ("Tab", "sum by"), ("↑↓", "scroll"), ("Esc", "close")]);
        let body = below(Rect { height: desk.screen.height.saturating_sub(1), ..desk.screen }, 1);
        sheet.cover(body, sheet.theme.base());
        sheet.mark(body, Hit::Canvas);
        let inside = sheet.panel(body.centered_horizontally(Constraint::Max(WIDEST)), "usage", Tone::Accent);
        let (model, scale) = (desk.engine.model(), Scale::fitting(SPANS[self.span].1, now(), inside.width));
        let ever: Spend = model.seats.iter().chain(model.former.iter()).filter_map(|seat| seat.spend).sum();
        self.ask(desk, Question { scale, by: GROUPINGS[self.grouping], total: ever.tokens });

        let notes = notes(sheet, &model);
        let heights = [1, 1, inside.height / 3, 1, 1].map(Constraint::Length);
        let [spans, summary, chart, _, groupings, shares, footnotes] = inside.layout(&Layout::vertical(
            heights.into_iter().chain([Constraint::Fill(1), Constraint::Length(notes.len() as u16)]),
        ));
        let mut rest = tabs(sheet, spans, SPANS.iter().map(|(name, _)| name.to_string()), self.span, 0);
        tabs(sheet, groupings, GROUPINGS.iter().map(Grouping::to_string), self.grouping, SPANS.len());
        notes.into_iter().zip(footnotes.rows()).for_each(|(note, line)| _ = sheet.left(line, note));

        let reading = self.reading.clone();
        let Some(answer) = &reading.borrow().answer else { return };
        let total: Spend = answer.over_time.iter().map(|(_, spend)| *spend).sum();
        let words = [
            sheet.span(Tone::Muted, format!("{} tokens  ", figures::tokens(total))),
            sheet.span(Tone::Text, dollars(total)).bold(),
            sheet.span(Tone::Muted, " at list price"),
        ];
        sheet.right(&mut rest, Line::from_iter(words));
        if let Some(estimate) = desk.engine.estimate(total.tokens, Some(desk.workspace)) {
            sheet.left(summary, sheet.span(Tone::Muted, describe_estimate(&estimate)));
        }
        let unit = chart::draw(sheet, chart, answer.question.scale, &answer.over_time);
        let caption = format!("{unit} for each {}", answer.question.scale.step_name);
        sheet.right(&mut row(inside, usize::from(chart.bottom() - inside.y)), sheet.span(Tone::Muted, caption));
        self.draw_shares(sheet, &model, shares, answer, total);
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, _: &mut Desk) -> Flow {
        let is_back = matches!(event, Event::Key(key) if key.modifiers.contains(terminput::KeyModifiers::SHIFT));
        let turned = (self.grouping + if is_back { GROUPINGS.len() - 1 } else { 1 }) % GROUPINGS.len();
        match (Gesture::in_view(event, sheet), plain_key(event)) {
            (Gesture::Cancel | Gesture::ClickOutside, _) => return Flow::Closed,
            (Gesture::Step(by), _) => self.first = self.first.saturating_add_signed(by),
            (Gesture::Click(part), _) if part < SPANS.len() => self.span = part,
            (Gesture::Click(part), _) => (self.grouping, self.first) = (part - SPANS.len(), 0),
            (Gesture::Across(by), _) => self.span = stepped(self.span, by, SPANS.len()),
            (_, Some(KeyCode::Tab)) => (self.grouping, self.first) = (turned, 0),
            _ => {}
        }
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
