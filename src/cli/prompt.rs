//! Asking the person at the terminal.

use std::io::Write;

use crate::model::{Context, Result};
use crate::verb::cancelled;
use crate::wire::Prompt;

/// Enter takes the default, and a choice may be shortened to its start.
pub fn ask(prompt: &Prompt) -> Result<String> {
    let Prompt { intro, question, choices, default } = prompt;
    if !intro.is_empty() {
        super::print_line(std::io::stderr(), &format!("\n{intro}\n"));
    }
    let offered = if choices.is_empty() { String::new() } else { format!(" {}", choices.join("/")) };
    loop {
        _ = write!(std::io::stderr(), "{question}{offered} [{default}] ");
        let mut line = String::new();
        if std::io::stdin().read_line(&mut line).cannot("read the answer")? == 0 {
            return Err(cancelled());
        }
        let typed = line.trim();
        match choices.iter().filter(|choice| choice.starts_with(&typed.to_lowercase())).collect::<Vec<_>>()[..] {
            _ if typed.is_empty() => return Ok(default.clone()),
            _ if choices.is_empty() => return Ok(typed.into()),
            [only] => return Ok(only.clone()),
            _ => {}
        }
    }
}
