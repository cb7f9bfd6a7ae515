//! The settings in force. A config that is saved is read again, and a broken one leaves the last good one in place.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use notify::Watcher;
use tokio::sync::Notify;

use super::Engine;
use crate::config::Settings;
use crate::file;
use crate::log;
use crate::model::{Error, Result};

/// An editor saves in several steps.
pub const SAVE_TIME: Duration = Duration::from_millis(30);

pub struct Loaded {
    settings: Rc<Settings>,
    text: Result<String>,
    problem: Option<Error>,
}

impl Loaded {
    pub fn new(path: &Path) -> Result<Self> {
        let mut loaded = Self { settings: Settings::parse(path, "")?.into(), text: Ok(String::new()), problem: None };
        loaded.reload(path, false);
        Ok(loaded)
    }

    /// Says whether it read the settings anew.
    fn reload(&mut self, path: &Path, even_if_unchanged: bool) -> bool {
        let text = file::read_text(path).map(Option::unwrap_or_default);
        if text == self.text && !even_if_unchanged {
            return false;
        }
        self.text = text.clone();
        self.problem = text.and_then(|text| Settings::parse(path, &text)).map(|good| self.settings = good.into()).err();
        true
    }
}

impl Engine {
    pub fn settings(&self) -> Rc<Settings> {
        self.settings.borrow().settings.clone()
    }

    /// Why the config as saved is not the one in force.
    pub fn config_problem(&self) -> Option<Error> {
        self.settings.borrow().problem.clone()
    }

    /// The settings as they are on disk this instant, for a verb that must not act on older ones.
    pub fn current_settings(&self) -> Result<Rc<Settings>> {
        self.reload_config(false);
        self.config_problem().map_or_else(|| Ok(self.settings()), Err)
    }

    fn reload_config(&self, even_if_unchanged: bool) {
        if self.settings.borrow_mut().reload(&self.paths.config_file(), even_if_unchanged) {
            self.prepare_shells();
            self.announce_state();
        }
    }

    pub(super) async fn follow_config(self) {
        let saved = Arc::new(Notify::new());
        let _watcher = match watch(&self.paths.config, saved.clone()) {
            Ok(watcher) => watcher,
            Err(cause) => return log!("cannot watch {}: {cause}", self.paths.config.display()),
        };
        loop {
            saved.notified().await;
            tokio::time::sleep(SAVE_TIME).await;
            // A theme beside the config may be what changed.
            self.reload_config(true);
        }
    }
}

fn watch(folder: &Path, saved: Arc<Notify>) -> notify::Result<impl Watcher + use<>> {
    std::fs::create_dir_all(folder)?;
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        if event.is_ok_and(|event| !event.kind.is_access()) {
            saved.notify_one();
        }
    })?;
    watcher.watch(folder, notify::RecursiveMode::Recursive)?;
    Ok(watcher)
}
