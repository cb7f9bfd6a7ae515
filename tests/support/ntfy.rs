//! The real ntfy server on loopback, and a phone that uses it. `SEATMUX_TEST_NTFY` names the program.

use std::net::{TcpListener, TcpStream};
use std::process::Child;

use seatmux::http::client;
use serde_json::Value;
use ureq::Body;
use ureq::http::Response;

use super::{Crew, eventually, finish};

pub struct Ntfy {
    pub topic: String,
    pub token: String,
    program: String,
    config: String,
    server: Child,
}

impl Ntfy {
    /// The topic is closed to all but one user, whose token is in the crew's `PHONE` variable.
    pub fn start(crew: &mut Crew) -> Ntfy {
        let program = std::env::var("SEATMUX_TEST_NTFY").expect("SEATMUX_TEST_NTFY names the ntfy program");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let config = crew.home.join("ntfy.yml").display().to_string();
        let settings = format!(
            "listen-http: {address}\nauth-file: {config}.db\nauth-default-access: deny-all\n\
             visitor-request-limit-burst: 10000\nlog-level: error\n"
        );
        crew.write(&config, &settings);
        let server = crew.program(&program, &["serve", "--config", &config]).spawn().unwrap();
        eventually(|| TcpStream::connect(address));
        let mut ntfy = Ntfy { topic: format!("http://{address}/crew"), token: String::new(), program, config, server };
        ntfy.manage(crew, "user", &["add", "--role=admin", "me"]);
        ntfy.token =
            ntfy.manage(crew, "token", &["add", "me"]).split(' ').find(|word| word.starts_with("tk_")).unwrap().into();
        crew.env.insert("PHONE".into(), ntfy.token.clone());
        let table =
            format!("[notify.ntfy]\nurl = {:?}\ntoken = {{ variable = \"PHONE\" }}\nreplies = true", ntfy.topic);
        crew.configure(&format!("[notify]\nafter_seconds = 0\n{table}"));
        ntfy
    }

    pub fn manage(&self, crew: &Crew, what: &str, args: &[&str]) -> String {
        let mut command = crew.program(&self.program, &[&[what, "--config", &self.config], args].concat());
        let ran = finish(command.env("NTFY_PASSWORD", std::process::id().to_string()).spawn().unwrap());
        assert_eq!(ran.status, 0, "{ran:?}");
        ran.out + &ran.err
    }

    /// All that seatmux has sent, whose text holds `text`.
    pub fn sent(&self, text: &str) -> Vec<Value> {
        let request = || client().get(format!("{}/json?poll=1", self.topic));
        let reply = granted(|| request().header("Authorization", format!("Bearer {}", self.token)).call().unwrap());
        let lines = reply.into_body().read_to_string().unwrap();
        let all = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        all.filter(|sent| sent["title"].is_string() && sent["message"].as_str().unwrap().contains(text)).collect()
    }

    /// The last of them, once there are so many.
    #[track_caller]
    pub fn wait_for(&self, count: usize, text: &str) -> Value {
        eventually(|| self.sent(text).into_iter().nth(count - 1).ok_or_else(|| Value::from(self.sent(""))))
    }

    pub fn write(&self, text: &str) {
        post(&self.topic, &format!("Bearer {}", self.token), text);
    }

    /// Does what the message's button says.
    pub fn tap(&self, message: &Value, label: &str) {
        let button = message["actions"].as_array().unwrap().iter().find(|button| button["label"] == label).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        post(&text(&button["url"]), &text(&button["headers"]["Authorization"]), &text(&button["body"]));
    }
}

fn post(url: &str, authorization: &str, text: &str) {
    granted(|| client().post(url).header("Authorization", authorization).send(text).unwrap());
}

/// ntfy may refuse a user whose request coincides with one that has no token.
fn granted(request: impl Fn() -> Response<Body>) -> Response<Body> {
    eventually(|| Some(request()).filter(|reply| reply.status() == 200).ok_or("ntfy refuses"))
}

impl Drop for Ntfy {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
