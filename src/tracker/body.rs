//! A ticket's Markdown: reading it as a task, and changing a tick or a key in it and no other byte.

use std::path::Path;

use regex::{Match, regex};

use super::SIGNATURE;
use crate::model::*;
use crate::plan::{self, PlannedTask};

const BYTE_ORDER_MARK: char = '\u{feff}';
const KEYS: [&str; 3] = ["status", "priority", "due"];

fn checkbox(line: &str) -> Option<Match<'_>> {
    regex!(r"\[[ xX]?\]").find(line)
}

/// With their own line ends.
fn lines(body: &str) -> Vec<&str> {
    regex!(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+").find_iter(body).map(|line| line.as_str()).collect()
}

/// As the parser takes it, line for line.
fn plain(body: &str) -> String {
    body.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

fn line_end(body: &str) -> &str {
    let first = lines(body).first().copied().unwrap_or_default();
    ["\r\n", "\r"].into_iter().find(|end| first.ends_with(end)).unwrap_or("\n")
}

/// The value of one of the [`KEYS`], which a plan does not have.
pub fn key(body: &str, label: &str) -> Option<String> {
    let value = plan::field(&plain(body), label)?.1;
    Some(value.trim_matches(['"', '\'', '`']).to_owned()).filter(|value| !value.is_empty())
}

/// A key that is missing goes into front matter.
pub fn set_key(body: &str, label: &str, value: &str) -> String {
    let (mut lines, end) = (lines(body), line_end(body));
    if let Some((at, old)) = plan::field(&plain(body), label) {
        let kept = lines[at].trim_end();
        let start = kept.char_indices().rev().take(old.chars().count()).last().map_or(kept.len(), |(start, _)| start);
        let gap = if old.is_empty() { " " } else { "" };
        let line = format!("{}{gap}{value}{}", &kept[..start], &lines[at][kept.len()..]);
        lines[at] = &line;
        return lines.concat();
    }
    let is_rule = |line: &&str| line.trim_start_matches(BYTE_ORDER_MARK).trim() == "---";
    if lines.first().is_some_and(is_rule) && lines[1..].iter().any(is_rule) {
        return format!("{}{label}: {value}{end}{}", lines[0], lines[1..].concat());
    }
    let (mark, text) = body.split_at(body.len() - body.trim_start_matches(BYTE_ORDER_MARK).len());
    format!("{mark}---{end}{label}: {value}{end}---{end}{text}")
}

pub fn boxes(body: &str) -> Vec<(String, bool)> {
    let lines = lines(body);
    let is_ticked = |at: usize| checkbox(lines[at]).is_some_and(|found| found.as_str().contains(['x', 'X']));
    plan::criteria(&plain(body)).into_iter().map(|(at, criterion)| (criterion, is_ticked(at))).collect()
}

pub fn tick(body: &str, criterion: &str, is_met: bool) -> String {
    let mut lines: Vec<String> = lines(body).into_iter().map(String::from).collect();
    for (at, _) in plan::criteria(&plain(body)).into_iter().filter(|(_, text)| text == criterion) {
        let stale = checkbox(&lines[at]).filter(|found| found.as_str().contains(['x', 'X']) != is_met);
        if let Some(range) = stale.map(|found| found.range()) {
            lines[at].replace_range(range, if is_met { "[x]" } else { "[ ]" });
        }
    }
    lines.concat()
}

/// A file keeps its progress comments as quoted lines at its end.
pub fn comments(body: &str) -> Vec<String> {
    lines(body).into_iter().filter_map(comment_in).map(String::from).collect()
}

fn comment_in(line: &str) -> Option<&str> {
    line.strip_prefix("> ").filter(|quoted| quoted.starts_with(SIGNATURE))
}

pub fn add_comment(body: &str, text: &str) -> String {
    let end = line_end(body);
    format!("{body}{}{end}> {text}{end}", if body.ends_with(['\r', '\n']) { "" } else { end })
}

/// Reads `body` with one of the plan's parsers. What does not read becomes the ticket's flaw.
pub fn ticket(name: String, title: &str, body: &str, parse: impl Fn(&str) -> Result<PlannedTask>) -> Ticket {
    let text = plain(body);
    let keys = KEYS.map(|label| plan::field(&text, label).map(|(at, _)| at));
    let is_ours = |at, line| keys.contains(&Some(at)) || comment_in(line).is_some();
    let rest: Vec<_> =
        text.split('\n').enumerate().map(|(at, line)| if is_ours(at, line) { "" } else { line }).collect();
    let (task, flaw) = match parse(&rest.join("\n")) {
        Ok(task) => (task, None),
        Err(error) => (PlannedTask::headed(Path::new(""), 1, String::new(), title), Some(error.in_a_line())),
    };
    Ticket {
        name,
        contract: task.contract,
        wish: task.wish,
        priority: key(body, "priority").and_then(|word| priority(&word)).unwrap_or_default(),
        due: key(body, "due").and_then(|date| due(&date)),
        marks: Marks { boxes: boxes(body), ..Marks::default() },
        flaw,
        ..Ticket::default()
    }
}

/// A ticket of a service, which keeps its title apart.
pub fn described(key: &str, name: String, title: &str, body: &str) -> Ticket {
    let title = headline(title, 300);
    let mut ticket = ticket(name.clone(), &title, body, |text| plan::described(&name, &title, text));
    // An editor of rich text writes `src/**` as `src/\*\*`.
    ticket.contract.paths.iter_mut().for_each(|path| path.retain(|c| c != '\\'));
    Ticket { key: key.into(), ..ticket }
}

/// `high`, `P2`, or a label such as `priority: high`.
pub fn priority(word: &str) -> Option<Priority> {
    match word.to_lowercase().trim_start_matches("priority").trim_matches(|c: char| !c.is_alphanumeric()) {
        "p0" | "critical" => Some(Priority(1)),
        word => word.parse().ok(),
    }
}

/// A time of day after the date is let go.
pub fn due(date: &str) -> Option<Time> {
    plan::end_of_day(date.get(..10)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_set_where_it_stands_or_else_in_front_matter() {
        for (before, after) in [
            ("# T\r\n* **Status:** To do  \r\nText", "# T\r\n* **Status:** done  \r\nText"),
            ("---\nstatus:\n---\n", "---\nstatus: done\n---\n"),
            ("\u{feff}---\rtitle: T\r---\r", "\u{feff}---\rstatus: done\rtitle: T\r---\r"),
            ("\u{feff}# T\r\n", "\u{feff}---\r\nstatus: done\r\n---\r\n# T\r\n"),
            ("Text\n```\nstatus: 404\n```", "---\nstatus: done\n---\nText\n```\nstatus: 404\n```"),
            ("", "---\nstatus: done\n---\n"),
        ] {
            assert_eq!(set_key(before, "status", "done"), after);
        }
    }

    #[test]
    fn a_tick_changes_one_box_and_none_in_code() {
        let body = "```\r\n- [ ] a b\r\n```\r\n1. [] a\r\n   b\r\n- [X] c [ ]";
        assert_eq!(tick(body, "a b", true), body.replace("[]", "[x]"));
        assert_eq!(tick(body, "c [ ]", true), body);
        assert_eq!(boxes(body), [("a b".into(), false), ("c [ ]".into(), true)]);
    }

    #[test]
    fn our_own_writes_leave_the_contract_as_it_was() {
        let read = |body: &str| ticket("t".into(), "t", body, |text| plan::whole_file(Path::new("t.md"), "t", text));
        let body = "# Title\npaths: a\n\nText.\n- [ ] one";
        let written = add_comment(&tick(&set_key(body, "status", "done"), "one", true), "seatmux, now: merged");
        assert_eq!(read(&written).contract, read(body).contract);
        let keyed = read("---\nstatus: todo\nafter: b\n---\n# Title").contract;
        assert_eq!((keyed.title, keyed.after), ("Title".into(), vec!["b".into()]));
    }
}
