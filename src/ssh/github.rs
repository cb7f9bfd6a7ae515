//! The public keys that GitHub shows for a user.

use super::PublicKey;
use crate::http;
use crate::model::{Context, ErrorKind, Result};
use crate::wire::Env;

/// As GitHub Actions names it. It leads to an Enterprise server.
const SERVER_VARIABLE: &str = "GITHUB_SERVER_URL";
const MOST_BYTES: u64 = 1 << 20;

pub async fn github_keys(user: &str, env: &Env) -> Result<Vec<PublicKey>> {
    let user = user.trim_start_matches('@').to_owned();
    if user.is_empty() || !user.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_')) {
        return Err(ErrorKind::Usage.because(format!("{user:?} cannot name a GitHub user")));
    }
    let server = env.get(SERVER_VARIABLE).map_or("https://github.com", |server| server.trim_end_matches('/'));
    let url = format!("{server}/{user}.keys");
    http::blocking(move || {
        let action = format!("get {url}");
        let mut answer = http::client().get(&url).call().cannot(&action)?;
        match answer.status().as_u16() {
            200 => {
                let text = answer.body_mut().with_config().limit(MOST_BYTES).read_to_string().cannot(&action)?;
                PublicKey::read_all(&text, &url)
            }
            404 => Err(ErrorKind::NotFound.because(format!("GitHub has no user named {user}"))),
            _ => Err(answer.status()).cannot(&action),
        }
    })
    .await
}
