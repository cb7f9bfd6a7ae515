//! A lane's pull request: the `reviewing` stage, and what is owed to the forge or heard from it.

use serde::{Deserialize, Serialize};

use super::*;

/// What a lane knows of its pull request. It is stored before each step that it leads to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    /// The branch on the remote.
    pub branch: Option<String>,
    pub number: Option<u32>,
    pub url: Option<String>,
    /// The lane's own commits, which a later push may replace.
    pub offered: Vec<Commit>,
    pub heard: Vec<Remark>,
    pub unposted: Vec<Notice>,
    /// A merge was asked for, and waits until the forge allows it.
    pub held: Option<Method>,
    /// Why the local target did not follow the merge.
    pub lag: Option<String>,
    /// Each change of stage calls for a new follower, and the last one's results are dropped.
    pub ticket: u32,
}

/// A reviewer's thread, or their request for changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub id: String,
    pub text: String,
}

/// A comment of ours, which its key keeps from being posted twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub key: String,
    pub text: String,
}

/// Why the forge sends a commit back to its builder.
#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    pub cause: String,
    pub detail: String,
    pub remarks: Vec<Remark>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ReviewOutcome {
    Passed,
    /// It goes back to its builder, or someone has merged it on the forge.
    Ended(MergeOutcome),
    /// The forge now allows the merge that it held.
    Released,
}

impl Charter {
    pub fn github(&self) -> Option<&GitHubRules> {
        self.rules.forge.map(|Forge::GitHub| &self.rules.github)
    }

    /// What lanes start from and are compared with. With a forge the local target may lag, or be ahead.
    pub fn mainline(&self) -> String {
        self.github().map_or(self.target.clone(), |github| format!("{}/{}", github.remote, self.target))
    }
}

impl Model {
    /// The local checks have passed.
    pub(super) fn review_or_verify(&mut self, id: TaskId) {
        let task = &self.tasks[id];
        if self.charter(task).github().is_none() || task.contract.route == Route::Verify {
            return self.seat_verifier(id);
        }
        self.edit_proposal(id, |proposal| proposal.held = None);
        self.set_stage(id, Stage::Reviewing, None);
    }

    pub fn edit_proposal(&mut self, id: TaskId, edit: impl FnOnce(&mut Proposal)) {
        self.tasks.update(id, |task| edit(task.lane.proposal.get_or_insert_default()));
    }

    pub(super) fn follow_pull(&mut self, id: TaskId) {
        let Some(Task { stage, lane: Lane { proposal: Some(proposal), .. }, .. }) = self.tasks.edit(id) else { return };
        proposal.ticket += 1;
        if matches!(stage, Stage::Reviewing | Stage::Cosigned) || !proposal.unposted.is_empty() {
            self.effects.push(Effect::Follow { task: id, ticket: proposal.ticket });
        }
    }

    pub(super) fn resume_following(&mut self) {
        let proposed = self.tasks.in_play().filter(|task| !task.archived && task.lane.proposal.is_some());
        proposed.map(|task| task.id).collect::<Vec<_>>().into_iter().for_each(|task| self.follow_pull(task));
    }

    pub fn is_following(&self, id: TaskId, ticket: u32) -> bool {
        self.tasks[id].lane.proposal.as_ref().is_some_and(|proposal| proposal.ticket == ticket)
    }

    pub fn pull_found(&mut self, id: TaskId, pull: &PullRequest) {
        self.record_task(id, "pull-request", &pull.url);
        self.edit_proposal(id, |proposal| {
            (proposal.number, proposal.url) = (Some(pull.number), Some(pull.url.clone()));
            proposal.branch = Some(pull.branch.clone());
        });
    }

    /// Says what the lane waits for, if it is still at that stage. Other notes are the inbox's, and stay.
    pub fn note_wait(&mut self, id: TaskId, stage: Stage, note: Option<String>) {
        let task = &self.tasks[id];
        let is_forges_move = matches!(stage, Stage::Reviewing | Stage::Merging) || task.lane.base.is_none();
        if task.stage == stage && is_forges_move && task.note != note {
            self.tasks.update(id, |task| task.note = note);
        }
    }

    pub fn followed(&mut self, id: TaskId, ticket: u32, outcome: Result<ReviewOutcome>) {
        match outcome {
            _ if !self.is_following(id, ticket) => {}
            Ok(ReviewOutcome::Passed) => self.seat_verifier(id),
            Ok(ReviewOutcome::Ended(outcome)) => self.conclude(id, outcome, Some("by hand, on GitHub")),
            Ok(ReviewOutcome::Released) => {
                let method = self.tasks.edit(id).and_then(|task| task.lane.proposal.as_mut()?.held.take());
                // Whoever asked for the merge was allowed to. It is refused only if another copy was picked since.
                _ = self.merge(id, Actor::Person, method);
            }
            Err(error) => self.block(id, error.message),
        }
    }

    pub(super) fn objected(&mut self, id: TaskId, Objection { cause, detail, remarks }: Objection) {
        self.edit_proposal(id, |proposal| proposal.heard.extend(remarks));
        if let Some(handed_in) = self.hand_in_mut(id) {
            handed_in.checks = Some(Checks::Failed { command: "review".into(), output: detail.clone() });
            handed_in.ruling = None;
        }
        self.send_back(id, &cause, &detail);
    }

    pub fn begin_pull_merge(&mut self, id: TaskId, Landing { commit, forced, .. }: &Landing) {
        let text = format!("**forced** {}: a person set seatmux's checks and verdict aside.", commit.0);
        self.edit_proposal(id, |proposal| {
            proposal.held = None;
            proposal.unposted.extend(forced.then(|| Notice { key: format!("forced {}", commit.0), text }));
        });
    }

    pub(super) fn owe_verdict(&mut self, id: TaskId, ruling: &Ruling) {
        let task = &self.tasks[id];
        let (Some(_), Some(HandIn { commit, .. })) = (&task.lane.proposal, &task.lane.handed_in) else { return };
        let tick = |tick: &Tick| {
            let criterion = task.contract.criteria.get(tick.criterion.checked_sub(1)?)?;
            Some(format!("[{}] {criterion}: {}", if tick.is_met { 'x' } else { ' ' }, tick.evidence))
        };
        let said = brief::paragraphs([ruling.reason.clone()].into_iter().chain(ruling.ticks.iter().filter_map(tick)));
        let vendor = if task.has_one_vendor() { ", of the builder's own vendor" } else { "" };
        // As a code block, an agent's words mention nobody and summon no bot.
        let text = format!(
            "**{}** {} (verifier: {}{vendor})\n\n    {}",
            ruling.verdict,
            commit.0,
            task.lane.verifier_agent.name,
            said.replace('\r', "").replace('\n', "\n    ")
        );
        let notice = Notice { key: format!("{} {}", ruling.verdict, commit.0), text };
        self.edit_proposal(id, |proposal| proposal.unposted.push(notice));
    }
}

/// A pull request's description.
pub fn description(Contract { text, criteria, .. }: &Contract) -> String {
    let criteria: Vec<_> = criteria.iter().map(|criterion| format!("- {criterion}")).collect();
    brief::paragraphs([text.clone(), criteria.join("\n")])
}

/// A remark holds a lane only once, so it is the verifier who sees that it was answered.
pub(super) fn remarks_for_verifier(task: &Task) -> String {
    let heard = task.lane.proposal.iter().flat_map(|proposal| &proposal.heard);
    match excerpts(heard.map(|remark| remark.text.clone()).collect()) {
        none if none.is_empty() => none,
        remarks => {
            format!("Reviewers said this of earlier commits. See that each point is met, or is mistaken.\n\n{remarks}")
        }
    }
}
