//! Finding the tasks in Markdown as people and planners write it.

use std::path::Path;

use super::markdown::{Line, Section, front_end, head_length, joined, outline};
use super::task::task;
use super::{Plan, PlannedTask};
use crate::file::error_at;
use crate::model::{Result, check_name, slug};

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

/// The text of a task whose name and title are kept elsewhere.
pub fn described(name: &str, title: &str, text: &str) -> Result<PlannedTask> {
    let (lines, _) = outline(text);
    task(PlannedTask::headed(Path::new(name), 1, name.into(), title), &lines, head_length(&lines))
}
