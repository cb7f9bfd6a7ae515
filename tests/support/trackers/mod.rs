//! Stand-ins for the trackers. A test keeps plain entries, which each stand-in shows in its service's own form.

mod files;
mod issues;
mod linear;
mod notion;

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::Crew;
use super::github::{Answer, GitHub, Request};

pub const TOKEN: &str = "sesame-4f1d9c2ab7";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum State {
    #[default]
    Todo,
    Started,
    Blocked,
    Done,
    Dropped,
}

#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub title: String,
    pub body: String,
    pub state: State,
    /// From 1 to 4, or 0 for none.
    pub priority: usize,
    pub due: Option<String>,
    pub blockers: Vec<usize>,
    pub labels: Vec<String>,
    pub is_strangers: bool,
    pub comments: Vec<String>,
    /// How often it was edited after it was made.
    pub edits: i64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// For one second.
    Limit,
    Outage,
    /// Its message repeats the token.
    BadToken,
    Forbidden,
}

#[derive(Default)]
pub struct Shelf {
    /// By number.
    pub entries: BTreeMap<usize, Entry>,
    /// Each request, as `list`, `text`, `read`, `status`, `body` or `comment`.
    pub requests: Vec<&'static str>,
    /// Given to every request of that name, in place of doing it.
    pub faults: BTreeMap<&'static str, Fault>,
    /// Run once a request of that name is done, whose answer is then lost.
    pub mishaps: BTreeMap<&'static str, Box<dyn FnOnce() + Send>>,
}

/// One service's form.
struct Dialect {
    name: fn(&Request) -> Option<&'static str>,
    answer: fn(&mut Shelf, &Request) -> Answer,
    fail: fn(Fault) -> Answer,
}

impl Shelf {
    pub fn count(&self, request: &str) -> usize {
        self.requests.iter().filter(|made| **made == request).count()
    }

    fn handle(&mut self, dialect: &Dialect, request: &Request) -> Option<Answer> {
        let name = (dialect.name)(request)?;
        self.requests.push(name);
        if let Some(&fault) = self.faults.get(name) {
            return Some((dialect.fail)(fault));
        }
        let answer = (dialect.answer)(self, request);
        Some(self.mishaps.remove(name).map_or(answer, |mishap| {
            mishap();
            (dialect.fail)(Fault::Outage)
        }))
    }
}

impl Entry {
    fn is_open(&self) -> bool {
        !matches!(self.state, State::Done | State::Dropped)
    }
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Service {
    Files,
    GitHub,
    Linear,
    Notion,
}

pub struct Tracker {
    pub service: Service,
    pub crew: Crew,
    /// Its part of the user's config.
    pub config: String,
    shelf: Arc<Mutex<Shelf>>,
}

impl Tracker {
    pub fn serve(service: Service) -> Self {
        let (mut crew, shelf) = (Crew::new(), Arc::new(Mutex::new(Shelf::default())));
        let (shared, mut config) = (shelf.clone(), format!("[trackers.{service}]\n"));
        match service {
            Service::Files => {}
            Service::GitHub => {
                let issues = move |request: &Request| shared.lock().unwrap().handle(&issues::DIALECT, request);
                let github = GitHub::serve(&mut crew);
                github.hub().issues = Some(Box::new(issues));
                github.hub().token = TOKEN;
                crew.env.remove("GH_TOKEN");
            }
            Service::Linear => config += &listen(shared, linear::DIALECT, TOKEN.into()),
            Service::Notion => config += &listen(shared, notion::DIALECT, format!("Bearer {TOKEN}")),
        }
        if service != Service::Files {
            crew.env.insert("SHOP_PASS".into(), TOKEN.into());
            config += "token = { variable = 'SHOP_PASS' }\n";
        }
        crew.configure(&config);
        Self { service, crew, config, shelf }
    }

    pub fn source(&self) -> String {
        match self.service {
            Service::Files | Service::GitHub => format!("{}:", self.service),
            Service::Linear => "linear:ENG".into(),
            Service::Notion => format!("notion:{}", notion::DATABASE),
        }
    }

    /// The name of an entry's task.
    pub fn name(&self, number: usize) -> String {
        match self.service {
            Service::Files => files::name(number),
            Service::GitHub => format!("shop-{number}"),
            Service::Linear | Service::Notion => format!("ENG-{number}"),
        }
    }

    pub fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.shelf.lock().unwrap()
    }

    pub fn get(&self, number: usize) -> Entry {
        let mut entry = self.shelf().entries[&number].clone();
        if self.service == Service::Files {
            files::read(&self.crew, number, &mut entry);
        }
        entry
    }

    pub fn put(&self, number: usize, entry: Entry) {
        if self.service == Service::Files {
            files::write(&self.crew, number, &entry);
        }
        self.shelf().entries.insert(number, entry);
    }

    /// As a person would.
    pub fn edit(&self, number: usize, change: impl FnOnce(&mut Entry)) {
        let mut entry = self.get(number);
        change(&mut entry);
        self.put(number, Entry { edits: entry.edits + 1, ..entry });
    }

    pub fn delete(&self, number: usize) {
        self.shelf().entries.remove(&number);
        _ = std::fs::remove_file(self.crew.repo.join(files::path(number)));
    }
}

/// Returns the line of config that leads to it.
fn listen(shelf: Arc<Mutex<Shelf>>, dialect: Dialect, authorization: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("url = 'http://{}'\n", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let Ok(request) = Request::read(&caller) else { continue };
            let answer = match request.header("authorization") == Some(&authorization) {
                true => shelf.lock().unwrap().handle(&dialect, &request),
                false => Some((dialect.fail)(Fault::BadToken)),
            };
            _ = answer.unwrap_or_else(|| Answer::error(400, "Invalid request")).send(&caller);
        }
    });
    url
}

/// Up to `size` of `all` after a cursor, and the cursor of the rest.
fn page(all: impl Iterator<Item = Value>, size: usize, after: Option<&str>) -> (Vec<Value>, Option<String>) {
    let start: usize = after.map_or(0, |cursor| cursor.strip_prefix("from-").unwrap().parse().unwrap());
    let mut rest = all.skip(start);
    (rest.by_ref().take(size).collect(), rest.next().map(|_| format!("from-{}", start + size)))
}

/// The same as a GraphQL connection.
fn connection(all: impl Iterator<Item = Value>, size: usize, after: &Value) -> Value {
    let (nodes, next) = page(all, size, after.as_str());
    json!({ "nodes": nodes, "pageInfo": { "hasNextPage": next.is_some(), "endCursor": next } })
}

/// An id in the form of a UUID, which ends in an entry's number.
fn uuid(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

fn number_of(uuid: &str) -> usize {
    uuid.rsplit('-').next().unwrap().parse().unwrap()
}
