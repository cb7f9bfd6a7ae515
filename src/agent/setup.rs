//! The files that an agent needs among its own, where it takes no hooks for one launch.

use std::path::PathBuf;
use std::{fs, io};

use super::shell::put;
use crate::model::{Context, Result};

pub struct Setup {
    /// It holds nothing but these files.
    pub folder: PathBuf,
    /// Each one's name in the folder, and its text.
    pub files: &'static [(&'static str, &'static str)],
}

impl Setup {
    pub fn is_done(&self) -> bool {
        self.files.iter().all(|(name, _)| self.folder.join(name).exists())
    }

    pub fn apply(&self) -> Result<()> {
        let written = self.files.iter().try_for_each(|(name, text)| put(&self.folder.join(name), text, 0o644));
        written.cannot(format_args!("write {}", self.folder.display()))
    }

    /// A folder in which someone has put other files stays.
    pub fn undo(&self) -> Result<()> {
        for path in self.files.iter().map(|(name, _)| self.folder.join(name)) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                removed => removed.cannot(format_args!("remove {}", path.display()))?,
            }
            let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.folder));
            folders.for_each(|folder| _ = fs::remove_dir(folder));
        }
        Ok(())
    }
}
