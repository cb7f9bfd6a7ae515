//! What a tmux user's fingers type, and the command that does the same here.

const HABITS: &[(&str, &str)] = &[
    ("a at att attach-session new new-session", "attach"),
    ("ls list-sessions list-windows lsw list-panes lsp", "list"),
    ("kill-server", "server stop --all"),
    ("send-keys", "keys"),
    ("capture-pane capturep", "read"),
    ("detach-client", "detach"),
    ("new-window neww", "new-shell"),
    ("split-window splitw", "split down"),
    ("kill-pane killp kill-window killw", "close"),
    ("resize-pane resizep", "stretch"),
    ("swap-pane swapp", "swap"),
    ("select-layout selectl", "layout load"),
    ("rename-window renamew", "rename ."),
    ("rename-session", "rename-workspace"),
    ("switch-client switchc choose-tree", "workspace"),
    ("list-keys lsk", "help"),
];

/// As a key binding writes it.
pub fn for_habit(word: &str) -> Option<&'static str> {
    HABITS.iter().find(|(habits, _)| habits.split(' ').any(|habit| habit == word)).map(|(_, command)| *command)
}

#[cfg(test)]
mod tests {
    use super::HABITS;
    use crate::verb::{Command, find};

    #[test]
    fn each_habit_leads_to_a_verb_and_hides_none() {
        for (habits, command) in HABITS {
            assert!(Command::parse(command).is_ok() && habits.split(' ').all(|habit| find(habit).is_err()), "{habits}");
        }
    }
}
