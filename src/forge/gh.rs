//! GitHub's API through the user's `gh`, so that their login applies. `gh api` is the same in every version.

use std::process::{Output, Stdio};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::model::{Attempt, Context, ErrorKind, Setback, headline};
use crate::wire::Env;

const TIME_LIMIT: Duration = Duration::from_secs(120);
/// What GitHub asks for when a limit names no time of its own.
const USUAL_PAUSE: u64 = 60;
const LONGEST_PAUSE: u64 = 3600;
const EXIT_NOT_LOGGED_IN: i32 = 4;
/// These would colour the JSON, or bury an error in a trace.
const DISPLAY_VARIABLES: [&str; 4] = ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG"];

pub struct Gh {
    /// `None` leaves the choice to gh.
    host: Option<String>,
    env: Rc<Env>,
}

impl Gh {
    pub fn new(host: Option<String>, env: Rc<Env>) -> Self {
        Self { host, env }
    }

    /// Runs one operation of a GraphQL document, and reads what its data holds at the JSON pointer `at`.
    pub async fn graphql<T: DeserializeOwned>(
        &self,
        (document, operation): (&str, &str),
        variables: Value,
        at: &str,
    ) -> Attempt<T> {
        let request = json!({ "query": document, "operationName": operation, "variables": variables });
        let answer: Value = self.send("POST", "graphql", &request).await?;
        Ok(T::deserialize(answer["data"].pointer(at).unwrap_or_default()).cannot("read GitHub's answer")?)
    }

    pub async fn send<T: DeserializeOwned>(&self, method: &str, path: &str, body: &Value) -> Attempt<T> {
        let answer = self.api(&["--method", method, "--input", "-", path], body.to_string()).await?;
        // A body that was cut short, or a proxy's page in its place.
        serde_json::from_str(&answer).map_err(|_| Setback::outage("GitHub's answer was garbled"))
    }

    /// Without the flag a new gh prints no text that has colours in it, and an old gh does not know the flag.
    pub async fn get_text(&self, path: &str) -> Attempt<String> {
        match self.api(&["--allow-escape-sequences", path], String::new()).await {
            Err(_) => self.api(&[path], String::new()).await,
            text => text,
        }
    }

    async fn api(&self, args: &[&str], input: String) -> Attempt<String> {
        let mut gh = tokio::process::Command::new("gh");
        gh.env_clear().envs(self.env.iter().filter(|(name, _)| !DISPLAY_VARIABLES.contains(&name.as_str())));
        gh.args(["api", "--include"]).args(self.host.iter().map(|host| format!("--hostname={host}"))).args(args);
        gh.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = gh.spawn().cannot("run gh, GitHub's command line")?;
        let exchange = async {
            if let Some(mut stdin) = child.stdin.take() {
                // If gh has left already, its output says why.
                _ = stdin.write_all(input.as_bytes()).await;
            }
            child.wait_with_output().await
        };
        match tokio::time::timeout(TIME_LIMIT, exchange).await {
            Ok(output) => answer(output.cannot("run gh")?),
            Err(_) => Err(Setback::outage("GitHub does not answer")),
        }
    }
}

fn answer(output: Output) -> Attempt<String> {
    let printed = String::from_utf8_lossy(&output.stdout);
    let (head, body) = printed.split_once("\r\n\r\n").unwrap_or((&printed, ""));
    if output.status.success() {
        return Ok(body.into());
    }
    let said = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
    let said = headline(said.trim_start_matches("gh: "), 300);
    let status = head.split(' ').nth(1).and_then(|status| status.parse::<u16>().ok());
    let is_limit = status == Some(429) || said.to_lowercase().contains("rate limit") || said.contains("too quickly");
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    Err(match status {
        _ if is_limit => Setback::Passing { why: "GitHub's rate limit is reached".into(), pause: pause(head) },
        _ if status == Some(401) || output.status.code() == Some(EXIT_NOT_LOGGED_IN) => {
            ErrorKind::NeedsSomeone.because("gh is not logged in; run `gh auth login`").into()
        }
        // GraphQL reports its own timeouts with status 200.
        Some(200) if json.is_null() || said.contains("Something went wrong") => {
            Setback::outage(format!("GitHub failed: {said}"))
        }
        Some(405 | 409) if said.contains("branch was modified") => Setback::outage(said),
        Some(..500) => {
            let reason = json["errors"][0]["message"].as_str().filter(|reason| !said.contains(reason));
            let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            ErrorKind::Refused.because(format!("GitHub refused: {said}{reason}")).into()
        }
        _ => Setback::outage(format!("GitHub is out of reach: {said}")),
    })
}

fn pause(head: &str) -> Duration {
    let header = |wanted: &str| {
        let mut headers = head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?.1.trim().parse::<u64>().ok()
    };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let reset = header("x-ratelimit-reset").filter(|_| header("x-ratelimit-remaining") == Some(0));
    let seconds = header("retry-after").or(reset.map(|reset| reset.saturating_sub(now)));
    Duration::from_secs(seconds.unwrap_or(USUAL_PAUSE).min(LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::pause;

    #[test]
    fn a_limit_is_waited_out_for_as_long_as_its_headers_ask() {
        let seconds = |headers: &str| pause(&format!("HTTP/2.0 403 Forbidden\n{headers}")).as_secs();
        assert_eq!(seconds("Retry-After: 90\r\nX-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 1"), 90);
        assert_eq!(seconds("X-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: 99999999999"), 3600);
        assert_eq!(seconds("X-Ratelimit-Remaining: 7\r\nX-Ratelimit-Reset: 99999999999"), 60);
    }
}
