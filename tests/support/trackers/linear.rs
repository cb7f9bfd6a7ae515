//! Entries as the issues of Linear's team ENG.

use super::*;

pub const DIALECT: Dialect = Dialect { name, answer, fail };

/// In no order, as Linear gives them: each with its name, type and position.
const STATES: [(State, &str, &str, f64); 7] = [
    (State::Started, "In Review", "started", 1002.5),
    (State::Dropped, "Canceled", "canceled", 4.0),
    (State::Done, "Shipped", "completed", 3.0),
    (State::Blocked, "Blocked", "started", 900.0),
    (State::Started, "In Progress", "started", 2.0),
    (State::Todo, "Backlog", "backlog", 0.0),
    (State::Todo, "Todo", "unstarted", 1.0),
];

fn name(request: &Request) -> Option<&'static str> {
    let operation = request.body["operationName"].as_str().filter(|_| request.route() == ["POST", "graphql"])?;
    Some(match operation {
        "Issues" => "list",
        "Issue" | "Relations" | "Comments" => "read",
        "Update" if request.body["variables"]["input"]["stateId"].is_string() => "status",
        "Update" => "body",
        "Comment" => "comment",
        _ => return None,
    })
}

fn error(status: u16, kind: &str, code: &str, message: &str) -> Answer {
    let extensions = json!({ "type": kind, "code": code, "userPresentableMessage": message });
    Answer::new(status, json!({ "errors": [{ "message": kind, "extensions": extensions }] }))
}

fn fail(fault: Fault) -> Answer {
    match fault {
        Fault::Limit => error(400, "ratelimited", "RATELIMITED", "Rate limit exceeded.")
            .with("X-RateLimit-Requests-Remaining", 0)
            .with("X-RateLimit-Requests-Reset", jiff::Timestamp::now().as_millisecond() + 1000),
        Fault::Outage => Answer { body: "<h1>Bad gateway</h1>".into(), ..Answer::error(502, "") },
        Fault::BadToken => error(400, "authentication error", "AUTHENTICATION_ERROR", &format!("{TOKEN} is revoked.")),
        Fault::Forbidden => error(200, "forbidden", "FORBIDDEN", "The key lacks this scope."),
    }
}

fn state(at: usize) -> Value {
    let (_, name, kind, position) = STATES[at];
    json!({ "id": uuid(at), "name": name, "type": kind, "position": position })
}

fn state_of(entry: &Entry) -> Value {
    state(STATES.iter().rposition(|(state, ..)| *state == entry.state).unwrap())
}

/// Besides its blockers, each issue is related to ENG-1, which blocks nothing by that.
fn relations(shelf: &Shelf, entry: &Entry, size: usize, after: &Value) -> Value {
    let all = std::iter::once(("related", &1)).chain(entry.blockers.iter().map(|number| ("blocks", number)));
    let all = all.filter_map(|(kind, number)| {
        let issue = json!({ "identifier": format!("ENG-{number}"), "state": state_of(shelf.entries.get(number)?) });
        Some(json!({ "type": kind, "issue": issue }))
    });
    connection(all, size, after)
}

fn issue(shelf: &Shelf, number: usize) -> Value {
    let entry = &shelf.entries[&number];
    json!({
        "id": uuid(number), "identifier": format!("ENG-{number}"), "title": entry.title, "trashed": null,
        "description": Some(&entry.body).filter(|body| !body.is_empty()),
        "priority": entry.priority as f64, "dueDate": entry.due, "state": state_of(entry),
        "creator": { "email": "mate@example.invalid", "guest": false, "app": false },
        "externalUserCreator": entry.is_strangers.then(|| json!({ "id": uuid(0) })),
        "integrationSourceType": null,
        "inverseRelations": relations(shelf, entry, 5, &Value::Null),
    })
}

fn list(shelf: &Shelf, asked: &Value) -> Value {
    let filter = &asked["filter"];
    let is = |comparator: &Value, name: &str| comparator["eqIgnoreCase"].as_str().unwrap().eq_ignore_ascii_case(name);
    let is_ours = is(&filter["team"]["key"], "ENG");
    let fits = |entry: &Entry| {
        let label = &filter["labels"]["some"]["name"];
        is_ours
            && filter["state"]["type"]["in"].as_array().unwrap().contains(&state_of(entry)["type"])
            && (filter["project"].is_null() || is(&filter["project"]["name"], "Checkout"))
            && (label.is_null() || entry.labels.iter().any(|name| is(label, name)))
    };
    let newest_first = shelf.entries.iter().rev().filter(|(_, entry)| fits(entry));
    json!({
        "teams": { "nodes": Vec::from_iter(is_ours.then(|| json!({ "id": uuid(0) }))) },
        "issues": connection(newest_first.map(|(&number, _)| issue(shelf, number)), 100, &asked["after"]),
    })
}

fn answer(shelf: &mut Shelf, request: &Request) -> Answer {
    let (asked, input) = (&request.body["variables"], &request.body["variables"]["input"]);
    let number = asked["id"].as_str().or(input["issueId"].as_str()).map_or(0, number_of);
    let done = json!({ "change": { "success": true } });
    let data = match (request.body["operationName"].as_str().unwrap(), shelf.entries.get_mut(&number)) {
        ("Issues", _) => list(shelf, asked),
        ("Issue", None) => json!({ "issues": { "nodes": [] } }),
        (_, None) => return error(200, "invalid input", "INPUT_ERROR", "Could not find referenced Issue."),
        ("Issue", _) => {
            let mut issue = issue(shelf, number);
            issue["team"] = json!({ "states": { "nodes": (0..STATES.len()).map(state).collect::<Vec<_>>() } });
            json!({ "issues": { "nodes": [issue] } })
        }
        ("Relations", _) => {
            json!({ "issue": { "inverseRelations": relations(shelf, &shelf.entries[&number], 100, &asked["after"]) } })
        }
        ("Comments", Some(entry)) => {
            let comments = entry.comments.iter().map(|body| json!({ "body": body }));
            json!({ "issue": { "comments": connection(comments, 100, &asked["after"]) } })
        }
        ("Comment", Some(entry)) => {
            entry.comments.push(input["body"].as_str().unwrap().into());
            done
        }
        (_, Some(entry)) => {
            match input["stateId"].as_str() {
                Some(id) => entry.state = STATES[number_of(id)].0,
                None => entry.body = input["description"].as_str().unwrap().into(),
            }
            done
        }
    };
    Answer::new(200, json!({ "data": data }))
}
