//! Verbs that only make sense on a screen. `ui` carries them out.

use super::Verb;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {}

pub const VERBS: &[Verb] = &[];
