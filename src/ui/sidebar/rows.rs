//! What the sidebar lists: the tree of seats, the wave's lanes, and the inbox.

use crate::config::theme::Tone;
use crate::model::{Branch, Item, Model, Seat, SeatId, Stage, Status, Task, TaskId, headline};
use crate::ui::desk::Desk;
use crate::ui::figures::{self, Glyph, WaveProgress};
use crate::ui::inbox::subject;

/// From this width on, a seat's row has room for its tokens.
const WIDE: u16 = 32;
/// Deeper seats are not indented further.
const DEEPEST: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Seats,
    Wave,
    Inbox,
}

/// What a row stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entry {
    Heading(Part),
    Seat(SeatId),
    /// One of a seat's sub-agents, by its place among them.
    SubAgent(SeatId, usize),
    Lane(TaskId),
    Need(u32),
}

pub struct Row {
    pub entry: Entry,
    /// The lines of the tree before it.
    pub guide: String,
    pub glyph: Glyph,
    pub name: String,
    pub stands_out: bool,
    pub figures: Vec<(Tone, String)>,
    pub folds: bool,
}

pub struct Section {
    pub part: Part,
    pub title: String,
    pub summary: String,
    pub rows: Vec<Row>,
}

pub fn sections(desk: &Desk, inbox: &[Item]) -> Vec<Section> {
    let (model, sidebar) = (desk.engine.model(), &desk.sidebar);
    let mut sections =
        vec![Section { part: Part::Seats, title: "SEATS".into(), summary: String::new(), rows: seats(desk, &model) }];
    if let Some(WaveProgress { number, merged, lanes }) = WaveProgress::of(&model, desk.workspace) {
        sections.push(Section {
            part: Part::Wave,
            title: format!("WAVE {number}"),
            summary: format!("{} {merged}/{lanes}", figures::gauge(merged, lanes, lanes.min(8))),
            rows: model.lanes(desk.workspace).map(|task| lane(&model, task)).collect(),
        });
    }
    if !inbox.is_empty() {
        let need = |item: &Item| {
            row(
                Entry::Need(item.id),
                figures::need_glyph(item.kind),
                format!("{}: {}", subject(&model, item), headline(&item.text, 80)),
            )
        };
        sections.push(Section {
            part: Part::Inbox,
            title: "INBOX".into(),
            summary: inbox.len().to_string(),
            rows: inbox.iter().map(need).collect(),
        });
    }
    let filter = sidebar.filter.to_lowercase();
    for section in &mut sections {
        let is_open = !sidebar.folded.contains(&Entry::Heading(section.part));
        section.rows.retain(|row| is_open && row.name.to_lowercase().contains(&filter));
    }
    sections
}

fn row(entry: Entry, glyph: Glyph, name: String) -> Row {
    Row { entry, guide: String::new(), glyph, name, stands_out: false, figures: Vec::new(), folds: false }
}

fn lane(model: &Model, task: &Task) -> Row {
    let round = if task.lane.round > 1 && !task.has_ended() { format!(" {}", task.lane.round) } else { String::new() };
    let (glyph, is_back) = (figures::lane_glyph(model, task), task.stage == Stage::Building);
    let stage = match task.verdict().filter(|_| is_back) {
        Some(verdict) => (Tone::Attention, verdict.to_string()),
        None => (if task.stage == Stage::Blocked { glyph.1 } else { Tone::Muted }, format!("{}{round}", task.stage)),
    };
    Row { figures: vec![stage], ..row(Entry::Lane(task.id), glyph, task.name.clone()) }
}

fn seats(desk: &Desk, model: &Model) -> Vec<Row> {
    let (tree, wide) = (model.tree(desk.workspace), desk.regions().sidebar.width >= WIDE);
    let (mut rows, mut lines, mut hidden_under) = (Vec::new(), Vec::new(), None);
    for (index, branch) in tree.iter().enumerate() {
        if hidden_under.is_some_and(|depth| branch.depth > depth) {
            continue;
        }
        let (seat, entry) = (branch.seat, Entry::Seat(branch.seat.id));
        let under = tree[index + 1..].iter().take_while(|next| next.depth > branch.depth).count();
        let (has_children, under) = (under > 0, under + seat.sub_agents().len());
        let folded = under > 0 && desk.sidebar.folded.contains(&entry) && desk.sidebar.filter.is_empty();
        hidden_under = folded.then_some(branch.depth);
        lines.truncate(branch.depth);
        let above = lines.iter().skip(1).take(DEEPEST - 1).copied();
        let own = (branch.depth > 0).then_some(if branch.is_last_child { "└ " } else { "├ " });
        rows.push(Row {
            guide: above.chain(own).collect(),
            stands_out: seat.unseen,
            figures: seat_figures(branch, wide),
            folds: under > 0,
            ..row(
                entry,
                figures::seat_glyph(model, seat),
                if folded { format!("{} +{under}", seat.name) } else { seat.name.clone() },
            )
        });
        lines.push(if branch.is_last_child { "  " } else { "│ " });
        if !folded {
            rows.extend(sub_agents(seat, &lines[1..lines.len().min(DEEPEST)].concat(), has_children, wide));
        }
    }
    rows
}

/// Their figures are part of the seat's own.
fn sub_agents(seat: &Seat, above: &str, has_children: bool, wide: bool) -> impl Iterator<Item = Row> {
    let count = seat.sub_agents().len();
    seat.sub_agents().enumerate().map(move |(index, (one, status))| {
        let glyph = if status == Status::Working { figures::WORKING } else { ("·", Tone::Muted) };
        let tokens = one.spend.map(|spend| format!("{:>6}", figures::tokens(spend)));
        let cost = one.spend.filter(|_| wide).map(|spend| format!(" {:>6}", figures::cost(spend)));
        Row {
            guide: format!("{above}{}", if index + 1 == count && !has_children { "└ " } else { "├ " }),
            figures: tokens.into_iter().chain(cost).map(|figure| (Tone::Muted, figure)).collect(),
            ..row(Entry::SubAgent(seat.id, index), glyph, one.name.clone())
        }
    })
}

/// A seat with others under it shows the sum of them all, marked as one.
fn seat_figures(&Branch { seat, sum, .. }: &Branch, wide: bool) -> Vec<(Tone, String)> {
    let Some(sum) = sum else { return Vec::new() };
    let (fill, sign) = (seat.fill.percent(), if seat.spend == Some(sum) { "" } else { "Σ" });
    let fill = (
        figures::fill_tone(fill.unwrap_or(0)),
        format!("{:>4}", fill.map(|fill| format!("{fill}%")).unwrap_or_default()),
    );
    let tokens = wide.then(|| (Tone::Muted, format!("{:>6}", format!("{sign}{}", figures::tokens(sum)))));
    let cost = format!("{}{}", if wide { "" } else { sign }, figures::cost(sum));
    [fill].into_iter().chain(tokens).chain([(Tone::Muted, format!(" {cost:>6}"))]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fill, NewSeat, Program, Spend, Time, Tokens};

    #[test]
    fn a_parent_shows_its_own_fill_and_the_sum_of_its_tree() {
        let mut model = Model::default();
        let (workspace, _) = model.step(Time(0), |model| {
            let workspace = model.open_workspace(None, "/shop".as_ref()).unwrap();
            let mut parent = None;
            for (input, priced) in [(1_500_000, 14.1), (400_000, 6.02)] {
                let (program, agent, cwd) = (Program::Agent, Some(Default::default()), "/".into());
                let new = NewSeat {
                    name: None,
                    workspace,
                    parent,
                    role: None,
                    program,
                    agent,
                    cwd,
                    task: None,
                    prompt: None,
                };
                let seat = *parent.insert(model.add_seat(new).unwrap());
                let spend = Spend { tokens: Tokens { input, ..Tokens::default() }, priced, unpriced: 0 };
                let fill = Fill { used: Some(input), window: Some(2_000_000) };
                model.counted(seat, crate::model::Count { spend: Some(spend), fill, ..Default::default() });
            }
            workspace
        });
        let text = |branch: &Branch| seat_figures(branch, true).into_iter().map(|(_, text)| text).collect::<String>();
        assert_eq!(
            model.tree(workspace).iter().map(text).collect::<Vec<_>>(),
            [" 75% Σ1.9M $20.12", " 20%  400k  $6.02"]
        );
    }
}
