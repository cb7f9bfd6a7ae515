//! A project's rules, as its file states them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::*;

/// A project's `.seatmux/project.toml`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub setup: Option<String>,
    pub checks: Vec<String>,
    /// How many minutes `setup` or one check may take.
    pub check_minutes: u32,
    /// The command in which all that a lane runs is wrapped.
    pub sandbox: Vec<String>,
    pub builder: Option<String>,
    pub verifier: Option<String>,
    pub target: Option<String>,
    /// Where its tasks come from. Without it, from its Markdown files.
    pub tracker: Option<TicketSource>,
    pub merge: Merger,
    pub method: Method,
    pub permissions: Permissions,
    pub on_fail: OnFail,
    pub max_rounds: u32,
    /// Nothing is pushed without one.
    pub forge: Option<Forge>,
    pub github: GitHubRules,
    pub prompts: BTreeMap<Role, String>,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            setup: None,
            checks: Vec::new(),
            check_minutes: 30,
            sandbox: Vec::new(),
            builder: None,
            verifier: None,
            target: None,
            tracker: None,
            merge: Merger::Person,
            method: Method::Merge,
            permissions: Permissions::Ask,
            on_fail: OnFail::Builder,
            max_rounds: 5,
            forge: None,
            github: GitHubRules::default(),
            prompts: BTreeMap::new(),
        }
    }
}

impl Rules {
    /// Its set-up, and then its checks.
    pub fn commands(&self) -> impl Iterator<Item = &String> {
        self.setup.iter().chain(&self.checks)
    }

    pub(super) fn runs(&self, command: &String) -> bool {
        self.commands().any(|own| own == command)
    }

    pub fn runs_as(&self, other: &Self) -> bool {
        (&self.setup, &self.checks, self.check_minutes) == (&other.setup, &other.checks, other.check_minutes)
    }

    pub(super) fn run_as(&mut self, other: &Self) {
        (self.setup, self.checks, self.check_minutes) =
            (other.setup.clone(), other.checks.clone(), other.check_minutes);
    }
}

/// Who merges a cosigned lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Merger {
    Person,
    Orchestrator,
    Auto,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    Merge,
    Squash,
    Rebase,
}

/// Who hears of a failure first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFail {
    Builder,
    Orchestrator,
}
