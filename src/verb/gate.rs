//! The gate's verbs: a builder's `done`, a verifier's `verdict`, and `merge`.

use serde_json::json;
use strum::VariantNames;

use super::call::YES;
use super::*;
use crate::git::Git;
use crate::model::*;

pub const VERBS: &[Verb] = &[
    Verb::server("done", "Hand in the lane's commit for checks and a verdict", Who::Only(Role::Builder), |call| {
        Box::pin(done(call))
    })
    .with(&[
        Param::positional(
            "summary",
            Kind::LongText,
            "What was done, in a line or two; for an investigation, the whole report",
        )
        .optional(),
        Param::flag("commit", "Commit all changes first, with the summary as the message"),
        Param::named("task", Kind::Task, "For a person; default: the task of the current worktree").in_form(),
    ]),
    Verb::server("verdict", "Rule on the commit that you were given", Who::Only(Role::Verifier), |call| {
        Box::pin(verdict(call))
    })
    .with(&[
        Param::positional("verdict", Kind::Choice(Verdict::VARIANTS), "Only a cosigned commit merges"),
        Param::positional("reason", Kind::LongText, "Your evidence; a failure's reason goes to the builder"),
        Param::named("met", Kind::Text, "`N: evidence` that acceptance criterion N holds; one for each").many(),
        Param::named("unmet", Kind::Text, "`N: evidence` that it does not").many(),
    ]),
    Verb::server("merge", "Merge a cosigned lane into its target", Who::Leads, |call| Box::pin(merge(call))).with(&[
        Param::positional("task", Kind::Task, "The lane's task"),
        Param::named("method", Kind::Choice(Method::VARIANTS), "Default: the project's"),
        Param::flag("force", "Merge its branch as it is, without checks or a verdict; for a person only"),
        YES,
    ]),
    Verb::server("revert", "Undo a lane's merge with a new commit, if the checks still pass", Who::Person, |call| {
        Box::pin(revert(call))
    })
    .with(&[Param::positional("task", Kind::Task, "The merged task"), YES]),
];

fn own_task(call: &Call) -> Result<Task> {
    let model = call.engine.model();
    let task = match (call.actor, call.args.get("task")) {
        (Actor::Seat(seat, _), _) => model.seats[seat].task.map(|task| &model.tasks[task]),
        (Actor::Person, Some(name)) => return call.task(name),
        (Actor::Person, None) => {
            model.tasks.iter().rfind(|task| task.has_lane() && call.caller.origin.cwd.starts_with(&task.lane.worktree))
        }
    };
    let hint = if call.actor == Actor::Person {
        "run it in a lane's worktree, or add --task"
    } else {
        "just end your turn with your reply"
    };
    task.cloned().ok_or_else(|| ErrorKind::Refused.because("there is no task here to hand in").hint(hint))
}

/// The tip of the lane's branch, and what it would bring to the target.
pub(super) async fn new_work(call: &Call, task: &Task, git: &Git) -> Result<(Commit, DiffSize)> {
    let charter = call.engine.model().charter(task).clone();
    let (commit, tip, target) = (git.tip(&task.lane.branch).await?, git.mainline(&charter).await?, charter.mainline());
    if git.contains(&tip, &commit).await? {
        return Err(ErrorKind::Refused.because(format!("{} has no commit that {target} lacks", task.lane.branch)));
    }
    let diff = git.diff_size(&tip, &commit).await?;
    Ok((commit, diff))
}

async fn done(call: Call) -> Result<Reply> {
    let task = own_task(&call)?;
    call.engine.model().check_may_hand_in(task.id)?;
    let is_out_of_rounds =
        task.stage == Stage::Blocked && task.lane.round >= call.engine.model().charter(&task).rules.max_rounds;
    if is_out_of_rounds && call.actor != Actor::Person {
        return Err(ErrorKind::Refused
            .because(format!("{} is out of rounds, and waits for a decision", task.name))
            .hint("end your turn"));
    }
    if task.contract.route == Route::Investigate {
        let report = call
            .args
            .get("summary")
            .ok_or_else(|| ErrorKind::Usage.because("an investigation hands in its report: give it as the summary"))?;
        call.engine.change(|model| model.hand_in_report(task.id, report.into()))?;
        return Ok(Reply::new(json!({ "task": task.name }), "The report is in. End your turn."));
    }
    if call.engine.model().charter(&task).is_local {
        let summary = call.args.get("summary").unwrap_or(&task.contract.title).into();
        call.engine.change(|model| {
            model.hand_in(task.id, Commit::in_place(task.lane.round + 1), summary, DiffSize::default())
        })?;
        return Ok(Reply::new(
            json!({ "task": task.name }),
            "Handed in. End your turn: you will get a message if a check fails.",
        ));
    }
    if task.contract.route == Route::Full && task.lane.spec != Spec::Audited {
        if !task.lane.worktree.join(task.spec_file()).is_file() {
            return Err(ErrorKind::Refused.because(format!("write the spec first, in {}", task.spec_file())));
        }
        call.engine.change(|model| model.hand_in_spec(task.id))?;
        return Ok(Reply::new(
            json!({ "task": task.name }),
            "The spec goes to its audit. End your turn: you will get a message.",
        ));
    }
    call.engine.clear_up_after_last_server().await;
    let (git, summary) =
        (call.engine.lane_git(&task, &task.lane.worktree), call.args.get("summary").unwrap_or(&task.contract.title));
    let commit_as = call.args.flag("commit").then_some(summary);
    match call.engine.far_lane(&task)? {
        Some(far) => far.bring_home(commit_as).await?,
        None => git.settle_on(&task.lane.branch, commit_as).await?,
    }
    let (commit, diff) = new_work(&call, &task, &git).await?;
    call.engine.change(|model| model.hand_in(task.id, commit.clone(), summary.into(), diff))?;
    let text = format!("Handed in {}. End your turn: you will get a message if anything is wrong.", commit.short());
    Ok(Reply::new(json!({ "task": task.name, "commit": commit }), text))
}

async fn verdict(call: Call) -> Result<Reply> {
    let Some(seat) = call.actor.seat() else {
        return Err(ErrorKind::Refused
            .because("only a lane's verifier gives a verdict")
            .hint("a person can `seatmux merge TASK --force`"));
    };
    let (verdict, reason) = (call.args.text("verdict").parse().cannot("read the verdict")?, call.args.text("reason"));
    check_message(reason)?;
    let ticks = |name, is_met| call.args.list(name).into_iter().map(move |text| tick(&text, is_met));
    let ticks = ticks("met", true).chain(ticks("unmet", false)).collect::<Result<_>>()?;
    let task = call.engine.change(|model| model.rule(seat, Ruling { verdict, reason: reason.into(), ticks }))?;
    let task = &call.engine.model().tasks[task].name;
    Ok(Reply::new(json!({ "task": task, "verdict": verdict }), format!("{task}: {verdict}. End your turn.")))
}

fn tick(text: &str, is_met: bool) -> Result<Tick> {
    let (number, evidence) = text.split_once([':', '=', ' ']).unwrap_or((text, ""));
    let criterion = number.parse().ok().filter(|_| !evidence.trim().is_empty());
    let unclear = || {
        ErrorKind::Usage.because(format!("{:?} is no tick", headline(text, 40))).hint("write it as \"2: the evidence\"")
    };
    Ok(Tick { criterion: criterion.ok_or_else(unclear)?, is_met, evidence: evidence.trim().into() })
}

async fn merge(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    let (name, Charter { repo, target, .. }) = (&task.name, call.engine.model().charter(&task).clone());
    let method = call.args.parsed("method")?;
    if !call.args.flag("force") || task.stage == Stage::Merged {
        call.engine.change(|model| model.merge(task.id, call.actor, method))?;
    } else if call.actor == Actor::Person {
        call.engine.model().check_may_hand_in(task.id)?;
        let (commit, diff) = new_work(&call, &task, &call.engine.git(task.workspace, &repo)).await?;
        let intro = format!("{name} is {}. Its branch ends at {}, {diff}.", task.stage, commit.short());
        call.confirm(intro, &format!("Merge it into {target} without checks or a verdict?"), "no").await?;
        call.engine.change(|model| model.force_merge(task.id, commit, method))?;
    } else {
        return Err(ErrorKind::Refused.because("only a person may force a merge"));
    }
    let ended = call
        .engine
        .until(|model| Some(&model.tasks[task.id]).filter(|task| task.stage != Stage::Merging).cloned())
        .await;
    let Some(Landed { commit: landed, .. }) = &ended.lane.landed else {
        let error = ErrorKind::Refused.because(format!("{name} was not merged: {}", ended.note.unwrap_or_default()));
        return Err(error.hint(match ended.stage {
            Stage::Cosigned => "mend that and merge again, or try another --method",
            Stage::Blocked => "it is in the inbox",
            _ => "it is back with its builder",
        }));
    };
    let note = ended.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
    let was_last = call.engine.model().lanes(ended.workspace).all(Task::has_ended);
    let next = if was_last { "; `wave finish` sums up and offers the next wave" } else { "" };
    Ok(Reply::new(
        json!({ "task": name, "stage": ended.stage, "commit": landed }),
        format!("merged {name} into {target} as {}{note}{next}", landed.short()),
    ))
}

async fn revert(call: Call) -> Result<Reply> {
    let task = call.task(call.args.text("task"))?;
    let (name, target) = (&task.name, call.engine.model().charter(&task).target.clone());
    if task.stage != Stage::Merged {
        return Err(ErrorKind::Refused.because(format!(
            "{name} is not merged: it is {}",
            task.note.as_ref().unwrap_or(&task.stage.to_string())
        )));
    }
    if call.can_prompt() {
        call.confirm(String::new(), &format!("Undo {name} in {target}?"), "no").await?;
    }
    // Once begun it must end, whether or not the caller stays.
    let commit = tokio::task::spawn_local(call.engine.clone().revert_lane(task.id)).await.cannot("revert")??;
    Ok(Reply::new(
        json!({ "task": name, "commit": commit }),
        format!("reverted {name} in {target} as {}", commit.short()),
    ))
}
