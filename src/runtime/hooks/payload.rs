//! A tool's input and response in the shapes that hooks written for Claude Code expect.

use std::path::{Component, PathBuf};

use serde_json::{Value, json};

use crate::runtime::permission::PathPolicy;

/// `input` with its `file_path` absolute and free of `.` and `..`, so that a guard can match it as text.
///
/// The tool must be given this same input: after a link, `..` means another file to the system.
pub(in crate::runtime) fn with_absolute_path(
    tool: &str,
    mut input: Value,
    path_policy: &PathPolicy,
) -> Value {
    if !matches!(tool, "Read" | "Write" | "Edit") {
        return input;
    }
    let Some(written) = input["file_path"].as_str() else {
        return input;
    };

    let mut path = PathBuf::new();
    for part in path_policy.place(&path_policy.root, written).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    if let Some(path) = path.to_str() {
        input["file_path"] = path.into();
    }
    input
}

/// The `tool_response` for a call that returned `text`.
pub(in crate::runtime) fn tool_response(tool: &str, input: &Value, text: &str) -> Value {
    match tool {
        "Bash" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "Write" | "Edit" => json!({"filePath": input["file_path"], "success": true}),
        "Read" => {
            let lines: Vec<_> = text
                .lines()
                .map(|line| line.split_once('\t').map_or(line, |(_number, rest)| rest))
                .collect();
            let file = json!({
                "filePath": input["file_path"], "content": lines.join("\n"),
                "numLines": lines.len(), "startLine": first_line(input),
            });
            json!({"type": "text", "file": file, "content": text})
        }
        "Glob" => json!({"filenames": text.lines().collect::<Vec<_>>(), "content": text}),
        "WebFetch" => json!({"result": text, "content": text}),
        _ => json!({"content": text}),
    }
}

/// The text for the model in a response that a hook gave as `updatedToolOutput`.
///
/// One of a shape that we do not know is passed on as JSON: the hook meant the model not to see the original.
pub(in crate::runtime) fn text_of_response(tool: &str, input: &Value, response: &Value) -> String {
    if let ("Read", Some(content)) = (tool, response["file"]["content"].as_str()) {
        let numbered = (first_line(input)..).zip(content.lines());
        return numbered
            .map(|(number, line)| format!("{number}\t{line}\n"))
            .collect();
    }

    let fields: &[&str] = match tool {
        "Bash" => &["stdout", "stderr"],
        "Glob" => &["filenames"],
        "WebFetch" => &["result"],
        _ => &["content"],
    };
    let mut parts: Vec<_> = fields
        .iter()
        .filter_map(|field| response.get(field))
        .map(flattened)
        .collect();
    if parts.is_empty() {
        return flattened(response);
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The text of a string, a text block, or a list of either.
fn flattened(value: &Value) -> String {
    if let Some(items) = value.as_array() {
        return items.iter().map(flattened).collect::<Vec<_>>().join("\n");
    }
    value
        .as_str()
        .or(value["text"].as_str())
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn first_line(input: &Value) -> u64 {
    input["offset"]
        .as_u64()
        .unwrap_or(1)
        .clamp(1, u32::MAX.into())
}
