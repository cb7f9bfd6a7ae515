//! Obeys a program's output: it decides what is played now and what may wait, and what is fit to be seen.

mod control;
mod links;
mod osc;
mod query;
mod scanner;

use std::mem::{replace, take};

use serde::{Deserialize, Serialize};

use super::backlog::{self, BACKLOG_BYTES, Backlog};
use super::history::History;
use super::modes::{Mode, Modes};
use super::pen::Pen;
use super::picture::{Cursor, Picture};
use super::screen::{SavedScreen, Screen};
use super::{Colors, Event, HistoryLimit, Size};
use links::Links;
use scanner::{Scanner, Token};

const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

pub struct Emulator {
    pub screen: Screen,
    pub modes: Modes,
    pub links: Links,
    pub title: String,
    pub replies: Vec<u8>,
    pub events: Vec<Event>,
    pub picture: Picture,
    pub version: u64,
    /// While a frame is held, the picture stays as it was before it.
    pub held_frame: Option<u64>,
    in_frame: bool,
    scanner: Scanner,
    /// Plain lines wait only while the cursor is at the start of a blank row, with only blank rows below it.
    backlog: Option<Backlog>,
    colors: Colors,
    earlier_titles: Vec<String>,
    /// The parts so far of a notification that comes in several.
    notice: String,
    /// What REP repeats.
    last_printed: Option<char>,
}

/// An emulator as a snapshot holds it, apart from its history.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    screen: SavedScreen,
    modes: Modes,
    links: Links,
    title: String,
    scanner: Scanner,
    backlog: Vec<u8>,
    colors: Colors,
    last_printed: Option<char>,
}

impl Emulator {
    pub fn new(size: Size, limit: HistoryLimit) -> Self {
        Self::with_screen(Screen::new(size, History::new(limit)))
    }

    fn with_screen(screen: Screen) -> Self {
        Self {
            screen,
            modes: Modes::default(),
            links: Links::default(),
            title: String::new(),
            replies: Vec::new(),
            events: Vec::new(),
            picture: Picture::default(),
            version: 1,
            held_frame: None,
            in_frame: false,
            scanner: Scanner::default(),
            backlog: None,
            colors: Colors::default(),
            earlier_titles: Vec::new(),
            notice: String::new(),
            last_printed: None,
        }
    }

    /// If `work` panics, the screen is wiped, since nothing says what state it is in. History and modes stay.
    pub fn guarded(&mut self, work: impl FnOnce(&mut Self)) {
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self))).is_err() {
            let history = replace(&mut self.screen.history, History::new(HistoryLimit::default()));
            let blank = Self::with_screen(Screen::new(self.screen.size(), history));
            *self = Self {
                modes: take(&mut self.modes),
                colors: take(&mut self.colors),
                version: self.version + 1,
                ..blank
            };
            self.take_picture();
        }
    }

    pub fn save(&mut self) -> Saved {
        self.guarded(Self::skip_unseen);
        Saved {
            screen: self.screen.save(),
            modes: self.modes.clone(),
            links: self.links.clone(),
            title: self.title.clone(),
            scanner: self.scanner.clone(),
            backlog: self.backlog.as_ref().map(|backlog| backlog.bytes.clone()).unwrap_or_default(),
            colors: self.colors.clone(),
            last_printed: self.last_printed,
        }
    }

    pub fn load(saved: Saved, history: History) -> Self {
        let Saved { screen, modes, links, title, scanner, backlog, colors, last_printed } = saved;
        let blank = Self::with_screen(Screen::load(screen, history));
        let mut emulator = Self { modes, links, title, scanner, colors, last_printed, ..blank };
        emulator.play(&backlog);
        emulator
    }

    pub fn feed(&mut self, mut bytes: &[u8]) {
        self.changed();
        while !bytes.is_empty() {
            let Some(backlog) = &mut self.backlog else {
                if self.play_until_scroll(&mut bytes) {
                    self.backlog = Some(Backlog::default());
                }
                continue;
            };
            backlog.take(&mut bytes);
            if backlog.bytes.len() >= BACKLOG_BYTES {
                self.skip_unseen();
                if self.backlog.as_ref().is_some_and(|backlog| backlog.bytes.len() >= BACKLOG_BYTES) {
                    self.catch_up();
                }
            } else if !bytes.is_empty() {
                self.catch_up();
            }
        }
    }

    /// Plays `bytes`, but stops and says so as soon as plain lines may wait.
    fn play_until_scroll(&mut self, bytes: &mut &[u8]) -> bool {
        let mut scanner = take(&mut self.scanner);
        let mut may_wait = false;
        while !may_wait && let Some(token) = scanner.next(bytes) {
            let last_printed = self.last_printed.take();
            match token {
                Token::Text(text) => {
                    self.screen.print(&text);
                    self.last_printed = text.chars().next_back().or(last_printed);
                }
                Token::Control(byte) => {
                    may_wait = self.control(byte)
                        && self.screen.settings.head.col == 0
                        && self.screen.is_plain()
                        && scanner.is_between_tokens();
                }
                Token::Escape(sequence) => self.escape(sequence),
                Token::Csi(sequence) => self.csi(sequence, last_printed, bytes),
                Token::Osc(body, terminator) => self.osc(body, terminator),
                Token::Dcs(body) => self.dcs(body),
            }
        }
        self.scanner = scanner;
        may_wait
    }

    pub fn play(&mut self, mut bytes: &[u8]) {
        while self.play_until_scroll(&mut bytes) {}
    }

    /// Plays the backlog.
    fn catch_up(&mut self) {
        self.skip_unseen();
        if let Some(backlog) = self.backlog.take() {
            self.play(&backlog.bytes);
        }
    }

    /// Moves the backlog's lines that nobody can see any more straight to history.
    fn skip_unseen(&mut self) {
        let Some(mut backlog) = self.backlog.take() else { return };
        let unseen = backlog.unseen(self.screen.size().rows);
        if unseen > 0 {
            self.screen.retire_rows_above();
            self.retire_lines(&backlog.bytes[..unseen]);
            self.screen.drop_cells();
            backlog.bytes = backlog.bytes[unseen..].to_vec();
        }
        self.backlog = Some(backlog);
    }

    /// Adds plain lines to history as if they had crossed the screen, which is blank.
    fn retire_lines(&mut self, lines: &[u8]) {
        let mut pen = self.screen.settings.head.pen;
        if pen == Pen::default() && memchr::memchr2(0x1b, b'\t', lines).is_none() {
            return self.screen.history.push_lines(lines);
        }
        let mut packed = Vec::with_capacity(lines.len());
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', lines) {
            let (line, pen_before) = (&lines[start..=end], pen);
            start = end + 1;
            if !backlog::needs_packing(line) {
                backlog::copy(line, &mut pen, &mut packed);
            } else if backlog::pack(line, &mut pen, self.screen.size().cols, &mut packed).is_none() {
                self.screen.history.push_lines(&take(&mut packed));
                self.screen.settings.head.pen = pen_before;
                self.play(line);
                self.screen.retire_rows_above();
                pen = self.screen.settings.head.pen;
            }
        }
        self.screen.history.push_lines(&packed);
        self.screen.settings.head.pen = pen;
    }

    fn changed(&mut self) {
        self.version += u64::from(self.held_frame.is_none());
    }

    pub fn picture_is_stale(&self) -> bool {
        self.held_frame.is_none() && self.picture.version != self.version
    }

    pub fn take_picture(&mut self) {
        self.catch_up();
        let (row, col) = self.screen.cursor();
        let cursor = Cursor { col, row, visible: self.modes.has(Mode::CursorVisible), shape: self.modes.cursor_shape };
        self.picture.update(&mut self.screen, cursor, self.version);
    }

    /// A frame that ends within the bytes `ahead` is over before anyone can look, and so needs no holding.
    fn begin_frame(&mut self, ahead: &[u8]) {
        let ends = || memchr::memchr_iter(0x1b, ahead).any(|start| ahead[start..].starts_with(END_OF_FRAME));
        if !replace(&mut self.in_frame, true) && !ends() {
            self.take_picture();
            self.held_frame = Some(self.version);
        }
    }

    pub fn end_frame(&mut self) {
        (self.in_frame, self.held_frame) = (false, None);
        self.changed();
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.screen.size() {
            self.catch_up();
            self.screen.resize(size);
            self.changed();
        }
    }

    pub fn start_over(&mut self) {
        self.catch_up();
        self.scanner = Scanner::default();
        if self.screen.is_alternate() {
            self.screen.use_alternate(false);
            self.screen.restore_cursor();
        }
        self.reset_modes();
        self.screen.leave_text();
    }

    fn reset_modes(&mut self) {
        self.modes = Modes::default();
        self.screen.reset_settings();
        self.end_frame();
    }
}
