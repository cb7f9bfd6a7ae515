//! A Slack webhook. Nothing comes back through it.

use serde_json::json;

use super::{Message, accepted};
use crate::http;
use crate::model::{Context, Result};

pub fn post(webhook: &str, message: &Message) -> Result<()> {
    // Or `<!channel>` in an agent's words would call everyone.
    let plain = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let body = json!({ "text": format!("*{}*\n{}", plain(&message.title), plain(&message.text_and_options())) });
    let reply = http::client().post(webhook).content_type("application/json").send(body.to_string());
    let without_address = |cause| match cause {
        ureq::Error::BadUri(_) => "the webhook is no web address".into(),
        cause => cause.to_string(),
    };
    accepted("Slack", reply.map_err(without_address).cannot("reach Slack")?).map(drop)
}
