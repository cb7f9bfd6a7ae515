//! Follows the files in which an agent records a conversation, reading each line once.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Dialect, Prices};
use crate::model::{Fill, Request, Time, Tokens};

/// What a transcript has gained since it was last read. `None` means no news of that.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct News {
    pub requests: Vec<Request>,
    pub fill: Fill,
    pub model: Option<String>,
    pub reply: Option<String>,
}

/// What one line says.
pub(super) struct Entry {
    pub used: Option<Used>,
    pub reply: Option<String>,
    pub window: Option<u64>,
}

/// A request as an agent records it.
pub(super) struct Used {
    pub id: String,
    pub model: String,
    pub at: Option<String>,
    pub tokens: Tokens,
    /// The part of `tokens.cache_write` that is billed at the one-hour price.
    pub cached_for_an_hour: u64,
}

impl Used {
    fn priced(self, prices: &Prices) -> Request {
        let at = self.at.and_then(|at| at.parse().ok()).unwrap_or_else(Timestamp::now);
        let cost = prices.cost(&self.model, self.tokens, self.cached_for_an_hour);
        Request { id: self.id, model: self.model, at: Time(at.as_millisecond()), tokens: self.tokens, cost }
    }
}

pub struct Transcript {
    dialect: Option<&'static dyn Dialect>,
    path: PathBuf,
    /// How far each file has been read.
    offsets: BTreeMap<PathBuf, u64>,
}

impl Transcript {
    pub(super) fn new(dialect: Option<&'static dyn Dialect>, path: &Path) -> Self {
        Self { dialect, path: path.to_owned(), offsets: BTreeMap::new() }
    }

    /// Reads the whole lines that were added since the last call. A file that is not there yet has none.
    pub fn read(&mut self, prices: &Prices) -> io::Result<News> {
        let mut news = News::default();
        let Some(dialect) = self.dialect else { return Ok(news) };
        // After an error the news is lost, so the offsets move only once all is read.
        let mut offsets = self.offsets.clone();
        follow(&self.path, &mut offsets, |line| {
            let Some(Entry { used, reply, window }) = dialect.entry(line) else { return };
            news.reply = reply.or(news.reply.take());
            news.fill.window = window.or(news.fill.window);
            if let Some(used) = used {
                news.fill.used = Some(used.tokens.total());
                news.model = Some(used.model.clone());
                news.requests.push(used.priced(prices));
            }
        })?;
        for companion in dialect.companions(&self.path) {
            follow(&companion, &mut offsets, |line| {
                news.requests.extend(dialect.entry(line).and_then(|entry| entry.used).map(|used| used.priced(prices)));
            })?;
        }
        self.offsets = offsets;
        Ok(news)
    }
}

fn follow(path: &Path, offsets: &mut BTreeMap<PathBuf, u64>, mut each_line: impl FnMut(&[u8])) -> io::Result<()> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        file => file?,
    };
    let offset = offsets.entry(path.to_owned()).or_default();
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
