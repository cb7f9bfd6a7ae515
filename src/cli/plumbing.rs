//! The verbs that seatmux has agents and shells call. None may ever be the reason that an agent fails.

use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::Value;

use super::exchange;
use crate::config::Settings;
use crate::keeper;
use crate::model::{Context, Result};
use crate::paths::Paths;
use crate::wire::{Output, Request};

pub fn run(request: Request) -> Result<u8> {
    match request.verb.as_str() {
        "launch" => launch(request),
        "channel" => channel(&request),
        _ => Ok(hook(request)),
    }
}

fn call(request: &Request) -> Result<Output> {
    exchange(keeper::connect_running()?, request)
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
    _ = call(&request);
    0
}

/// Becomes the agent, with our hooks if the server gives them, and else just as it was typed.
fn launch(mut request: Request) -> Result<u8> {
    request.args.insert("pid".into(), std::process::id().into());
    request.json = true;
    let told = call(&request).ok().and_then(|output| serde_json::from_str(&output.text).ok());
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
