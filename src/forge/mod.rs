//! GitHub: reading, opening, commenting on and merging a repository's pull requests.

mod address;
mod gh;
mod repository;
mod review;
mod schema;

use std::rc::Rc;

use serde::de::IgnoredAny;
use serde_json::json;

pub use self::repository::{MEMBERS, Repository};
use crate::git::Git;
use crate::model::*;
use crate::wire::Env;

const OPERATIONS: &str = include_str!("pulls.graphql");
/// GitHub takes 65,536 characters in a description or a comment.
const LONGEST_BODY: usize = 60_000;
const LONGEST_TITLE: usize = 200;
/// A notice begins with this and its key, so that it can be found again.
const NOTICE_MARK: &str = "<!-- seatmux ";

/// One repository's pull requests.
pub struct GitHub {
    repo: Repository,
    rules: GitHubRules,
}

impl GitHub {
    pub async fn of(git: &Git, rules: &GitHubRules, env: Rc<Env>) -> Result<Self> {
        Ok(Self { repo: Repository::find(git, rules, env, OPERATIONS).await?, rules: rules.clone() })
    }

    /// The pull requests from this repository's own `branch`, newest first.
    pub async fn find(&self, branch: &str) -> Attempt<Vec<PullRequest>> {
        let found: Vec<schema::Pull> =
            self.repo.query("Find", json!({ "branch": branch }), "/pullRequests/nodes").await?;
        Ok(found.into_iter().map(|pull| pull.digest(&self.rules)).filter(|pull| !pull.is_from_fork).collect())
    }

    pub async fn read(&self, number: u32) -> Attempt<PullRequest> {
        let pull: schema::Pull = self.repo.query("Read", json!({ "number": number }), "/pullRequest").await?;
        Ok(pull.digest(&self.rules))
    }

    pub async fn open(&self, branch: &str, target: &str, title: &str, body: &str) -> Attempt<PullRequest> {
        #[derive(serde::Deserialize)]
        struct Opened {
            number: u32,
        }
        let pull =
            json!({ "head": branch, "base": target, "title": headline(title, LONGEST_TITLE), "body": fit(body) });
        let opened: Opened = self.repo.send("POST", "pulls", &pull).await?;
        self.read(opened.number).await
    }

    pub async fn post(&self, number: u32, notice: &Notice) -> Attempt<()> {
        let comment = json!({ "body": format!("{NOTICE_MARK}{} -->\n{}", notice.key, fit(&notice.text)) });
        self.repo.send("POST", format!("issues/{number}/comments"), &comment).await.map(|IgnoredAny| ())
    }

    /// Asks for a merge that GitHub refuses unless the head is still the one read. Only a new read shows the result.
    pub async fn merge(&self, pull: &PullRequest, method: Method) -> Attempt<()> {
        let number = pull.number;
        let IgnoredAny = if pull.has_queue {
            let id: String = self.repo.query("Read", json!({ "number": number }), "/pullRequest/id").await?;
            self.repo.gh.graphql((OPERATIONS, "Enqueue"), json!({ "id": id, "commit": pull.head }), "").await?
        } else {
            let merge = json!({ "sha": pull.head, "merge_method": method });
            self.repo.send("PUT", format!("pulls/{number}/merge"), &merge).await?
        };
        Ok(())
    }
}

fn fit(body: &str) -> &str {
    &body[..body.floor_char_boundary(LONGEST_BODY)]
}
