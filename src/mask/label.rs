//! Secrets that show by the name they are assigned to. Code assigns to such names too, and stays readable.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{is_margin, is_words};
use super::{Found, place_in, regex};

/// How a secret's name ends, in lower case and without its `_` and `-`.
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x-u)(?: (?:^|_|api|access|secret|private)key | token | secret | passw(?:or)?d | passphrase | credentials?
                  | _(?:pass|pwd|pat|auth) )
                (?:_(?:[0-9]+|base(?:64)?|value|prod|production|live|dev|test|staging|old|new))* $",
    )
});
/// In code, these are seldom secrets.
const CODE_NAMES: [&str; 7] = ["key", "sort_key", "cache_key", "primary_key", "foreign_key", "map_key", "public_key"];
/// What follows a name in a declaration or an expression.
const CODE_WORDS: &str = "any await bool boolean bytes false fn function if int lambda let match new nil none not null \
                          number self str string this true try undefined unknown usize";
/// No expression without a blank is longer.
const LONGEST_EXPRESSION: usize = 200;

/// As `snake_case`.
fn normal(name: &str) -> String {
    let mut normal = String::new();
    for (c, before) in name.chars().zip(std::iter::once('_').chain(name.chars())) {
        if c.is_ascii_uppercase() && before.is_ascii_lowercase() {
            normal.push('_');
        }
        normal.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    }
    normal
}

pub fn names_a_secret(name: &str) -> bool {
    SECRET_NAME.is_match(&normal(name))
}

/// The names and values in the text of a `.env` file.
pub fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let assignment = regex::regex!(
        r#"(?m)^[ \t#]*(?:export +)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(\S*(?: +[^\s#]\S*)*))"#
    );
    assignment
        .captures_iter(text)
        .filter_map(|line| Some((line.get(1)?.as_str(), (2..=4).find_map(|n| line.get(n))?.as_str())))
}

pub fn find(text: &str, found: &mut Found) {
    static LABEL: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"[\w.-]*(?i:key|token|secret|pass|pwd|credential|_pat|auth)[\w.-]*";
        let typed = r":\x20*[&\w'<>]+(?:\x20str)?\x20+=";
        regex(&format!(r#"(?-u)({name})(?:\\?["']\]?)?([\x20\t]*(?:{typed}|:=|=>|[=:]))[\x20\t]*|(--{name})\x20+"#))
    });
    if !text.contains(['=', ':']) && !text.contains("--") {
        return;
    }
    let mut end = 0;
    for label in LABEL.captures_iter(text) {
        let (Some(name), start) = (label.get(1).or(label.get(3)), label.get_match().end()) else { continue };
        if start <= end || !names_a_secret(name.as_str()) {
            continue;
        }
        let is_tight = label.get(2).is_none_or(|sign| sign.as_str() == "=" && sign.end() == start);
        let is_setting = name.as_str().starts_with('-') || !name.as_str().contains(|c: char| c.is_ascii_lowercase());
        let is_query = text[..name.start()].ends_with(['?', '&']);
        let is_common = !is_setting && !is_tight && CODE_NAMES.contains(&normal(name.as_str()).as_str());
        let secret = match value(&text[start..]) {
            Value::Quoted(value) | Value::Bare(value) if is_reference(value) || is_common && is_words(value) => {
                continue;
            }
            Value::Bare(value) if label.get(3).is_some() && value.starts_with("--") => continue,
            Value::Bare(value) if !(is_tight && (is_setting || is_query)) && is_code(value) => continue,
            Value::Quoted(value) | Value::Bare(value) => place_in(text, value),
        };
        end = secret.end;
        found.push(secret);
    }
}

enum Value<'t> {
    /// Without its quotes.
    Quoted(&'t str),
    Bare(&'t str),
}

/// The value with which `text` starts.
fn value(text: &str) -> Value<'_> {
    let Some(quote) = ["\"", "'", "`", "\\\""].into_iter().find(|quote| text.starts_with(quote)) else {
        return Value::Bare(&text[..text.find(|c| c == '\n' || is_margin(c)).unwrap_or(text.len())]);
    };
    let inside = &text[quote.len()..];
    let ends = |&(at, c): &(usize, char)| {
        c == '\n' || c != ' ' && is_margin(c) || inside[at..].starts_with(quote) && !inside[..at].ends_with('\\')
    };
    Value::Quoted(&inside[..inside.char_indices().find(ends).map_or(inside.len(), |(at, _)| at)])
}

/// Whether it only says where the value is: `$TOKEN`, `${{`, `$(pass`.
fn is_reference(value: &str) -> bool {
    let reference = regex::regex!(r#"^(?:\$[{(]|\{\{|\$[A-Z][A-Z_]*["',;)]*$)"#);
    reference.is_match(value) && is_words(value)
}

fn is_code(value: &str) -> bool {
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        let name = r"(?:_*[a-z]+(?:[A-Z][a-z]+|_[a-z]+)*|(?:[A-Z][a-z]+)+|[A-Z][A-Z_]+)[0-9]{0,3}";
        let (path, inside) = (format!(r"{name}(?:(?:\??\.|::|->){name})*"), r#"[\w"'$&./:<>()\[\]{}=,?|-]*;?"#);
        regex(&format!(r"^[&*!(\[{{<=|:]*(?:{path})?(?:!?[(\[<{{]{inside}|[)\]}}>|?]*[,;:]?)$"))
    });
    let is_name = value.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_known = || CODE_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(value)) || names_a_secret(value);
    value.len() <= LONGEST_EXPRESSION
        && is_words(value)
        && if is_name { is_known() } else { EXPRESSION.is_match(value) }
}
