//! A stand-in for GitHub, to which the real `gh` talks over a socket. Its branches are those of a real bare repo.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::{Crew, eventually, finish};

/// gh speaks plain HTTP to this host.
const HOST: &str = "github.localhost";
/// Far fewer than GitHub gives, so that every test turns pages.
const PAGE: usize = 2;

pub struct GitHub(Arc<Mutex<Hub>>);

#[derive(Default)]
pub struct Hub {
    /// In GraphQL's shape, with plain arrays for lists. A test may set any field.
    pub pulls: Vec<Value>,
    /// By commit.
    pub checks: HashMap<String, Vec<Value>>,
    /// What any job's log holds.
    pub log: String,
    /// Each request's name: a GraphQL operation, or `open`, `comment`, `merge` or `log`.
    pub requests: Vec<String>,
    /// Given to every request of that name, in place of doing it.
    pub refusals: HashMap<&'static str, Answer>,
    /// Run once a request of that name is done, whose answer is then lost.
    pub mishaps: HashMap<&'static str, Box<dyn FnOnce() + Send>>,
    /// Has the first look at each request.
    pub issues: Option<Box<Handler>>,
    pub token: &'static str,
    remote: PathBuf,
    git: PathBuf,
}

type Handler = dyn Fn(&Request) -> Option<Answer> + Send;

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    pub headers: String,
    pub body: String,
}

impl Answer {
    pub fn new(status: u16, body: Value) -> Self {
        Self { status, headers: "Content-Type: application/json\r\n".into(), body: body.to_string() }
    }

    pub fn with(self, header: &str, value: i64) -> Self {
        Self { headers: format!("{}{header}: {value}\r\n", self.headers), ..self }
    }

    pub fn send(self, mut caller: impl Write) -> std::io::Result<()> {
        let Self { status, headers, body } = self;
        let head = format!("HTTP/1.1 {status} Status\r\n{headers}Connection: close\r\nContent-Length: {}", body.len());
        caller.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message }))
    }
}

/// A description, review or comment. `me` is logged in, `mate` is a collaborator, and `NAME[bot]` is an app.
pub fn words(login: &str, body: &str) -> Value {
    let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
    json!({
        "id": uuid::Uuid::new_v4().to_string(),
        "body": body,
        "createdAt": format!("{:.9}", jiff::Timestamp::now()),
        "lastEditedAt": null,
        "author": { "__typename": kind, "login": login.trim_end_matches("[bot]") },
        "editor": null,
        "authorAssociation": match login { "me" => "OWNER", "mate" => "COLLABORATOR", _ => "NONE" },
        "viewerDidAuthor": login == "me",
    })
}

pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

impl GitHub {
    /// Makes the crew's `origin` the repository acme/shop, and logs its `gh` in.
    pub fn serve(crew: &mut Crew) -> Self {
        let gh = which::which("gh").expect("these tests need gh on the PATH");
        std::os::unix::fs::symlink(gh, crew.home.join("bin/gh")).unwrap();
        let (socket, remote) = (crew.home.join("github.sock"), crew.home.join("remote.git"));
        crew.write("../gh/config.yml", &format!("version: '1'\nhttp_unix_socket: {}\n", socket.display()));
        let config = crew.home.join("gh").display().to_string();
        let env = [
            ("GH_CONFIG_DIR", &*config),
            ("GH_TOKEN", "dummy"),
            ("GH_TELEMETRY", "false"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
        ];
        crew.env.extend(env.map(|(name, value)| (name.into(), value.into())));
        let url = format!("https://{HOST}/acme/shop.git");
        crew.git(&["clone", "--quiet", "--bare", ".", remote.to_str().unwrap()]);
        crew.git(&["remote", "add", "origin", &url]);
        crew.git(&["config", &format!("url.{}.insteadOf", remote.display()), &url]);
        let hub =
            Arc::new(Mutex::new(Hub { token: "dummy", remote, git: crew.home.join("bin/git"), ..Hub::default() }));
        let (listener, shared) = (UnixListener::bind(socket).unwrap(), hub.clone());
        std::thread::spawn(move || listener.incoming().flatten().for_each(|caller| _ = exchange(&caller, &shared)));
        Self(hub)
    }

    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.0.lock().unwrap()
    }

    /// Sets fields of a pull request, all at once.
    pub fn set(&self, number: usize, fields: Value) {
        let pull = &mut self.hub().pulls[number - 1];
        *pull = with(pull.take(), fields);
    }

    /// Returns after enough requests of that name for every page to have been read, and acted on.
    #[track_caller]
    pub fn wait_for_more(&self, request: &str) {
        let before = self.hub().count(request);
        eventually(|| (self.hub().count(request) > before + 8).then_some(()).ok_or("no more requests"));
    }
}

pub struct Request {
    head: Vec<String>,
    pub body: Value,
}

impl Request {
    pub fn read(caller: impl Read) -> std::io::Result<Self> {
        let mut reader = BufReader::new(caller);
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        head.first().ok_or(std::io::ErrorKind::UnexpectedEof)?;
        let (request, mut body) = (Self { head, body: Value::Null }, Vec::new());
        if request.header("transfer-encoding") == Some("chunked") {
            let size = |line: String| u64::from_str_radix(&line, 16).ok();
            while let Some(size @ 1..) = (&mut reader).lines().map_while(Result::ok).find_map(size) {
                (&mut reader).take(size).read_to_end(&mut body)?;
            }
        } else {
            let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
            reader.take(length).read_to_end(&mut body)?;
        }
        Ok(Self { body: serde_json::from_slice(&body).unwrap_or_default(), ..request })
    }

    pub fn header(&self, wanted: &str) -> Option<&str> {
        let mut headers = self.head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    }

    /// The method, and then the parts of the path.
    pub fn route(&self) -> Vec<&str> {
        self.head[0]
            .split([' ', '?'])
            .take(2)
            .flat_map(|part| part.split('/'))
            .filter(|part| !part.is_empty())
            .collect()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.head[0].split([' ', '?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }
}

fn exchange(caller: &UnixStream, hub: &Mutex<Hub>) -> std::io::Result<()> {
    let (request, mut hub) = (Request::read(caller)?, hub.lock().unwrap());
    let answer = if request.header("authorization") == Some(&format!("token {}", hub.token)) {
        let of_issues = hub.issues.as_ref().and_then(|issues| issues(&request));
        of_issues.unwrap_or_else(|| hub.handle(&request.head[0], request.body))
    } else {
        Answer::error(401, "Bad credentials")
    };
    answer.send(caller)
}

impl Hub {
    pub fn count(&self, request: &str) -> usize {
        self.requests.iter().filter(|made| *made == request).count()
    }

    /// Runs git in the bare repo.
    pub fn git(&self, args: &[&str]) -> Option<String> {
        let mut git = Command::new(&self.git);
        git.env_clear().current_dir(&self.remote).args([
            "-c",
            "user.name=GitHub",
            "-c",
            "user.email=hub@example.invalid",
        ]);
        let ran = finish(git.args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        (ran.status == 0).then_some(ran.out)
    }

    /// The head of the pull request with that number, once there is one.
    pub fn head(&self, number: usize) -> Option<String> {
        let pull = self.pulls.get(number - 1)?;
        let frozen = pull["headRefOid"].as_str().map(String::from);
        frozen.or_else(|| self.git(&["rev-parse", "--verify", pull["headRefName"].as_str()?]))
    }

    /// Adds to a pull request's `comments`, `reviews` or `reviewThreads`.
    pub fn add(&mut self, number: usize, list: &str, node: Value) {
        self.pulls[number - 1][list].as_array_mut().unwrap().push(node);
    }

    /// Reports a new run of an Actions job. It is running while it has no conclusion.
    pub fn run_check(&mut self, commit: &str, name: &str, conclusion: Option<&str>) {
        let runs = self.checks.entry(commit.into()).or_default();
        let suite = json!({ "workflowRun": { "event": "pull_request", "workflow": { "name": "CI" } } });
        runs.push(json!({ "databaseId": runs.len() + 1, "name": name, "conclusion": conclusion, "checkSuite": suite }));
    }

    pub fn open(&mut self, login: &str, branch: &str, title: &str, body: &str) -> usize {
        let number = self.pulls.len() + 1;
        let pull = json!({
            "number": number, "url": format!("https://{HOST}/acme/shop/pull/{number}"), "title": title,
            "state": "OPEN", "isDraft": false, "isCrossRepository": false, "headRefName": branch, "baseRefName": "main",
            "mergeStateStatus": "CLEAN", "reviewDecision": null, "isMergeQueueEnabled": false, "isInMergeQueue": false,
            "mergeCommit": null, "comments": [], "reviews": [], "reviewThreads": [],
        });
        self.pulls.push(with(words(login, body), pull));
        number
    }

    /// Merges as GitHub does for an administrator: whatever the checks and the branch's protection say.
    pub fn merge(&mut self, number: usize, method: &str) -> Option<String> {
        let head = self.head(number)?;
        let tree = self.git(&["merge-tree", "--write-tree", "main", &head])?;
        let parents = if method == "merge" { &["-p", "main", "-p", &head][..] } else { &["-p", "main"] };
        let merged = self.git(&[&["commit-tree", &tree, "-m", &format!("{method} #{number}")], parents].concat())?;
        self.git(&["update-ref", "refs/heads/main", &merged])?;
        let ending = json!({ "state": "MERGED", "headRefOid": head, "mergeCommit": { "oid": merged } });
        self.pulls[number - 1] = with(self.pulls[number - 1].take(), ending);
        Some(merged)
    }

    fn handle(&mut self, line: &str, body: Value) -> Answer {
        let line = line.replace(" /repos/acme/shop", " ");
        let (name, number) = match line.split([' ', '/']).filter(|part| !part.is_empty()).collect::<Vec<_>>()[..] {
            ["POST", "graphql", ..] => (body["operationName"].as_str().unwrap(), ""),
            ["POST", "pulls", "HTTP", _] => ("open", ""),
            ["POST", "issues", number, "comments", ..] => ("comment", number),
            ["PUT", "pulls", number, "merge", ..] => ("merge", number),
            ["GET", "actions", "jobs", _, "logs", ..] => ("log", ""),
            ["GET", "stored-log", ..] => {
                return Answer { status: 200, headers: "Content-Type: text/plain\r\n".into(), body: self.log.clone() };
            }
            _ => return Answer::error(404, "Not Found"),
        };
        self.requests.push(name.into());
        if let Some(refusal) = self.refusals.get(name) {
            return refusal.clone();
        }
        let answer = match (name, number.parse().unwrap_or_default()) {
            ("open", _) => self.open_unless_twin(&body),
            ("comment", number) => {
                self.add(number, "comments", words("me", body["body"].as_str().unwrap()));
                Answer::new(201, json!({}))
            }
            ("merge", number) if self.head(number).unwrap() != body["sha"] => {
                Answer::error(409, "Head branch was modified.")
            }
            ("merge", number) => match self.merge(number, body["merge_method"].as_str().unwrap()) {
                Some(merged) => Answer::new(200, json!({ "merged": true, "sha": merged })),
                None => Answer::error(405, "Pull Request is not mergeable"),
            },
            ("log", _) => Answer { status: 302, headers: "Location: /stored-log\r\n".into(), body: String::new() },
            (operation, _) => Answer::new(200, self.graphql(operation, &body["variables"])),
        };
        self.mishaps.remove(name).map_or(answer, |mishap| {
            mishap();
            Answer::error(502, "Bad Gateway")
        })
    }

    fn open_unless_twin(&mut self, asked: &Value) -> Answer {
        let [branch, title, body] = ["head", "title", "body"].map(|field| asked[field].as_str().unwrap());
        let has_twin = self.pulls.iter().any(|pull| pull["state"] == "OPEN" && pull["headRefName"] == branch);
        if has_twin || asked["base"] != "main" || self.git(&["rev-parse", "--verify", branch]).is_none() {
            return Answer::error(422, "Validation Failed");
        }
        Answer::new(201, json!({ "number": self.open("me", branch, title, body) }))
    }

    fn graphql(&mut self, operation: &str, asked: &Value) -> Value {
        let shown = |number: usize| with(self.pulls[number - 1].clone(), json!({ "headRefOid": self.head(number) }));
        let number = asked["number"].as_u64().unwrap_or_default() as usize;
        let repository = match operation {
            "Enqueue" => {
                let at = self.pulls.iter().position(|pull| pull["id"] == asked["id"]).unwrap();
                self.pulls[at]["isInMergeQueue"] = json!(self.head(at + 1).unwrap() == asked["commit"]);
                return json!({ "data": { "enqueuePullRequest": { "clientMutationId": null } } });
            }
            "Find" => {
                let found =
                    (1..=self.pulls.len()).rev().map(shown).filter(|pull| pull["headRefName"] == asked["branch"]);
                json!({ "pullRequests": { "nodes": found.collect::<Vec<_>>() } })
            }
            _ if number > self.pulls.len() => {
                let message = format!("Could not resolve to a PullRequest with the number of {number}.");
                return json!({ "data": { "repository": { "pullRequest": null } }, "errors": [{ "type": "NOT_FOUND", "message": message }] });
            }
            "Read" => json!({ "pullRequest": shown(number) }),
            "Review" => {
                let mut pull = shown(number);
                for (list, cursor) in [("reviewThreads", "threads"), ("reviews", "reviews"), ("comments", "comments")] {
                    pull[list] = page(pull[list].as_array().unwrap(), &asked[cursor]);
                }
                let checks = self.checks.get(asked["commit"].as_str().unwrap());
                let rollup = checks.map(|checks| json!({ "contexts": page(checks, &asked["checks"]) }));
                json!({ "object": { "statusCheckRollup": rollup }, "pullRequest": pull })
            }
            unknown => panic!("no such operation: {unknown}"),
        };
        json!({ "data": { "repository": repository } })
    }
}

fn page(nodes: &[Value], after: &Value) -> Value {
    let start = after.as_str().map_or(0, |cursor| cursor.parse().unwrap());
    let end = nodes.len().min(start + PAGE);
    let info = json!({ "hasNextPage": end < nodes.len(), "endCursor": (end > start).then(|| end.to_string()) });
    json!({ "nodes": nodes[start..end], "pageInfo": info })
}
