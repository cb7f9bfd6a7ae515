//! Markdown as lines and sections, and what a line is: an item, a criterion or a key.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::regex;

/// Each key, and the ways in which it is spelled.
pub(super) const KEYS: &[(&str, &[&str])] = &[
    ("paths", &["paths", "path"]),
    ("after", &["after", "depends on"]),
    ("agent", &["agent"]),
    ("model", &["model"]),
    ("effort", &["effort"]),
    ("route", &["route"]),
    ("host", &["host"]),
];

pub(super) struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
    /// In a code block or a comment, where nothing has a meaning.
    is_literal: bool,
}

impl<'a> Line<'a> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    pub fn item(&self) -> Option<&'a str> {
        regex!(r"^\s*(?:[-*+]|\d+[.)])\s+")
            .find(self.text)
            .filter(|_| !self.is_literal)
            .map(|bullet| self.text[bullet.end()..].trim())
    }

    pub fn criterion(&self) -> Option<&'a str> {
        self.item().and_then(|item| Some(&item[regex!(r"^\[[ xX]?\]\s+").find(item)?.end()..]))
    }

    /// The word before its colon, in lower case, and the rest.
    pub fn labelled(&self) -> Option<(String, &'a str)> {
        let label = regex!(r"^(?:(?:\*\*|__|`)([A-Za-z ]+)(?::(?:\*\*|__|`)|(?:\*\*|__|`)\s*:)|([A-Za-z ]+):)\s*(.*)$");
        let found = label.captures(self.item().unwrap_or(self.text.trim())).filter(|_| !self.is_literal)?;
        Some((found.get(1).or(found.get(2))?.as_str().trim().to_lowercase(), found.get(3)?.as_str()))
    }

    pub fn key(&self) -> Option<(&'static str, &'a str)> {
        let (label, value) = self.labelled()?;
        let (key, _) = KEYS.iter().find(|(_, spellings)| spellings.contains(&label.as_str()))?;
        // "model: the cart and its lines" is prose.
        (matches!(*key, "paths" | "after") || !value.contains(' ')).then_some((key, value))
    }
}

/// A heading, and the lines up to the next one.
pub(super) struct Section {
    pub level: usize,
    pub title: String,
    pub heading: Range<usize>,
    pub body: Range<usize>,
}

pub(super) fn outline(text: &str) -> (Vec<Line<'_>>, Vec<Section>) {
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
pub(super) fn head_length(body: &[Line]) -> usize {
    body.iter().take_while(|line| line.text.trim().is_empty() || line.item().is_some() || line.key().is_some()).count()
}

pub(super) fn front_end(lines: &[Line]) -> Option<usize> {
    let is_rule = |line: &Line| line.text.trim() == "---";
    lines.first().filter(|first| is_rule(first)).and_then(|_| Some(lines[1..].iter().position(is_rule)? + 2))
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

pub(super) fn criterion_at(body: &[Line], at: usize) -> Option<String> {
    Some(continued(body, at).fold(body[at].criterion()?.into(), |text, more| text + " " + more))
}

/// The lines that are indented under one, and so carry it on.
pub(super) fn continued<'a>(body: &'a [Line], at: usize) -> impl Iterator<Item = &'a str> {
    let is_under = move |other: &&Line| {
        other.indent() > body[at].indent() && !other.text.trim().is_empty() && other.criterion().is_none()
    };
    body[at + 1..].iter().take_while(is_under).map(|more| more.item().unwrap_or(more.text.trim()))
}

pub(super) fn joined(lines: Vec<&Line>) -> String {
    lines.iter().map(|line| line.text.trim_end()).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}
