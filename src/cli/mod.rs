//! The command line: it finds the verb, sends it to the server, and prints what comes back.

mod complete;
mod demo;
mod doctor;
mod manual;
mod mcp;
mod parse;
mod plumbing;
mod progress;
mod prompt;
mod retry;
mod slip;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use self::progress::Progress;
use self::retry::Retry;
use crate::engine::{ABILITIES_ARGUMENT, Abilities};
use crate::keeper::{self, KEEPER_ARGUMENT, SERVER_ARGUMENT};
use crate::model::{Context, Error, ErrorKind, Result};
use crate::paths::{Paths, own_binary};
use crate::verb::{self, Local, Run, Verb, Who};
use crate::wire::{Link, Output, Request, Response};
use crate::{client, server};

pub fn main() -> ExitCode {
    complete::answer_shell();
    let words: Vec<String> = match std::env::args_os().skip(1).map(|word| word.into_string()).collect() {
        Ok(words) => words,
        Err(word) => return fail(&ErrorKind::Usage.because(format!("the argument {word:?} is not UTF-8")), false),
    };
    let outcome = match words.first().map(String::as_str) {
        Some(KEEPER_ARGUMENT) => Paths::find().and_then(|paths| keeper::run(&paths)).map(|()| 0),
        Some(SERVER_ARGUMENT) => Paths::find().and_then(server::run).map(|()| 0),
        Some(ABILITIES_ARGUMENT) => {
            serde_json::to_writer(std::io::stdout(), &Abilities::own()).map(|()| 0).cannot("print")
        }
        Some(entry) if crate::far::is_entry(entry) => crate::far::run(entry, &words[1..]),
        Some(demo::AGENT_ARGUMENT) => demo::play_agent(&words[1..]).map(|()| 0),
        _ => parse::parse(&words).and_then(|(verb, request)| run(verb, request)),
    };
    outcome.map_or_else(|error| fail(&error, parse::wants_json(&words)), ExitCode::from)
}

fn run(verb: &Verb, mut request: Request) -> Result<u8> {
    let args = || verb::Args::checked(verb, request.args.clone());
    let output = match (verb.run, verb.name) {
        (Run::Local(Local::Attach), _) => return client::attach(request),
        (Run::Local(Local::Visit), _) => return client::visit(request),
        (Run::Local(Local::Demo), _) => return demo::run(request.json),
        (Run::Local(Local::Mcp), _) => return mcp::serve(),
        (Run::Local(Local::Events), _) => exchange(keeper::connect_or_start()?, &request)?,
        (Run::Local(Local::Doctor), _) => doctor::examine(&request.origin, &args()?)?.into_output(request.json),
        (Run::Local(Local::Config), _) => page(settings_page()?, &request),
        (Run::Local(Local::Completions), _) => page(complete::script(args()?.text("shell"))?, &request),
        (Run::Local(Local::Man), _) if args()?.flag("markdown") => page(manual::markdown(), &request),
        (Run::Local(Local::Man), _) => page(manual::man_page(), &request),
        _ if verb.who == Who::Plumbing => return plumbing::run(request),
        (_, "guide") => verb::guide().into_output(request.json),
        (_, "server status" | "server stop") => exchange(keeper::connect_running()?, &request)?,
        (_, "server upgrade") => upgrade(request)?,
        _ => {
            request.interactive = !request.json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
            exchange(keeper::connect_or_start()?, &request)?
        }
    };
    if !output.text.is_empty() {
        print_line(std::io::stdout(), &output.text);
    }
    Ok(output.status)
}

fn page(text: String, request: &Request) -> Output {
    verb::Reply::new(serde_json::json!({ "text": text }), text.trim_end()).into_output(request.json)
}

fn settings_page() -> Result<String> {
    Ok(format!(
        "# Yours go in {}\n{}",
        Paths::find()?.config_file().display(),
        include_str!("../../assets/config.toml")
    ))
}

/// Returns once the new server answers.
fn upgrade(mut request: Request) -> Result<Output> {
    request.args.entry("binary").or_insert(own_binary()?.to_string_lossy().into());
    let output = exchange(keeper::connect_running()?, &request)?;
    let status = exchange(
        keeper::connect_running()?,
        &Request { json: true, ..Request::new("server status", Default::default()) },
    )?;
    let status: serde_json::Value = serde_json::from_str(&status.text).cannot("read the server's status")?;
    match status["keeper"]["last_failure"]["message"].as_str().filter(|_| request.args["binary"] != status["binary"]) {
        Some(cause) => {
            Err(ErrorKind::Failed.because(format!("the new server failed, so the old one is back: {cause}")))
        }
        None => Ok(output),
    }
}

fn exchange(mut link: Link, request: &Request) -> Result<Output> {
    let mut retry = Retry::of(&request.verb);
    loop {
        match converse(link, request) {
            Ok(outcome) => return outcome,
            Err(loss) => link = retry.after(loss)?,
        }
    }
}

/// The outer error is the loss of the server.
fn converse(mut link: Link, request: &Request) -> std::io::Result<Result<Output>> {
    // A server that refuses a request as too long says so before it has read it all.
    _ = link.send(request, None);
    let mut is_quiet = request.interactive;
    loop {
        let progress = is_quiet.then(|| Progress::of(&request.verb));
        let response = link.receive()?;
        drop(progress);
        is_quiet &= !matches!(response, Response::Line(_));
        match response {
            Response::Prompt(asked) => match prompt::ask(&asked) {
                Ok(answer) => link.send(&answer, None)?,
                Err(error) => return Ok(Err(error)),
            },
            Response::Line(line) if writeln!(std::io::stdout(), "{line}").is_ok() => {}
            // Its reader has gone.
            Response::Line(_) => return Ok(Ok(Output { text: String::new(), status: 0 })),
            Response::Done(outcome) => return Ok(outcome),
        }
    }
}

/// Text from agents and files must not act on a terminal. A reader that has gone, such as `head`, is no error.
fn print_line(mut stream: impl Write + IsTerminal, text: &str) {
    let is_control = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let mut line = if stream.is_terminal() { text.replace(is_control, "\u{fffd}") } else { text.into() };
    line.push('\n');
    _ = stream.write_all(line.as_bytes());
}

fn describe(error: &Error) -> String {
    format!("error: {}{}", error.message, error.hint.as_ref().map(|hint| format!("\nhint: {hint}")).unwrap_or_default())
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    match as_json {
        true => print_line(std::io::stdout(), &serde_json::json!({ "error": error }).to_string()),
        false => print_line(std::io::stderr(), &describe(error)),
    }
    error.kind.exit_status().into()
}
