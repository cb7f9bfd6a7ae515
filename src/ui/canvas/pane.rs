//! Draws one pane: its border, with name, status and figures, around its terminal.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::symbols::border;
use ratatui::text::{Line, Span};

use super::lens::Lens;
use super::window::Window;
use crate::config::theme::Tone;
use crate::model::canvas::{Area, BORDER, Side, Xy};
use crate::model::{Seat, Status, headline};
use crate::term::{Terminal, View};
use crate::ui::desk::Desk;
use crate::ui::paint::Depth;
use crate::ui::sheet::{Hit, Sheet, after};
use crate::ui::usage;
use crate::ui::{figures, keyboard};

/// The rows of a border that can carry words, less their corners. One that is off screen is empty.
pub struct Edges {
    pub top: Rect,
    pub bottom: Rect,
}

/// Draws the lines around `area`. The focus shows without colour too.
pub fn outline(sheet: &mut Sheet, desk: &Desk, lens: Lens, area: Area, seat: &Seat, focused: bool) -> Edges {
    let needs = figures::needs_someone(&desk.engine.model(), seat);
    let ink = sheet.theme.ink(match () {
        () if focused => Tone::Accent,
        () if needs => Tone::Attention,
        () => Tone::Border,
    });
    let lines = if focused && desk.looks.depth == Depth::None { border::THICK } else { border::ROUNDED };
    let (first, inner, last) = (area.at, area.size - BORDER, area.end() - Xy::new(1, 1));
    let (across, down, one) = (Xy::new(inner.x, 1), Xy::new(1, inner.y), Xy::new(1, 1));
    let [left, right, top, bottom] = Side::ALL.map(Some);
    let parts = [
        (Xy::new(first.x + 1, first.y), across, lines.horizontal_top, None, top),
        (Xy::new(first.x + 1, last.y), across, lines.horizontal_bottom, None, bottom),
        (Xy::new(first.x, first.y + 1), down, lines.vertical_left, left, None),
        (Xy::new(last.x, first.y + 1), down, lines.vertical_right, right, None),
        (first, one, lines.top_left, left, top),
        (Xy::new(last.x, first.y), one, lines.top_right, right, top),
        (Xy::new(first.x, last.y), one, lines.bottom_left, left, bottom),
        (last, one, lines.bottom_right, right, bottom),
    ];
    let [top, bottom, ..] = parts.map(|(at, size, symbol, across, down)| {
        let rect = lens.rect(at, size);
        rect.positions().for_each(|at| _ = sheet.buffer[at].set_symbol(symbol).set_style(ink));
        sheet.mark(rect, Hit::Border(seat.id, across, down));
        rect
    });
    Edges { top, bottom }
}

/// Writes a seat's status and name on a top edge.
pub fn title(sheet: &mut Sheet, desk: &Desk, mut edge: Rect, seat: &Seat, number: usize, focused: bool) {
    let (glyph, tone) = figures::seat_glyph(&desk.engine.model(), seat);
    sheet.right(&mut edge, sheet.span(tone, format!(" {glyph} ")));
    keyboard::label(sheet, desk, &mut edge, seat.id);
    let own_title =
        || desk.with_terminal(seat.id, |terminal| headline(&terminal.title(), 60)).filter(|title| !title.is_empty());
    // Many shells set a title, which then stays while a job runs.
    let of_shell = || Some(figures::joined([desk.job(seat), own_title()])).filter(|words| !words.is_empty());
    let detail = figures::hire(seat).or_else(of_shell).map(|detail| format!("· {detail} "));
    let name = sheet.span(if focused { Tone::Accent } else { Tone::Text }, format!("{} ", seat.name));
    let line = [
        sheet.span(Tone::Muted, format!(" {number} ")),
        if focused { name.bold() } else { name },
        sheet.span(Tone::Muted, desk.engine.model().far(seat).map(|far| format!("@{} ", far.host)).unwrap_or_default()),
        sheet.span(Tone::Muted, detail.unwrap_or_default()),
    ];
    sheet.left(edge, Line::from_iter(line));
}

/// Writes a seat's tokens, cost and context fill on a bottom edge, after whatever is `notable`.
pub fn footer(sheet: &mut Sheet, mut edge: Rect, seat: &Seat, notable: Option<(Tone, String)>) {
    if let Some((tone, words)) = notable {
        let used = sheet.left(edge, sheet.span(tone, format!(" {words} ")));
        edge = after(edge, used.width);
    }
    let fill = seat.fill.percent();
    let spent = seat.spend.into_iter().flat_map(|spend| [figures::tokens(spend), figures::cost(spend)]).map(Some);
    let words = figures::joined(spent.chain([usage::warmth(sheet, seat), fill.map(|percent| format!("{percent}%"))]));
    if !words.is_empty() {
        let gauge = fill.map(|fill| sheet.span(figures::fill_tone(fill), figures::gauge(fill.into(), 100, 5) + " "));
        sheet.right(
            &mut edge,
            Line::from_iter([sheet.span(Tone::Muted, format!(" {words} ")), gauge.unwrap_or_default()]),
        );
    }
}

/// What a person should know of a seat that its screen may not tell.
pub fn notable(desk: &Desk, seat: &Seat) -> Option<(Tone, String)> {
    let private = desk.engine.model().is_private(seat.id).then(|| (Tone::Muted, "private".into()));
    match (&seat.exit, seat.trouble(), seat.waiting_messages()) {
        _ if desk.hides(seat.id) => private,
        (Some(exit), ..) => {
            Some((if exit.is_success() { Tone::Muted } else { Tone::Bad }, headline(&exit.to_string(), 200)))
        }
        _ if let Some(outage) = &seat.evidence.outage => Some((Tone::Attention, headline(outage, 200))),
        (_, _, 1) => Some((Tone::Attention, "1 message waits".into())),
        (_, _, many @ 2..) => Some((Tone::Attention, format!("{many} messages wait"))),
        _ if let Some(at) = seat.evidence.limit_resets() => {
            Some((Tone::Attention, format!("rate-limited until {}", crate::verb::clock(at))))
        }
        _ if seat.status() == Status::Stalled => Some((Tone::Attention, "no sign of progress".into())),
        (_, None, _) if seat.has_background_job() => Some((Tone::Muted, "background job still runs".into())),
        (_, trouble, _) => trouble.map(|trouble| (Tone::Attention, headline(&trouble, 200))).or(private),
    }
}

pub fn draw(sheet: &mut Sheet, desk: &Desk, lens: Lens, area: Area, seat: &Seat, number: usize) {
    let focused = desk.focused() == Some(seat.id);
    let reading = desk.readings.get(&seat.id);
    let Edges { top, bottom } = outline(sheet, desk, lens, area, seat, focused);
    sheet.mark(top, Hit::Title(seat.id));
    title(sheet, desk, top, seat, number, focused);
    if focused && desk.offers("pane-menu") {
        let mut rest = Rect { width: top.width.saturating_sub(3), ..top };
        let menu = sheet.right(&mut rest, Span::styled(" ⋯", sheet.theme.ink(Tone::Muted)));
        sheet.mark(menu, Hit::command("pane-menu"));
    }
    let scrolled = reading.and_then(|reading| reading.top);
    let behind = scrolled.and_then(|top| {
        desk.with_terminal(seat.id, |terminal| terminal.shown(None).start.line.saturating_sub(top.line))
    });
    footer(
        sheet,
        bottom,
        seat,
        behind
            .filter(|lines| *lines > 0)
            .map(|lines| (Tone::Accent, format!("↑ {lines} back")))
            .or_else(|| notable(desk, seat)),
    );

    let inside = Area { at: area.at + Xy::new(1, 1), size: area.size - BORDER };
    let Some((rect, cut)) = lens.clip(inside) else { return };
    sheet.mark(rect, Hit::Body(seat.id));
    desk.with_terminal(seat.id, |terminal| {
        let (base, hidden): (Style, _) = (sheet.theme.base(), hidden_rows(terminal, inside.size));
        let view = View { top: scrolled, col: cut.x as u16, row: cut.y as u16 + hidden.unwrap_or(0), base };
        let mut window = Window::draw(sheet, seat.id, terminal, rect, view, reading);
        if hidden.is_some() {
            window.cover(rect);
        }
        if focused {
            sheet.caret = window.caret(terminal);
        }
        sheet.windows.push(window);
    });
}

/// Where another client has made the terminal taller than the pane, the rows to skip so that the cursor shows.
fn hidden_rows(terminal: &Terminal, room: Xy) -> Option<u16> {
    (i32::from(terminal.size().rows) > room.y).then(|| (terminal.cursor().row + 1).saturating_sub(room.y as u16))
}
