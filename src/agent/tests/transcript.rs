use std::fs::{self, OpenOptions};
use std::io::Write;

use serde_json::json;

use super::*;
use crate::model::{Fill, Limit, Time, Tokens};

fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn prices(config: &str) -> Prices {
    Prices::new(&toml::from_str(config).unwrap())
}

fn ids(news: &News) -> Vec<&str> {
    news.requests.iter().map(|request| request.id.as_str()).collect()
}

fn claude_reply(id: &str, model: &str, input: u64) -> String {
    let usage = json!({"input_tokens": input, "output_tokens": 2});
    let message = json!({"id": id, "model": model, "content": [{"type": "text", "text": id}], "usage": usage});
    format!("{}\n", json!({"message": message, "timestamp": "2027-01-02T09:00:00.000Z"}))
}

fn rollout(session: &str, response: &str) -> String {
    let meta = json!({"type": "session_meta", "payload": {"session_id": session, "instructions": "x".repeat(600)}});
    let usage =
        json!({"input_tokens": 100, "cached_input_tokens": 60, "cache_write_input_tokens": 30, "output_tokens": 5});
    let record =
        json!({"type": "token_usage_record", "payload": {"response_id": response, "model": "m", "usage": usage}});
    let count = json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"model_context_window": 999}}});
    format!("{meta}\n{record}\n{count}\n{count}\n")
}

#[test]
fn each_whole_line_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.jsonl");
    let (mut transcript, prices) = (built_in("claude").transcript(&path), prices(""));
    assert_eq!(transcript.read(&prices).unwrap(), News::default());

    let second = claude_reply("b", "m", 1);
    let (half, rest) = second.split_at(70);
    append(
        &path,
        &[&claude_reply("a", "m", 1), "{\"usage\": broken\n\n", &claude_reply("e", "<synthetic>", 0), half].concat(),
    );
    assert_eq!(ids(&transcript.read(&prices).unwrap()), ["a"]);
    append(&path, rest);
    assert_eq!(ids(&transcript.read(&prices).unwrap()), ["b"]);
    assert_eq!(transcript.read(&prices).unwrap(), News::default());
}

#[test]
fn sub_agents_and_compaction_add_tokens_but_not_the_reply() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.jsonl");
    append(&path, &(claude_reply("own", "big", 5000) + "{\"compactMetadata\":{\"postTokens\":70}}\n"));
    append(&folder.path().join("c/subagents/agent-1.jsonl"), &claude_reply("sub", "small", 9));
    let call =
        json!({"attachment": {"came": {"requestId": "compact", "usage": {"input_tokens": 1, "output_tokens": 1}}}});
    append(&folder.path().join("c/subagents/model-calls/calls.jsonl.record"), &format!("{call}\n"));

    let news = built_in("claude").transcript(&path).read(&prices("")).unwrap();
    assert_eq!(ids(&news), ["own", "sub", "compact"]);
    assert_eq!(news.requests[2].model, "big");
    assert_eq!((news.reply.as_deref(), news.model.as_deref(), news.fill.used), (Some("own"), Some("big"), Some(70)));
}

#[test]
fn a_rollout_counts_its_sub_agents_of_later_days_and_no_stranger() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("2026/12/31/rollout-1-root.jsonl");
    append(&path, &rollout("root", "own"));
    append(&folder.path().join("2026/12/31/rollout-2-other.jsonl"), &rollout("other", "stranger"));
    append(&folder.path().join("2027/01/01/rollout-3-sub.jsonl"), &rollout("root", "sub"));

    let news = built_in("codex").transcript(&path).read(&prices("")).unwrap();
    assert_eq!(ids(&news), ["own", "sub"]);
    assert_eq!(news.requests[0].tokens, Tokens { input: 10, output: 5, cache_read: 60, cache_write: 30 });
    assert_eq!(news.fill, Fill { used: Some(105), window: Some(999) });
}

#[test]
fn a_rollout_tells_the_accounts_limits_and_not_one_models() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rollout.jsonl");
    for (id, percent) in [("codex", 12.5), ("premium", 99.0)] {
        let primary = json!({"used_percent": percent, "window_minutes": 300, "resets_at": 7});
        let limits = json!({"limit_id": id, "primary": primary, "secondary": null});
        append(&path, &format!("{}\n", json!({"payload": {"type": "token_count", "rate_limits": limits}})));
    }
    let news = built_in("codex").transcript(&path).read(&prices("")).unwrap();
    assert_eq!(news.limits, [Limit { minutes: 300, used_percent: 12.5, resets: Some(Time(7000)) }]);
}

#[test]
fn a_cache_that_was_written_for_an_hour_is_renewed_for_an_hour() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.jsonl");
    let (mut transcript, prices) = (built_in("claude").transcript(&path), prices(""));
    let minutes_warm = [(9, 0), (9, 9), (0, 0)].map(|(written, for_an_hour)| {
        let usage = json!({
            "input_tokens": 1, "output_tokens": 1, "cache_creation_input_tokens": written,
            "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour},
        });
        let message = json!({"id": "a", "model": "claude-opus-5", "usage": usage});
        append(&path, &format!("{}\n", json!({"message": message, "timestamp": "1970-01-01T00:00:00Z"})));
        transcript.read(&prices).unwrap().warm_until.unwrap().0 / 60_000
    });
    assert_eq!(minutes_warm, [5, 60, 60]);
}

#[test]
fn each_kind_of_token_has_its_own_price() {
    let prices = prices(
        "[m]\ninput = 1\noutput = 10\ncache_read = 0.5\ncache_write = 2\ncache_write_1h = 4\n\
         long_above = 4_000_000\nlong = { input = 100, output = 0 }",
    );
    let each = Tokens { input: 1_000_000, output: 1_000_000, cache_read: 1_000_000, cache_write: 2_000_000 };
    assert_eq!(prices.cost("m-20261001", each, 1_000_000), Some(17.5));
    assert_eq!(prices.cost("m", Tokens { input: 2_000_000, ..each }, 0), Some(500.0));
    assert_eq!(prices.cost("m-2", each, 0), None);
}

#[test]
fn the_models_that_codex_suggests_have_a_price() {
    for model in built_in("codex").models {
        assert!(prices("").cost(&model, Tokens { input: 1, ..Tokens::default() }, 0) > Some(0.0), "{model}");
    }
}
