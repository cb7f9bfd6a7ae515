//! A transcript as plain text for another model to read: what was said, and each tool call in short.
//!
//! Agents keep their vendors' message shapes, one level down at most, so one reader serves them all.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use serde_json::Value;

use super::transcript::follow;

const LONGEST_SPEECH: usize = 6000;
const LONGEST_TOOL_TEXT: usize = 400;
/// About 12,000 tokens.
const LONGEST_DIALOGUE: usize = 48_000;

/// Keeps the first part, which holds the task, and as many of the last as fit.
#[derive(Default)]
pub struct Dialogue {
    parts: VecDeque<String>,
    bytes: usize,
    left_out: usize,
}

impl Dialogue {
    /// Reads on from `offset`, and moves it to the end.
    pub fn read(transcript: &Path, offset: &mut u64) -> io::Result<Self> {
        let mut dialogue = Self::default();
        follow(transcript, offset, |line| {
            let record: Value = serde_json::from_slice(line).unwrap_or_default();
            let item = ["message", "payload"].map(|key| &record[key]).into_iter().find(|item| item.is_object());
            if record["isMeta"] != true {
                parts(item.unwrap_or(&record)).into_iter().for_each(|part| dialogue.push(part));
            }
        })?;
        Ok(dialogue)
    }

    pub fn push(&mut self, part: String) {
        self.bytes += part.len();
        self.parts.push_back(part);
        while self.bytes > LONGEST_DIALOGUE
            && let Some(oldest) = self.parts.remove(1)
        {
            (self.bytes, self.left_out) = (self.bytes - oldest.len(), self.left_out + 1);
        }
    }

    pub fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.parts.insert(1, format!("[{} steps are left out]", self.left_out));
        }
        Vec::from(self.parts).join("\n")
    }
}

fn parts(item: &Value) -> Vec<String> {
    let speaker = match item["role"].as_str().or(item["type"].as_str()) {
        Some("user") => "user",
        Some("assistant" | "gemini") => "agent",
        _ => return tool_part(item).into_iter().collect(),
    };
    let part = |block: &Value| match block.as_str().or(block["text"].as_str()).map(str::trim) {
        // An agent wraps in tags what it adds by itself, such as reminders.
        Some(text) if text.starts_with('<') && !text.starts_with("<pasted_content") || text.is_empty() => None,
        Some(text) => Some(format!("[{speaker}] {}", clipped(text, LONGEST_SPEECH))),
        None => tool_part(block),
    };
    blocks(&item["content"]).iter().filter_map(part).collect()
}

fn tool_part(block: &Value) -> Option<String> {
    let first = |keys: [&str; 2]| keys.map(|key| &block[key]).into_iter().find(|value| !value.is_null());
    let (label, value) = match block["type"].as_str()? {
        "tool_use" | "toolCall" | "function_call" | "custom_tool_call" => {
            (format!("calls {}", block["name"].as_str()?), first(["input", "arguments"])?)
        }
        "tool_result" | "function_call_output" | "custom_tool_call_output" => {
            ("result".into(), first(["content", "output"])?)
        }
        _ => return None,
    };
    let text = |part: &Value| part.as_str().or(part["text"].as_str()).map_or_else(|| part.to_string(), String::from);
    let text: Vec<_> = blocks(value).iter().map(text).collect();
    Some(format!("[{label}] {}", clipped(&text.join("\n"), LONGEST_TOOL_TEXT)))
}

fn blocks(content: &Value) -> &[Value] {
    content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice)
}

/// Its start and its end, where errors and conclusions are.
fn clipped(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{} […] {}", &text[..head], &text[tail..])
}
