//! Patterns, and the search of every pane's history at once.

use regex::{Regex, RegexBuilder};

use super::CopyMode;
use crate::engine::Engine;
use crate::model::{ErrorKind, Result, SeatId, headline};
use crate::term::{Direction, Position, Terminal};
use crate::ui::desk::Desk;
use crate::ui::dialog::{Choice, Picker};
use crate::ui::stream::Veil;

const MOST_LINES_A_PANE: usize = 100;
/// After so many in a row, a search gives up.
const MOST_MASKED_MATCHES: usize = 1000;

struct Found {
    seat: SeatId,
    at: Position,
    line: String,
}

/// Letter case counts only if the pattern has a capital.
pub fn pattern(text: &str) -> Result<Regex> {
    RegexBuilder::new(text).case_insensitive(!text.contains(char::is_uppercase)).build().map_err(|error| {
        let cause = error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned();
        ErrorKind::Usage
            .because(format!("{text:?} is no regular expression: {cause}"))
            .hint("put \\ before a sign that you mean as it is")
    })
}

/// Where the nearest match begins that touches no secret.
pub fn find(
    veil: &Veil,
    terminal: &Terminal,
    pattern: &Regex,
    from: Position,
    direction: Direction,
) -> Option<Position> {
    let next = |from| terminal.find(pattern, from, direction);
    let mut matches = std::iter::successors(next(from), |last| next(last.start)).take(MOST_MASKED_MATCHES);
    matches.find(|span| !veil.touches_secret(terminal, span)).map(|span| span.start)
}

/// Each line that matches, the newest first.
fn lines(veil: &Veil, terminal: &Terminal, seat: SeatId, pattern: &Regex) -> Vec<Found> {
    let before = |from: Position| find(veil, terminal, pattern, from, Direction::Backward);
    let matches = std::iter::successors(before(terminal.extent().end), |at| before(terminal.line_at(*at).start));
    let found = |at| Found { seat, at, line: headline(&veil.text(terminal, terminal.line_at(at)), 200) };
    matches.take(MOST_LINES_A_PANE).map(found).collect()
}

async fn search(engine: Engine, veil: Veil, seats: Vec<SeatId>, pattern: Regex) -> Vec<Found> {
    let mut found = Vec::new();
    for seat in seats {
        found.extend(engine.pane(seat).into_iter().flat_map(|pane| lines(&veil, &pane.terminal(), seat, &pattern)));
        tokio::task::yield_now().await;
    }
    found
}

pub fn search_all(desk: &mut Desk, text: &str) -> Result<()> {
    let pattern = pattern(text)?;
    let mut seats: Vec<_> = desk
        .engine
        .model()
        .seats
        .iter()
        .filter(|seat| !desk.hides(seat.id))
        .map(|seat| (Some(seat.id) != desk.focused(), seat.workspace != desk.workspace, seat.id))
        .collect();
    seats.sort();
    let seats = seats.into_iter().map(|(.., seat)| seat).collect();
    desk.later(search(desk.engine.clone(), desk.veil(), seats, pattern.clone()), |desk, found| {
        if found.is_empty() {
            return desk.say(format!("no pane has {pattern}"));
        }
        let choice = |(index, found): (usize, &Found)| Choice {
            label: desk.seat_name(found.seat),
            ..Choice::new(index.to_string(), &found.line)
        };
        let choices: Vec<Choice> = found.iter().enumerate().map(choice).collect();
        desk.open(Picker::new(
            format!("search · {pattern}"),
            move |_, _| choices.clone(),
            move |desk, picked| {
                if let Some(found) = picked.concat().parse().ok().and_then(|index: usize| found.get(index)) {
                    desk.jump(found.seat);
                    CopyMode::open(desk, found.seat, Some((pattern.clone(), found.at)));
                }
            },
        ));
    });
    Ok(())
}
