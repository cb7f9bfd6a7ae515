//! A pull request as the forge reports it, and what that means for one commit.

use super::*;

#[derive(Debug, Clone, PartialEq)]
pub struct PullRequest {
    pub number: u32,
    pub url: String,
    pub state: PullState,
    pub branch: String,
    pub target: String,
    pub head: Commit,
    pub is_from_fork: bool,
    /// The target takes merges only through its queue.
    pub has_queue: bool,
    /// Its title and description, unless a stranger wrote them.
    pub words: Option<(String, String)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PullState {
    Open(Readiness),
    Closed,
    Merged(Commit),
}

/// Whether the forge's own rules let an open pull request merge.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Readiness {
    Ready,
    Unknown,
    /// It must first contain the target's tip.
    Behind,
    Conflicts,
    Queued,
    Held(&'static str),
}

/// What checks, reviewers and bots say of one commit. Strangers' words are never in it.
#[derive(Debug, Clone, Default)]
pub struct Review {
    pub checks: Vec<RemoteCheck>,
    /// Unresolved threads, and requests for changes.
    pub remarks: Vec<Remark>,
    pub score: Option<Score>,
    /// The keys of the notices that are on the pull request.
    pub posted: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RemoteCheck {
    pub name: String,
    pub state: CheckState,
    pub output: String,
    /// The job whose log says more.
    pub job: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckState {
    Pending,
    Passed,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Score {
    pub out_of_five: u8,
    pub summary: String,
}

/// What a builder must mend.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Faults {
    pub checks: Vec<RemoteCheck>,
    pub remarks: Vec<Remark>,
    pub score: Option<Score>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Judgement {
    Passed,
    Faulted(Faults),
    AwaitsChecks(String),
    AwaitsScore,
    /// Neither waiting nor the builder will help.
    Stuck(String),
}

impl Review {
    /// `heard` are the remarks that the builder has had. Only their writers can resolve them, so each counts once.
    pub fn judge(&self, rules: &GitHubRules, heard: &[Remark]) -> Judgement {
        let named = |state| self.checks.iter().filter(move |check| check.state == state);
        let faults = Faults {
            checks: named(CheckState::Failed).cloned().collect(),
            remarks: self.remarks.iter().filter(|new| heard.iter().all(|old| old.id != new.id)).cloned().collect(),
            score: self.score.clone().filter(|score| Some(score.out_of_five) < rules.min_score),
        };
        let absent = rules.checks.iter().filter(|name| self.checks.iter().all(|check| check.name != **name));
        let awaited: Vec<_> = named(CheckState::Pending).map(|check| &check.name).chain(absent).cloned().collect();
        // Remarks wait for the rest, so that one round answers them all.
        if !faults.checks.is_empty() {
            Judgement::Faulted(faults)
        } else if !awaited.is_empty() {
            Judgement::AwaitsChecks(headline(&awaited.join(", "), 100))
        } else if rules.min_score.is_some() && self.score.is_none() {
            Judgement::AwaitsScore
        } else if faults != Faults::default() {
            Judgement::Faulted(faults)
        } else if let Some(check) = named(CheckState::Cancelled).next() {
            Judgement::Stuck(format!("the check {} was cancelled; run it again", check.name))
        } else {
            Judgement::Passed
        }
    }
}

impl Faults {
    pub fn objection(self) -> Objection {
        Objection { cause: self.cause(), detail: self.detail(), remarks: self.remarks }
    }

    fn cause(&self) -> String {
        let failed: Vec<_> = self.checks.iter().map(|check| check.name.as_str()).collect();
        let causes = [
            (!failed.is_empty()).then(|| format!("{} failed", headline(&failed.join(", "), 100))),
            self.score.as_ref().map(|score| format!("the review bot scored it {}/5", score.out_of_five)),
            (!self.remarks.is_empty()).then(|| "reviewers left comments".into()),
        ];
        causes.into_iter().flatten().collect::<Vec<_>>().join(" and ")
    }

    fn detail(&self) -> String {
        let checks = self.checks.iter().map(|check| format!("The check {}:\n{}", check.name, check.output));
        let score = self.score.iter().map(|score| score.summary.clone());
        let parts = checks.chain(score).chain(self.remarks.iter().map(|remark| remark.text.clone()));
        excerpts(parts.collect()) + "\n\nIf nothing needs to change, say why in an empty commit."
    }
}

pub fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// Paragraphs from the forge as plain text, each cut to an equal share of one message.
pub(super) fn excerpts(parts: Vec<String>) -> String {
    const MOST_BYTES: usize = 40_000;
    let share = MOST_BYTES / parts.len().max(1);
    let excerpt = |part: &String| {
        let cut = if part.len() > share { "…" } else { "" };
        plain(&part[..part.floor_char_boundary(share)]) + cut
    };
    parts.iter().map(excerpt).collect::<Vec<_>>().join("\n\n")
}
