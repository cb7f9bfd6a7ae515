//! `wave finish`: sum up, prune what is merged and clean, tell the planner, and offer the next wave.

use serde_json::json;

use super::call::{WORKSPACE, YES};
use super::format::{UNKNOWN, counted, table};
use super::*;
use crate::model::*;

/// At three characters or more to a token, this keeps the planner's summary under 2,000 tokens.
const LONGEST_SUMMARY: usize = 5000;

pub const VERBS: &[Verb] =
    &[Verb::server("wave finish", "Sum up the wave, and prune the lanes that are merged", Who::Leads, |call| {
        Box::pin(finish(call))
    })
    .with(&[WORKSPACE, YES])];

struct Finished {
    task: Task,
    spend: Option<Spend>,
    /// Why its worktree stays.
    kept: Option<String>,
}

struct Summary {
    json: serde_json::Value,
    gist: String,
    /// Each lane, and the worktrees that were kept before.
    details: String,
    has_kept: bool,
    next: Vec<String>,
}

impl Summary {
    fn into_reply(self) -> Reply {
        let Self { json, gist, details, next, .. } = self;
        let next = if next.is_empty() {
            String::new()
        } else {
            format!("\nNext: {}. Run `seatmux wave start`.", next.join(", "))
        };
        Reply::new(json, brief::paragraphs([details, gist + &next]))
    }
}

async fn finish(call: Call) -> Result<Reply> {
    let summary = sum_up(&call).await?;
    if summary.next.is_empty() || !call.can_prompt() {
        return Ok(summary.into_reply());
    }
    let Summary { json, gist, details, next, .. } = summary;
    let question = format!("Start the next wave ({})?", brief::some_files(&next));
    let said = match call.confirm(brief::paragraphs([details, gist]), &question, "yes").await {
        Ok(()) => wave_start::start(&call, &next).await?.text,
        Err(_) => "`seatmux wave start` starts it when you are ready.".into(),
    };
    Ok(Reply::new(json, said))
}

/// Does what an answer in the inbox has ordered.
pub(super) async fn carry_out(
    asker: &Call,
    WaveOrder { workspace, folder, finishes, starts }: WaveOrder,
) -> Result<Reply> {
    let (name, plan) =
        (asker.engine.model().workspaces[workspace].name.clone(), starts.as_ref().map(|next| &next.plan));
    let Command { verb, args } = Command::new("wave start", json!({ "workspace": name, "file": plan }))?;
    let mut caller = asker.caller.clone();
    caller.origin.cwd = folder;
    let call = Call { engine: asker.engine.clone(), args: Args::checked(verb, args)?, actor: asker.actor, caller };
    let Some(next) = starts else { return sum_up(&call).await.map(Summary::into_reply) };
    let summary = if finishes { Some(sum_up(&call).await?) } else { None };
    let started = wave_start::start(&call, &next.tasks).await?;
    let text = match summary {
        None => started.text,
        Some(Summary { gist, has_kept: false, .. }) if call.can_prompt() => format!("{gist} {}", started.text),
        Some(Summary { details, gist, .. }) => brief::paragraphs([details, gist, started.text]),
    };
    Ok(Reply { text, ..started })
}

async fn sum_up(call: &Call) -> Result<Summary> {
    let (engine, workspace) = (&call.engine, wave::workspace_with_wave(call)?);
    engine.review_cosigned(workspace).await;
    let (ended, open): (Vec<_>, Vec<_>) = engine.model().lanes(workspace).cloned().partition(Task::has_ended);
    let was_kept = |task: &&Task| {
        task.workspace == workspace && task.archived && !task.lane.is_borrowed && task.lane.worktree.exists()
    };
    let is_reused = |old: &Task| open.iter().chain(&ended).any(|task| task.lane.worktree == old.lane.worktree);
    let kept_before = engine
        .model()
        .tasks
        .iter()
        .filter(was_kept)
        .filter(|old| !is_reused(old))
        .map(|task| (task.lane.worktree.clone(), task.clone()))
        .collect();
    let mut finished = Vec::new();
    engine.change(|model| ended.iter().for_each(|task| model.dismiss_seats(task.id)));
    for task in ended {
        let kept = put_away(engine, &task).await;
        let spend = engine.model().spend_on(task.id);
        finished.push(Finished { task, spend, kept });
    }
    let plan = wave_plan::load_plan(call).await.ok();
    let next = plan.and_then(|(plan, _)| wave_plan::upcoming(call, &plan)).map(|next| next.tasks).unwrap_or_default();
    let total: Spend = finished.iter().filter_map(|lane| lane.spend).sum();
    let (gist, lanes) = (gist(&finished, &open, total), lanes(&engine.model(), &finished, &open));
    // A planner that was told how to start the next wave would do so.
    let left = if next.is_empty() { String::new() } else { format!("\nNext: {}.", next.join(", ")) };
    tell_planner(call, workspace, &format!("{gist}{left}"), &lanes, &finished);
    let each = finished.iter().map(|Finished { task, spend, kept }| {
        json!({ "task": task.name, "stage": task.stage, "rounds": task.lane.round, "cost": spend.and_then(Spend::cost), "kept": kept })
    });
    let open: Vec<_> = open.iter().map(|task| &task.name).collect();
    let json = json!({ "lanes": each.collect::<Vec<_>>(), "open": open, "next": next, "tokens": total.tokens, "cost": total.cost() });
    let pruned_again = prune_again(engine, kept_before).await;
    let has_kept = !pruned_again.is_empty() || finished.iter().any(|lane| lane.kept.is_some());
    Ok(Summary { json, gist, details: brief::paragraphs([lanes, pruned_again]), has_kept, next })
}

/// Waits for its seats to end, prunes it and takes it off the screen. Says why its worktree stays, if it does.
pub(super) async fn put_away(engine: &Engine, task: &Task) -> Option<String> {
    let seats: Vec<_> = engine.model().seats_of(task.id).map(|seat| seat.id).collect();
    engine.ended(&seats).await;
    let kept = engine.prune_lane(task.id).await.unwrap_or_else(|error| Some(error.message));
    engine.change(|model| model.archive(task.id, kept.as_deref().unwrap_or("pruned")));
    kept
}

/// Worktrees that an earlier `wave finish` kept may be clean by now.
async fn prune_again(engine: &Engine, kept: std::collections::BTreeMap<std::path::PathBuf, Task>) -> String {
    let mut lines = Vec::new();
    for (worktree, task) in kept {
        lines.push(match engine.prune_lane(task.id).await.unwrap_or_else(|error| Some(error.message)) {
            None => format!("Pruned {}, which was kept before.", task.name),
            Some(why) => {
                format!("Still kept, as {why}. To drop it: git worktree remove --force {}", worktree.display())
            }
        });
    }
    lines.join("\n")
}

fn gist(finished: &[Finished], open: &[Task], total: Spend) -> String {
    let count = |stage| finished.iter().filter(|lane| lane.task.stage == stage).count();
    let mut gist = format!("{} of {} merged", count(Stage::Merged), counted(finished.len() + open.len(), "task"));
    if count(Stage::Reported) > 0 {
        gist += &format!(" and {} reported", count(Stage::Reported));
    }
    if total.tokens.total() > 0 {
        gist += &format!(", for {} tokens and {} at list price", tokens(total.tokens.total()), dollars(total));
    }
    gist + "."
}

/// What is left comes first, so that a summary that must be cut keeps it.
fn lanes(model: &Model, finished: &[Finished], open: &[Task]) -> String {
    let row = |task: &Task, spend: Option<Spend>, worktree: String| {
        let note = task.note.as_ref().map(|note| format!(" ({})", headline(note, 80))).unwrap_or_default();
        [
            task.name.clone(),
            format!("{}{note}", task.stage),
            task.lane.round.to_string(),
            spend.map_or(UNKNOWN.into(), dollars),
            worktree,
        ]
    };
    let ended = finished.iter().map(|Finished { task, spend, kept }| match kept {
        Some(why) => row(task, *spend, format!("kept {}: {why}", task.lane.worktree.display())),
        None => row(task, *spend, if task.lane.is_borrowed { "yours" } else { "pruned" }.into()),
    });
    let rows: Vec<_> =
        open.iter().map(|task| row(task, model.spend_on(task.id), "still open".into())).chain(ended).collect();
    if rows.is_empty() { String::new() } else { table(["TASK", "STAGE", ">ROUNDS", ">COST", "WORKTREE"], rows) }
}

fn tell_planner(call: &Call, workspace: WorkspaceId, gist: &str, lanes: &str, finished: &[Finished]) {
    let reports = finished.iter().filter_map(|Finished { task, .. }| {
        Some(format!("{} reported: {}", task.name, headline(task.lane.report.as_ref()?, 300)))
    });
    let lanes =
        lanes.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join("\n");
    let mut summary =
        brief::paragraphs([format!("A wave of your plan has finished. {gist}"), lanes].into_iter().chain(reports));
    if summary.len() > LONGEST_SUMMARY {
        summary.truncate(summary.floor_char_boundary(LONGEST_SUMMARY));
        summary += "\n… the rest is in `seatmux ledger`.";
    }
    call.engine.change(|model| {
        let is_planner =
            |seat: &&Seat| seat.role == Role::Planner && seat.exit.is_none() && Some(seat.id) != call.actor.seat();
        let planner = model.seats_in(workspace).filter(is_planner).last().filter(|_| !finished.is_empty());
        planner.map(|planner| planner.id).map(|planner| model.send(planner, summary, call.actor))
    });
}
