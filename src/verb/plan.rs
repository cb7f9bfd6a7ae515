//! Making a plan with a planner, and auditing one.

use serde_json::json;

use super::call::{TIMEOUT, WORKSPACE};
use super::charter::{EFFORT, MODEL, crew_for};
use super::format::counted;
use super::*;
use crate::engine::{Audit, Audited};
use crate::model::*;

const USUAL_ROUNDS: u32 = 3;
const MOST_ROUNDS: u32 = 20;
const PLANNER: Param =
    Param::named("agent", Kind::Agent, "The planner's agent; default: the first installed").in_form();

pub const VERBS: &[Verb] = &[
    Verb::server("plan", "Seat a planner, which turns an idea or a spec into a plan", Who::Leads, |call| {
        Box::pin(plan(call))
    })
    .with(&[
        Param::positional("idea", Kind::LongText, "What you want built").optional(),
        Param::named("import", Kind::Path, "A spec in any other form, to turn into a plan"),
        PLANNER,
        MODEL.in_form(),
        EFFORT,
        WORKSPACE,
    ]),
    Verb::server(
        "audit",
        "Have two vendors' models attack a plan or spec, and its author answer",
        Who::Leads,
        |call| Box::pin(audit(call)),
    )
    .with(&[
        Param::positional("file", Kind::Path, "The plan or spec"),
        Param::named("rounds", Kind::Text, "At most this many; 3 by default").in_form(),
        Param::named(
            "seat",
            Kind::Seat,
            "Its author; default: the calling agent, else the workspace's planner, else a new one",
        ),
        TIMEOUT,
        WORKSPACE,
    ]),
];

/// The project's rules if they are trusted, which planning needs only for its agents and prompts.
pub(super) fn known_rules(call: &Call) -> Rules {
    let model = call.engine.model();
    model.project_around(&call.caller.origin.cwd).and_then(|project| project.trusted.clone()).unwrap_or_default()
}

fn existing(call: &Call, name: &str) -> Result<std::path::PathBuf> {
    let file = call.path(call.args.text(name));
    if file.exists() {
        Ok(file)
    } else {
        Err(ErrorKind::NotFound.because(format!("there is no file {}", file.display())))
    }
}

fn seat_planner(call: &Call, prompt: Option<String>) -> Result<SeatId> {
    let (planner, _) =
        crew_for(call, &call.engine.current_settings()?.agents, &Rules::default(), Wish::of(&call.args))?;
    let (workspace, origin) = (call.open_home()?, &call.caller.origin);
    let seat = call.engine.change(|model| {
        let name = model.free_seat_name(workspace, "planner");
        let parent = origin.seat.filter(|&parent| model.seats.get(parent).is_some());
        model.add_seat(NewSeat {
            parent,
            prompt,
            ..NewSeat::hired(planner, Role::Planner, name, workspace, origin.cwd.clone())
        })
    })?;
    call.engine.set_seat_environment(seat, origin.env.clone());
    Ok(seat)
}

async fn plan(call: Call) -> Result<Reply> {
    let spec = call.args.flag("import").then(|| existing(&call, "import")).transpose()?;
    let spec = spec.map(|spec| {
        format!("Turn {} into a plan. Keep every requirement, and ask only about what it leaves open.", spec.display())
    });
    let request = brief::paragraphs(spec.into_iter().chain(call.args.owned("idea")));
    if request.is_empty() {
        return Err(ErrorKind::Usage
            .because("say what to plan")
            .hint("run `seatmux plan \"an idea\"`, or `seatmux plan --import FILE`"));
    }
    let (settings, origin) = (call.engine.settings(), &call.caller.origin);
    let listed = |names: &[String]| if names.is_empty() { "its own".into() } else { names.join(", ") };
    let agents = installed_agents(&settings.agents, &origin.env, &origin.cwd).map(|agent| {
        format!("- {}: models {}; efforts {}\n", agent.name, listed(&agent.models), listed(&agent.efforts))
    });
    let request = brief::in_own_prompt(&known_rules(&call), Role::Planner, request);
    let seat = seat_planner(
        &call,
        Some(format!("{request}\n\nThe agents that can build here:\n{}", agents.collect::<String>())),
    )?;
    let started = spawn::started(&call, seat).await?;
    let text = format!(
        "{} has it. Its questions and its plan will be in the inbox.{}",
        started.text,
        way_to(&call, &started.text)
    );
    Ok(Reply { text, ..started })
}

/// How to reach a seat, for a caller who is not at a screen.
pub(super) fn way_to(call: &Call, seat: &str) -> String {
    if call.caller.workspace.is_some() {
        String::new()
    } else {
        format!(" Talk to it with `seatmux attach --focus {seat}`.")
    }
}

async fn audit(call: Call) -> Result<Reply> {
    let (file, rounds) = (existing(&call, "file")?, call.args.parsed("rounds")?.unwrap_or(USUAL_ROUNDS));
    if !(1..=MOST_ROUNDS).contains(&rounds) {
        return Err(ErrorKind::Usage.because(format!("--rounds takes a number from 1 to {MOST_ROUNDS}")));
    }
    call.args.duration("timeout")?;
    let (one, other) = crew_for(&call, &call.engine.current_settings()?.agents, &known_rules(&call), Wish::default())?;
    let one_vendor =
        if one.vendor == other.vendor { " Only one vendor is installed, so both auditors were its." } else { "" };
    let named = call.args.flag("seat").then(|| call.directed_seat()).transpose()?;
    if let Some(shell) = named.as_ref().filter(|seat| seat.agent.is_none()) {
        return Err(ErrorKind::Refused.because(format!("{} is no agent, so it cannot answer findings", shell.name)));
    }
    let planner = || {
        Some(
            call.engine
                .model()
                .seats_in(call.home()?)
                .filter(|seat| seat.role == Role::Planner && seat.exit.is_none())
                .last()?
                .id,
        )
    };
    let author = named
        .map(|seat| seat.id)
        .or(call.actor.seat())
        .or_else(planner)
        .map_or_else(|| seat_planner(&call, None), Ok)?;
    call.engine.set_environment(call.engine.model().seats[author].workspace, call.caller.origin.env.clone());
    let (engine, is_own) = (call.engine.clone(), call.actor.seat() == Some(author));
    let audited = tokio::task::spawn_local(async move {
        let audited = engine.audit(Audit { file, rounds, author, auditors: [one, other] }).await;
        if is_own {
            let outcome = audited.as_ref().map_or_else(|error| format!("The audit failed: {error}"), describe);
            _ = engine.change(|model| model.send(author, outcome, Sender::Engine));
        }
        audited
    });
    // An author cannot answer findings while it waits for this verb.
    if is_own {
        return Ok(Reply::new(
            json!({}),
            "The audit has begun. End your turn: its findings and its outcome will come as messages.",
        ));
    }
    let audited = call.within_timeout(audited, "the audit goes on").await?.cannot("audit")??;
    Ok(Reply::new(&audited, describe(&audited) + one_vendor).needs_someone_if(!audited.open().is_empty()))
}

fn describe(audited: &Audited) -> String {
    let rounds = audited.rounds.iter().zip(1..).map(|(findings, round)| {
        findings.iter().fold(format!("Round {round}: {}", counted(findings.len(), "finding")), |list, finding| {
            format!("{list}\n- {finding}")
        })
    });
    let ending = if audited.open().is_empty() {
        "No finding is left."
    } else {
        "The rounds ran out: the author's last answer is unchecked."
    };
    brief::paragraphs(rounds.chain([ending.into()]))
}
