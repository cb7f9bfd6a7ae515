//! The shapes of GitHub's answers to pulls.graphql, and whose words count.

use serde::Deserialize;

use crate::model::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    #[serde(flatten)]
    words: Words,
    number: u32,
    url: String,
    title: String,
    state: String,
    is_draft: bool,
    is_cross_repository: bool,
    head_ref_name: String,
    head_ref_oid: Commit,
    base_ref_name: String,
    merge_state_status: String,
    review_decision: Option<String>,
    is_merge_queue_enabled: bool,
    is_in_merge_queue: bool,
    merge_commit: Option<Object>,
}

#[derive(Deserialize)]
pub struct Object {
    pub oid: Commit,
}

/// A description, a review or a comment.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Words {
    pub id: String,
    pub body: String,
    created_at: String,
    last_edited_at: Option<String>,
    author_association: String,
    pub viewer_did_author: bool,
    author: Option<Account>,
    editor: Option<Account>,
}

#[derive(Deserialize)]
struct Account {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
}

#[derive(Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    pub is_resolved: bool,
    pub path: String,
    pub line: Option<u32>,
    pub comments: Nodes<Words>,
}

#[derive(Deserialize)]
pub struct Opinion {
    #[serde(flatten)]
    pub words: Words,
    pub state: String,
    pub commit: Option<Object>,
}

/// A check run, or a commit status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub database_id: Option<u64>,
    pub name: String,
    #[serde(alias = "state")]
    pub conclusion: Option<String>,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub url: Option<String>,
    #[serde(default)]
    pub check_suite: serde_json::Value,
}

impl Pull {
    pub fn digest(self, rules: &GitHubRules) -> PullRequest {
        let state = match (self.state.as_str(), &self.merge_commit) {
            ("MERGED", Some(merged)) => PullState::Merged(merged.oid.clone()),
            ("MERGED", None) => PullState::Merged(self.head_ref_oid.clone()),
            ("OPEN", _) => PullState::Open(self.readiness()),
            _ => PullState::Closed,
        };
        PullRequest {
            number: self.number,
            url: self.url,
            state,
            branch: self.head_ref_name,
            target: self.base_ref_name,
            head: self.head_ref_oid,
            is_from_fork: self.is_cross_repository,
            has_queue: self.is_merge_queue_enabled,
            words: self.words.are_trusted(rules).then(|| (plain(&self.title), plain(&self.words.body))),
        }
    }

    /// GitHub lets an administrator's merge through a branch's protection, so it is honoured here.
    fn readiness(&self) -> Readiness {
        match (self.merge_state_status.as_str(), self.review_decision.as_deref()) {
            _ if self.is_in_merge_queue => Readiness::Queued,
            ("DIRTY", _) => Readiness::Conflicts,
            _ if self.is_draft => Readiness::Held("is a draft"),
            (_, Some("CHANGES_REQUESTED")) => Readiness::Held("has a request for changes"),
            (_, Some("REVIEW_REQUIRED")) => Readiness::Held("needs an approving review"),
            ("UNKNOWN", _) => Readiness::Unknown,
            // A queue applies the branch's rules itself.
            _ if self.is_merge_queue_enabled => Readiness::Ready,
            ("BLOCKED", _) => Readiness::Held("is blocked by the target's protection"),
            ("BEHIND", _) => Readiness::Behind,
            _ => Readiness::Ready,
        }
    }
}

impl Account {
    /// Anyone may register an app's name as a user's, so the kind counts too.
    fn is_app(&self, name: &str) -> bool {
        self.kind == "Bot" && self.login.eq_ignore_ascii_case(name.trim_end_matches("[bot]"))
    }
}

impl Words {
    pub fn are_trusted(&self, rules: &GitHubRules) -> bool {
        let is_named = |author: &Account| rules.bots.iter().chain([&rules.score_bot]).any(|bot| author.is_app(bot));
        self.viewer_did_author
            || super::MEMBERS.contains(&self.author_association.as_str())
            || self.author.as_ref().is_some_and(is_named)
    }

    /// Whoever may write to the repository, a builder too, can edit another's words.
    pub fn were_last_written_by(&self, app: &str) -> bool {
        let writer = if self.last_edited_at.is_some() { &self.editor } else { &self.author };
        writer.as_ref().is_some_and(|writer| writer.is_app(app))
    }

    /// In UTC and of one length, so it sorts as text.
    pub fn written_at(&self) -> &str {
        self.last_edited_at.as_ref().unwrap_or(&self.created_at)
    }

    pub fn login(&self) -> &str {
        self.author.as_ref().map_or("ghost", |author| &author.login)
    }
}
