//! The machine's own OpenSSH, through which guests come in.

mod authorized;
mod github;
mod key;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::process::Command;

pub use self::authorized::AuthorizedKeys;
pub use self::github::github_keys;
pub use self::key::PublicKey;
use crate::model::{Context, Result};

pub const USUAL_PORT: u16 = 22;
const PATIENCE: Duration = Duration::from_secs(5);

/// Whether an ssh server greets on that port of this machine.
pub async fn is_listening(port: u16) -> bool {
    let greets = async |address: IpAddr| {
        let mut greeting = [0; 4];
        TcpStream::connect((address, port)).await.ok()?.read_exact(&mut greeting).await.ok()?;
        Some(&greeting == b"SSH-")
    };
    let either = async {
        match greets(Ipv4Addr::LOCALHOST.into()).await {
            None => greets(Ipv6Addr::LOCALHOST.into()).await,
            heard => heard,
        }
    };
    tokio::time::timeout(PATIENCE, either).await == Ok(Some(true))
}

/// What a guest types to reach this account.
pub async fn command_to_reach(port: u16) -> Result<String> {
    let said = async |program: &str, flag: &str| {
        let output = Command::new(program).arg(flag).output().await.cannot(format!("run {program}"))?;
        Ok::<_, crate::Error>(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let port = if port == USUAL_PORT { String::new() } else { format!("-p {port} ") };
    Ok(format!("ssh {port}{}@{}", said("id", "-un").await?, said("uname", "-n").await?))
}
