//! Entries as the issues of acme/shop on the stand-in for GitHub.

use super::*;

pub const DIALECT: Dialect = Dialect { name, answer, fail };
const LABELS: [(State, &str); 2] = [(State::Started, "in progress"), (State::Blocked, "blocked")];

fn name(request: &Request) -> Option<&'static str> {
    Some(match (&request.route()[..], request.body["operationName"].as_str()) {
        (["POST", "graphql"], Some("Issues")) => "list",
        (["POST", "graphql"], Some("Issue" | "IssueComments")) => "read",
        (["PATCH", "repos", "acme", "shop", "issues", _], _) if request.body["body"].is_string() => "body",
        (["PATCH", "repos", "acme", "shop", "issues", _], _) => "status",
        (["POST", "repos", "acme", "shop", "issues", _, "comments"], _) => "comment",
        _ => return None,
    })
}

fn fail(fault: Fault) -> Answer {
    match fault {
        Fault::Limit => Answer::error(403, "You have exceeded a secondary rate limit.").with("Retry-After", 1),
        Fault::Outage => Answer::error(502, "Server Error"),
        Fault::BadToken => Answer::error(401, &format!("Bad credentials: {TOKEN}")),
        Fault::Forbidden => Answer::error(403, "Resource not accessible by personal access token"),
    }
}

fn priority_label(entry: &Entry) -> Option<String> {
    (entry.priority > 0).then(|| format!("priority: {}", ["urgent", "high", "medium", "low"][entry.priority - 1]))
}

fn issue(shelf: &Shelf, number: usize) -> Value {
    let (entry, state) = (&shelf.entries[&number], |entry: &Entry| if entry.is_open() { "OPEN" } else { "CLOSED" });
    let status = LABELS.iter().filter(|(state, _)| *state == entry.state).map(|(_, label)| label.to_string());
    let labels = entry.labels.iter().cloned().chain(status).chain(priority_label(entry));
    let blockers = entry.blockers.iter().filter_map(|number| {
        Some(json!({ "number": number, "state": state(shelf.entries.get(number)?), "repository": { "name": "shop" } }))
    });
    let reason = match entry.state {
        State::Done => Some("COMPLETED"),
        State::Dropped => Some("NOT_PLANNED"),
        _ => None,
    };
    let (login, association) = if entry.is_strangers { ("passer-by", "CONTRIBUTOR") } else { ("mate", "MEMBER") };
    json!({
        "number": number, "title": entry.title, "body": entry.body, "state": state(entry), "stateReason": reason,
        "author": { "login": login }, "authorAssociation": association, "viewerDidAuthor": false,
        "milestone": entry.due.as_ref().map(|day| json!({ "dueOn": format!("{day}T08:00:00Z") })),
        "labels": { "nodes": labels.map(|name| json!({ "name": name })).collect::<Vec<_>>() },
        "blockedBy": { "nodes": blockers.collect::<Vec<_>>() },
        "subIssues": { "nodes": [] },
    })
}

fn graphql(shelf: &Shelf, operation: &str, asked: &Value) -> Value {
    let number = asked["number"].as_u64().unwrap_or_default() as usize;
    let has_label =
        |entry: &Entry| asked["labels"].is_null() || entry.labels.iter().any(|it| asked["labels"][0] == *it);
    let repository = match (operation, shelf.entries.get(&number)) {
        ("Issues", _) => {
            let open = shelf.entries.iter().filter(|(_, entry)| entry.is_open() && has_label(entry));
            json!({ "issues": connection(open.map(|(&number, _)| issue(shelf, number)), 100, &asked["after"]) })
        }
        ("Issue", Some(_)) => json!({ "issue": issue(shelf, number) }),
        (_, Some(entry)) => {
            let comments = entry.comments.iter().map(|body| json!({ "body": body }));
            json!({ "issue": { "comments": connection(comments, 100, &asked["after"]) } })
        }
        (_, None) => {
            let message = format!("Could not resolve to an Issue with the number of {number}.");
            return json!({ "data": { "repository": { "issue": null } }, "errors": [{ "type": "NOT_FOUND", "message": message }] });
        }
    };
    json!({ "data": { "repository": repository } })
}

fn answer(shelf: &mut Shelf, request: &Request) -> Answer {
    let (route, asked) = (request.route(), &request.body);
    if let Some(operation) = asked["operationName"].as_str() {
        return Answer::new(200, graphql(shelf, operation, &asked["variables"]));
    }
    let Some(entry) = shelf.entries.get_mut(&route[5].parse().unwrap()) else { return Answer::error(410, "Gone") };
    match (route[0], asked["body"].as_str()) {
        ("POST", body) => entry.comments.push(body.unwrap().into()),
        (_, Some(body)) => entry.body = body.into(),
        _ => {
            entry.labels = serde_json::from_value(asked["labels"].clone()).unwrap();
            let mut take = |wanted: &str| entry.labels.extract_if(.., |label| label == wanted).count() > 0;
            let open = LABELS.iter().find(|(_, label)| take(label)).map_or(State::Todo, |(state, _)| *state);
            entry.state = if asked["state"] == "closed" { State::Done } else { open };
            let priority = priority_label(entry);
            let kept = entry.labels.extract_if(.., |label| Some(&*label) == priority.as_ref()).count();
            entry.priority *= kept;
        }
    }
    Answer::new(200, json!({ "number": route[5].parse::<u32>().unwrap() }))
}
