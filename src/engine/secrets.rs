//! The values that the mask knows: those of the seats' environments and `.env` files, and our own tokens.
//!
//! They live only in memory. None is forgotten, since a pane's history may still hold it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::Engine;
use crate::config::Settings;
use crate::file;
use crate::mask::{self, Mask};
use crate::model::{Program, Result};
use crate::token::Token;
use crate::wire::Env;

/// While the mask is in use, the `.env` files are looked at this often.
const FRESH: Duration = Duration::from_secs(1);
/// These hold placeholders, which are ordinary words.
const SAMPLES: [&str; 4] = [".example", ".sample", ".template", ".dist"];
const LONGEST_VALUE: usize = 16 << 10;

#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// With the settings from which it was built.
    mask: Option<(Rc<Mask>, Rc<Settings>)>,
    looked: Option<Instant>,
    /// When each folder and file had last changed, as it was read.
    read: HashMap<PathBuf, SystemTime>,
    files: HashMap<PathBuf, Vec<PathBuf>>,
}

impl Secrets {
    fn add(&mut self, value: &str) {
        if value.len() <= LONGEST_VALUE && self.values.insert(value.into()) {
            self.mask = None;
        }
    }

    fn learn(&mut self, name: &str, value: &str) {
        // Such a variable may also say where its secret is.
        let is_reference = value.starts_with("${") || value.starts_with("$(") || value.starts_with("~/");
        if mask::names_a_secret(name) && !is_reference && !(value.starts_with('/') && Path::new(value).exists()) {
            self.add(value);
        } else if value.contains("://") && value.contains('@') {
            Mask::default().find(value).into_iter().for_each(|password| self.add(&value[password]));
        }
    }

    fn has_changed(&mut self, path: &Path) -> bool {
        let changed = path.metadata().and_then(|about| about.modified());
        changed.is_ok_and(|changed| self.read.insert(path.into(), changed) != Some(changed))
    }

    fn look_in(&mut self, folder: &Path) {
        if self.has_changed(folder) {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let files = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_dotenv));
            // A password manager may put a pipe there, which would never end.
            self.files.insert(folder.into(), files.map(|file| file.path()).filter(|file| file.is_file()).collect());
        }
        for path in self.files.get(folder).cloned().unwrap_or_default() {
            if self.has_changed(&path) {
                let text = file::read_text(&path).ok().flatten().unwrap_or_default();
                mask::assignments(&text).for_each(|(name, value)| self.learn(name, value));
            }
        }
    }
}

fn is_dotenv(name: &str) -> bool {
    (name.starts_with(".env") || name.ends_with(".env")) && !SAMPLES.iter().any(|sample| name.ends_with(sample))
}

impl Engine {
    /// It is the same `Rc` for as long as it masks the same.
    pub fn mask(&self) -> Rc<Mask> {
        let (settings, mut secrets) = (self.settings(), self.secrets.borrow_mut());
        if secrets.looked.is_none_or(|looked| looked.elapsed() > FRESH) {
            secrets.looked = Some(Instant::now());
            self.folders_of_seats().iter().for_each(|folder| secrets.look_in(folder));
        }
        if let Some((mask, _)) = secrets.mask.as_ref().filter(|(_, then)| Rc::ptr_eq(then, &settings)) {
            return mask.clone();
        }
        for variable in settings.config.tokens().filter_map(Token::variable) {
            self.environment_with(Some(variable)).get(variable).into_iter().for_each(|token| secrets.add(token));
        }
        let patterns = settings.config.mask.patterns.iter().map(|pattern| pattern.0.clone()).collect();
        let mask = Rc::new(Mask::new(secrets.values.iter().map(String::as_str), patterns));
        secrets.mask = Some((mask.clone(), settings));
        mask
    }

    fn folders_of_seats(&self) -> BTreeSet<PathBuf> {
        let model = self.model();
        let shells = model.seats.iter().filter(|seat| seat.program == Program::Shell);
        let first: BTreeSet<_> =
            model.seats.iter().flat_map(|seat| [&seat.cwd, &model.workspaces[seat.workspace].root]).collect();
        first.into_iter().cloned().chain(shells.filter_map(|seat| self.pane(seat.id)?.folder())).collect()
    }

    /// A program is about to run with this environment, perhaps in a new folder.
    pub(super) fn learn_secrets(&self, env: &Env) {
        let mut secrets = self.secrets.borrow_mut();
        env.iter().for_each(|(name, value)| secrets.learn(name, value));
        secrets.looked = None;
    }

    pub async fn read_token(&self, token: &Token) -> Result<String> {
        let value = token.read(&self.environment_with(token.variable())).await?;
        self.secrets.borrow_mut().add(&value);
        Ok(value)
    }

    pub(super) fn without_tokens(&self, mut env: Rc<Env>) -> Rc<Env> {
        for variable in self.settings().config.tokens().filter_map(Token::variable) {
            if env.contains_key(variable) {
                Rc::make_mut(&mut env).remove(variable);
            }
        }
        env
    }
}
