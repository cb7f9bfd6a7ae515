//! Pages: items of the inbox as they are sent to a person who is away, and the replies that come back.
//!
//! A seat or a task may need someone again, under the same id. A page stands for one such time, and goes with it.

use std::collections::{HashMap, HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::*;

/// More than a topic replays from the second at which its bookmark stands.
const MOST_REMEMBERED: usize = 128;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Page {
    pub id: PageId,
    pub made: Time,
    /// The channels that have taken it.
    pub sent: Vec<String>,
    item: u32,
    cause: Cause,
    answered: bool,
}

/// What an answer agrees to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Cause {
    kind: String,
    commit: Option<Commit>,
    dialog: Option<String>,
}

/// How far the topic that takes replies has been read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TopicBookmark {
    id: BookmarkId,
    topic: String,
    /// In seconds since the Unix epoch.
    since: i64,
    read: VecDeque<String>,
    /// The page right above whatever the person writes next.
    above: Option<PageId>,
}

/// One message in that topic.
#[derive(Debug, Clone, PartialEq)]
pub struct Posted {
    pub id: String,
    pub second: i64,
    pub said: Said,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Said {
    Ours(Option<PageId>),
    /// With the time at which its page was made, since ids begin again in a new database.
    Button {
        page: PageId,
        made: Time,
        option: usize,
    },
    Text {
        page: Option<PageId>,
        text: String,
    },
}

impl Posted {
    pub fn is_reply(&self) -> bool {
        !matches!(self.said, Said::Ours(_))
    }
}

impl Model {
    fn cause(&self, item: &Item) -> Cause {
        let handed_in =
            item.task.filter(|_| item.kind == Need::Merge).and_then(|task| self.tasks[task].lane.handed_in.as_ref());
        Cause {
            kind: item.kind.to_string(),
            commit: handed_in.map(|handed_in| handed_in.commit.clone()),
            dialog: (item.kind == Need::Permission).then(|| item.text.clone()),
        }
    }

    /// Gives a page to each item that has none.
    pub fn open_pages(&mut self) {
        let mut paged: HashSet<u32> = self.pages.iter().map(|page| page.item).collect();
        for item in self.inbox().into_iter().filter(|item| paged.insert(item.id)) {
            let (id, cause) = (PageId(self.next_id()), self.cause(&item));
            self.pages.insert(id, Page { id, made: self.now, sent: Vec::new(), item: item.id, cause, answered: false });
        }
    }

    pub(super) fn close_pages(&mut self) {
        if self.pages.iter().len() == 0 {
            return;
        }
        let open: HashMap<u32, Cause> = self.inbox().iter().rev().map(|item| (item.id, self.cause(item))).collect();
        self.pages.retain(|page| open.get(&page.item) == Some(&page.cause));
    }

    pub fn item_of_page(&self, page: PageId) -> Option<Item> {
        let page = self.pages.get(page)?;
        self.inbox().into_iter().find(|item| item.id == page.item)
    }

    pub fn page_sent(&mut self, page: PageId, channel: &str) {
        self.pages.update(page, |page| page.sent.push(channel.into()));
    }

    /// The second from which to read `topic`. What a topic held before it was first read is no reply.
    pub fn bookmark(&mut self, topic: &str) -> i64 {
        let kept = self.bookmarks.iter().next().cloned();
        if let Some(kept) = kept.as_ref().filter(|kept| kept.topic == topic) {
            return kept.since;
        }
        let (id, since) = (kept.map_or_else(|| BookmarkId(self.next_id()), |kept| kept.id), self.now.0 / 1000);
        self.bookmarks.insert(id, TopicBookmark { id, topic: topic.into(), since, read: VecDeque::new(), above: None });
        since
    }

    /// Nothing that the topic holds now will count.
    pub fn drop_bookmark(&mut self) {
        self.bookmarks.retain(|_| false);
    }

    /// Acts on a reply, once however often it is read, and says what to tell the person.
    pub fn read_posted(&mut self, Posted { id, second, said }: Posted) -> Option<Result<String>> {
        let bookmark = self.bookmarks.iter().find(|bookmark| !bookmark.read.contains(&id))?.id;
        let bookmark = self.bookmarks.edit(bookmark)?;
        bookmark.since = bookmark.since.max(second);
        bookmark.read.push_front(id);
        bookmark.read.truncate(MOST_REMEMBERED);
        let above = bookmark.above;
        match said {
            Said::Ours(page) => {
                bookmark.above = page;
                None
            }
            Said::Button { page, made, option } => {
                let item = self.item_of_page(page).filter(|_| self.pages[page].made == made);
                let answer = item.and_then(|item| item.options.into_iter().nth(option));
                Some(answer.ok_or_else(|| closed(page)).and_then(|answer| self.answer_page(page, &answer)))
            }
            Said::Text { page, text } => {
                Some(match page.or(self.only_question().filter(|only| above == Some(*only))) {
                    Some(page) => self.answer_page(page, &text),
                    None => self.reply_to_chief(text),
                })
            }
        }
    }

    /// Among several, a reply without a number might reach the wrong seat.
    fn only_question(&self) -> Option<PageId> {
        let question = Need::Question.to_string();
        let mut asked = self.pages.iter().filter(|page| page.cause.kind == question && !page.sent.is_empty());
        asked.next().filter(|_| asked.next().is_none()).map(|page| page.id)
    }

    fn answer_page(&mut self, page: PageId, text: &str) -> Result<String> {
        let item = self.pages.get(page).filter(|page| !page.answered).ok_or_else(|| closed(page))?.item;
        let order = self.answer(item, text, Actor::Person)?;
        self.orders.extend(order);
        self.pages.update(page, |page| page.answered = true);
        Ok(format!("#{page} is answered"))
    }

    /// An order that has failed, or was lost with a server, can be given again.
    pub fn reopen_order_pages(&mut self) {
        let is_order = |page: &&Page| self.item_of_page(page.id).is_some_and(|item| item.kind.orders_a_wave());
        let answered: Vec<_> =
            self.pages.iter().filter(|page| page.answered).filter(is_order).map(|page| page.id).collect();
        for page in answered {
            self.pages.update(page, |page| page.answered = false);
        }
    }

    fn reply_to_chief(&mut self, text: String) -> Result<String> {
        let Some(chief) = self.chief() else {
            let error = ErrorKind::NotFound.because("nobody got this, since no chief is seated");
            return Err(error.hint("to answer an item, begin with its number, as in: #12 yes"));
        };
        let sent = format!("sent to {}", chief.name);
        self.send(chief.id, text, Actor::Person).map(|_| sent)
    }
}

fn closed(page: PageId) -> Error {
    ErrorKind::NotFound.because(format!("#{page} is no longer open, so nothing was done"))
}
