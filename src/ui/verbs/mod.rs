//! From the screen to the table of verbs: finding a verb, asking for its arguments, running it and showing its reply.

mod actions;
mod arguments;
pub mod menu;
mod palette;
pub mod panes;

use std::path::{Path, PathBuf};

use tokio::sync::{mpsc, oneshot};

pub use self::arguments::ask_for;
use super::desk::Desk;
use super::dialog::{Field, Form};
use super::inbox::Inbox;
use crate::config::keys::{Binding, Bindings};
use crate::model::{Result, SeatId};
use crate::verb::Command;
use crate::verb::{self, Args, Caller, Kind, Reply, Run};
use crate::wire::{Origin, Prompt};

/// In a binding, it stands for the focused seat.
const FOCUSED: &str = ".";

impl Desk {
    /// Runs a verb as a key binding writes it.
    pub fn command(&mut self, words: &str) {
        let parsed = Command::parse(words).and_then(|command| self.check_verb(command.verb).map(|()| command));
        let Some(mut command) = self.report(parsed) else { return };
        for param in command.verb.params.iter().filter(|param| param.kind == Kind::Seat) {
            if let (Some(value), Some(seat)) =
                (command.args.get_mut(param.name).filter(|value| *value == FOCUSED), self.focused())
            {
                *value = self.seat_name(seat).into();
            }
        }
        arguments::complete(self, command);
    }

    /// Runs a verb that has all its arguments. `failed` is called after its error is shown.
    pub fn run(&mut self, command: Command, failed: impl FnOnce(&mut Desk) + 'static) {
        let Some(command) = self.report(self.confine(command)) else { return failed(self) };
        self.record_command(&command);
        let verb = command.verb;
        match verb.run {
            Run::Screen(action) => {
                let done = Args::checked(verb, command.args).and_then(|args| actions::run(self, action, &args));
                if self.report(done).is_none() {
                    failed(self);
                }
            }
            _ if verb.name == "usage" && command.args.is_empty() => self.open(super::usage::Usage::new(self)),
            _ if verb.name == "inbox" => self.open(Inbox::at(None)),
            _ => self.call(command, move |desk, reply| match desk.report(reply) {
                None => failed(desk),
                Some(reply) if matches!(verb.name, "spawn" | "resume" | "fork" | "transfer") => {
                    desk.started(&reply).into_iter().for_each(|seat| desk.jump(seat))
                }
                Some(Reply { text, .. }) if text.contains('\n') => desk.open(Form::reading(verb.name, text)),
                Some(Reply { text, .. }) => {
                    desk.say(if text.is_empty() { format!("{}: done", verb.name) } else { text })
                }
            }),
        }
    }

    /// Calls one of the server's verbs as the person, who answers its prompts in dialogs.
    fn call(&mut self, Command { verb, args }: Command, sequel: impl FnOnce(&mut Desk, Result<Reply>) + 'static) {
        if let Err(refusal) = self.check_drives().and_then(|()| self.check_verb(verb)) {
            return sequel(self, Err(refusal));
        }
        let (prompter, mut prompts) = mpsc::unbounded_channel();
        let origin = Origin { seat: None, cwd: self.folder(), env: self.origin.env.clone() };
        let caller = Caller { origin, workspace: Some(self.workspace), prompter: Some(prompter) };
        let (engine, sequels) = (self.engine.clone(), self.sequels.clone());
        tokio::task::spawn_local(async move {
            while let Some((prompt, answer)) = prompts.recv().await {
                _ = sequels.send(Box::new(move |desk| desk.open(prompt_form(verb.name, prompt, answer))));
            }
        });
        self.later(async move { verb::call(&engine, verb, args, caller).await }, sequel);
    }

    /// The seat that a verb's reply describes.
    fn started(&self, reply: &Reply) -> Option<SeatId> {
        let name = format!("{}/{}", reply.json["workspace"].as_str()?, reply.json["name"].as_str()?);
        self.engine.model().seat_named(&name, None).ok().map(|seat| seat.id)
    }

    /// Where the person is: the focused pane's folder, unless that is a lane's, or else the workspace's.
    fn folder(&self) -> PathBuf {
        let model = self.engine.model();
        let own = self.focused().filter(|seat| model.seats.get(*seat).is_some_and(|seat| seat.task.is_none()));
        own.and_then(|seat| self.folder_of(seat)).unwrap_or_else(|| model.workspaces[self.workspace].root.clone())
    }

    pub fn folder_of(&self, seat: SeatId) -> Option<PathBuf> {
        let started_in = || Some(self.engine.model().seats.get(seat)?.cwd.clone());
        self.engine.pane(seat)?.folder().or_else(started_in).filter(|folder| folder.is_dir())
    }

    /// A path as a shell in `folder` would take it.
    pub fn resolve(&self, folder: &Path, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.origin.env.get("HOME")) {
            (Ok(within), Some(home)) => Path::new(home).join(within),
            _ => folder.join(path),
        }
    }

    /// As a verb that is called from this workspace would take it.
    pub fn seat_name(&self, seat: SeatId) -> String {
        let model = self.engine.model();
        model.any_seat(seat).map_or_else(String::new, |seat| match seat.workspace == self.workspace {
            true => seat.name.clone(),
            false => format!("{}/{}", model.workspaces[seat.workspace].name, seat.name),
        })
    }

    /// The focused seat as a verb would take it from anywhere.
    pub fn focused_in_full(&self) -> String {
        let seat = self.focused().map(|seat| self.seat_name(seat)).unwrap_or_default();
        format!("{}/{seat}", self.engine.model().workspaces[self.workspace].name)
    }

    /// The keys after which a command runs, as `Ctrl+Space z`; or only the last of them.
    pub fn key_of(&self, command: &str, with_prefix: bool) -> Option<String> {
        self.offers(command).then_some(())?;
        let keys = &self.engine.settings().config.keys;
        let find = |bindings: &Bindings<Binding>| {
            let bound = bindings.iter().filter(|(_, bound)| bound.get_ref() == command).map(|(key, _)| key.to_string());
            bound.min_by_key(|name| (name.len(), !name.starts_with(char::is_alphanumeric)))
        };
        let prefixed =
            || find(&keys.after_prefix).map(|key| if with_prefix { format!("{} {key}", keys.prefix) } else { key });
        if with_prefix { find(&keys.direct).or_else(prefixed) } else { prefixed() }
    }
}

fn prompt_form(title: &str, prompt: Prompt, answer: oneshot::Sender<String>) -> Form {
    let mut field = Field::suggesting("›", &prompt.default);
    if !prompt.choices.is_empty() {
        field.offer(prompt.choices);
        field.set(&prompt.default);
    }
    let intro = format!("{}\n\n{}", prompt.intro, prompt.question);
    Form::reading(title, intro.trim_start_matches('\n')).asking(vec![field], |_, values| {
        _ = answer.send(values.into_iter().find(|typed| !typed.is_empty()).unwrap_or(prompt.default))
    })
}
