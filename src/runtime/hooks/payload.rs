//! A tool's input as hooks written for Claude Code expect it, and the text in a response that they rewrite.

use std::path::{Component, PathBuf};

use serde_json::Value;

use super::tool_response::{ResponseShape, first_line_number};
use crate::runtime::permission::PathPolicy;

/// Makes the `file_path` of a file tool's `input` absolute and free of `.` and `..`, so that a
/// guard can match it as text.
///
/// The tool must be given this same input: after a link, `..` means another file to the system.
pub(crate) fn make_path_absolute(tool: &str, input: &mut Value, paths: &PathPolicy) {
    if !ResponseShape::of(tool).is_about_a_file() {
        return;
    }
    let Some(written) = input["file_path"].as_str() else {
        return;
    };

    let mut path = PathBuf::new();
    for part in paths.resolve(written).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    if let Some(path) = path.to_str() {
        input["file_path"] = path.into();
    }
}

/// Returns the text for the model in a `response` that a hook gave as `updatedToolOutput`.
///
/// One of an unknown shape is passed on as JSON, since the hook meant to hide the original.
pub(crate) fn text_of_response(tool: &str, input: &Value, response: &Value) -> String {
    let fields: &[&str] = match ResponseShape::of(tool) {
        ResponseShape::FileContent => match response["file"]["content"].as_str() {
            Some(content) => return with_line_numbers(content, first_line_number(input)),
            None => &["content"],
        },
        ResponseShape::Glob | ResponseShape::Grep => &["filenames", "content"],
        ResponseShape::Shell => &["stdout", "stderr"],
        ResponseShape::Page => &["result"],
        ResponseShape::Written
        | ResponseShape::Edited
        | ResponseShape::Todos
        | ResponseShape::Answers
        | ResponseShape::Skill
        | ResponseShape::Agent
        | ResponseShape::Blocks => &["content"],
    };

    let values = fields.iter().filter_map(|field| response.get(field));
    let mut parts: Vec<_> = values.map(text_of).collect();
    if parts.is_empty() {
        return text_of(response);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Returns the text of a string, a text block, or a list of either. Anything else is given as JSON.
fn text_of(value: &Value) -> String {
    if let Some(items) = value.as_array() {
        let lines: Vec<_> = items.iter().map(text_of).collect();
        return lines.join("\n");
    }
    match value.as_str().or(value["text"].as_str()) {
        Some(text) => text.to_owned(),
        None => value.to_string(),
    }
}

fn with_line_numbers(text: &str, first: u64) -> String {
    let mut numbered = String::new();
    for (number, line) in (first..).zip(text.lines()) {
        numbered += &format!("{number}\t{line}\n");
    }
    numbered
}
