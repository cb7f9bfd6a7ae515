//! From the screen to the table of verbs: finding a verb, asking for its arguments, running it and showing its reply.

mod actions;
mod arguments;
mod choices;
pub mod menu;
mod palette;
pub mod panes;

use std::path::PathBuf;

use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

pub use self::arguments::ask_for;
use super::desk::Desk;
use super::dialog::{Field, Form};
use super::inbox::Inbox;
use crate::model::{Result, SeatId, WorkspaceId};
use crate::verb::{self, Args, Caller, Command, Kind, Reply, Run};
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
            _ => self.call(command, move |desk, reply| match reply {
                Err(error) => {
                    if error == verb::cancelled() {
                        desk.say(error.message)
                    } else {
                        desk.complain(error)
                    }
                    failed(desk)
                }
                Ok(reply) if matches!(verb.name, "spawn" | "resume" | "fork" | "transfer") => {
                    desk.started(&reply).into_iter().for_each(|seat| desk.jump(seat))
                }
                Ok(Reply { text, .. }) if text.contains('\n') => desk.open(Form::reading(heading(verb.name), text)),
                Ok(Reply { text, .. }) => desk.say(if text.is_empty() { format!("{}: done", verb.name) } else { text }),
            }),
        }
    }

    /// Calls one of the server's verbs as the person, who answers its prompts in dialogs.
    fn call(&mut self, Command { verb, args }: Command, sequel: impl FnOnce(&mut Desk, Result<Reply>) + 'static) {
        if let Err(refusal) = self.check_drives().and_then(|()| self.check_verb(verb)) {
            return sequel(self, Err(refusal));
        }
        let (prompter, mut prompts) = mpsc::unbounded_channel();
        let origin = self.origin_at(self.folder());
        let caller = Caller { origin, workspace: Some(self.workspace), prompter: Some(prompter) };
        let (engine, sequels) = (self.engine.clone(), self.sequels.clone());
        tokio::task::spawn_local(async move {
            while let Some((prompt, answer)) = prompts.recv().await {
                _ = sequels.send(Box::new(move |desk| desk.open(prompt_form(heading(verb.name), prompt, answer))));
            }
        });
        let running = (verb.label(), Instant::now());
        self.running.push(running);
        self.later(async move { verb::call(&engine, verb, args, caller).await }, move |desk, reply| {
            desk.running.retain(|other| *other != running);
            sequel(desk, reply);
        });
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

    /// This client, as if it called from that folder.
    pub fn origin_at(&self, cwd: PathBuf) -> Origin {
        Origin { seat: None, cwd, env: self.origin.env.clone() }
    }

    /// As a verb that is called from this workspace would take it.
    pub fn name_from_here(&self, workspace: WorkspaceId, name: &str) -> String {
        match workspace == self.workspace {
            true => name.into(),
            false => format!("{}/{name}", self.engine.model().workspaces[workspace].name),
        }
    }

    pub fn seat_name(&self, seat: SeatId) -> String {
        let model = self.engine.model();
        model.any_seat(seat).map_or_else(String::new, |seat| self.name_from_here(seat.workspace, &seat.name))
    }

    /// The focused seat as a verb would take it from anywhere.
    pub fn focused_in_full(&self) -> String {
        let seat = self.focused().map(|seat| self.seat_name(seat)).unwrap_or_default();
        format!("{}/{seat}", self.engine.model().workspaces[self.workspace].name)
    }

    /// The key that runs a command after the prefix, if this client may run it.
    pub fn key_of(&self, command: &str) -> Option<String> {
        self.engine.settings().config.keys.key_of(command).filter(|_| self.offers(command))
    }

    /// All that one presses to run it.
    pub fn chord_of(&self, command: &str) -> Option<String> {
        self.engine.settings().config.keys.chord_of(command).filter(|_| self.offers(command))
    }

    /// For the words on a button that runs it.
    pub fn way_to(&self, command: &str) -> String {
        self.chord_of(command).unwrap_or_else(|| "a click here".into())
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

/// What follows an answer is still the inbox's business.
fn heading(verb: &str) -> &str {
    if verb == "answer" { "inbox" } else { verb }
}
