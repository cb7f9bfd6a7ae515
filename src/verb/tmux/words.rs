//! tmux's way of writing a command: letters for options, and then plain words.

use crate::model::{ErrorKind, Result};

pub struct Words {
    options: Vec<(char, String)>,
    pub rest: Vec<String>,
}

impl Words {
    /// `letters` is as for getopt: a colon follows each letter that takes a value.
    pub fn parse(command: &str, letters: &str, words: &[String]) -> Result<Self> {
        let (mut options, mut words) = (Vec::new(), words.iter().peekable());
        while let Some(word) =
            words.next_if(|word| word.starts_with('-') && word.len() > 1).filter(|word| *word != "--")
        {
            for (at, letter) in word.char_indices().skip(1) {
                let refused = || ErrorKind::Refused.because(format!("seatmux's `{command}` does not take -{letter}"));
                let known = letters.split_once(letter).filter(|_| letter != ':').ok_or_else(refused)?;
                if !known.1.starts_with(':') {
                    options.push((letter, String::new()));
                    continue;
                }
                let joined = Some(&word[at + 1..]).filter(|value| !value.is_empty());
                let value = joined.or_else(|| words.next().map(String::as_str));
                let value = value.ok_or_else(|| ErrorKind::Usage.because(format!("-{letter} lacks its value")))?;
                options.push((letter, value.into()));
                break;
            }
        }
        Ok(Self { options, rest: words.cloned().collect() })
    }

    pub fn all(&self, letter: char) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |(given, _)| *given == letter).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, letter: char) -> Option<&str> {
        self.all(letter).next_back()
    }

    pub fn has(&self, letter: char) -> bool {
        self.get(letter).is_some()
    }
}

/// A word that ends in `;` ends a command, and one that ends in `\;` ends in a plain `;`.
pub fn commands(words: Vec<String>) -> Vec<Vec<String>> {
    let (mut commands, mut command) = (Vec::new(), Vec::new());
    for word in words {
        match (word.strip_suffix("\\;"), word.strip_suffix(';')) {
            (Some(start), _) => command.push(format!("{start};")),
            (_, Some(last)) => {
                command.extend(Some(last.to_owned()).filter(|last| !last.is_empty()));
                commands.push(std::mem::take(&mut command));
            }
            _ => command.push(word),
        }
    }
    commands.into_iter().chain([command]).filter(|command| !command.is_empty()).collect()
}
