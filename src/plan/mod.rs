//! A plan: Markdown whose headings are tasks, and the waves in which those can run.

mod parse;
mod waves;

use std::path::{Path, PathBuf};

pub use self::waves::{Placed, Wait};
use crate::config::file::read_text;
use crate::model::{Contract, ErrorKind, Result};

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
    /// The line of its heading.
    pub line: usize,
    pub contract: Contract,
    pub agent: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// The lines of its keys, for errors.
    key_lines: Vec<(&'static str, usize)>,
}

impl PlannedTask {
    pub fn line_of(&self, key: &str) -> usize {
        self.key_lines.iter().find(|(other, _)| *other == key).map_or(self.line, |&(_, line)| line)
    }
}

impl Plan {
    pub fn load(file: &Path) -> Result<Self> {
        let missing = || ErrorKind::NotFound.because(format!("there is no plan at {}", file.display()));
        Self::read(file, &read_text(file)?.ok_or_else(missing)?)
    }

    fn read(file: &Path, text: &str) -> Result<Self> {
        let mut plan = parse::parse(file, text)?;
        plan.resolve_order()?;
        Ok(plan)
    }
}

#[cfg(test)]
mod tests;
