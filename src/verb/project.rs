//! A project's rules: asking for them the first time, and trusting them. A cloned repo runs nothing until then.

use std::path::Path;

use serde_json::json;
use strum::VariantNames;

use super::call::YES;
use super::format::table;
use super::*;
use crate::config::project;
use crate::model::*;
use crate::wire::Prompt;

pub const VERBS: &[Verb] =
    &[Verb::server("trust", "Let this repo's .seatmux/project.toml apply", Who::Person, |call| Box::pin(trust(call)))
        .with(&[YES])];

const NONE: &str = "none";

/// What the person has agreed to on the way to a wave. It is kept only if the wave starts.
pub(super) enum Agreement {
    Nothing,
    Trust,
    NewFile,
}

impl Agreement {
    pub fn keep(self, call: &Call, repo: &Path, rules: &Rules) -> Result<()> {
        match self {
            Self::Nothing => return Ok(()),
            Self::Trust => {}
            Self::NewFile => project::create(repo, rules)?,
        }
        call.engine.change(|model| model.trust(repo, rules.clone()))
    }
}

/// The project's rules, if it has any, with the tracker that they name checked too.
pub fn load_rules(repo: &Path) -> Result<Option<Rules>> {
    let rules = project::load(repo)?;
    crate::tracker::check_rules(&project::file(repo)).map(|()| rules)
}

pub(super) async fn rules(call: &Call, repo: &Path) -> Result<(Rules, Agreement)> {
    let trusted = call.engine.model().project_at(repo).and_then(|project| project.trusted.clone());
    let file = project::file(repo).display().to_string();
    match (load_rules(repo)?, trusted) {
        (Some(rules), Some(trusted)) if rules == trusted => Ok((rules, Agreement::Nothing)),
        (Some(rules), _) if call.can_prompt() => {
            confirm_trust(call, repo, &rules).await.map(|()| (rules, Agreement::Trust))
        }
        (Some(_), trusted) => {
            let why = if trusted.is_some() { "has changed since it was trusted" } else { "is not trusted yet" };
            Err(ErrorKind::Refused
                .because(format!("{file} {why}"))
                .hint("a person must read it, and run `seatmux trust`"))
        }
        (None, _) if call.can_prompt() => Ok((interview(call, repo).await?, Agreement::NewFile)),
        // Removing the file must not be a way to drop the checks.
        (None, trusted) => Ok((trusted.unwrap_or_default(), Agreement::Nothing)),
    }
}

async fn interview(call: &Call, repo: &Path) -> Result<Rules> {
    let ask = async |intro: &str, question: &str, choices: &[&str], default: &str| {
        let choices = choices.iter().map(|&choice| choice.into()).collect();
        call.prompt(Prompt { intro: intro.into(), question: question.into(), choices, default: default.into() }).await
    };
    let command =
        |answer: String| Some(answer).filter(|answer| !answer.is_empty() && !answer.eq_ignore_ascii_case(NONE));
    let suggested = project::suggest(repo);
    let intro = "This is the first wave in this project.\nYour answers go to .seatmux/project.toml.";
    let check = ask(intro, "Which command must pass on every commit?", &[], suggested.check.unwrap_or(NONE)).await?;
    let setup = match suggested.setup {
        Some(setup) => command(ask("", "Which command prepares a new worktree?", &[], setup).await?),
        None => None,
    };
    let intro = "ask    as the agents' own settings say\nedits  edit files unasked\nauto   their own unattended mode";
    let permissions = ask(intro, "What may builders do without asking?", Permissions::VARIANTS, "ask").await?;
    let merge = ask("", "Who merges a cosigned lane?", Merger::VARIANTS, "person").await?;
    let (permissions, merge) =
        (permissions.parse().cannot("read the answer")?, merge.parse().cannot("read the answer")?);
    Ok(Rules { setup, checks: command(check).into_iter().collect(), permissions, merge, ..Rules::default() })
}

pub(super) fn describe(rules: &Rules) -> String {
    // Escaped, since this is what a person reads before they let it run.
    let shown = |text: &str| {
        text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
    };
    let mut rows: Vec<[String; 2]> = rules.setup.iter().map(|setup| ["setup".into(), shown(setup)]).collect();
    rows.extend(rules.checks.iter().map(|check| ["check".into(), shown(check)]));
    rows.extend(rules.checks.is_empty().then(|| ["checks".into(), "none, so only a person merges".into()]));
    rows.extend(rules.tracker.iter().map(|source| ["tracker".into(), shown(&source.to_string())]));
    rows.extend((!rules.sandbox.is_empty()).then(|| ["sandbox".into(), shown(&rules.sandbox.join(" "))]));
    rows.extend(rules.prompts.iter().map(|(role, prompt)| [role.to_string(), shown(prompt)]));
    rows.extend([
        ["permissions".into(), rules.permissions.to_string()],
        ["merge".into(), format!("{}, by {}", rules.merge, rules.method)],
    ]);
    rows.extend(pull::describe(rules).into_iter().map(|[key, value]| [key, shown(&value)]));
    table(["", ""], rows)
}

async fn confirm_trust(call: &Call, repo: &Path, rules: &Rules) -> Result<()> {
    let intro = format!("{} says:\n\n{}", project::file(repo).display(), describe(rules));
    call.confirm(intro, "Trust it, and let its commands run as you?", "no").await
}

async fn trust(call: Call) -> Result<Reply> {
    let local = projects::named_or_here(&call)?
        .map(|id| call.engine.model().projects[id].clone())
        .filter(|project| project.policy.is_local);
    let repo = match local {
        Some(project) => project.repo,
        None => call.git(&call.caller.origin.cwd).top_level().await?,
    };
    let missing = || ErrorKind::NotFound.because(format!("there is no {}", project::file(&repo).display()));
    let rules =
        load_rules(&repo)?.ok_or_else(|| missing().hint("`seatmux wave start` on a terminal helps you write it"))?;
    confirm_trust(&call, &repo, &rules).await?;
    Agreement::Trust.keep(&call, &repo, &rules)?;
    let lanes = call.engine.change(|model| model.mend_commands(&repo, &rules)).len();
    let mended = if lanes > 0 {
        format!("; its set-up and checks now apply to {}", counted(lanes, "open lane"))
    } else {
        String::new()
    };
    Ok(Reply::new(json!({ "repo": repo, "rules": rules }), format!("trusted {}{mended}", repo.display())))
}
