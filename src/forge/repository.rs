//! One repository on GitHub, as the forge and the tracker both ask about it.

use std::fmt::Display;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::address::Address;
use super::gh::Gh;
use crate::git::Git;
use crate::model::{Attempt, GitHubRules, Result};
use crate::wire::Env;

/// How GitHub calls an author who may write to the repository.
pub const MEMBERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];

pub struct Repository {
    pub gh: Gh,
    pub address: Address,
    /// The GraphQL document that holds its queries.
    operations: &'static str,
}

impl Repository {
    pub async fn find(git: &Git, rules: &GitHubRules, env: Rc<Env>, operations: &'static str) -> Result<Self> {
        let address = Address::find(git, rules, &env).await?;
        Ok(Self { gh: Gh::new(address.host.clone(), env), address, operations })
    }

    /// `at` is a JSON pointer into the repository.
    pub async fn query<T: DeserializeOwned>(&self, operation: &str, mut variables: Value, at: &str) -> Attempt<T> {
        (variables["owner"], variables["name"]) = (json!(self.address.owner), json!(self.address.name));
        self.gh.graphql((self.operations, operation), variables, &format!("/repository{at}")).await
    }

    pub async fn send<T: DeserializeOwned>(&self, method: &str, path: impl Display, body: &Value) -> Attempt<T> {
        self.gh.send(method, &self.path(path), body).await
    }

    pub(super) fn path(&self, rest: impl Display) -> String {
        format!("repos/{}/{}/{rest}", self.address.owner, self.address.name)
    }
}
