//! Figures and tables as people read them.

use unicode_width::UnicodeWidthStr;

use crate::engine::{local, now};
use crate::model::{Spend, Time};

pub const UNKNOWN: &str = "-";

/// At most four characters: `950`, `9.5k`, `710k`, `1.9M`.
pub fn tokens(count: u64) -> String {
    let mut scaled = count as f64;
    for unit in ["", "k", "M", "G"] {
        if scaled < 999.5 {
            return format!("{scaled:.*}{unit}", usize::from(scaled < 9.95 && !unit.is_empty()));
        }
        scaled /= 1000.0;
    }
    format!("{scaled:.0}T")
}

/// An unknown price shows as unknown, never as zero.
pub fn dollars(spend: Spend) -> String {
    match spend.cost() {
        Some(cost) => format!("${cost:.2}"),
        None if spend.priced > 0.0 => format!("${:.2}+", spend.priced),
        None => "$?".into(),
    }
}

/// How long ago, as `5m`, `3h` or `12d`.
pub fn ago(then: Time) -> String {
    match now().since(then).as_secs() / 60 {
        minutes @ ..60 => format!("{minutes}m"),
        minutes @ ..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

/// The local day, as `2027-03-01`.
pub fn day(time: Time) -> String {
    local(time).date().to_string()
}

/// A time of day in the local zone, with its date unless that is today.
pub fn clock(time: Time) -> String {
    local(time).strftime(if day(time) == day(now()) { "%H:%M" } else { "%b %-d %H:%M" }).to_string()
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

/// Columns two spaces apart. A heading that starts with `>` aligns its column to the right.
pub fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let top = headings.map(|heading| heading.trim_start_matches('>').to_owned());
    let rows: Vec<_> =
        std::iter::once(top).filter(|top| top.iter().any(|heading| !heading.is_empty())).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = (0..N).map(|column| {
            let (cell, padding) = (&row[column], " ".repeat(widths[column] - row[column].width()));
            if headings[column].starts_with('>') { padding + cell } else { format!("{cell}{padding}") }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_count_of_tokens_fits_four_characters() {
        let shown = [0, 999, 1000, 9949, 9950, 999_499, 999_500, 1_900_000].map(super::tokens);
        assert_eq!(shown, ["0", "999", "1.0k", "9.9k", "10k", "999k", "1.0M", "1.9M"]);
    }
}
