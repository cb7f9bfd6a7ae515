//! A plan: Markdown whose headings are tasks, and the waves in which those can run.

mod markdown;
mod parse;
mod task;
mod tickets;
mod waves;

use std::path::{Path, PathBuf};

pub use self::markdown::{criteria, field};
pub use self::parse::{described, name_of_file, whole_file};
pub use self::tickets::Held;
pub use self::waves::{Placed, Wait};
use crate::file::{error_at, read_text};
use crate::model::{Context, Contract, Error, ErrorKind, Result, Time, Wish};

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub file: PathBuf,
    /// All text outside the tasks.
    pub context: String,
    pub tasks: Vec<PlannedTask>,
}

#[derive(Debug, Default, PartialEq)]
pub struct PlannedTask {
    pub name: String,
    pub file: PathBuf,
    /// The line of its heading.
    pub line: usize,
    pub contract: Contract,
    pub wish: Wish,
    pub host: Option<String>,
    /// The lines of its keys, for errors.
    key_lines: Vec<(&'static str, usize)>,
}

impl PlannedTask {
    /// `error`, as being about this key of the task.
    pub fn error_at(&self, key: &str, error: Error) -> Error {
        let line = self.key_lines.iter().find(|(other, _)| *other == key).map_or(self.line, |&(_, line)| line);
        Error { hint: error.hint, ..error_at(&self.file, line, error.message) }
    }
}

impl Plan {
    /// From one file, or from a folder with a file for each task.
    pub fn load(file: &Path) -> Result<Self> {
        if file.is_dir() {
            return Self::load_folder(file);
        }
        let missing = || ErrorKind::NotFound.because(format!("there is no plan at {}", file.display()));
        Self::read(file, &read_text(file)?.ok_or_else(missing)?)
    }

    fn load_folder(folder: &Path) -> Result<Self> {
        let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = entries.cannot(format!("read {}", folder.display()))?;
        files.retain(|file| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md")));
        files.sort();
        let mut plan = Self { file: folder.into(), context: String::new(), tasks: Vec::new() };
        for file in files {
            let (stem, text) = (file.file_stem().unwrap_or_default().to_string_lossy(), read_text(&file));
            match stem.to_lowercase().as_str() {
                hidden if hidden.starts_with('.') => {}
                "readme" => plan.context = text?.unwrap_or_default().trim().into(),
                _ => plan.tasks.push(parse::whole_file(&file, &stem, &text?.unwrap_or_default())?),
            }
        }
        if plan.tasks.is_empty() {
            return Err(ErrorKind::Invalid.because(format!("{} has no Markdown file for a task", folder.display())));
        }
        plan.resolve_order().map(|()| plan)
    }

    fn read(file: &Path, text: &str) -> Result<Self> {
        // Text copied from a web page has no-break spaces, after which `##` is no heading.
        let mut plan = parse::parse(file, &text.replace('\u{a0}', " "))?;
        plan.resolve_order()?;
        Ok(plan)
    }
}

/// In the machine's own time zone.
pub fn end_of_day(day: &str) -> Result<Time> {
    let end = day
        .parse::<jiff::civil::Date>()
        .and_then(|day| day.at(23, 59, 59, 0).to_zoned_datetime(jiff::tz::TimeZone::system()));
    let unclear = |_| ErrorKind::Usage.because(format!("{day:?} is no day")).hint("write it as 2027-03-01");
    Ok(Time(end.map_err(unclear)?.timestamp().as_millisecond()))
}

#[cfg(test)]
mod tests;
