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
    let errand = engine.errand();
    let request = match link.receive::<Request>().await {
        Ok(request) => request,
        Err(cause) => {
            let error = ErrorKind::Usage.because(format!("cannot read the request: {cause}"));
            _ = link.send(&Response::Done(Err(error)), None).await;
            return;
        }
    };
    // An upgrade waits for a verb that could not simply be called again.
    let _errand = (!verb::is_repeatable(&request.verb)).then_some(errand);
    let other_version = Some(request.version.clone()).filter(|version| version != VERSION);
    let outcome = match verb::find(&request.verb) {
        _ if request.protocol != PROTOCOL && !request.verb.starts_with("server ") => {
            let error = ErrorKind::Refused.because("the server speaks another protocol");
            Some(Err(error.hint(how_to_agree(&engine, &request.version))))
        }
        Ok(verb) if matches!(verb.run, Run::Local(Local::Attach | Local::Visit)) => {
            return super::client::serve(engine, clients, link, request).await;
        }
        Ok(verb) if matches!(verb.run, Run::Local(Local::Events)) => return stream::events(&engine, &mut link).await,
        Ok(verb) if matches!(verb.run, Run::Local(Local::Channel)) => {
            stream::channel(&engine, request.origin.seat, &mut link).await.err().map(Err)
        }
        Ok(verb) => run(&engine, verb, request, &mut link).await,
        Err(unknown) => Some(Err(unknown)),
    };
    if let Some(mut outcome) = outcome {
        // It may be a verb or a flag that only the caller's version has.
        if let (Err(error), Some(version)) = (&mut outcome, other_version) {
            error.hint.get_or_insert_with(|| how_to_agree(&engine, &version));
        }
        _ = link.send(&Response::Done(outcome), None).await;
    }
}

fn how_to_agree(engine: &Engine, version: &str) -> String {
    let binary = engine.binary.display();
    format!(
        "this is seatmux {version} and the server is {VERSION}: run `seatmux server upgrade` with the newer, or use {binary}"
    )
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
