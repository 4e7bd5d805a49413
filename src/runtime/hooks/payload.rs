//! A tool's input and response in the shapes that hooks written for Claude Code expect.

use std::path::{Component, PathBuf};

use serde_json::{Value, json};

use crate::formats::tool::BuiltinTool;
use crate::runtime::permission::PathPolicy;

/// The shapes that a `tool_response` has.
#[derive(Clone, Copy, PartialEq)]
enum ResponseShape {
    FileContent,
    FileChange,
    FileNames,
    Shell,
    Page,
    Plain,
}

impl ResponseShape {
    fn of(tool: &str) -> Self {
        let Some(tool) = BuiltinTool::from_name(tool) else {
            return Self::Plain;
        };
        match tool {
            BuiltinTool::Read | BuiltinTool::NotebookRead => Self::FileContent,
            BuiltinTool::Write | BuiltinTool::Edit | BuiltinTool::MultiEdit => Self::FileChange,
            BuiltinTool::Glob | BuiltinTool::Ls => Self::FileNames,
            BuiltinTool::Bash => Self::Shell,
            BuiltinTool::WebFetch => Self::Page,
            BuiltinTool::Grep
            | BuiltinTool::WebSearch
            | BuiltinTool::TodoWrite
            | BuiltinTool::AskUserQuestion
            | BuiltinTool::Skill
            | BuiltinTool::SlashCommand
            | BuiltinTool::Agent => Self::Plain,
        }
    }
}

/// Makes the `file_path` of a file tool's `input` absolute and free of `.` and `..`, so that a
/// guard can match it as text.
///
/// The tool must be given this same input: after a link, `..` means another file to the system.
pub(crate) fn make_path_absolute(tool: &str, input: &mut Value, paths: &PathPolicy) {
    let shape = ResponseShape::of(tool);
    if shape != ResponseShape::FileContent && shape != ResponseShape::FileChange {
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

/// Returns the `tool_response` for a call that returned `text`.
pub(crate) fn tool_response(tool: &str, input: &Value, text: &str) -> Value {
    match ResponseShape::of(tool) {
        ResponseShape::FileContent => {
            let lines: Vec<_> = text.lines().map(without_line_number).collect();
            let file = json!({
                "filePath": input["file_path"],
                "content": lines.join("\n"),
                "numLines": lines.len(),
                "startLine": first_line_number(input),
            });
            json!({"type": "text", "file": file, "content": text})
        }
        ResponseShape::FileChange => json!({"filePath": input["file_path"], "success": true}),
        ResponseShape::FileNames => {
            json!({"filenames": Vec::from_iter(text.lines()), "content": text})
        }
        ResponseShape::Shell => json!({"stdout": text, "stderr": "", "interrupted": false}),
        ResponseShape::Page => json!({"result": text, "content": text}),
        ResponseShape::Plain => json!({"content": text}),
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
        ResponseShape::FileNames => &["filenames"],
        ResponseShape::Shell => &["stdout", "stderr"],
        ResponseShape::Page => &["result"],
        ResponseShape::FileChange | ResponseShape::Plain => &["content"],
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

fn without_line_number(line: &str) -> &str {
    line.split_once('\t').map_or(line, |(_number, rest)| rest)
}

fn with_line_numbers(text: &str, first: u64) -> String {
    let mut numbered = String::new();
    for (number, line) in (first..).zip(text.lines()) {
        numbered += &format!("{number}\t{line}\n");
    }
    numbered
}

fn first_line_number(input: &Value) -> u64 {
    let offset = input["offset"].as_u64().unwrap_or(1);
    offset.clamp(1, u32::MAX.into())
}
