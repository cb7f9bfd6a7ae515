//! The kanban board: every project's tasks, in the columns that their stages give.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line;
use serde_json::json;

use terminput::{Event, KeyCode};

use super::desk::Desk;
use super::dialog::Editor;
use super::layer::{Flow, Gesture, Layer, plain_key, stepped};
use super::sheet::{Hit, Sheet, after, below, row, scroll_to};
use super::{bars, figures, review};
use crate::config::theme::Tone;
use crate::engine::now;
use crate::model::{Column, Model, Task, TaskId, headline};
use crate::verb::{Command, ago, day, ticks};

const COLUMNS: usize = Column::ON_BOARD.len();
const NARROWEST: u16 = 24;
/// Three rows, and one between cards.
const CARD_HEIGHT: u16 = 4;
const KEYS: [(&str, &str); 9] = [
    ("Enter", "open"),
    ("a", "add"),
    ("s", "start"),
    ("m", "move"),
    ("+ -", "priority"),
    ("/", "filter"),
    ("c", "comment"),
    ("D", "change"),
    ("Esc", "close"),
];

pub struct Board {
    /// Sorted again only when the model or the filter has changed.
    columns: [Vec<TaskId>; COLUMNS],
    sorted_for: Option<(u64, String)>,
    column: usize,
    row: usize,
    first_column: usize,
    first_rows: [usize; COLUMNS],
    filter: Editor,
    is_filtering: bool,
}

impl Board {
    pub fn new() -> Board {
        let (columns, filter) = (Default::default(), Editor::line("words of a project, name or title"));
        Board {
            columns,
            sorted_for: None,
            column: 0,
            row: 0,
            first_column: 0,
            first_rows: [0; COLUMNS],
            filter,
            is_filtering: false,
        }
    }

    fn selected(&self) -> Option<TaskId> {
        self.columns[self.column].get(self.row).copied()
    }

    /// The selection stays with its task, wherever that has moved.
    fn sort(&mut self, desk: &Desk) {
        let wanted = Some((desk.revision, self.filter.text().to_lowercase()));
        let Some((_, filter)) = wanted.as_ref().filter(|_| wanted != self.sorted_for) else { return };
        let (model, selected) = (desk.engine.model(), self.selected());
        let fits = |task: &&Task| {
            let words = || {
                format!("{} {} {}", model.workspaces[task.workspace].name, task.name, task.contract.title)
                    .to_lowercase()
            };
            filter.is_empty()
                || Some(words()).is_some_and(|words| filter.split_whitespace().all(|word| words.contains(word)))
        };
        self.columns.iter_mut().for_each(Vec::clear);
        let shown = model.board().into_iter().filter(|task| !desk.hides_workspace(task.workspace));
        shown.filter(fits).for_each(|task| self.columns[task.column() as usize].push(task.id));
        let place = |(column, tasks): (usize, &Vec<TaskId>)| {
            Some((column, tasks.iter().position(|task| Some(*task) == selected)?))
        };
        let first_filled = || Some((self.columns.iter().position(|tasks| !tasks.is_empty())?, 0));
        (self.column, self.row) =
            self.columns.iter().enumerate().find_map(place).or_else(first_filled).unwrap_or((0, 0));
        self.sorted_for = wanted;
    }

    fn draw_column(&mut self, sheet: &mut Sheet, model: &Model, area: Rect, column: usize) {
        let (tasks, is_current) = (&self.columns[column], column == self.column);
        let needs_person =
            matches!(Column::ON_BOARD[column], Column::AwaitsApproval | Column::Blocked) && !tasks.is_empty();
        let tone = if is_current {
            Tone::Accent
        } else if needs_person {
            Tone::Attention
        } else {
            Tone::Muted
        };
        let mut heading = row(area, 0);
        sheet.mark(heading, Hit::Dialog(Some(column)));
        sheet.right(&mut heading, sheet.span(Tone::Muted, tasks.len().to_string()));
        sheet.left(
            heading,
            sheet.span(tone, Column::ON_BOARD[column].to_string().replace('-', " ").to_uppercase()).bold(),
        );
        sheet.rule(row(area, 1));
        let cards = below(area, 2);
        let (shown, first) = (usize::from((cards.height + 1) / CARD_HEIGHT).max(1), &mut self.first_rows[column]);
        *first = scroll_to(*first, if is_current { self.row } else { *first }, shown, tasks.len());
        for (at, task) in tasks.iter().enumerate().skip(*first).take(shown) {
            let place = below(cards, (at - *first) * usize::from(CARD_HEIGHT));
            let place = Rect { height: place.height.min(CARD_HEIGHT - 1), ..place };
            draw_card(sheet, model, place, &model.tasks[*task]);
            sheet.mark(place, Hit::Dialog(Some(at * COLUMNS + column)));
            if is_current && at == self.row {
                sheet.select(place.outer(Margin::new(1, 0)));
            }
        }
    }

    fn act(&self, desk: &mut Desk, key: KeyCode) {
        let Some(task) = self.selected().map(|task| desk.engine.model().tasks[task].clone()) else { return };
        let name = format!("{}/{}", desk.engine.model().workspaces[task.workspace].name, task.name);
        let priority =
            |by: i8| json!({ "task": name, "priority": task.card.priority.0.saturating_add_signed(by).clamp(1, 9) });
        let command = match key {
            KeyCode::Enter => Command::new("task show", json!({ "task": name })),
            KeyCode::Char('s') if task.column() == Column::Backlog || task.column() == Column::NeedsPlan => {
                Command::new("task start", json!({ "task": name }))
            }
            KeyCode::Char('s') => Command::new("task set", json!({ "task": name, "status": Column::InProgress })),
            KeyCode::Char('+' | '=') => Command::new("task set", priority(-1)),
            KeyCode::Char('-') => Command::new("task set", priority(1)),
            KeyCode::Char('c') => return desk.command(&format!("task comment {name}")),
            KeyCode::Char('m') => {
                return super::verbs::ask_for(desk, Command::new("task set", json!({ "task": name })), "status");
            }
            KeyCode::Char('D') => return review::open(desk, &name).unwrap_or_else(|error| desk.complain(error)),
            _ => return,
        };
        desk.report(command).into_iter().for_each(|command| desk.run(command, |_| {}));
    }

    fn go(&mut self, columns: isize, rows: isize) {
        let on_screen = self.row.saturating_sub(self.first_rows[self.column]);
        self.column = stepped(self.column, columns, COLUMNS);
        let from = if columns == 0 { self.row } else { self.first_rows[self.column] + on_screen };
        self.row = stepped(from, rows, self.columns[self.column].len());
    }
}

fn draw_card(sheet: &mut Sheet, model: &Model, area: Rect, task: &Task) {
    let (card, (glyph, tone), mut top, mut bottom) =
        (&task.card, figures::stage_glyph(task.stage), row(area, 0), after(row(area, 2), 2));
    let is_urgent = card.priority.0 == 1 && !task.has_ended();
    sheet.right(
        &mut top,
        sheet.span(if is_urgent { Tone::Attention } else { Tone::Muted }, format!(" {}", card.priority)),
    );
    sheet.left(
        top,
        Line::from_iter([
            sheet.span(tone, format!("{glyph} ")),
            sheet.span(Tone::Text, headline(&task.contract.title, 100)),
        ]),
    );
    let stage = (task.column() == Column::InProgress).then(|| task.stage.to_string());
    let name = format!("{}/{}", model.workspaces[task.workspace].name, task.name);
    sheet.left(after(row(area, 1), 2), sheet.span(Tone::Muted, name));
    sheet.right(&mut bottom, sheet.span(Tone::Muted, format!(" {}", ago(card.moved))));
    if let Some(due) = card.due.filter(|_| !task.has_ended()) {
        let shown = sheet.left(
            bottom,
            sheet.span(if due < now() { Tone::Bad } else { Tone::Muted }, format!("due {} ", &day(due)[5..])),
        );
        bottom = after(bottom, shown.width);
    }
    let comments = (!card.comments.is_empty()).then(|| format!("“{}", card.comments.len()));
    let marks = [
        card.is_unaccepted.then(|| "unaccepted".into()),
        ticks(task).map(|ticks| format!("✓{ticks}")),
        comments,
        stage,
    ];
    sheet.left(bottom, sheet.span(Tone::Muted, marks.into_iter().flatten().collect::<Vec<_>>().join(" ")));
}

impl Layer for Board {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        self.sort(desk);
        let (model, regions) = (desk.engine.model(), desk.regions());
        let inside = sheet.panel(regions.canvas.union(regions.sidebar), "board", Tone::Accent);
        let [columns, _, foot] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(1), Constraint::Length(1)]).areas(inside);
        let shown = usize::from((columns.width + 2) / NARROWEST).clamp(1, COLUMNS);
        self.first_column = scroll_to(self.first_column, self.column, shown, COLUMNS);
        let areas = Layout::horizontal(vec![Constraint::Fill(1); shown]).spacing(3).split(columns);
        for (area, column) in areas.iter().zip(self.first_column..) {
            self.draw_column(sheet, &model, *area, column);
        }
        let mut foot = foot;
        let hidden = (0..COLUMNS).filter(|column| !(self.first_column..self.first_column + shown).contains(column));
        for column in hidden.rev().filter(|_| !self.is_filtering) {
            let words =
                format!("  {} {}", Column::ON_BOARD[column].to_string().replace('-', " "), self.columns[column].len());
            let used = sheet.right(&mut foot, sheet.span(Tone::Muted, words));
            sheet.mark(used, Hit::Dialog(Some(column)));
        }
        if self.is_filtering || !self.filter.is_empty() {
            let prompt = sheet.left(foot, sheet.span(Tone::Accent, "/ "));
            self.filter.draw(sheet, after(foot, prompt.width), self.is_filtering);
        } else {
            let about = |task: &Task| {
                let comment = task.card.comments.last().map(|comment| format!("{}: {}", comment.author, comment.text));
                figures::joined([Some(task.contract.title.clone()), task.note.clone(), comment])
            };
            let about =
                self.selected().map_or("No tasks here. Press a to add one.".into(), |task| about(&model.tasks[task]));
            sheet.left(foot, sheet.span(Tone::Text, headline(&about, 400)));
        }
        bars::hint(sheet, desk, "", &KEYS);
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        let gesture = if self.is_filtering { Gesture::of(event, sheet) } else { Gesture::in_view(event, sheet) };
        match (gesture, plain_key(event)) {
            (Gesture::Cancel, _) if self.is_filtering || !self.filter.is_empty() => {
                self.filter.set("");
                self.is_filtering = false;
            }
            (Gesture::Confirm, _) if self.is_filtering => self.is_filtering = false,
            (Gesture::Other, _) if self.is_filtering => drop(self.filter.handle(event)),
            (Gesture::Cancel | Gesture::ClickOutside, _) => return Flow::Closed,
            (Gesture::Click(part), _) if (part % COLUMNS, part / COLUMNS) == (self.column, self.row) => {
                self.act(desk, KeyCode::Enter)
            }
            (Gesture::Click(part), _) => (self.column, self.row) = (part % COLUMNS, part / COLUMNS),
            (Gesture::Step(by), _) => self.go(0, by),
            (Gesture::Across(by), _) => self.go(by, 0),
            (_, Some(KeyCode::Char('/'))) => self.is_filtering = true,
            (_, Some(KeyCode::Char('a'))) => desk.command("task add"),
            (_, Some(key)) => self.act(desk, key),
            _ => {}
        }
        self.sort(desk);
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
