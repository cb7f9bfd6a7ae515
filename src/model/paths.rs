//! Whether the paths that two tasks will touch could name one file.

/// Whether one file could match a pattern of each. It errs towards yes, which only costs waiting.
pub fn paths_overlap(ours: &[String], theirs: &[String]) -> bool {
    ours.iter().any(|our| theirs.iter().any(|their| patterns_overlap(our, their)))
}

fn patterns_overlap(a: &str, b: &str) -> bool {
    let parts = |pattern| str::split(pattern, '/').filter(|part| !matches!(*part, "" | "."));
    // When one runs out it names a folder, which holds all that the other names.
    for (a, b) in parts(a).zip(parts(b)) {
        // A brace may hide a slash, so nothing after it can be lined up.
        if [a, b].iter().any(|part| part.contains("**") || part.contains('{') && !part.contains('}')) {
            return true;
        }
        if !parts_overlap(a, b) {
            return false;
        }
    }
    true
}

/// Compares two file names by their fixed starts and ends.
fn parts_overlap(a: &str, b: &str) -> bool {
    fn fixed_ends(part: &str) -> Option<(&str, &str)> {
        let is_wild = |c| "*?[]{}".contains(c);
        Some((part.split_once(is_wild)?.0, part.rsplit_once(is_wild)?.1))
    }
    match (fixed_ends(a), fixed_ends(b), a, b) {
        (Some((a_start, a_end)), Some((b_start, b_end)), ..) => {
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
        (Some((start, end)), None, _, name) | (None, Some((start, end)), name, _) => {
            name.starts_with(start) && name.ends_with(end)
        }
        (None, None, ..) => a == b,
    }
}

#[cfg(test)]
mod tests {
    use super::patterns_overlap;

    #[test]
    fn patterns_that_can_match_one_file_overlap() {
        for (a, b) in [
            ("src/cart/**", "src/cart/mod.rs"),
            ("src", "./src/a.rs"),
            ("src/*.rs", "src/a*"),
            ("**/*.rs", "tests/a.rs"),
            ("{src/a,lib/b}.rs", "lib/b.rs"),
            ("src/{a,b}.rs", "src/b.rs"),
        ] {
            assert!(patterns_overlap(a, b) && patterns_overlap(b, a), "{a} {b}");
        }
    }

    #[test]
    fn patterns_that_cannot_do_not() {
        for (a, b) in
            [("src/cart/**", "src/carts/**"), ("src/*.rs", "src/*.md"), ("a.rs", "b.rs"), ("src/*/a", "src/x/b")]
        {
            assert!(!patterns_overlap(a, b) && !patterns_overlap(b, a), "{a} {b}");
        }
    }
}
