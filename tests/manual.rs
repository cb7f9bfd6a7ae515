//! The manual says what the code does, and the verbs that describe seatmux itself work.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::support::plans::{COSIGN, project, task};
use crate::support::{Crew, finish};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let all = docs.chain(["README.md", "assets/guide.md"].map(|page| Path::new(ROOT).join(page)));
    all.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap())).collect()
}

fn examples<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Each `seatmux …` on the lines of a text, as its words.
fn commands(text: &str) -> impl Iterator<Item = Vec<String>> {
    let commands =
        text.lines().flat_map(|line| line.split(" && ")).filter_map(|line| line.trim().strip_prefix("seatmux "));
    commands.map(|command| shlex::split(command.split(" > ").next().unwrap()).unwrap())
}

/// The keys that a TOML table takes, as the error about a wrong one lists them.
fn keys_in(refusal: String) -> Vec<String> {
    let keys: Vec<_> =
        refusal.split_once("expected").expect(&refusal).1.split('`').skip(1).step_by(2).map(String::from).collect();
    assert!(!keys.is_empty(), "{refusal}");
    keys
}

#[test]
fn the_reference_of_verbs_and_keys_is_that_of_this_binary() {
    let stored = std::fs::read_to_string(Path::new(ROOT).join("docs/verbs.md")).unwrap();
    assert!(
        stored.trim_end() == Crew::new().ok(&["man", "--markdown"]),
        "run `cargo run -- man --markdown > docs/verbs.md`"
    );
}

#[test]
fn config_prints_every_setting_and_what_it_prints_reads() {
    let crew = Crew::new();
    let printed = crew.ok(&["config"]);
    let with_examples: Vec<_> = printed
        .lines()
        .map(|line| {
            line.strip_prefix("# ").filter(|rest| rest.contains(" = ") || rest.starts_with('[')).unwrap_or(line)
        })
        .collect();
    for text in [printed.clone(), with_examples.join("\n")] {
        seatmux::config::Settings::parse(Path::new("config.toml"), &text).map(drop).unwrap();
    }
    let tables = printed.lines().filter_map(|line| line.trim_start_matches("# ").strip_prefix('[')?.split_once(']'));
    let tables = tables
        .map(|(table, _)| format!("[{table}]"))
        .filter(|table| !table.starts_with("[keys.") && !table.starts_with("[agents."));
    for table in tables.chain([String::new()]) {
        let refusal = seatmux::config::Settings::parse(Path::new("config.toml"), &format!("{table}\nzzz = 1"))
            .map(drop)
            .unwrap_err();
        for key in keys_in(refusal.message) {
            assert!(
                [format!("{key} = "), format!("[{key}"), format!(".{key}]"), format!(".{key}.")]
                    .iter()
                    .any(|form| printed.contains(form)),
                "{table} {key}"
            );
        }
    }
}

#[test]
fn the_docs_name_every_key_of_a_project_and_of_an_agent() {
    let (crew, all) = (Crew::new(), pages().into_iter().map(|(_, text)| text).collect::<String>());
    crew.write(".seatmux/project.toml", "zzz = 1");
    let of_project = keys_in(crew.refused(&["trust", "--yes"]));
    let of_agent =
        seatmux::config::Settings::parse(Path::new("config.toml"), "[agents.a]\nzzz = 1").map(drop).unwrap_err();
    let is_named = |key: &String| {
        [format!("`{key}`"), format!("{key} = "), format!("[{key}]")].iter().any(|form| all.contains(form))
    };
    let missing: Vec<_> =
        of_project.into_iter().chain(keys_in(of_agent.message)).filter(|key| !is_named(key)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn every_example_in_the_docs_reads() {
    let (crew, mut seen) = (Crew::new(), 0);
    for (page, text) in pages() {
        for example in examples(&text, "toml") {
            let config = crew.config_file();
            ["themes/own.toml", "layouts/own.toml"]
                .into_iter()
                .for_each(|file| crew.write(config.with_file_name(file), example));
            let folder = config.parent().unwrap();
            let reads = seatmux::config::Settings::parse(&page, example).is_ok()
                || seatmux::file::parse_toml::<seatmux::model::Rules>(&page, example).is_ok()
                || seatmux::config::theme::Theme::load(folder, "own").is_ok()
                || seatmux::config::layout::LAYOUTS.read::<seatmux::config::layout::Slot>(folder, "own").is_ok();
            assert!(reads, "{page:?}:\n{example}");
            seen += 1;
        }
        let shell = if page.ends_with("guide.md") { vec![&*text] } else { examples(&text, "sh").collect() };
        for words in shell.into_iter().flat_map(commands) {
            // An unknown verb or option is refused before the help is reached.
            let words: Vec<_> =
                words.iter().map(String::as_str).take_while(|word| *word != "--").chain(["--help"]).collect();
            let ran = crew.run(&words);
            assert_eq!(ran.status, 0, "{page:?}: {words:?}: {ran:?}");
        }
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.is_empty() && !link.contains("://"))
        {
            assert!(page.with_file_name(link).exists(), "{page:?} links to {link}");
        }
    }
    assert!(seen > 10);
}

#[test]
fn the_readmes_examples_run() {
    let crew = project("", "");
    crew.write("plan.md", &task("cart", "touch cart", COSIGN));
    let readme =
        std::fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap().replace("--agent codex", "--agent beta");
    for words in examples(&readme, "sh").flat_map(commands) {
        crew.ok(&words.iter().map(String::as_str).collect::<Vec<_>>());
    }
    assert!(crew.repo.join("cart").exists());
}

#[test]
fn the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let names = pages()
        .into_iter()
        .filter(|(page, _)| page.parent().unwrap().ends_with("docs"))
        .map(|(page, _)| page.file_name().unwrap().to_owned());
    let missing: BTreeSet<_> = names.filter(|name| !readme.contains(&format!("(docs/{})", name.display()))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

fn completing() -> Crew {
    let crew = Crew::new();
    crew.ok(&["spawn", "--name", "search", "--", "cat"]);
    std::os::unix::fs::symlink(crate::support::crew::SEATMUX, crew.home.join("bin/seatmux")).unwrap();
    crew
}

#[test]
fn bash_completes_verbs_choices_and_live_seat_names() {
    let crew = completing();
    for (typed, expected) in [("wave fin", "finish"), ("spawn --role orc", "orchestrator"), ("send se", "search")] {
        let script = format!(
            "eval \"$(seatmux completions bash)\"; COMP_WORDS=(seatmux {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))\n\
             $(complete -p seatmux | sed 's/.*-F //; s/ .*//') seatmux \"${{COMP_WORDS[COMP_CWORD]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        assert_eq!(finish(crew.program("bash", &["-c", &script]).spawn().unwrap()).out, expected);
    }
}

#[test]
#[ignore = "needs zsh and fish"]
fn zsh_and_fish_complete_live_seat_names() {
    let crew = completing();
    let fish = "seatmux completions fish | source; complete -C 'seatmux send se'";
    assert_eq!(finish(crew.program("fish", &["-c", fish]).spawn().unwrap()).ok(), "search");
    crew.write("../.zshrc", "autoload compinit; compinit -u; source <(seatmux completions zsh); PS1='ready '");
    let tty = crew.tty_running("zsh", &[], 80, 24);
    tty.wait_for("ready");
    tty.press("seatmux send se\t");
    tty.wait_for("send search");
}

#[test]
fn the_man_page_has_each_verb_and_its_options() {
    let page = Crew::new().ok(&["man"]);
    assert!(
        page.contains(".TH SEATMUX 1") && page.contains("\\fBwave start\\fR") && page.contains("\\fI\\-\\-history\\fR"),
        "{page}"
    );
}

#[test]
fn doctor_says_what_is_wrong_and_how_to_mend_it() {
    let crew = Crew::new();
    crew.write("../old", "#!/bin/sh\necho '1.0.3 (Claude Code)'");
    let old = crew.home.join("old");
    finish(crew.program("chmod", &["+x", old.to_str().unwrap()]).spawn().unwrap()).ok();
    crew.configure(&format!("[agents.claude]\ncommand = [{old:?}]"));
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let doctor = ["doctor", "--port", &silent.local_addr().unwrap().port().to_string()];
    let said = crew.ok(&doctor);
    for part in [
        "✓ git",
        "○ sshd",
        "○ claude      1.0.3 is older than",
        "○ codex       no-codex-here is not on PATH",
        "✓ alpha",
        "not running",
    ] {
        assert!(said.contains(part), "{part}: {said}");
    }
    crew.write(".seatmux/project.toml", "tracker = 'jira:shop'");
    assert!(crew.run(&doctor).out.contains("project.toml:1: "));
    crew.write(".seatmux/project.toml", "cheks = []");
    let ran = crew.run(&doctor);
    assert!(
        ran.status == 1
            && ran.out.contains("project.toml:1: `cheks` is not known here\n              → did you mean `checks`?"),
        "{ran:?}"
    );
}

fn sources_in(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| sources_in(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn imports_point_the_way_that_the_architecture_page_says() {
    let root = Path::new(ROOT);
    let page = sources_in(&root.join("docs/architecture.md"));
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let order: Vec<_> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let rank = |module: &str| order.iter().position(|named| *named == module);
    for path in root.join("src").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        assert!(rank(module).is_some(), "the page lacks {module}");
        for import in regex::regex!(r"crate::(\w+|\{[^;]*)").captures_iter(&sources_in(&path)) {
            let mut names = import[1].split(|c: char| !c.is_alphanumeric());
            assert_eq!(names.find(|name| rank(name) > rank(module)), None, "{module} imports a later module");
        }
    }
}
