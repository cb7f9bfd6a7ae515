//! What is data about an agent: the keys of assets/agents/NAME.toml, and of the user's `[agents.NAME]`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::BUILT_IN;
use crate::model::{ErrorKind, Result};

/// Declares each key once, for both the whole definition and the user's changes to it.
macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident: $type:ty,)*) => {
        #[derive(Debug, Clone, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Definition {
            $($(#[$doc])* pub $key: $type,)*
        }

        /// One `[agents.NAME]` table. A key that is there replaces the built-in one.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Override {
            $($key: Option<$type>,)*
        }

        impl Override {
            fn apply(&self, definition: &mut Definition) {
                $(if let Some(value) = &self.$key {
                    definition.$key.clone_from(value);
                })*
            }
        }
    };
}

keys! {
    /// The built-in agent that it is a wrapper or another account of. It starts from that one's keys.
    like: Option<String>,
    vendor: Option<String>,
    /// The version that these keys were tried with.
    tested: Option<String>,
    /// Its name for itself in OSC 7501.
    app: Option<String>,
    command: Vec<String>,
    flags: Vec<String>,
    /// The last arguments, if there is a first `{prompt}`.
    prompt: Vec<String>,
    /// The arguments that bring back `{conversation}`.
    resume: Vec<String>,
    /// The typed flags that a resume repeats. `=` ends one that takes a value, and `=...` one that takes several.
    lasting_flags: Vec<String>,
    /// It takes no first prompt together with those.
    resumes_bare: bool,
    /// The arguments that start from a copy of `{conversation}`.
    fork: Vec<String>,
    /// The arguments with which it opens its teammates through tmux.
    teams: Vec<String>,
    /// The arguments for `Permissions::Edits`.
    edits: Vec<String>,
    /// The arguments for `Permissions::Auto`.
    auto: Vec<String>,
    models: Vec<String>,
    efforts: Vec<String>,
    /// Text that shows a dialog is on screen, and what to tell the person then.
    dialogs: BTreeMap<String, String>,
    /// What the rows from the cursor down look like at its prompt, with nothing typed and its placeholder left out.
    empty_prompt: Option<String>,
    /// What its screen looks like with nothing typed, if its cursor does not stay in its prompt.
    placeholder: Option<String>,
    /// The placeholder in its prompt while it quits. What is typed then is left for the shell.
    leaving: Option<String>,
    /// What its title and screen look like while it works, and at rest, if it does not report that.
    working: Option<String>,
    resting: Option<String>,
    /// What they look like while it reads a resumed conversation, which it begins with its first hook.
    resuming: Option<String>,
    /// What they look like while a rate limit holds up its turn, with the reset time if there is one.
    limited: Option<String>,
    /// What they look like while a job of its own runs in the background.
    background: Option<String>,
    /// How long it may work with no sign of progress before it counts as stalled.
    stall_seconds: Option<u32>,
    /// It takes an Enter that comes with a paste for a part of it.
    slow_paste: bool,
    /// It is not ready before it has opened its channel.
    awaits_channel: bool,
    /// Messages that it takes for an order to quit.
    quits: Vec<String>,
    /// The keys that stop its turn.
    interrupt: Vec<String>,
    /// The keys that empty its input box, for one that puts an interrupted prompt back there.
    clear: Vec<String>,
    /// A message may be typed while it works.
    steers: bool,
    /// What a permission dialog looks like on screen. The first group is what it asks.
    permission: Option<String>,
    /// The keys that answer such a dialog, for this once.
    allow: Vec<String>,
    deny: Vec<String>,
    /// Its own command that gives the conversation a `{name}`.
    rename: Option<String>,
    /// The arguments that archive `{conversation}`.
    archive: Vec<String>,
    /// Subcommands and flags with which it holds no conversation in this terminal.
    passthrough: Vec<String>,
    /// The variables by which it marks the commands that it runs.
    nesting: Vec<String>,
    /// Common variables that it sets for those commands.
    imposed: BTreeMap<String, String>,
}

/// In the order of `BUILT_IN`.
pub fn built_ins() -> &'static [Definition] {
    static PARSED: LazyLock<[Definition; BUILT_IN.len()]> =
        LazyLock::new(|| BUILT_IN.map(|(_, text, _)| toml::from_str(text).expect("a built-in definition reads")));
    &*PARSED
}

impl Definition {
    pub fn overridden(mut self, name: &str, keys: Option<&Override>) -> Result<Self> {
        if let Some(keys) = keys {
            keys.apply(&mut self);
        }
        if self.command.first().is_none_or(String::is_empty) {
            return Err(ErrorKind::Invalid
                .because(format!("[agents.{name}] has no command"))
                .hint(format!("add one, such as: command = [\"{name}\", \"{{prompt}}\"]")));
        }
        Ok(self)
    }
}
