//! Entries as Markdown files.

use super::{Crew, Entry, State};

const STATES: [(State, &str); 5] = [
    (State::Todo, "todo"),
    (State::Started, "in progress"),
    (State::Blocked, "blocked"),
    (State::Done, "done"),
    (State::Dropped, "cancelled"),
];

pub fn name(number: usize) -> String {
    format!("t{number:04}")
}

pub fn path(number: usize) -> String {
    format!(".seatmux/tasks/{}.md", name(number))
}

pub fn write(crew: &Crew, number: usize, entry: &Entry) {
    let Entry { title, body, priority, .. } = entry;
    let (_, status) = STATES.iter().find(|(state, _)| *state == entry.state).unwrap();
    let (priority, due) = (["", "urgent", "high", "medium", "low"][*priority], entry.due.clone().unwrap_or_default());
    let after = entry.blockers.iter().map(|&blocker| name(blocker)).collect::<Vec<_>>().join(", ");
    let comments: String = entry.comments.iter().map(|comment| format!("\n> {comment}\n")).collect();
    let front = format!("status: {status}\npriority: {priority}\ndue: {due}\nafter: {after}");
    crew.write("../saving", &format!("---\n{front}\n---\n# {title}\n{body}{comments}"));
    std::fs::create_dir_all(crew.repo.join(".seatmux/tasks")).unwrap();
    std::fs::rename(crew.home.join("saving"), crew.repo.join(path(number))).unwrap();
}

pub fn read(crew: &Crew, number: usize, entry: &mut Entry) {
    let text = crew.file(path(number));
    entry.state = STATES.iter().find(|(_, name)| text.contains(&format!("status: {name}\n"))).unwrap().0;
    let mut parts = text.split_once(&format!("# {}\n", entry.title)).unwrap().1.split("\n> ");
    entry.body = parts.next().unwrap().into();
    entry.comments = parts.map(|comment| comment.trim_end().into()).collect();
}
