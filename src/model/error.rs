//! The one error type: a kind for scripts, the cause, and the next step.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The verb was called wrongly.
    Usage,
    NotFound,
    /// A plan, config or other file does not read.
    Invalid,
    /// The rules of the crew do not allow it now, or not for this caller.
    Refused,
    /// An outside program or the system said no.
    Failed,
    /// Only a person can let this go on.
    NeedsSomeone,
    TimedOut,
}

impl ErrorKind {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), hint: None }
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Self::Usage => 2,
            Self::NeedsSomeone => 3,
            Self::TimedOut => 124,
            Self::NotFound | Self::Invalid | Self::Refused | Self::Failed => 1,
        }
    }
}

impl Error {
    pub fn hint(mut self, next_step: impl Into<String>) -> Self {
        self.hint = Some(next_step.into());
        self
    }

    /// With its hint, for a note or an inbox item.
    pub fn in_a_line(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{}; {hint}", self.message))
    }

    /// `name` is no `what`; the hint offers the likeliest of the `known` names, or else lists them.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const MOST_LISTED: usize = 12;
        let known: Vec<&str> = known.into_iter().collect();
        let error = ErrorKind::NotFound.because(format!("there is no {what} named {name:?}"));
        match likeliest(name, known.iter().copied()) {
            Some(near) => error.hint(format!("did you mean {near}?")),
            None if (1..=MOST_LISTED).contains(&known.len()) => {
                error.hint(format!("choose from: {}", known.join(", ")))
            }
            None => error,
        }
    }
}

/// The known word that `typed` is most likely a slip for.
pub fn likeliest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(64).collect();
    let scored = known.into_iter().map(|word| (strsim::jaro_winkler(&typed, word), word));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, word)| word)
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns a library's error into ours, saying what was being tried.
pub trait Context<T> {
    fn cannot(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| ErrorKind::Failed.because(format!("cannot {action}: {cause}")))
    }
}
