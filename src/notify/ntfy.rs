//! ntfy: one topic takes our messages, and the person's replies. Ours have a title, and a reply has none.

use std::io::{BufRead, BufReader, Read};
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;
use ureq::http::Response;
use ureq::{Body, RequestBuilder};

use super::{Message, Urgency, accepted};
use crate::config::notify::NtfyConfig;
use crate::http;
use crate::model::{Context, Error, ErrorKind, Page, PageId, Posted, Result, Said, Time};

const MOST_BUTTONS: usize = 3;
/// The server speaks every 45 s, so after this long the connection is dead.
const SILENCE: Duration = Duration::from_secs(120);
const LONGEST_EVENT: u64 = 64 << 10;
const REACH: &str = "reach ntfy";

#[derive(Clone)]
pub struct Ntfy {
    pub config: NtfyConfig,
    pub token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    id: String,
    time: i64,
    event: String,
    title: Option<String>,
    message: String,
    priority: u8,
    tags: Vec<String>,
    attachment: Option<Value>,
}

impl Ntfy {
    pub fn url(&self) -> String {
        format!("{}/{}", self.config.url.server, self.config.url.name)
    }

    fn bearer(&self) -> Option<String> {
        self.token.as_ref().map(|token| format!("Bearer {token}"))
    }

    fn signed<Kind>(&self, request: RequestBuilder<Kind>) -> RequestBuilder<Kind> {
        self.bearer().into_iter().fold(request, |request, bearer| request.header("Authorization", bearer))
    }

    /// Why the topic must take no replies, found by trying it without the token.
    /// Whoever can write could answer. So could whoever can read, since a button holds the token.
    pub fn flaw(&self) -> Result<Option<Error>> {
        let read = || http::client().get(self.url() + "/auth").call();
        let write =
            || http::client().post(self.url() + "?title=seatmux&priority=1&cache=no&firebase=no").send("a test");
        let open_to = match () {
            () if is_allowed(read)? => "read",
            () if is_allowed(write)? => "write to",
            () => return Ok(None),
        };
        let error = ErrorKind::Refused.because(format!("replies are not read, since anyone can {open_to} the topic"));
        Ok(Some(error.hint("reserve the topic, and deny everyone else access")))
    }

    pub(super) fn publish(&self, message: &Message) -> Result<()> {
        let (mut title, mut text, mut buttons) = (message.title.clone(), message.text_and_options(), Vec::new());
        if let Some((_, page)) = message.about.as_ref().filter(|_| self.config.replies) {
            match self.flaw()? {
                Some(flaw) => text += &format!("\n\n({flaw})"),
                None => {
                    title = format!("#{} {title}", page.id);
                    // Nobody should agree by one tap to what they cannot read to its end.
                    let options =
                        message.options.iter().enumerate().take(if message.is_cut { 0 } else { MOST_BUTTONS });
                    buttons.extend(options.map(|(index, label)| self.button(page, index, label)));
                }
            }
        }
        let (topic, priority) = (&self.config.url.name, message.urgency as u8);
        let body = json!({ "topic": topic, "title": title, "message": text, "priority": priority, "actions": buttons });
        let request = self.signed(http::client().post(format!("{}/", self.config.url.server)));
        accepted("ntfy", alone(|| request.send(body.to_string()))?).map(drop)
    }

    fn button(&self, page: &Page, option: usize, label: &str) -> Value {
        json!({
            "action": "http",
            "label": label,
            "url": format!("{}?priority=1&tags={}-{option}", self.url(), page.made.0),
            "headers": { "Authorization": self.bearer() },
            "body": format!("#{} {label}", page.id),
            "clear": true,
        })
    }

    /// Passes on all that is posted from that second on, until the connection or the listener goes.
    pub fn listen(&self, since: i64, listener: &Sender<Posted>) -> Result<()> {
        let request = self.signed(http::client().get(format!("{}/json?since={since}", self.url())));
        let request =
            request.config().timeout_global(None).timeout_connect(Some(SILENCE)).timeout_per_read(Some(SILENCE));
        let mut stream = BufReader::new(accepted("ntfy", alone(|| request.build().call())?)?.into_reader());
        let mut line = Vec::new();
        while !listener.is_closed() && (&mut stream).take(LONGEST_EVENT).read_until(b'\n', &mut line).cannot(REACH)? > 0
        {
            if let Some(posted) = serde_json::from_slice(&line).ok().and_then(posted) {
                _ = listener.blocking_send(posted);
            }
            line.clear();
        }
        Ok(())
    }
}

/// ntfy may take a request for that of whoever calls at the same instant from the same address, and so refuse our own
/// for coming beside a trial without the token.
fn alone(request: impl FnOnce() -> Result<Response<Body>, ureq::Error>) -> Result<Response<Body>> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    request().cannot(REACH)
}

/// The phone may share that address, so one success proves nothing.
fn is_allowed(request: impl Fn() -> Result<Response<Body>, ureq::Error>) -> Result<bool> {
    for pause in [0, 100, 300].map(Duration::from_millis) {
        std::thread::sleep(pause);
        let reply = alone(&request)?;
        if matches!(reply.status().as_u16(), 401 | 403) {
            return Ok(false);
        }
        accepted("ntfy", reply)?;
    }
    Ok(true)
}

fn posted(event: Event) -> Option<Posted> {
    let button = |tag: &String| {
        let ((made, option), (page, _)) = (tag.split_once('-')?, numbered(&event.message)?);
        Some(Said::Button { page, made: Time(made.parse().ok()?), option: option.parse().ok()? })
    };
    let said = match &event.title {
        _ if event.event != "message" || event.attachment.is_some() => return None,
        Some(_) if (1..=Urgency::Quiet as u8).contains(&event.priority) => return None,
        Some(title) => Said::Ours(numbered(title).map(|(page, _)| page)),
        None => event.tags.iter().find_map(button).unwrap_or_else(|| match numbered(&event.message) {
            Some((page, text)) => Said::Text { page: Some(page), text: text.into() },
            None => Said::Text { page: None, text: event.message.trim().into() },
        }),
    };
    Some(Posted { id: event.id, second: event.time, said })
}

/// Reads `#12 the rest`.
fn numbered(text: &str) -> Option<(PageId, &str)> {
    let text = text.trim().strip_prefix('#')?;
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((PageId(number.parse().ok()?), rest.trim_start_matches([':', ',', '.']).trim_start()))
}
