//! Finding what can be opened: OSC 8 links, addresses in plain text, and `file:line`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Position, Span, overlap, span};
use crate::term::Terminal;
use crate::term::emulator::Emulator;

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let url = r#"(?:https?|file|ftp|ssh)://[^\s<>"`\u{2500}-\u{259f}]+"#;
    // A file has a folder or an extension, which tells it from a time of day.
    let file = r"(?<path>[\w.~@+/-]*(?:/[\w.@+-]+|\.[A-Za-z]\w*)):(?<line>[0-9]{1,9})(?::[0-9]+)?";
    Regex::new(&format!("{url}|{file}")).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub span: Span,
    pub target: Target,
}

/// A program chose this text, so it can have any scheme, and a path can begin with a dash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Url(String),
    File { path: String, line: u32 },
}

/// Drops the punctuation of the sentence around an address.
fn trim_url(mut url: &str) -> &str {
    let unopened = |open, close| url.matches(close).count().saturating_sub(url.matches(open).count());
    let mut spare = [(')', unopened('(', ')')), (']', unopened('[', ']')), ('}', unopened('{', '}'))];
    loop {
        url = url.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*']);
        let Some((_, count)) = spare.iter_mut().find(|(close, count)| *count > 0 && url.ends_with(*close)) else {
            return url;
        };
        *count -= 1;
        url = &url[..url.len() - 1];
    }
}

impl Emulator {
    fn links_in_line(&self, number: u64) -> Vec<Link> {
        let line = self.line(number);
        let declared = line.glyphs.chunk_by(|one, other| one.pen.link == other.pen.link).filter_map(|run| {
            let target = Target::Url(self.links.address(run[0].pen.link)?.into());
            Some(Link { span: span(number, run[0].col..run[run.len() - 1].end()), target })
        });
        let spotted = PATTERN.captures_iter(&line.text).filter_map(|found| {
            let whole = found.get(0)?;
            let (text, target) = match found.name("path") {
                Some(path) => {
                    (whole.as_str(), Target::File { path: path.as_str().into(), line: found["line"].parse().ok()? })
                }
                None => Some(trim_url(whole.as_str())).map(|url| (url, Target::Url(url.into())))?,
            };
            let cols = line.cols_of(whole.start()..whole.start() + text.len());
            let undeclared = line.within(cols.clone()).iter().all(|glyph| self.links.address(glyph.pen.link).is_none());
            undeclared.then(|| Link { span: span(number, cols), target })
        });
        let mut links: Vec<Link> = declared.chain(spotted).collect();
        links.sort_by_key(|link| link.span.start);
        links
    }
}

impl Terminal {
    /// Every link that touches a span, in order.
    pub fn links(&self, within: Span) -> Vec<Link> {
        let emulator = self.look();
        let links = emulator.numbers_in(&within).flat_map(|number| emulator.links_in_line(number));
        links.filter(|link| overlap(&link.span, &within)).collect()
    }

    pub fn link_at(&self, at: Position) -> Option<Link> {
        self.links(self.char_at(at)).pop()
    }
}
