//! Entries as the pages of a Notion database.

use super::*;

pub const DIALECT: Dialect = Dialect { name, answer, fail };
pub const DATABASE: &str = "0123456789abcdef0123456789abcdef";
const DATA_SOURCE: &str = "00000000-0000-4000-9000-000000000000";
const MEMBER: usize = 9001;
const GUEST: usize = 9002;

/// Each with its group.
const OPTIONS: [(State, &str, usize); 5] = [
    (State::Todo, "Not started", 0),
    (State::Started, "Cooking", 1),
    (State::Blocked, "Blocked", 1),
    (State::Dropped, "Archived", 2),
    (State::Done, "Done", 2),
];

fn name(request: &Request) -> Option<&'static str> {
    request.header("notion-version")?;
    Some(match request.route()[..] {
        ["POST", "v1", "data_sources", DATA_SOURCE, "query"] => "list",
        ["GET", "v1", "pages", _, "markdown"] => "text",
        ["GET", "v1", ..] => "read",
        ["PATCH", "v1", "pages", _] => "status",
        ["PATCH", "v1", "pages", _, "markdown"] => "body",
        ["POST", "v1", "comments"] => "comment",
        _ => return None,
    })
}

fn error(status: u16, code: &str, message: &str) -> Answer {
    Answer::new(status, json!({ "object": "error", "status": status, "code": code, "message": message }))
}

fn fail(fault: Fault) -> Answer {
    match fault {
        Fault::Limit => error(429, "rate_limited", "You have been rate limited.").with("Retry-After", 1),
        Fault::Outage => error(503, "service_unavailable", "Notion is unavailable."),
        Fault::BadToken => error(401, "unauthorized", &format!("The token {TOKEN} is invalid.")),
        Fault::Forbidden => error(403, "restricted_resource", "Insufficient permissions for this endpoint."),
    }
}

fn property(kind: &str, value: Value) -> Value {
    json!({ "id": format!("%3A{kind}"), "type": kind, kind: value })
}

fn rich_text(text: &str) -> Value {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    json!([first, second].map(|part| json!({ "type": "text", "text": { "content": part }, "plain_text": part })))
}

fn data_source() -> Value {
    let options = OPTIONS.map(|(_, name, _)| json!({ "id": name.to_lowercase(), "name": name }));
    let groups = ["To-do", "In progress", "Complete"].into_iter().enumerate().map(|(at, name)| {
        let members = OPTIONS.iter().filter(|(.., group)| *group == at).map(|(_, name, _)| name.to_lowercase());
        json!({ "name": name, "option_ids": members.collect::<Vec<_>>() })
    });
    json!({ "object": "data_source", "id": DATA_SOURCE, "properties": {
        "Task name": property("title", json!({})),
        "ID": property("unique_id", json!({ "prefix": "ENG" })),
        "Status": property("status", json!({ "options": options, "groups": groups.collect::<Vec<_>>() })),
        "Priority": property("select", json!({ "options": [] })),
        "Due date": property("date", json!({})),
        "Tags": property("multi_select", json!({ "options": [] })),
        "Blocked by": property("relation", json!({ "data_source_id": DATA_SOURCE })),
    } })
}

fn option(entry: &Entry) -> &'static str {
    OPTIONS.iter().find(|(state, ..)| *state == entry.state).unwrap().1
}

fn row(number: usize, entry: &Entry) -> Value {
    let user = json!({ "object": "user", "id": uuid(if entry.is_strangers { GUEST } else { MEMBER }) });
    let priority = entry.priority.checked_sub(1).map(|at| ["Urgent", "High", "Medium", "Low"][at]);
    let mut blockers =
        property("relation", entry.blockers.iter().take(25).map(|&it| json!({ "id": uuid(it) })).collect());
    blockers["has_more"] = json!(entry.blockers.len() > 25);
    json!({
        "object": "page", "id": uuid(number), "in_trash": false, "created_by": user, "last_edited_by": user,
        "last_edited_time": jiff::Timestamp::from_second(1_700_000_040 + 60 * entry.edits).unwrap().to_string(),
        "properties": {
            "Task name": property("title", rich_text(&entry.title)),
            "ID": property("unique_id", json!({ "prefix": "ENG", "number": number })),
            "Status": property("status", json!({ "name": option(entry) })),
            "Priority": property("select", json!(priority.map(|name| json!({ "name": name })))),
            "Due date": property("date", json!(entry.due.as_ref().map(|day| json!({ "start": day, "end": null })))),
            "Tags": property("multi_select", entry.labels.iter().map(|name| json!({ "name": name })).collect()),
            "Blocked by": blockers,
        },
    })
}

fn list(all: impl Iterator<Item = Value>, size: Option<usize>, after: Option<&str>) -> Answer {
    let Some(size @ 1..=100) = size else { return error(400, "validation_error", "page_size should be ≤ 100.") };
    let (results, next) = page(all, size, after);
    Answer::new(200, json!({ "object": "list", "results": results, "has_more": next.is_some(), "next_cursor": next }))
}

fn query(shelf: &Shelf, asked: &Value) -> Answer {
    let passes = |entry: &Entry, filter: &Value| filter["status"]["does_not_equal"].as_str().unwrap() != option(entry);
    let fits = |entry: &Entry| asked["filter"]["and"].as_array().unwrap().iter().all(|filter| passes(entry, filter));
    let rows = shelf.entries.iter().filter(|(_, entry)| fits(entry)).map(|(&number, entry)| row(number, entry));
    list(rows, asked["page_size"].as_u64().map(|size| size as usize), asked["start_cursor"].as_str())
}

fn answer(shelf: &mut Shelf, request: &Request) -> Answer {
    let (route, asked) = (request.route(), &request.body);
    let (size, after) =
        (request.parameter("page_size").and_then(|size| size.parse().ok()), request.parameter("start_cursor"));
    let missing = error(404, "object_not_found", "Make sure the relevant pages are shared with your integration.");
    let id = match route[2..] {
        ["databases", DATABASE] => return Answer::new(200, json!({ "data_sources": [{ "id": DATA_SOURCE }] })),
        ["data_sources", DATA_SOURCE] => return Answer::new(200, data_source()),
        ["data_sources", DATA_SOURCE, "query"] => return query(shelf, asked),
        ["users"] => {
            let users = (8900..=MEMBER).map(|user| json!({ "object": "user", "id": uuid(user), "type": "person" }));
            return list(users, size, after);
        }
        ["comments"] => request.parameter("block_id").or(asked["parent"]["page_id"].as_str()).unwrap(),
        ["pages", id, ..] => id,
        _ => return missing,
    };
    let Some(entry) = shelf.entries.get_mut(&number_of(id)) else { return missing };
    entry.edits += i64::from(route[0] == "PATCH");
    match (route[0], &route[2..]) {
        ("GET", ["comments"]) => {
            return list(entry.comments.iter().map(|text| json!({ "rich_text": rich_text(text) })), size, after);
        }
        ("GET", [.., "properties", "%3Arelation"]) => {
            return list(entry.blockers.iter().map(|&it| property("relation", json!({ "id": uuid(it) }))), size, after);
        }
        ("POST", _) => entry.comments.push(asked["rich_text"][0]["text"]["content"].as_str().unwrap().into()),
        ("PATCH", [.., "markdown"]) => {
            let [old, new] =
                ["old_str", "new_str"].map(|key| asked["update_content"]["content_updates"][0][key].as_str().unwrap());
            if entry.body.matches(old).count() != 1 {
                return error(400, "validation_error", "old_str must match exactly once.");
            }
            entry.body = entry.body.replace(old, new);
        }
        ("PATCH", _) => {
            match OPTIONS.iter().find(|(_, name, _)| asked["properties"]["Status"]["status"]["name"] == *name) {
                Some((state, ..)) => entry.state = *state,
                None => return error(400, "validation_error", "Invalid status option."),
            }
        }
        _ => {}
    }
    let text =
        json!({ "object": "page_markdown", "markdown": entry.body, "truncated": false, "unknown_block_ids": [] });
    Answer::new(200, if route.ends_with(&["markdown"]) { text } else { row(number_of(id), entry) })
}
