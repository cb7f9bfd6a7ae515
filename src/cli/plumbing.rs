//! The verbs that seatmux has agents and shells call. None may ever be the reason that an agent fails.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::exchange;
use crate::config::Settings;
use crate::keeper;
use crate::model::{Context, ErrorKind, Result};
use crate::paths::Paths;
use crate::wire::{Output, Request};

const SERVED_A_WHILE: Duration = Duration::from_secs(1);
const MOST_QUICK_FAILURES: u8 = 3;

pub fn run(request: Request) -> Result<u8> {
    match request.verb.as_str() {
        "launch" => launch(request),
        "channel" => channel(&request),
        _ => Ok(hook(request)),
    }
}

fn send(request: &Request) -> Option<Output> {
    call(request).ok()
}

/// A server that dies in mid-call is replaced at once, and the next one must hear what that one missed.
fn call(request: &Request) -> Result<Output> {
    let mut quick_failures = 0;
    loop {
        let link = keeper::connect()?.ok_or_else(|| ErrorKind::NotFound.because("no server is running"))?;
        let (began, outcome) = (Instant::now(), exchange(link, request));
        quick_failures = if began.elapsed() < SERVED_A_WHILE { quick_failures + 1 } else { 0 };
        if quick_failures == MOST_QUICK_FAILURES
            || !outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Failed)
        {
            return outcome;
        }
    }
}

/// Prints the seat's messages for as long as the agent that started it holds its standard input.
fn channel(request: &Request) -> Result<u8> {
    std::thread::spawn(|| {
        _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        std::process::exit(0)
    });
    call(request).map(|output| output.status)
}

/// It prints nothing, since the agent would give that to its model.
fn hook(mut request: Request) -> u8 {
    request.origin.env.clear();
    request.args.insert("payload".into(), std::io::read_to_string(std::io::stdin()).ok().into());
    send(&request);
    0
}

/// Becomes the agent, with our hooks if the server gives them, and else just as it was typed.
fn launch(mut request: Request) -> Result<u8> {
    request.args.insert("pid".into(), std::process::id().into());
    request.json = true;
    let told = send(&request).and_then(|output| serde_json::from_str(&output.text).ok());
    let (argv, env): (Vec<String>, Vec<(String, String)>) = told.unwrap_or_else(|| (as_typed(&request), Vec::new()));
    let program = argv.first().map_or("", String::as_str);
    Err(Command::new(program).args(argv.iter().skip(1)).envs(env).exec()).cannot(format!("run {program}"))
}

fn as_typed(request: &Request) -> Vec<String> {
    let name = request.args.get("agent").and_then(Value::as_str).unwrap_or_default();
    let configured =
        || Ok::<_, crate::Error>(Settings::load(&Paths::find()?.config_file())?.agents.get(name)?.program().to_owned());
    let typed = request.args.get("typed").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    std::iter::once(configured().unwrap_or_else(|_| name.into())).chain(typed.map(String::from)).collect()
}
