//! Cuts a program's output into text, control characters and escape sequences, however it was cut in transit.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::term::packed::{text_length, utf8};

/// A longer sequence is dropped whole.
const SEQUENCE_BYTES: usize = 256;
const STRING_BYTES: usize = 2 << 20;

const BELL: u8 = 0x07;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;
const ESCAPE: u8 = 0x1b;

pub enum Token<'a> {
    Text(Cow<'a, str>),
    Control(u8),
    /// What follows `ESC`, and what follows `ESC [`.
    Escape(&'a [u8]),
    Csi(&'a [u8]),
    /// The body, and the terminator to answer with.
    Osc(&'a [u8], &'static str),
    Dcs(&'a [u8]),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum State {
    #[default]
    Ground,
    Character,
    Escape,
    Csi,
    Osc,
    Dcs,
    /// In a string that nobody will read.
    Skipping {
        until_bell: bool,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Scanner {
    state: State,
    held: Vec<u8>,
}

impl Scanner {
    pub fn is_between_tokens(&self) -> bool {
        self.state == State::Ground
    }

    /// Takes the next whole token from `bytes`, or else all of them.
    pub fn next<'a, 'b: 'a>(&'a mut self, bytes: &mut &'b [u8]) -> Option<Token<'a>> {
        loop {
            let byte = *bytes.first()?;
            match self.state {
                State::Ground if !byte.is_ascii_control() => {
                    let mut text = bytes.split_off(..text_length(bytes))?;
                    if bytes.is_empty()
                        && let Some(start) = unfinished_character(text)
                    {
                        self.enter(State::Character);
                        self.held.extend(text.split_off(start..)?);
                    }
                    return Some(Token::Text(utf8(text)));
                }
                State::Character => {
                    self.held.push(byte);
                    let error = str::from_utf8(&self.held).err();
                    if error.is_some_and(|error| error.error_len().is_some()) {
                        self.held.pop();
                    } else {
                        bytes.split_off_first();
                    }
                    if error.is_none_or(|error| error.error_len().is_some()) {
                        self.state = State::Ground;
                        return Some(Token::Text(utf8(&self.held)));
                    }
                }
                State::Osc | State::Dcs | State::Skipping { .. } => {
                    let Some(end) = self.read_string(bytes) else { continue };
                    // The ESC of a string terminator is left to begin a sequence of its own, which does nothing.
                    *bytes = &bytes[usize::from(end != ESCAPE)..];
                    match (std::mem::take(&mut self.state), end) {
                        (State::Osc, BELL) => return Some(Token::Osc(&self.held, "\x07")),
                        (State::Osc, ESCAPE) => return Some(Token::Osc(&self.held, "\x1b\\")),
                        (State::Dcs, ESCAPE) => return Some(Token::Dcs(&self.held)),
                        _ => {}
                    }
                }
                State::Ground | State::Escape | State::Csi => {
                    bytes.split_off_first();
                    match (self.state, byte) {
                        (_, ESCAPE) => self.enter(State::Escape),
                        (_, CANCEL | SUBSTITUTE) => self.state = State::Ground,
                        // A control character acts even from inside a sequence.
                        (_, ..b' ') => return Some(Token::Control(byte)),
                        (_, 0x7f..) => {}
                        (State::Escape, b'[') if self.held.is_empty() => self.state = State::Csi,
                        (State::Escape, b']') if self.held.is_empty() => self.state = State::Osc,
                        (State::Escape, b'P') if self.held.is_empty() => self.state = State::Dcs,
                        (State::Escape, b'X' | b'^' | b'_') if self.held.is_empty() => {
                            self.state = State::Skipping { until_bell: false };
                        }
                        (State::Escape, b'0'..) | (State::Csi, b'@'..) => {
                            let state = std::mem::take(&mut self.state);
                            if self.held.len() < SEQUENCE_BYTES {
                                self.held.push(byte);
                                let token = if state == State::Csi { Token::Csi } else { Token::Escape };
                                return Some(token(&self.held));
                            }
                        }
                        _ if self.held.len() < SEQUENCE_BYTES => self.held.push(byte),
                        _ => {}
                    }
                }
            }
        }
    }

    fn enter(&mut self, state: State) {
        self.state = state;
        self.held.clear();
        self.held.shrink_to(SEQUENCE_BYTES);
    }

    /// Takes a string's body, and returns the byte that ends it, if that has come.
    fn read_string(&mut self, bytes: &mut &[u8]) -> Option<u8> {
        let until_bell = matches!(self.state, State::Osc | State::Skipping { until_bell: true });
        let ends = |&byte: &u8| matches!(byte, ESCAPE | CANCEL | SUBSTITUTE) || until_bell && byte == BELL;
        let body = bytes.split_off(..bytes.iter().position(ends).unwrap_or(bytes.len()))?;
        if matches!(self.state, State::Skipping { .. }) || self.held.len() + body.len() > STRING_BYTES {
            self.enter(State::Skipping { until_bell });
        } else {
            self.held.extend_from_slice(body);
        }
        bytes.first().copied()
    }
}

/// Where the character begins that `text` ends in the middle of.
fn unfinished_character(text: &[u8]) -> Option<usize> {
    let start = (text.len().saturating_sub(3)..text.len()).rfind(|&index| text[index] >= 0xc0)?;
    str::from_utf8(&text[start..])
        .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
        .then_some(start)
}
