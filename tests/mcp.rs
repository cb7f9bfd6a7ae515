//! The verbs as MCP tools.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::Crew;
use crate::support::crew::SEATMUX;

struct Client(Child);

impl Client {
    fn start(crew: &Crew) -> Self {
        let mut client = Self(crew.program(SEATMUX, &["mcp"]).stdin(Stdio::piped()).spawn().unwrap());
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.request("initialize", hello)["serverInfo"]["name"], "seatmux");
        client.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let line = BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn tools(&mut self) -> Vec<String> {
        let listed = self.request("tools/list", json!({}));
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.0.stdin.take();
        self.0.wait().unwrap();
    }
}

#[test]
fn tools_spawn_send_wait_and_collect() {
    let crew = Crew::new();
    let mut client = Client::start(&crew);
    assert_eq!(client.call("spawn", json!({"name": "kid", "agent": "beta"})), Ok("kid".into()));
    client.call("send", json!({"seat": "kid", "text": "RUN: echo 42"})).unwrap();
    assert_eq!(client.call("wait", json!({"seat": ["kid"], "timeout": 60})), Ok("kid: idle".into()));
    assert_eq!(client.call("result", json!({"seat": "kid"})), Ok("42".into()));
    assert_eq!(client.call("read", json!({"seet": "kid"})), Err("error: `read` needs its `seat`".into()));
}

#[test]
fn a_seat_is_offered_only_its_roles_verbs() {
    let mut crew = Crew::new();
    crew.ok(&["spawn", "--agent", "alpha", "--role", "builder", "--prompt", "RUN: echo $SEATMUX_SEAT_ID > id"]);
    crew.ok(&["wait", "alpha"]);
    crew.env.insert("SEATMUX_SEAT_ID".into(), crew.file("id").trim().into());
    let tools = Client::start(&crew).tools();
    crew.env.remove("SEATMUX_SEAT_ID");
    let has = |name: &str| tools.iter().any(|tool| tool == name);
    assert!(has("done") && has("ask") && has("wave_status"), "{tools:?}");
    assert!(!has("spawn") && !has("verdict") && !has("merge") && !has("trust") && !has("hook"), "{tools:?}");
}
