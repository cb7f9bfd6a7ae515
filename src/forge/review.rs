//! Gathering what checks, reviewers and a review bot say of one commit.

use std::collections::BTreeMap;

use regex::regex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::schema::{Check, Opinion, Thread, Words};
use super::{GitHub, NOTICE_MARK};
use crate::model::*;

/// Each list's cursor in the query, and its place in the answer.
const LISTS: [(&str, &str); 4] = [
    ("checks", "/object/statusCheckRollup/contexts"),
    ("threads", "/pullRequest/reviewThreads"),
    ("reviews", "/pullRequest/reviews"),
    ("comments", "/pullRequest/comments"),
];
const MOST_PAGES: usize = 30;
const MOST_LOGS: usize = 5;
const LOG_TAIL_BYTES: usize = 5000;

impl GitHub {
    pub async fn review(&self, number: u32, commit: &Commit) -> Attempt<Review> {
        let (mut variables, mut lists) = (json!({ "number": number, "commit": commit }), LISTS.map(|_| Vec::new()));
        for _ in 0..MOST_PAGES {
            let mut page: Value = self.repo.query("Review", variables.clone(), "").await?;
            let mut has_more = false;
            for ((cursor, at), nodes) in LISTS.iter().zip(&mut lists) {
                let Some(list) = page.pointer(at) else { continue };
                nodes.extend(list["nodes"].as_array().into_iter().flatten().cloned());
                has_more |= list["pageInfo"]["hasNextPage"] == true;
                if let Some(end) = list["pageInfo"]["endCursor"].as_str() {
                    variables[cursor] = end.into();
                }
            }
            if !has_more {
                let [checks, threads, opinions, comments] = lists;
                let (opinions, comments): (Vec<_>, Vec<_>) = (read(opinions)?, read(comments)?);
                let description = read(page["pullRequest"].take())?;
                return Ok(Review {
                    checks: latest_checks(read(checks)?),
                    remarks: self.remarks(read(threads)?, &opinions),
                    score: score(&self.rules.score_bot, commit, &opinions, comments.iter().chain([&description])),
                    posted: comments.iter().filter_map(notice_key).collect(),
                });
            }
        }
        Err(ErrorKind::Refused.because(format!("#{number} has over {MOST_PAGES}00 checks or comments")).into())
    }

    fn remarks(&self, threads: Vec<Thread>, opinions: &[Opinion]) -> Vec<Remark> {
        let of_thread = |thread: &Thread| {
            let said: Vec<_> = thread.comments.nodes.iter().filter(|words| words.are_trusted(&self.rules)).collect();
            let place =
                format!("On {}{}:", thread.path, thread.line.map(|line| format!(":{line}")).unwrap_or_default());
            let text = said.iter().fold(place, |text, words| format!("{text}\n{}: {}", words.login(), words.body));
            Some(Remark { id: said.last()?.id.clone(), text })
        };
        // A reviewer's approval takes back their earlier request.
        let decisive = opinions.iter().filter(|opinion| !matches!(opinion.state.as_str(), "COMMENTED" | "PENDING"));
        let standing: BTreeMap<_, _> = decisive.map(|opinion| (opinion.words.login(), opinion)).collect();
        let requests = standing.into_values().filter(|opinion| opinion.state == "CHANGES_REQUESTED");
        let requests = requests.map(|opinion| &opinion.words).filter(|words| words.are_trusted(&self.rules));
        let requests = requests.map(|words| Remark {
            id: words.id.clone(),
            text: format!("{} requests changes. {}", words.login(), words.body),
        });
        requests.chain(threads.iter().filter(|thread| !thread.is_resolved).filter_map(of_thread)).collect()
    }

    /// Adds the end of its job's log to the first few failed checks, where that can be had.
    pub async fn explain(&self, failed: &mut [RemoteCheck]) {
        for check in failed.iter_mut().take(MOST_LOGS) {
            let Some(job) = check.job else { continue };
            let Ok(log) = self.repo.gh.get_text(&self.repo.path(format_args!("actions/jobs/{job}/logs"))).await else {
                continue;
            };
            // What follows the last error is the runner tidying up.
            let end = log.rfind("##[error]").and_then(|at| Some(at + log[at..].find('\n')?)).unwrap_or(log.len());
            let tail = &log[log.ceil_char_boundary(end.saturating_sub(LOG_TAIL_BYTES))..end];
            let times_and_colours = regex!(r"(?m)^\x{feff}?\d{4}-\S+Z |\x1b\[[0-9;]*[A-Za-z]");
            check.output += &format!("\n{}", times_and_colours.replace_all(tail, ""));
        }
    }
}

fn read<T: DeserializeOwned>(json: impl Into<Value>) -> Result<T> {
    serde_json::from_value(json.into()).cannot("read GitHub's answer")
}

/// A check that ran again is listed once for each run.
fn latest_checks(mut checks: Vec<Check>) -> Vec<RemoteCheck> {
    checks.sort_by_key(|check| check.database_id);
    let key = |check: &Check| (check.name.clone(), check.check_suite.to_string());
    let latest: BTreeMap<_, _> = checks.into_iter().map(|check| (key(&check), check)).collect();
    let digest = |check: Check| RemoteCheck {
        state: match check.conclusion.as_deref() {
            Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => CheckState::Passed,
            None | Some("PENDING" | "EXPECTED" | "ACTION_REQUIRED") => CheckState::Pending,
            Some("CANCELLED" | "STALE") => CheckState::Cancelled,
            Some(_) => CheckState::Failed,
        },
        job: check.database_id.filter(|_| check.check_suite["workflowRun"].is_object()),
        output: [check.url, check.title, check.summary].into_iter().flatten().collect::<Vec<_>>().join("\n"),
        name: check.name,
    };
    latest.into_values().map(digest).collect()
}

/// The newest score that `bot` gave this very commit.
fn score<'a>(
    bot: &str,
    commit: &Commit,
    opinions: &'a [Opinion],
    comments: impl Iterator<Item = &'a Words>,
) -> Option<Score> {
    let stated = regex!(r"(?i)greptile_confidence_score:\s*([0-5])\b|confidence score(?:<[^>]*>|\W)*([0-5])\s*/\s*5\b");
    // The link's text is the commit's subject, which its builder wrote. So the last address on the line is taken.
    let reviewed = regex!(r"(?i)last reviewed commit.*/commit/([0-9a-f]{40,64})");
    let on_commit = opinions.iter().map(|opinion| (&opinion.words, opinion.commit.as_ref().map(|on| &*on.oid.0)));
    let by_bot =
        on_commit.chain(comments.map(|words| (words, None))).filter(|(words, _)| words.were_last_written_by(bot));
    let scored = by_bot.filter_map(|(words, given_on)| {
        // In a description, what comes before the bot's part is the author's.
        let summary = words.body.split_once("<!-- greptile_comment -->").map_or(&*words.body, |(_, part)| part);
        let named = reviewed.captures_iter(summary).last().and_then(|found| Some(found.get(1)?.as_str()));
        let out_of_five = stated.captures(summary)?.iter().skip(1).flatten().next()?.as_str().parse().ok()?;
        (named.or(given_on)? == commit.0).then(|| (words.written_at(), Score { out_of_five, summary: summary.into() }))
    });
    scored.max_by_key(|(at, _)| *at).map(|(_, score)| score)
}

fn notice_key(comment: &Words) -> Option<String> {
    let (key, _) = comment.body.strip_prefix(NOTICE_MARK)?.split_once(" -->")?;
    comment.viewer_did_author.then(|| key.into())
}
