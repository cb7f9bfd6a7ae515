//! The command line that starts an agent in a seat. Nothing is written to the agent's own config.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Agent, shell};
use crate::model::{Context, ErrorKind, Permissions, Result};

/// Linux refuses any one argument of this many bytes.
const ARGUMENT_LIMIT: usize = 128 * 1024;

/// How long a verb called over MCP may block, as `wait` does.
pub(super) const LONGEST_CALL_SECONDS: u64 = 24 * 60 * 60;

#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Launch {
    /// Our own binary.
    pub seatmux: PathBuf,
    /// Our folder for the files that a launch needs.
    pub support: PathBuf,
    /// The seat's name. If it is empty, the agent names the conversation itself.
    pub name: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permissions: Permissions,
    /// The role's prompt.
    pub instructions: String,
    pub prompt: Option<String>,
    /// The prompt is the user's own, and a leading `/` is meant to call a skill.
    pub calls_skill: bool,
    /// The role's verbs, such as `wave start`. They are allowed in advance, and nothing else is.
    pub verbs: Vec<String>,
    /// The id of a conversation to go on with.
    pub resume: Option<String>,
    /// It goes on with a copy of that conversation.
    pub forks: bool,
    pub leads_a_team: bool,
    /// The arguments that the person typed after the agent's name in a shell.
    pub typed: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Invocation {
    pub argv: Vec<String>,
    /// Variables to set on top of the seat's.
    pub env: Vec<(String, String)>,
}

impl Launch {
    /// The role's verbs by their MCP names.
    pub(super) fn tools(&self) -> impl Iterator<Item = String> {
        self.verbs.iter().map(|verb| verb.replace(' ', "_"))
    }

    /// The shell command that hands us one hook of `agent`.
    pub(super) fn hook_command(&self, agent: &str) -> Result<String> {
        shlex::try_join([&*self.seatmux.to_string_lossy(), "hook", agent]).cannot("quote the path of seatmux")
    }

    /// Writes a file for the agent to read, and returns its path.
    pub(super) fn put(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.support.join(name);
        shell::put(&path, text, 0o644).cannot(format_args!("write {}", path.display()))?;
        Ok(path)
    }

    fn value(&self, placeholder: &str) -> Option<Option<&str>> {
        match placeholder {
            "{model}" => Some(self.model.as_deref()),
            "{effort}" => Some(self.effort.as_deref()),
            "{name}" => Some(Some(self.name.as_str()).filter(|name| !name.is_empty())),
            "{instructions}" => Some(Some(self.instructions.as_str()).filter(|text| !text.is_empty())),
            "{conversation}" => Some(self.resume.as_deref()),
            _ => None,
        }
    }
}

impl Agent {
    pub fn launch(&self, launch: &Launch) -> Result<Invocation> {
        let definition = &self.definition;
        let prompt = self.first_prompt(launch);
        let filled = |template: &[String]| fill(template, launch, prompt.as_deref());
        let mut argv = filled(&definition.command);
        if !self.converses(&launch.typed) {
            argv.extend_from_slice(&launch.typed);
            return Ok(Invocation { argv, env: Vec::new() });
        }
        if launch.resume.is_some() {
            argv.extend(filled(if launch.forks { &definition.fork } else { &definition.resume }));
        }
        if launch.leads_a_team {
            argv.extend_from_slice(&definition.teams);
        }
        // Codex refuses a flag that is given twice.
        argv.extend(filled(&definition.flags).into_iter().filter(|flag| !launch.typed.contains(flag)));
        argv.extend_from_slice(match launch.permissions {
            Permissions::Ask => &[],
            Permissions::Edits => &definition.edits,
            Permissions::Auto => &definition.auto,
        });
        let added = match self.dialect {
            Some(dialect) => dialect.invocation(launch, &self.name)?,
            None => Invocation { argv: launch.typed.clone(), env: Vec::new() },
        };
        argv.extend(added.argv);
        if prompt.is_some() {
            argv.extend(filled(&definition.prompt));
        }
        if argv.iter().any(|argument| argument.len() >= ARGUMENT_LIMIT) {
            return Err(ErrorKind::Refused
                .because(format!("a first prompt must be under {} KiB", ARGUMENT_LIMIT / 1024))
                .hint("put the text in a file, and name the file in the prompt"));
        }
        Ok(Invocation { argv, env: added.env })
    }

    /// Whether the first prompt goes on its command line. If not, it must be sent as a message.
    pub fn takes_prompt(&self, resumes: bool) -> bool {
        self.has_placeholder("{prompt}") && !(resumes && self.definition.resumes_bare)
    }

    /// Whether the role's prompt has a way in of its own. If not, it goes before the first prompt.
    fn takes_instructions(&self, launch: &Launch) -> bool {
        self.has_placeholder("{instructions}")
            || self.reports() && self.setup(&launch.env).is_none_or(|setup| setup.is_done())
    }

    fn has_placeholder(&self, placeholder: &str) -> bool {
        let Self { definition, .. } = self;
        let mut template = definition.command.iter().chain(&definition.flags).chain(&definition.prompt);
        template.any(|argument| split(argument).1 == placeholder)
    }

    /// What a resume repeats of these arguments: no prompt, no choice of conversation, and nothing unknown.
    pub fn lasting_flags(&self, typed: &[String]) -> Vec<String> {
        let (mut lasting, mut values) = (Vec::new(), 0);
        for word in typed.iter().take_while(|word| *word != "--") {
            if !word.starts_with('-') {
                lasting.extend((values > 0).then(|| word.clone()));
                values = usize::saturating_sub(values, 1);
                continue;
            }
            let (name, is_whole) = word.split_once('=').map_or((word.as_str(), false), |(name, _)| (name, true));
            let endings = self.definition.lasting_flags.iter().filter_map(|flag| flag.strip_prefix(name));
            let takes = endings.filter_map(|ending| match ending {
                "" => Some(0),
                "=" => Some(1),
                "=..." => Some(usize::MAX),
                _ => None,
            });
            let takes = takes.max();
            lasting.extend(takes.map(|_| word.clone()));
            values = takes.filter(|_| !is_whole).unwrap_or(0);
        }
        lasting
    }

    pub fn forks(&self) -> bool {
        !self.definition.fork.is_empty()
    }

    /// Whether, with these arguments, it holds a conversation in this terminal, as `claude mcp list` does not.
    pub fn converses(&self, typed: &[String]) -> bool {
        let options = typed.iter().take_while(|argument| *argument != "--");
        let mut names = options.map(|argument| argument.split_once('=').map_or(argument.as_str(), |(name, _)| name));
        !names.any(|name| self.definition.passthrough.iter().any(|known| known == name))
    }

    /// The first prompt, in a form that the agent takes for text.
    fn first_prompt(&self, launch: &Launch) -> Option<String> {
        let prompt = launch.prompt.as_deref().filter(|prompt| !prompt.trim().is_empty())?;
        let prompt = match () {
            _ if !launch.instructions.is_empty() && !self.takes_instructions(launch) => {
                format!("{}\n\n{prompt}", launch.instructions)
            }
            _ if launch.calls_skill => prompt.to_owned(),
            _ => format!("{}{prompt}", self.label(prompt)),
        };
        // Claude Code looks for a subcommand even after `--`, and has some that its help leaves out.
        let one_word = self.reports() && prompt.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        Some(if one_word || prompt.starts_with(['-', '@']) { format!(" {prompt}") } else { prompt })
    }
}

/// Parts `--model={model}` after its last `=`. Text with spaces may be a script, and is never filled in.
fn split(argument: &str) -> (&str, &str) {
    let equals = argument.rfind('=').filter(|_| !argument.contains(char::is_whitespace));
    argument.split_at(equals.map_or(0, |at| at + 1))
}

/// Fills in the placeholders. An argument without a value goes, and so does the flag that it belongs to.
fn fill(template: &[String], launch: &Launch, prompt: Option<&str>) -> Vec<String> {
    let mut argv: Vec<String> = Vec::new();
    let mut follows_flag = false;
    for argument in template {
        let (lead, placeholder) = split(argument);
        let is_prompt = placeholder == "{prompt}";
        match if is_prompt { Some(prompt) } else { launch.value(placeholder) } {
            None => argv.push(argument.clone()),
            Some(Some(value)) => argv.push(format!("{lead}{value}")),
            // A prompt is mostly positional, so the flag before it has a meaning of its own.
            Some(None) if follows_flag && !is_prompt && !lead.starts_with('-') => drop(argv.pop()),
            Some(None) => {}
        }
        follows_flag = argument.starts_with('-') && lead.is_empty();
    }
    argv
}
