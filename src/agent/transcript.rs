//! Follows the files in which an agent records a conversation, reading each line once.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::{Dialect, Prices};
use crate::model::{Fill, Limit, Request, Spend, Time, Tokens};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// What a transcript has gained since it was last read. `None` means no news of that.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct News {
    pub requests: Vec<Request>,
    pub fill: Fill,
    pub model: Option<String>,
    pub reply: Option<String>,
    pub warm_until: Option<Time>,
    pub limits: Vec<Limit>,
    /// Each sub-agent that has made some of the requests, by its id, with all that it has spent.
    pub sub_agents: Vec<(String, Spend)>,
}

/// What one line says.
#[derive(Default)]
pub(super) struct Entry {
    pub used: Option<Used>,
    pub reply: Option<String>,
    pub fill: Fill,
    pub limits: Vec<Limit>,
}

/// A request as an agent records it.
pub(super) struct Used {
    pub id: String,
    /// If it names none, it used the conversation's.
    pub model: Option<String>,
    pub at: Option<String>,
    pub tokens: Tokens,
    /// The part of `tokens.cache_write` that is billed at the one-hour price.
    pub cached_for_an_hour: u64,
}

impl Used {
    fn priced(self, prices: &Prices, usual_model: &str) -> Request {
        let at = self.at.and_then(|at| at.parse().ok()).unwrap_or_else(Timestamp::now);
        let model = self.model.unwrap_or_else(|| usual_model.to_owned());
        let cost = prices.cost(&model, self.tokens, self.cached_for_an_hour);
        Request { id: self.id, model, at: Time(at.as_millisecond()), tokens: self.tokens, cost }
    }
}

pub struct Transcript {
    dialect: Option<&'static dyn Dialect>,
    path: PathBuf,
    /// How far each of the conversation's files has been read.
    offsets: BTreeMap<PathBuf, u64>,
    /// Neighbours that are known to be other conversations.
    strangers: BTreeSet<PathBuf>,
    model: String,
    /// Its last write to the cache was for an hour. A read renews that.
    caches_for_an_hour: bool,
    /// What each sub-agent has spent, on each of its requests.
    sub_agents: BTreeMap<String, BTreeMap<String, Spend>>,
}

impl Transcript {
    pub(super) fn new(dialect: Option<&'static dyn Dialect>, path: &Path) -> Self {
        let offsets = BTreeMap::from([(path.to_owned(), 0)]);
        Self {
            dialect,
            path: path.to_owned(),
            offsets,
            strangers: BTreeSet::new(),
            model: String::new(),
            caches_for_an_hour: false,
            sub_agents: BTreeMap::new(),
        }
    }

    /// Reads the whole lines that were added since the last call. A file that is not there yet has none.
    pub fn read(&mut self, prices: &Prices) -> io::Result<News> {
        let mut news = News::default();
        let Some(dialect) = self.dialect else { return Ok(news) };
        self.meet_neighbours(dialect);
        // An error loses the news, so the offsets move only once all is read.
        let mut offsets = self.offsets.clone();
        let (own, others): (Vec<_>, Vec<_>) = offsets.iter_mut().partition(|(path, _)| **path == self.path);
        for (path, offset) in own {
            follow(path, offset, |line| {
                let Some(Entry { used, reply, fill, limits }) = dialect.entry(line) else { return };
                if let Some(writer) = used.as_ref().filter(|used| used.tokens.cache_write > 0) {
                    self.caches_for_an_hour = writer.cached_for_an_hour > 0;
                }
                let request = used.map(|used| used.priced(prices, &self.model));
                if let Some(request) = &request {
                    self.model.clone_from(&request.model);
                    let life = if self.caches_for_an_hour { Some(HOUR) } else { prices.cache_life(&request.model) };
                    news.warm_until = life.map(|life| request.at.plus(life));
                }
                if !limits.is_empty() {
                    news.limits = limits;
                }
                news.reply = reply.or(news.reply.take());
                news.fill.window = fill.window.or(news.fill.window);
                news.fill.used =
                    request.as_ref().map(|request| request.tokens.total()).or(fill.used).or(news.fill.used);
                news.requests.extend(request);
            })?;
        }
        news.model = news.requests.last().map(|request| request.model.clone());
        for (path, offset) in others {
            let known = news.requests.len();
            follow(path, offset, |line| {
                let used = dialect.entry(line).and_then(|entry| entry.used);
                news.requests.extend(used.map(|used| used.priced(prices, &self.model)));
            })?;
            let id = path.file_stem().and_then(|stem| dialect.sub_agent(stem.to_str()?));
            if let Some(id) = id.filter(|_| news.requests.len() > known) {
                let spends = self.sub_agents.entry(id.to_owned()).or_default();
                spends.extend(news.requests[known..].iter().map(|request| (request.id.clone(), request.spend())));
                news.sub_agents.push((id.to_owned(), spends.values().copied().sum()));
            }
        }
        self.offsets = offsets;
        Ok(news)
    }

    /// Its own file, and those of its sub-agents.
    pub fn files(&mut self) -> Vec<PathBuf> {
        let Some(dialect) = self.dialect else { return Vec::new() };
        self.meet_neighbours(dialect);
        self.offsets.keys().cloned().collect()
    }

    fn meet_neighbours(&mut self, dialect: &dyn Dialect) {
        for neighbour in dialect.neighbours(&self.path) {
            if self.offsets.contains_key(&neighbour) || self.strangers.contains(&neighbour) {
                continue;
            }
            match dialect.belongs(&neighbour, &self.path) {
                Some(true) => self.offsets.extend([(neighbour, 0)]),
                Some(false) => self.strangers.extend([neighbour]),
                None => {}
            }
        }
    }
}

pub(super) fn follow(path: &Path, offset: &mut u64, mut each_line: impl FnMut(&[u8])) -> io::Result<()> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    // A file that shrank was rewritten. Reading it again is harmless, since requests have ids.
    if file.metadata()?.len() < *offset {
        *offset = 0;
    }
    file.seek(SeekFrom::Start(*offset))?;
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        *offset += line.len() as u64;
        each_line(&line);
        line.clear();
    }
    Ok(())
}

/// What is in `folder`, or nothing if it is no folder.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
