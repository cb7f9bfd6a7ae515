//! Saying something to a person who is away.

use serde_json::json;

use super::*;
use crate::notify::{Channel, Message};

pub const VERBS: &[Verb] =
    &[Verb::server("notify", "Send a line to the person's phone, by each channel of the config", Who::Leads, |call| {
        Box::pin(notify(call))
    })
    .with(&[Param::positional("text", Kind::LongText, "The message")])];

async fn notify(call: Call) -> Result<Reply> {
    let channels = Channel::all(&call.engine.current_settings()?.config.notify);
    if channels.is_empty() {
        let hint = format!("add one under [notify] in {}", call.engine.paths.config_file().display());
        return Err(ErrorKind::NotFound.because("the config names no channel").hint(hint));
    }
    let from = match call.actor {
        Actor::Seat(seat, _) => call.engine.model().seats[seat].name.clone(),
        Actor::Person => "seatmux".into(),
    };
    let mut outcome = Ok(());
    for channel in &channels {
        outcome = outcome.and(call.engine.notify(channel, Message::new(&from, call.args.text("text"))).await);
    }
    let names: Vec<_> = channels.iter().map(Channel::name).collect();
    outcome.map(|()| Reply::new(json!({ "sent": names }), format!("sent by {}", names.join(", "))))
}
