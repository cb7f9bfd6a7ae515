//! A repo's `.seatmux/project.toml`, and what to suggest for one that has none.

use std::path::{Path, PathBuf};

use crate::file::{parse_toml, read_text};
use crate::model::{Context, Merger, Permissions, Result, Rules};

pub fn file(repo: &Path) -> PathBuf {
    repo.join(".seatmux/project.toml")
}

pub fn load(repo: &Path) -> Result<Option<Rules>> {
    let file = file(repo);
    read_text(&file)?.map(|text| parse_toml(&file, &text)).transpose()
}

/// Writes a first file from a person's answers.
pub fn create(repo: &Path, rules: &Rules) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Answers<'a> {
        setup: &'a Option<String>,
        checks: &'a [String],
        permissions: Permissions,
        merge: Merger,
    }
    let (file, Rules { setup, checks, .. }) = (file(repo), rules);
    let action = format!("write {}", file.display());
    let text = toml::to_string(&Answers { setup, checks, permissions: rules.permissions, merge: rules.merge });
    std::fs::create_dir_all(repo.join(".seatmux")).cannot(&action)?;
    std::fs::write(&file, text.cannot(&action)?).cannot(&action)
}

#[derive(Debug, Default, PartialEq)]
pub struct Suggestion {
    pub setup: Option<&'static str>,
    pub check: Option<&'static str>,
}

/// A file that marks a kind of project, a file that must hold a text, and the usual set-up and check.
type Sign = (&'static str, (&'static str, &'static str), Option<&'static str>, &'static str);

const HAS_TEST_SCRIPT: (&str, &str) = ("package.json", "\"test\"");
const SIGNS: &[Sign] = &[
    ("Cargo.toml", ("Cargo.toml", ""), None, "cargo test"),
    ("go.mod", ("go.mod", ""), None, "go test ./..."),
    ("pnpm-lock.yaml", HAS_TEST_SCRIPT, Some("pnpm install --frozen-lockfile"), "pnpm test"),
    ("yarn.lock", HAS_TEST_SCRIPT, Some("yarn install"), "yarn test"),
    ("package-lock.json", HAS_TEST_SCRIPT, Some("npm ci"), "npm test"),
    ("package.json", HAS_TEST_SCRIPT, Some("npm install --no-package-lock"), "npm test"),
    ("uv.lock", ("pyproject.toml", "pytest"), None, "uv run pytest"),
    ("pyproject.toml", ("pyproject.toml", "pytest"), None, "pytest"),
    ("pytest.ini", ("pytest.ini", ""), None, "pytest"),
    ("gradlew", ("gradlew", ""), None, "./gradlew test"),
    ("pom.xml", ("pom.xml", ""), None, "mvn test"),
    ("mix.exs", ("mix.exs", ""), Some("mix deps.get"), "mix test"),
    ("justfile", ("justfile", "\ntest:"), None, "just test"),
    ("Makefile", ("Makefile", "\ntest:"), None, "make test"),
    ("Makefile", ("Makefile", "\ncheck:"), None, "make check"),
];

pub fn suggest(repo: &Path) -> Suggestion {
    let holds =
        |file, wanted| matches!(read_text(&repo.join(file)), Ok(Some(text)) if format!("\n{text}").contains(wanted));
    let sign = SIGNS.iter().find(|(mark, (file, wanted), ..)| repo.join(mark).exists() && holds(file, *wanted));
    sign.map_or_else(Suggestion::default, |&(.., setup, check)| Suggestion { setup, check: Some(check) })
}
