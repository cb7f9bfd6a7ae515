//! What the engine writes to builders, verifiers and orchestrators about a task.

use super::*;

fn contract(task: &Task) -> String {
    let Contract { title, text, criteria, paths, .. } = &task.contract;
    let mut parts = vec![format!("# Task {}: {title}", task.name), text.clone()];
    if !criteria.is_empty() {
        parts.push(
            criteria.iter().fold("Acceptance criteria:".into(), |list, criterion| format!("{list}\n- {criterion}")),
        );
    }
    if !paths.is_empty() {
        parts.push(format!("Paths: {}", paths.join(", ")));
    }
    paragraphs(parts)
}

fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

fn context(charter: &Charter) -> String {
    if charter.context.is_empty() { String::new() } else { format!("Context from the plan:\n\n{}", charter.context) }
}

/// The contract, inside the project's own prompt for the role if it has one.
fn framed(task: &Task, charter: &Charter, role: Role) -> String {
    match charter.rules.prompts.get(&role) {
        Some(prompt) if prompt.contains("{contract}") => prompt.replace("{contract}", &contract(task)),
        Some(prompt) => paragraphs([prompt.clone(), contract(task)]),
        None => contract(task),
    }
}

fn check_list(charter: &Charter) -> String {
    charter.rules.checks.iter().map(|check| format!("`{check}`")).collect::<Vec<_>>().join(", ")
}

pub(super) fn builder(task: &Task, charter: &Charter) -> String {
    let checks = match charter.rules.checks.is_empty() {
        true => String::new(),
        false => format!(" It must pass {}.", check_list(charter)),
    };
    let ending = format!(
        "You are in your own worktree, on the branch {}. Commit your work there.{checks} \
         Then hand it in with `seatmux done \"SUMMARY\"`, or with the `done` tool, and end your turn.",
        task.lane.branch
    );
    paragraphs([framed(task, charter, Role::Builder), context(charter), ending])
}

/// The verifier is told the facts, and not the builder's story.
pub(super) fn verifier(task: &Task, charter: &Charter) -> String {
    let commit = task.lane.handed_in.as_ref().map_or("HEAD", |handed_in| handed_in.commit.short());
    let checks = match task.checks() {
        Some(Checks::Passed) => format!("These checks passed on it: {}.", check_list(charter)),
        _ => "The project has no checks.".into(),
    };
    let ending = format!(
        "Verify commit {commit}, which is checked out here, against this contract. \
         `git diff {}...HEAD` shows the change. {checks} \
         Rule with `seatmux verdict VERDICT \"REASON\"`, or with the `verdict` tool, and end your turn.",
        charter.target
    );
    paragraphs([framed(task, charter, Role::Verifier), context(charter), ending])
}

pub(super) fn failure(task: &Task, cause: &str, detail: &str) -> String {
    let ending = "Fix it, commit, and hand it in again with `seatmux done`.";
    paragraphs([format!("{} came back: {cause}.", task.name), detail.into(), ending.into()])
}

pub(super) fn failure_for_lead(task: &Task, cause: &str, detail: &str) -> String {
    let ending = "Its builder has not been told. Send it what to do; it hands in again with `seatmux done`.";
    paragraphs([format!("{} came back: {cause}.", task.name), detail.into(), ending.into()])
}

pub(super) fn another_go(task: &Task, advice: Option<&str>) -> String {
    failure(task, task.note.as_deref().unwrap_or("it was blocked"), advice.unwrap_or_default())
}
