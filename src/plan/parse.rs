//! Finding the tasks in Markdown as people and planners write it.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use super::{Plan, PlannedTask};
use crate::config::file::error_at;
use crate::model::{Error, Result, Route, check_name, slug};

/// Each key, and the ways in which it is spelled.
const KEYS: &[(&str, &[&str])] = &[
    ("paths", &["paths", "path"]),
    ("after", &["after", "depends on"]),
    ("agent", &["agent"]),
    ("model", &["model"]),
    ("effort", &["effort"]),
    ("route", &["route"]),
    ("host", &["host"]),
];

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is written here")
}

static BULLET: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:[-*+]|\d+[.)])\s+"));
static CHECKBOX: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[[ xX]?\]\s+"));
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?:\*\*|__|`)([A-Za-z ]+)(?::(?:\*\*|__|`)|(?:\*\*|__|`)\s*:)|([A-Za-z ]+):)\s*(.*)$")
});

struct Line<'a> {
    number: usize,
    text: &'a str,
    /// In a code block or a comment, where nothing has a meaning.
    is_literal: bool,
}

impl<'a> Line<'a> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    fn item(&self) -> Option<&'a str> {
        BULLET.find(self.text).filter(|_| !self.is_literal).map(|bullet| self.text[bullet.end()..].trim())
    }

    fn criterion(&self) -> Option<&'a str> {
        self.item().and_then(|item| Some(&item[CHECKBOX.find(item)?.end()..]))
    }

    /// The word before its colon, in lower case, and the rest.
    fn labelled(&self) -> Option<(String, &'a str)> {
        let found = KEY.captures(self.item().unwrap_or(self.text.trim())).filter(|_| !self.is_literal)?;
        Some((found.get(1).or(found.get(2))?.as_str().trim().to_lowercase(), found.get(3)?.as_str()))
    }

    fn key(&self) -> Option<(&'static str, &'a str)> {
        let (label, value) = self.labelled()?;
        let (key, _) = KEYS.iter().find(|(_, spellings)| spellings.contains(&label.as_str()))?;
        // "model: the cart and its lines" is prose.
        (matches!(*key, "paths" | "after") || !value.contains(' ')).then_some((key, value))
    }
}

/// A heading, and the lines up to the next one.
struct Section {
    level: usize,
    title: String,
    heading: Range<usize>,
    body: Range<usize>,
}

pub fn parse(file: &Path, text: &str) -> Result<Plan> {
    let (lines, sections) = outline(text);
    let mut context: Vec<&Line> =
        lines[..sections.first().map_or(lines.len(), |first| first.heading.start)].iter().collect();
    let mut tasks = Vec::new();
    let mut rest = sections.as_slice();
    while let [section, later @ ..] = rest {
        let has_keys = |section: &Section| has_keys(&lines[section.body.clone()]);
        // "### Acceptance criteria" belongs to the task above it; a heading with an id or keys of its own does not.
        let is_part = |part: &&Section| {
            part.level > 3 || part.level > section.level && id_of(&part.title).is_none() && !has_keys(part)
        };
        let is_parent = section.level == 3 || has_keys(section) || id_of(&section.title).is_some();
        let belongs = |part: &&Section| is_part(part) && (is_parent || part.level > 3 || names_criteria(&part.title));
        let parts = later.iter().take_while(belongs).count();
        let body = &lines[section.body.start..rest[parts].body.end];
        if matches!(section.level, 2 | 3) && (has_keys(section) || body.iter().any(|line| line.criterion().is_some())) {
            let (name, title) =
                id_of(&section.title).map_or((slug(&section.title), &*section.title), |(id, title)| (id.into(), title));
            tasks.push(task(
                PlannedTask::headed(file, section.heading.start + 1, name, title),
                body,
                head_length(body),
            )?);
            rest = &later[parts..];
        } else {
            context.extend(&lines[section.heading.start..section.body.end]);
            rest = later;
        }
    }
    if tasks.is_empty() {
        let hint = "a task is a `## id: Title` heading with `- [ ] criteria` or keys such as `- paths:` under it";
        return Err(error_at(file, 1, "the plan has no tasks").hint(hint));
    }
    Ok(Plan { file: file.into(), context: joined(context), tasks })
}

fn outline(text: &str) -> (Vec<Line<'_>>, Vec<Section>) {
    let mut lines: Vec<_> =
        text.split('\n').zip(1..).map(|(text, number)| Line { number, text, is_literal: false }).collect();
    let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: usize| ends.partition_point(|&end| end < offset);
    let (mut sections, mut in_heading) = (Vec::<Section>::new(), false);
    for (event, bytes) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        let span = || line_at(bytes.start)..line_at(bytes.end.saturating_sub(1)) + 1;
        match (event, sections.last_mut()) {
            (Event::Start(Tag::CodeBlock(_)), _) => lines[span()].iter_mut().for_each(|line| line.is_literal = true),
            (Event::Start(Tag::HtmlBlock), _) if text[bytes.clone()].trim_start().starts_with("<!--") => {
                lines[span()].iter_mut().for_each(|line| line.is_literal = true);
            }
            (Event::Start(Tag::Heading { level, .. }), last) => {
                let heading = span();
                last.into_iter().for_each(|last| last.body.end = heading.start.max(last.body.start));
                sections.push(Section {
                    level: level as usize,
                    title: String::new(),
                    body: heading.end..lines.len(),
                    heading,
                });
                in_heading = true;
            }
            (Event::End(TagEnd::Heading(_)), _) => in_heading = false,
            (Event::Text(words) | Event::Code(words), Some(last)) if in_heading => last.title.push_str(&words),
            _ => {}
        }
    }
    (lines, sections)
}

/// How many lines at the start of a body are blank, items or keys. There, a key needs no bullet.
fn head_length(body: &[Line]) -> usize {
    body.iter().take_while(|line| line.text.trim().is_empty() || line.item().is_some() || line.key().is_some()).count()
}

fn has_keys(body: &[Line]) -> bool {
    let head = head_length(body);
    body.iter().enumerate().any(|(at, line)| line.key().is_some() && (at < head || line.item().is_some()))
}

fn names_criteria(title: &str) -> bool {
    let title = title.to_lowercase();
    ["acceptance", "criteria", "done when", "definition of done"].iter().any(|start| title.starts_with(start))
}

/// The one word before a heading's colon, and the title after it.
fn id_of(title: &str) -> Option<(&str, &str)> {
    let (id, title) = title.split_once(':')?;
    (!id.trim().contains(' ')).then(|| (id.trim(), title.trim()))
}

/// A file that is one task, named after the file. Its keys may stand in front matter.
pub fn whole_file(file: &Path, stem: &str, text: &str) -> Result<PlannedTask> {
    let (mut lines, mut sections) = outline(text);
    let front_end = front_end(&lines);
    // Markdown takes front matter that begins with a blank line for a heading.
    sections.retain(|section| Some(section.heading.start) >= front_end);
    let in_front =
        lines[..front_end.unwrap_or(0)].iter().filter_map(Line::labelled).find(|(label, _)| label == "title");
    let heading = sections
        .first()
        .map(|first| id_of(&first.title).filter(|(id, _)| *id == stem).map_or(&*first.title, |(_, title)| title));
    let title = in_front.map(|(_, title)| title.trim_matches('"')).or(heading).unwrap_or(stem);
    let rules = front_end.into_iter().flat_map(|end| [0, end - 1]);
    rules.chain(sections.iter().take(1).flat_map(|first| first.heading.clone())).for_each(|at| lines[at].text = "");
    let head = front_end.unwrap_or(0) + head_length(&lines[front_end.unwrap_or(0)..]);
    task(PlannedTask::headed(file, 1, name_of_file(stem), title), &lines, head)
}

pub fn name_of_file(stem: &str) -> String {
    check_name("task", stem).map_or_else(|_| slug(stem), |()| stem.into())
}

fn front_end(lines: &[Line]) -> Option<usize> {
    let is_rule = |line: &Line| line.text.trim() == "---";
    lines.first().filter(|first| is_rule(first)).and_then(|_| Some(lines[1..].iter().position(is_rule)? + 2))
}

/// The text of a task whose name and title are kept elsewhere.
pub fn described(name: &str, title: &str, text: &str) -> Result<PlannedTask> {
    let (lines, _) = outline(text);
    task(PlannedTask::headed(Path::new(name), 1, name.into(), title), &lines, head_length(&lines))
}

/// A `label: value` above one task's prose, with its line counted from 0.
pub fn field(text: &str, label: &str) -> Option<(usize, String)> {
    let (lines, sections) = outline(text);
    let (front, heading) =
        (front_end(&lines).unwrap_or(0), sections.first().map_or(0..0, |first| first.heading.clone()));
    let is_head = |(at, line): &(usize, &Line)| {
        let is_keyed = line.text.trim().is_empty() || line.item().is_some() || line.labelled().is_some();
        *at < front || heading.contains(at) || is_keyed
    };
    let mut head = lines.iter().enumerate().take_while(is_head).filter(|(_, line)| line.indent() == 0);
    head.find_map(|(at, line)| line.labelled().filter(|(found, _)| found == label).map(|(_, value)| (at, value.into())))
}

/// Each criterion of one task's text, with its line counted from 0.
pub fn criteria(text: &str) -> Vec<(usize, String)> {
    let (lines, _) = outline(text);
    (0..lines.len()).filter_map(|at| Some((at, criterion_at(&lines, at)?))).collect()
}

fn criterion_at(body: &[Line], at: usize) -> Option<String> {
    Some(continued(body, at).fold(body[at].criterion()?.into(), |text, more| text + " " + more))
}

/// The lines that are indented under one, and so carry it on.
fn continued<'a>(body: &'a [Line], at: usize) -> impl Iterator<Item = &'a str> {
    let is_under = move |other: &&Line| {
        other.indent() > body[at].indent() && !other.text.trim().is_empty() && other.criterion().is_none()
    };
    body[at + 1..].iter().take_while(is_under).map(|more| more.item().unwrap_or(more.text.trim()))
}

impl PlannedTask {
    pub fn headed(file: &Path, line: usize, name: String, title: &str) -> Self {
        let contract = crate::model::Contract { title: title.trim().into(), ..Default::default() };
        Self { name, file: file.into(), line, contract, ..Self::default() }
    }
}

fn task(mut task: PlannedTask, body: &[Line], head: usize) -> Result<PlannedTask> {
    check_name("task", &task.name).map_err(|bad| task.error_at("id", bad))?;
    let (mut prose, mut at) = (Vec::new(), 0);
    while let Some(line) = body.get(at) {
        if let Some(criterion) = criterion_at(body, at) {
            task.contract.criteria.push(criterion);
        } else if let Some((key, value)) = line.key().filter(|_| at < head || line.item().is_some()) {
            set_key(
                &mut task,
                key,
                line.number,
                std::iter::once(value).chain(continued(body, at)).flat_map(values).collect(),
            )?;
        } else {
            check_spelling(&task.file, line, at < head)?;
            prose.push(line);
            at += 1;
            continue;
        }
        at += 1 + continued(body, at).count();
    }
    task.contract.text = joined(prose);
    Ok(task)
}

/// A misspelt key would silently become prose, and the task would start too early or collide.
fn check_spelling(file: &Path, line: &Line, is_in_head: bool) -> Result<()> {
    let Some((label, _)) = line.labelled().filter(|_| is_in_head) else { return Ok(()) };
    // "mode" and "alter" are words in their own right.
    let is_slip = |key: &str| {
        strsim::damerau_levenshtein(key, &label) == 1
            && !["mode", "alter", "models", "routes", "router", "cost", "post"].contains(&label.as_str())
    };
    match KEYS.iter().find(|(key, spellings)| is_slip(key) && !spellings.contains(&label.as_str())) {
        Some((key, _)) => {
            Err(error_at(file, line.number, format!("`{label}` is not a key")).hint(format!("did you mean `{key}`?")))
        }
        None => Ok(()),
    }
}

fn set_key(task: &mut PlannedTask, key: &'static str, line: usize, values: Vec<String>) -> Result<()> {
    task.key_lines.push((key, line));
    let first = values.first().cloned();
    match key {
        "paths" => task.contract.paths.extend(values.iter().flat_map(|path| path.split_whitespace().map(String::from))),
        "after" => task.contract.after.extend(values),
        "agent" => task.agent = first.map(|agent| agent.to_lowercase()),
        "effort" => task.effort = first.map(|effort| effort.to_lowercase()),
        "host" => task.host = first,
        "route" => {
            let word = first.unwrap_or_else(|| Route::default().to_string()).to_lowercase();
            let unknown = || task.error_at(key, Error::unknown("route", &word, Route::PLANNED.iter().copied()));
            task.contract.route = word.parse().ok().filter(|route| *route != Route::Verify).ok_or_else(unknown)?;
        }
        _ => task.model = first,
    }
    Ok(())
}

/// Splits a list at its commas, except those inside a glob's braces.
fn values(list: &str) -> Vec<String> {
    let list = list.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(list);
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        matches!(c, ',' | ';') && depth <= 0
    };
    let values = list.split(is_separator).map(|value| value.replace(['`', '"'], "").trim().to_owned());
    values.filter(|value| !["", "none", "nothing", "n/a", "-", "—"].contains(&value.to_lowercase().as_str())).collect()
}

fn joined(lines: Vec<&Line>) -> String {
    lines.iter().map(|line| line.text.trim_end()).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}
