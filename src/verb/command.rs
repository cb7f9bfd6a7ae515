//! A verb with some of its arguments, as a key binding or the palette writes it. The screen asks for the rest.

use std::path::Path;

use serde_json::Value;

use super::screen::Action;
use super::{Kind, Param, Run, Shape, Verb, find};
use crate::config::keys::Keys;
use crate::file::{error_at, line_at, read_text};
use crate::model::{Error, ErrorKind, Result};
use crate::wire::Arguments;

#[derive(Clone)]
pub struct Command {
    pub verb: &'static Verb,
    pub args: Arguments,
}

impl Command {
    pub fn new(verb: &str, args: Value) -> Result<Command> {
        Ok(Command { verb: find(verb)?, args: serde_json::from_value(args).unwrap_or_default() })
    }

    pub fn parse(text: &str) -> Result<Command> {
        let wrong = |what: String| ErrorKind::Usage.because(format!("in `{text}`, {what}"));
        let words = shlex::split(text).ok_or_else(|| wrong("a quote is not closed".into()))?;
        let named = |count: usize| find(&words[..count.min(words.len())].join(" "));
        let mut command = Command { verb: named(2).or_else(|_| named(1))?, args: Arguments::new() };
        let params = command.verb.params;
        let mut words = words.into_iter().skip(command.verb.name.split(' ').count());
        let mut positionals = params.iter().filter(|param| param.shape == Shape::Positional).peekable();
        while let Some(word) = words.next() {
            match word.strip_prefix("--") {
                Some("") => {
                    let param = params.iter().find(|param| param.shape == Shape::Trailing);
                    let param = param.ok_or_else(|| wrong("nothing may follow --".into()))?;
                    words.by_ref().try_for_each(|word| command.give(param, word.into()))?;
                }
                Some(name) => {
                    let param = params.iter().find(|param| param.name == name);
                    let param = param.ok_or_else(|| Error::unknown("option", name, params.iter().map(|p| p.name)))?;
                    let value =
                        if param.kind == Kind::Flag { Some(true.into()) } else { words.next().map(Value::from) };
                    command.give(param, value.ok_or_else(|| wrong(format!("{word} lacks its value")))?)?;
                }
                None => {
                    let is_last = positionals.clone().count() == 1;
                    let param = positionals.next_if(|param| !(is_last && param.many)).or(positionals.peek().copied());
                    command.give(param.ok_or_else(|| wrong(format!("{word:?} is one word too many")))?, word.into())?;
                }
            }
        }
        Ok(command)
    }

    fn give(&mut self, param: &Param, value: Value) -> Result<()> {
        param.normalized(value.clone())?;
        match self.args.get_mut(param.name).and_then(Value::as_array_mut) {
            Some(list) => list.push(value),
            None => _ = self.args.insert(param.name.into(), if param.many { vec![value].into() } else { value }),
        }
        Ok(())
    }

    /// It moves something by a step, so its key may be pressed again without the prefix.
    pub fn repeats(&self) -> bool {
        matches!(self.verb.run, Run::Screen(Action::Stretch | Action::Move | Action::Pan))
    }
}

/// Names the line of the first binding in `file` that is no command.
pub fn check_bindings(keys: &Keys, file: &Path) -> Result<()> {
    for binding in keys.after_prefix.values().chain(keys.direct.values()) {
        if let Err(error) = Command::parse(binding.get_ref()) {
            let text = read_text(file)?.unwrap_or_default();
            return Err(Error {
                hint: error.hint,
                ..error_at(file, line_at(&text, binding.span().start), error.message)
            });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_default_key_runs_a_verb() {
        assert_eq!(check_bindings(&Keys::default(), Path::new("keys.toml")), Ok(()));
    }

    #[test]
    fn a_binding_reads_like_a_command_line() {
        let args = |text| Value::from(Command::parse(text).unwrap().args);
        assert_eq!(
            args("spawn --worktree --name 'a b' -- top -d 1"),
            json!({"worktree": true, "name": "a b", "command": ["top", "-d", "1"]})
        );
        assert_eq!(args("keys . C-c Enter"), json!({"seat": ".", "key": ["C-c", "Enter"]}));
        assert_eq!(args("layout load pair"), json!({"layout": "pair"}));
        assert!(Command::parse("split sideways").is_err() && Command::parse("zoom in").is_err());
    }
}
