//! Where seatmux keeps its files.

use std::fs::{DirBuilder, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::model::{Context, ErrorKind, Result, slug};

/// macOS allows the fewest bytes in a socket's path.
const LONGEST_SOCKET_PATH: usize = 103;

#[derive(Debug, Clone)]
pub struct Paths {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Paths {
    pub fn find() -> Result<Self> {
        let folders =
            directories::ProjectDirs::from("", "", "seatmux").filter(|found| found.data_dir().to_str().is_some());
        let folders = folders.ok_or_else(|| ErrorKind::Failed.because("HOME does not name a usable folder"))?;
        Ok(Self { config: folders.config_dir().into(), data: folders.data_dir().into() })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("seatmux.db")
    }

    pub fn panes(&self) -> PathBuf {
        self.data.join("panes")
    }

    pub fn lock(&self) -> PathBuf {
        self.data.join("lock")
    }

    pub fn log(&self) -> PathBuf {
        self.data.join("server.log")
    }

    /// What seats' shells need in order to find seatmux and its agents.
    pub fn shell_support(&self) -> PathBuf {
        self.data.join("shell")
    }

    /// What agents are given to load at launch, and what they write for us.
    pub fn agent_support(&self) -> PathBuf {
        self.data.join("agents")
    }

    /// A link to the server's binary, which follows an upgrade.
    pub fn seatmux(&self) -> PathBuf {
        self.shell_support().join("bin/seatmux")
    }

    pub fn worktrees(&self, repo: &Path) -> PathBuf {
        let name = slug(&repo.file_name().unwrap_or_default().to_string_lossy());
        self.data.join("worktrees").join(format!("{name}-{:08x}", fingerprint(repo)))
    }

    /// Copies of what a far seat's agent has recorded.
    pub fn far_transcripts(&self, seat: crate::model::SeatId) -> PathBuf {
        self.data.join("far").join(seat.to_string())
    }

    pub fn hand_off(&self, plan: &Path) -> PathBuf {
        self.data.join("handoffs").join(format!("{:08x}.md", fingerprint(plan)))
    }

    /// It follows from the data folder alone, so that a login, cron and ssh all reach the same server.
    pub fn socket(&self) -> Result<PathBuf> {
        self.socket_named("socket")
    }

    pub fn socket_named(&self, name: &str) -> Result<PathBuf> {
        let beside_the_data = self.data.join(name);
        if beside_the_data.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return Ok(beside_the_data);
        }
        let folder = PathBuf::from(format!("/tmp/seatmux-{}", rustix::process::getuid().as_raw()));
        make_private(&folder)?;
        Ok(folder.join(format!("{:08x}", fingerprint(&beside_the_data))))
    }
}

fn fingerprint(path: &Path) -> u32 {
    let hash = Sha256::digest(path.as_os_str().as_encoded_bytes());
    u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
}

/// Makes a folder that only its user can enter, or checks that it is one.
pub fn make_private(folder: &Path) -> Result<()> {
    let action = format!("make the private folder {}", folder.display());
    DirBuilder::new().recursive(true).mode(0o700).create(folder).cannot(&action)?;
    let found = folder.metadata().cannot(&action)?;
    if found.uid() != rustix::process::getuid().as_raw() {
        return Err("it belongs to another user").cannot(&action);
    }
    if found.mode() & 0o077 != 0 {
        rustix::fs::chmod(folder, rustix::fs::Mode::RWXU).cannot(&action)?;
    }
    Ok(())
}

/// Opens a file for writing. A new one is for its user alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

/// Never the link by which seats call it, which an upgrade moves.
pub fn own_binary() -> Result<PathBuf> {
    std::env::current_exe().and_then(std::fs::canonicalize).cannot("find the seatmux binary")
}
