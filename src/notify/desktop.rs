//! A notification that the person's own terminal shows, and which therefore works over ssh.

use super::{Message, Urgency};
use crate::config::notify::{Desktop, NotifyConfig};
use crate::model::headline;
use crate::wire::Env;

/// `env` is that of the terminal. `number` tells this notification from the last.
pub fn sequence(config: &NotifyConfig, env: &Env, message: &Message, number: u64) -> String {
    let (title, text) = (headline(&message.title, 100).replace(';', ","), headline(&message.text, 200));
    let is = |names: &[&str]| env.get("TERM").is_some_and(|term| names.iter().any(|name| term.contains(name)));
    let kind = match config.desktop {
        Desktop::Auto if is(&["kitty"]) => Desktop::Osc99,
        Desktop::Auto if is(&["foot", "ghostty", "rxvt"]) || env.contains_key("VTE_VERSION") => Desktop::Osc777,
        kind => kind,
    };
    let shown = match kind {
        Desktop::Off => String::new(),
        Desktop::Osc99 => format!("\x1b]99;i={number}:d=0;{title}\x1b\\\x1b]99;i={number}:d=1:p=body;{text}\x1b\\"),
        Desktop::Osc777 => format!("\x1b]777;notify;{title};{text}\x1b\\"),
        Desktop::Osc9 | Desktop::Auto => format!("\x1b]9;{title}: {text}\x1b\\"),
    };
    shown + if config.bell || message.urgency == Urgency::Alarm && kind != Desktop::Off { "\x07" } else { "" }
}
