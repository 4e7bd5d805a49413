//! Reading a frontmatter value as text, a flag, a number or a list, in any spelling that people use.

use serde_json::Value;

use crate::formats::tool::split_list;

/// Reads a value as text. Returns `None` if it is blank.
pub(super) fn text(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::Array(items) => scalars(items).join(" "),
        Value::String(_) | Value::Bool(_) | Value::Number(_) | Value::Object(_) => scalar(value),
    };
    if text.is_empty() { None } else { Some(text) }
}

/// Reads a value as one of YAML's words for true and false.
pub(super) fn flag(value: &Value) -> Option<bool> {
    match text(value)?.to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Reads a value as a whole number. Claude Code is JavaScript, to which `2.0` is one.
pub(super) fn count(value: &Value) -> Option<u32> {
    let number: f64 = text(value)?.parse().ok()?;
    let count = number as u32;
    if f64::from(count) == number {
        Some(count)
    } else {
        None
    }
}

/// Reads a value as a list of words or tool rules. An empty value is an empty list.
pub(super) fn list(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        // YAML cuts `[Bash(a, b)]` at the comma, so the items are joined and split again.
        Value::Array(items) => split_list(&scalars(items).join(", ")),
        // OpenCode writes `tools: {read: true, bash: false}`.
        Value::Object(switches) => switches
            .iter()
            .filter(|(_, is_on)| **is_on == true)
            .map(|(name, _)| name.clone())
            .collect(),
        Value::String(_) | Value::Bool(_) | Value::Number(_) => split_list(&scalar(value)),
    }
}

/// Reads a value as a list of names. A name may hold spaces, so the items of a YAML list stay whole.
pub(super) fn names(value: &Value) -> Vec<String> {
    match value.as_array() {
        Some(items) => scalars(items),
        None => list(value),
    }
}

fn scalars(items: &[Value]) -> Vec<String> {
    items.iter().map(scalar).collect()
}

fn scalar(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.trim().to_owned(),
        None => value.to_string(),
    }
}
