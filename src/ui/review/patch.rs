//! A patch as rows to show: each with its file, its line number and its syntax colours.

use std::ops::Range;
use std::sync::LazyLock;

use two_face::re_exports::syntect::easy::ScopeRangeIterator;
use two_face::re_exports::syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use crate::config::theme::Tone;

/// Colouring is slow, so a huge change and a minified line are left plain.
const MOST_COLORED_ROWS: usize = 5000;
const LONGEST_COLORED_ROW: usize = 400;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_no_newlines);

/// The first that fits a scope gives its tone.
const TONES: [(&str, Tone); 9] = [
    ("comment", Tone::Muted),
    ("string", Tone::Good),
    ("constant", Tone::Attention),
    ("keyword.operator", Tone::Text),
    ("keyword", Tone::Accent),
    ("storage", Tone::Accent),
    ("entity.name.tag", Tone::Accent),
    ("markup.heading", Tone::Accent),
    ("support.type", Tone::Attention),
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    File,
    /// The start of a hunk, or a remark of git's.
    Note,
    Same,
    Added,
    Removed,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub kind: Kind,
    /// The row that names its file.
    pub file: usize,
    /// In the new file, or for a removed line in the old.
    pub number: Option<u32>,
    pub text: String,
    pub tones: Vec<(Range<usize>, Tone)>,
}

pub fn rows(patch: &str) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let (mut file, mut numbers) = (0, None::<[u32; 2]>);
    for line in patch.lines() {
        let next = |number: &mut u32| Some(std::mem::replace(number, *number + 1));
        let (kind, number, text) = match (line.split_at_checked(1).unwrap_or((" ", "")), &mut numbers) {
            (("+", text), Some([_, new])) => (Kind::Added, next(new), text),
            (("-", text), Some([old, _])) => (Kind::Removed, next(old), text),
            ((" ", text), Some([old, new])) => (Kind::Same, next(old).and(next(new)), text),
            _ if line.starts_with("diff --git ") => {
                (file, numbers) = (rows.len(), None);
                (
                    Kind::File,
                    None,
                    line.trim_end_matches('"')
                        .rsplit_once(" b/")
                        .or(line.rsplit_once("\"b/"))
                        .map_or(line, |(_, name)| name),
                )
            }
            _ if line.starts_with("@@ ") => {
                let mut starts = line.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
                numbers = Some([starts.next().flatten().unwrap_or(0), starts.next().flatten().unwrap_or(0)]);
                (Kind::Note, None, line.splitn(3, "@@").nth(2).unwrap_or_default().trim())
            }
            _ if ["index ", "--- ", "+++ ", "similarity ", "rename to ", "new file mode 100644"]
                .iter()
                .any(|start| line.starts_with(start)) =>
            {
                continue;
            }
            _ => (Kind::Note, None, line),
        };
        // A file's first hunk needs no mark.
        if !(text.is_empty() && kind == Kind::Note && rows.len() == file + 1) {
            let text = text.replace('\t', "    ").replace(char::is_control, "\u{fffd}");
            rows.push(Row { kind, file, number, text, tones: Vec::new() });
        }
    }
    rows
}

pub fn color(mut rows: Vec<Row>) -> Vec<Row> {
    let (mut syntax, mut sides) = (None, None::<[(ParseState, ScopeStack); 2]>);
    for row in rows.iter_mut().take(MOST_COLORED_ROWS).filter(|row| row.text.len() <= LONGEST_COLORED_ROW) {
        if row.kind == Kind::File {
            syntax = row.text.rsplit(['.', '/']).next().and_then(|ending| SYNTAXES.find_syntax_by_extension(ending));
        }
        match (row.kind, &mut sides) {
            (Kind::File | Kind::Note, _) => {
                sides = syntax.map(|syntax| [(); 2].map(|()| (ParseState::new(syntax), ScopeStack::new())))
            }
            (Kind::Removed, Some([old, _])) => row.tones = tones(old, &row.text),
            (Kind::Added, Some([_, new])) => row.tones = tones(new, &row.text),
            (Kind::Same, Some([old, new])) => {
                row.tones = tones(new, &row.text);
                old.clone_from(new);
            }
            (_, None) => {}
        }
    }
    rows
}

fn tones((state, scopes): &mut (ParseState, ScopeStack), text: &str) -> Vec<(Range<usize>, Tone)> {
    let changes = state.parse_line(text, &SYNTAXES).unwrap_or_default();
    let pieces = ScopeRangeIterator::new(&changes, text).map(|(range, change)| {
        _ = scopes.apply(change);
        let tone = |name: String| TONES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, tone)| *tone);
        (range, scopes.as_slice().iter().rev().find_map(|scope| tone(scope.build_string())).unwrap_or(Tone::Text))
    });
    pieces.filter(|(range, _)| !range.is_empty()).collect()
}
