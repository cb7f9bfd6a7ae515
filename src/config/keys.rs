//! Key bindings: the defaults of assets/keys.toml, with the user's `[keys]` laid over them.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use terminput::KeyEvent;
use toml::Spanned;

use crate::term::{key_name, key_named};

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "KeysFile")]
pub struct Keys {
    pub prefix: Key,
    pub after_prefix: Bindings<Binding>,
    /// Keys that act without the prefix, and so never reach a pane.
    pub direct: Bindings<Binding>,
    pub copy_mode: Bindings<Motion>,
}

impl Keys {
    /// The plainest key that runs this command after the prefix.
    pub fn key_of(&self, command: &str) -> Option<String> {
        plainest(&self.after_prefix, command)
    }

    /// All that one presses to run it, as `Ctrl+Space z`.
    pub fn chord_of(&self, command: &str) -> Option<String> {
        plainest(&self.direct, command).or_else(|| Some(format!("{} {}", self.prefix, self.key_of(command)?)))
    }
}

fn plainest(bindings: &Bindings<Binding>, command: &str) -> Option<String> {
    let bound = bindings.iter().filter(|(_, bound)| bound.get_ref() == command).map(|(key, _)| key.to_string());
    bound.min_by_key(|name| (name.len(), !name.starts_with(char::is_alphanumeric)))
}

pub type Bindings<T> = BTreeMap<Key, T>;
/// A verb with its arguments, as on the command line. It knows its place in the file, since only the verbs can
/// judge it.
pub type Binding = Spanned<String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(pub KeyEvent);

impl Key {
    /// The same whether it is held down, on the keypad, or pressed with a lock on.
    pub fn of(event: &KeyEvent) -> Key {
        Key(KeyEvent::new(event.code).modifiers(event.modifiers))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&key_name(self.0))
    }
}

impl TryFrom<String> for Key {
    type Error = String;

    fn try_from(name: String) -> Result<Key, String> {
        let wrong = || format!("{name:?} is no key: write it like \"x\", \"Ctrl+b\", \"Alt+Left\" or \"F2\"");
        key_named(&name).as_ref().map(Key::of).ok_or_else(wrong)
    }
}

/// What a key does in copy mode.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Motion {
    Left,
    Right,
    Up,
    Down,
    NextWord,
    PreviousWord,
    WordEnd,
    LineStart,
    LineEnd,
    Top,
    Bottom,
    HalfPageUp,
    HalfPageDown,
    PageUp,
    PageDown,
    Select,
    SelectLines,
    OtherEnd,
    Copy,
    SearchForward,
    SearchBackward,
    NextMatch,
    PreviousMatch,
    Leave,
    #[serde(rename = "")]
    Nothing,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct KeysFile {
    prefix: Option<Key>,
    after_prefix: Bindings<Binding>,
    direct: Bindings<Binding>,
    copy_mode: Bindings<Motion>,
}

impl From<KeysFile> for Keys {
    fn from(own: KeysFile) -> Keys {
        let base: KeysFile = toml::from_str(include_str!("../../assets/keys.toml")).expect("the default keys read");
        let laid_over = |base: Bindings<Binding>, own: Bindings<Binding>| {
            let mut bindings: Bindings<Binding> = base.into_iter().chain(own).collect();
            bindings.retain(|_, command| !command.get_ref().is_empty());
            bindings
        };
        Keys {
            prefix: own.prefix.or(base.prefix).expect("the default keys have a prefix"),
            after_prefix: laid_over(base.after_prefix, own.after_prefix),
            direct: laid_over(base.direct, own.direct),
            copy_mode: base.copy_mode.into_iter().chain(own.copy_mode).collect(),
        }
    }
}

impl Default for Keys {
    fn default() -> Keys {
        KeysFile::default().into()
    }
}
