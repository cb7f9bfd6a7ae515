//! JSON over HTTP with a token. The token goes in one header, to one address, and into no error.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use crate::http;
use crate::model::{Attempt, Context, ErrorKind, Result, Setback, headline};
use crate::tracker::Account;

const LARGEST_ANSWER: u64 = 64 << 20;
const USUAL_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

pub struct Api {
    service: &'static str,
    url: String,
    token: String,
}

pub struct Answer {
    pub status: u16,
    pub json: Value,
    headers: HeaderMap,
}

impl Answer {
    pub fn number(&self, header: &str) -> Option<u64> {
        self.headers.get(header)?.to_str().ok()?.trim().parse().ok()
    }
}

impl Api {
    pub fn new(service: &'static str, usual_url: &str, account: &Account, token: Option<String>) -> Result<Self> {
        let section = service.to_lowercase();
        let missing = ErrorKind::NeedsSomeone
            .because(format!("no token for {service} is named in config.toml"))
            .hint(format!("set `token = {{ variable = \"NAME\" }}` under [trackers.{section}]"));
        let url = account.url.as_deref().unwrap_or(usual_url).trim_end_matches('/').into();
        Ok(Self { service, url, token: token.ok_or(missing)? })
    }

    /// `scheme` stands before the token. A null `body` is not sent.
    pub async fn send(
        &self,
        (method, path): (&str, &str),
        scheme: &str,
        headers: &[(&str, &str)],
        body: &Value,
    ) -> Attempt<Answer> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request = request.header("Authorization", format!("{scheme}{}", self.token));
        let request = request.header("Content-Type", "application/json").body(());
        let unfit = || ErrorKind::Invalid.because(format!("the token or url of {} is malformed", self.service));
        let (request, body) = (request.map_err(|_| unfit())?, (!body.is_null()).then(|| body.to_string()));
        let exchange = http::blocking(move || {
            let answer = match body {
                Some(body) => http::client().run(request.map(|()| body)),
                None => http::client().run(request),
            };
            let (head, mut body) = answer.cannot("connect")?.into_parts();
            let bytes = body.with_config().limit(LARGEST_ANSWER).read_to_vec().cannot("read its answer")?;
            let json = serde_json::from_slice(&bytes).unwrap_or_default();
            Ok(Answer { status: head.status.as_u16(), headers: head.headers, json })
        });
        exchange.await.map_err(|cause| Setback::outage(self.say("is out of reach", &cause.to_string())))
    }

    pub fn read<T: DeserializeOwned>(&self, json: &Value) -> Attempt<T> {
        T::deserialize(json).map_err(|cause| Setback::outage(self.say("gave a garbled answer", &cause.to_string())))
    }

    pub fn limited(&self, pause: Option<Duration>) -> Setback {
        let pause = pause.unwrap_or(USUAL_PAUSE).min(LONGEST_PAUSE);
        Setback::Passing { why: format!("{}'s rate limit is reached", self.service), pause }
    }

    /// For an answer that is no success, in which the service `said` why.
    pub fn setback(&self, answer: &Answer, said: Option<&str>) -> Setback {
        let status = format!("status {}", answer.status);
        let said = said.unwrap_or(&status);
        match answer.status {
            429 | 529 => self.limited(answer.number("retry-after").map(Duration::from_secs)),
            401 => ErrorKind::NeedsSomeone.because(self.say("does not take the token", said)).into(),
            408 | 409 | 500.. => Setback::outage(self.say("is failing", said)),
            _ => ErrorKind::Refused.because(self.say("refused", said)).into(),
        }
    }

    fn say(&self, what: &str, cause: &str) -> String {
        format!("{} {what}: {}", self.service, headline(&cause.replace(&self.token, "…"), 300))
    }
}
