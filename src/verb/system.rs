//! Verbs about seatmux itself, and the plumbing that it calls from inside seats.

use serde_json::json;

use super::format::counted;
use super::*;
use crate::engine::Parting;
use crate::model::*;
use crate::wire::VERSION;

const AGENT: Param = Param::positional("agent", Kind::Agent, "The agent");

pub const VERBS: &[Verb] = &[
    Verb::new("attach", "Open the canvas; plain `seatmux` does the same", Who::Person, Run::Local(Local::Attach))
        .with(stream::ATTACH),
    Verb::new("demo", "Run a whole wave on a scratch repo, with scripted agents", Who::Person, Run::Local(Local::Demo)),
    Verb::new(
        "doctor",
        "Check the terminal, the config, git, gh, sshd, each agent and each host",
        Who::Person,
        Run::Local(Local::Doctor),
    )
    .with(&[Param::named("port", Kind::Text, "That of sshd; 22 by default")]),
    Verb::new(
        "config",
        "Print every setting, with its default and its meaning",
        Who::Person,
        Run::Local(Local::Config),
    ),
    Verb::new(
        "completions",
        "Print the script that completes verbs and names in a shell",
        Who::Person,
        Run::Local(Local::Completions),
    )
    .with(&[Param::positional("shell", Kind::Choice(&["bash", "zsh", "fish"]), "The shell")]),
    Verb::new("man", "Print the man page; read it with `seatmux man | man -l -`", Who::Person, Run::Local(Local::Man))
        .with(&[Param::flag("markdown", "As Markdown")]),
    Verb::server("guide", "Print the guide that teaches an agent the verbs", Who::Anyone, |_| {
        Box::pin(async { Ok(guide()) })
    }),
    Verb::new(
        "mcp",
        "Offer the caller's verbs as MCP tools, on standard input and output",
        Who::Anyone,
        Run::Local(Local::Mcp),
    ),
    Verb::new(
        "events",
        "Print each change of status and ledger entry, as JSON lines",
        Who::Anyone,
        Run::Local(Local::Events),
    ),
    Verb::server("server status", "Show the server's process and version", Who::Anyone, |call| {
        Box::pin(server_status(call))
    }),
    Verb::server("server upgrade", "Move every seat to a new binary, without stopping any", Who::Person, |call| {
        Box::pin(server_upgrade(call))
    })
    .with(&[Param::positional("binary", Kind::Path, "Default: the one that you ran").optional()]),
    Verb::server("server stop", "Stop the server, if no seat runs", Who::Person, |call| Box::pin(server_stop(call)))
        .with(&[Param::flag("all", "Stop every seat first").in_form()]),
    Verb::server("banner", "Set a line that all who look at the workspace see", Who::Person, |call| {
        Box::pin(banner(call))
    })
    .with(&[Param::positional("text", Kind::Text, "Without it, the line goes").optional(), call::WORKSPACE]),
    Verb::server("hook", "Take an agent's hook", Who::Plumbing, |call| Box::pin(hook(call)))
        .with(&[AGENT, Param::named("payload", Kind::LongText, "Its JSON")]),
    Verb::server("launch", "Say how to run an agent that was typed into a shell", Who::Plumbing, |call| {
        Box::pin(launch(call))
    })
    .with(&[
        AGENT,
        Param::named("pid", Kind::Text, "The process that will become it"),
        Param::trailing("typed", "Its arguments"),
    ]),
    Verb::new(
        "channel",
        "Print the seat's messages, for its agent's plugin",
        Who::Plumbing,
        Run::Local(Local::Channel),
    ),
    Verb::server("role", "Name the caller's role", Who::Plumbing, |call| Box::pin(role(call))),
];

pub fn guide() -> Reply {
    let text = include_str!("../../assets/guide.md").trim_end();
    Reply::new(json!({ "text": text }), text)
}

async fn server_status(call: Call) -> Result<Reply> {
    let (pid, seats, data) = (std::process::id(), call.engine.model().seats.iter().len(), &call.engine.paths.data);
    let (keeper, binary) = (&call.engine.record, &call.engine.binary);
    let mut text = format!("seatmux {VERSION}, process {pid}, {}, data in {}", counted(seats, "seat"), data.display());
    if keeper.version != VERSION {
        text += &format!("\nits keeper, process {}, is of {}, which works with it", keeper.pid, keeper.version);
    }
    if let Some(failure) = &keeper.last_failure {
        text += &format!("\nit replaced one that failed: {failure}");
    }
    let json =
        json!({ "pid": pid, "version": VERSION, "seats": seats, "data": data, "binary": binary, "keeper": keeper });
    Ok(Reply::new(json, text))
}

async fn server_upgrade(call: Call) -> Result<Reply> {
    let binary = call.args.get("binary").map_or_else(|| call.engine.binary.clone(), |path| call.path(path));
    let version = call.engine.upgrade(binary.clone()).await?;
    let seats = call.engine.model().seats.iter().len();
    let text = format!("moved {} to seatmux {version}, {}", counted(seats, "seat"), binary.display());
    Ok(Reply::new(json!({ "version": version, "binary": binary, "seats": seats }), text))
}

async fn server_stop(call: Call) -> Result<Reply> {
    let running = call.engine.model().seats.iter().filter(|seat| seat.exit.is_none()).count();
    if running > 0 && !call.args.flag("all") {
        let error = ErrorKind::Refused.because(format!("the server holds {}", counted(running, "running seat")));
        return Err(error.hint("add --all to stop every seat too"));
    }
    // The caller may sit in one of the seats, and end with it.
    let (engine, stopped) = (call.engine.clone(), format!("stopped the server and {}", counted(running, "seat")));
    _ = tokio::task::spawn_local(async move {
        let seats = engine.change(Model::close_all);
        engine.ended(&seats).await;
        engine.saved().await;
        engine.part(Parting::Stop);
    })
    .await;
    Ok(Reply::new(json!({ "stopped": running }), stopped))
}

async fn banner(call: Call) -> Result<Reply> {
    let (workspace, text) = (call.open_home()?, call.args.get("text").map(|text| headline(text, 200)));
    call.engine.change(|model| model.set_banner(workspace, text.clone()));
    Ok(Reply::new(json!({ "banner": text }), ""))
}

pub(super) fn own_seat(call: &Call) -> Result<SeatId> {
    call.caller.origin.seat.ok_or_else(|| ErrorKind::Refused.because("this runs only in a seat"))
}

async fn hook(call: Call) -> Result<Reply> {
    let payload = serde_json::from_str(call.args.text("payload")).cannot("read the hook")?;
    call.engine.take_hook(own_seat(&call)?, call.args.text("agent"), &payload)?;
    call.engine.let_typing_land(own_seat(&call)?).await;
    Ok(Reply::new((), ""))
}

async fn launch(call: Call) -> Result<Reply> {
    let (pid, env) = (call.args.parsed("pid")?.unwrap_or_default(), call.caller.origin.env.clone());
    let invocation =
        call.engine.launch_typed(own_seat(&call)?, pid, call.args.text("agent"), call.args.list("typed"), env)?;
    Ok(Reply::new((invocation.argv, invocation.env), ""))
}

async fn role(call: Call) -> Result<Reply> {
    Ok(Reply::new((), if let Actor::Seat(_, role) = call.actor { role.to_string() } else { String::new() }))
}
