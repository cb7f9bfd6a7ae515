//! A dialog of text to read and fields to fill in. Either may be missing.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use terminput::{CTRL, Event, KeyCode, SHIFT};
use unicode_width::UnicodeWidthStr;

use super::{Field, place};
use crate::config::theme::Tone;
use crate::model::Clearance;
use crate::ui::bars;
use crate::ui::desk::Desk;
use crate::ui::layer::{Flow, Gesture, Layer, stepped};
use crate::ui::sheet::{Hit, Sheet, after, below, row};

const WIDTH: usize = 80;
const SUBMIT: &str = "  OK  ";
const CANCEL: &str = "  Cancel  ";

type Submit = Box<dyn FnOnce(&mut Desk, Vec<String>)>;
type Adjust = Box<dyn Fn(&Desk, &mut [Field])>;

#[derive(Clone, Copy)]
enum Part {
    Field(usize),
    Option(usize, usize),
    Submit,
    Cancel,
}

#[derive(Default)]
pub struct Form {
    title: String,
    intro: String,
    fields: Vec<Field>,
    submit: Option<Submit>,
    /// Lets fields follow one another, as the models follow the agent.
    pub adjust: Option<Adjust>,
    /// The first letter of an option is the whole answer.
    answers_at_once: bool,
    focus: usize,
    scrolled: usize,
    parts: Vec<Part>,
}

impl Form {
    pub fn reading(title: impl Into<String>, intro: impl Into<String>) -> Form {
        Form { title: title.into(), intro: intro.into(), ..Form::default() }
    }

    /// `submit` is given each field's value. It is dropped if the person cancels.
    pub fn asking(self, fields: Vec<Field>, submit: impl FnOnce(&mut Desk, Vec<String>) + 'static) -> Form {
        Form { fields, submit: Some(Box::new(submit)), ..self }
    }

    /// One key answers it, and only `y` does the deed.
    pub fn confirming(title: &str, question: impl Into<String>, deed: impl FnOnce(&mut Desk) + 'static) -> Form {
        let mut field = Field::line("›", "y for yes");
        field.offer(vec!["no".into(), "yes".into()]);
        let form = Form::reading(title, question).asking(vec![field], |desk, answer| {
            if answer == ["yes"] {
                deed(desk);
            }
        });
        Form { answers_at_once: true, ..form }
    }

    fn finish(&mut self, desk: &mut Desk) -> Flow {
        if let Some(lacking) = self.fields.iter().position(|field| field.required && field.value().trim().is_empty()) {
            self.focus = lacking;
            return Flow::Taken;
        }
        self.submit.take().into_iter().for_each(|submit| submit(desk, self.fields.iter().map(Field::value).collect()));
        Flow::Closed
    }

    fn mark(&mut self, sheet: &mut Sheet, area: Rect, part: Part) {
        sheet.mark(area, Hit::Dialog(Some(self.parts.len())));
        self.parts.push(part);
    }

    /// A field's help, in the rows that it takes beside the buttons.
    fn help(sheet: &Sheet, field: &Field, width: u16) -> Vec<String> {
        sheet.wrap(&field.help, width.saturating_sub((SUBMIT.len() + CANCEL.len()) as u16))
    }

    fn draw_fields(&mut self, sheet: &mut Sheet, mut rest: Rect) {
        let label_width = self.fields.iter().map(|field| field.label.width() as u16 + 1).max().unwrap_or(0);
        for index in 0..self.fields.len() {
            let (field, focused) = (&mut self.fields[index], index == self.focus);
            let area = Rect { height: rest.height.min(field.rows as u16), ..rest };
            rest = below(rest, field.rows);
            let label = if focused {
                sheet.span(Tone::Accent, &field.label).bold()
            } else {
                sheet.span(Tone::Muted, &field.label)
            };
            sheet.left(row(area, 0), label);
            let options = field.draw(sheet, after(area, label_width), focused);
            self.mark(sheet, area, Part::Field(index));
            options.into_iter().for_each(|(area, option)| self.mark(sheet, area, Part::Option(index, option)));
        }
        sheet.rule(row(rest, 0));
        let foot = below(rest, 1);
        for (line, row) in Form::help(sheet, &self.fields[self.focus], foot.width).into_iter().zip(foot.rows()) {
            sheet.left(row, sheet.span(Tone::Muted, line));
        }
        let mut last = foot.rows().next_back().unwrap_or_default();
        let submit = sheet.right(&mut last, sheet.span(Tone::Accent, SUBMIT).bold());
        let cancel = sheet.right(&mut last, sheet.span(Tone::Muted, CANCEL));
        sheet.select(submit);
        self.mark(sheet, submit, Part::Submit);
        self.mark(sheet, cancel, Part::Cancel);
    }

    fn on_key(&mut self, event: &Event) {
        let (count, Some(field)) = (self.fields.len(), self.fields.get_mut(self.focus)) else { return };
        match event {
            Event::Key(key) if key.code == KeyCode::Tab => {
                self.focus = (self.focus + if key.modifiers.contains(SHIFT) { count - 1 } else { 1 }) % count;
            }
            Event::Key(key)
                if key.code == KeyCode::Enter || (key.code, key.modifiers) == (KeyCode::Char('j'), CTRL) =>
            {
                field.editor.new_line();
            }
            _ => field.handle(event),
        }
    }
}

impl Layer for Form {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        self.adjust.iter().for_each(|adjust| adjust(desk, &mut self.fields));
        let widest = self.intro.lines().map(|line| line.width() + 4).max().unwrap_or(0);
        let width = place(desk.screen, if self.fields.is_empty() { widest.max(40) } else { WIDTH }, 0).width;
        let lines = sheet.wrap(self.intro.trim_end(), width.saturating_sub(4));
        let gap = usize::from(!lines.is_empty());
        let help = self.fields.iter().map(|field| Form::help(sheet, field, width.saturating_sub(4)).len().max(1)).max();
        let asked = help.map_or(0, |help| gap + self.fields.iter().map(|field| field.rows).sum::<usize>() + 1 + help);
        let area = place(desk.screen, width.into(), lines.len() + asked + 2);
        let inside = sheet.panel(area, &self.title, Tone::Accent);
        let read = usize::from(inside.height).saturating_sub(asked);
        self.scrolled = self.scrolled.min(lines.len().saturating_sub(read));
        for (line, row) in lines.iter().skip(self.scrolled).take(read).zip(inside.rows()) {
            sheet.left(row, line.as_str());
        }
        if let more @ 1.. = lines.len().saturating_sub(self.scrolled + read) {
            let mut edge = row(area.inner(Margin::new(1, 0)), 0);
            sheet.right(&mut edge, sheet.span(Tone::Attention, format!(" {more} more lines: PageDown ")));
        }
        sheet.caret = None;
        self.parts.clear();
        let Some(field) = self.fields.get(self.focus) else {
            return bars::hint(sheet, desk, "", &[("↑↓", "scroll"), ("Esc", "close")]);
        };
        let keys = [
            (self.fields.len() > 1).then_some(("Tab", "next field")),
            field.option().map(|_| ("←→", "choose")),
            (field.rows > 1).then_some(("Ctrl+J", "new line")),
            Some(("Enter", "OK")),
            Some(("Esc", "cancel")),
        ];
        bars::hint(sheet, desk, "", &keys.into_iter().flatten().collect::<Vec<_>>());
        self.draw_fields(sheet, below(inside, read + gap));
    }

    fn open_to(&self) -> Clearance {
        Clearance::Watcher
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        self.adjust.iter().for_each(|adjust| adjust(desk, &mut self.fields));
        let has_text = self.fields.iter().any(|field| !field.editor.is_empty());
        match Gesture::of(event, sheet) {
            Gesture::Cancel => return Flow::Closed,
            // A stray click must not cost what was typed.
            Gesture::ClickOutside if !has_text => return Flow::Closed,
            Gesture::ClickOutside => {}
            Gesture::Confirm => return self.finish(desk),
            Gesture::Step(by @ (-1 | 1)) if matches!(event, Event::Key(_)) && !self.fields.is_empty() => {
                if !self.fields[self.focus].editor.climb(by < 0) {
                    self.focus = stepped(self.focus, by, self.fields.len());
                }
            }
            Gesture::Step(by) => self.scrolled = self.scrolled.saturating_add_signed(by),
            Gesture::Click(part) => match self.parts.get(part).copied() {
                Some(Part::Field(index)) => self.focus = index,
                Some(Part::Option(index, option)) => {
                    self.focus = index;
                    self.fields[index].choose(option);
                }
                Some(Part::Submit) => return self.finish(desk),
                Some(Part::Cancel) | None => return Flow::Closed,
            },
            Gesture::Other | Gesture::Across(_) => self.on_key(event),
        }
        let is_answered = self.answers_at_once && self.fields.iter().all(|field| !field.editor.is_empty());
        if is_answered { self.finish(desk) } else { Flow::Taken }
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
