//! The decision logs: Markdown lists that a person may edit, one for everything and one in each project.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::file::read_text;
use crate::model::{Context, ErrorKind, Result};

const LONGEST_DECISION: usize = 1000;
/// How much of the logs a new seat is told: the newest entries.
const MOST_TOLD: usize = 4000;
const COMMON_WORDS: &str = "the and for are but not you all any can our out how its may use with this that from have will what when \
                            which should would could does about into than then there their they them shall need want";

pub fn global(config: &Path) -> PathBuf {
    config.join("decisions.md")
}

pub fn of_project(repo: &Path) -> PathBuf {
    repo.join(".seatmux/decisions.md")
}

pub fn check(decision: &str) -> Result<()> {
    if decision.trim().is_empty() || decision.len() > LONGEST_DECISION {
        return Err(
            ErrorKind::Usage.because(format!("a decision is a sentence or two, of {LONGEST_DECISION} bytes at most"))
        );
    }
    Ok(())
}

pub fn add(log: &Path, day: &str, author: &str, decision: &str) -> Result<()> {
    let lead = match read_text(log)? {
        None => "# Decisions\n\n",
        Some(text) if !text.is_empty() && !text.ends_with('\n') => "\n",
        Some(_) => "",
    };
    let line = format!("{lead}- {day}, {author}: {}\n", decision.split_whitespace().collect::<Vec<_>>().join(" "));
    let append = || {
        std::fs::create_dir_all(log.parent().unwrap_or(log))?;
        std::fs::File::options().create(true).append(true).open(log)?.write_all(line.as_bytes())
    };
    append().cannot(format!("write {}", log.display()))
}

/// Oldest first, the global ones before the project's. A log that does not read holds nothing.
pub fn entries(config: &Path, repo: Option<&Path>) -> Vec<String> {
    let logs = std::iter::once(global(config)).chain(repo.map(of_project)).filter_map(|log| read_text(&log).ok()?);
    let items = |text: String| {
        text.lines()
            .filter_map(|line| Some(line.trim().strip_prefix(['-', '*', '+'])?.strip_prefix(' ')?.into()))
            .collect::<Vec<_>>()
    };
    logs.flat_map(items).collect()
}

pub fn for_a_new_seat(entries: &[String]) -> String {
    let mut room = MOST_TOLD;
    let fits = |entry: &&String| room.checked_sub(entry.len()).map(|left| room = left).is_some();
    let newest = entries.iter().rev().take_while(fits).count();
    let lines: String = entries[entries.len() - newest..].iter().map(|entry| format!("\n- {entry}")).collect();
    if lines.is_empty() { lines } else { format!("Decisions already made, which you need not ask about again:{lines}") }
}

/// Those that have at least two of the question's telling words, and at least half of them.
pub fn matching<'a>(entries: &'a [String], question: &str) -> Vec<&'a String> {
    let asked = telling_words(question);
    let bears = |entry: &&String| telling_words(entry).intersection(&asked).count() >= asked.len().div_ceil(2).max(2);
    entries.iter().rev().filter(bears).take(3).collect()
}

fn telling_words(text: &str) -> HashSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    let telling = words.filter(|word| word.len() > 2 && !COMMON_WORDS.split(' ').any(|common| common == word));
    telling.map(|word| word.trim_end_matches('s').chars().take(6).collect()).collect()
}
