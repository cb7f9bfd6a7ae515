//! What the audience is told: the wave and the task, the shortcuts as they are pressed, and that the stream is blank.

use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use tokio::time::Instant;

use crate::config::theme::Tone;
use crate::model::headline;
use crate::ui::desk::Desk;
use crate::ui::figures::{self, WaveProgress};
use crate::ui::sheet::{Hit, Sheet, after, row};
use crate::verb::Command;
use crate::verb::stream::Switch;

const SHORTCUT_TIME: Duration = Duration::from_secs(3);

impl Desk {
    /// Only a bound key comes here, never one that goes to a pane. A binding's arguments are not shown.
    pub fn show_shortcut(&mut self, keys: String, binding: &str) {
        let verb = Command::parse(binding).ok().filter(|_| self.stream.is_captioned());
        self.stream.pressed = verb.map(|it| (format!(" {keys}  {} ", it.verb.label()), Instant::now() + SHORTCUT_TIME));
    }
}

pub fn shortcut(sheet: &mut Sheet, desk: &Desk) {
    let Some((words, until)) = desk.stream.pressed.as_ref().filter(|(_, until)| *until > Instant::now()) else {
        return;
    };
    let words = sheet.span(Tone::Accent, words).bold().reversed();
    let line = row(desk.screen, usize::from(desk.screen.height).saturating_sub(2));
    let chip = after(line, line.width.saturating_sub(words.width() as u16) / 2);
    sheet.cover(Rect { width: chip.width.min(words.width() as u16), ..chip }, sheet.theme.base());
    sheet.left(chip, words);
    sheet.expire_by(*until);
}

/// At the right of `line`, which loses the cells used.
pub fn badge(sheet: &mut Sheet, desk: &Desk, line: &mut Rect) {
    let mode = if desk.stream.has(Switch::Director) { " ◉ stream · director " } else { " ◉ stream " };
    let used = sheet.right(line, sheet.span(Tone::Accent, mode));
    sheet.mark(used, Hit::command("palette"));
}

/// At the left of `line`, which loses the cells used.
pub fn caption(sheet: &mut Sheet, desk: &Desk, line: &mut Rect) {
    let model = desk.engine.model();
    let wave = WaveProgress::of(&model, desk.workspace)
        .map(|WaveProgress { number, merged, lanes }| format!("wave {number} · {merged} of {lanes} merged"));
    let focused = desk.focused().and_then(|seat| model.seats.get(seat)?.task).map(|task| &model.tasks[task]);
    let task = focused.or(model.lanes(desk.workspace).find(|task| !task.has_ended()));
    let task = task.filter(|task| !task.lane.builder.is_some_and(|seat| desk.hides(seat)));
    let stage = figures::joined([wave, task.map(|task| format!("{} {}", task.name, task.stage))]);
    let title = task.map(|task| headline(&task.contract.title, 200)).unwrap_or_default();
    let words = [sheet.span(Tone::Muted, format!(" {stage}  ")), sheet.span(Tone::Text, title + " ").bold()];
    *line = after(*line, sheet.left(*line, Line::from_iter(words)).width);
}

pub fn curtain(sheet: &mut Sheet, desk: &Desk, why: &str) {
    let (command, effect) = if desk.is_blank() { ("blank", "goes back") } else { ("cycle-workspace next", "moves on") };
    let way_out = desk.chord_of(command).map(|chord| format!("{chord} {effect}"));
    let lines = [sheet.span(Tone::Text, why).bold(), sheet.span(Tone::Muted, way_out.unwrap_or_default())];
    for (words, at) in lines.into_iter().zip([0, 2]) {
        let line = row(desk.screen, usize::from(desk.screen.height / 2).saturating_sub(1) + at);
        sheet.left(after(line, line.width.saturating_sub(words.width() as u16) / 2), words);
    }
}
