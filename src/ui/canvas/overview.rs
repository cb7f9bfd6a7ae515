//! The farthest zoom: each seat of the workspace as a card, in groups by the seat that leads them.

use ratatui::layout::{Margin, Rect};
use terminput::Event;

use super::lens::Lens;
use super::{numbers, pane};
use crate::config::theme::Tone;
use crate::model::canvas::{Area, Pane, Side, Xy, neighbour};
use crate::model::{Branch, Clearance, Seat, SeatId, Status, headline};
use crate::ui::bars;
use crate::ui::camera::Camera;
use crate::ui::desk::Desk;
use crate::ui::figures;
use crate::ui::layer::{Flow, Gesture, Layer};
use crate::ui::sheet::{Hit, Sheet, below, row};
use crate::verb::counted;

const LEAST_CARD: Xy = Xy::new(23, 3);
const ROOMY_CARD: Xy = Xy::new(48, 16);

pub struct Overview {
    /// Its focus is the selected card.
    camera: Camera,
    cards: Vec<Pane>,
}

impl Overview {
    pub fn new(desk: &Desk) -> Overview {
        let mut camera = Camera::default();
        desk.focused().into_iter().for_each(|seat| camera.focus(seat));
        Overview { camera, cards: Vec::new() }
    }

    /// Lays the cards out as large as lets all of them show, and gives the row of each group's heading.
    fn arrange(&mut self, groups: &[Vec<&Branch>], viewport: Xy) -> Vec<i32> {
        let height = |columns: i32, card: i32| -> i32 {
            groups.iter().map(|group| 1 + card * group.len().div_ceil(columns as usize) as i32).sum()
        };
        let (fewest, most) = ((viewport.x / ROOMY_CARD.x).max(1), (viewport.x / LEAST_CARD.x).max(1));
        let sizes =
            (LEAST_CARD.y..=ROOMY_CARD.y).rev().flat_map(|card| (fewest..=most).map(move |columns| (columns, card)));
        let mut fitting = sizes.filter(|&(columns, card)| height(columns, card) <= viewport.y);
        let (columns, card) = fitting.next().unwrap_or((most, LEAST_CARD.y));
        let size = Xy::new(viewport.x / columns, card);
        let (mut y, mut headings) = (0, Vec::new());
        self.cards.clear();
        for group in groups {
            headings.push(y);
            y += 1;
            for line in group.chunks(columns as usize) {
                let place = |(branch, column): (&&Branch, i32)| Pane {
                    seat: branch.seat.id,
                    area: Area { at: Xy::new(column * size.x, y), size },
                    floating: false,
                };
                self.cards.extend(line.iter().zip(0..).map(place));
                y += size.y;
            }
        }
        headings
    }

    fn step(&mut self, side: Side) {
        if let Some(next) = self.camera.focused().and_then(|seat| neighbour(&self.cards, seat, side)) {
            self.camera.focus(next);
        }
    }
}

/// Each seat that has spawned others, with all under it; and before them the seats that stand alone.
fn groups<'a, 'm>(tree: &'a [Branch<'m>]) -> Vec<Vec<&'a Branch<'m>>> {
    let (alone, led): (Vec<_>, Vec<_>) = tree.chunk_by(|_, next| next.depth > 0).partition(|family| family.len() == 1);
    let groups = [alone.into_iter().flatten().collect()].into_iter().chain(led.into_iter().map(Vec::from_iter));
    groups.filter(|group: &Vec<_>| !group.is_empty()).collect()
}

fn heading(group: &[&Branch]) -> String {
    let count = counted(group.len(), "seat");
    let lead = group.first().filter(|_| group.iter().any(|branch| branch.depth > 0));
    let sum = lead.and_then(|lead| lead.sum);
    figures::joined([
        lead.map(|lead| lead.seat.name.clone()),
        Some(count),
        sum.map(figures::tokens),
        sum.map(figures::cost),
    ])
}

fn opening(sheet: &Sheet, text: &str, room: Rect) -> Vec<String> {
    let start: String = text.chars().take(room.area() as usize).collect();
    sheet.wrap(&start, room.width).into_iter().filter(|line| !line.is_empty()).collect()
}

fn draw_text(sheet: &mut Sheet, desk: &Desk, mut inside: Rect, seat: &Seat) {
    if desk.hides(seat.id) {
        return;
    }
    let model = desk.engine.model();
    if let Some(task) = seat.task.map(|task| &model.tasks[task]) {
        let words = figures::joined([Some(task.stage.to_string()), Some(headline(&task.contract.title, 100))]);
        sheet.left(row(inside, 0), sheet.span(Tone::Text, words));
        inside = below(inside, 1);
    }
    // An agent's last lines are its input box, so what it asks or last said tells more.
    let said = seat.dialog().or(seat.reply.as_deref().filter(|_| seat.status() == Status::Idle));
    let lines =
        said.map_or_else(|| desk.last_words(seat.id, inside.height.into()), |said| opening(sheet, said, inside));
    for (line, row) in lines.into_iter().zip(inside.rows()) {
        sheet.left(row, sheet.span(Tone::Muted, line));
    }
    sheet.quoted.push(seat.id);
}

impl Layer for Overview {
    fn draw(&mut self, sheet: &mut Sheet, desk: &Desk) {
        let (model, screen, numbers) = (desk.engine.model(), desk.regions().canvas, numbers(desk));
        let tree = model.tree(desk.workspace);
        let groups = groups(&tree);
        let headings = self.arrange(&groups, desk.viewport());
        self.camera.settle(&self.cards, desk.viewport());
        // The first heading has no card above it to bring it into view.
        self.camera.origin.y -=
            i32::from(self.camera.origin.y == 1 && self.camera.focused() == self.cards.first().map(|card| card.seat));
        let lens = Lens { screen, origin: self.camera.origin };
        sheet.windows.clear();
        sheet.cover(screen, sheet.theme.base());
        sheet.mark(screen, Hit::Dialog(None));
        for (group, y) in groups.iter().zip(headings) {
            sheet.left(
                lens.rect(Xy::new(1, y), Xy::new(screen.width.into(), 1)),
                sheet.span(Tone::Muted, heading(group)),
            );
        }
        for card in &self.cards {
            let Some((rect, _)) = lens.clip(card.area) else { continue };
            let (seat, selected) = (&model.seats[card.seat], self.camera.focused() == Some(card.seat));
            let edges = pane::outline(sheet, desk, lens, card.area, seat, selected);
            pane::title(sheet, desk, edges.top, seat, numbers[&seat.id], selected);
            pane::footer(sheet, edges.bottom, seat, pane::notable(desk, seat));
            let inside = lens.rect(card.area.at + Xy::new(0, 1), card.area.size - Xy::new(0, 2));
            draw_text(sheet, desk, inside.inner(Margin::new(2, 0)), seat);
            sheet.mark(rect, Hit::Dialog(Some(seat.id.0 as usize)));
        }
        bars::hint(sheet, desk, "overview", &[("←↓↑→", "choose"), ("Enter", "go there"), ("Esc", "back")]);
    }

    fn open_to(&self) -> Clearance {
        Clearance::Watcher
    }

    fn handle(&mut self, event: &Event, sheet: &Sheet, desk: &mut Desk) -> Flow {
        match Gesture::in_view(event, sheet) {
            Gesture::Cancel => return Flow::Closed,
            Gesture::ClickOutside => return Flow::Dismissed,
            Gesture::Click(seat) => {
                desk.jump(SeatId(seat as u32));
                return Flow::Closed;
            }
            Gesture::Confirm => {
                self.camera.focused().into_iter().for_each(|seat| desk.jump(seat));
                return Flow::Closed;
            }
            Gesture::Step(rows) => {
                (0..rows.abs()).for_each(|_| self.step(if rows < 0 { Side::Top } else { Side::Bottom }))
            }
            Gesture::Across(columns) => self.step(if columns < 0 { Side::Left } else { Side::Right }),
            Gesture::Other => {}
        }
        Flow::Taken
    }
}
