//! Operating system commands: titles, folders, links, colours, the clipboard, notifications and status reports.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use super::Emulator;
use crate::term::{Event, Report};

/// Text for people is cut to this many characters.
const TEXT_CHARS: usize = 4096;

impl Emulator {
    pub(super) fn osc(&mut self, body: &[u8], terminator: &str) {
        let body = String::from_utf8_lossy(body);
        let (command, rest) = body.split_once(';').unwrap_or((&body, ""));
        let (first, second) = rest.split_once(';').unwrap_or((rest, ""));
        match command {
            "0" | "2" => self.set_title(printable(rest)),
            "4" => {
                let mut parts = rest.split(';');
                while let (Some(index), Some(wish)) = (parts.next(), parts.next()) {
                    if let (Ok(index), "?") = (index.parse(), wish) {
                        self.reply(format!("\x1b]4;{index};{}{terminator}", self.colors.indexed(index)));
                    }
                }
            }
            "7" => self.events.extend(folder(rest).map(|path| Event::Folder(path.into()))),
            "8" => self.screen.settings.head.pen.link = self.links.number(second),
            // With a number first it is one of ConEmu's commands, such as a progress bar.
            "9" if first.parse::<u8>().is_err() => self.notify(rest),
            "10" | "11" | "12" => {
                let slots = [("10", self.colors.fg), ("11", self.colors.bg), ("12", self.colors.fg)];
                let slots = slots.into_iter().skip_while(|&(slot, _)| slot != command).zip(rest.split(';'));
                for ((slot, color), _) in slots.filter(|&(_, wish)| wish == "?") {
                    self.reply(format!("\x1b]{slot};{color}{terminator}"));
                }
            }
            // A request to read is not base64, and so gets nothing.
            "52" => self.events.extend(from_base64(second).filter(|text| !text.is_empty()).map(Event::Clipboard)),
            "99" => self.notify_in_parts(first, second),
            "777" if first == "notify" => self.notify(second.replacen(';', ": ", 1).trim_matches([':', ' '])),
            "7501" if rest == "?" => self.reply("\x1b]7501;?\x1b\\"),
            "7501" => self.events.extend(report(rest).map(Event::Report)),
            _ => {}
        }
    }

    pub(super) fn set_title(&mut self, title: String) {
        if title != self.title {
            self.title.clone_from(&title);
            self.events.push(Event::Title(title));
        }
    }

    fn notify(&mut self, text: &str) {
        if !text.is_empty() {
            self.events.push(Event::Notice(printable(text)));
        }
    }

    /// kitty's notifications, whose title and body may come apart.
    fn notify_in_parts(&mut self, keys: &str, payload: &str) {
        let part = value(keys, "p").unwrap_or("title");
        if !matches!(part, "title" | "body") {
            return;
        }
        let text =
            if value(keys, "e") == Some("1") { from_base64(payload).unwrap_or_default() } else { payload.into() };
        let gap = if part == "body" && !self.notice.is_empty() { ": " } else { "" };
        let notice = printable(&format!("{}{gap}{text}", std::mem::take(&mut self.notice)));
        if value(keys, "d") == Some("0") {
            self.notice = notice;
        } else {
            self.notify(&notice);
        }
    }
}

fn printable(text: &str) -> String {
    let spaced = text.chars().map(|c| if c.is_ascii_whitespace() { ' ' } else { c });
    spaced.filter(|c| !c.is_control()).take(TEXT_CHARS).collect()
}

fn from_base64(text: &str) -> Option<String> {
    let digits: Vec<u8> = text.bytes().filter(|&byte| byte != b'=' && !byte.is_ascii_whitespace()).collect();
    Some(String::from_utf8_lossy(&BASE64_STANDARD_NO_PAD.decode(digits).ok()?).into_owned())
}

/// Looks a key up in `key=value:key=value`.
fn value<'a>(pairs: &'a str, key: &str) -> Option<&'a str> {
    pairs.split(':').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

fn report(pairs: &str) -> Option<Report> {
    let field = |key| value(pairs, key).map(printable);
    let message = value(pairs, "msg").and_then(from_base64).map(|text| printable(&text));
    Some(Report { state: field("state")?, app: field("app"), kind: field("kind"), id: field("id"), message })
}

/// The path in a `file://HOST/PATH` address.
fn folder(address: &str) -> Option<String> {
    let host_and_path = address.strip_prefix("file://")?;
    let mut parts = host_and_path[host_and_path.find('/')?..].split('%');
    let mut path = parts.next()?.as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => path.extend([byte].into_iter().chain(part[2..].bytes())),
            // Many shells' prompts do not escape a path at all.
            None => path.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8(path).ok().filter(|path| path.len() <= TEXT_CHARS && !path.contains(char::is_control))
}
