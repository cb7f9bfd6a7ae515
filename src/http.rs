//! The one HTTP client, for trackers and notifications. It blocks, so it is called off the server's thread.

use std::sync::LazyLock;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::TlsConfig;

use crate::model::{Context, Result};

const PATIENCE: Duration = Duration::from_secs(30);

/// Any status is a reply, not an error. It follows no redirect, so a token goes only where the config says.
pub fn client() -> &'static Agent {
    static CLIENT: LazyLock<Agent> = LazyLock::new(|| {
        #[expect(deprecated, reason = "its successor is a large C library, and slow to build")]
        let ciphers = rustls::crypto::ring::default_provider().into();
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ciphers).build())
            .user_agent(concat!("seatmux/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(PATIENCE));
        config.build().new_agent()
    });
    &CLIENT
}

pub async fn blocking<T: Send + 'static>(calls: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(calls).await.cannot("make a request")?
}
