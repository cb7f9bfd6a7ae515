//! The gate for work that began elsewhere: `task adopt` takes it in as a lane, and `verify` only rules on it.

use std::path::{Path, PathBuf};

use super::call::{TIMEOUT, WORKSPACE, YES};
use super::charter::{CRITERION, Draft, TEXT};
use super::*;
use crate::git::Git;
use crate::model::*;

const TARGET: Param = Param::named(
    "target",
    Kind::Text,
    "The branch that it is meant for; default: the project's, else the one checked out, else main",
);
const BY: Param = Param::named("agent", Kind::Agent, "The agent that wrote it, so that another vendor's verifies it");

pub const VERBS: &[Verb] = &[
    Verb::server("task adopt", "Take an existing seat, branch or pull request into the gate", Who::Leads, |call| {
        Box::pin(adopt(call))
    })
    .with(&[
        Param::named("seat", Kind::Seat, "An agent at work on a branch; it becomes the builder").in_form(),
        Param::named("branch", Kind::Text, "Default: the current one").in_form(),
        Param::named("pr", Kind::Text, "The number of an open pull request").in_form(),
        Param::named("name", Kind::Text, "Default: that of the seat or the branch"),
        TEXT,
        CRITERION,
        TARGET,
        BY,
        WORKSPACE,
        YES,
    ]),
    Verb::server(
        "verify",
        "Run the checks and a verifier on a branch, or on your uncommitted work",
        Who::Leads,
        |call| Box::pin(verify(call)),
    )
    .with(&[
        Param::positional("branch", Kind::Text, "Or any commit; default: the files as they are now").optional(),
        TEXT,
        CRITERION,
        TARGET,
        BY,
        TIMEOUT,
        WORKSPACE,
        YES,
    ]),
];

/// The repo's main checkout has the project's rules, and a draft whose target is a branch other than `branch`.
async fn draft<'a>(call: &'a Call, folder: &Path, branch: Option<&str>) -> Result<Draft<'a>> {
    let git = call.git(folder);
    let (repo, branches) = (git.main_checkout().await?, git.branches().await?);
    let checked_out = git.at(&repo).current_branch().await?.filter(|current| Some(current.as_str()) != branch);
    let customary = ["main", "master", "trunk"].into_iter().find(|name| branches.iter().any(|branch| branch == name));
    Draft::new(
        call,
        &repo,
        checked_out.clone().filter(|_| branch.is_some()).or(customary.map(String::from)).or(checked_out),
    )
    .await
}

fn contract(call: &Call, title: String, description: &str, route: Route) -> Contract {
    let otherwise =
        "No contract was written. Judge it by what it sets out to do: it must be correct, complete and tested.";
    let text =
        call.args.get("text").unwrap_or(if description.trim().is_empty() { otherwise } else { description }).into();
    Contract { title, text, criteria: call.args.list("criterion"), route, ..Contract::default() }
}

/// An agent that calls is taken to have written the work.
fn author(call: &Call, seat: Option<&Seat>) -> Wish {
    let model = call.engine.model();
    let agent = seat.or_else(|| model.seats.get(call.actor.seat()?)).and_then(|seat| seat.agent.as_ref());
    Wish { agent: call.args.owned("agent").or(agent.map(|agent| agent.name.clone())), ..Wish::default() }
}

async fn adopt(call: Call) -> Result<Reply> {
    let seat = call.args.flag("seat").then(|| call.directed_seat()).transpose()?;
    if let Some(seat) = seat.as_ref().filter(|seat| seat.agent.is_none() || seat.task.is_some() || seat.exit.is_some())
    {
        return Err(ErrorKind::Refused
            .because(format!("{} is no running agent without a task", seat.name))
            .hint("adopt its branch with --branch"));
    }
    let of_seat =
        seat.as_ref().map(|seat| call.engine.pane(seat.id).and_then(|pane| pane.folder()).unwrap_or(seat.cwd.clone()));
    let folder = of_seat.unwrap_or(call.caller.origin.cwd.clone());
    call.git(&folder).top_level().await?;
    if let Some(number) = call.args.parsed("pr")? {
        if seat.is_some() || call.args.flag("branch") {
            return Err(ErrorKind::Usage.because("--pr goes with neither --seat nor --branch"));
        }
        let draft = draft(&call, &folder, None).await?;
        let pull = pull::fetch(&call, &draft.git, &draft.charter, number).await?;
        return adopt_branch(&call, draft, &pull.branch, None, Some(&pull)).await;
    }
    let branch = call.args.owned("branch").or(call.git(&folder).current_branch().await?);
    let branch =
        branch.ok_or_else(|| ErrorKind::Refused.because("no branch is checked out").hint("name one with --branch"))?;
    adopt_branch(&call, draft(&call, &folder, Some(&branch)).await?, &branch, seat, None).await
}

async fn adopt_branch(
    call: &Call,
    mut draft: Draft<'_>,
    branch: &str,
    seat: Option<Seat>,
    pull: Option<&PullRequest>,
) -> Result<Reply> {
    let (git, target) = (draft.git.clone(), draft.charter.target.clone());
    if let Some(github) = draft.charter.github() {
        git.fetch(&github.remote, &target).await?;
    }
    let commit = match pull {
        Some(pull) => pull.head.clone(),
        None => git.tip(branch).await?,
    };
    let (tip, checkout) = (git.mainline(&draft.charter).await?, git.checkout_with(branch).await?);
    let has_it = |task: &&Task| {
        !task.has_ended() && task.lane.branch == branch && call.engine.model().charter(task).repo == draft.charter.repo
    };
    if let Some(name) = call.engine.model().tasks.in_play().find(has_it).map(|task| task.name.clone()) {
        return Err(ErrorKind::Refused.because(format!("{branch} is the branch of the lane {name} already")));
    }
    if branch == target {
        return Err(ErrorKind::Refused
            .because(format!("{branch} is the target itself"))
            .hint("name the branch with the work in --branch"));
    }
    let has_work = !git.contains(&tip, &commit).await?;
    if !has_work && seat.is_none() {
        return Err(ErrorKind::Refused.because(format!("{branch} has no commit that {target} lacks")));
    }
    let name = call.args.owned("name").or(seat.as_ref().map(|seat| seat.name.clone())).unwrap_or_else(|| slug(branch));
    let title = if has_work { git.subject(&commit).await? } else { branch.into() };
    let (title, description) = pull.and_then(|pull| pull.words.clone()).unwrap_or((title, String::new()));
    let mut task = draft.task(&name, contract(call, title, &description, Route::Fix), author(call, seat.as_ref()))?;
    (task.lane.branch, task.lane.is_borrowed, task.lane.is_adopted) = (branch.into(), checkout.is_some(), true);
    task.lane.worktree = checkout.unwrap_or(task.lane.worktree);
    draft.confirm(std::slice::from_ref(&task)).await?;
    git.add_worktree(&task.lane.worktree, branch, &commit).await?;
    let is_unfinished = match &seat {
        Some(seat) => !has_work || !seat.is_done() || !git.at(&task.lane.worktree).uncommitted().await?.is_empty(),
        None => false,
    };
    let work = (!is_unfinished).then_some((commit.clone(), git.diff_size(&tip, &commit).await?));
    let ids = draft.begin(vec![task], |model, ids| {
        pull.into_iter().for_each(|pull| model.pull_found(ids[0], pull));
        model.adopt(ids[0], tip, seat.map(|seat| seat.id), work)
    })?;
    let model = call.engine.model();
    let task = &model.tasks[ids[0]];
    Ok(Reply::new(wave::lane_json(&model, task), format!("{} is {}, on its way to {target}", task.name, task.stage)))
}

/// The commit to rule on, and what to call it.
async fn subject(call: &Call, here: &Git) -> Result<(Commit, String)> {
    match call.args.get("branch") {
        Some(branch) => Ok((here.resolve(branch).await?, branch.into())),
        None if here.uncommitted().await?.is_empty() => Ok((here.head().await?, "HEAD".into())),
        None => Ok((here.snapshot().await?, "uncommitted work".into())),
    }
}

async fn verify(call: Call) -> Result<Reply> {
    call.args.duration("timeout")?;
    let checkout: PathBuf = call.git(&call.caller.origin.cwd).top_level().await?;
    let (commit, title) = subject(&call, &call.git(&checkout)).await?;
    let mut draft = draft(&call, &checkout, None).await?;
    let (tip, target) = (draft.git.tip(&draft.charter.target).await?, draft.charter.target.clone());
    let diff = draft.git.diff_size(&tip, &commit).await?;
    if diff.files == 0 {
        return Err(
            ErrorKind::Refused.because(format!("there is nothing to verify: {title} changes nothing from {target}"))
        );
    }
    let name =
        free_name("verify", |name| call.engine.model().tasks.iter().any(|task| task.name == name && !task.archived));
    let mut task = draft.task(&name, contract(&call, title, "", Route::Verify), author(&call, None))?;
    (task.lane.worktree, task.lane.is_borrowed) = (task.lane.gate.clone(), true);
    let id = draft.begin(vec![task], |model, ids| model.adopt(ids[0], tip, None, Some((commit, diff))))?[0];
    let engine = call.engine.clone();
    // It is cleaned up whether or not the caller waits.
    let ruled = tokio::task::spawn_local(async move {
        let task = engine
            .until(|model| {
                Some(&model.tasks[id]).filter(|task| task.has_ended() || task.stage == Stage::Blocked).cloned()
            })
            .await;
        engine.change(|model| model.cancel(id).unwrap_or_else(|_| model.dismiss_seats(id)));
        wave_finish::put_away(&engine, &task).await;
        task
    });
    let task = call.within_timeout(ruled, "the verdict will be in the ledger").await?.cannot("verify")?;
    let text = match (task.checks(), task.ruling()) {
        (Some(Checks::Failed { command, output }), _) => format!("`{command}` failed:\n{output}"),
        (_, Some(ruling)) => {
            format!("{} by {}: {}", ruling.verdict, task.lane.verifier_agent.name, brief::findings(&task, ruling))
        }
        _ => task.note.clone().unwrap_or_else(|| task.stage.to_string()),
    };
    let status = u8::from(task.verdict() != Some(Verdict::Cosigned));
    Ok(Reply { status, ..Reply::new(wave::lane_json(&call.engine.model(), &task), text) })
}
