//! One connection: a request, any prompts, and the outcome. If the caller hangs up, the verb stops waiting.

use std::rc::Rc;

use tokio::sync::{mpsc, oneshot};

use super::stream;
use crate::engine::Engine;
use crate::model::{ErrorKind, Result};
use crate::ui::Clients;
use crate::verb::{self, Caller, Local, Run};
use crate::wire::{AsyncLink, Output, PROTOCOL, Request, Response, VERSION};

pub async fn serve(engine: Engine, clients: Rc<Clients>, mut link: AsyncLink) {
    let Ok(request) = link.receive::<Request>().await else { return };
    let outcome = match verb::find(&request.verb) {
        _ if request.protocol != PROTOCOL && request.verb != "server stop" => {
            let error =
                ErrorKind::Refused.because(format!("the server that runs is another seatmux, version {VERSION}"));
            Some(Err(error.hint("run `seatmux server stop`")))
        }
        Ok(verb) if matches!(verb.run, Run::Local(Local::Attach)) => {
            return super::client::serve(engine, clients, link, request).await;
        }
        Ok(verb) if matches!(verb.run, Run::Local(Local::Events)) => return stream::events(&engine, &mut link).await,
        Ok(verb) if matches!(verb.run, Run::Local(Local::Channel)) => {
            stream::channel(&engine, request.origin.seat, &mut link).await.err().map(Err)
        }
        Ok(verb) => run(&engine, verb, request, &mut link).await,
        Err(unknown) => Some(Err(unknown)),
    };
    if let Some(outcome) = outcome {
        _ = link.send(&Response::Done(outcome), None).await;
    }
}

/// `None` if the caller has gone.
async fn run(
    engine: &Engine,
    verb: &'static verb::Verb,
    request: Request,
    link: &mut AsyncLink,
) -> Option<Result<Output>> {
    let (prompter, mut prompts) = mpsc::unbounded_channel();
    let caller = Caller { origin: request.origin, workspace: None, prompter: request.interactive.then_some(prompter) };
    let mut call = std::pin::pin!(verb::call(engine, verb, request.args, caller));
    let mut asking: Option<oneshot::Sender<String>> = None;
    let reply = loop {
        tokio::select! {
            biased;
            reply = &mut call => break reply,
            Some((prompt, answer)) = prompts.recv() => {
                asking = Some(answer);
                link.send(&Response::Prompt(prompt), None).await.ok()?;
            }
            answer = link.receive() => drop(asking.take()?.send(answer.ok()?)),
        }
    };
    Some(reply.map(|reply| reply.into_output(request.json)))
}
