//! What a program tells its terminal, beyond what to draw.

use std::path::PathBuf;

/// No text here holds a control character, except the clipboard's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Bell,
    Title(String),
    /// The program's current folder (OSC 7).
    Folder(PathBuf),
    /// Text to put on the clipboard (OSC 52).
    Clipboard(String),
    /// A desktop notification (OSC 9, 99 or 777).
    Notice(String),
    Report(Report),
}

/// A program's word on its own status (OSC 7501).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub state: String,
    pub app: Option<String>,
    pub kind: Option<String>,
    pub id: Option<String>,
    pub message: Option<String>,
}
