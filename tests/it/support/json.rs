//! Finding things in JSON by name.

use serde_json::Value;

/// Returns the items of a JSON array.
#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    match array.as_array() {
        Some(items) => items,
        None => panic!("this is no array: {array:#}"),
    }
}

/// Returns the first object whose field `key` is `value`.
#[track_caller]
pub fn find<'a>(objects: &'a [Value], key: &str, value: &str) -> &'a Value {
    match objects.iter().find(|object| object[key] == value) {
        Some(object) => object,
        None => panic!("no `{key}` is `{value}` in {objects:#?}"),
    }
}

/// Returns the object with this `name` from a JSON array.
#[track_caller]
pub fn named<'a>(array: &'a Value, name: &str) -> &'a Value {
    find(items(array), "name", name)
}

/// Returns the item of a JSON array that must have exactly one.
#[track_caller]
pub fn only(array: &Value) -> &Value {
    match items(array) {
        [item] => item,
        _ => panic!("this does not have one item: {array:#}"),
    }
}

/// Returns the text of a JSON string.
#[track_caller]
pub fn string(value: &Value) -> &str {
    match value.as_str() {
        Some(text) => text,
        None => panic!("this is no string: {value:#}"),
    }
}

/// Returns the strings of a JSON array, in order.
#[track_caller]
pub fn strings(array: &Value) -> Vec<&str> {
    items(array).iter().map(string).collect()
}
