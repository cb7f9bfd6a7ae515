//! Sends the inbox's items through the channels that the config names, and takes the replies from ntfy.

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::{Engine, now};
use crate::config::notify::NtfyConfig;
use crate::model::{Model, Posted, Result};
use crate::notify::ntfy::Ntfy;
use crate::notify::{Channel, Message, Urgency, pause_after};
use crate::{http, log};

impl Engine {
    pub(super) async fn reach_the_absent(self) {
        loop {
            let config = self.settings().config.notify.clone();
            let mut work = JoinSet::new();
            for channel in Channel::all(&config) {
                work.spawn_local(self.clone().send_pages(channel));
            }
            if let Some(ntfy) = config.ntfy.clone().filter(|ntfy| ntfy.replies) {
                work.spawn_local(self.clone().read_replies(ntfy));
            }
            while self.settings().config.notify == config {
                let changed = self.changed.notified();
                if !work.is_empty() {
                    self.change(Model::open_pages);
                }
                changed.await;
            }
        }
    }

    /// Sends each page in turn, and keeps trying for as long as it is open.
    async fn send_pages(self, channel: Channel) {
        let (name, mut token, mut failures) = (channel.name(), None, 0);
        loop {
            let unsent =
                |model: &Model| model.pages.iter().find(|page| !page.sent.iter().any(|sent| sent == name)).cloned();
            let page = self.until(unsent).await;
            sleep(page.made.plus(self.settings().config.notify.delay()).since(now())).await;
            // A reply must find its page, whatever becomes of this server.
            self.saved().await;
            let (id, Some(item)) = (page.id, self.model().item_of_page(page.id)) else { continue };
            let mut message = Message::of(&self.model(), &item);
            message.about = Some((item.id, page));
            match self.send_through(&channel, &mut token, message).await {
                Ok(()) => {
                    failures = 0;
                    self.change(|model| model.page_sent(id, name));
                }
                Err(error) => {
                    log!("{error}");
                    (token, failures) = (None, failures + 1);
                    sleep(pause_after(failures)).await;
                }
            }
        }
    }

    /// Keeps the token in `token`, so that a password manager is asked once.
    async fn send_through(&self, channel: &Channel, token: &mut Option<String>, message: Message) -> Result<()> {
        if token.is_none() {
            *token = self.token_of(channel).await?;
        }
        channel.send(message, &self.mask(), token.clone(), &self.without_tokens(self.environment_with(None))).await
    }

    async fn token_of(&self, channel: &Channel) -> Result<Option<String>> {
        let Some(token) = channel.token() else { return Ok(None) };
        self.read_token(token).await.map(Some)
    }

    /// Sends one message at once. It also fails if replies are wanted, and cannot be read.
    pub async fn notify(&self, channel: &Channel, message: Message) -> Result<()> {
        let mut token = None;
        self.send_through(channel, &mut token, message).await?;
        match channel.clone() {
            Channel::Ntfy(config) if config.replies => self.check_private(Ntfy { config, token }).await,
            _ => Ok(()),
        }
    }

    async fn read_replies(self, config: NtfyConfig) {
        let mut failures = 0;
        loop {
            let began = now();
            self.listen(config.clone()).await.unwrap_or_else(|error| log!("{error}"));
            failures = if now().since(began) > pause_after(u32::MAX) { 1 } else { failures + 1 };
            sleep(pause_after(failures)).await;
        }
    }

    async fn listen(&self, config: NtfyConfig) -> Result<()> {
        let mut ntfy = Ntfy { config, token: None };
        let (channel, since) = (Channel::Ntfy(ntfy.config.clone()), self.change(|model| model.bookmark(&ntfy.url())));
        ntfy.token = self.token_of(&channel).await?;
        self.check_private(ntfy.clone()).await?;
        let ((listener, mut posts), reader) = (mpsc::channel::<Posted>(1), ntfy.clone());
        let reading = tokio::task::spawn_local(http::blocking(move || reader.listen(since, &listener)));
        while let Some(posted) = posts.recv().await {
            if posted.is_reply() {
                self.check_private(ntfy.clone()).await?;
            }
            let Some(outcome) = self.change(|model| model.read_posted(posted)) else { continue };
            self.saved().await;
            let urgency = if outcome.is_ok() { Urgency::Quiet } else { Urgency::Usual };
            let text = outcome.unwrap_or_else(|error| [error.message, error.hint.unwrap_or_default()].join("\n"));
            let mut message = Message::new("seatmux", text);
            message.urgency = urgency;
            self.send_through(&channel, &mut ntfy.token, message).await.unwrap_or_else(|error| log!("{error}"));
        }
        reading.await.unwrap_or(Ok(()))
    }

    async fn check_private(&self, ntfy: Ntfy) -> Result<()> {
        let Some(flaw) = http::blocking(move || ntfy.flaw()).await? else { return Ok(()) };
        // What a stranger writes now must not count once the topic is closed to them.
        self.change(Model::drop_bookmark);
        Err(flaw)
    }
}
