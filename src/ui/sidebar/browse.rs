//! The sidebar by keyboard: arrows move and fold, and letters filter.

use terminput::{Event, KeyCode};

use super::activate;
use super::rows::{Entry, sections};
use crate::model::{Clearance, Result};
use crate::ui::bars;
use crate::ui::desk::Desk;
use crate::ui::dialog::Editor;
use crate::ui::layer::{Flow, Gesture, Layer, plain_key, stepped};
use crate::ui::sheet::Sheet;

pub struct Browse {
    filter: Editor,
    /// A sidebar that was hidden hides again afterwards.
    was_shown: Option<bool>,
}

impl Browse {
    pub fn open(desk: &mut Desk) -> Result<()> {
        // Its filter would tell a watcher what lies under the mask.
        desk.check_clearance(Clearance::Driver)?;
        let was_shown = desk.sidebar.shown.replace(true);
        desk.sidebar.cursor = desk.focused().map(Entry::Seat);
        desk.open(Browse { filter: Editor::line(""), was_shown });
        Ok(())
    }
}

fn entries(desk: &Desk) -> Vec<Entry> {
    let sections = sections(desk, &desk.inbox());
    sections
        .iter()
        .flat_map(|section| [Entry::Heading(section.part)].into_iter().chain(section.rows.iter().map(|row| row.entry)))
        .collect()
}

impl Layer for Browse {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        sheet.caret = None;
        let mode = if self.filter.is_empty() { "sidebar".into() } else { format!("filter: {}", desk.sidebar.filter) };
        bars::hint(
            sheet,
            desk,
            &mode,
            &[("↑↓", "choose"), ("←→", "fold"), ("a-z", "filter"), ("Enter", "go"), ("Esc", "back")],
        );
    }

    fn open_to(&self) -> Clearance {
        Clearance::Driver
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        let all = entries(desk);
        let index = all.iter().position(|entry| Some(*entry) == desk.sidebar.cursor).unwrap_or(0);
        match (Gesture::of(event, sheet), plain_key(event)) {
            (Gesture::Cancel, _) => return Flow::Closed,
            (Gesture::ClickOutside, _) => return Flow::Dismissed,
            (Gesture::Confirm, _) => {
                activate(desk, all[index]);
                return if matches!(all[index], Entry::Heading(_)) { Flow::Taken } else { Flow::Closed };
            }
            (Gesture::Step(by), _) => desk.sidebar.cursor = Some(all[stepped(index, by, all.len())]),
            (_, Some(KeyCode::Left)) => _ = desk.sidebar.folded.insert(all[index]),
            (_, Some(KeyCode::Right)) => _ = desk.sidebar.folded.remove(&all[index]),
            _ if self.filter.handle(event) => {
                desk.sidebar.filter = self.filter.text();
                desk.sidebar.cursor = entries(desk).into_iter().find(|entry| !matches!(entry, Entry::Heading(_)));
            }
            _ => {}
        }
        Flow::Taken
    }

    fn close(&mut self, desk: &mut Desk) {
        (desk.sidebar.shown, desk.sidebar.cursor, desk.sidebar.filter) = (self.was_shown, None, String::new());
    }
}
