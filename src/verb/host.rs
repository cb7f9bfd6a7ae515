//! Hosts: checking them, choosing one for a seat or a lane, and what a far seat's relay reports.

use std::path::{Path, PathBuf};

use serde_json::json;
use tokio::task::spawn_local;

use super::format::table;
use super::*;
use crate::model::*;

pub const HOST: Param =
    Param::named("host", Kind::Text, "A host from config.toml, or `any`; --cwd is then a folder there");

pub const VERBS: &[Verb] = &[
    Verb::server("hosts", "Check each host, and count its free slots", Who::Leads, |call| Box::pin(hosts(call))),
    Verb::server("link", "Take a relay's news of its link", Who::Plumbing, |call| Box::pin(link(call))).with(&[
        Param::named("outage", Kind::LongText, "Why it is down"),
        Param::named("refused", Kind::LongText, "What became of a hand-in that was kept"),
    ]),
];

/// Each of the wanted hosts, and whether it is fit.
async fn check(call: &Call, wanted: &str, programs: &[&str], folder: &Path) -> Result<Vec<(Berth, Result<()>)>> {
    let settings = call.engine.current_settings()?;
    let names =
        if wanted == ANY_HOST { settings.config.hosts.keys().map(String::as_str).collect() } else { vec![wanted] };
    let (mut checking, mut checked) = (Vec::new(), Vec::new());
    for name in names {
        let host = call.engine.host(name, &call.caller.origin.env)?;
        let berth = Berth { host: name.into(), slots: host.config.slots };
        let programs = programs.iter().map(|&name| name.into()).collect();
        checking.push((berth, spawn_local(host.greet(programs, folder.into()))));
    }
    for (berth, outcome) in checking {
        checked.push((berth, outcome.await.cannot("check a host")?));
    }
    Ok(checked)
}

/// Those of the wanted hosts that are fit. If none is, the error is the first one's.
async fn fit(call: &Call, wanted: &str, programs: &[&str], folder: &Path) -> Result<Vec<Berth>> {
    let (fit, unfit): (Vec<_>, Vec<_>) =
        check(call, wanted, programs, folder).await?.into_iter().partition(|(_, outcome)| outcome.is_ok());
    if fit.is_empty() {
        unfit.into_iter().try_for_each(|(_, outcome)| outcome)?;
        return Err(ErrorKind::NotFound.because("there is no host").hint("add one under [hosts] in config.toml"));
    }
    Ok(fit.into_iter().map(|(berth, _)| berth).collect())
}

/// Where a call of `spawn` puts its seat, if that is on a host.
pub(super) async fn for_seat(call: &Call, program: &Program, hired: Option<&Hire>) -> Result<Option<Far>> {
    let Some(wanted) = call.args.get("host") else { return Ok(None) };
    if let Some(flag) = ["worktree", "tmux"].into_iter().find(|flag| call.args.flag(flag)) {
        return Err(ErrorKind::Usage.because(format!("--{flag} does not go with --host")));
    }
    let (settings, folder) = (call.engine.settings(), PathBuf::from(call.args.get("cwd").unwrap_or_default()));
    let needed = match (program, hired) {
        (_, Some(hired)) => Some(settings.agents.get(&hired.name)?.program()),
        (Program::Command(argv), _) => argv.first().map(String::as_str),
        _ => None,
    };
    let berths = fit(call, wanted, needed.as_slice(), &folder).await?;
    let full =
        || ErrorKind::Refused.because(format!("there is no free slot for --host {wanted}")).hint("see `seatmux hosts`");
    Ok(Some(Far { host: call.engine.model().roomiest(&berths).ok_or_else(full)?.host.clone(), folder }))
}

/// The hosts among which the scheduler may choose for this task.
pub(super) async fn for_lane(call: &Call, charter: &Charter, task: &NewTask, wanted: &str) -> Result<Vec<Berth>> {
    if charter.is_local || task.contract.route == Route::Full {
        return Err(ErrorKind::Refused.because("a task on the full route, or of a local project, cannot run on a host"));
    }
    let (settings, lane) = (call.engine.settings(), &task.lane);
    let [builder, verifier] = [&lane.builder_agent, &lane.verifier_agent].map(|hired| settings.agents.get(&hired.name));
    let programs =
        ["git", builder?.program(), verifier?.program()].into_iter().chain(crate::sandbox::needs(&charter.rules));
    fit(call, wanted, &programs.collect::<Vec<_>>(), Path::new("")).await
}

async fn hosts(call: Call) -> Result<Reply> {
    let checked = check(&call, ANY_HOST, &["git"], Path::new("")).await?;
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for (berth, outcome) in &checked {
        let (free, problem) =
            (call.engine.model().free_slots_at(berth), outcome.as_ref().err().map(|error| &error.message));
        rows.push(json!({ "name": berth.host, "slots": berth.slots, "free": free, "problem": problem }));
        lines.push([
            berth.host.clone(),
            format!("{free} of {}", berth.slots),
            problem.map_or("ready".into(), String::clone),
        ]);
    }
    let status = checked.iter().any(|(_, outcome)| outcome.is_err()).into();
    let none = || format!("No hosts. Add one as [hosts.NAME] in {}", call.engine.paths.config_file().display());
    let text = if lines.is_empty() { none() } else { table(["HOST", "FREE", "STATE"], lines) };
    Ok(Reply { status, ..Reply::new(rows, text) })
}

async fn link(call: Call) -> Result<Reply> {
    let seat = system::own_seat(&call)?;
    match call.args.owned("refused") {
        Some(why) => call.engine.change(|model| model.hand_in_refused(seat, why)),
        None => call.engine.link_changed(seat, call.args.owned("outage")),
    }
    Ok(Reply::new((), ""))
}
