//! Secrets that show by their shape: keys with a vendor's prefix, key blocks, passwords in URLs, e-mail addresses.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{is_random, is_unfinished, is_words};
use super::{Found, place_in, regex};

/// No word starts so, and all that follows one is masked.
const PREFIXES: &str = r"sk-(?:ant|proj|svcacct|admin|or)-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_
    |gl(?:pat|rt|dt|ptt)-|xox[abeoprs]-|xapp-|AIza|ya29\.|GOCSPX-|lin_(?:api|oauth)_|do[opr]_v1_|shp(?:at|ca|pa|ss)_
    |pypi-AgE|tskey-|sbp_|sb_secret_|sntry[su]_|dckr_pat_|AGE-SECRET-KEY-|hooks\.slack\.com/(?:services|triggers)/
    |discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot";
/// Names start so too: `sk-learn`, `npm_config`, `ASIA`.
const LOOSE_PREFIXES: &str = r"sk-|xai-|pplx-|(?:hf|npm|ntn|tk|gsk|r8)_|SG\.|hvs\.|AKIA|ASIA|eyJ";
/// A finished word that is shorter than this is no key.
const SHORTEST_KEY: usize = 8;
const SHORTEST_RUN: usize = 32;

/// Those that lie within one line.
pub fn find(text: &str, found: &mut Found) {
    prefixed(text, found);
    // Between two frames a pattern's tables have left the cache, so a glance first is far cheaper.
    if text.split(' ').any(|word| word.len() >= SHORTEST_RUN) {
        random_runs(text, found);
    }
    if text.contains("://") {
        url_passwords(text, found);
    }
    if ["curl", "mysql", "ookie:", "password"].iter().any(|sign| text.contains(sign)) {
        programs_passwords(text, found);
    }
    if text.contains('@') {
        addresses(text, found);
    }
}

fn prefixed(text: &str, found: &mut Found) {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        regex(&format!(
            r"(?x-u)(?:({PREFIXES})|\b(?:{LOOSE_PREFIXES}|(Bearer|Basic)\x20+))([\w+/=-]+(?:[.:][\w+/=-]+)*)"
        ))
    });
    for key in KEY.captures_iter(text) {
        let Some(body) = key.get(3) else { continue };
        let first_word = body.as_str().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_typed = is_unfinished(&text[body.end()..]);
        let has_one_case = [char::is_uppercase, char::is_lowercase].iter().any(|case| !body.as_str().contains(case));
        let is_name = is_words(body.as_str())
            && match key.get(2) {
                Some(_) => !is_typed && (has_one_case || body.len() < SHORTEST_KEY),
                None => {
                    has_one_case && first_word.len() < SHORTEST_KEY && !(is_typed && first_word.len() == body.len())
                }
            };
        if key.get(1).is_some() || !is_name {
            found.push(body.range());
        }
    }
}

/// A block whose first line is out of sight is known by its last.
pub fn key_blocks(text: &str, found: &mut Found) {
    let fences = regex::regex!("-----(BEGIN|END)[A-Z0-9 ]* PRIVATE KEY(?: BLOCK)?-----");
    if !text.contains("-----") {
        return;
    }
    let is_body = |line: &&str| line.contains(':') || line.split_whitespace().rev().take(2).all(|word| !is_prose(word));
    let fences: Vec<_> = fences.captures_iter(text).map(|fence| (fence.get_match(), &fence[1] == "BEGIN")).collect();
    for (index, (fence, begins)) in fences.iter().enumerate() {
        match (begins, fences.get(index + 1)) {
            (true, Some((end, false))) => found.push(fence.end()..end.start()),
            (true, next) => {
                let rest = &text[fence.end()..next.map_or(text.len(), |(next, _)| next.start())];
                let last = rest.split_inclusive('\n').take_while(is_body).last();
                found.extend(last.map(|last| fence.end()..place_in(text, last).end));
            }
            (false, _) if index == 0 => {
                let is_body = |line: &&str| !line.trim().contains(' ');
                let first = text[..fence.start()].split_inclusive('\n').rev().take_while(is_body).last();
                found.extend(first.map(|first| place_in(text, first).start..fence.start()));
            }
            (false, _) => {}
        }
    }
}

/// Whether it has a character that no line of a key has, in a diff or in a quoted string.
fn is_prose(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !r#"+/=-\"',"#.contains(c))
}

/// Such as an AWS secret key, which has no prefix, or a line of a key block.
fn random_runs(text: &str, found: &mut Found) {
    static RUN: LazyLock<Regex> = LazyLock::new(|| regex(&format!("[A-Za-z0-9+/_-]{{{SHORTEST_RUN},}}=*")));
    found.extend(RUN.find_iter(text).filter(|run| is_random(run.as_str())).map(|run| run.range()));
}

fn url_passwords(text: &str, found: &mut Found) {
    let after_user = regex::regex!(r#"://[\w.%+@-]*:([^\s"'`]+)"#);
    let port_shape = regex::regex!(r"^(?:(?:[0-9]{1,5}|(?i:port))(?:[/?#]|[^\w@]*$)|[$<{])");
    for rest in after_user.captures_iter(text).filter_map(|url| url.get(1)) {
        let (start, rest) = (rest.start(), rest.as_str());
        let host_end = rest.find('@').and_then(|at| Some(at + rest[at..].find('/')?)).unwrap_or(rest.len());
        match rest[..host_end].rfind('@') {
            Some(at) if !(port_shape.is_match(rest) && rest[..at].contains('/')) => found.push(start..start + at),
            // Until its `@` is there, a password looks like a port that is no number.
            _ if !port_shape.is_match(rest) => found.push(start..start + rest.len()),
            _ => {}
        }
    }
}

/// Where curl, mysql, a cookie header, `.netrc` and Maven's settings keep one.
fn programs_passwords(text: &str, found: &mut Found) {
    let places = regex::regex!(
        r#"(?x)(?: \bcurl\b.*?\x20(?:-u|--user)\x20?["']?[^\s:]+: | \bmysql\w*\x20(?:.*?\x20)??-p["']?
                | \blogin\x20\S+\x20password\x20 | <password> ) ([^\s"'<$][^\s"'<]*)
            | \b[Cc]ookie:\x20[\w.-]+=([^\s"']+(?:\x20[\w.-]+=[^\s"']*)*)"#
    );
    found.extend(places.captures_iter(text).filter_map(|place| place.get(1).or(place.get(2))).map(|it| it.range()));
}

fn addresses(text: &str, found: &mut Found) {
    let address = regex::regex!(r"(?-u)[\w.%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}");
    found.extend(address.find_iter(text).filter(|it| !it.as_str().starts_with("git@")).map(|it| it.range()));
}
