//! `seatmux demo`: a whole wave on a scratch repo, under a server of its own. Only the agents are scripted.

mod actor;
mod scratch;

use std::io::IsTerminal;
use std::time::Duration;

use serde_json::Value;
use tokio::signal::unix::{SignalKind, signal};

pub use self::actor::play_agent;
use self::scratch::Scratch;
use super::print_line;
use crate::model::{Context, Entry, ErrorKind, Result, headline};

pub const AGENT_ARGUMENT: &str = "--demo-agent";

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// How long the scripted agents dwell on each step, so that a person can follow.
const PACE_ON_SCREEN: Duration = Duration::from_millis(1700);
/// How long the question waits for the person before the demo answers it.
const PATIENCE: Duration = Duration::from_secs(20);
const BANNER: &str = "Demo: agents and tokens are scripted. Terminals, git and the gate are real.";
const LAST_BANNER: &str = "Demo over: scripted agents, five real merges. Ctrl+Space then d cleans up.";

pub fn run(as_json: bool) -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the demo")?;
    runtime.block_on(async {
        let [mut interrupt, mut hangup, mut terminate] =
            [SignalKind::interrupt(), SignalKind::hangup(), SignalKind::terminate()].map(signal).map(Result::ok);
        let is_on_screen = !as_json && std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let scratch = Scratch::new(if is_on_screen { PACE_ON_SCREEN } else { Duration::ZERO })?;
        scratch.verb(&["trust", "--yes"])?;
        scratch.verb(&["banner", BANNER])?;
        let prompt = "Rework the checkout, as plan.md says.";
        scratch.verb(&[
            "spawn",
            "--name",
            "lead",
            "--agent",
            "script-a",
            "--role",
            "orchestrator",
            "--prompt",
            prompt,
        ])?;
        let show = async { if is_on_screen { on_screen(&scratch).await } else { as_lines(&scratch, as_json).await } };
        tokio::select! {
            shown = show => shown.map(|()| 0),
            Some(()) = async { interrupt.as_mut()?.recv().await } => Ok(130),
            Some(()) = async { hangup.as_mut()?.recv().await } => Ok(129),
            Some(()) = async { terminate.as_mut()?.recv().await } => Ok(143),
        }
    })
}

async fn on_screen(scratch: &Scratch) -> Result<()> {
    let mut client =
        tokio::process::Command::from(scratch.seatmux(&["attach", "--focus", "lead"])).spawn().cannot("attach")?;
    let direct = async {
        // The person may do anything meanwhile, such as stop a seat. The canvas then shows where things stand.
        if follow(scratch, PATIENCE, || Ok(())).await.is_ok() {
            _ = scratch.verb(&["banner", LAST_BANNER]);
        }
        std::future::pending().await
    };
    tokio::select! {
        left = client.wait() => drop(left.cannot("attach")?),
        () = direct => {}
    }
    print_line(std::io::stdout(), "The demo has cleaned up. To begin for real, run `seatmux` in a repo of yours.");
    Ok(())
}

async fn as_lines(scratch: &Scratch, as_json: bool) -> Result<()> {
    let mut shown = 0;
    let mut show_progress = || {
        let ledger: Vec<Entry> =
            serde_json::from_value(scratch.verb(&["ledger", "--last", "1000"])?).cannot("read the ledger")?;
        for Entry { kind, seat, task, text, .. } in ledger.iter().skip(shown).filter(|_| !as_json) {
            let line = format!(
                "{:<12}{kind:<11}{}",
                seat.as_ref().or(task.as_ref()).map_or("", String::as_str),
                headline(text, 80)
            );
            print_line(std::io::stdout(), line.trim_end());
        }
        shown = ledger.len();
        Ok(())
    };
    if !as_json {
        print_line(std::io::stdout(), BANNER);
    }
    follow(scratch, Duration::ZERO, &mut show_progress).await?;
    show_progress()?;
    let finished =
        scratch.seatmux(&["wave", "finish"]).args(as_json.then_some("--json")).status().cannot("finish the wave")?;
    if finished.success() { Ok(()) } else { Err(finished).cannot("finish the wave") }
}

/// Returns once every lane is merged. A question that has waited for `patience` gets its first option.
async fn follow(scratch: &Scratch, patience: Duration, mut on_look: impl FnMut() -> Result<()>) -> Result<()> {
    let mut asked = None;
    loop {
        on_look()?;
        let lead_is_done = scratch.verb(&["list"])?[0]["status"] == "idle";
        for item in scratch.verb(&["inbox"])?.as_array().into_iter().flatten() {
            match item["kind"].as_str() {
                Some("question") if asked.get_or_insert_with(std::time::Instant::now).elapsed() >= patience => {
                    _ = scratch.verb(&[
                        "answer",
                        &item["id"].to_string(),
                        item["options"][0].as_str().unwrap_or_default(),
                    ]);
                }
                Some("blocked" | "failed" | "idle") => {
                    return Err(ErrorKind::Failed.because(format!("the demo is stuck: {item}")));
                }
                _ => {}
            }
        }
        if lead_is_done {
            let lanes = scratch.verb(&["wave", "status"])?["lanes"].take();
            let is_merged =
                |lanes: &Vec<Value>| !lanes.is_empty() && lanes.iter().all(|lane| lane["stage"] == "merged");
            return lanes
                .as_array()
                .filter(|lanes| is_merged(lanes))
                .map(drop)
                .ok_or(&lanes)
                .cannot("merge every lane");
        }
        tokio::time::sleep(LOOK_EVERY.max(patience / 40)).await;
    }
}
