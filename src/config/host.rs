//! One `[hosts.NAME]` table: another machine on which seats can sit.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::SLOTS;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostConfig {
    /// It runs its arguments there. Without it, `ssh NAME`.
    pub command: Vec<String>,
    /// The binary there.
    pub seatmux: String,
    /// All that seatmux keeps there is under it. A relative one is in the home folder there.
    pub root: PathBuf,
    pub slots: usize,
    /// The variables that may cross.
    pub env: Vec<String>,
    /// The repo's ignored files that may cross.
    pub files: Vec<PathBuf>,
}

impl Default for HostConfig {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            seatmux: "seatmux".into(),
            root: "seatmux-lanes".into(),
            slots: SLOTS,
            env: Vec::new(),
            files: Vec::new(),
        }
    }
}
