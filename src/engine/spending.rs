//! What was spent, summed by seat, subtree, turn, task, wave, model or day.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::{Engine, now};
use crate::log;
use crate::model::*;
use crate::store::{QUARTER_HOUR, Selection, Spender};

const MOST_TURNS: u32 = 1000;
/// Timers stand still while a laptop sleeps, so a crew that waits for the new day looks at the clock this often.
const LOOK_FOR_MIDNIGHT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, Default, PartialEq, Display, EnumString, VariantArray, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Grouping {
    #[default]
    Seat,
    Subtree,
    Turn,
    Task,
    Wave,
    Model,
    Day,
}

/// One row of a sum.
#[derive(Debug, Clone, Default)]
pub struct Share {
    pub name: String,
    pub workspace: Option<WorkspaceId>,
    pub seat: Option<SeatId>,
    /// How many seats are above it, in a sum by subtree.
    pub depth: usize,
    /// A turn's number and the start of its message.
    pub turn: Option<(u32, String)>,
    pub spend: Spend,
}

/// What the same tokens would have cost on one model. Another model would not have used the same tokens.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Estimate {
    pub model: String,
    pub cost: f64,
}

pub fn local(at: Time) -> ZonedDateTime {
    Timestamp::from_millisecond(at.0).unwrap_or_default().to_zoned_datetime(TimeZone::system())
}

/// The start of the local day that lies this many days from today.
pub fn midnight(days: i32) -> Time {
    let day = local(now()).checked_add(jiff::Span::new().days(days)).and_then(|day| day.start_of_day());
    day.map_or(now(), |day| Time(day.timestamp().as_millisecond()))
}

fn seat_share(model: &Model, (spender, spend): (Spender, Spend)) -> Share {
    let name = model.any_seat(spender.seat).map_or(spender.name, |seat| seat.name.clone());
    Share { name, workspace: Some(spender.workspace), seat: Some(spender.seat), spend, ..Share::default() }
}

/// Each seat with all that it and those under it have spent, and those under it next.
fn subtrees(model: &Model, own: Vec<(Spender, Spend)>) -> Vec<Share> {
    let mut by_path: BTreeMap<Vec<SeatId>, Share> = BTreeMap::new();
    for share in own.into_iter().map(|own| seat_share(model, own)) {
        let seat = share.seat.and_then(|seat| model.any_seat(seat));
        let above = seat.into_iter().flat_map(|seat| model.ancestors(seat)).map(|above| Share {
            name: above.name.clone(),
            workspace: Some(above.workspace),
            seat: Some(above.id),
            ..Share::default()
        });
        let line: Vec<_> = std::iter::once(Share { spend: Spend::default(), ..share }).chain(above).collect();
        let mut path = Vec::new();
        for (depth, member) in line.into_iter().rev().enumerate() {
            path.extend(member.seat);
            by_path.entry(path.clone()).or_insert(Share { depth, ..member }).spend += share.spend;
        }
    }
    by_path.into_values().collect()
}

/// Joins the sums that have one key. What belongs to no task or wave comes last.
fn joined<Key: Ord>(parts: impl Iterator<Item = (Option<(Key, Share)>, Spend)>) -> Vec<Share> {
    let (mut shares, mut rest) = (BTreeMap::new(), None);
    for (part, spend) in parts {
        match part {
            Some((key, share)) => shares.entry(key).or_insert(share).spend += spend,
            None => rest.get_or_insert_with(|| Share { name: "(none)".into(), ..Share::default() }).spend += spend,
        }
    }
    shares.into_values().chain(rest).collect()
}

impl Engine {
    pub async fn spending(&self, selection: Selection, by: Grouping) -> Result<Vec<Share>> {
        let named = |name, workspace| Share { name, workspace, ..Share::default() };
        match by {
            Grouping::Model => {
                let models = self.store.spent_by_model(selection).await?.into_iter();
                Ok(models.map(|(name, spend)| Share { spend, ..named(name, None) }).collect())
            }
            Grouping::Day => {
                let times = self.store.spent_over_time(selection, QUARTER_HOUR).await?.into_iter();
                let day = |at| Some(local(at).date()).map(|date| (date, named(date.to_string(), None)));
                Ok(joined(times.map(|(at, spend)| (day(at), spend))))
            }
            Grouping::Turn => {
                let (turns, model) = (self.store.spent_by_turn(selection, MOST_TURNS).await?, self.model());
                let shares = turns.into_iter().map(|(turn, spend)| Share {
                    turn: Some((turn.number, turn.text)),
                    ..seat_share(&model, (turn.spender, spend))
                });
                Ok(shares.collect())
            }
            Grouping::Seat | Grouping::Subtree | Grouping::Task | Grouping::Wave => {
                let (own, model) = (self.store.spent_by_seat(selection).await?, self.model());
                let tasks =
                    own.iter().map(|(spender, spend)| (spender.task.and_then(|id| model.tasks.get(id)), *spend));
                let of_task = |task: &Task| (task.id, named(task.name.clone(), Some(task.workspace)));
                let of_wave = |task: &Task| {
                    let number = model.waves[task.wave].number;
                    ((task.workspace, number), named(number.to_string(), Some(task.workspace)))
                };
                Ok(match by {
                    Grouping::Task => joined(tasks.map(|(task, spend)| (task.map(of_task), spend))),
                    Grouping::Wave => joined(tasks.map(|(task, spend)| (task.map(of_wave), spend))),
                    Grouping::Subtree => subtrees(&model, own),
                    _ => own.into_iter().map(|own| seat_share(&model, own)).collect(),
                })
            }
        }
    }

    pub async fn spent(&self, selection: Selection) -> Result<Spend> {
        Ok(self.store.spent_by_model(selection).await?.into_iter().map(|(_, spend)| spend).sum())
    }

    /// `tokens` at the usual price of the model of the newest seat that leads others, if there is one.
    pub fn estimate(&self, tokens: Tokens, workspace: Option<WorkspaceId>) -> Option<Estimate> {
        let model = self.model();
        let all = || model.former.iter().chain(model.seats.iter());
        let parents: std::collections::HashSet<_> = all().filter_map(|seat| seat.parent).collect();
        let leads = all().filter(|seat| seat.role.leads() && workspace.is_none_or(|id| id == seat.workspace));
        let mut leads = leads.filter(|seat| seat.briefed || parents.contains(&seat.id));
        let name = leads.rfind(|seat| seat.meter.model.is_some())?.meter.model.clone()?;
        Some(Estimate { cost: self.settings().prices.usual_cost(&name, tokens)?, model: name })
    }

    /// Tells the day's budget, if there is one, what was spent today.
    pub async fn count_today(&self) -> Result<()> {
        if self.model().budget_of(Scope::Day).is_some() {
            let (since, renews) = (midnight(0), midnight(1));
            let spent = self.spent(Selection { since, ..Selection::default() }).await?;
            self.change(|model| model.spent_today(spent, renews));
        }
        Ok(())
    }

    pub(super) async fn renew_daily(self) {
        let day = |model: &Model| model.budget_of(Scope::Day).and_then(|day| Some((day.renews?, day.level())));
        loop {
            let (renews, level) = self.until(day).await;
            let left = renews.since(now());
            let rest = if level == Level::Spent { left.min(LOOK_FOR_MIDNIGHT) } else { left };
            let changed = self.until(|model| (day(model) != Some((renews, level))).then_some(()));
            if tokio::time::timeout(rest, changed).await.is_err()
                && now() >= renews
                && let Err(error) = self.count_today().await
            {
                log!("{error}");
                tokio::time::sleep(LOOK_FOR_MIDNIGHT).await;
            }
        }
    }
}
