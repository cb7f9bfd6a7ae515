//! The inbox as a dialog: each item on a line, the selected one in full, and its answer one key away.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use serde_json::json;
use terminput::{Event, KeyCode};

use super::bars;
use super::desk::Desk;
use super::dialog::{Editor, place};
use super::figures;
use super::layer::{Flow, Gesture, Layer, plain_key, stepped};
use super::sheet::{Hit, Sheet, after, below, row, scroll_to};
use crate::config::theme::Tone;
use crate::engine::GLIMPSE_LINES;
use crate::model::{Clearance, Item, Model, Need, TaskId, brief, headline};
use crate::verb::Command;

const WIDTH: usize = 88;
const MOST_LISTED: usize = 6;

#[derive(Clone, Copy)]
enum Part {
    Item(u32),
    Option(usize),
    Pane,
    Change,
    Reply,
}

pub struct Inbox {
    selected: Option<u32>,
    reply: Editor,
    /// Until the person has begun an answer of their own, a digit picks an option.
    typing: bool,
    /// The next answer goes in the log of decisions too.
    keeps: bool,
    first: usize,
    scrolled: usize,
    parts: Vec<Part>,
    /// Items whose answers are on their way.
    answered: Vec<u32>,
}

/// Whom an item is about.
pub fn subject(model: &Model, item: &Item) -> String {
    let seat = item.seat.and_then(|seat| model.any_seat(seat)).map(|seat| &seat.name);
    let task = item.task.filter(|_| seat.is_none() || matches!(item.kind, Need::Merge | Need::Blocked | Need::Spec));
    let otherwise = match (item.kind, item.workspace) {
        (Need::Budget | Need::Warning, _) if !item.options.is_empty() => "budget",
        (_, Some(workspace)) => &model.workspaces[workspace].name,
        _ => "seatmux",
    };
    task.map(|task| &model.tasks[task].name).or(seat).cloned().unwrap_or_else(|| otherwise.into())
}

fn takes_text(item: &Item) -> bool {
    matches!(
        item.kind,
        Need::Budget | Need::Spec | Need::Plan | Need::Question | Need::Blocked | Need::Failed | Need::Idle
    )
}

fn mergeable(item: &Item) -> Option<TaskId> {
    item.task.filter(|_| item.kind == Need::Merge)
}

/// The item, and what a person needs to judge it.
fn detail(desk: &Desk, item: &Item) -> String {
    let model = desk.engine.model();
    let lane = mergeable(item).map(|task| &model.tasks[task]).map(|task| {
        let reason = task.ruling().map(|ruling| headline(&ruling.reason, 400)).unwrap_or_default();
        format!("{}\n{}\n{}: {reason}", task.contract.title, figures::lane(task), task.lane.verifier_agent.name)
    });
    // Cut out of its screen, a secret could lose the label or the start by which it is known.
    let screen = || {
        let plain = desk.engine.screen_behind(item)?;
        let text = if desk.stream.masks() { desk.last_words(item.seat?, GLIMPSE_LINES).join("\n") } else { plain };
        Some(format!("Its pane ends with:\n{text}"))
    };
    let more = lane.or_else(screen).filter(|_| !item.seat.is_some_and(|seat| desk.hides(seat)));
    brief::paragraphs([item.text.trim_end().into()].into_iter().chain(more))
}

fn labelled(sheet: &Sheet, key: &str, text: &str) -> Line<'static> {
    Line::from_iter([sheet.span(Tone::Accent, format!("{key:>5}  ")), sheet.span(Tone::Text, text)])
}

impl Inbox {
    pub fn at(selected: Option<u32>) -> Inbox {
        let reply = Editor::line("your answer");
        Inbox {
            selected,
            reply,
            typing: false,
            keeps: false,
            first: 0,
            scrolled: 0,
            parts: Vec::new(),
            answered: Vec::new(),
        }
    }

    fn items(&self, desk: &Desk) -> Vec<Item> {
        desk.inbox().into_iter().filter(|item| !self.answered.contains(&item.id)).collect()
    }

    fn select(&mut self, id: Option<u32>) {
        if std::mem::replace(&mut self.selected, id) != id {
            self.reply.set("");
            (self.scrolled, self.typing, self.keeps) = (0, false, false);
        }
    }

    fn answer(&mut self, desk: &mut Desk, item: &Item, text: &str) -> Flow {
        self.settle(desk, item, Command::new("answer", json!({ "id": item.id, "text": text, "keep": self.keeps })))
    }

    fn settle(&mut self, desk: &mut Desk, item: &Item, command: crate::Result<Command>) -> Flow {
        if desk.report(desk.check_drives()).is_none() {
            return Flow::Taken;
        }
        desk.report(command).into_iter().for_each(|command| desk.run(command, |_| {}));
        self.answered.push(item.id);
        self.select(None);
        if self.items(desk).is_empty() { Flow::Closed } else { Flow::Taken }
    }

    fn part(&mut self, part: Part) -> Hit {
        self.parts.push(part);
        Hit::Dialog(Some(self.parts.len() - 1))
    }

    fn draw_list(&mut self, sheet: &mut Sheet, model: &Model, area: Rect, items: &[Item], selected: usize) {
        self.first = scroll_to(self.first, selected, area.height.into(), items.len());
        for (item, line) in items[self.first..].iter().zip(area.rows()) {
            let ((glyph, tone), mut rest) = (figures::need_glyph(item.kind), line);
            sheet.right(&mut rest, sheet.span(Tone::Muted, format!(" {}", item.kind)));
            let words = [
                sheet.span(tone, format!("{glyph} ")),
                sheet.span(Tone::Text, format!("{:<11} ", subject(model, item))).bold(),
                sheet.span(Tone::Muted, headline(&item.text, WIDTH)),
            ];
            sheet.left(rest, Line::from_iter(words));
            sheet.mark(line, self.part(Part::Item(item.id)));
            if Some(item.id) == self.selected {
                sheet.select(line.outer(Margin::new(1, 0)));
            }
        }
    }

    fn draw_answers(&mut self, sheet: &mut Sheet, area: Rect, item: &Item) {
        let options = item
            .options
            .iter()
            .enumerate()
            .map(|(n, text)| ((n + 1).to_string(), headline(text, WIDTH), Part::Option(n)));
        let pane = item.seat.map(|_| ("Enter".into(), "go to its pane".into(), Part::Pane));
        let change = mergeable(item).map(|_| ("d".into(), "see its change".into(), Part::Change));
        let mut rows = area.rows();
        for ((key, text, part), line) in options.chain(change).chain(pane).zip(&mut rows) {
            sheet.left(line, labelled(sheet, &key, &text));
            sheet.mark(line, self.part(part));
        }
        if let Some(line) = rows.next().filter(|_| takes_text(item)) {
            sheet.mark(line, self.part(Part::Reply));
            if self.typing || item.options.is_empty() {
                let prompt = sheet.left(line, sheet.span(Tone::Accent, "› "));
                self.reply.draw(sheet, after(line, prompt.width), true);
            } else {
                sheet.left(line, labelled(sheet, "Tab", "write another answer"));
            }
        }
    }
}

impl Layer for Inbox {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        // A seat or a task may need someone again, under the same id.
        self.answered.retain(|&answered| desk.engine.model().item(answered).is_ok());
        let (items, model) = (self.items(desk), desk.engine.model());
        let index = items.iter().position(|item| Some(item.id) == self.selected).unwrap_or(0);
        self.select(items.get(index).map(|item| item.id));
        self.parts.clear();
        sheet.caret = None;
        bars::hint(
            sheet,
            desk,
            "",
            &[
                ("↑↓", "choose"),
                ("Alt+s", "snooze"),
                ("Alt+k", if self.keeps { "✓ keep as a decision" } else { "keep the answer" }),
                ("Esc", "close"),
            ],
        );
        let Some(item) = items.get(index) else {
            let inside = sheet.panel(place(desk.screen, WIDTH, 3), "inbox", Tone::Accent);
            sheet.left(inside, sheet.span(Tone::Muted, "Nothing needs you."));
            return;
        };
        let lines = sheet.wrap(&detail(desk, item), place(desk.screen, WIDTH, 0).width.saturating_sub(4));
        let listed = items.len().min(MOST_LISTED);
        let others = [mergeable(item).is_some(), item.seat.is_some(), takes_text(item)];
        let answers = item.options.len() + others.into_iter().filter(|&is_there| is_there).count();
        let area = place(desk.screen, WIDTH, listed + lines.len() + answers + 4);
        let inside = sheet.panel(area, &format!("inbox · {}", items.len()), Tone::Accent);
        self.draw_list(sheet, &model, Rect { height: inside.height.min(listed as u16), ..inside }, &items, index);
        sheet.rule(row(inside, listed));
        let detail = below(inside, listed + 1);
        let read = usize::from(detail.height).saturating_sub(answers + 1).max(1);
        self.scrolled = self.scrolled.min(lines.len().saturating_sub(read));
        for (line, row) in lines.iter().skip(self.scrolled).take(read).zip(detail.rows()) {
            sheet.left(row, line.as_str());
        }
        if let more @ 1.. = lines.len().saturating_sub(self.scrolled + read) {
            sheet.left(row(detail, read), sheet.span(Tone::Attention, format!("{more} more lines: PageDown")));
        }
        self.draw_answers(sheet, below(detail, read + 1), item);
    }

    fn open_to(&self) -> Clearance {
        Clearance::Watcher
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        let (items, gesture) = (self.items(desk), Gesture::of(event, sheet));
        if matches!(gesture, Gesture::Cancel | Gesture::ClickOutside) {
            return Flow::Closed;
        }
        // An answer is only ever for the item that was on screen.
        let Some(index) = items.iter().position(|item| Some(item.id) == self.selected) else { return Flow::Taken };
        let item = &items[index];
        match event.as_key().filter(|key| key.modifiers == terminput::ALT).map(|key| key.code) {
            Some(KeyCode::Char('s')) => {
                return self.settle(desk, item, Command::new("snooze", json!({ "id": item.id })));
            }
            Some(KeyCode::Char('k')) => {
                self.keeps ^= true;
                return Flow::Taken;
            }
            _ => {}
        }
        let numbered = match plain_key(event) {
            Some(KeyCode::Char(digit @ '1'..='9')) if !self.typing => Some(digit as usize - '1' as usize),
            _ => None,
        };
        let part = match gesture {
            Gesture::Click(part) => self.parts.get(part).copied(),
            Gesture::Confirm if !self.reply.is_empty() => return self.answer(desk, item, &self.reply.text()),
            Gesture::Confirm => Some(Part::Pane),
            Gesture::Step(by @ (-1 | 1)) => Some(Part::Item(items[stepped(index, by, items.len())].id)),
            Gesture::Step(by) => {
                self.scrolled = self.scrolled.saturating_add_signed(by);
                None
            }
            _ if plain_key(event) == Some(KeyCode::Char('d')) && mergeable(item).is_some() => Some(Part::Change),
            _ if plain_key(event) == Some(KeyCode::Tab) => Some(Part::Reply),
            _ => numbered.filter(|number| *number < item.options.len()).map(Part::Option),
        };
        match (part, item.seat) {
            (Some(Part::Item(id)), _) => self.select(Some(id)),
            (Some(Part::Option(number)), _) if number < item.options.len() => {
                return self.answer(desk, item, &item.options[number]);
            }
            (Some(Part::Pane), Some(seat)) => {
                desk.jump(seat);
                return Flow::Closed;
            }
            (Some(Part::Change), _) => {
                let task = mergeable(item).map(|id| {
                    let task = &desk.engine.model().tasks[id];
                    desk.name_from_here(task.workspace, &task.name)
                });
                desk.report(Command::new("review", json!({ "task": task })))
                    .into_iter()
                    .for_each(|review| desk.run(review, |_| {}));
            }
            (Some(Part::Reply), _) => self.typing = takes_text(item),
            (None, _) if takes_text(item) => self.typing |= self.reply.handle(event),
            _ => {}
        }
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
