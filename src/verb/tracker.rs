//! Trackers: how each stands, and a source as the plan of a wave.

use serde_json::json;

use super::format::{UNKNOWN, table};
use super::*;
use crate::file::read_text;
use crate::model::*;
use crate::plan::{Held, Plan};
use crate::tracker::FOLDER;

pub const VERBS: &[Verb] = &[
    Verb::server("tracker status", "Show each tracker, its unsent writes and its trouble", Who::Anyone, |call| {
        Box::pin(async move { Ok(status(&call)) })
    }),
    Verb::server("tracker sync", "Read every tracker now, and send what it is owed", Who::Leads, |call| {
        Box::pin(sync(call))
    }),
];

const MOST_SHOWN: usize = 20;

fn status(call: &Call) -> Reply {
    let model = call.engine.model();
    let (mut all, mut rows) = (Vec::new(), Vec::new());
    for feed in model.feeds.iter() {
        let (workspace, read) = (&model.workspaces[feed.workspace].name, call.engine.last_read(feed));
        let open = model.links_of(feed.id).filter(|link| !model.tasks[link.task].has_ended()).count();
        let unsent: usize = model.links_of(feed.id).map(|link| model.writes(link).len()).sum();
        let trouble = feed.trouble.as_ref().map(|outage| outage.why.clone());
        all.push(json!({
            "workspace": workspace, "source": feed.source, "tasks": open, "unsent": unsent, "read": read, "trouble": trouble,
        }));
        let (read, trouble) = (read.map_or(UNKNOWN.into(), ago), trouble.unwrap_or_default());
        rows.push([workspace.clone(), feed.source.to_string(), open.to_string(), unsent.to_string(), read, trouble]);
    }
    let none = "No tracker is followed. `seatmux project add` begins with .seatmux/tasks/.";
    let head = ["WORKSPACE", "SOURCE", ">TASKS", ">UNSENT", ">READ", "TROUBLE"];
    Reply::new(all, if rows.is_empty() { none.into() } else { table(head, rows) })
}

async fn sync(call: Call) -> Result<Reply> {
    call.engine.current_settings()?;
    call.home().into_iter().for_each(|home| lend_environment(&call, home));
    let feeds: Vec<_> = call.engine.model().feeds.iter().cloned().collect();
    for feed in feeds {
        call.engine.sync(&feed, true).await;
    }
    Ok(status(&call).needs_someone_if(call.engine.model().feeds.iter().any(|feed| feed.trouble.is_some())))
}

/// A token's variable is in the person's environment, and in no seat's.
fn lend_environment(call: &Call, workspace: WorkspaceId) {
    if call.caller.origin.seat.is_none() {
        call.engine.set_environment(workspace, call.caller.origin.env.clone());
    }
}

/// What a plan was made from.
pub(super) struct Listing {
    pub source: TicketSource,
    pub tickets: Vec<Ticket>,
    pub held: Vec<Held>,
}

impl Listing {
    /// Refuses a wave whose `named` tasks are held, or all of whose tasks are.
    pub fn check_not_held(&self, named: &[String], plan: &Plan) -> Result<()> {
        match self.held.iter().find(|(name, _)| named.contains(name) || named.is_empty() && plan.tasks.is_empty()) {
            Some((name, why)) => Err(ErrorKind::Refused.because(format!("{name} is held: {why}"))),
            None => Ok(()),
        }
    }

    pub fn describe_held(&self) -> String {
        let more =
            self.held.len().checked_sub(MOST_SHOWN + 1).map(|more| [format!("{} more", more + 1), String::new()]);
        let rows = self.held.iter().take(MOST_SHOWN).map(|(name, why)| [name.clone(), headline(why, 120)]);
        if self.held.is_empty() { String::new() } else { table(["HELD", "WHY"], rows.chain(more)) }
    }
}

/// The source that the name of a plan stands for, if it is no file.
pub(super) fn source_named(call: &Call, name: &str) -> Result<Option<TicketSource>> {
    let is_our_folder = call.path(name) == call.root().join(FOLDER);
    Ok(crate::tracker::source(name)?.or(is_our_folder.then(TicketSource::default)))
}

pub(super) async fn plan_of(call: &Call, source: TicketSource) -> Result<(Plan, Listing)> {
    /// The feed shows a wait while it lasts, and goes with the call unless something else needs it.
    struct Reading<'a>(&'a Engine, FeedId);
    impl Drop for Reading<'_> {
        fn drop(&mut self) {
            self.0.change(|model| model.tidy_feed(self.1));
        }
    }
    let accepted = call.args.list("accept");
    if !accepted.is_empty() && call.actor != Actor::Person {
        return Err(ErrorKind::Refused.because("only a person may accept a stranger's task"));
    }
    call.engine.current_settings()?;
    let (repo, workspace) = (call.git(&call.caller.origin.cwd).top_level().await?, call.open_home()?);
    lend_environment(call, workspace);
    let feed = call.engine.change(|model| {
        let feed = model.open_feed(workspace, &repo, &source);
        model.feeds[feed].clone()
    });
    let _reading = Reading(&call.engine, feed.id);
    let tickets = call.engine.tickets(&feed).await?;
    if tickets.is_empty() {
        return Err(ErrorKind::NotFound.because(format!("{source} has no open task")));
    }
    let model = call.engine.model();
    let why_held = model.why_held(&feed);
    let (mut plan, held) =
        Plan::of_tickets(&source, &tickets, |ticket| why_held(ticket, accepted.contains(&ticket.name)));
    if source.is_files() {
        plan.context = read_text(&repo.join(FOLDER).join("README.md"))?.unwrap_or_default().trim().into();
    }
    Ok((plan, Listing { source, tickets, held }))
}
