//! Whether something is in the way of a message: a person's unsent text, or a menu over the agent's prompt.

use std::cell::Cell;
use std::time::Duration;

use ratatui::buffer::{Buffer, Cell as Glyph};
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use terminput::{Event, KeyCode, KeyEventKind, KeyModifiers};

use super::{Pane, now};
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
    /// The agent's empty prompt has been recognised, so its screen can be believed. Until then only keys count, and
    /// an agent with a new look still gets its messages.
    is_legible: Cell<bool>,
}

impl Draft {
    pub fn press(&self, event: &Event) {
        self.keys.update(|keys| draft_after(keys, event));
    }

    pub fn has_keys(&self) -> bool {
        self.keys.get() > 0
    }

    pub fn taken(&self) {
        self.keys.set(0);
    }

    /// Another program has the pane now.
    pub fn forget(&self) {
        self.taken();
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
        let is_redrawing = evidence.report != Some(Report::Working) && now().since(evidence.reported) < REDRAW_TIME;
        let is_clear = shows_empty_prompt && !is_redrawing && !self.had_key_within(TYPING_PAUSE);
        if is_clear {
            draft.taken();
        }
        !is_clear
    }

    pub(super) fn had_key_within(&self, span: Duration) -> bool {
        self.last_key.get().is_some_and(|key| key.elapsed() < span)
    }

    /// A placeholder is faint, and an agent that draws its own cursor reverses the letter under it. Both are left out.
    pub(super) fn rows_from_cursor(&self) -> String {
        let terminal = self.terminal();
        let area = Rect::new(0, 0, terminal.size().cols, PROMPT_ROWS);
        let mut rows = Buffer::empty(area);
        terminal.draw(&mut rows, area, View { row: terminal.cursor().row, ..View::default() });
        let is_typed = |glyph: &Glyph| !glyph.modifier.intersects(Modifier::DIM | Modifier::REVERSED);
        let lines = rows.content.chunks(area.width.into());
        lines
            .flat_map(|line| line.iter().map(|glyph| if is_typed(glyph) { glyph.symbol() } else { " " }).chain(["\n"]))
            .collect()
    }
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
