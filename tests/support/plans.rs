//! Plans and projects for the scripted agents.

use super::Crew;

pub const COSIGN: &str = "VERIFY: seatmux verdict cosigned 'it holds'";

/// A task whose builder runs `build` and hands in.
pub fn task(name: &str, build: &str, more: &str) -> String {
    format!("## {name}: Make {name}\n- [ ] it is made\n\nBUILD: {build}; seatmux done --commit\n{more}\n\n")
}

pub fn project(rules: &str, plan: &str) -> Crew {
    let crew = Crew::new();
    crew.write(
        ".seatmux/project.toml",
        &format!("builder = 'alpha'\nchecks = ['! grep -r BROKEN --include=*.txt .']\n{rules}"),
    );
    crew.write("../plan.md", plan);
    crew.commit("Add the rules");
    crew.ok(&["trust", "--yes"]);
    crew
}

pub fn wave(rules: &str, plan: &str) -> Crew {
    let crew = project(rules, plan);
    crew.ok(&["wave", "start", "../plan.md"]);
    crew
}
