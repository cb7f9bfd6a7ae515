//! Which repository on which host a project's remote is.

use std::process::Stdio;

use crate::git::Git;
use crate::model::{Context, ErrorKind, GitHubRules, Result};
use crate::wire::Env;

#[derive(Debug, PartialEq)]
pub struct Address {
    pub host: Option<String>,
    pub owner: String,
    pub name: String,
}

impl Address {
    pub async fn find(git: &Git, rules: &GitHubRules, env: &Env) -> Result<Self> {
        // The URL may hold a password, so no error repeats it.
        let unclear = || {
            let remote = &rules.remote;
            ErrorKind::Invalid
                .because(format!("cannot tell {remote}'s repository; set `repo = \"OWNER/NAME\"` under [github]"))
        };
        if let Some(repo) = &rules.repo {
            return Self::parse(repo).ok_or_else(unclear);
        }
        let url = git.remote_url(&rules.remote).await?;
        let mut address = Self::of_url(&url).ok_or_else(unclear)?;
        if let Some(alias) = address.host.as_mut().filter(|_| !url.starts_with("http")) {
            *alias = ssh_host(alias, env).await?;
        }
        Ok(address)
    }

    /// `[HOST/]OWNER/NAME`
    fn parse(text: &str) -> Option<Self> {
        let is_plain = |part: &&str| {
            !matches!(*part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts: Vec<_> = text.trim_end_matches('/').trim_end_matches(".git").split('/').collect();
        let (host, owner, name) = match parts[..] {
            _ if !parts.iter().all(is_plain) => return None,
            [owner, name] => (None, owner, name),
            [host, owner, name] => (Some(host.into()), owner, name),
            _ => return None,
        };
        Some(Self { host, owner: owner.into(), name: name.into() })
    }

    fn of_url(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next()?;
        Self::parse(&format!("{host}/{}", path.trim_start_matches('/'))).filter(|address| address.host.is_some())
    }
}

/// People with two accounts reach GitHub by an alias in their ssh config. `-G` reads that, and connects nowhere.
async fn ssh_host(alias: &str, env: &Env) -> Result<String> {
    let mut ssh = tokio::process::Command::new("ssh");
    let output = ssh.args(["-G", "--", alias]).env_clear().envs(env).stdin(Stdio::null()).output().await;
    let config = String::from_utf8_lossy(&output.cannot("run ssh")?.stdout).into_owned();
    let host = config.lines().find_map(|line| line.strip_prefix("hostname ")).unwrap_or(alias);
    Ok(host.trim_start_matches("ssh.").into())
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn every_form_of_url_names_the_same_repository() {
        let shop = Address { host: Some("example.test".into()), owner: "acme".into(), name: "shop".into() };
        for url in [
            "https://example.test/acme/shop",
            "https://me:secret@example.test/acme/shop.git/",
            "git@example.test:acme/shop.git",
            "ssh://git@example.test:443/acme/shop.git",
        ] {
            assert_eq!(Address::of_url(url).as_ref(), Some(&shop), "{url}");
        }
    }

    #[test]
    fn a_folder_or_an_odd_path_names_none() {
        for url in ["/srv/acme/shop", "file:///acme/shop", "host:shop", "https://host/../shop", "https://host/a/b?c"] {
            assert_eq!(Address::of_url(url), None, "{url}");
        }
    }
}
