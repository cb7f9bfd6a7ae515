//! One client's screen: its stack of layers, and what the engine's news means for it.

use std::collections::VecDeque;
use std::rc::Rc;

use ratatui::layout::Rect;
use terminput::Event;
use tokio::time::Instant;

use super::canvas::CanvasLayer;
use super::desk::{Desk, Sequel};
use super::layer::Layer;
use super::pace::{Beat, Pace};
use super::paint::Painter;
use super::sheet::Sheet;
use super::sidebar::Chrome;
use super::stream::Recorder;
use crate::config::Settings;
use crate::engine::{News, Watcher};
use crate::model::{SeatId, headline};
use crate::notify::Message;
use crate::term;
use crate::verb::check_bindings;
use crate::verb::stream::Switch;

/// The canvas and the chrome, which never leave the stack.
pub const BOTTOM_LAYERS: usize = 2;

pub struct Screen {
    pub desk: Desk,
    pub watcher: Rc<Watcher>,
    pub recorder: Option<Recorder>,
    pub(super) layers: Vec<Box<dyn Layer>>,
    pub(super) sheet: Sheet,
    pub(super) painter: Painter,
    /// That of the last frame. No dialog stays open as it falls.
    pub(super) curtain: Option<&'static str>,
    pub(super) pace: Pace,
    /// Events that wait for a new pane.
    pub(super) held: VecDeque<Event>,
    /// Until then, a key that moves something by a step needs no new prefix.
    pub(super) repeats_until: Option<Instant>,
    /// The seat that was last told that it has the focus.
    told_focus: Option<SeatId>,
    settings: Option<Rc<Settings>>,
}

impl Screen {
    pub fn new(desk: Desk) -> Screen {
        let mut screen = Screen {
            watcher: desk.engine.watch(),
            layers: vec![Box::new(CanvasLayer::default()), Box::new(Chrome::default())],
            recorder: None,
            sheet: Sheet::default(),
            painter: Painter::new(desk.looks.depth),
            curtain: None,
            pace: Pace::default(),
            held: VecDeque::new(),
            repeats_until: None,
            told_focus: None,
            settings: None,
            desk,
        };
        screen.follow_settings();
        screen
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) {
        const LARGEST: u16 = 1000;
        self.desk.screen = Rect::new(0, 0, cols.min(LARGEST), rows.min(LARGEST));
        self.desk.outside.redraw = true;
        self.settle();
    }

    pub fn resume(&mut self, sequel: Sequel) {
        sequel(&mut self.desk);
        self.settle();
        self.release_held();
    }

    pub fn hear(&mut self, news: News) {
        for seat in news.output {
            self.pace.printed(seat, if self.sheet.window(seat).is_some() { Beat::Usual } else { Beat::Quoted });
        }
        if news.state {
            self.desk.revision += 1;
            self.follow_settings();
            self.pace.outdate();
            // The next key must find a pane, even if no frame is drawn before it.
            if self.desk.focused().is_none_or(|seat| self.desk.engine.model().seats.get(seat).is_none()) {
                self.follow_model();
            }
        }
        for (seat, event) in news.events {
            let model = self.desk.engine.model();
            let Some(from) = model.seats.get(seat).filter(|_| !self.desk.hides(seat)) else { continue };
            let (name, has_agent, is_here) =
                (from.name.clone(), from.agent.is_some(), from.workspace == self.desk.workspace);
            drop(model);
            // An agent's own notice would repeat what its status tells.
            if let (term::Event::Notice(text), false) = (&event, has_agent) {
                self.desk.alert(vec![(Some(seat), Message::new(&name, text))]);
                self.pace.outdate();
            }
            match event {
                _ if !is_here => continue,
                term::Event::Bell => self.desk.outside.ring = true,
                term::Event::Clipboard(text) if self.desk.gets_copies(seat) => self.desk.outside.copy(text),
                term::Event::Notice(text) => self.desk.say(format!("{name}: {}", headline(&text, 200))),
                // An agent's border does not show its title, which often holds a spinner.
                term::Event::Title(_) if !has_agent => {}
                _ => continue,
            }
            self.pace.outdate();
        }
    }

    /// A key has only just gone to its pane, so the server had better stay awake.
    pub fn echo_is_near(&self) -> bool {
        self.pace.echo_is_near()
    }

    /// Another client has come, gone or moved. However fast they do, it is drawn at the usual beat.
    pub fn hear_others(&mut self) {
        self.desk.revision += 1;
        self.follow_model();
        self.pace.outdate();
    }

    /// After the person has done something: takes in new layers, and has the next frame drawn at once.
    pub fn settle(&mut self) {
        self.follow_model();
        self.pace.hurry();
    }

    pub(super) fn follow_model(&mut self) {
        let desk = &mut self.desk;
        self.layers.append(&mut desk.opened);
        desk.settle();
        let focus =
            desk.focused().filter(|_| !desk.outside.unfocused && !desk.watching && !desk.stream.has(Switch::Director));
        let before = std::mem::replace(&mut self.told_focus, focus);
        if before != focus {
            before.into_iter().for_each(|seat| desk.press(seat, &Event::FocusLost));
            focus.into_iter().for_each(|seat| desk.press(seat, &Event::FocusGained));
        }
        if let Some(seat) = focus.filter(|seat| desk.guest.is_none() && desk.engine.model().seats[*seat].unseen) {
            desk.engine.change(|model| model.mark_seen(seat));
        }
    }

    fn follow_settings(&mut self) {
        let (desk, before) = (&mut self.desk, self.settings.take());
        let settings = self.settings.insert(desk.engine.settings());
        let reloaded = before.is_none_or(|before| !Rc::ptr_eq(&before, settings));
        let problem = desk.engine.config_problem().or_else(|| match reloaded {
            true => check_bindings(&settings.config.keys, &desk.engine.paths.config_file()).err(),
            false => desk.config_problem.clone(),
        });
        if desk.config_problem != problem && desk.guest.is_none() {
            (desk.config_problem, desk.notice) = (problem, None);
            desk.repeat_config_problem();
        }
        if reloaded {
            desk.refresh_looks();
        }
    }
}
