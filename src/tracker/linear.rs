//! Linear: a team's issues, or those of one of its projects.

use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde_json::json;

use super::api::Api;
use super::*;

const URL: &str = "https://api.linear.app";
const OPERATIONS: &str = include_str!("linear.graphql");
const CLOSED: [&str; 3] = ["completed", "canceled", "duplicate"];

pub(super) const SERVICE: Service = Service {
    name: "linear",
    form: "TEAM[/PROJECT][@LABEL]",
    fits: |source| !source.project.is_empty(),
    open: |opening| Box::pin(async { Ok(Rc::new(Linear::new(opening)?) as _) }),
};

struct Linear {
    api: Api,
    /// An OAuth token is a bearer's, and a personal key stands alone.
    scheme: &'static str,
    source: TicketSource,
    account: Account,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issue {
    id: String,
    identifier: String,
    title: String,
    description: Option<String>,
    priority: f64,
    due_date: Option<String>,
    state: Choice,
    creator: Option<User>,
    external_user_creator: Value,
    integration_source_type: Value,
    inverse_relations: Connection<Value>,
}

#[derive(Deserialize)]
struct User {
    email: String,
    guest: bool,
    app: bool,
}

impl Linear {
    fn new(Opening { source, account, token, .. }: Opening) -> Result<Self> {
        let scheme = if token.as_ref().is_some_and(|token| token.starts_with("lin_oauth_")) { "Bearer " } else { "" };
        Ok(Self { api: Api::new("Linear", URL, &account, token)?, scheme, source, account })
    }

    async fn query<T: DeserializeOwned>(&self, operation: &str, variables: Value, at: &str) -> Attempt<T> {
        let request = json!({ "query": OPERATIONS, "operationName": operation, "variables": variables });
        let mut answer = self.api.send(("POST", "/graphql"), self.scheme, &[], &request).await?;
        let error = answer.json["errors"][0].clone();
        if error.is_null() && answer.status == 200 {
            return self.api.read(answer.json["data"].pointer(at).unwrap_or_default());
        }
        let more = &error["extensions"];
        if more["code"] == "RATELIMITED" || more["type"] == "ratelimited" {
            let header = |budget, what| answer.number(&format!("x-ratelimit-{budget}-{what}"));
            let spent = if header("complexity", "remaining") == Some(0) { "complexity" } else { "requests" };
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            return Err(self
                .api
                .limited(header(spent, "reset").map(|at| Duration::from_millis(at).saturating_sub(now))));
        }
        // Its errors say more than the status that they come with.
        match more["type"].as_str() {
            Some("authentication error") => answer.status = 401,
            Some("internal error" | "network error" | "lock timeout") => answer.status = 500,
            _ => {}
        }
        Err(self.api.setback(&answer, more["userPresentableMessage"].as_str().or(error["message"].as_str())))
    }

    async fn change(&self, operation: &str, variables: Value) -> Attempt<()> {
        match self.query(operation, variables, "/change/success").await? {
            true => Ok(()),
            false => Err(ErrorKind::Failed.because("Linear did not make the change").into()),
        }
    }

    fn meaning(&self, state: &Choice) -> Column {
        let of_kind = match &*state.kind {
            "completed" => Column::Done,
            "canceled" | "duplicate" => Column::Cancelled,
            "started" => Column::InProgress,
            _ => Column::Backlog,
        };
        let named = status::meaning(&self.account, &state.name);
        named.filter(|_| !of_kind.is_closed()).unwrap_or(of_kind)
    }

    async fn issues(&self) -> Attempt<Vec<Issue>> {
        let (team, project) = self.source.project.split_once('/').unwrap_or((&self.source.project, ""));
        // What waits in triage is not yet the team's work.
        let open = json!({ "type": { "in": ["backlog", "unstarted", "started"] } });
        let mut filter = json!({ "team": { "key": { "eqIgnoreCase": team } }, "state": open });
        if !project.is_empty() {
            filter["project"] = json!({ "name": { "eqIgnoreCase": project } });
        }
        if let Some(label) = &self.source.label {
            filter["labels"] = json!({ "some": { "name": { "eqIgnoreCase": label } } });
        }
        all_pages(async |after| {
            let data: Value =
                self.query("Issues", json!({ "filter": filter, "team": team, "after": after }), "").await?;
            if data["teams"]["nodes"] == json!([]) {
                return Err(ErrorKind::NotFound.because(format!("Linear has no team with the key {team:?}")).into());
            }
            self.api.read(&data["issues"]).map(Connection::turned)
        })
        .await
    }

    async fn ticket(&self, issue: Issue) -> Attempt<(Ticket, Vec<String>)> {
        let mut ticket =
            body::described(&issue.id, issue.identifier, &issue.title, &issue.description.unwrap_or_default());
        ticket.marks.status = self.meaning(&issue.state);
        ticket.priority = if issue.priority >= 1.0 { Priority(issue.priority as u8) } else { ticket.priority };
        ticket.due = issue.due_date.and_then(|date| body::due(&date)).or(ticket.due);
        let is_relayed = !issue.external_user_creator.is_null() || !issue.integration_source_type.is_null();
        let is_known = |user: User| !user.guest && !user.app || is_trusted(&self.account, &user.email);
        ticket.is_strangers = is_relayed || !issue.creator.is_some_and(is_known);
        let relations = match issue.inverse_relations.turned() {
            (all, None) => all,
            _ => {
                all_pages(async |after| {
                    let variables = json!({ "id": issue.id, "after": after });
                    self.query("Relations", variables, "/issue/inverseRelations").await.map(Connection::turned)
                })
                .await?
            }
        };
        let blockers =
            relations.iter().filter(|relation| relation["type"] == "blocks").map(|relation| &relation["issue"]);
        let open = blockers.filter(|blocker| CLOSED.iter().all(|kind| blocker["state"]["type"] != *kind));
        Ok((ticket, open.filter_map(|blocker| blocker["identifier"].as_str()).map(String::from).collect()))
    }
}

impl Tracker for Linear {
    fn list(&self) -> Pending<'_, Vec<Ticket>> {
        Box::pin(async {
            let mut listed = Vec::new();
            for issue in self.issues().await? {
                listed.push(self.ticket(issue).await?);
            }
            // Linear lists the newest first.
            listed.sort_by_cached_key(|(ticket, _)| (ticket.name.len(), ticket.name.clone()));
            listed.retain(|(ticket, _)| !ticket.marks.status.is_closed());
            Ok(ordered(listed))
        })
    }

    fn look<'a>(&'a self, key: &'a str) -> Pending<'a, Option<Page>> {
        Box::pin(async move {
            let found: Vec<Value> = self.query("Issue", json!({ "id": key }), "/issues/nodes").await?;
            let Some(issue) = found.first().filter(|issue| issue["trashed"] != true) else { return Ok(None) };
            let mut states: Vec<Value> = self.api.read(&issue["team"]["states"]["nodes"])?;
            states.retain(|state| state["type"] != "triage");
            states.sort_by_key(|state| state["position"].as_f64().unwrap_or_default() as i64);
            Ok(Some(Page {
                key: key.into(),
                status: self.meaning(&self.api.read(&issue["state"])?),
                body: issue["description"].as_str().unwrap_or_default().into(),
                choices: self.api.read(&states.into())?,
            }))
        })
    }

    fn set_status<'a>(&'a self, page: &'a Page, to: Column) -> Pending<'a, Column> {
        Box::pin(async move {
            let Some(state) = status::choose(&self.account, to, &page.choices, |state| self.meaning(state))? else {
                return Ok(page.status);
            };
            self.change("Update", json!({ "id": page.key, "input": { "stateId": state.id } })).await?;
            Ok(self.meaning(state))
        })
    }

    fn set_body<'a>(&'a self, page: &'a Page, body: String) -> Pending<'a, ()> {
        Box::pin(self.change("Update", json!({ "id": page.key, "input": { "description": body } })))
    }

    fn comments<'a>(&'a self, page: &'a Page) -> Pending<'a, Vec<String>> {
        Box::pin(async {
            let comments = all_pages(async |after| {
                let variables = json!({ "id": page.key, "after": after });
                self.query("Comments", variables, "/issue/comments").await.map(Connection::turned)
            });
            Ok(bodies(comments.await?))
        })
    }

    fn comment<'a>(&'a self, page: &'a Page, text: String) -> Pending<'a, ()> {
        Box::pin(self.change("Comment", json!({ "input": { "issueId": page.key, "body": text } })))
    }
}
