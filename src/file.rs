//! Reading the text files that people write, with errors that name the file and the line.

use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::model::{Context, Error, ErrorKind, Result, likeliest};

const LARGEST_FILE: u64 = 16 << 20;
/// Each costs one more reading of the file.
const MOST_CASES_MENDED: usize = 100;

/// The file's text with plain line ends and no byte order mark, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let action = format!("read {}", path.display());
    let file = match std::fs::File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.cannot(&action)?,
    };
    let mut text = String::new();
    if file.take(LARGEST_FILE + 1).read_to_string(&mut text).cannot(&action)? as u64 > LARGEST_FILE {
        return Err(format!("it is over the limit of {} MB", LARGEST_FILE >> 20)).cannot(&action);
    }
    Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")))
}

pub fn error_at(path: &Path, line: usize, message: impl std::fmt::Display) -> Error {
    ErrorKind::Invalid.because(format!("{}:{line}: {message}", path.display()))
}

/// The number of the line that holds this byte.
pub fn line_at(text: &str, byte: usize) -> usize {
    text.get(..byte).unwrap_or_default().matches('\n').count() + 1
}

/// A key or a keyword may be in any letter case.
pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    let mut text = text.to_owned();
    let mut mended = 0;
    loop {
        let error = match toml::from_str(&text) {
            Ok(parsed) => return Ok(parsed),
            Err(error) => error,
        };
        let span = error.span().unwrap_or_default();
        let line = line_at(&text, span.start);
        // serde words it as: unknown field `typed`, expected one of `a`, `b`
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let slip = quoted.next().filter(|_| error.message().starts_with("unknown "));
        let Some((typed, meant)) = slip.and_then(|typed| Some((typed, likeliest(typed, quoted)?))) else {
            return Err(error_at(path, line, error.message().trim()));
        };
        match text.get(span.clone()).and_then(|written| written.find(typed)) {
            Some(at) if typed.eq_ignore_ascii_case(meant) && mended < MOST_CASES_MENDED => {
                text.replace_range(span.start + at..span.start + at + typed.len(), meant);
                mended += 1;
            }
            _ => {
                return Err(error_at(path, line, format!("`{typed}` is not known here"))
                    .hint(format!("did you mean `{meant}`?")));
            }
        }
    }
}
