//! The ways in which a message reaches a person who is not looking, one file each.

mod command;
pub mod desktop;
pub mod ntfy;
mod slack;

use std::time::Duration;

use crate::config::notify::{NotifyConfig, NtfyConfig, SlackConfig};
use crate::http;
use crate::mask::Mask;
use crate::model::{ErrorKind, Item, Model, Need, Page, Result, headline};
use crate::token::Token;
use crate::wire::Env;

/// In bytes, with the options. It leaves room under the 4,095 that ntfy takes.
const LONGEST_TEXT: usize = 3000;
const LONGEST_OPTION: usize = 60;
const MOST_OPTIONS: usize = 12;

/// Numbered as ntfy's priorities are.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Urgency {
    /// It only confirms, and should make no sound.
    Quiet = 2,
    #[default]
    Usual = 3,
    Need = 4,
    Alarm = 5,
}

#[derive(Clone, Default)]
pub struct Message {
    pub title: String,
    pub text: String,
    pub options: Vec<String>,
    /// The item's id in the inbox, and its page.
    pub about: Option<(u32, Page)>,
    pub urgency: Urgency,
    is_cut: bool,
}

impl Message {
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Message {
        Message { title: title.into(), text: text.into(), ..Message::default() }
    }

    pub fn of(model: &Model, item: &Item) -> Message {
        let seat = item.seat.and_then(|seat| model.any_seat(seat)).map(|seat| &seat.name);
        let workspace = item.workspace.map(|workspace| &model.workspaces[workspace].name);
        let names = workspace.into_iter().chain(seat.or(item.task.map(|task| &model.tasks[task].name)));
        let from = names.map(String::as_str).collect::<Vec<_>>().join("/");
        let title = format!("{}: {}", if from.is_empty() { "seatmux" } else { &from }, item.kind);
        let urgency = if item.kind == Need::Alarm { Urgency::Alarm } else { Urgency::Need };
        Message { options: item.options.clone(), urgency, ..Message::new(title, &item.text) }
    }

    /// It is masked before it is cut, since half a secret is harder to tell.
    fn fit_to_leave(self, mask: &Mask) -> Message {
        let options = self.options.iter().take(MOST_OPTIONS).map(|option| headline(&mask.hide(option), LONGEST_OPTION));
        let options: Vec<String> = options.collect();
        let mut text = mask.hide(&self.text).replace('\0', "");
        let room = LONGEST_TEXT.saturating_sub(options.iter().map(String::len).sum());
        let is_cut = text.len() > room;
        if is_cut {
            text.replace_range(text.floor_char_boundary(room).., "… (cut)");
        }
        Message { title: headline(&mask.hide(&self.title), 200), text, options, is_cut, ..self }
    }

    fn text_and_options(&self) -> String {
        if self.options.is_empty() {
            self.text.clone()
        } else {
            format!("{}\n[{}]", self.text, self.options.join(" / "))
        }
    }
}

/// A way off the machine.
#[derive(Clone)]
pub enum Channel {
    Ntfy(NtfyConfig),
    Slack(SlackConfig),
    Command(String),
}

impl Channel {
    pub fn all(config: &NotifyConfig) -> Vec<Channel> {
        let NotifyConfig { ntfy, slack, command, .. } = config.clone();
        [ntfy.map(Self::Ntfy), slack.map(Self::Slack), command.map(Self::Command)].into_iter().flatten().collect()
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Ntfy(_) => "ntfy",
            Self::Slack(_) => "slack",
            Self::Command(_) => "command",
        }
    }

    pub fn token(&self) -> Option<&Token> {
        match self {
            Self::Ntfy(ntfy) => ntfy.token.as_ref(),
            Self::Slack(slack) => Some(&slack.webhook),
            Self::Command(_) => None,
        }
    }

    pub async fn send(&self, message: Message, mask: &Mask, token: Option<String>, env: &Env) -> Result<()> {
        let message = message.fit_to_leave(mask);
        match self.clone() {
            Self::Ntfy(config) => http::blocking(move || ntfy::Ntfy { config, token }.publish(&message)).await,
            Self::Slack(_) => http::blocking(move || slack::post(&token.unwrap_or_default(), &message)).await,
            Self::Command(command) => command::run(&command, &message, env).await,
        }
    }
}

/// How long to wait after so many failures in a row.
pub fn pause_after(failures: u32) -> Duration {
    Duration::from_secs((1 << failures.saturating_sub(1).min(8)).min(120))
}

fn accepted<Body>(service: &str, reply: ureq::http::Response<Body>) -> Result<Body> {
    let refusal = || ErrorKind::Failed.because(format!("{service} answered {}", reply.status()));
    match reply.status().as_u16() {
        200..300 => Ok(reply.into_body()),
        401 | 403 => Err(refusal().hint("check its token")),
        _ => Err(refusal()),
    }
}
