//! Budgets: a warning at 80%, and at 100% no new turn or lane until the person says so.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::*;

const WARNING_SHARE: f64 = 0.8;
/// What `more` grants, as a share of the budget.
const MORE_SHARE: f64 = 0.5;
/// In binary, 0.7 and 0.1 make a little less than 0.8.
const ROUNDING: f64 = 1e-9;
const MORE: &str = "more";
const LIFT: &str = "lift";
const SEEN: &str = "ok";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Budget {
    pub id: BudgetId,
    pub scope: Scope,
    pub cap: Cap,
    /// What the person has granted beyond the cap, in its unit. A day's grant ends with the day.
    granted: f64,
    pub spent: Spend,
    /// For a day, when `spent` starts again from nothing.
    pub renews: Option<Time>,
    /// The person has seen the warning.
    is_noted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    /// With all the seats under it, or it could spend through them.
    Seat(SeatId),
    /// By its number.
    Wave(WorkspaceId, u32),
    Day,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cap {
    Dollars(f64),
    Tokens(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Level {
    Open,
    Low,
    Spent,
}

impl FromStr for Cap {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.trim().to_lowercase();
        let units = [('k', 1e3), ('m', 1e6), ('g', 1e9)];
        let in_tokens = units.into_iter().find_map(|(unit, size)| Some((lower.strip_suffix(unit)?, size)));
        let positive = |number: &str| number.parse().ok().filter(|number| (1e-6..1e9).contains(number));
        let cap = match in_tokens {
            Some((number, size)) => positive(number).map(|number: f64| Self::Tokens((number * size).ceil())),
            None => positive(lower.trim_start_matches('$')).map(Self::Dollars),
        };
        let wrong = ErrorKind::Usage.because(format!("{text:?} is no amount for a budget"));
        cap.ok_or(wrong.hint("write dollars as 20 or 2.50, and tokens as 500k or 5M"))
    }
}

impl Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dollars(dollars) => write!(f, "${dollars:.2}"),
            Self::Tokens(tokens) => write!(f, "{tokens:.0} tokens"),
        }
    }
}

impl Budget {
    /// The cap and what is used of it, in its unit. Dollars leave out requests whose price is unknown.
    fn amounts(&self) -> (f64, f64) {
        match self.cap {
            Cap::Dollars(cap) => (cap, self.spent.priced),
            Cap::Tokens(cap) => (cap, self.spent.tokens.total() as f64),
        }
    }

    /// The cap, with what the person has granted.
    pub fn allowed(&self) -> Cap {
        match self.cap {
            Cap::Dollars(cap) => Cap::Dollars(cap + self.granted),
            Cap::Tokens(cap) => Cap::Tokens(cap + self.granted),
        }
    }

    fn share(&self) -> f64 {
        let (cap, used) = self.amounts();
        used / (cap + self.granted) + ROUNDING
    }

    pub fn percent(&self) -> u32 {
        (self.share() * 100.0) as u32
    }

    pub fn level(&self) -> Level {
        match self.share() {
            1.0.. => Level::Spent,
            WARNING_SHARE.. => Level::Low,
            _ => Level::Open,
        }
    }

    /// It is in dollars, and some of what was spent has no price.
    pub fn is_blind(&self) -> bool {
        matches!(self.cap, Cap::Dollars(_)) && self.spent.unpriced > 0
    }
}

impl Model {
    pub fn budget_of(&self, scope: Scope) -> Option<&Budget> {
        self.budgets.iter().find(|budget| budget.scope == scope)
    }

    pub fn set_budget(&mut self, scope: Scope, cap: Cap) -> BudgetId {
        let kept = self.budget_of(scope).map(|old| (old.id, old.spent, old.renews));
        let (id, spent, renews) = kept.unwrap_or_else(|| (BudgetId(self.next_id()), Spend::default(), None));
        self.budgets.insert(id, Budget { id, scope, cap, granted: 0.0, spent, renews, is_noted: false });
        self.record_budget(scope, format!("set to {cap}"));
        self.reckon();
        id
    }

    pub fn lift_budget(&mut self, id: BudgetId) {
        if let Some(budget) = self.budgets.remove(id) {
            self.record_budget(budget.scope, "lifted".into());
            self.hold_and_release();
        }
    }

    /// What all seats have spent in the day that ends at `renews`.
    pub fn spent_today(&mut self, spent: Spend, renews: Time) {
        let Some(id) = self.budget_of(Scope::Day).map(|budget| budget.id) else { return };
        if let Some(budget) = self.budgets.edit(id).filter(|budget| budget.renews != Some(renews)) {
            (budget.renews, budget.granted, budget.is_noted) = (Some(renews), 0.0, false);
        }
        self.set_spent(id, spent);
        self.hold_and_release();
    }

    /// Brings the budgets of seats and waves up to date with what the seats have spent.
    pub(super) fn reckon(&mut self) {
        if self.budgets.iter().len() == 0 {
            return;
        }
        for (id, scope) in self.budgets.iter().map(|budget| (budget.id, budget.scope)).collect::<Vec<_>>() {
            let seats = self.seats.iter().chain(self.former.iter()).filter(|seat| self.covers(scope, seat));
            if scope != Scope::Day && !self.has_lapsed(scope) {
                self.set_spent(id, seats.filter_map(|seat| seat.spend).sum());
            }
        }
        self.hold_and_release();
    }

    fn set_spent(&mut self, id: BudgetId, spent: Spend) {
        let (before, is_news) = (self.budgets[id].level(), self.budgets[id].spent != spent);
        let Some(budget) = is_news.then(|| self.budgets.edit(id)).flatten() else { return };
        budget.spent = spent;
        if budget.level() > before {
            let (scope, text) = (budget.scope, format!("{}% of {} is spent", budget.percent(), budget.allowed()));
            self.record_budget(scope, text);
        }
    }

    fn hold_and_release(&mut self) {
        let spent: Vec<_> = self.spent_scopes().collect();
        let is_held = |seat: &Seat| seat.agent.is_some() && spent.iter().any(|&scope| self.covers(scope, seat));
        for seat in self.seats.ids(|seat| seat.meter.held != is_held(seat)) {
            self.seats.update(seat, |seat| seat.meter.held ^= true);
        }
        // The scheduler then looks again.
        let queued = self.tasks.in_play().find(|task| task.stage == Stage::Queued).map(|task| task.id);
        queued.into_iter().for_each(|task| self.tasks.unsettle(task));
    }

    fn spent_scopes(&self) -> impl Iterator<Item = Scope> {
        let spent = self.budgets.iter().filter(|budget| budget.level() == Level::Spent);
        spent.map(|budget| budget.scope).filter(|&scope| !self.has_lapsed(scope))
    }

    /// Whether a spent budget keeps this task from starting. Its builder would sit under the wave's lead.
    pub fn budget_holds(&self, task: &Task) -> bool {
        let lead = self.waves[task.wave].lead.and_then(|lead| self.seats.get(lead));
        self.spent_scopes().any(|scope| match scope {
            Scope::Day => true,
            Scope::Wave(..) => self.wave_scope(task) == scope,
            Scope::Seat(_) => lead.is_some_and(|lead| self.covers(scope, lead)),
        })
    }

    fn covers(&self, scope: Scope, seat: &Seat) -> bool {
        match scope {
            Scope::Day => true,
            Scope::Seat(id) => seat.id == id || self.ancestors(seat).any(|above| above.id == id),
            Scope::Wave(..) => seat.task.is_some_and(|task| self.wave_scope(&self.tasks[task]) == scope),
        }
    }

    pub fn budgets_in_force(&self) -> impl Iterator<Item = &Budget> {
        self.budgets.iter().filter(|budget| !self.has_lapsed(budget.scope))
    }

    /// Its seat was stopped, or its wave finished.
    fn has_lapsed(&self, scope: Scope) -> bool {
        match scope {
            Scope::Day => false,
            Scope::Seat(seat) => self.seats.get(seat).is_none(),
            Scope::Wave(..) => {
                let mut tasks = self.tasks.iter().filter(|task| self.wave_scope(task) == scope).peekable();
                tasks.peek().is_some() && tasks.all(|task| task.archived)
            }
        }
    }

    fn wave_scope(&self, task: &Task) -> Scope {
        Scope::Wave(task.workspace, self.waves[task.wave].number)
    }

    pub fn scope_name(&self, scope: Scope) -> String {
        match scope {
            Scope::Day => "today".into(),
            Scope::Seat(seat) => self.any_seat(seat).map_or("a former seat", |seat| &seat.name).into(),
            Scope::Wave(workspace, number) => format!("wave {number} of {}", self.workspaces[workspace].name),
        }
    }

    fn scope_workspace(&self, scope: Scope) -> Option<WorkspaceId> {
        match scope {
            Scope::Day => None,
            Scope::Seat(seat) => self.any_seat(seat).map(|seat| seat.workspace),
            Scope::Wave(workspace, _) => Some(workspace),
        }
    }

    fn record_budget(&mut self, scope: Scope, text: String) {
        let text = format!("{}: {text}", self.scope_name(scope));
        self.record("budget", self.scope_workspace(scope), None, None, text);
    }

    /// An item names no seat, so that only a person may answer it.
    pub(super) fn budget_item(&self, budget: &Budget) -> Option<Item> {
        let (kind, outcome, options) = match budget.level() {
            Level::Spent => {
                (Need::Budget, "No new turn or lane starts; `more` allows half as much again", &[MORE, LIFT][..])
            }
            _ if budget.is_noted => return None,
            Level::Low => (Need::Warning, "At 100% work waits for you", &[SEEN][..]),
            Level::Open if budget.is_blind() => (Need::Warning, "Models without a price do not count", &[SEEN][..]),
            Level::Open => return None,
        };
        let (name, allowed) = (self.scope_name(budget.scope), budget.allowed());
        let text = format!("{}% of the budget for {name} ({allowed}) is spent. {outcome}.", budget.percent());
        Some(Item::new(budget.id, kind, self.scope_workspace(budget.scope), text).offering(options))
    }

    /// `answer` is one of the item's options, or a new amount.
    pub(super) fn answer_budget(&mut self, id: BudgetId, answer: &str) -> Result<()> {
        let Some(budget) = self.budgets.edit(id) else { return Ok(()) };
        let (scope, (cap, used)) = (budget.scope, budget.amounts());
        match answer {
            SEEN => budget.is_noted = true,
            LIFT => self.lift_budget(id),
            MORE => {
                // The person has just looked, so a warning would tell them nothing.
                (budget.granted, budget.is_noted) = ((used + cap * MORE_SHARE - cap).max(budget.granted), true);
                let text = format!("raised to {}", budget.allowed());
                self.record_budget(scope, text);
                self.hold_and_release();
            }
            amount => drop(self.set_budget(scope, amount.parse()?)),
        }
        Ok(())
    }
}
