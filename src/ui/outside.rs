//! What leaves the screen: the clipboard, the window's title, the bell, and links opened in other programs.

use std::io::Write;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use terminput::{Event, KeyModifiers, MouseEvent, MouseEventKind};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::desk::Desk;
use crate::model::{Clearance, Context, ErrorKind, Result, headline};
use crate::system::{self, OPENER};

#[derive(Default)]
pub struct Outside {
    /// Sequences for the outer terminal, sent with the next frame.
    pub bytes: Vec<u8>,
    pub ring: bool,
    /// The sequence of the latest desktop notification that has not gone yet.
    pub notification: String,
    /// The outer terminal is to be painted afresh.
    pub redraw: bool,
    /// What was copied last, for `paste`.
    pub copied: String,
    /// The outer terminal has said that its window lost the focus.
    pub unfocused: bool,
    /// The clipboard has yet to be given what was copied.
    clipboard_stale: bool,
    title: String,
    reports_motion: bool,
}

impl Outside {
    pub fn set_title(&mut self, title: &str) {
        let title = headline(title, 200);
        if title != self.title {
            _ = write!(self.bytes, "\x1b]2;{title}\x1b\\");
            self.title = title;
        }
    }

    /// A mouse that merely moves would wake the server, so it is reported only while a program wants it.
    fn report_motion(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.reports_motion, wanted) != wanted {
            self.bytes.extend(if wanted { "\x1b[?1003h" } else { "\x1b[?1003l\x1b[?1002h" }.bytes());
        }
    }

    pub fn copy(&mut self, text: String) {
        (self.copied, self.clipboard_stale) = (text, true);
    }
}

impl Desk {
    pub fn copy(&mut self, text: String) {
        // No mask could know a part of a secret that a watcher has picked out.
        if self.report(self.check_clearance(Clearance::Driver)).is_none() {
            return;
        }
        match text.lines().count() {
            0 => return,
            1 => self.say(format!("copied {}", headline(&text, 60))),
            lines => self.say(format!("copied {lines} lines")),
        }
        self.outside.copy(text);
    }

    /// Hands over what is pending, once a frame, so that a pane that rings or copies without end costs little.
    pub fn flush_outside(&mut self, out: &mut Vec<u8>) {
        let moved =
            Event::Mouse(MouseEvent { kind: MouseEventKind::Moved, column: 0, row: 0, modifiers: KeyModifiers::NONE });
        let wanted =
            self.focused().and_then(|seat| self.with_terminal(seat, |terminal| !terminal.encode(&moved).is_empty()));
        self.outside.report_motion(wanted == Some(true));
        out.append(&mut self.outside.bytes);
        out.extend(std::mem::take(&mut self.outside.notification).bytes());
        if std::mem::take(&mut self.outside.ring) {
            out.push(0x07);
        }
        if !std::mem::take(&mut self.outside.clipboard_stale) {
            return;
        }
        let text = self.veil().dot(&self.outside.copied).into_owned();
        // OSC 52 reaches the clipboard over ssh too, but not every terminal heeds it.
        _ = write!(out, "\x1b]52;c;{}\x1b\\", BASE64_STANDARD.encode(&text));
        let Some(tool) = system::copier(&self.origin.env).filter(|_| !self.is_remote()) else { return };
        if let Some(mut input) =
            self.program(tool).stdin(Stdio::piped()).spawn().ok().and_then(|mut tool| tool.stdin.take())
        {
            tokio::task::spawn_local(async move { input.write_all(text.as_bytes()).await });
        }
    }

    /// Opens a web address. Any other kind, and any over ssh, is copied, since a pane's text chose it.
    pub fn open_url(&mut self, url: &str) -> Result<()> {
        if self.is_remote() || !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme)) {
            self.copy(url.into());
            return Ok(());
        }
        let mut child = self.program(&[OPENER, url]).spawn().cannot(format!("run {OPENER}"))?;
        self.say(format!("opening {url}"));
        self.later(async move { child.wait().await }, move |desk, status| {
            if !status.is_ok_and(|status| status.success()) {
                desk.complain(ErrorKind::Failed.because(format!("{OPENER} could not open the link")));
            }
        });
        Ok(())
    }

    fn is_remote(&self) -> bool {
        self.guest.is_some() || self.origin.env.contains_key("SSH_CONNECTION")
    }

    /// A program as the person's own terminal would run it.
    fn program(&self, argv: &[&str]) -> Command {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).env_clear().envs(&self.origin.env);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}
