//! GitHub: reading, opening, commenting on and merging a repository's pull requests.

mod address;
mod gh;
mod review;
mod schema;

use std::rc::Rc;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

pub use self::address::Address;
pub use self::gh::Gh;
use crate::git::Git;
use crate::model::*;
use crate::wire::Env;

const OPERATIONS: &str = include_str!("pulls.graphql");
/// GitHub takes 65,536 characters in a description or a comment.
const LONGEST_BODY: usize = 60_000;
const LONGEST_TITLE: usize = 200;
/// A notice begins with this and its key, so that it can be found again.
const NOTICE_MARK: &str = "<!-- seatmux ";

/// One repository.
pub struct GitHub {
    gh: Gh,
    address: Address,
    rules: GitHubRules,
}

impl GitHub {
    pub async fn of(git: &Git, rules: &GitHubRules, env: Rc<Env>) -> Result<Self> {
        let address = Address::find(git, rules, &env).await?;
        Ok(Self { gh: Gh::new(address.host.clone(), env), address, rules: rules.clone() })
    }

    async fn query<T: DeserializeOwned>(&self, operation: &str, mut variables: Value, at: &str) -> Attempt<T> {
        (variables["owner"], variables["name"]) = (json!(self.address.owner), json!(self.address.name));
        self.gh.graphql((OPERATIONS, operation), variables, &format!("/repository{at}")).await
    }

    fn path(&self, rest: std::fmt::Arguments) -> String {
        format!("repos/{}/{}/{rest}", self.address.owner, self.address.name)
    }

    /// The pull requests from this repository's own `branch`, newest first.
    pub async fn find(&self, branch: &str) -> Attempt<Vec<PullRequest>> {
        let found: Vec<schema::Pull> = self.query("Find", json!({ "branch": branch }), "/pullRequests/nodes").await?;
        Ok(found.into_iter().map(|pull| pull.digest(&self.rules)).filter(|pull| !pull.is_from_fork).collect())
    }

    pub async fn read(&self, number: u32) -> Attempt<PullRequest> {
        let pull: schema::Pull = self.query("Read", json!({ "number": number }), "/pullRequest").await?;
        Ok(pull.digest(&self.rules))
    }

    pub async fn open(&self, branch: &str, target: &str, title: &str, body: &str) -> Attempt<PullRequest> {
        #[derive(serde::Deserialize)]
        struct Opened {
            number: u32,
        }
        let pull =
            json!({ "head": branch, "base": target, "title": headline(title, LONGEST_TITLE), "body": fit(body) });
        let opened: Opened = self.gh.send("POST", &self.path(format_args!("pulls")), &pull).await?;
        self.read(opened.number).await
    }

    pub async fn post(&self, number: u32, notice: &Notice) -> Attempt<()> {
        let comment = json!({ "body": format!("{NOTICE_MARK}{} -->\n{}", notice.key, fit(&notice.text)) });
        self.gh.send("POST", &self.path(format_args!("issues/{number}/comments")), &comment).await.map(|IgnoredAny| ())
    }

    /// Asks for a merge that GitHub refuses unless the head is still the one read. Only a new read shows the result.
    pub async fn merge(&self, pull: &PullRequest, method: Method) -> Attempt<()> {
        let number = pull.number;
        let IgnoredAny = if pull.has_queue {
            let id: String = self.query("Read", json!({ "number": number }), "/pullRequest/id").await?;
            self.gh.graphql((OPERATIONS, "Enqueue"), json!({ "id": id, "commit": pull.head }), "").await?
        } else {
            let merge = json!({ "sha": pull.head, "merge_method": method });
            self.gh.send("PUT", &self.path(format_args!("pulls/{number}/merge")), &merge).await?
        };
        Ok(())
    }
}

fn fit(body: &str) -> &str {
    &body[..body.floor_char_boundary(LONGEST_BODY)]
}
