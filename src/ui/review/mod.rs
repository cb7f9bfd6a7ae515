//! A lane's change beside its criteria and verdict. A comment on a line goes to its builder.

mod patch;

use std::cell::RefCell;
use std::rc::Rc;

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use serde_json::json;
use terminput::{Event, KeyCode};

use self::patch::{Kind, Row};
use super::desk::Desk;
use super::dialog::Editor;
use super::layer::{Flow, Gesture, Layer, plain_key, stepped};
use super::sheet::{Hit, Sheet, after, row, scroll_to};
use super::{bars, figures};
use crate::config::theme::Tone;
use crate::model::{Clearance, Result, Task, TaskId};
use crate::verb::Command;

const FACTS_WIDTH: u16 = 44;
/// In a narrower box the facts go above the change.
const SIDE_BY_SIDE: u16 = 110;
const SIDE_STEP: isize = 20;

pub struct Review {
    task: TaskId,
    /// Shown plain at once, and replaced when the colours are ready.
    rows: Rc<RefCell<Vec<Row>>>,
    selected: usize,
    first: usize,
    skipped_columns: usize,
    comment: Option<Editor>,
}

pub fn open(desk: &mut Desk, name: &str) -> Result<()> {
    let task = desk.engine.model().task_named(name, Some(desk.workspace))?.id;
    let engine = desk.engine.clone();
    desk.later(async move { engine.patch_of(task).await }, move |desk, patch| {
        let Some((_, patch)) = desk.report(patch) else { return };
        let plain = patch::rows(&desk.veil().hide(&patch));
        let rows = Rc::new(RefCell::new(plain.clone()));
        desk.open(Review { task, rows: rows.clone(), selected: 0, first: 0, skipped_columns: 0, comment: None });
        desk.later(tokio::task::spawn_blocking(|| patch::color(plain)), move |_, colored| {
            drop(colored.map(|colored| rows.replace(colored)))
        });
    });
    Ok(())
}

fn facts(sheet: &Sheet, task: &Task, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    let mut add = |(glyph, glyph_tone): (&str, Tone), tone: Tone, text: &str| {
        for (at, text) in sheet.wrap(text, width.saturating_sub(2)).into_iter().enumerate() {
            lines.push(Line::from_iter([
                sheet.span(glyph_tone, format!("{} ", if at == 0 { glyph } else { " " })),
                sheet.span(tone, text),
            ]));
        }
    };
    let blank = (" ", Tone::Text);
    add(figures::stage_glyph(task.stage), Tone::Text, &figures::lane(task));
    let ruling = task.ruling();
    if let Some(ruling) = ruling {
        let one_vendor = if task.has_one_vendor() { ", the builder's own vendor" } else { "" };
        add(blank, Tone::Muted, &format!("{}{one_vendor}: {}", task.lane.verifier_agent.name, ruling.reason));
    }
    for (criterion, number) in task.contract.criteria.iter().zip(1..) {
        let tick = ruling.and_then(|ruling| ruling.ticks.iter().find(|tick| tick.criterion == number));
        add(blank, Tone::Text, if width <= FACTS_WIDTH { " " } else { "" });
        add(
            tick.map_or(("○", Tone::Muted), |tick| if tick.is_met { ("✓", Tone::Good) } else { ("✗", Tone::Bad) }),
            Tone::Text,
            criterion,
        );
        add(blank, Tone::Muted, tick.map_or("", |tick| &tick.evidence));
    }
    lines
}

impl Review {
    fn draw_row(&self, sheet: &mut Sheet, area: Rect, shown: &Row) {
        let (sign, tone) = match shown.kind {
            Kind::File => {
                let name = sheet.left(area, sheet.span(Tone::Accent, format!("{} ", shown.text)).bold());
                return sheet.rule(after(area, name.width));
            }
            Kind::Note => {
                sheet.left(area, sheet.span(Tone::Muted, format!("    ⋯   {}", shown.text)));
                return;
            }
            Kind::Same => (' ', Tone::Muted),
            Kind::Added => ('+', Tone::Good),
            Kind::Removed => ('−', Tone::Bad),
        };
        let gutter = sheet.left(area, sheet.span(tone, format!("{:>5} {sign} ", shown.number.unwrap_or_default())));
        let start = shown.text.char_indices().nth(self.skipped_columns).map_or(shown.text.len(), |(at, _)| at);
        let whole = [(0..shown.text.floor_char_boundary(start + 4 * usize::from(area.width)), Tone::Text)];
        let pieces =
            if shown.tones.is_empty() { &whole[..] } else { &shown.tones }.iter().filter_map(|(range, tone)| {
                let tone = if shown.kind == Kind::Removed { Tone::Bad } else { *tone };
                Some(sheet.span(tone, shown.text.get(range.start.max(start)..range.end)?))
            });
        sheet.left(after(area, gutter.width), Line::from_iter(pieces));
    }

    /// `file:line`, as far as the selected row has them.
    fn place(&self) -> String {
        let rows = self.rows.borrow();
        let Some(selected) = rows.get(self.selected) else { return String::new() };
        rows[selected.file].text.clone() + &selected.number.map(|number| format!(":{number}")).unwrap_or_default()
    }

    fn send_comment(&mut self, desk: &mut Desk, comment: String) {
        let quoted = self.rows.borrow().get(self.selected).filter(|row| row.number.is_some()).map(|row| {
            format!("{}\n> {}", if row.kind == Kind::Removed { ", which you removed" } else { "" }, row.text.trim())
        });
        let text = format!("A comment on {}{}\n\n{comment}", self.place(), quoted.unwrap_or_default());
        self.run(desk, "task tell", json!({ "text": text }));
    }

    fn run(&self, desk: &mut Desk, verb: &str, mut args: serde_json::Value) {
        args["task"] = desk.engine.model().tasks[self.task].name.clone().into();
        desk.report(Command::new(verb, args)).into_iter().for_each(|command| desk.run(command, |_| {}));
    }

    fn next_file(&self, forward: bool) -> Option<usize> {
        let rows = self.rows.borrow();
        let mut files = (0..rows.len()).filter(|&at| rows[at].kind == Kind::File);
        if forward { files.find(|&at| at > self.selected) } else { files.rfind(|&at| at < self.selected) }
    }
}

impl Layer for Review {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let (model, regions) = (desk.engine.model(), desk.regions());
        let task = &model.tasks[self.task];
        let area =
            if regions.canvas.width < SIDE_BY_SIDE { regions.canvas.union(regions.sidebar) } else { regions.canvas };
        let inside = sheet.panel(area, &format!("{}: {}", task.name, task.contract.title), Tone::Accent);
        let is_wide = area.width >= SIDE_BY_SIDE;
        let facts = facts(sheet, task, if is_wide { FACTS_WIDTH } else { inside.width });
        let (change, beside) = if is_wide {
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(FACTS_WIDTH)]).spacing(3).areas(inside).into()
        } else {
            let height = (facts.len().min(usize::from(inside.height) / 3)) as u16;
            let [beside, change] =
                Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).spacing(1).areas(inside);
            (change, beside)
        };
        facts.into_iter().zip(beside.rows()).for_each(|(line, row)| _ = sheet.left(row, line));

        let rows = self.rows.borrow();
        let height = usize::from(change.height).saturating_sub(usize::from(self.comment.is_some()));
        self.first = scroll_to(self.first, self.selected, height, rows.len());
        if rows.is_empty() {
            sheet.left(change, sheet.span(Tone::Muted, "Its builder has committed nothing yet."));
        }
        let mut lines = change.rows();
        for (at, shown) in rows.iter().enumerate().skip(self.first).take(height) {
            let line = lines.next().unwrap_or_default();
            self.draw_row(sheet, line, shown);
            sheet.mark(line, Hit::Dialog(Some(at)));
            if at == self.selected {
                sheet.select(line.outer(Margin::new(1, 0)));
                if let Some(comment) = &mut self.comment {
                    let line = row(lines.next().unwrap_or_default(), 0);
                    let prompt = sheet.left(line, sheet.span(Tone::Accent, "      › "));
                    comment.draw(sheet, after(line, prompt.width), true);
                }
            }
        }
        match self.comment {
            Some(_) => bars::hint(sheet, desk, "", &[("Enter", "send to the builder"), ("Esc", "cancel")]),
            None => bars::hint(
                sheet,
                desk,
                "",
                &[("↑↓", "line"), ("n N", "file"), ("c", "comment"), ("M", "merge"), ("Esc", "close")],
            ),
        }
    }

    fn open_to(&self) -> Clearance {
        Clearance::Driver
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        let count = self.rows.borrow().len();
        if let Some(mut comment) = self.comment.take() {
            match Gesture::of(event, sheet) {
                Gesture::Cancel => {}
                Gesture::Confirm if !comment.is_empty() => self.send_comment(desk, comment.text()),
                _ => {
                    comment.handle(event);
                    self.comment = Some(comment);
                }
            }
            return Flow::Taken;
        }
        match (Gesture::in_view(event, sheet), plain_key(event)) {
            (Gesture::Cancel | Gesture::ClickOutside, _) => return Flow::Closed,
            (Gesture::Click(at), _) if at != self.selected => self.selected = at,
            (Gesture::Click(_) | Gesture::Confirm, _) | (_, Some(KeyCode::Char('c'))) => {
                self.comment = (count > 0).then(|| Editor::line(&format!("a comment on {}", self.place())));
            }
            (Gesture::Step(by), _) => self.selected = stepped(self.selected, by, count),
            (Gesture::Across(by), _) => {
                self.skipped_columns = self.skipped_columns.saturating_add_signed(by * SIDE_STEP)
            }
            (_, Some(KeyCode::Char(key @ ('g' | 'G')))) => {
                self.selected = if key == 'g' { 0 } else { count.saturating_sub(1) }
            }
            (_, Some(KeyCode::Char(key @ ('n' | 'N')))) => {
                (self.selected, self.first) =
                    self.next_file(key == 'n').map_or((self.selected, self.first), |at| (at, at));
            }
            (_, Some(KeyCode::Char('M'))) => {
                self.run(desk, "merge", json!({}));
                return Flow::Closed;
            }
            _ => {}
        }
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
