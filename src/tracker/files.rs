//! Markdown files, one a task, in the project's `.seatmux/tasks/`.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use super::*;
use crate::plan;

pub const FOLDER: &str = ".seatmux/tasks";
const LARGEST_FILE: u64 = 1 << 20;

pub(super) const SERVICE: Service = Service {
    name: TicketSource::FILES,
    form: "",
    fits: |source| source.project.is_empty() && source.label.is_none(),
    open: |opening| Box::pin(async { Ok(Rc::new(Files::new(opening)) as _) }),
};

#[derive(Clone)]
struct Files {
    folder: PathBuf,
    account: Account,
}

impl Files {
    fn new(Opening { repo, account, .. }: Opening) -> Self {
        Self { folder: repo.join(FOLDER), account }
    }

    fn read(&self, key: &str) -> Result<Option<String>> {
        let (file, action) = (self.folder.join(key), format!("read {FOLDER}/{key}"));
        match fs::symlink_metadata(&file) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            // A cloned repo's link could lead to any of the user's files.
            Ok(found) if !found.is_file() => Err("it is not a plain file").cannot(action),
            Ok(found) if found.len() > LARGEST_FILE => Err("it is over the limit of 1 MB").cannot(action),
            _ => fs::read_to_string(file).map(Some).cannot(action),
        }
    }

    fn status(&self, body: &str) -> Result<Column> {
        let Some(name) = body::key(body, "status") else { return Ok(Column::Backlog) };
        let unknown = ErrorKind::Invalid.because(format!("there is no status named {name:?}"));
        status::meaning(&self.account, &name).ok_or(unknown.hint("name it under [trackers.files.statuses]"))
    }

    fn ticket(&self, key: String, stem: &str) -> Ticket {
        let (file, name) = (Path::new(FOLDER).join(&key), plan::name_of_file(stem));
        let body = self.read(&key).map(Option::unwrap_or_default);
        let status = body.clone().and_then(|body| self.status(&body));
        let mut ticket =
            body::ticket(name, stem, &body.unwrap_or_default(), |text| plan::whole_file(&file, stem, text));
        match status {
            Ok(status) => ticket.marks.status = status,
            Err(error) => ticket.flaw = Some(error.in_a_line()),
        }
        Ticket { key, ..ticket }
    }

    fn tickets(&self) -> Result<Vec<Ticket>> {
        let action = format!("read {}", self.folder.display());
        let entries = match fs::read_dir(&self.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(|entries| entries.collect::<io::Result<Vec<_>>>()).cannot(&action)?,
        };
        if self.folder.ancestors().take(2).any(Path::is_symlink) {
            return Err("it is behind a symbolic link").cannot(action);
        }
        let mut files: Vec<_> = entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        files.sort();
        let is_task = |stem: &str| !stem.starts_with('.') && !is_same(stem, "readme") && !slug(stem).is_empty();
        let tickets = files.iter().filter_map(|file| {
            let (stem, _) = file.rsplit_once('.').filter(|(stem, ending)| is_same(ending, "md") && is_task(stem))?;
            Some(self.ticket(file.clone(), stem))
        });
        Ok(resolved(tickets.collect()))
    }

    /// Swaps the file whole, unless someone has saved it since `page` was read.
    fn replace(&self, page: &Page, body: &str) -> Attempt<()> {
        let file = self.folder.join(&page.key);
        let draft = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(body.as_bytes())?;
            draft.as_file().set_permissions(fs::metadata(&file)?.permissions())?;
            io::Result::Ok(draft)
        };
        let action = format!("write {}", file.display());
        let draft = draft().cannot(&action)?;
        if self.read(&page.key)?.as_ref() != Some(&page.body) {
            return Err(Setback::outage(format!("{} is being edited", page.key)));
        }
        Ok(draft.persist(&file).map(drop).cannot(action)?)
    }
}

/// The open tickets, each after the open ones that it names. Here every ticket is known, so an unknown name is a slip.
fn resolved(tickets: Vec<Ticket>) -> Vec<Ticket> {
    let mut known = HashMap::new();
    for ticket in &tickets {
        known.entry(ticket.name.to_lowercase()).or_insert((
            ticket.name.clone(),
            ticket.key.clone(),
            ticket.marks.status,
        ));
    }
    let mut open: Vec<_> = tickets.into_iter().filter(|ticket| !ticket.marks.status.is_closed()).collect();
    let twins: HashMap<_, _> = open
        .extract_if(.., |ticket| known[&ticket.name.to_lowercase()].1 != ticket.key)
        .map(|twin| (twin.name.to_lowercase(), twin.key))
        .collect();
    for Ticket { name, contract, flaw, .. } in &mut open {
        let find = |word: &str| known.get(&word.to_lowercase()).or_else(|| known.get(&slug(word)));
        let values = std::mem::take(&mut contract.after);
        let words = values.iter().flat_map(|value| match find(value) {
            Some(_) => vec![value.as_str()],
            None => value.split_whitespace().filter(|word| *word != "and").collect(),
        });
        for word in words {
            match find(word) {
                Some((name, _, status)) => contract.after.extend((!status.is_closed()).then(|| name.clone())),
                None => *flaw = Some(format!("it comes after {word:?}, which is no task")),
            }
        }
        if let Some(twin) = twins.get(&name.to_lowercase()) {
            *flaw = Some(format!("{twin} gives a task the same name"));
        }
    }
    open
}

impl Tracker for Files {
    fn list(&self) -> Pending<'_, Vec<Ticket>> {
        let files = self.clone();
        Box::pin(async { Ok(tokio::task::spawn_blocking(move || files.tickets()).await.cannot("read the tasks")??) })
    }

    fn look<'a>(&'a self, key: &'a str) -> Pending<'a, Option<Page>> {
        Box::pin(async move {
            let Some(body) = self.read(key)? else { return Ok(None) };
            Ok(Some(Page { key: key.into(), status: self.status(&body)?, body, choices: Vec::new() }))
        })
    }

    fn set_status<'a>(&'a self, page: &'a Page, to: Column) -> Pending<'a, Column> {
        let body = body::set_key(&page.body, "status", status::name(&self.account, to));
        Box::pin(async move { self.replace(page, &body).map(|()| to) })
    }

    fn set_body<'a>(&'a self, page: &'a Page, body: String) -> Pending<'a, ()> {
        Box::pin(async move { self.replace(page, &body) })
    }

    fn comments<'a>(&'a self, page: &'a Page) -> Pending<'a, Vec<String>> {
        Box::pin(async { Ok(body::comments(&page.body)) })
    }

    fn comment<'a>(&'a self, page: &'a Page, text: String) -> Pending<'a, ()> {
        self.set_body(page, body::add_comment(&page.body, &text))
    }
}
