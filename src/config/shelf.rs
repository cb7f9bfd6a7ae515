//! Named TOML files of one kind: those built into the binary, and the user's own, which come first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::file::{parse_toml, read_text};
use crate::model::{Error, Result};

pub struct Shelf {
    /// Its files lie in a folder that is named by the plural of this.
    pub kind: &'static str,
    pub built_in: &'static [(&'static str, &'static str)],
}

macro_rules! shelf {
    ($kind:literal: $($name:literal),*) => {
        Shelf { kind: $kind, built_in: &[$(($name, include_str!(concat!("../../", $kind, "s/", $name, ".toml")))),*] }
    };
}
pub(super) use shelf;

impl Shelf {
    pub fn folder(&self, config: &Path) -> PathBuf {
        config.join(format!("{}s", self.kind))
    }

    pub fn path(&self, config: &Path, name: &str) -> PathBuf {
        self.folder(config).join(format!("{name}.toml"))
    }

    pub fn names(&self, config: &Path) -> Vec<String> {
        let files = std::fs::read_dir(self.folder(config)).into_iter().flatten().flatten();
        let mut own: BTreeSet<String> =
            files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned())).collect();
        own.retain(|name| self.built_in.iter().all(|(known, _)| known != name));
        self.built_in.iter().map(|(name, _)| name.to_string()).chain(own).collect()
    }

    pub fn read<T: DeserializeOwned>(&self, config: &Path, name: &str) -> Result<T> {
        let path = self.path(config, name);
        match read_text(&path)? {
            Some(text) => parse_toml(&path, &text),
            None => self
                .read_built_in(name)
                .ok_or_else(|| Error::unknown(self.kind, name, self.names(config).iter().map(String::as_str))),
        }
    }

    pub fn read_built_in<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let (_, text) = self.built_in.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Some(toml::from_str(text).expect("a test reads every built-in file"))
    }
}
