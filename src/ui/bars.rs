//! The lines around the canvas: workspaces and totals above, keys and notices below.

use std::time::Duration;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::desk::{Desk, Notice};
use super::figures::{self, NEEDS_SOMEONE, WORKING, WaveProgress};
use super::sheet::{Hit, Sheet, after, row};
use super::{keyboard, presence, stream};
use crate::config::theme::Tone;
use crate::model::{Error, Item, Seat, Spend, headline};

/// Commands with the word that stands for each. The first are always in the bottom bar.
const HINTS: &[(&str, &str)] = &[
    ("palette", "palette"),
    ("next-need", "next need"),
    ("zoom", "zoom"),
    ("help", "help"),
    ("spawn", "spawn a seat"),
    ("send", "send message"),
    ("inbox", "inbox"),
    ("merge", "merge"),
    ("new-shell", "new shell"),
    ("split right", "split right"),
    ("split down", "split down"),
    ("close", "close"),
    ("overview", "overview"),
    ("workspace", "workspaces"),
    ("sidebar toggle", "sidebar"),
    ("tidy", "tidy"),
    ("copy-mode", "copy mode"),
    ("search", "search"),
    ("links", "links"),
    ("detach", "detach"),
    ("follow", "follow"),
    ("keyboard", "keyboard"),
];
const ALWAYS_SHOWN: usize = 4;
/// The last are of use only when someone else is there.
const FOR_COMPANY: usize = 2;
const HINT_WIDTH: u16 = 18;
const TOGGLE_PRIVATE: &str = "private . --toggle";
const STREAM_HINTS: &[(&str, &str)] = &[("blank", "blank"), (TOGGLE_PRIVATE, "private"), ("stream", "unmask")];
const SLOW: Duration = Duration::from_millis(400);

pub fn draw(sheet: &mut Sheet, desk: &Desk, inbox: &[Item]) {
    let (regions, model) = (desk.regions(), desk.engine.model());
    top(sheet, desk, regions.top, inbox);
    if let Some(banner) = &model.workspaces[desk.workspace].banner {
        let words = sheet.span(Tone::Attention, headline(banner, 500));
        sheet.cover(regions.banner, sheet.theme.surface());
        sheet.left(after(regions.banner, regions.banner.width.saturating_sub(words.width() as u16) / 2), words);
    }
    bottom(sheet, desk, regions.bottom);
}

fn top(sheet: &mut Sheet, desk: &Desk, mut line: Rect, inbox: &[Item]) {
    let model = desk.engine.model();
    let all = || model.seats.iter().chain(model.former.iter()).filter(|seat| seat.workspace == desk.workspace);
    if all().any(|seat| seat.spend.is_some()) {
        let spend: Spend = all().filter_map(|seat| seat.spend).sum();
        let words = [
            sheet.span(Tone::Muted, format!("  {} tokens  ", figures::tokens(spend))),
            sheet.span(Tone::Text, format!("{} ", figures::cost(spend))),
        ];
        let used = sheet.right(&mut line, Line::from_iter(words));
        sheet.mark(used, Hit::command("usage"));
    }
    let current = &model.workspaces[desk.workspace];
    sheet.button(&mut line, sheet.span(Tone::Accent, format!(" {}", current.name)).bold(), Hit::command("workspace"));
    if current.privacy.whole {
        sheet.button(&mut line, sheet.span(Tone::Muted, " private"), Hit::command("private --off"));
    }
    if let Some(wave) = WaveProgress::of(&model, current.id) {
        sheet.button(
            &mut line,
            sheet.span(Tone::Muted, format!(" ▸ wave {}", wave.number)),
            Hit::command("wave status"),
        );
    }
    let working = model.seats_in(current.id).filter(|seat| figures::seat_glyph(&model, seat) == WORKING).count();
    let needs = if inbox.len() == 1 { "needs you" } else { "need you" };
    for (count, (glyph, tone), words, command) in
        [(working, WORKING, "working", "overview"), (inbox.len(), NEEDS_SOMEONE, needs, "inbox")]
    {
        if count > 0 {
            let words = [sheet.span(tone, format!("   {glyph}")), sheet.span(Tone::Text, format!(" {count} {words}"))];
            sheet.button(&mut line, Line::from_iter(words), Hit::command(command));
        }
    }
    line = after(line, 2);
    for other in model.open_workspaces().filter(|other| other.id != current.id && !desk.hides_workspace(other.id)) {
        let (id, needs) = (other.id, inbox.iter().any(|item| item.workspace == Some(other.id)));
        let mark = sheet.span(NEEDS_SOMEONE.1, if needs { NEEDS_SOMEONE.0 } else { "" });
        let words = Line::from_iter([sheet.span(Tone::Muted, format!("  {}", other.name)), mark]);
        sheet.button(&mut line, words, Hit::button(move |desk| desk.show(id)));
    }
}

fn key_and_word(sheet: &Sheet, key: &str, word: &str) -> Line<'static> {
    Line::from_iter([sheet.span(Tone::Accent, key), sheet.span(Tone::Muted, format!(" {word}  "))])
}

/// A verb that answers at once never shows as running.
fn slow_verb(sheet: &mut Sheet, desk: &Desk) -> Option<&'static str> {
    let &(verb, since) = desk.running.first()?;
    let is_slow = since.elapsed() >= SLOW;
    if !is_slow {
        sheet.expire_by(since + SLOW);
    }
    is_slow.then_some(verb)
}

/// What is most worth knowing about this screen, and what a click on it does.
fn state(sheet: &mut Sheet, desk: &Desk) -> Option<(Tone, String, Option<Hit>)> {
    let model = desk.engine.model();
    let focused = desk.focused().map(|seat| &model.seats[seat]);
    let is_owners = !desk.watching && desk.guest.is_none();
    let button = |tone, words: &str, command: &str| Some((tone, words.into(), Some(Hit::command(command))));
    let advice = |tone, command, effect| button(tone, &format!("{} {effect}", desk.way_to(command)), command);
    match &desk.notice {
        Some(Notice { said: Ok(text), .. }) => Some((Tone::Text, headline(text, 500), None)),
        _ if desk.config_problem.is_some() => {
            Some((Tone::Bad, "config has an error".into(), Some(Hit::button(Desk::repeat_config_problem))))
        }
        _ if let Some(advice) = keyboard::advice(desk) => Some(advice),
        _ if let Some(verb) = slow_verb(sheet, desk) => Some((Tone::Accent, format!("{verb}…"), None)),
        _ if is_owners && focused.is_some_and(|seat| desk.hides(seat.id)) => {
            advice(Tone::Muted, TOGGLE_PRIVATE, "shows this pane")
        }
        _ if desk.stream.is_captioned() => None,
        _ if is_owners && model.seats.iter().any(Seat::is_cut_off) => {
            advice(Tone::Accent, "resume --all", "resumes all agents")
        }
        _ if !desk.watching && focused.is_some_and(|seat| seat.exit.is_some()) => {
            advice(Tone::Muted, "close", "closes this pane")
        }
        _ if desk.camera().zoomed => button(Tone::Accent, "zoomed", "zoom"),
        _ if desk.watching => Some((Tone::Muted, "watching".into(), None)),
        _ if is_owners && !desk.sizes() => button(Tone::Muted, "sized by another client", "take-size"),
        _ => None,
    }
}

fn bottom(sheet: &mut Sheet, desk: &Desk, mut line: Rect) {
    if desk.stream.is_captioned() {
        stream::badge(sheet, desk, &mut line);
    }
    if let Some((tone, text, hit)) = state(sheet, desk) {
        sheet.button(&mut line, sheet.span(tone, format!(" {text} ")), hit.unwrap_or(Hit::Canvas));
    }
    presence::draw(sheet, desk, &mut line);
    if !desk.stream.is_captioned() {
        return main_keys(sheet, desk, line, &HINTS[..ALWAYS_SHOWN]);
    }
    stream::caption(sheet, desk, &mut line);
    // A window that only watches is the audience's.
    if !desk.watching {
        main_keys(sheet, desk, line, STREAM_HINTS);
    }
}

/// As many as fit, at the right.
fn main_keys(sheet: &mut Sheet, desk: &Desk, mut line: Rect, offered: &[(&str, &str)]) {
    let prefix = desk.engine.settings().config.keys.prefix;
    let lead = (key_and_word(sheet, &prefix.to_string(), "then"), Hit::button(|desk| desk.prefixed = true));
    let hint = |&(command, word): &(&str, &str)| {
        Some((key_and_word(sheet, &desk.key_of(command)?, word), Hit::command(command)))
    };
    let mut hints: Vec<_> = [lead].into_iter().chain(offered.iter().filter_map(hint)).collect();
    let width = |hints: &[(Line, Hit)]| hints.iter().map(|(words, _)| words.width()).sum::<usize>();
    while width(&hints) > usize::from(line.width) {
        hints.truncate(if hints.len() > 2 { hints.len() - 1 } else { 0 });
    }
    line = after(line, line.width - width(&hints) as u16);
    hints.into_iter().for_each(|(words, hit)| sheet.button(&mut line, words, hit));
}

/// Replaces the bottom bar with a layer's own keys.
pub fn hint(sheet: &mut Sheet, desk: &Desk, mode: &str, keys: &[(&str, &str)]) {
    let mut line = desk.regions().bottom;
    sheet.cover(line, sheet.theme.base());
    sheet.mark(line, Hit::Canvas);
    let said = desk.notice.as_ref().and_then(|notice| notice.said.as_deref().ok()).unwrap_or_default();
    let lead = Line::from_iter([
        sheet.span(Tone::Accent, format!(" {mode}")).bold(),
        sheet.span(Tone::Text, format!(" {} ", headline(said, 500))),
    ]);
    line = after(line, sheet.left(line, lead).width);
    let mut spans: Vec<_> = keys.iter().map(|(key, word)| key_and_word(sheet, key, word)).collect();
    // The last is the way out, so it stays longest.
    while spans.iter().map(Line::width).sum::<usize>() > usize::from(line.width) {
        spans.remove(spans.len().saturating_sub(2));
    }
    sheet.right(&mut line, Line::from_iter(spans.into_iter().flatten()));
}

/// What may follow the prefix.
pub fn prefix_hints(sheet: &mut Sheet, desk: &Desk) {
    let offered = &HINTS[..HINTS.len() - if desk.company().is_empty() { FOR_COMPANY } else { 0 }];
    let hints: Vec<_> =
        offered.iter().filter_map(|(command, word)| Some((desk.key_of(command)?, command, word))).collect();
    let columns = (desk.screen.width.saturating_sub(4) / HINT_WIDTH).clamp(1, 5);
    let rows = hints.len().div_ceil(columns.into()).max(1);
    let prefix = desk.engine.settings().config.keys.prefix;
    let inside = sheet.panel(corner(desk, columns * HINT_WIDTH + 4, rows), &prefix.to_string(), Tone::Accent);
    for (index, (key, command, word)) in hints.into_iter().enumerate() {
        let cell = after(row(inside, index % rows), (index / rows) as u16 * HINT_WIDTH);
        let words = Line::from_iter([sheet.span(Tone::Accent, key).bold(), sheet.span(Tone::Text, format!(" {word}"))]);
        sheet.button(&mut Rect { width: cell.width.min(HINT_WIDTH), ..cell }, words, Hit::command(*command));
    }
    hint(sheet, desk, "", &[("←↓↑→", "focus"), ("1-9", "pane by number"), ("Esc", "cancel")]);
}

pub fn error(sheet: &mut Sheet, desk: &Desk, error: &Error) {
    const MOST_ROWS: usize = 8;
    let room = desk.screen.width.saturating_sub(6).min(100);
    let toned = |text: &str, tone| sheet.wrap(text, room).into_iter().take(MOST_ROWS).map(move |line| (line, tone));
    let lines: Vec<_> = toned(&error.message, Tone::Text)
        .chain(toned(error.hint.as_deref().unwrap_or_default(), Tone::Muted))
        .collect();
    let width = lines.iter().map(|(line, _)| line.width()).max().unwrap_or(0) as u16;
    let inside = sheet.panel(corner(desk, width + 4, lines.len()), "", Tone::Bad);
    for ((line, tone), row) in lines.into_iter().zip(inside.rows()) {
        sheet.left(row, sheet.span(tone, line));
    }
}

/// A box for so many rows, at the right just above the bottom bar.
fn corner(desk: &Desk, width: u16, rows: usize) -> Rect {
    let (screen, height) = (desk.screen, rows as u16 + 2);
    Rect::new(screen.width.saturating_sub(width), screen.height.saturating_sub(height + 1), width, height)
        .intersection(screen)
}
