//! What verbs need of a project's forge: a pull request to adopt, and the settings that a person is asked to trust.

use crate::forge::GitHub;
use crate::git::Git;
use crate::model::*;

use super::Call;

/// An open pull request for the charter's target, whose head is now here.
pub(super) async fn fetch(call: &Call, git: &Git, charter: &Charter, number: u32) -> Result<PullRequest> {
    let no_forge = ErrorKind::Refused.because("this project names no forge");
    let rules = charter.github().ok_or(no_forge.hint("set `forge = \"github\"` in .seatmux/project.toml"))?;
    let pull = GitHub::of(git, rules, call.caller.origin.env.clone().into()).await?.read(number).await?;
    let refused = |why: &str| ErrorKind::Refused.because(format!("#{number} {why}"));
    let PullRequest { branch, target, .. } = &pull;
    if !matches!(pull.state, PullState::Open(_)) {
        return Err(refused("is not open"));
    }
    if pull.is_from_fork {
        let hint = format!("once you have read it, run `gh pr checkout {number}` and `seatmux verify`");
        return Err(refused("comes from a fork").hint(hint));
    }
    if *target != charter.target {
        return Err(refused(&format!("is for {target}, not {}", charter.target)).hint("name its branch with --target"));
    }
    let head = git.fetch(&rules.remote, branch).await?;
    if git.tip(branch).await.is_ok_and(|ours| ours != head) {
        return Err(refused(&format!("differs from your branch {branch}")).hint("pull or push that first"));
    }
    Ok(PullRequest { head, ..pull })
}

pub(super) fn describe(rules: &Rules) -> Vec<[String; 2]> {
    let Some(Forge::GitHub) = rules.forge else { return Vec::new() };
    let GitHubRules { remote, repo, checks, bots, min_score, score_bot, ask, .. } = &rules.github;
    let repo = repo.as_ref().unwrap_or(remote);
    let heeded: Vec<_> = bots.iter().chain([score_bot]).map(String::as_str).collect();
    let rows = [
        Some(("forge", format!("github: pushes lanes to {remote}, and opens and merges pull requests on {repo}"))),
        (!checks.is_empty()).then(|| ("awaits", checks.join(", "))),
        min_score.map(|score| ("score", format!("{score}/5 from {score_bot}, asked for with {ask:?}"))),
        Some(("heeds", format!("collaborators, {}", heeded.join(", ")))),
    ];
    rows.into_iter().flatten().map(|(key, value)| [key.into(), value]).collect()
}
