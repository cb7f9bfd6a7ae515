//! One call of a verb: who made it and from where, how to ask them something, and what to reply.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tokio::sync::{mpsc, oneshot};

use super::{Args, Kind, Param};
use crate::engine::Engine;
use crate::git::{Git, checkout_of};
use crate::model::*;
use crate::wire::{Origin, Output, Prompt};

pub const YES: Param = Param::flag("yes", "Do not ask first");
pub const WORKSPACE: Param =
    Param::named("workspace", Kind::Workspace, "Default: the caller's, else that of the current repo");
pub const SEAT: Param = Param::positional("seat", Kind::Seat, "The seat");
pub const TIMEOUT: Param = Param::named("timeout", Kind::Text, "Give up after this long, such as 10m");

const FIND_SEATS: &str = "`seatmux list` shows the seats";

/// Carries a prompt to the person, and their answer back. Dropping the answer's sender cancels the verb.
pub type Prompter = mpsc::UnboundedSender<(Prompt, oneshot::Sender<String>)>;

#[derive(Clone, Default)]
pub struct Caller {
    pub origin: Origin,
    /// The workspace that the caller looks at, for a call from a screen.
    pub workspace: Option<WorkspaceId>,
    pub prompter: Option<Prompter>,
}

pub struct Call {
    pub engine: Engine,
    pub args: Args,
    pub actor: Actor,
    pub caller: Caller,
}

pub struct Reply {
    pub json: serde_json::Value,
    pub text: String,
    /// The exit status.
    pub status: u8,
}

impl Reply {
    pub fn new(json: impl Serialize, text: impl Into<String>) -> Self {
        Self { json: serde_json::to_value(json).unwrap_or_default(), text: text.into(), status: 0 }
    }

    pub fn into_output(self, as_json: bool) -> Output {
        Output { text: if as_json { self.json.to_string() } else { self.text }, status: self.status }
    }

    pub fn needs_someone_if(self, needed: bool) -> Self {
        Self { status: if needed { ErrorKind::NeedsSomeone.exit_status() } else { 0 }, ..self }
    }
}

impl Origin {
    /// `path` as a shell there would take it, since a form has none to expand `~`.
    pub fn path(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.env.get("HOME")) {
            (Ok(within), Some(home)) => self.cwd.join(home).join(within),
            _ => self.cwd.join(path),
        }
        .components()
        .collect()
    }
}

impl Call {
    /// `path` as the caller means it.
    pub fn path(&self, path: &str) -> PathBuf {
        self.caller.origin.path(path)
    }

    pub fn git(&self, folder: &Path) -> Git {
        Git::new(folder, self.caller.origin.env.clone().into())
    }

    /// The repo that the caller is in, or else their folder.
    pub fn root(&self) -> &Path {
        checkout_of(&self.caller.origin.cwd).unwrap_or(&self.caller.origin.cwd)
    }

    /// The workspace that the call is about, if it exists.
    pub fn home(&self) -> Option<WorkspaceId> {
        let model = self.engine.model();
        if let Some(name) = self.args.get("workspace") {
            return model.workspace_named(name).ok().map(|workspace| workspace.id);
        }
        let of_seat = || Some(model.seats.get(self.caller.origin.seat?)?.workspace);
        self.caller.workspace.or_else(of_seat).or_else(|| Some(model.workspace_at(self.root())?.id))
    }

    /// The same, made if it is new.
    pub fn open_home(&self) -> Result<WorkspaceId> {
        let open = || self.engine.change(|model| model.open_workspace(self.args.get("workspace"), self.root()));
        self.home().map_or_else(open, Ok)
    }

    pub fn seat(&self, name: &str) -> Result<Seat> {
        self.engine.model().seat_named(name, self.home()).cloned().map_err(or_hint(FIND_SEATS))
    }

    /// A stopped seat too.
    pub fn any_seat(&self, name: &str) -> Result<Seat> {
        self.engine.model().any_seat_named(name, self.home()).cloned().map_err(or_hint(FIND_SEATS))
    }

    /// The seat that the `seat` argument names, which the caller must be allowed to direct.
    pub fn directed_seat(&self) -> Result<Seat> {
        let seat = self.seat(self.args.text("seat"))?;
        self.engine.model().check_directs(self.actor, &seat)?;
        Ok(seat)
    }

    pub fn task(&self, name: &str) -> Result<Task> {
        self.engine.model().task_named(name, self.home()).cloned()
    }

    /// Whether there is a person to prompt, who has not said `--yes`.
    pub fn can_prompt(&self) -> bool {
        self.caller.prompter.is_some() && self.actor == Actor::Person && !self.args.flag("yes")
    }

    pub async fn prompt(&self, prompt: Prompt) -> Result<String> {
        let (answer, answered) = oneshot::channel();
        self.caller.prompter.iter().zip([(prompt, answer)]).for_each(|(prompter, asked)| _ = prompter.send(asked));
        answered.await.map_err(|_| cancelled())
    }

    /// Goes on only with `--yes`, or with a yes from the person.
    pub async fn confirm(&self, intro: String, question: &str, default: &str) -> Result<()> {
        if self.args.flag("yes") {
            return Ok(());
        }
        if !self.can_prompt() {
            let error = ErrorKind::Refused.because(format!("this needs a person's yes: {question}"));
            return Err(error.hint("run it on a terminal, or add --yes"));
        }
        let prompt = Prompt {
            intro,
            question: question.into(),
            choices: vec!["yes".into(), "no".into()],
            default: default.into(),
        };
        if self.prompt(prompt).await? == "yes" { Ok(()) } else { Err(cancelled()) }
    }

    /// An agent's verbs are allowed in advance, so one that could get round its own checks goes to the person first.
    pub async fn approve(&self, action: &str) -> Result<()> {
        let is_delegated = self.engine.model().delegated_to(self.actor).commands;
        if is_delegated { Ok(()) } else { self.ask_person(action).await }
    }

    pub async fn ask_person(&self, action: &str) -> Result<()> {
        let Actor::Seat(seat, _) = self.actor else { return Ok(()) };
        let question = self.engine.change(|model| model.ask_approval(seat, action));
        match self.answer_to(question).await?.as_str() {
            ALLOW => Ok(()),
            _ => Err(ErrorKind::Refused.because("the person did not allow it")),
        }
    }

    pub async fn answer_to(&self, question: QuestionId) -> Result<String> {
        /// Tells the model when the caller stops waiting, however that happens.
        struct Waiting<'a>(&'a Engine, QuestionId);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.change(|model| model.asker_left(self.1));
            }
        }
        let _waiting = Waiting(&self.engine, question);
        let answer = self
            .engine
            .until(|model| model.questions.get(question).map_or(Some(None), |open| open.answer.clone().map(Some)));
        let answer = answer.await.ok_or_else(|| ErrorKind::Refused.because("the question was withdrawn"))?;
        self.engine.change(|model| model.answer_taken(question));
        Ok(answer)
    }

    /// While the guard lives, the calling agent gets no notice about these.
    pub fn awaiting(&self, topics: Vec<Topic>) -> impl Drop {
        struct Awaiting<'a>(&'a Call, Vec<Topic>);
        impl Awaiting<'_> {
            fn tell(&self, event: fn(&mut Model, SeatId, Topic)) {
                let Some(seat) = self.0.actor.seat() else { return };
                self.0.engine.change(|model| self.1.iter().for_each(|&topic| event(model, seat, topic)));
            }
        }
        impl Drop for Awaiting<'_> {
            fn drop(&mut self) {
                self.tell(Model::end_waiting);
            }
        }
        let awaiting = Awaiting(self, topics);
        awaiting.tell(Model::begin_waiting);
        awaiting
    }

    /// The reply tells the calling agent how this stands, so no notice will.
    pub fn learned(&self, topic: Topic) {
        self.actor.seat().into_iter().for_each(|seat| self.engine.change(|model| model.learned(seat, topic)));
    }

    /// Gives up on `work` once the `timeout` argument has passed.
    pub async fn within_timeout<T>(&self, work: impl Future<Output = T>, meanwhile: &str) -> Result<T> {
        let Some(limit) = self.args.duration("timeout")? else { return Ok(work.await) };
        let timed_out =
            || ErrorKind::TimedOut.because(format!("timed out after {}; {meanwhile}", self.args.text("timeout")));
        tokio::time::timeout(limit, work).await.map_err(|_| timed_out())
    }
}

/// Gives an error this next step, unless it has a better one.
pub fn or_hint(hint: impl Into<String>) -> impl FnOnce(Error) -> Error {
    |error| if error.hint.is_some() { error } else { error.hint(hint) }
}

pub fn cancelled() -> Error {
    ErrorKind::Refused.because("cancelled; nothing was changed")
}
