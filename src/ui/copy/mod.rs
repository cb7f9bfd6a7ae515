//! Copy mode: a cursor of our own in a pane's history, moved by vi's keys, that selects, searches and copies.

mod search;

use regex::Regex;
pub use search::search_all;
use terminput::{Event, MouseEventKind};

use super::bars;
use super::canvas::Reading;
use super::desk::Desk;
use super::dialog::Editor;
use super::layer::{Flow, Gesture, Layer};
use super::paint::Caret;
use super::sheet::{Sheet, after};
use super::stream::Veil;
use crate::config::keys::{Key, Motion};
use crate::config::theme::Tone;
use crate::model::{Clearance, SeatId};
use crate::term::{Direction, Position, Span, Terminal};

/// A steady block, as DECSCUSR numbers it.
const BLOCK: u8 = 2;

pub struct CopyMode {
    seat: SeatId,
    cursor: Position,
    /// Where the selection began, and whether it takes whole lines.
    anchor: Option<(Position, bool)>,
    direction: Direction,
    /// The pattern that is being typed.
    prompt: Option<Editor>,
    /// The mouse goes on from the same place in history.
    mouse_took_over: bool,
}

impl CopyMode {
    /// Starts at a match of a search, or else where the person is looking.
    pub fn open(desk: &mut Desk, seat: SeatId, found: Option<(Regex, Position)>) {
        let Some(pane) = desk.pane(seat) else { return };
        let (terminal, reading) = (pane.terminal(), desk.readings.entry(seat).or_default());
        let (search, at) = found.unzip();
        let live = terminal.cursor();
        let cursor = at.unwrap_or_else(|| terminal.position_at(reading.top, live.col, live.row));
        let mode = CopyMode {
            seat,
            cursor,
            anchor: None,
            direction: Direction::Backward,
            prompt: None,
            mouse_took_over: false,
        };
        reading.search = search;
        mode.show(&terminal, reading);
        desk.open(mode);
    }

    pub fn open_a_page_back(desk: &mut Desk, seat: SeatId) {
        let Some(pane) = desk.pane(seat) else { return };
        let (reading, page) = (desk.readings.entry(seat).or_default(), pane.terminal().size().rows as isize);
        reading.top = pane.terminal().scroll(reading.top, -page);
        CopyMode::open(desk, seat, None);
    }

    fn selection(&self, terminal: &Terminal) -> Option<Span> {
        let (anchor, lines) = self.anchor?;
        let unit = if lines { Terminal::line_at } else { Terminal::char_at };
        Some(unit(terminal, anchor.min(self.cursor)).start..unit(terminal, anchor.max(self.cursor)).end)
    }

    /// Scrolls the cursor into view. Even the last screenful is pinned, so that it holds still under new output.
    fn show(&self, terminal: &Terminal, reading: &mut Reading) {
        let (shown, rows) = (terminal.shown(reading.top), terminal.size().rows as isize);
        let is_near = |edge: Position| self.cursor.line.abs_diff(edge.line) <= 1;
        let row = terminal.row_at(self.cursor).start;
        let top = match terminal.locate(reading.top, self.cursor) {
            Some(_) => shown.start,
            None if self.cursor < shown.start && is_near(shown.start) => row,
            None if is_near(shown.end) => terminal.step(row, 1 - rows),
            None => terminal.step(row, -rows / 2),
        };
        reading.top = Some(top.min(terminal.shown(None).start));
        reading.selection = self.selection(terminal);
    }

    fn find(&self, veil: &Veil, terminal: &Terminal, reading: &Reading, reversed: bool) -> Option<Position> {
        let (pattern, all) = (reading.search.as_ref()?, terminal.extent());
        let forward = matches!(self.direction, Direction::Forward) != reversed;
        let (direction, far_end) =
            if forward { (Direction::Forward, all.start) } else { (Direction::Backward, all.end) };
        [self.cursor, far_end].into_iter().find_map(|from| search::find(veil, terminal, pattern, from, direction))
    }

    fn perform(&mut self, motion: Motion, desk: &mut Desk) -> Flow {
        // Whether a pattern matches can hint at what lies under the mask.
        let searches = matches!(motion, Motion::SearchForward | Motion::SearchBackward);
        if searches && desk.report(desk.check_clearance(Clearance::Driver)).is_none() {
            return Flow::Taken;
        }
        let Some(pane) = desk.pane(self.seat) else { return Flow::Closed };
        let veil = desk.veil();
        let (terminal, reading, at) = (pane.terminal(), desk.readings.entry(self.seat).or_default(), self.cursor);
        let page = terminal.size().rows as isize;
        let mut scroll = |rows| {
            reading.top = terminal.scroll(reading.top, rows);
            terminal.step(at, rows)
        };
        self.cursor = match motion {
            Motion::Left => terminal.previous(at),
            Motion::Right => terminal.next(at),
            Motion::Up => terminal.step(at, -1),
            Motion::Down => terminal.step(at, 1),
            Motion::NextWord => terminal.next_word(at),
            Motion::PreviousWord => terminal.previous_word(at),
            Motion::WordEnd => terminal.word_end(at),
            Motion::LineStart => terminal.line_at(at).start,
            Motion::LineEnd => terminal.previous(terminal.line_at(at).end).max(terminal.line_at(at).start),
            Motion::Top => terminal.extent().start,
            Motion::Bottom => terminal.line_at(terminal.extent().end).start,
            Motion::HalfPageUp => scroll(-page / 2),
            Motion::HalfPageDown => scroll(page / 2),
            Motion::PageUp => scroll(-page),
            Motion::PageDown => scroll(page),
            Motion::OtherEnd => self.anchor.as_mut().map_or(at, |(anchor, _)| std::mem::replace(anchor, at)),
            Motion::Select | Motion::SelectLines => {
                let lines = motion == Motion::SelectLines;
                self.anchor =
                    self.anchor.map_or(Some((at, lines)), |(anchor, was)| (was != lines).then_some((anchor, lines)));
                at
            }
            Motion::SearchForward | Motion::SearchBackward => {
                self.direction = if motion == Motion::SearchForward { Direction::Forward } else { Direction::Backward };
                self.prompt = Some(Editor::line("a regular expression"));
                at
            }
            Motion::NextMatch | Motion::PreviousMatch => {
                match self.find(&veil, &terminal, reading, motion == Motion::PreviousMatch) {
                    Some(found) => found,
                    None => {
                        desk.say("no match");
                        return Flow::Taken;
                    }
                }
            }
            Motion::Copy => {
                self.selection(&terminal).into_iter().for_each(|span| desk.copy(veil.text(&terminal, span)));
                return Flow::Closed;
            }
            Motion::Leave => return Flow::Closed,
            Motion::Nothing => at,
        };
        self.show(&terminal, reading);
        Flow::Taken
    }

    fn type_pattern(&mut self, mut prompt: Editor, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        match Gesture::of(event, sheet) {
            Gesture::Cancel => desk.readings.entry(self.seat).or_default().search = None,
            Gesture::Confirm if prompt.is_empty() || desk.report(search::pattern(&prompt.text())).is_some() => {
                return self.perform(Motion::NextMatch, desk);
            }
            _ => {
                if prompt.handle(event) {
                    let pattern = search::pattern(&prompt.text()).ok().filter(|_| !prompt.is_empty());
                    desk.readings.entry(self.seat).or_default().search = pattern;
                }
                self.prompt = Some(prompt);
            }
        }
        Flow::Taken
    }
}

impl Layer for CopyMode {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let at = sheet.window(self.seat).and_then(|window| {
            let (col, row) =
                desk.with_terminal(self.seat, |terminal| terminal.locate(window.view.top, self.cursor))??;
            window.on_screen(col, row)
        });
        sheet.caret = at.map(|at| Caret { at, shape: BLOCK });
        let Some(prompt) = &mut self.prompt else {
            let keys = &desk.engine.settings().config.keys.copy_mode;
            let words = [
                (Motion::Select, "select"),
                (Motion::Copy, "copy"),
                (Motion::SearchBackward, "search"),
                (Motion::NextMatch, "next"),
                (Motion::Leave, "leave"),
            ];
            let key = |motion| {
                keys.iter()
                    .filter(|(_, bound)| **bound == motion)
                    .map(|(key, _)| key.to_string())
                    .min_by_key(String::len)
            };
            let bound: Vec<_> = words.into_iter().filter_map(|(motion, word)| Some((key(motion)?, word))).collect();
            return bars::hint(
                sheet,
                desk,
                "copy mode",
                &bound.iter().map(|(key, word)| (key.as_str(), *word)).collect::<Vec<_>>(),
            );
        };
        let line = desk.regions().bottom;
        sheet.cover(line, sheet.theme.base());
        let lead = sheet.left(
            line,
            sheet.span(
                Tone::Accent,
                if matches!(self.direction, Direction::Forward) { " search down › " } else { " search up › " },
            ),
        );
        prompt.draw(sheet, after(line, lead.width), true);
    }

    fn open_to(&self) -> Clearance {
        Clearance::Watcher
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        if desk.focused() != Some(self.seat) {
            return Flow::Closed;
        }
        if let Some(prompt) = self.prompt.take() {
            return self.type_pattern(prompt, event, sheet, desk);
        }
        match event {
            Event::Key(key) => {
                let motion = desk.engine.settings().config.keys.copy_mode.get(&Key::of(key)).copied();
                self.perform(motion.unwrap_or(Motion::Nothing), desk)
            }
            Event::Mouse(mouse) if matches!(mouse.kind, MouseEventKind::Down(_)) => {
                self.mouse_took_over = true;
                Flow::Dismissed
            }
            Event::Mouse(_) => Flow::Passed,
            _ => Flow::Taken,
        }
    }

    fn close(&mut self, desk: &mut Desk) {
        if !self.mouse_took_over {
            desk.readings.remove(&self.seat);
        }
    }
}
