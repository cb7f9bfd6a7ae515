//! GitHub Issues, through `gh`. An open issue's status and priority are labels, and its milestone says when it is due.

use serde::de::IgnoredAny;
use serde_json::json;

use super::*;
use crate::forge::{MEMBERS, Repository};
use crate::git::Git;

const OPERATIONS: &str = include_str!("issues.graphql");

pub(super) const SERVICE: Service = Service {
    name: "github",
    form: "[OWNER/REPO][@LABEL]",
    fits: |source| source.project.is_empty() || source.project.split('/').count() == 2,
    open: |opening| Box::pin(async { Ok(Rc::new(Issues::new(opening).await?) as _) }),
};

struct Issues {
    repo: Repository,
    label: Option<String>,
    account: Account,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issue {
    number: u32,
    title: String,
    body: String,
    author_association: String,
    viewer_did_author: bool,
    author: Value,
    milestone: Value,
    labels: Connection<Choice>,
    blocked_by: Connection<Option<Blocker>>,
    sub_issues: Connection<Option<Blocker>>,
}

#[derive(Deserialize)]
struct Blocker {
    number: u32,
    state: String,
    repository: Choice,
}

fn task_name(repository: &str, number: u32) -> String {
    format!("{}-{number}", slug(repository))
}

impl Issues {
    async fn new(Opening { source, account, token, repo, env }: Opening) -> Result<Self> {
        let rules = GitHubRules { repo: Some(source.project).filter(|named| !named.is_empty()), ..Default::default() };
        let git = Git::new(&repo, env.clone());
        let env: Env = Env::clone(&env).into_iter().chain(token.map(|token| ("GH_TOKEN".into(), token))).collect();
        Ok(Self { repo: Repository::find(&git, &rules, env.into(), OPERATIONS).await?, label: source.label, account })
    }

    async fn send(&self, method: &str, page: &Page, part: &str, body: Value) -> Attempt<()> {
        self.repo.send(method, format!("issues/{}{part}", page.key), &body).await.map(|IgnoredAny| ())
    }

    /// A label such as `ready` or `duplicate` says nothing that the issue's state does not.
    fn meaning(&self, label: &Choice) -> Option<Column> {
        let is_source = self.label.as_ref().is_some_and(|source| is_same(source, &label.name));
        let status = status::meaning(&self.account, &label.name).filter(|_| !is_source)?;
        (status != Column::Backlog && !status.is_closed()).then_some(status)
    }

    fn open_status(&self, labels: &[Choice]) -> Column {
        labels.iter().filter_map(|label| self.meaning(label)).max().unwrap_or_default()
    }

    fn ticket(&self, issue: Issue) -> (Ticket, Vec<String>) {
        let (name, labels) = (task_name(&self.repo.address.name, issue.number), issue.labels.nodes);
        let mut ticket = body::described(&issue.number.to_string(), name, &issue.title, &issue.body);
        ticket.marks.status = self.open_status(&labels);
        let worded = labels.iter().filter(|label| label.name.parse::<u8>().is_err());
        ticket.priority = worded.filter_map(|label| body::priority(&label.name)).min().unwrap_or(ticket.priority);
        ticket.due = ticket.due.or_else(|| body::due(issue.milestone["dueOn"].as_str()?));
        ticket.is_strangers = !(issue.viewer_did_author
            || MEMBERS.contains(&&*issue.author_association)
            || issue.author["login"].as_str().is_some_and(|login| is_trusted(&self.account, login)));
        let blockers = issue.blocked_by.nodes.into_iter().chain(issue.sub_issues.nodes).flatten();
        let open = blockers.filter(|blocker| blocker.state == "OPEN");
        (ticket, open.map(|blocker| task_name(&blocker.repository.name, blocker.number)).collect())
    }
}

impl Tracker for Issues {
    fn list(&self) -> Pending<'_, Vec<Ticket>> {
        Box::pin(async {
            let labels = self.label.as_ref().map(|label| [label]);
            let issues = all_pages(async |after| {
                self.repo
                    .query("Issues", json!({ "labels": labels, "after": after }), "/issues")
                    .await
                    .map(Connection::turned)
            });
            Ok(ordered(issues.await?.into_iter().map(|issue| self.ticket(issue)).collect()))
        })
    }

    fn look<'a>(&'a self, key: &'a str) -> Pending<'a, Option<Page>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Found {
            body: String,
            state: String,
            state_reason: Option<String>,
            labels: Connection<Choice>,
        }
        Box::pin(async move {
            let issue: Found =
                match self.repo.query("Issue", json!({ "number": key.parse::<u32>().ok() }), "/issue").await {
                    Err(Setback::Lasting(error)) if error.message.contains("Could not resolve to an Issue") => {
                        return Ok(None);
                    }
                    found => found?,
                };
            let status = match (&*issue.state, issue.state_reason.as_deref()) {
                ("OPEN", _) => self.open_status(&issue.labels.nodes),
                (_, Some("NOT_PLANNED" | "DUPLICATE")) => Column::Cancelled,
                _ => Column::Done,
            };
            Ok(Some(Page { key: key.into(), status, body: issue.body, choices: issue.labels.nodes }))
        })
    }

    /// State and labels change in one request, so that no crash leaves half of it.
    fn set_status<'a>(&'a self, page: &'a Page, to: Column) -> Pending<'a, Column> {
        let kept = page.choices.iter().filter(|label| self.meaning(label).is_none()).map(|label| &*label.name);
        let ours = (to != Column::Backlog && !to.is_closed()).then(|| status::name(&self.account, to));
        let state = if to.is_closed() { "closed" } else { "open" };
        let change = json!({ "state": state, "labels": kept.chain(ours).collect::<Vec<_>>() });
        Box::pin(async move { self.send("PATCH", page, "", change).await.map(|()| to) })
    }

    fn set_body<'a>(&'a self, page: &'a Page, body: String) -> Pending<'a, ()> {
        Box::pin(self.send("PATCH", page, "", json!({ "body": body })))
    }

    fn comments<'a>(&'a self, page: &'a Page) -> Pending<'a, Vec<String>> {
        Box::pin(async {
            let comments = all_pages(async |after| {
                let variables = json!({ "number": page.key.parse::<u32>().ok(), "after": after });
                self.repo.query("IssueComments", variables, "/issue/comments").await.map(Connection::turned)
            });
            Ok(bodies(comments.await?))
        })
    }

    fn comment<'a>(&'a self, page: &'a Page, text: String) -> Pending<'a, ()> {
        Box::pin(self.send("POST", page, "/comments", json!({ "body": text })))
    }
}
