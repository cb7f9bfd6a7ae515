//! Tells what a person wrote from what a random generator did.

/// What a program draws beside its text: blanks, the sides of a box, a gutter.
pub fn is_margin(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\u{a0}' | '⎿' | '\u{2500}'..='\u{259f}')
}

/// Whether what comes before `rest` may go on: the line ends there, or is cut.
pub fn is_unfinished(rest: &str) -> bool {
    let rest = rest.trim_start_matches(' ');
    rest.is_empty() || rest.starts_with("...") || rest.starts_with(|c| c == '\n' || c == '…' || is_margin(c))
}

/// Whether its letters and digits are spelt as names are: `user_id`, `parseUrl`, `SHA256`.
pub fn is_words(text: &str) -> bool {
    let name_shape = regex::regex!("^(?:[A-Z]{0,14}|[a-z]{0,14})(?:[A-Z][a-z]{1,14})*(?:[A-Z]{2,6})?[0-9]{0,3}$");
    text.split(|c: char| !c.is_ascii_alphanumeric()).all(|name| name_shape.is_match(name))
}

/// Whether it mixes both cases as no words do. A hash in hex has only one.
pub fn is_random(text: &str) -> bool {
    let count = |test: fn(&u8) -> bool| text.bytes().filter(test).count();
    let rarer_case = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
    let syllables = text.split(|c: char| !c.is_ascii_lowercase()).map(str::len).filter(|length| *length >= 3);
    rarer_case * 8 >= text.len() && syllables.sum::<usize>() * 2 <= text.len() && !is_words(text)
}
