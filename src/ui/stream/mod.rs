//! Stream mode: what one client keeps from its audience, and what it adds for them.

mod caption;
mod director;
mod record;
mod veil;

use std::collections::BTreeSet;
use std::rc::Rc;

pub use caption::{badge, caption, curtain, shortcut};
pub use record::Recorder;
use strum::IntoEnumIterator;
use tokio::time::Instant;
pub use veil::Veil;

use super::desk::Desk;
use super::dialog::Form;
use crate::engine::Pane;
use crate::mask::DOT;
use crate::model::{ErrorKind, Item, Result, SeatId, WorkspaceId};
use crate::term::Terminal;
use crate::verb::stream::Switch;
use crate::verb::{Args, Command};

/// Behind the curtain nobody sees what a key does, so only these are run.
const BEHIND_THE_CURTAIN: [&str; 4] = ["blank", "stream", "detach", "cycle-workspace"];

#[derive(Default)]
pub struct Stream {
    on: BTreeSet<Switch>,
    forced: bool,
    director: director::Director,
    /// The last binding that was pressed, and until when it shows.
    pressed: Option<(String, Instant)>,
}

impl Stream {
    /// As the flags of `attach` set it.
    pub fn new(args: &Args) -> Stream {
        Stream { on: Switch::iter().filter(|switch| args.flag(switch.into())).collect(), ..Stream::default() }
    }

    /// Those flags as they are now.
    pub fn flags(&self) -> Vec<(String, bool)> {
        Switch::iter().map(|switch| (<&str>::from(switch).into(), self.has(switch))).collect()
    }

    pub fn switches(&self) -> &BTreeSet<Switch> {
        &self.on
    }

    /// Turns the mask on, so that no key turns it off.
    pub fn force(&mut self) {
        self.forced = true;
    }

    pub fn masks(&self) -> bool {
        self.forced || self.has(Switch::Stream)
    }

    pub fn has(&self, switch: Switch) -> bool {
        self.on.contains(&switch)
    }

    pub fn is_captioned(&self) -> bool {
        self.has(Switch::Stream) && !self.has(Switch::NoCaption)
    }
}

impl Desk {
    pub fn flip(&mut self, switch: Switch) -> Result<()> {
        match switch {
            Switch::Stream if self.stream.forced => return Err(ErrorKind::Refused.because("this screen stays masked")),
            Switch::Stream if self.stream.masks() => {
                let unmask = |desk: &mut Desk| _ = desk.stream.on.remove(&Switch::Stream);
                self.open(Form::confirming("stream", "Secrets will show. Leave stream mode?", unmask));
            }
            Switch::Blank if self.guest.is_none() && self.is_blank() => {
                self.stream.on.remove(&switch);
                self.clients.off_air.set(false);
                self.clients.announce();
            }
            _ if self.stream.on.remove(&switch) => {}
            _ => _ = self.stream.on.insert(switch),
        }
        Ok(())
    }

    /// The audience may be watching another window, or over ssh.
    pub fn spread_blank(&self) {
        if self.guest.is_none() && self.stream.has(Switch::Blank) && !self.clients.off_air.replace(true) {
            self.clients.announce();
        }
    }

    fn is_blank(&self) -> bool {
        self.stream.has(Switch::Blank) || self.stream.masks() && self.clients.off_air.get()
    }

    pub fn veil(&self) -> Veil {
        let masks = self.stream.masks();
        let home =
            self.origin.env.get("HOME").map(|home| home.trim_end_matches('/')).filter(|home| masks && !home.is_empty());
        Veil::new(masks.then(|| self.engine.mask()), home, self.stream.has(Switch::HideCosts))
    }

    pub fn hides_workspace(&self, workspace: WorkspaceId) -> bool {
        !self.sees(workspace) || self.stream.masks() && self.engine.model().workspaces[workspace].privacy.whole
    }

    pub fn hides(&self, seat: SeatId) -> bool {
        let model = self.engine.model();
        model.any_seat(seat).is_some_and(|seat| !self.sees(seat.workspace))
            || self.stream.masks() && model.is_private(seat)
    }

    /// Why this client shows nothing at all.
    pub fn curtain(&self) -> Option<&'static str> {
        let private = || self.hides_workspace(self.workspace).then_some("This workspace is private");
        self.is_blank().then_some("Back in a moment").or_else(private)
    }

    pub fn may_run(&self, binding: &str) -> bool {
        self.curtain().is_none() || Command::parse(binding).is_ok_and(|it| BEHIND_THE_CURTAIN.contains(&it.verb.name))
    }

    /// A pane that this client may look into.
    pub fn pane(&self, seat: SeatId) -> Option<Rc<Pane>> {
        self.engine.pane(seat).filter(|_| !self.hides(seat))
    }

    /// A pane's last lines that hold more than rules and boxes, masked as they are in the pane.
    pub fn last_words(&self, seat: SeatId, count: usize) -> Vec<String> {
        const MOST_SKIPPED: usize = 4;
        let read = |terminal: &Terminal| match self.stream.masks() {
            true => self.veil().text(terminal, terminal.shown(None)).lines().map(String::from).collect(),
            false => terminal.last_lines(count + MOST_SKIPPED),
        };
        let mut lines = self.with_terminal(seat, read).unwrap_or_default();
        lines.retain(|line| line.contains(|c: char| c.is_alphanumeric() || c == DOT));
        lines[lines.len().saturating_sub(count)..].iter().map(|line| line.trim().into()).collect()
    }

    /// The inbox, as far as this client may see it.
    pub fn inbox(&self) -> Vec<Item> {
        let mut items = self.engine.model().inbox();
        items.retain(|item| item.workspace.map_or(self.guest.is_none(), |workspace| !self.hides_workspace(workspace)));
        for item in items.iter_mut().filter(|item| item.seat.is_some_and(|seat| self.hides(seat))) {
            (item.text, item.options) = ("private".into(), Vec::new());
        }
        items
    }
}
