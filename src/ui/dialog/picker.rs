//! A list that narrows as one types.

use std::cmp::Reverse;
use std::rc::Rc;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32Str};
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use terminput::{Event, KeyCode};
use unicode_width::UnicodeWidthStr;

use super::{Editor, place};
use crate::config::theme::Tone;
use crate::model::Clearance;
use crate::ui::bars;
use crate::ui::desk::Desk;
use crate::ui::figures::Glyph;
use crate::ui::layer::{Flow, Gesture, Layer, plain_key, stepped};
use crate::ui::sheet::{Hit, Sheet, after, below, row, scroll_to};

const WIDTH: usize = 96;
/// A longer label pushes its own detail aside.
const ALIGNED_LABEL: usize = 18;
const MOST_ROWS: usize = 16;
/// Below the list, for a detail that its own row cannot hold.
const MOST_FOOT_ROWS: usize = 2;

#[derive(Clone, Default)]
pub struct Choice {
    /// What picking it gives. It also keeps the selection in place while the list changes.
    pub value: String,
    pub label: String,
    pub glyph: Option<Glyph>,
    pub detail: String,
    /// At the right: the key that does the same.
    pub key: String,
}

impl Choice {
    pub fn new(value: impl Into<String>, detail: impl Into<String>) -> Choice {
        let value = value.into();
        Choice { label: value.clone(), value, detail: detail.into(), ..Choice::default() }
    }
}

type Source = Box<dyn Fn(&Desk, &str) -> Vec<Choice>>;
type Pick = Box<dyn Fn(&mut Desk, Vec<String>)>;
type Preview = Rc<dyn Fn(&mut Desk, Option<&str>)>;

pub struct Picker {
    title: String,
    source: Source,
    pick: Pick,
    query: Editor,
    matcher: Matcher,
    shown: Vec<Choice>,
    /// The desk's revision from which `shown` was made.
    revision: Option<u64>,
    first: usize,
    pub selected: Option<String>,
    /// Present if several may be picked.
    pub marked: Option<Vec<String>>,
    /// A menu opens here, and is only as large as its choices.
    pub anchor: Option<Position>,
    /// Told of each choice that is selected, and of `None` as the list closes.
    pub preview: Option<Preview>,
    /// What it says if there is nothing to pick, whatever is typed.
    pub when_empty: &'static str,
    has_choices: bool,
}

impl Picker {
    /// `source` is given what was typed, and is asked again whenever the model changes.
    pub fn new(
        title: impl Into<String>,
        source: impl Fn(&Desk, &str) -> Vec<Choice> + 'static,
        pick: impl Fn(&mut Desk, Vec<String>) + 'static,
    ) -> Picker {
        Picker {
            title: title.into(),
            source: Box::new(source),
            pick: Box::new(pick),
            query: Editor::line("type to search"),
            matcher: Matcher::default(),
            shown: Vec::new(),
            revision: None,
            first: 0,
            selected: None,
            marked: None,
            anchor: None,
            preview: None,
            when_empty: "Nothing to pick.",
            has_choices: false,
        }
    }

    /// Labels that match fuzzily come first, and then details that hold the very words.
    fn refresh(&mut self, desk: &Desk) {
        if self.revision.replace(desk.revision) == Some(desk.revision) {
            return;
        }
        let (query, mut chars) = (self.query.text(), Vec::new());
        let [fuzzy, exact] = [AtomKind::Fuzzy, AtomKind::Substring]
            .map(|kind| Pattern::new(&query, CaseMatching::Ignore, Normalization::Smart, kind));
        let mut score =
            |pattern: &Pattern, text: &str| pattern.score(Utf32Str::new(text, &mut chars), &mut self.matcher);
        let mut rank = |choice: &Choice| {
            let by_label = score(&fuzzy, &choice.label).map(|score| (score, choice.label.starts_with(query.trim())));
            by_label
                .map(|(score, starts)| (choice.label == query.trim(), starts, score + 1))
                .or_else(|| score(&exact, &choice.detail).map(|_| (false, false, 0)))
        };
        let choices = (self.source)(desk, &query);
        self.has_choices = !choices.is_empty();
        let mut ranked: Vec<_> = choices.into_iter().filter_map(|c| Some((rank(&c)?, c))).collect();
        ranked.sort_by_key(|(rank, _)| Reverse(*rank));
        self.shown = ranked.into_iter().map(|(_, choice)| choice).collect();
        self.select(self.index());
    }

    fn index(&self) -> usize {
        self.shown.iter().position(|choice| Some(&choice.value) == self.selected.as_ref()).unwrap_or(0)
    }

    fn select(&mut self, index: usize) {
        self.selected = self.shown.get(index).map(|choice| choice.value.clone());
    }

    fn toggle_mark(&mut self) {
        if let (Some(marked), Some(value)) = (&mut self.marked, &self.selected)
            && marked.extract_if(.., |other| other == value).count() == 0
        {
            marked.push(value.clone());
        }
    }

    fn finish(&mut self, desk: &mut Desk) -> Flow {
        let marked = self.marked.clone().filter(|marked| !marked.is_empty());
        let Some(values) = marked.or_else(|| Some(vec![self.selected.clone()?])) else { return Flow::Taken };
        self.close(desk);
        (self.pick)(desk, values);
        Flow::Closed
    }

    /// None if every detail fits its row. It does not change with the selection, so the list holds still.
    fn foot_rows(&self, room: usize, label_width: usize) -> usize {
        let is_cut = |choice: &&Choice| {
            let lead = 4 * usize::from(self.marked.is_some()) + 2 * usize::from(choice.glyph.is_some());
            label_width.max(lead + choice.label.width()) + choice.detail.width() + choice.key.width() + 3 > room
        };
        let longest = self.shown.iter().filter(is_cut).map(|choice| choice.detail.width()).max().unwrap_or(0);
        if longest == 0 { 0 } else { 1 + longest.div_ceil(room.max(1)).min(MOST_FOOT_ROWS) }
    }

    fn draw_foot(&self, sheet: &mut Sheet, foot: Rect) {
        let Some(choice) = self.shown.get(self.index()) else { return };
        sheet.rule(row(foot, 0));
        for (line, row) in sheet.wrap(&choice.detail, foot.width).into_iter().zip(below(foot, 1).rows()) {
            sheet.left(row, sheet.span(Tone::Text, line));
        }
    }

    fn draw_choice(&self, sheet: &mut Sheet, line: Rect, index: usize, label_width: u16) {
        let (choice, selected) = (&self.shown[index], Some(&self.shown[index].value) == self.selected.as_ref());
        let mut rest = line;
        sheet.mark(line.outer(Margin::new(1, 0)), Hit::Dialog(Some(2 * index)));
        sheet.right(&mut rest, sheet.span(Tone::Accent, format!(" {}", choice.key)));
        if let Some(marked) = &self.marked {
            let (glyph, tone) =
                if marked.contains(&choice.value) { ("[x] ", Tone::Accent) } else { ("[ ] ", Tone::Muted) };
            sheet.button(&mut rest, sheet.span(tone, glyph), Hit::Dialog(Some(2 * index + 1)));
        }
        let glyph = choice.glyph.map(|(glyph, tone)| sheet.span(tone, format!("{glyph} "))).unwrap_or_default();
        let label = sheet.span(Tone::Text, &choice.label);
        let used = sheet.left(rest, Line::from_iter([glyph, if selected { label.bold() } else { label }]));
        sheet.left(after(rest, label_width.max(used.width) + 2), sheet.span(Tone::Muted, &choice.detail));
        if selected {
            sheet.select(line.outer(Margin::new(1, 0)));
        }
    }
}

impl Layer for Picker {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        self.refresh(desk);
        let widest = |width: fn(&Choice) -> usize| self.shown.iter().map(width).max().unwrap_or(0);
        let label_width =
            widest(|choice| choice.label.width() + 2 * usize::from(choice.glyph.is_some())).min(ALIGNED_LABEL);
        let header = if self.anchor.is_none() || !self.query.is_empty() { 2 } else { 0 };
        let foot = self.foot_rows(place(desk.screen, WIDTH, 0).width.saturating_sub(4).into(), label_width);
        let height = self.shown.len().clamp(1, MOST_ROWS) + header + foot + 2;
        let area = match self.anchor {
            None => place(desk.screen, WIDTH, height),
            Some(at) => {
                let width =
                    (label_width + widest(|choice| choice.key.width()) + 4).max(self.title.width()).clamp(20, WIDTH)
                        + 4;
                Rect::new(at.x, at.y + 1, width as u16, height as u16).clamp(desk.screen)
            }
        };
        let inside = sheet.panel(area, &self.title, Tone::Accent);
        sheet.caret = None;
        if header > 0 {
            let prompt = sheet.left(row(inside, 0), sheet.span(Tone::Accent, "› "));
            self.query.draw(sheet, after(row(inside, 0), prompt.width), true);
            sheet.rule(row(inside, 1));
        }
        let rest = below(inside, header);
        let list = Rect { height: rest.height.saturating_sub(foot as u16).max(rest.height.min(1)), ..rest };
        self.draw_foot(sheet, below(rest, list.height.into()));
        self.first = scroll_to(self.first, self.index(), list.height.into(), self.shown.len());
        for (index, line) in (self.first..self.shown.len()).zip(list.rows()) {
            self.draw_choice(sheet, line, index, label_width as u16);
        }
        if self.shown.is_empty() {
            let why = if self.has_choices { "nothing matches" } else { self.when_empty };
            sheet.left(row(list, 0), sheet.span(Tone::Muted, why));
        } else if self.shown.len() > usize::from(list.height) {
            let mut edge = row(area.inner(Margin::new(1, 0)), usize::from(area.height).saturating_sub(1));
            sheet.right(&mut edge, sheet.span(Tone::Muted, format!(" {}/{} ", self.index() + 1, self.shown.len())));
        }
        let mark = self.marked.as_ref().map(|_| ("Tab", "mark several"));
        let keys: Vec<_> =
            [("↑↓", "choose")].into_iter().chain(mark).chain([("Enter", "pick"), ("Esc", "close")]).collect();
        bars::hint(sheet, desk, "", &keys);
    }

    fn open_to(&self) -> Clearance {
        Clearance::Watcher
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        self.refresh(desk);
        let before = self.selected.clone();
        match Gesture::of(event, sheet) {
            Gesture::Cancel => return Flow::Closed,
            Gesture::ClickOutside => return if self.anchor.is_some() { Flow::Dismissed } else { Flow::Closed },
            Gesture::Confirm => return self.finish(desk),
            Gesture::Step(by) => self.select(stepped(self.index(), by, self.shown.len())),
            Gesture::Click(part) => {
                self.select(part / 2);
                let is_marked = self.marked.iter().flatten().any(|value| Some(value) == self.selected.as_ref());
                if part % 2 == 1 || !is_marked {
                    self.toggle_mark();
                }
                if part % 2 == 0 {
                    return self.finish(desk);
                }
            }
            Gesture::Other if plain_key(event) == Some(KeyCode::Tab) => {
                self.toggle_mark();
                self.select(stepped(self.index(), 1, self.shown.len()));
            }
            Gesture::Other if self.query.handle(event) => {
                (self.selected, self.revision) = (None, None);
                self.refresh(desk);
            }
            Gesture::Other | Gesture::Across(_) => {}
        }
        if let Some(preview) = self.preview.as_ref().filter(|_| self.selected != before) {
            preview(desk, self.selected.as_deref());
        }
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }

    fn close(&mut self, desk: &mut Desk) {
        self.preview.take().into_iter().for_each(|preview| preview(desk, None));
    }
}
