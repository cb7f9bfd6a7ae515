//! One visit to a lane's pull request. Every step first looks whether it has happened, so a visit may end anywhere.

use std::time::Duration;

use super::Engine;
use super::lane::Job;
use crate::forge::GitHub;
use crate::model::*;

/// Why a visit goes no further.
pub(super) enum Halt {
    /// For the next poll.
    Waits(String),
    Setback(Setback),
    Ends(MergeOutcome),
}

impl<T: Into<Setback>> From<T> for Halt {
    fn from(setback: T) -> Self {
        Self::Setback(setback.into())
    }
}

pub(super) fn refused(why: String) -> Halt {
    ErrorKind::Refused.because(why).into()
}

pub(super) struct Visit<'a> {
    pub engine: &'a Engine,
    pub job: &'a Job,
    pub rules: &'a GitHubRules,
    pub github: GitHub,
    pub commit: &'a Commit,
    /// How long the commit has been on the pull request, outages aside.
    pub waited: &'a mut Duration,
}

impl<'a> Visit<'a> {
    pub async fn begin(engine: &'a Engine, job: &'a Job, commit: &'a Commit, waited: &'a mut Duration) -> Result<Self> {
        let rules = &job.charter.rules.github;
        let github = GitHub::of(&job.git, rules, engine.environment(job.task.workspace)).await?;
        Ok(Self { engine, job, rules, github, commit, waited })
    }

    pub fn proposal(&self) -> Proposal {
        self.engine.model().tasks[self.job.task.id].lane.proposal.clone().unwrap_or_default()
    }

    pub async fn remember(&self, edit: impl FnOnce(&mut Proposal)) {
        self.engine.change(|model| model.edit_proposal(self.job.task.id, edit));
        self.engine.saved().await;
    }

    /// The open pull request, once its head is the commit.
    pub async fn publish(&mut self) -> Result<(PullRequest, Readiness), Halt> {
        if !self.proposal().offered.contains(self.commit) {
            self.remember(|proposal| proposal.offered.push(self.commit.clone())).await;
        }
        let pull = match self.proposal().number {
            Some(number) => self.github.read(number).await?,
            None => self.open().await?,
        };
        let readiness = self.readiness(&pull).await?;
        if pull.head != *self.commit {
            self.push(&pull.branch).await?;
            return Err(self.waits(format!("#{} to show {}", pull.number, self.commit.short())));
        }
        Ok((pull, readiness))
    }

    /// Halts unless it is still open, and still for the lane's target.
    pub async fn readiness(&self, pull: &PullRequest) -> Result<Readiness, Halt> {
        let (number, target) = (pull.number, &self.job.charter.target);
        match &pull.state {
            _ if pull.target != *target => Err(refused(format!("#{number} is now for {}, not {target}", pull.target))),
            PullState::Open(readiness) => Ok(*readiness),
            PullState::Closed => Err(refused(format!("#{number} is closed; reopen it, or cancel the lane"))),
            PullState::Merged(merged) => Err(Halt::Ends(MergeOutcome::Landed(self.landed(pull, merged).await?))),
        }
    }

    async fn landed(&self, pull: &PullRequest, merged: &Commit) -> Attempt<Landed> {
        let (git, remote, target) = (&self.job.git, &self.rules.remote, &self.job.charter.target);
        let tip = git.fetch(remote, target).await?;
        let lag = git.catch_up(target, &tip).await.err().map(|why| format!("your {target} was left behind: {why}"));
        self.remember(|proposal| proposal.lag = lag).await;
        if pull.head != *self.commit {
            git.fetch_commit(remote, &pull.head).await?;
        }
        if git.contains(&pull.head, self.commit).await? {
            self.post_notices().await?;
            return Ok(Landed { commit: merged.clone(), source: self.commit.clone(), onto: None });
        }
        self.remember(|old| *old = Proposal { ticket: old.ticket, ..Proposal::default() }).await;
        let why = format!("#{} was merged without {}; another try opens a new one", pull.number, self.commit.short());
        Err(ErrorKind::Refused.because(why).into())
    }

    async fn open(&mut self) -> Result<PullRequest, Halt> {
        let (Task { id, contract, .. }, target) = (&self.job.task, &self.job.charter.target);
        let (branch, offered) = (self.remote_branch().await?, self.proposal().offered);
        let is_ours = |pull: &PullRequest| {
            pull.target == *target && (matches!(pull.state, PullState::Open(_)) || offered.contains(&pull.head))
        };
        let pull = match self.github.find(&branch).await?.into_iter().find(is_ours) {
            Some(pull) => pull,
            None => {
                self.push(&branch).await?;
                self.github.open(&branch, target, &contract.title, &description(contract)).await?
            }
        };
        self.engine.change(|model| model.pull_found(*id, &pull));
        Ok(pull)
    }

    /// The lane's own name, unless the remote has other work under it.
    async fn remote_branch(&self) -> Attempt<String> {
        let (git, ours) = (&self.job.git, &self.job.task.lane.branch);
        if let Some(chosen) = self.proposal().branch {
            return Ok(chosen);
        }
        let branch = match git.fetch_if_there(&self.rules.remote, ours).await? {
            Some(tip) if !git.contains(self.commit, &tip).await? => format!("{ours}-{}", self.commit.short()),
            _ => ours.clone(),
        };
        self.remember(|proposal| proposal.branch = Some(branch.clone())).await;
        Ok(branch)
    }

    /// A builder may amend or rebase its own commits, but nobody else's is overwritten.
    async fn push(&mut self, branch: &str) -> Result<(), Halt> {
        // A hook that runs before a push must see the lane's files.
        let (git, remote) = (self.job.git.at(&self.job.task.lane.worktree), &self.rules.remote);
        match git.fetch_if_there(remote, branch).await? {
            Some(tip) if tip == *self.commit => Ok(()),
            Some(tip) if !self.proposal().offered.contains(&tip) && !git.contains(self.commit, &tip).await? => {
                Err(must_merge("someone else pushed to its pull request", &format!("{remote}/{branch}")))
            }
            tip => {
                *self.waited = Duration::ZERO;
                Ok(git.push(remote, branch, tip.as_ref(), self.commit).await?)
            }
        }
    }

    /// Halts unless checks, reviewers and the review bot are all content with the commit.
    pub async fn pass_review(&mut self, number: u32) -> Result<(), Halt> {
        let review = self.github.review(number, self.commit).await?;
        let has_settled = *self.waited >= self.rules.settle();
        match review.judge(self.rules, &self.proposal().heard) {
            Judgement::Passed if has_settled => Ok(()),
            Judgement::Passed => Err(Halt::Waits(format!("checks and reviews to start on #{number}"))),
            Judgement::Stuck(why) => Err(refused(why)),
            Judgement::AwaitsChecks(names) => Err(self.waits(format!("{names} on #{number}"))),
            Judgement::AwaitsScore => {
                let request = Notice { key: format!("ask {}", self.commit.0), text: self.rules.ask.clone() };
                if has_settled && !review.posted.contains(&request.key) {
                    *self.waited = self.rules.settle();
                    self.github.post(number, &request).await?;
                }
                Err(self.waits(format!("{}'s score on #{number}", self.rules.score_bot)))
            }
            Judgement::Faulted(mut faults) => {
                self.github.explain(&mut faults.checks).await;
                Err(Halt::Ends(MergeOutcome::Objected(faults.objection())))
            }
        }
    }

    pub fn waits(&self, what: String) -> Halt {
        match *self.waited < self.rules.settle() + self.rules.patience() {
            true => Halt::Waits(what),
            false => refused(format!("waited {} minutes for {what}", self.rules.wait_minutes)),
        }
    }

    /// A notice that GitHub refuses for good is given up, so that it holds up no merge.
    pub async fn post_notices(&self) -> Attempt<()> {
        let Proposal { number: Some(number), unposted, .. } = self.proposal() else { return Ok(()) };
        for notice in unposted {
            let is_posted = self.github.review(number, self.commit).await?.posted.contains(&notice.key);
            match if is_posted { Ok(()) } else { self.github.post(number, &notice).await } {
                Err(Setback::Lasting(error)) => crate::log!("no verdict on #{number}: {error}"),
                posted => posted?,
            }
            self.remember(|proposal| proposal.unposted.retain(|other| *other != notice)).await;
        }
        Ok(())
    }
}

pub(super) fn must_merge(cause: &str, branch: &str) -> Halt {
    let detail = format!("Merge {branch} into your branch. It is fetched already.");
    Halt::Ends(MergeOutcome::Objected(Objection { cause: cause.into(), detail, remarks: Vec::new() }))
}
