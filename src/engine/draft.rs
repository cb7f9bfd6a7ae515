//! Whether something is in the way of a message: a person's unsent text, or a menu over the agent's prompt.

use std::cell::Cell;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use terminput::{Event, KeyCode, KeyEventKind, KeyModifiers};

use super::{Pane, now};
use crate::agent::Agent;
use crate::model::{Report, Seat};
use crate::term::View;

/// A key this recent may not be on screen yet.
const TYPING_PAUSE: Duration = Duration::from_secs(1);
/// An agent reports that it is at rest before it draws what that brings, such as a prompt put back by Esc.
const REDRAW_TIME: Duration = Duration::from_millis(200);
const PROMPT_ROWS: u16 = 3;

#[derive(Default)]
pub struct Draft {
    /// About how many characters a person has typed and not sent.
    keys: Cell<usize>,
    /// A key or a paste has come since the prompt was last known to be empty.
    is_touched: Cell<bool>,
    /// The agent's empty prompt has been recognised, so its screen can be believed. Until then only keys count, and
    /// an agent with a new look still gets its messages.
    is_legible: Cell<bool>,
    /// The box may hold something of the person's, even while a dialog hides it.
    pub(super) is_written_in: Cell<bool>,
    /// When a turn was stopped with the box empty, if nothing was typed since. What the box holds then was put back.
    pub(super) cut: Cell<Option<Instant>>,
}

impl Draft {
    pub fn press(&self, event: &Event) {
        self.cut.set(None);
        self.keys.update(|keys| draft_after(keys, event));
        let is_sent = matches!(event, Event::Key(key) if key.code == KeyCode::Enter && key.modifiers.is_empty());
        self.is_written_in.set(!is_sent);
        self.is_touched.update(|was| was || matches!(event, Event::Key(_) | Event::Paste(_)));
    }

    pub fn has_keys(&self) -> bool {
        self.keys.get() > 0
    }

    pub fn taken(&self) {
        self.keys.set(0);
        self.is_touched.set(false);
    }

    /// Another program has the pane now.
    pub fn forget(&self) {
        self.taken();
        self.cut.set(None);
        self.is_legible.set(false);
    }
}

impl Pane {
    pub(super) fn has_draft(&self, seat: &Seat, shows_empty_prompt: bool) -> bool {
        let Self { draft, .. } = self;
        draft.is_legible.update(|was| was || shows_empty_prompt);
        if !draft.is_legible.get() {
            return draft.has_keys();
        }
        let evidence = &seat.evidence;
        let redraw_time = if draft.cut.get().is_some() { TYPING_PAUSE } else { REDRAW_TIME };
        let is_redrawing = evidence.report != Some(Report::Working) && now().since(evidence.reported) < redraw_time;
        let is_clear = shows_empty_prompt && !is_redrawing && !self.had_key_within(TYPING_PAUSE);
        if is_clear {
            draft.taken();
            draft.is_written_in.set(false);
        }
        !is_clear
    }

    pub fn has_unsent_keys(&self) -> bool {
        self.draft.has_keys()
    }

    pub(super) fn had_key_within(&self, span: Duration) -> bool {
        self.last_key.get().is_some_and(|key| key.elapsed() < span)
    }

    pub(super) fn shows_empty_prompt(&self, agent: &Agent) -> bool {
        let terminal = self.terminal();
        let (cols, cursor) = (terminal.size().cols, terminal.cursor());
        let mut cells = Buffer::empty(Rect::new(0, 0, cols, PROMPT_ROWS));
        let area = cells.area;
        terminal.draw(&mut cells, area, View { row: cursor.row, ..View::default() });
        let rows = text(&cells);
        for at in area.positions() {
            // A placeholder is faint, but for the letter that an agent reverses as its cursor. With NO_COLOR it is
            // plain, and can be told only by coming after the cursor when nobody has typed.
            let is_faint = cells[at].modifier.intersects(Modifier::DIM | Modifier::REVERSED);
            if is_faint || at.y == 0 && at.x >= cursor.col && !self.draft.is_touched.get() {
                cells[at].reset();
            }
        }
        agent.shows_empty_prompt(&rows, &text(&cells))
    }
}

fn text(cells: &Buffer) -> String {
    let rows = cells.content.chunks(cells.area.width.into());
    rows.flat_map(|row| row.iter().map(|cell| cell.symbol()).chain(["\n"])).collect()
}

/// It errs towards a draft that is still there, which only makes a message wait.
fn draft_after(draft: usize, event: &Event) -> usize {
    match event {
        Event::Paste(text) => draft + text.chars().count(),
        Event::Key(key) if key.kind != KeyEventKind::Release => match (key.code, key.modifiers - KeyModifiers::SHIFT) {
            (KeyCode::Enter, _) if key.modifiers.is_empty() => 0,
            (KeyCode::Char('c' | 'u'), KeyModifiers::CTRL) => 0,
            (KeyCode::Char(_) | KeyCode::Enter | KeyCode::Up, KeyModifiers::NONE) => draft + 1,
            (KeyCode::Backspace, _) => draft.saturating_sub(1),
            _ => draft,
        },
        _ => draft,
    }
}
