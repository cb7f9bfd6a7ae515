//! Bars over time, an eighth of a row at a time, with the highest value and some times as labels.

use ratatui::layout::Rect;
use ratatui::widgets::{Sparkline, Widget};

use crate::config::theme::Tone;
use crate::engine::local;
use crate::model::{Spend, Time};
use crate::ui::sheet::{Sheet, after, row};
use crate::verb::{dollars, tokens};

pub const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;
/// The time that one bar may stand for, in minutes.
const STEPS: [(i64, &str); 10] = [
    (1, "minute"),
    (2, "2 minutes"),
    (5, "5 minutes"),
    (15, "15 minutes"),
    (30, "30 minutes"),
    (60, "hour"),
    (180, "3 hours"),
    (360, "6 hours"),
    (720, "12 hours"),
    (1440, "day"),
];
const AXIS: u16 = 9;
/// How many minutes may lie between two labels.
const LABELS: [i64; 6] = [10, 180, 360, 1440, 2880, 10_080];
const LABEL_WIDTH: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub struct Scale {
    pub since: Time,
    pub step: i64,
    pub step_name: &'static str,
    bars: usize,
}

impl Scale {
    /// The finest at which `minutes` up to `now` fit. Bars begin at round local times.
    pub fn fitting(minutes: i64, now: Time, width: u16) -> Self {
        let room = i64::from(width.saturating_sub(AXIS));
        let (each, step_name) = STEPS.into_iter().find(|(each, _)| minutes / each <= room).unwrap_or(STEPS[9]);
        let (step, bars) = (each * MINUTE, minutes / each);
        let last = now.0 - past_round(now, step);
        Self { since: Time(last - (bars - 1) * step), step, step_name, bars: bars as usize }
    }

    /// The bars that begin at round times, far enough apart to be named, each with its name.
    fn labels(self, width: usize) -> impl Iterator<Item = (usize, String)> {
        let apart = self.step * (LABEL_WIDTH * self.bars).div_ceil(width.max(1)) as i64;
        let every = LABELS.into_iter().map(|minutes| minutes * MINUTE).find(|every| *every >= apart).unwrap_or(apart);
        let starts = (0..self.bars).map(move |bar| (bar, Time(self.since.0 + self.step * bar as i64)));
        let format = if every < DAY { "%H:%M" } else { "%b %-d" };
        let round = starts.filter(move |(_, at)| past_round(*at, every) < self.step);
        round.map(move |(bar, at)| (bar, local(at).strftime(format).to_string()))
    }
}

/// How long it is since the local time was a multiple of `step`.
fn past_round(at: Time, step: i64) -> i64 {
    (at.0 + i64::from(local(at).offset().seconds()) * 1000).rem_euclid(step)
}

/// In dollars, unless some price is unknown: then in tokens, so that no bar is too short. Says which.
pub fn draw(sheet: &mut Sheet, area: Rect, scale: Scale, spent: &[(Time, Spend)]) -> &'static str {
    let mut bars = vec![Spend::default(); scale.bars];
    for (at, spend) in spent {
        bars[(((at.0 - scale.since.0).max(0) / scale.step) as usize).min(scale.bars - 1)] += *spend;
    }
    let is_priced = bars.iter().all(|bar| bar.unpriced == 0);
    let height = |bar: &Spend| if is_priced { (bar.priced * 1e6) as u64 } else { bar.tokens.total() };
    let top = bars.iter().copied().max_by_key(height).unwrap_or_default();
    let plot = after(Rect { height: area.height.saturating_sub(1), ..area }, AXIS);
    let bar_at = |column: usize| column * scale.bars / usize::from(plot.width);
    let (width, least) = (usize::from(plot.width), height(&top).div_ceil(8 * u64::from(plot.height.max(1))));
    let columns = (0..width).map(|column| {
        let is_gap = width >= 3 * scale.bars && bar_at(column + 1) != bar_at(column);
        Some(height(&bars[bar_at(column)])).filter(|height| *height > 0 && !is_gap).map_or(0, |up| up.max(least))
    });
    let chart = Sparkline::default().data(columns.collect::<Vec<_>>()).style(sheet.theme.ink(Tone::Accent));
    chart.render(plot, &mut sheet.buffer);

    let highest = if is_priced { dollars(top) } else { tokens(top.tokens.total()) };
    for (at, line) in area.rows().take(plot.height.into()).enumerate() {
        let mark = if at == 0 { format!("{highest:>7} ┤") } else { format!("{:>9}", "│") };
        sheet.left(line, sheet.span(Tone::Muted, mark));
    }
    let base = row(area, plot.height.into());
    sheet.left(base, sheet.span(Tone::Muted, format!("{:>9}", "╰")));
    sheet.rule(after(base, AXIS));
    for (bar, label) in scale.labels(width) {
        let rest = after(base, AXIS + (bar * width).div_ceil(scale.bars) as u16);
        if usize::from(rest.width) > label.len() {
            sheet.left(rest, sheet.span(Tone::Muted, label + " "));
        }
    }
    if is_priced { "list price" } else { "tokens" }
}
