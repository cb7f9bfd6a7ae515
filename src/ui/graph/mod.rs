//! The workspace's tasks as a graph, coloured by stage. It shows those of the last plan that have not started, too.

mod layout;

use std::collections::HashMap;

use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use terminput::Event;
use unicode_width::UnicodeWidthStr;

use self::layout::Diagram;
use super::desk::Desk;
use super::layer::{Flow, Gesture, Layer};
use super::sheet::{Hit, Sheet, row, scroll_to};
use super::{bars, figures, review};
use crate::config::theme::Tone;
use crate::model::{Clearance, Contract, Model, Task, WorkspaceId};
use crate::plan::Plan;

/// Cells for a node's glyph, its stage and the spaces between.
const TRIMMINGS: usize = 14;

struct Node {
    name: String,
    title: String,
    after: Vec<usize>,
}

pub struct Graph {
    nodes: Vec<Node>,
    diagram: Diagram,
    width: usize,
    selected: usize,
    corner: (usize, usize),
}

fn tasks(model: &Model, workspace: WorkspaceId) -> HashMap<&str, &Task> {
    model.tasks.iter().filter(|task| task.workspace == workspace).map(|task| (task.name.as_str(), task)).collect()
}

impl Graph {
    pub fn new(desk: &Desk) -> Graph {
        let model = desk.engine.model();
        let plan = model.last_plan(desk.workspace).and_then(|charter| Plan::load(charter.plan.as_ref()?).ok());
        let planned = plan
            .iter()
            .flat_map(|plan| plan.waves(|_| false))
            .flatten()
            .map(|placed| (&placed.task.name, &placed.task.contract));
        let lanes = model.lanes(desk.workspace).map(|task| (&task.name, &task.contract));
        let (mut nodes, mut places) = (Vec::new(), HashMap::new());
        for (name, Contract { title, after, .. }) in planned.chain(lanes) {
            if !places.contains_key(name) {
                let after = after.iter().filter_map(|earlier| places.get(earlier).copied()).collect();
                places.insert(name, nodes.len());
                nodes.push(Node { name: name.clone(), title: title.clone(), after });
            }
        }
        let width = nodes.iter().map(|node| node.name.width()).max().unwrap_or(0) + TRIMMINGS;
        let diagram = Diagram::new(&nodes.iter().map(|node| node.after.clone()).collect::<Vec<_>>(), width);
        Graph { nodes, diagram, width, selected: 0, corner: (0, 0) }
    }

    /// Selects the nearest node that lies that way.
    fn go(&mut self, rows: isize, columns: isize) {
        let Some(&(y, x)) = self.diagram.nodes.get(self.selected) else { return };
        let offsets =
            self.diagram.nodes.iter().map(|&(to_y, to_x)| (to_y as isize - y as isize, to_x as isize - x as isize));
        let ahead =
            offsets.enumerate().filter(
                |(_, (down, right))| if columns == 0 { *right == 0 && down * rows > 0 } else { right * columns > 0 },
            );
        self.selected =
            ahead.min_by_key(|(_, (down, right))| (right.abs(), down.abs())).map_or(self.selected, |(node, _)| node);
    }

    fn draw_wires(&self, sheet: &mut Sheet, area: Rect) {
        for at in area.positions() {
            let cell = (self.corner.0 + usize::from(at.y - area.y), self.corner.1 + usize::from(at.x - area.x));
            if let Some((glyph, is_lit)) = self.diagram.wire(cell, |source| source == self.selected) {
                let ink = sheet.theme.ink(if is_lit { Tone::Accent } else { Tone::Muted });
                sheet.buffer[at].set_char(glyph).set_style(ink);
            }
        }
    }
}

impl Layer for Graph {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let inside = sheet.panel(desk.regions().canvas, "tasks", Tone::Accent);
        bars::hint(sheet, desk, "", &[("←↑↓→", "choose"), ("Enter", "see its change"), ("Esc", "close")]);
        let Some(&(y, x)) = self.diagram.nodes.get(self.selected) else {
            sheet.left(inside, sheet.span(Tone::Muted, figures::NO_TASKS));
            return;
        };
        let area = Rect { height: inside.height.saturating_sub(2), ..inside };
        let left = scroll_to(self.corner.1, x + self.width, area.width.into(), usize::MAX).min(x);
        self.corner = (scroll_to(self.corner.0, y, area.height.into(), usize::MAX), left);
        self.draw_wires(sheet, area);
        let model = desk.engine.model();
        let tasks = tasks(&model, desk.workspace);
        for (at, (node, &(y, x))) in self.nodes.iter().zip(&self.diagram.nodes).enumerate() {
            let offset = |cell: usize, corner| {
                u16::try_from(cell.checked_sub(corner)?).ok().filter(|offset| *offset < u16::MAX / 2)
            };
            let Some((down, right)) = offset(y, self.corner.0).zip(offset(x, self.corner.1)) else { continue };
            let place = Rect::new(area.x + right, area.y + down, self.width as u16, 1).intersection(area);
            let stage = tasks.get(node.name.as_str()).map(|task| task.stage);
            let (glyph, tone) = stage.map_or(("·", Tone::Muted), figures::stage_glyph);
            let stage = stage.map_or("planned".into(), |stage| stage.to_string());
            let label = [
                sheet.span(tone, format!(" {glyph} {} ", node.name)).bold(),
                sheet.span(Tone::Muted, format!("{stage} ")),
            ];
            let used = sheet.left(place, Line::from_iter(label));
            if self.nodes.iter().any(|later| later.after.contains(&at)) && !place.is_empty() {
                let tone = if at == self.selected { Tone::Accent } else { Tone::Muted };
                sheet.left(
                    super::sheet::after(place, used.width),
                    sheet.span(tone, "─".repeat((place.width - used.width).into())),
                );
            }
            sheet.mark(used, Hit::Dialog(Some(at)));
            if at == self.selected {
                sheet.select(used);
            }
        }
        let Node { name, title, after } = &self.nodes[self.selected];
        let after = (!after.is_empty()).then(|| {
            format!("after {}", after.iter().map(|&node| &*self.nodes[node].name).collect::<Vec<_>>().join(", "))
        });
        let task = tasks.get(name.as_str());
        let about = figures::joined([
            Some(title.clone()),
            after,
            task.map(|task| figures::lane(task)),
            task.and_then(|task| task.note.clone()),
        ]);
        sheet.left(
            row(inside, usize::from(inside.height).saturating_sub(1)),
            sheet.span(Tone::Text, crate::model::headline(&about, 400)),
        );
    }

    fn open_to(&self) -> Clearance {
        Clearance::Driver
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        match Gesture::in_view(event, sheet) {
            Gesture::Cancel | Gesture::ClickOutside => return Flow::Closed,
            Gesture::Click(node) if node != self.selected => self.selected = node,
            Gesture::Click(_) | Gesture::Confirm => {
                let opened = self.nodes.get(self.selected).map_or(Ok(()), |node| review::open(desk, &node.name));
                desk.report(opened);
            }
            Gesture::Step(by) => self.go(by, 0),
            Gesture::Across(by) => self.go(0, by),
            Gesture::Other => {}
        }
        Flow::Taken
    }

    fn is_dialog(&self) -> bool {
        true
    }
}
