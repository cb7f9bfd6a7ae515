//! A verb's parameters, and the arguments of one call. Every interface sends the same JSON, which is checked here.

use std::str::FromStr;
use std::time::Duration;

use serde_json::Value;

use super::Verb;
use crate::model::{Error, ErrorKind, Result};
use crate::wire::Arguments;

#[derive(Debug, Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: Kind,
    pub shape: Shape,
    pub required: bool,
    /// Its value is a list.
    pub many: bool,
    /// The palette's form asks for it.
    pub in_form: bool,
}

/// What a value is, so that a form can offer the right choices.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Flag,
    Text,
    /// Several lines. On the command line, `-` reads it from standard input.
    LongText,
    Path,
    Choice(&'static [&'static str]),
    Seat,
    Task,
    Workspace,
    Agent,
    Model,
    Effort,
    InboxItem,
    /// One that waits.
    Message,
    Guest,
    Theme,
    Layout,
}

/// How it is written on the command line.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Positional,
    Named,
    /// All that follows `--`.
    Trailing,
}

impl Param {
    pub const fn positional(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, help, kind, shape: Shape::Positional, required: true, many: false, in_form: true }
    }

    pub const fn named(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, help, kind, shape: Shape::Named, required: false, many: false, in_form: false }
    }

    pub const fn flag(name: &'static str, help: &'static str) -> Self {
        Self::named(name, Kind::Flag, help)
    }

    pub const fn trailing(name: &'static str, help: &'static str) -> Self {
        Self { shape: Shape::Trailing, many: true, ..Self::named(name, Kind::Text, help) }
    }

    pub const fn optional(self) -> Self {
        Self { required: false, ..self }
    }

    pub const fn many(self) -> Self {
        Self { many: true, ..self }
    }

    pub const fn in_form(self) -> Self {
        Self { in_form: true, ..self }
    }

    /// A flag becomes `true`, a value a string, and a list an array of strings. What says nothing becomes `None`.
    pub(super) fn normalized(&self, value: Value) -> Result<Option<Value>> {
        let wrong = |expected| ErrorKind::Usage.because(format!("`{}` must be {expected}", self.name));
        let text = |value| match (value, self.kind) {
            (Value::String(text), Kind::Choice(choices)) => {
                match choices.iter().find(|choice| choice.eq_ignore_ascii_case(&text)) {
                    Some(&choice) => Ok(Value::from(choice)),
                    None => Err(Error {
                        kind: ErrorKind::Usage,
                        ..Error::unknown(self.name, &text, choices.iter().copied())
                    }),
                }
            }
            (Value::String(text), _) => Ok(text.into()),
            (Value::Number(number), _) => Ok(number.to_string().into()),
            _ => Err(wrong("text")),
        };
        match value {
            Value::Null => Ok(None),
            Value::Bool(set) if self.kind == Kind::Flag => Ok(set.then_some(value)),
            _ if self.kind == Kind::Flag => Err(wrong("true or false")),
            Value::String(text) if text.is_empty() && !self.required => Ok(None),
            Value::Array(values) if values.is_empty() => Ok(None),
            Value::Array(values) if self.many => values.into_iter().map(text).collect::<Result<_>>().map(Some),
            value if self.many => Ok(Some(Value::Array(vec![text(value)?]))),
            value => text(value).map(Some),
        }
    }
}

#[derive(Default)]
pub struct Args(Arguments);

impl Args {
    pub fn checked(verb: &Verb, mut given: Arguments) -> Result<Self> {
        let mut args = Arguments::new();
        for param in verb.params {
            match param.normalized(given.remove(param.name).unwrap_or_default())? {
                Some(value) => drop(args.insert(param.name.into(), value)),
                None if param.required => {
                    return Err(ErrorKind::Usage.because(format!("`{}` needs its `{}`", verb.name, param.name)));
                }
                None => {}
            }
        }
        let Some(stray) = given.keys().next() else { return Ok(Self(args)) };
        Err(Error {
            kind: ErrorKind::Usage,
            ..Error::unknown("argument", stray, verb.params.iter().map(|param| param.name))
        })
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.get(name).map(String::from)
    }

    /// For a required parameter.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let values = self.0.get(name).and_then(Value::as_array).into_iter().flatten();
        values.filter_map(Value::as_str).map(String::from).collect()
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse =
            |text: &str| text.parse().map_err(|_| ErrorKind::Usage.because(format!("{text:?} is no valid `{name}`")));
        self.get(name).map(parse).transpose()
    }

    /// `10m`, `1h 30m`, `500ms`, or a number of seconds.
    pub fn duration(&self, name: &str) -> Result<Option<Duration>> {
        let parse = |text: &str| {
            let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let spelled = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
            seconds.or_else(spelled).ok_or_else(|| {
                ErrorKind::Usage.because(format!("{text:?} is no duration")).hint("write it as 30s, 10m or 2h")
            })
        };
        self.get(name).map(parse).transpose()
    }

    /// `COLSxROWS`.
    pub fn size(&self, name: &str) -> Result<Option<(u16, u16)>> {
        let parse = |text: &str| {
            let side = |side: &str| side.parse().ok().filter(|cells| (2..=1000).contains(cells));
            let size = text.split_once(['x', 'X']).and_then(|(cols, rows)| Some((side(cols)?, side(rows)?)));
            size.ok_or_else(|| {
                ErrorKind::Usage.because(format!("{text:?} is no size")).hint("write it as 120x40, each from 2 to 1000")
            })
        };
        self.get(name).map(parse).transpose()
    }
}
