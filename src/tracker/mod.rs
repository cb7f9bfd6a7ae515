//! The trackers, behind one interface. Each holds a ticket's text as Markdown, which reads as a task of a plan does.

mod account;
mod api;
mod body;
mod files;
mod github;
mod linear;
mod notion;
mod service;
mod status;

use std::collections::HashMap;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

pub use self::account::{Account, Trackers};
pub use self::files::FOLDER;
use self::service::Service;
pub use self::service::{Opening, check_rules, open, source};
use crate::model::*;
use crate::wire::Env;

const SERVICES: &[Service] = &[files::SERVICE, github::SERVICE, linear::SERVICE, notion::SERVICE];

/// A progress comment begins with this and its time.
const SIGNATURE: &str = "seatmux, ";
/// Past this many open tickets, a source is refused.
const MOST_TICKETS: usize = 10_000;

type Pending<'a, T> = Pin<Box<dyn Future<Output = Attempt<T>> + 'a>>;

pub trait Tracker {
    /// Every open ticket of the source.
    fn list(&self) -> Pending<'_, Vec<Ticket>>;
    /// One ticket as it is this instant, or `None` if it is gone.
    fn look<'a>(&'a self, key: &'a str) -> Pending<'a, Option<Page>>;
    /// Returns the status that it has then: a tracker with no name for `to` leaves it as it was.
    fn set_status<'a>(&'a self, page: &'a Page, to: Column) -> Pending<'a, Column>;
    fn set_body<'a>(&'a self, page: &'a Page, body: String) -> Pending<'a, ()>;
    fn comments<'a>(&'a self, page: &'a Page) -> Pending<'a, Vec<String>>;
    fn comment<'a>(&'a self, page: &'a Page, text: String) -> Pending<'a, ()>;
}

/// A ticket that was just looked at. Every write starts from one, so that it overwrites nobody's edit.
pub struct Page {
    key: String,
    status: Column,
    body: String,
    /// The names from which its status is chosen: a GitHub issue's labels, or a workflow's states.
    choices: Vec<Choice>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Choice {
    id: String,
    name: String,
    /// What the service takes it to mean.
    #[serde(rename = "type")]
    kind: String,
}

impl Page {
    pub fn marks(&self) -> Marks {
        Marks { status: self.status, boxes: body::boxes(&self.body) }
    }
}

/// Makes a write unless it has been made already, and returns the ticket's status after it.
pub async fn write(tracker: &dyn Tracker, page: &Page, write: &Write) -> Attempt<Column> {
    match write {
        Write::Status(to) if *to == page.status => {}
        Write::Status(to) => return tracker.set_status(page, *to).await,
        Write::Tick { criterion, is_met } => {
            let body = body::tick(&page.body, criterion, *is_met);
            if body != page.body {
                tracker.set_body(page, body).await?;
            }
        }
        Write::Comment(Bulletin { at, text }) => {
            let at = jiff::Timestamp::from_millisecond(at.0).unwrap_or_default();
            let heading = format!("{SIGNATURE}{}:", at.strftime("%F %R UTC"));
            if !tracker.comments(page).await?.iter().any(|comment| comment.starts_with(&heading)) {
                tracker.comment(page, format!("{heading} {text}")).await?;
            }
        }
    }
    Ok(page.status)
}

/// The ticket that each word of an `after:` key names: `ENG-7` or `#7`.
fn names(tickets: &[Ticket]) -> HashMap<String, String> {
    let spellings = |ticket: &Ticket| {
        let number = ticket.name.rsplit('-').next().filter(|number| number.parse::<u32>().is_ok());
        let numbered = number.into_iter().map(|number| format!("#{number}"));
        numbered.chain([ticket.name.to_lowercase()]).map(|word| (word, ticket.name.clone())).collect::<Vec<_>>()
    };
    tickets.iter().flat_map(spellings).collect()
}

/// Each ticket comes after its open `blockers`, and after those of the list that its text names.
fn ordered(listed: Vec<(Ticket, Vec<String>)>) -> Vec<Ticket> {
    let (mut tickets, blockers): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    let names = names(&tickets);
    for (ticket, mut after) in tickets.iter_mut().zip(blockers) {
        let words = ticket.contract.after.iter().flat_map(|value| value.split_whitespace());
        after.extend(words.filter_map(|word| names.get(&word.to_lowercase()).cloned()));
        after.sort();
        after.dedup();
        ticket.contract.after = after;
    }
    tickets
}

/// One page of a GraphQL list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection<T> {
    nodes: Vec<T>,
    #[serde(default)]
    page_info: PageInfo,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Connection<T> {
    fn turned(self) -> (Vec<T>, Option<String>) {
        (self.nodes, self.page_info.end_cursor.filter(|_| self.page_info.has_next_page))
    }
}

/// `read` gives the page after a cursor, and the cursor of the next if there is one.
async fn all_pages<T>(read: impl AsyncFn(Value) -> Attempt<(Vec<T>, Option<String>)>) -> Attempt<Vec<T>> {
    let (mut all, mut cursor) = (Vec::new(), None);
    loop {
        let (page, next) = read(cursor.clone().into()).await?;
        all.extend(page);
        match next {
            _ if all.len() > MOST_TICKETS => return Err(too_many().into()),
            None => return Ok(all),
            next if next == cursor => return Err(Setback::outage("the tracker gives the same page again")),
            next => cursor = next,
        }
    }
}

fn too_many() -> Error {
    ErrorKind::Refused
        .because(format!("the tracker lists more than {MOST_TICKETS} items"))
        .hint("narrow the source with @LABEL")
}

fn is_same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

fn is_trusted(account: &Account, author: &str) -> bool {
    account.trusted.iter().any(|trusted| is_same(trusted, author))
}

fn bodies(comments: Vec<Value>) -> Vec<String> {
    comments.iter().filter_map(|comment| comment["body"].as_str()).map(String::from).collect()
}
