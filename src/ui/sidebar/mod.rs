//! The sidebar: its state, its drawing, and what a click on it does. The bars are drawn with it.

mod browse;
mod rows;

use std::collections::HashSet;

pub use browse::Browse;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use rows::{Entry, Part, Row, Section};
use terminput::{Event, MouseEventKind};
use unicode_width::UnicodeWidthStr;

use super::desk::Desk;
use super::inbox::Inbox;
use super::layer::{Flow, Layer, position};
use super::sheet::{Hit, Sheet, below, row, scroll_to};
use super::{bars, figures};
use crate::config::theme::Tone;

const NARROWEST: u16 = 16;

#[derive(Default)]
pub struct Sidebar {
    /// Until the person says, it shows where there is room, or a wave to follow.
    pub shown: Option<bool>,
    width: Option<u16>,
    folded: HashSet<Entry>,
    filter: String,
    /// The row that the keyboard is on.
    cursor: Option<Entry>,
}

impl Sidebar {
    pub fn width(&self, screen: u16, has_wave: bool) -> u16 {
        let shown = self.shown.unwrap_or(screen >= if has_wave { 70 } else { 100 });
        let usual = if screen >= 150 { 34 } else { 26 };
        if shown { self.width.unwrap_or(usual).min(screen / 2) } else { 0 }
    }

    /// Too narrow, it hides.
    pub fn set_width(&mut self, width: u16) {
        self.shown = Some(width >= NARROWEST);
        self.width = Some(width).filter(|width| *width >= NARROWEST).or(self.width);
    }

    fn toggle_fold(&mut self, entry: Entry) {
        if !self.folded.remove(&entry) {
            self.folded.insert(entry);
        }
    }
}

fn activate(desk: &mut Desk, entry: Entry) {
    match entry {
        Entry::Heading(_) => desk.sidebar.toggle_fold(entry),
        Entry::Seat(seat) | Entry::SubAgent(seat, _) => desk.jump(seat),
        Entry::Need(id) => desk.open(Inbox::at(Some(id))),
        Entry::Lane(task) => {
            let task = desk.engine.model().tasks[task].clone();
            let seated = [task.lane.verifier, task.lane.builder]
                .into_iter()
                .flatten()
                .find(|seat| desk.engine.model().seats.get(*seat).is_some());
            seated.into_iter().for_each(|seat| desk.jump(seat));
            desk.say(format!("{}: {}", task.name, figures::joined([Some(figures::lane(&task)), task.note])));
        }
    }
}

#[derive(Default)]
pub struct Chrome {
    /// For each part, where its rows are and the first that shows.
    lists: [(Rect, usize); 3],
    /// The row that was last scrolled into view.
    followed: Option<Entry>,
}

impl Chrome {
    fn draw_section(&mut self, sheet: &mut Sheet, desk: &Desk, area: Rect, section: &Section, follow: Option<Entry>) {
        let (heading, list) = (Entry::Heading(section.part), below(area, 1));
        let (shown, total) = (usize::from(list.height), section.rows.len());
        let first = self.lists[section.part as usize].1;
        let first = scroll_to(
            first,
            section.rows.iter().position(|row| Some(row.entry) == follow).unwrap_or(first),
            shown,
            total,
        );
        self.lists[section.part as usize] = (area, first);

        let mut line = row(area, 0).inner(Margin::new(1, 0));
        sheet.mark(line, Hit::button(move |desk| activate(desk, heading)));
        if section.part == Part::Seats && !desk.watching {
            let add = sheet.right(&mut line, sheet.span(Tone::Muted, " +"));
            sheet.mark(add, Hit::command("spawn"));
        }
        sheet.right(&mut line, sheet.span(Tone::Muted, &section.summary));
        let more = |arrow, count: usize| if count > 0 { format!(" {arrow}{count}") } else { String::new() };
        let fold = if desk.sidebar.folded.contains(&heading) { " ▸" } else { "" };
        let hidden = format!("{fold}{}{}", more('↑', first), more('↓', total.saturating_sub(first + shown)));
        sheet.left(
            line,
            Line::from_iter([sheet.span(Tone::Muted, &section.title).bold(), sheet.span(Tone::Muted, hidden)]),
        );
        if desk.sidebar.cursor == Some(heading) {
            sheet.select(row(area, 0));
        }
        section.rows[first..].iter().zip(list.rows()).for_each(|(entry, line)| draw_row(sheet, desk, line, entry));
    }
}

fn draw_row(sheet: &mut Sheet, desk: &Desk, whole: Rect, row: &Row) {
    let (entry, mut line) = (row.entry, whole.inner(Margin::new(1, 0)));
    let hit =
        if let Entry::Seat(seat) = entry { Hit::Seat(seat) } else { Hit::button(move |desk| activate(desk, entry)) };
    sheet.mark(line, hit.clone());
    if let Entry::Seat(seat) = entry
        && let Some(job) = desk.job(&desk.engine.model().seats[seat]).filter(|_| row.figures.is_empty())
    {
        sheet.right(&mut line, sheet.span(Tone::Muted, format!(" {job}")));
    }
    // The first figures give way to a long name.
    let room = usize::from(line.width).saturating_sub(row.guide.width() + row.name.width() + 3);
    let shown = |first: usize| {
        let texts = row.figures[first..].iter().enumerate();
        Line::from_iter(
            texts.map(|(at, (tone, text))| sheet.span(*tone, if at == 0 { text.trim_start() } else { text })),
        )
    };
    if let Some(last) = row.figures.len().checked_sub(1) {
        let figures = (0..last).map(shown).find(|figures| figures.width() <= room).unwrap_or_else(|| shown(last));
        sheet.right(&mut line, figures);
        line.width = line.width.saturating_sub(1);
    }
    let lead = [sheet.span(Tone::Border, &row.guide), sheet.span(row.glyph.1, format!("{} ", row.glyph.0))];
    sheet.button(
        &mut line,
        Line::from_iter(lead),
        if row.folds { Hit::button(move |desk| desk.sidebar.toggle_fold(entry)) } else { hit },
    );
    let focused = desk.focused().map(Entry::Seat) == Some(entry);
    let name = sheet.span(if focused { Tone::Accent } else { Tone::Text }, &row.name);
    sheet.left(line, if focused || row.stands_out { name.bold() } else { name });
    if desk.sidebar.cursor == Some(entry) {
        sheet.select(whole);
    }
}

/// Shares out `room` rows: a short section gets all that it wants, and the long ones split the rest.
fn heights(sections: &[Section], mut room: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sections.len()).collect();
    order.sort_by_key(|index| sections[*index].rows.len());
    let mut heights = vec![0; sections.len()];
    for (done, index) in order.into_iter().enumerate() {
        heights[index] = (sections[index].rows.len() + 1).min(room / (sections.len() - done));
        room -= heights[index];
    }
    heights
}

impl Layer for Chrome {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let (inbox, mut area) = (desk.inbox(), desk.regions().sidebar);
        bars::draw(sheet, desk, &inbox);
        self.lists.iter_mut().for_each(|(area, _)| *area = Rect::ZERO);
        if area.is_empty() {
            return;
        }
        sheet.mark(Rect { x: area.right() - 1, width: 1, ..area }, Hit::SidebarEdge);
        let current = desk.sidebar.cursor.or(desk.focused().map(Entry::Seat));
        let follow = current.filter(|_| std::mem::replace(&mut self.followed, current) != current);
        let sections = rows::sections(desk, &inbox);
        for (section, height) in
            sections.iter().zip(heights(&sections, usize::from(area.height).saturating_sub(sections.len() - 1)))
        {
            self.draw_section(sheet, desk, Rect { height: height as u16, ..area }, section, follow);
            area = below(area, height + 1);
        }
    }

    fn handle(&mut self, event: &Event, _: &Sheet, desk: &mut Desk) -> Flow {
        let Event::Mouse(mouse) = event else { return Flow::Passed };
        let MouseEventKind::Scroll(direction) = mouse.kind else { return Flow::Passed };
        if let Some((_, first)) = self.lists.iter_mut().find(|(area, _)| area.contains(position(mouse))) {
            *first = first.saturating_add_signed(-2 * direction.delta().y as isize);
        }
        if desk.regions().sidebar.contains(position(mouse)) { Flow::Taken } else { Flow::Passed }
    }
}
